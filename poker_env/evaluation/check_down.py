"""What an action is worth if the other player folds or calls, and the rest of the hand is checked down.

LBR chooses by it, and AIVAT and `search_gain` take it as a first guess. Values are chips for each holding,
summed over the other range.
"""

from collections.abc import Callable, Sequence

import numpy as np

from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.showdowns import Runouts
from poker_engine.solver.tree import live_seats
from poker_engine.terms import Action, Kind


def at_risk(state: State) -> list[float]:
    """The chips that the two players have at stake, the actor first. Each paid half of any dead money."""
    committed, antes = state.committed, state.dead_antes
    seats = sorted(live_seats(state), key=lambda seat: seat != state.to_act)
    bets = [committed[seat] - antes[seat] for seat in seats]
    return [bet + (sum(committed) - sum(bets)) / 2 for bet in bets]


def stake_if_called(state: State, action: Action) -> float:
    """What the better hand wins if this action is played, a raise is called, and there is no more betting."""
    after = state.child(action)
    return min(at_risk(after.child(Action(Kind.CALL)) if action.kind is Kind.RAISE else after))


def _endings(state: State, actions: Sequence[Action], ranges: Array, runouts: Runouts) -> tuple[Array, Array]:
    """`[actions, holdings]`, against a range for each action: the weight met, and the chips of a showdown."""
    met, showdowns = runouts.unblocked(ranges), np.zeros(ranges.shape)
    staying = [row for row, action in enumerate(actions) if action.kind is not Kind.FOLD]
    for row, margins in zip(staying, runouts.margins(ranges[staying]), strict=True):
        showdowns[row] = stake_if_called(state, actions[row]) * margins.clip(-met[row], met[row])
    return met, showdowns


def actor_values(
    state: State, actions: Sequence[Action], facing: Array, folds: Array, runouts: Runouts
) -> Array:
    """`[actions, holdings]` for the seat to act, when `folds[action]` of each holding in `facing` folds."""
    (own, other), whole = at_risk(state), runouts.unblocked(facing[None])[0]
    called, showdowns = _endings(state, actions, facing * (1 - folds), runouts)
    values: Array = showdowns + other * (whole - called)
    values[[action.kind is Kind.FOLD for action in actions]] = -own * whole
    return values


def answerer_values(
    state: State,
    actions: Sequence[Action],
    ranges: Array,
    runouts: Runouts,
    folds: Callable[[int], Array | None] = lambda row: None,
) -> Array:
    """`[actions, holdings]` for the other seat, when each action is taken by its row of `ranges`.

    `folds(row)` is each holding's chance of folding to that raise. If it is None, each does what is better.
    """
    (actors, own), (met, values) = at_risk(state), _endings(state, actions, ranges, runouts)
    for row, action in enumerate(actions):
        if action.kind is Kind.FOLD:
            values[row] = actors * met[row]
        elif action.kind is Kind.RAISE:
            gain = -own * met[row] - values[row]
            values[row] += gain * (gain > 0 if (chances := folds(row)) is None else chances)
    return values
