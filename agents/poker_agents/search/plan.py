"""A `Plan`: one street, solved for one seat, and solved again below each bet that its tree lacks."""

from collections.abc import Sequence
from math import log

import numpy as np

from poker_engine.hand.events import Acted
from poker_engine.hand.state import State
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.menu import FIRST_RAISE
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree
from poker_engine.solver.cfr import Solver
from poker_engine.solver.game import Game
from poker_engine.solver.passes import RESPOND, shares
from poker_engine.solver.tree import Menu
from poker_engine.solver.walk import Task
from poker_engine.terms import Action

_OWN_FLOOR = 1e-4  # of the likeliest holding, so that every holding has a strategy
_ALWAYS_BETS = 0.02  # of each of the opponent's holdings makes an odd bet, whatever that is worth
_ALL_IN = 1000.0  # pots, which is as large as any size on a menu


def nearest_menu(tree: BetTree, menu: Menu, bet_sizes: Sequence[float]) -> Menu:
    """Of the raises on a policy's `menu` of `bet_sizes`, those that are nearest to the sizes of a tree.

    A size that a short stack cannot make becomes its all-in.
    """
    logs = [log(size) for size in (*bet_sizes, _ALL_IN)]

    def nearest(size: float | str, raises: set[int]) -> int:
        wanted = min(logs, key=lambda other: abs(other - log(_ALL_IN if isinstance(size, str) else size)))
        at_least = (index for index in raises if logs[index - FIRST_RAISE] >= wanted)
        return min(at_least, key=lambda index: logs[index - FIRST_RAISE], default=max(raises))

    def narrowed(state: State) -> dict[int, Action]:
        offered = menu(state)
        kept = {index for index in offered if index < FIRST_RAISE}
        if raises := offered.keys() - kept:
            kept.update(nearest(size, raises) for size in tree.sizes(state))
        return {index: offered[index] for index in sorted(kept)}

    return narrowed


def _run_against_choice(solver: Solver, other: int, otherwise: Array, iterations: int) -> None:
    """Solve while each of the opponent's holdings may decline the game, and take its value in `otherwise`.

    This is the gadget of safe re-solving (Burch and others, 2014; Brown and Sandholm, 2017). It limits what a
    holding gains by an odd bet, whichever of them really make it. Some still gain a little, as `otherwise` is
    an estimate, the iterations are few, and `_ALWAYS_BETS` of each holding may not decline.
    """
    weights = solver.game.ranges[other].weights
    regrets, entering = np.zeros((2, len(weights))), np.ones(len(weights))
    for _ in range(iterations):
        for player in (0, 1):
            if player != other:
                solver.update(player, weights * np.maximum(entering, _ALWAYS_BETS))
                continue
            gain = solver.update(player) - otherwise
            regrets = np.maximum(regrets + gain * np.array([1 - entering, -entering]), 0)
            entering = shares(regrets)[0]


class Plan:
    """The strategies of both players from `root` to the end of its street. Ranges are over `HOLE_PAIRS`.

    `otherwise` is what each of the opponent's holdings was worth before the odd bet that led to `root`.
    Without it, as in a street's first solve, the plan trusts `theirs`, which is the unsafe kind of solving.
    """

    def __init__(
        self,
        root: State,
        seat: int,
        mine: Array,
        theirs: Array,
        menu: Menu,
        iterations: int,
        otherwise: Array | None = None,
    ) -> None:
        self._root, self._seat, self._menu, self._iterations = root, seat, menu, iterations
        self._mine, self._theirs = mine, theirs
        player, scale = int(root.to_act != seat), mine.max()
        # Rounding hides the last bits, in which a network's answers for mirrored suits may differ.
        weights = np.array([np.maximum(mine / scale, _OWN_FLOOR), theirs / theirs.max()], np.float16)
        game = Game(root, weights[[player, 1 - player]].astype(np.float64), menu)
        solver, other = Solver(game), game.ranges[1 - player]
        if otherwise is None:
            while solver.iterations < iterations:
                solver.iterate(iterations - solver.iterations)
        else:
            _run_against_choice(
                solver,
                1 - player,
                np.pad(otherwise[other.places], (0, other.width - other.size)) / scale,
                iterations,
            )

        average, self._ranges, self._other = solver.average, game.ranges, other
        self._sums = [average(each, game.root).copy() for each in (0, 1)]
        self._values = solver.walker.decision_values(Task(1 - player, RESPOND, average)) * scale
        self._decisions = game.rounds[0].decisions
        self._numbers = {decision.state.history: i for i, decision in enumerate(self._decisions)}
        self._others: dict[tuple[int, Action], Plan] = {}

    def choices(self, history: tuple[Acted, ...]) -> dict[int, tuple[Action, Array]]:
        """By menu index: each action in the tree after `history`, and each holding's chance of taking it."""
        decision = self._decisions[self._numbers[history]]
        held = self._ranges[decision.player]
        chances = np.zeros((len(decision.menu), len(HOLE_PAIRS)))
        chances[:, held.places] = shares(self._sums[decision.player][decision.edges, : held.size])
        return dict(zip(decision.menu, zip(decision.menu.values(), chances, strict=True), strict=True))

    def following(self, states: Sequence[State], actions: Sequence[Action]) -> "Plan":
        """The plan for what comes after `actions`, which were taken in `states`, from the root on."""
        plan, mine = self, self._mine
        for state, action in zip(states, actions, strict=True):
            chances = dict(plan.choices(state.history).values())
            if action not in chances:
                plan = plan._solve_again(state, action, mine)
            elif state.to_act == self._seat and (mine * chances[action]).any():
                mine = mine * chances[action]
        return plan

    def _solve_again(self, state: State, action: Action, mine: Array) -> "Plan":
        number = self._numbers[state.history]
        if (number, action) not in self._others:
            otherwise = np.zeros(len(HOLE_PAIRS))
            otherwise[self._other.places] = self._values[number, : self._other.size]
            self._others[number, action] = Plan(
                state.child(action),
                self._seat,
                mine,
                self._theirs,
                self._menu,
                self._iterations,
                None if state.to_act == self._seat else otherwise,
            )
        return self._others[number, action]
