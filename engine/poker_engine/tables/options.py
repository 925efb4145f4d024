"""The table options that every env, `simulate` and `match` take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal

from poker_engine.cards.text import as_deck
from poker_engine.hand.dealing import make_deck, new_hand
from poker_engine.hand.state import State
from poker_engine.observations.layout import ObservationLayout
from poker_engine.rules.records import MAX_BET_SIZES, MAX_SEATS, Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.tables.spot import Spot
from poker_engine.tables.tournaments import checked_levels, checked_prizes
from poker_engine.terms import DEFAULT_BET_SIZES, TableConfig
from poker_engine.validation import chips, choice, flag, hint_for, instance, ordered, real, whole

_SESSION_HANDS, _LEVEL_HANDS = 100, 10
#: `as_dict` leaves these out unless they are set, so a table without them is stored as it always was.
_OPTIONAL = ("prizes", "levels", "level_hands", "reward", "rake", "rake_cap")
_ENDLESS_STACK = 100  # in big blinds, for the variants whose stacks never run out
_LARGEST_SIZE = 1000
_STAKES = ("small_blind", "big_blind", "ante")
_CLASHES = (
    ("levels", "add_blind", "each is a way to raise the blinds"),
    ("levels", "straddle", "a straddle is a fixed amount"),
    ("rebuy", "stack_range", "a player buys in for `stack`"),
    ("rebuy", "add_blind", "cash play has fixed blinds"),
    ("rebuy", "levels", "cash play has fixed blinds"),
    ("rebuy", "prizes", "nobody would bust, so there would be no places"),
    ("rake", "prizes", "a tournament's chips are not money, so take a fee out of the prizes instead"),
)


def _bet_size(size: Any) -> float:
    share = real("each of bet_sizes", size)
    if not 0 < share <= _LARGEST_SIZE:
        raise ValueError(
            f"bet_sizes are shares of the pot, above 0 and at most {_LARGEST_SIZE}, got {size!r}"
        )
    return share


@dataclass(frozen=True)
class TableOptions:
    """How a table is set up. Amounts are in chips. Envs, `simulate` and `match` take these as keywords."""

    num_players: int = 2  #: 2 to 10
    stack: int | Sequence[int] = 1000  #: for every seat, or one a seat
    stack_range: tuple[int, int] | None = None  #: in place of `stack`: each seat's is drawn for each episode
    small_blind: int = 5
    big_blind: int = 10  #: also the smallest bet, and the unit of the rewards
    ante: int = 0  #: paid by every seat
    big_blind_ante: int = 0  #: paid by the big blind alone
    bet_sizes: Sequence[float] = DEFAULT_BET_SIZES  #: the menu's raises, as shares of the pot after calling
    push_fold: bool = False  #: heads-up, a seat that could raise must go all-in or fold
    episode: Literal["hand", "game", "session"] = "hand"  #: a game lasts until one seat has every chip
    add_blind: int = 0  #: in a game, the small blind's rise each orbit
    max_hands: int | None = None  #: truncates a game; the length of a session, by default 100
    shuffle_seats: bool = False  #: reseats the players for each game or session
    strict: bool = False  #: a masked action raises, and is not played as a check or a fold
    check_invariants: bool = False  #: verifies every transition, which is slow
    variant: str = "no-limit"  #: or "limit", "flop", "leduc" or "kuhn"
    spot: Spot | None = None  #: where every hand starts
    straddle: int = 0  #: posted by the seat after the big blind; True is two big blinds
    rebuy: bool = False  #: stacks carry over from hand to hand, and a short one buys in again
    prizes: Sequence[float] = ()  #: of a game, from first place down
    levels: Sequence[Sequence[int]] = ()  #: of a game: each is the small blind, the big blind and the ante
    level_hands: int | None = None  #: how long each level but the last lasts, by default 10 hands
    reward: Literal["icm", "prize", "chips"] | None = None  #: with prizes, by default "icm"
    rake: float = 0.0  #: the house's share of a pot that sees a flop
    rake_cap: int | None = None  #: the most that it takes from a hand

    def __post_init__(self) -> None:
        choice("variant", self.variant, *VARIANTS)
        choice("episode", self.episode, "hand", "game", "session")
        checked = vars(self)  # the class is frozen, but its values are still being put in their plain forms
        checked["num_players"] = whole("num_players", self.num_players, 2, MAX_SEATS)
        checked["stack"], checked["stack_range"] = self._checked_stack(), self._checked_range()
        checked["bet_sizes"] = tuple(map(_bet_size, ordered("bet_sizes", self.bet_sizes)))
        whole("the number of bet_sizes", len(self.bet_sizes), 0, MAX_BET_SIZES)
        for name in ("add_blind", "small_blind", "big_blind", "ante", "big_blind_ante"):
            checked[name] = chips(name, checked[name], int(name == "big_blind"))
        for name in ("push_fold", "shuffle_seats", "strict", "check_invariants", "rebuy"):
            checked[name] = flag(name, checked[name])
        self._check_tournament()
        if isinstance(self.straddle, bool):
            checked["straddle"] = 2 * self.big_blind * self.straddle
        checked["straddle"] = chips("straddle", self.straddle)
        if self.max_hands is not None:
            checked["max_hands"] = whole("max_hands", self.max_hands, 1, 2**32 - 1)
        elif self.episode == "session":
            checked["max_hands"] = _SESSION_HANDS
        if isinstance(self.spot, Mapping):
            checked["spot"] = Spot(**self.spot)
        elif self.spot is not None:
            instance("spot", self.spot, Spot)

        for name, value in self._fixed().items():
            self._refuse_change(name, checked[name], value, getattr(TableOptions, name))
            checked[name] = value
        checked["rake"], checked["rake_cap"] = self.config.rake, self.config.rake_cap
        self._refuse_clashes()

    def _check_tournament(self) -> None:
        checked = vars(self)
        checked["prizes"] = checked_prizes(() if self.prizes is None else self.prizes, self.num_players)
        checked["levels"] = checked_levels(() if self.levels is None else self.levels)
        if self.level_hands is not None:
            checked["level_hands"] = whole("level_hands", self.level_hands, 1, 2**24)
        elif self.levels:
            checked["level_hands"] = _LEVEL_HANDS
        choice("reward", self.reward, None, "icm", "prize", "chips")
        if self.reward in ("icm", "prize") and not self.prizes:
            raise ValueError(f"reward={self.reward!r} needs prizes")
        checked["reward"] = (self.reward or "icm") if self.prizes else None

    def _fixed(self) -> dict[str, Any]:
        """The options that the variant, the spot or the first level decides."""
        rules = VARIANTS[self.variant]
        fixed: dict[str, Any] = {}
        if self.levels:
            fixed |= dict(zip(_STAKES, self.levels[0], strict=True))
        if rules.fixed_limit:
            fixed |= {"bet_sizes": (), "push_fold": False, "straddle": 0, "spot": None}
        if rules.stakes:
            fixed |= dict(zip(_STAKES, rules.stakes, strict=True))
            fixed |= {"stack": _ENDLESS_STACK * rules.stakes[1]}
        elif self.spot:
            fixed |= {"stack": self.spot.stack, "ante": 0, "push_fold": False, "straddle": 0}
        if rules.stakes or self.spot:
            fixed |= {"num_players": 2, "stack_range": None, "big_blind_ante": 0, "rebuy": False}
        return fixed

    def _refuse_change(self, name: str, given: Any, fixed: Any, *also_allowed: Any) -> None:
        if given not in (fixed, *also_allowed):
            if self.levels and name in _STAKES:
                raise ValueError(f"{name} is {given}, but the first of the levels has {fixed}: leave it out")
            where = "a spot" if self.variant == "no-limit" else f"the variant {self.variant!r}"
            value = f", where it is {fixed}" if fixed else ""
            raise ValueError(f"{name} does not apply to {where}{value}")

    def _refuse_clashes(self) -> None:
        if self.episode == "game" and (self.spot or self.config.rules.stakes):
            self._refuse_change('episode="game"', True, False)
        for name in ("add_blind", "prizes", "levels"):
            if getattr(self, name) and self.episode != "game":
                raise ValueError(f'{name} applies only to games: pass episode="game"')
        if self.level_hands and not self.levels:
            raise ValueError("level_hands applies only with levels")
        for one, other, reason in _CLASHES:
            if getattr(self, one) and getattr(self, other):
                raise ValueError(f"{one} cannot be given with {other}: {reason}")
        for name in ("max_hands", "shuffle_seats"):
            if getattr(self, name) and self.episode == "hand":
                raise ValueError(
                    f'{name} applies only to games and sessions: pass episode="game" or "session"'
                )
        if self.push_fold and self.num_players != 2:
            raise ValueError(f"push_fold is a heads-up game, got num_players={self.num_players}")
        if self.config.straddle and self.num_players == 2:
            raise ValueError("a straddle needs three players or more")
        if self.rebuy and min(self.smallest_stacks) <= self.most_forced:
            raise ValueError(f"with rebuy, a stack must be more than the forced bets of {self.most_forced}")

    def _checked_stack(self) -> int | tuple[int, ...]:
        if isinstance(self.stack, str) or not hasattr(self.stack, "__len__"):
            return chips("stack", self.stack, 1)
        stacks = tuple(chips("stack", stack, 1) for stack in ordered("stack", self.stack))
        if len(stacks) != self.num_players:
            raise ValueError(f"stack has {len(stacks)} values for num_players={self.num_players}")
        return stacks

    def _checked_range(self) -> tuple[int, ...] | None:
        if self.stack_range is None:
            return None
        bounds = tuple(chips("stack_range", bound, 1) for bound in ordered("stack_range", self.stack_range))
        if len(bounds) != 2 or bounds[0] > bounds[1]:
            raise ValueError(f"stack_range must be (lowest, highest), got {self.stack_range!r}")
        return bounds

    @classmethod
    def from_keywords(cls, options: Mapping[str, Any]) -> "TableOptions":
        """Like the constructor, with a helpful error for a name that is no option."""
        names = [field.name for field in fields(cls)]
        for name in options:
            if name not in names:
                raise TypeError(f"unknown table option {name!r}: {hint_for(name, names)}")
        table = cls(**options)
        for name, value in table._fixed().items():  # here, even a default is known to have been asked for
            if name in options and isinstance(options[name], int):
                table._refuse_change(name, options[name], value)
        return table

    def as_dict(self) -> dict[str, Any]:
        """Keywords that give these options again, in types that JSON has."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in _OPTIONAL:
            if values[name] == getattr(TableOptions, name):
                del values[name]
        return values | {"spot": self.spot and self.spot.as_dict()}

    def single_hands(self) -> "TableOptions":
        """The same table at its starting stakes, where each episode is one hand that stands alone."""
        names = "episode", "add_blind", "max_hands", "shuffle_seats", "rebuy", *_OPTIONAL[:4]
        return replace(self, **{name: getattr(TableOptions, name) for name in names})

    def require_zero_sum(self, what: str) -> None:
        """Refuse a table at which one player's result is not the others' loss in chips."""
        if name := "rake" if self.rake else "prizes" if self.prizes else None:
            raise ValueError(f"{what} needs a game that is zero-sum in chips, so it does not take {name}")

    @cached_property
    def reward_unit(self) -> int:
        """What a reward of 1 is: a big blind of chips, or one unit of the prizes."""
        return 1 if self.reward in ("icm", "prize") else self.big_blind

    def __deepcopy__(self, memo: Any) -> "TableOptions":
        return self

    @cached_property
    def config(self) -> TableConfig:
        """The table's first hand. In a spot, the pot is made of antes."""
        rake: dict[str, Any] = {"rake": self.rake, "rake_cap": self.rake_cap}
        if spot := self.spot:
            antes = divmod(spot.pot, 2)
            return TableConfig(
                self.small_blind, self.big_blind, *antes, first_street=spot.street, spot=spot, **rake
            )
        stakes = self.small_blind, self.big_blind, self.ante, self.big_blind_ante
        return TableConfig(*stakes, variant=self.variant, straddle=self.straddle, **rake)

    @cached_property
    def layout(self) -> ObservationLayout:
        """Where each field lies in this table's flat observation."""
        game, session = self.episode == "game", self.episode == "session"
        tournament = bool(self.prizes or self.levels)
        return ObservationLayout(self.num_players, game, self.variant, session, tournament)

    @property
    def num_actions(self) -> int:
        """The length of the menu: fold, check or call, each of `bet_sizes`, and all-in."""
        return len(self.bet_sizes) + 3

    @property
    def action_names(self) -> list[str]:
        """A label for each index of the menu."""
        last = "bet or raise" if self.config.rules.fixed_limit else "all-in"
        return ["fold", "check or call", *(f"raise {size:g} pot" for size in self.bet_sizes), last]

    @property
    def smallest_stacks(self) -> list[int]:
        """The least that each seat can start an episode with. In a spot, it includes half of the pot."""
        if self.spot:
            return [self.spot.stack + (self.spot.pot + 1) // 2] * 2
        stack = self.stack_range[0] if self.stack_range else self.stack
        return [stack] * self.num_players if isinstance(stack, int) else list(stack)

    @property
    def most_forced(self) -> int:
        """A stack of more than this has a decision to make in any seat."""
        return self.config.ante + self.big_blind + self.config.big_blind_ante + self.straddle

    @property
    def hands_stand_alone(self) -> bool:
        """Whether nothing carries from one hand to the next."""
        return self.episode == "hand" and not self.rebuy

    def new_hand(self, button: int = 0, deck: Sequence[int] | Array | None = None) -> State:
        """A hand at this table, with its smallest stacks. Without a deck, it always gets the same cards.

        In a spot, those are hands from its ranges.
        """
        if deck is None:
            hole: Sequence[Any] = [None] * self.num_players
            board: Sequence[int] = ()
            if self.spot:
                hole, board = self.spot.likeliest_hands()[:: 1 if button else -1], self.spot.board
            deck = make_deck(hole, board, button, 0, variant=self.variant)
        elif self.spot and tuple(as_deck(deck)[4:][: len(self.spot.board)].tolist()) != self.spot.board:
            raise ValueError(f"the deck does not deal the board of {self.spot}")
        stacks = self.smallest_stacks
        if self.spot:
            stacks[whole("button", button, 0, 1)] -= self.config.big_blind_ante
        return new_hand(self.config, stacks, button, deck)
