"""The variants, as data. The one set of rules reads them through a hand's `structure`."""

import functools
from dataclasses import dataclass

import numpy as np

from poker_engine.rules.records import MAX_SEATS, PREFLOP, STRUCTURE, Array

_JACK = 9


@dataclass(frozen=True)
class Variant:
    """The rules that differ between variants.

    `board_sizes`, `bets` and `caps` have a value for each round.
    """

    name: str
    board_sizes: tuple[int, ...]  #: the cards showing
    bets: tuple[int, ...] = ()  #: the fixed bet, in big blinds; none in no-limit
    caps: tuple[int, ...] = ()  #: the most bets and raises; a blind is not one
    hole_cards: int = 2
    ranks: range = range(13)
    suits: int = 4
    most_seats: int = MAX_SEATS
    #: The small blind, big blind and ante, where the variant fixes them. Without blinds, the big blind is
    #: only the unit of the bets and the rewards.
    stakes: tuple[int, int, int] | None = None
    blinds: bool = True

    @property
    def fixed_limit(self) -> bool:
        return bool(self.bets)

    @functools.cached_property
    def deck(self) -> tuple[int, ...]:
        """Its cards, lowest first."""
        return tuple(4 * rank + suit for rank in self.ranks for suit in range(4 - self.suits, 4))


_one_card_game = functools.partial(
    Variant, hole_cards=1, ranks=range(_JACK, _JACK + 3), most_seats=2, stakes=(0, 1, 1), blinds=False
)

VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("no-limit", (0, 3, 4, 5)),
        Variant("limit", (0, 3, 4, 5), bets=(1, 1, 2, 2), caps=(3, 4, 4, 4)),
        Variant("flop", (0, 3), bets=(1, 1), caps=(3, 3), most_seats=2, stakes=(50, 100, 0)),
        _one_card_game("leduc", (0, 1), bets=(2, 4), caps=(2, 2), suits=2),
        _one_card_game("kuhn", (0,), bets=(1,), caps=(1,), suits=1),
    )
}


@functools.cache
def structure_of(name: str, first_street: int = PREFLOP) -> Array:
    """One STRUCTURE record. A hand that starts on a later street has no blinds."""
    variant, records = VARIANTS[name], np.zeros(1, STRUCTURE)
    rounds = len(variant.board_sizes)
    records["fixed_limit"] = variant.fixed_limit
    records["blinds"] = variant.blinds and first_street == PREFLOP
    records["hole_cards"], records["deck_size"] = variant.hole_cards, len(variant.deck)
    records["suits"], records["lowest_rank"] = variant.suits, variant.ranks.start
    records["first_street"], records["last_street"] = first_street, rounds - 1
    records["board"][0, :rounds] = variant.board_sizes
    records["bet"][0, :rounds], records["cap"][0, :rounds] = variant.bets or 1, variant.caps or 1
    return records
