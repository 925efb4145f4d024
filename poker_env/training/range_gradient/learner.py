"""The learner: the network `towers`, with one more head that estimates each action's value."""

import copy
from functools import partial
from itertools import product
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents.neural.network import distinct_rows
from poker_agents.neural.torch_networks import MLP, TowersModule
from poker_agents.neural.towers import PUBLIC_COLUMNS, RANK
from poker_engine import Hands
from poker_engine.rules.records import Array
from poker_engine.tables.tables import Tables
from poker_env.training.learner import Abilities, Losses, Setup
from poker_env.training.networks import Optimiser, update_average
from poker_env.training.ppo.settings import entropy_at
from poker_env.training.range_gradient.deals import HOLDINGS, deal
from poker_env.training.range_gradient.settings import Settings
from poker_env.training.range_gradient.trees import Decisions, Tree, grow
from poker_env.training.range_gradient.values import Weights, output_gradients

_ESTIMATES = 0.25  # the weight of their squared error
_BARRIER = 0.02  # times the entropy bonus
_NODES_A_DEAL = 150  # about
_FEWEST_DEALS = 8  # for one thread; with fewer, the threads mostly wait for the GIL


class RangeGradient:
    """The policy, the head that estimates values, and a moving average of the policy."""

    Settings = Settings
    abilities = Abilities(
        opponents=False, long_episodes=False, draw_tables=True, torchrun=True, network="towers"
    )

    def __init__(self, setup: Setup) -> None:
        setup.options.require_zero_sum("range-gradient")  # it shares out the pots itself
        if setup.options.spot:
            raise ValueError("range-gradient plays whole hands: `poker solve` solves a spot")
        self.setup, self.actions = setup, setup.options.num_actions
        self.settings: Settings = setup.settings
        deals = setup.processes.share(self.settings.traversals)
        nodes = _NODES_A_DEAL * deals
        setup.require_memory(setup.network_bytes(nodes) + 2 * 4 * nodes * self.actions * HOLDINGS)
        self.threads = setup.threads(self.settings.traversals // setup.processes.count // _FEWEST_DEALS)
        shares = np.array_split(np.arange(deals), self.threads.count)
        self._shares = list(zip(map(len, shares), setup.rng.spawn(len(shares)), strict=True))

        self.towers = cast(TowersModule, setup.network(self.actions))
        self.estimator = MLP([setup.config.hidden[-1], self.actions * RANK]).to(setup.device)
        self.optimiser = Optimiser(self.towers, self.estimator, soap=True)
        self.average = copy.deepcopy(self.towers)
        networks = {"policy": self.towers, "average": self.average, "estimator": self.estimator}
        self.state = {**networks, **self.optimiser.state}

    def step(self, update: int, progress: float) -> tuple[int, Losses]:
        settings, setup = self.settings, self.setup
        bonus = entropy_at(progress, settings.entropy, settings.final_entropy, settings.entropy_decay)
        rate = settings.learning_rate * (1 - progress)
        terms = Weights(bonus, _BARRIER * bonus, _ESTIMATES)
        parts = self.threads.map(lambda share: self._gradients(*share, terms), self._shares)
        totals = [sum(each[1:], each[0]) for each in zip(*parts, strict=True)]
        decisions, *gradients = setup.processes.mean(totals)
        norm = self.optimiser.step([gradient / decisions for gradient in gradients], rate, rate)
        update_average(self.average, self.towers, update, settings.averaging)
        return round(float(decisions) * setup.processes.count), {"gradient_norm": float(norm)}

    @torch.no_grad()
    def _policy(self, holdings: Array, tables: Tables, deals: Array) -> tuple[Array, Array]:
        """A `trees.Policy`, given the vectors `[deals, streets, RANK, holdings]`."""
        rows = tables.all_rows()
        features = self.setup.observe(Hands(tables)).take(PUBLIC_COLUMNS, axis=1)
        vectors = self.towers.public(self.setup.tensor(features)).cpu().numpy().reshape(len(rows), -1, RANK)
        logits = np.empty((len(rows), self.actions, HOLDINGS), np.float32)
        groups = deals * holdings.shape[1] + tables.hands["street"]
        for group in np.unique(groups).tolist():
            chosen = np.flatnonzero(groups == group)
            products = vectors[chosen].reshape(-1, RANK) @ holdings.reshape(-1, RANK, HOLDINGS)[group]
            logits[chosen] = products.reshape(len(chosen), -1, HOLDINGS)
        logits[tables.masks(rows) == 0] = -np.inf
        return features, torch.from_numpy(logits).softmax(dim=1).numpy()

    def _gradients(self, count: int, rng: np.random.Generator, terms: Weights) -> list[Tensor]:
        """The number of decisions in so many new trees, and the sum of their gradients."""
        tensor = self.setup.tensor
        deals = deal(self.setup.options, count, self.setup.draw_table, rng)
        cards = deals.card_features()
        firsts, places = distinct_rows(cards)
        holdings = self.towers.cards(tensor(cards[firsts])).index_select(0, tensor(places))
        by_street = holdings.detach().cpu().numpy().reshape(count, -1, HOLDINGS, RANK).swapaxes(2, 3).copy()

        decisions, trees = grow(deals, partial(self._policy, by_street), rng)
        below = self.towers.public.below_the_last(tensor(decisions.features))
        heads = self.towers.public[-1](below), self.estimator(below)
        vectors = np.stack([head.detach().cpu().numpy().reshape(len(below), -1, RANK) for head in heads])
        to_vectors, to_holdings = np.empty_like(vectors), np.empty_like(by_street)
        for number, tree in enumerate(trees):
            towers = vectors[:, tree.rows], by_street[number]
            gradients = _gradients_of(tree, deals.matchups(number, rng), decisions, *towers, terms)
            to_vectors[:, tree.rows], to_holdings[number] = gradients
        ups = [*to_vectors.reshape(2, len(below), -1), to_holdings.swapaxes(2, 3).reshape(-1, RANK)]
        found = torch.autograd.grad([*heads, holdings], self.optimiser.parameters, list(map(tensor, ups)))
        return [below.new_tensor(len(below)), *(-each for each in found)]

    def policy(self) -> nn.Module:
        return self.average


def _gradients_of(
    tree: Tree, matchups: Array, decisions: Decisions, vectors: Array, holdings: Array, terms: Weights
) -> tuple[Array, Array]:
    """The gradients of the two heads' `vectors` and of the `holdings`, for one tree.

    The products of those are many and small, and numpy goes back through them sooner than torch would.
    """
    decisions = Decisions(*(column[tree.rows] for column in decisions))
    parts = list(product((0, 1), enumerate(tree.streets[: len(holdings)])))
    outputs = np.empty((2, *decisions.policy.shape), np.float32)
    for head, (street, part) in parts:
        np.matmul(_flat(vectors[head, part]), holdings[street], out=_flat(outputs[head, part]))
    up = output_gradients(tree.nodes, matchups, decisions, outputs, terms)[0]
    to_vectors, to_holdings = np.empty(vectors.shape, np.float32), np.zeros_like(holdings)
    for head, (street, part) in parts:
        np.matmul(_flat(up[head, part]), holdings[street].T, out=_flat(to_vectors[head, part]))
        to_holdings[street] += _flat(vectors[head, part]).T @ _flat(up[head, part])
    return to_vectors, to_holdings


def _flat(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])
