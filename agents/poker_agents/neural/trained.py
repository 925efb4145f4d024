"""Agents made by `poker train`. Playing our own networks needs no torch."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, Memory, built_in, sample_rows
from poker_agents.adapter.base import declared_sizes
from poker_agents.menu_agent import MenuPolicy, RecordAdapter
from poker_agents.neural.checkpoint import Checkpoint, importable, inputs_of, trained_for
from poker_agents.neural.network import checked_masks, masked_softmax, once_each
from poker_agents.neural.recurrent import Memories
from poker_engine.observations.observers import Observation
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables

_ROWS = 4096  # at a time, which bounds the memory that a network takes
_SHIPPED_TRIM = 0.025
SHIPPED_FILE = Path(__file__).parents[1] / "shipped" / "trained.safetensors"


@functools.cache
def _shipped() -> Checkpoint:
    return Checkpoint.load(SHIPPED_FILE)


class TrainedAgent(MenuPolicy):
    """The policy in a checkpoint; without one, the shipped policy.

    It plays its variant at any stakes and stacks, and keeps its own bet sizes. On features, or with the
    network `sequence`, it also plays any number of seats. A checkpoint of your own network needs its factory
    as `network`, because a file alone never makes us import anything.

    The network `recurrent` remembers the hands of a game or a session at which it is seated. Asked in any
    other way, it plays as in a first hand.

    An action whose chance is below `trim` is never played, and one below twice that is played less often.
    The default is 0 for a checkpoint, and 0.025 for the shipped policy.
    """

    stateless = True

    def __init__(
        self,
        checkpoint: str | os.PathLike[str] | Checkpoint | None = None,
        seed: int | None = None,
        network: Callable[[Any, int], Any] | None = None,
        trim: float | None = None,
    ) -> None:
        super().__init__(seed)
        if trim is None:
            trim = _SHIPPED_TRIM if checkpoint is None else 0
        if not (isinstance(trim, int | float | np.floating) and 0 <= trim < 1):
            raise ValueError(f"trim must be a chance of at least 0 and below 1, got {trim!r}")
        self.trim = float(trim)
        if checkpoint is None:
            self.name, policy = "trained", _shipped()
        elif isinstance(checkpoint, Checkpoint):
            self.name, policy = "policy", checkpoint
        else:
            self.name, policy = os.fspath(checkpoint), Checkpoint.load(Path(checkpoint))
        #: The table that the policy was trained at.
        self.options = policy.options
        self.bet_sizes = self.options.bet_sizes
        #: The seats, stacks and forced bets that it has seen in training.
        self.trained_for = trained_for(policy)
        self._inputs = inputs_of(policy)
        self.observation = self._inputs.observer if self._inputs.name == "tokens" else "flat"
        self._network = self._network_of(policy, network)
        self._checkpoint = policy
        if self._inputs.remembers:
            self.stateless = False

    def __fingerprint__(self) -> dict[str, object]:
        policy = self._checkpoint
        return {
            "weights": policy.tensors,
            "network": policy.network if self._inputs.architecture else self._network,
            "observation": policy.observation,
            "features": policy.features_version,
            "bet_sizes": self.bet_sizes,
            "trim": self.trim,
        }

    def _network_of(self, policy: Checkpoint, factory: Any) -> Callable[[Any], Array]:
        if ours := self._inputs.architecture:
            if factory is not None:
                raise ValueError(f"{self.name} holds our network {policy.network}, so it takes no factory")
            return ours.in_numpy(policy.tensors, self._inputs.width, self.options.num_actions)
        if factory is None:
            raise ValueError(
                f"{self.name} holds your own network, and a file alone never makes us import anything. "
                f"If you trust its factory, name the agent "
                f"{importable(policy.network) or 'MODULE:FACTORY'}@{self.name}"
            )
        if not callable(factory):
            raise TypeError(f"network must be a factory(observation_space, outputs), got {factory!r}")
        from poker_agents.neural.modules import ModuleNetwork, name_of  # which needs torch

        try:
            return ModuleNetwork(factory, replace(self._inputs, network=name_of(factory)), policy.tensors)
        except ValueError as error:
            raise ValueError(f"cannot play {self.name}: {error}") from error.__cause__

    def _require_table(self, seats: int, variant: str) -> None:
        if variant != self.options.variant:
            raise ValueError(
                f"{self.name} has learned {self.options.variant}, so it cannot play {variant}: "
                f"pass --variant {self.options.variant}, or train an agent with --variant {variant}"
            )
        if seats != self.options.num_players and not self._inputs.fits_any_seats:
            raise ValueError(
                f"{self.name} reads the observation {self._inputs.name!r} "
                f"of {self.options.num_players} seats, so it cannot play at {seats}"
            )

    def check_table(self, options: TableOptions) -> None:
        """Raise a `ValueError` if it cannot play at such a table."""
        self._require_table(options.num_players, options.variant)
        self._inputs.check_episode(options.layout)
        if self.options.push_fold and not options.push_fold:
            raise ValueError(f"{self.name} has only learned push/fold, so it needs a table with push_fold on")

    @built_in
    def action_probabilities(self, observations: Observation, action_masks: Array) -> Array:
        """float32 `[n, actions]`, for observations of the kind that `observation` names, and their masks."""
        inputs, seats, variant = self._inputs.rows_of(observations)
        self._require_table(seats, variant)
        return self._policy(inputs, action_masks)

    def _adapter(self, table: TableOptions, samples: int) -> Adapter:
        remembers = self._inputs.remembers and table.episode != "hand"
        return (_RecurrentAdapter if remembers else _NetworkAdapter)(self, table)

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        self._require_table(tables.options.num_players, tables.options.variant)
        return self._policy(self._inputs.rows_at(tables, rows), tables.masks(rows))

    def _policy(self, inputs: Array, masks: Array) -> Array:
        legal = checked_masks(masks, len(inputs), self.options.num_actions)
        return self._chances(once_each(self._logits, inputs), legal)

    def _logits(self, inputs: Array) -> Array:
        if 0 < len(inputs) <= _ROWS:
            return self._network(self._inputs.arrays(inputs))
        parts = [self._logits(inputs[i : i + _ROWS]) for i in range(0, len(inputs), _ROWS)]
        return np.concatenate([np.zeros((0, self.options.num_actions), np.float32), *parts])

    def _chances(self, logits: Array, legal: Array) -> Array:
        chances = masked_softmax(logits, legal)
        if self.trim:
            likeliest = chances == chances.max(axis=1, keepdims=True)
            chances *= np.where(likeliest, 1, np.clip(chances / self.trim - 1, 0, 1))
            chances /= chances.sum(axis=1, keepdims=True)
        return chances


class _NetworkAdapter(RecordAdapter):
    """The members of a league differ only in their weights, so all the rest is worked out once for them."""

    def __init__(self, agent: TrainedAgent, table: TableOptions) -> None:
        super().__init__(agent, table, declared_sizes(agent))
        self.family = agent._inputs, self.own_sizes, agent.trim

    def choose_together(self, peers: Sequence[tuple[Adapter, slice]], tables: Tables, rows: Array) -> Array:
        own, places = self.with_own_menu(tables, rows)
        inputs = self.agent._inputs.rows_at(own, places)
        logits = np.concatenate([once_each(peer.agent._logits, inputs[part]) for peer, part in peers])
        chances = self.agent._chances(logits, own.masks(places) != 0)
        return own.actions_of(places, sample_rows(chances, tables.uniforms(rows)))


class _RecurrentAdapter(RecordAdapter):
    """Its play depends on the earlier hands, so no answer about one hand is its strategy."""

    states_strategy = False

    def __init__(self, agent: TrainedAgent, table: TableOptions) -> None:
        super().__init__(agent, table, declared_sizes(agent))
        network: Any = agent._network
        self._memories = Memories(network.step)

    def choose(self, tables: Tables, rows: Array, memory: Memory | None = None) -> Array:
        own, places = self.with_own_menu(tables, rows)
        inputs = self.agent._inputs.rows_at(own, places)
        inputs = self._memories.added_to(inputs, *memory()) if memory else inputs
        chances = self._call("_policy", inputs, own.masks(places))
        return own.actions_of(places, sample_rows(chances, tables.uniforms(rows)))
