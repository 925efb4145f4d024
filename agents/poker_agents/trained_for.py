"""`TrainedFor`: the tables that an agent learned at, and how another hand differs from them."""

from dataclasses import astuple, dataclass
from typing import Self

from poker_engine.hand.events import Posted
from poker_engine.hand.recording import events
from poker_engine.hand.state import State
from poker_engine.tables.options import TableOptions
from poker_engine.terms import PostKind

Span = tuple[float, float]
_ROUNDING = 1e-9


def _in_words(span: Span) -> str:
    low, high = span
    return f"{low:g} to {high:g}" if low < high else f"{high:g}"


def _is_within(value: float, span: Span) -> bool:
    return span[0] - _ROUNDING <= value <= span[1] + _ROUNDING


@dataclass(frozen=True, slots=True)
class TrainedFor:
    """The tables that an agent learned at. Each field is the least and the most, and amounts are big blinds.

    An agent declares one as its `trained_for`. Hints, charts and reviews then say when it is used elsewhere.
    `a | b` spans both.

    >>> print(TrainedFor.of(TableOptions(6, ante=1)) | TrainedFor(stacks=(20, 200)))
    2 to 6 players, stacks of 20 to 200 bb, antes of 0 to 0.1 bb
    """

    players: Span = (2, 2)  #: dealt in
    stacks: Span = (100, 100)  #: at the start of a hand
    ante: Span = (0, 0)  #: from each player
    big_blind_ante: Span = (0, 0)  #: from the big blind alone
    straddle: Span = (0, 0)  #: a third blind

    @classmethod
    def of(cls, options: TableOptions) -> Self:
        """For an agent that learned at one kind of table. A spot's pot counts as antes."""
        config, chips = options.config, options.stack_range or options.new_hand().starting_stacks
        forced = (config.ante, config.big_blind_ante, config.straddle)
        spans = [(min(chips), max(chips)), *((amount, amount) for amount in forced)]
        in_big_blinds = ((low / config.big_blind, high / config.big_blind) for low, high in spans)
        return cls((options.num_players, options.num_players), *in_big_blinds)

    def __or__(self, other: "TrainedFor") -> "TrainedFor":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return TrainedFor(*((min(one[0], two[0]), max(one[1], two[1])) for one, two in pairs))

    def __str__(self) -> str:
        forced = {"antes": self.ante, "big-blind antes": self.big_blind_ante, "straddles": self.straddle}
        amounts = {"stacks": self.stacks} | {name: span for name, span in forced.items() if span[1]}
        parts = (f"{name} of {_in_words(span)} bb" for name, span in amounts.items())
        return ", ".join((f"{_in_words(self.players)} players", *parts))

    def misses(self, state: State) -> list[str]:
        """How the hand of the seat to act lies outside these tables, as phrases such as `"antes"`.

        The stack that counts is the effective one: the most that this seat can win from one opponent.
        """
        stacks, seat, config = state.starting_stacks, state.to_act, state.config
        effective = min(stacks[seat], max(stacks[:seat] + stacks[seat + 1 :])) / config.big_blind
        posts = (each for each in events(state) if isinstance(each, Posted))
        straddle = max((post.amount for post in posts if post.kind is PostKind.STRADDLE), default=0)
        found = []
        if not _is_within(players := sum(map(bool, stacks)), self.players):
            more = players > self.players[1]
            found.append(f"{'more' if more else 'fewer'} than {self.players[more]:g} players")
        for name, chips, span in (
            ("antes", config.ante, self.ante),
            ("big-blind antes", config.big_blind_ante, self.big_blind_ante),
            ("straddles", straddle, self.straddle),
        ):
            if not _is_within(chips / config.big_blind, span):
                found.append(_unlike(name, span) if span[1] else name)
        return found + [_unlike("stacks", self.stacks)] * (not _is_within(effective, self.stacks))


def _unlike(name: str, span: Span) -> str:
    return f"{name} {'outside' if span[0] < span[1] else 'other than'} {_in_words(span)} bb"
