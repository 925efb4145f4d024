"""One player's style over finished hands. A match counts the same in compiled code, in `running.style`."""

from dataclasses import dataclass

from poker_engine import Kind, State, Street


@dataclass
class Style:
    """The three shares are as in `MatchResult`."""

    hands: int = 0
    played: int = 0
    raised: int = 0
    preflop_turns: int = 0
    later_raises: int = 0
    later_choices: int = 0  #: all actions after the flop but checks

    def add(self, finished: State, seat: int) -> None:
        own = [acted for acted in finished.history if acted.seat == seat]
        first = [acted.kind for acted in own if acted.street is Street.PREFLOP]
        later = [acted.kind for acted in own if acted.street is not Street.PREFLOP]
        self.hands += 1
        self.played += Kind.CALL in first or Kind.RAISE in first
        self.raised += Kind.RAISE in first
        self.preflop_turns += len(first)
        self.later_raises += later.count(Kind.RAISE)
        self.later_choices += len(later) - later.count(Kind.CHECK)

    @property
    def vpip(self) -> float:
        return self.played / max(self.hands, 1)

    @property
    def pfr(self) -> float:
        return self.raised / max(self.hands, 1)

    @property
    def aggression(self) -> float:
        return self.later_raises / max(self.later_choices, 1)
