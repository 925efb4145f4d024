"""What is at stake in a heads-up hand that is checked down. LBR and AIVAT both ask this."""

from collections.abc import Sequence

from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.showdowns import Runouts as Runouts
from poker_engine.terms import Action, Kind


def at_risk(state: State) -> list[float]:
    """The chips that each seat has put at stake. Dead money counts as paid half by each."""
    dead = state.dead_antes
    return [paid - own + sum(dead) / 2 for paid, own in zip(state.committed, dead, strict=True)]


def stake_if_called(state: State, action: Action) -> float:
    """What the better hand wins if this action is played, a raise is called, and there is no more betting."""
    after = state.child(action)
    return min(at_risk(after.child(Action(Kind.CALL)) if action.kind is Kind.RAISE else after))


def place_of(holdings: Array, cards: Sequence[int]) -> int:
    """Where some hole cards are among the holdings, each of which has its higher card first."""
    return int(((holdings[:, 0] == max(cards)) & (holdings[:, -1] == min(cards))).argmax())
