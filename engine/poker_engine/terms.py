"""The plain values that the engine's API takes and returns."""

import copy
import functools
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple

from poker_engine.rules import records
from poker_engine.rules.betting import allows
from poker_engine.rules.records import MAX_CHIPS, MAX_SEATS, WHOLE_RAKE
from poker_engine.rules.variants import VARIANTS, Variant
from poker_engine.validation import chips, choice, real, whole

DEFAULT_BET_SIZES = (0.33, 0.5, 0.75, 1.0, 1.5, 2.0)
MAX_TABLE_CHIPS = MAX_SEATS * MAX_CHIPS  # in a game, one seat can come to hold them all


class Kind(IntEnum):
    """What an action does."""

    FOLD = records.FOLD
    CHECK = records.CHECK
    CALL = records.CALL
    RAISE = records.RAISE


class Street(IntEnum):
    """A round of betting. The second round of Leduc counts as the flop."""

    PREFLOP = records.PREFLOP
    FLOP = records.FLOP
    TURN = records.TURN
    RIVER = records.RIVER


class Outcome(IntEnum):
    """How a hand stands."""

    CONTINUES = records.CONTINUES
    UNCONTESTED = records.UNCONTESTED
    SHOWDOWN = records.SHOWDOWN
    GAME_WON = records.GAME_WON


class PostKind(IntEnum):
    """A forced bet. A dead ante, such as the big-blind ante, goes whole into the main pot."""

    ANTE = records.ANTE
    DEAD_ANTE = records.DEAD_ANTE
    SMALL_BLIND = records.SMALL_BLIND
    BIG_BLIND = records.BIG_BLIND
    STRADDLE = records.STRADDLE
    LIVE_POST = records.LIVE_POST


KINDS, STREETS, OUTCOMES = tuple(Kind), tuple(Street), tuple(Outcome)  # indexing is faster than calling


_STAKES = {"small_blind": 5, "big_blind": 10, "ante": 0, "big_blind_ante": 0}  # with their defaults


@dataclass(frozen=True, slots=True)
class TableConfig:
    """The variant, the forced bets and the rake of a hand, in chips.

    The big blind is also the smallest bet. With a later `first_street` no blinds are posted, and the betting
    opens there, as in a bomb pot.
    """

    small_blind: int = 5
    big_blind: int = 10
    ante: int = 0
    big_blind_ante: int = 0
    variant: str = "no-limit"
    first_street: Street = Street.PREFLOP
    straddle: int = 0
    rake: float = 0.0  #: the house's share of a pot that sees a flop
    rake_cap: int | None = None  #: the most that it takes from a hand
    #: The `Spot` whose ranges the hands come from, if any. It is left out of `==`.
    spot: Any = field(default=None, compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        choice("variant", self.variant, *VARIANTS)
        for name in (*_STAKES, "straddle"):
            object.__setattr__(self, name, chips(name, getattr(self, name), int(name == "big_blind")))
        last = 0 if self.rules.stakes else len(self.rules.board_sizes) - 1
        object.__setattr__(self, "first_street", STREETS[whole("first_street", self.first_street, 0, last)])
        if self.rules.stakes:
            for (name, default), fixed in zip(_STAKES.items(), (*self.rules.stakes, 0), strict=True):
                if getattr(self, name) not in (default, fixed):
                    raise ValueError(f"{name} cannot be changed in {self.variant}, where it is {fixed}")
                object.__setattr__(self, name, fixed)
        if self.small_blind > self.big_blind:
            raise ValueError(f"small_blind ({self.small_blind}) exceeds big_blind ({self.big_blind})")
        if self.straddle and (self.rules.fixed_limit or self.first_street):
            raise ValueError("a straddle is posted only in no-limit, before the flop")
        if 0 < self.straddle <= self.big_blind:
            raise ValueError(f"straddle ({self.straddle}) must be more than big_blind ({self.big_blind})")
        self._check_rake()

    def _check_rake(self) -> None:
        object.__setattr__(self, "rake", real("rake", self.rake))
        if not 0 <= self.rake <= 1:
            raise ValueError(
                f"rake is a share of the pot from 0 to 1, such as 0.05 for 5%, got {self.rake:g}"
            )
        if self.rake and len(self.rules.board_sizes) == 1:
            raise ValueError(f"rake is taken only after a flop, and {self.variant} has none")
        if self.rake_cap is not None:
            object.__setattr__(self, "rake_cap", chips("rake_cap", self.rake_cap))

    @property
    def rules(self) -> Variant:
        """The deck, the rounds and the limits of the variant."""
        return VARIANTS[self.variant]

    def starting_on(self, street: Street) -> "TableConfig":
        """The same stakes, for a hand whose betting opens on that street."""
        return self if street == self.first_street else replace(self, first_street=street)


def risen_blinds(
    config: TableConfig, small_blind: int, big_blind: int, ante: int | None = None
) -> TableConfig:
    """`config` at a later level of a game, where blinds may pass the limit that starting blinds have."""
    risen = copy.copy(config)
    object.__setattr__(risen, "small_blind", small_blind)
    object.__setattr__(risen, "big_blind", big_blind)
    object.__setattr__(risen, "ante", config.ante if ante is None else ante)
    return risen


def rake_fields(config: TableConfig) -> tuple[int, int]:
    """The `rake_share` and the `rake_cap` of a hand's record."""
    return round(config.rake * WHOLE_RAKE), MAX_TABLE_CHIPS if config.rake_cap is None else config.rake_cap


@dataclass(frozen=True, slots=True)
class Action:
    """A move. `amount` is the street total that a raise goes to; other kinds have none."""

    kind: Kind
    amount: int = 0

    def __post_init__(self) -> None:
        if type(self.kind) is not Kind:
            object.__setattr__(self, "kind", KINDS[whole("an action's kind", self.kind, 0, Kind.RAISE)])
        if type(self.amount) is not int or not 0 <= self.amount <= MAX_TABLE_CHIPS:
            object.__setattr__(self, "amount", whole("an action's amount", self.amount, 0, MAX_TABLE_CHIPS))

    def __str__(self) -> str:
        return f"raise to {self.amount}" if self.kind is Kind.RAISE else self.kind.name.lower()


@dataclass(frozen=True, slots=True)
class LegalActions:
    """What the seat to act may do. Both raise bounds are 0 when it may not raise."""

    can_fold: bool
    can_check: bool
    can_call: bool
    can_raise: bool
    call_cost: int  #: in chips; no more than the seat has
    min_raise_to: int  #: as a total for this street, in chips
    max_raise_to: int

    def allows(self, action: Action) -> bool:
        """Whether an action is legal, its amount included."""
        offered = (self.can_fold, self.can_check, self.can_call, self.can_raise)[action.kind]
        prices = self.call_cost, self.min_raise_to, self.max_raise_to
        return offered and allows(*prices, action.kind, action.amount)

    def __str__(self) -> str:
        bounds = sorted({self.min_raise_to, self.max_raise_to})
        options = {
            "fold": self.can_fold,
            "check": self.can_check,
            f"call {self.call_cost}": self.can_call,
            "raise to " + "-".join(map(str, bounds)): self.can_raise,
        }
        return ", ".join(text for text, allowed in options.items() if allowed) or "nothing"


NO_ACTIONS = LegalActions(False, False, False, False, 0, 0, 0)


@functools.lru_cache(maxsize=4096)
def legal_from(can_stay: bool, cost: int, low: int, high: int) -> LegalActions:
    return LegalActions(True, can_stay and not cost, can_stay and cost > 0, high > 0, cost, low, high)


class Pot(NamedTuple):
    """A main or side pot. `shares` has the chips that it pays each seat, once the hand is over."""

    amount: int
    contenders: tuple[int, ...]
    winners: tuple[int, ...]
    shares: tuple[int, ...]

    @property
    def rake(self) -> int:
        """The part of `amount` that the house took."""
        return self.amount - sum(self.shares) if self.winners else 0
