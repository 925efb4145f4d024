"""`Spot`: a heads-up hand that starts after the flop, with ranges in place of hole cards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from poker_engine.cards.ranges import range_weights
from poker_engine.cards.text import as_cards, cards_str
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import MAX_CHIPS, Array
from poker_engine.terms import STREETS, Street
from poker_engine.validation import chips, ordered, whole

_PLAYERS = ("first to act", "on the button")


@dataclass(frozen=True, init=False, repr=False)
class Spot:
    """A flop, turn or river. `ranges` has the player who is first to act, and then the button.

    Each has paid half of `pot` (the first any odd chip) and has `stack` behind. Two spots are equal when
    they deal the same hands, however their ranges were written.

    >>> Spot(board="Ks9d5c2h7s", ranges=("random", "QQ+, AKs:0.5"), pot=200, stack=900).street.name
    'RIVER'
    """

    board: tuple[int, ...]
    #: Each range as the text that it was given in, or else as its weights.
    ranges: tuple[Any, ...] = field(compare=False)
    pot: int
    stack: int
    _weights: bytes = field(init=False)

    def __init__(self, board: str | Sequence[int], ranges: Sequence[Any], pot: int, stack: int) -> None:
        cards, given = as_cards("the board", board), ordered("ranges", ranges)
        if not 3 <= len(cards) <= 5:
            raise ValueError(f"a spot's board has 3, 4 or 5 cards, got {len(cards)}")
        if len(given) != 2:
            raise ValueError(f"a spot has two ranges, first to act and then the button, got {len(given)}")
        full_ranges = np.array([range_weights(hands) for hands in given])
        weights = full_ranges * ~np.isin(HOLE_PAIRS, cards).any(axis=1)
        for player, row in zip(_PLAYERS, weights, strict=True):
            if not row.any():
                raise ValueError(f"the range {player} has no hand that the board {cards_str(cards)} leaves")
        if not (weights[0] * unblocked(weights[1])).any():
            raise ValueError("the two ranges need the same cards, so they cannot be dealt together")
        pot = chips("pot", pot, 2)
        vars(self).update(
            board=tuple(cards),
            pot=pot,
            stack=whole("stack", stack, 1, MAX_CHIPS - (pot + 1) // 2),
            _weights=weights.tobytes(),
            ranges=tuple(
                hands if isinstance(hands, str) else tuple(row)
                for hands, row in zip(given, full_ranges.tolist(), strict=True)
            ),
        )

    @property
    def weights(self) -> Array:
        """Read-only float64 `[2, 1326]`, in the order of `HOLE_PAIRS`. A hand that the board blocks has 0."""
        return np.frombuffer(self._weights).reshape(2, -1)

    @property
    def street(self) -> Street:
        return STREETS[len(self.board) - 2]

    @cached_property
    def first_chances(self) -> Array:
        """In proportion, how often the first player is dealt each hand, given that the two cannot clash."""
        chances: Array = self.weights[0] / self.weights[0].max() * unblocked(self.weights[1])
        return chances

    def likeliest_hands(self) -> list[list[int]]:
        """A hand from each range, such that the two can be dealt together."""
        firsts = (HOLE_PAIRS[place] for place in np.argsort(-self.weights[0], kind="stable"))
        first, left = next((hand, left) for hand in firsts if (left := self.left_by(1, hand)).any())
        return [first.tolist(), HOLE_PAIRS[left.argmax()].tolist()]

    def left_by(self, player: int, cards: Any) -> Array:
        """float64 `[1326]`: a player's weights, without the hands that need any of these cards."""
        weights: Array = self.weights[player] * ~np.isin(HOLE_PAIRS, cards).any(axis=1)
        return weights

    def as_dict(self) -> dict[str, Any]:
        """The constructor's arguments, in types that JSON has."""
        ranges = [hands if isinstance(hands, str) else list(hands) for hands in self.ranges]
        return {"board": cards_str(self.board), "ranges": ranges, "pot": self.pot, "stack": self.stack}

    def __deepcopy__(self, memo: Any) -> "Spot":
        return self

    def __repr__(self) -> str:
        ranges = ", ".join(repr(hands) if isinstance(hands, str) else "<weights>" for hands in self.ranges)
        return f"Spot(board={cards_str(self.board)!r}, ranges=({ranges}), pot={self.pot}, stack={self.stack})"


def unblocked(weights: Array) -> Array:
    """For each holding, the share of a range that has neither of its cards."""
    sets = (np.uint64(1) << HOLE_PAIRS.astype(np.uint64)).sum(axis=1)
    held = np.flatnonzero(weights)
    shares: Array = np.einsum("ij,j->i", sets[:, None] & sets[held] == 0, weights[held] / weights.sum())
    return shares
