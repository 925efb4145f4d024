"""The notation of the Annual Computer Poker Competition (ACPC): game files, betting strings and cards.

A seat here is the ACPC's position, so lists need no reordering between the two.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import poker_engine as pe
from poker_engine.hand.state import turn
from poker_engine.rules.records import MAX_SEATS
from poker_engine.rules.variants import VARIANTS
from poker_engine.validation import PathLike
from poker_env.histories.actions import CALL, CHECK, FOLD
from poker_env.histories.files import open_text

_ENDLESS_STACK, _NO_CAP = 2**31 - 1, 255  # what the dealer takes for `stack` and `maxRaises` when absent
_LIMIT_STACK = 100  # in big blinds: a stack that no hand of a limit game can use up
_LONGEST_FILE = 2**16
_KEYS = {
    key.lower(): key
    for key in (
        *("numPlayers", "numRounds", "numSuits", "numRanks", "numHoleCards"),
        *("stack", "blind", "firstPlayer", "raiseSize", "maxRaises", "numBoardCards"),
    )
}
_SETTING = re.compile(r"([a-z]+)\s*=?\s*((?:[0-9]{1,12}\b\s*)+)")
_MOVE = re.compile(r"r[0-9]{0,13}|.", re.DOTALL)

Holes = Sequence[Sequence[int] | None]


@dataclass(frozen=True)
class Game:
    """An ACPC game as one of our tables."""

    options: pe.TableOptions
    button: int
    scale: Fraction = Fraction(1)  #: the dealer's chips to one of ours, in variants whose stakes are fixed

    def deal(self, holes: Holes, board: Sequence[int]) -> pe.State:
        """A new hand with these cards. A hand that is None, and the rest of the board, get stand-ins."""
        deck = pe.make_deck(holes, board, self.button, 0, variant=self.options.variant)
        return self.options.new_hand(self.button, deck)

    def read_cards(self, text: str) -> tuple[list[list[int] | None], list[int]]:
        """From text such as `9s8h|/8c8d5c/6s`: each seat's cards (None where hidden), and the board."""
        rules, names = self.options.config.rules, _card_names(self.options.variant)

        def cards(part: str) -> list[int]:
            words = [part[start : start + 2] for start in range(0, len(part), 2)]
            for word in words:
                if word not in names:
                    raise ValueError(f"{word!r} is not a card of this game")
            return [names[word] for word in words]

        holes, *rounds = text.split("/")
        if (count := holes.count("|") + 1) != self.options.num_players:
            raise ValueError(f"the cards are for {count} seats, and the game has {self.options.num_players}")
        board: list[int] = []
        for number, part in enumerate(rounds, 1):
            board += cards(part)
            if (len(board),) != rules.board_sizes[number : number + 1]:
                raise ValueError(f"the board {'/'.join(rounds)!r} is not dealt as in {rules.name}")
        return [cards(part) or None for part in holes.split("|")], board

    def hand(self, betting: str, holes: Holes, board: Sequence[int]) -> pe.State:
        """The hand after a betting string such as `cc/r250c/`. Whatever breaks the rules raises."""
        return play_betting(self.deal(holes, board), betting, len(board))

    def results(self, state: pe.State) -> list[Fraction]:
        """What each seat wins in a finished hand, in the dealer's chips. The dealer splits a tie exactly."""
        won = [Fraction(-chips) for chips in state.committed]
        for pot in pe.pots(state):
            for seat in pot.winners:
                won[seat] += Fraction(pot.amount, len(pot.winners))
        return [chips * self.scale for chips in won]


@functools.cache
def _card_names(variant: str) -> dict[str, int]:
    """The dealer's name for each card of our deck.

    Its small decks have the top ranks and the last suits, and those of OpenSpiel's `universal_poker` the
    bottom ranks and the first suits. The two share no card, so both are read.
    """
    rules = VARIANTS[variant]
    up, down = 51 - max(rules.deck), min(rules.deck)
    return {pe.card_str(name): card for card in rules.deck for name in (card + up, card - down)}


def _earlier_rounds(state: pe.State) -> int:
    """The dealer counts a raise over the whole hand, and we over the street: this is the difference."""
    return state.committed[state.to_act] - state.bets[state.to_act]


def _read_move(state: pe.State, move: str, cost: int, low: int, high: int) -> pe.Action:
    if move == "c":
        return CALL if cost else CHECK
    if move == "f":
        return FOLD
    limit = state.config.rules.fixed_limit
    if move[0] != "r" or limit != (move == "r"):
        raise ValueError(f"{move!r} is not a move of {state.config.variant}")
    if not high:
        raise ValueError(f"position {state.to_act} cannot play {move!r}, as it may not raise")
    if limit:
        return pe.Action(pe.Kind.RAISE, low)
    earlier = _earlier_rounds(state)
    if not low <= int(move[1:]) - earlier <= high:
        raise ValueError(
            f"position {state.to_act} cannot play {move!r}: a raise is r{earlier + low} to r{earlier + high}"
        )
    return pe.Action(pe.Kind.RAISE, int(move[1:]) - earlier)


def play_betting(dealt: pe.State, betting: str, board_size: int) -> pe.State:
    """A new state: the hand after a betting string, which must reach just so many board cards."""
    state, slashes = dealt.copy(), 0
    for move in _MOVE.findall(betting):
        to_act, street, *prices = turn(state)
        if move == "/" and slashes < street:
            slashes += 1
        elif move == "/" or slashes != street or to_act < 0:
            raise ValueError(f"{move!r} is out of place in the betting {betting!r}")
        else:
            state = state.child(_read_move(state, move, *prices))
    if slashes != state.street:
        raise ValueError(f"the betting {betting!r} lacks a '/' after its last round")
    if board_size != len(state.board):
        raise ValueError(f"after {betting!r} the board has {len(state.board)} cards, not {board_size}")
    return state


def move_text(state: pe.State, action: pe.Action) -> str:
    """An action of the seat to act, as the dealer writes it."""
    if action.kind is not pe.Kind.RAISE:
        return "f" if action.kind is pe.Kind.FOLD else "c"
    return "r" if state.config.rules.fixed_limit else f"r{action.amount + _earlier_rounds(state)}"


def _read_settings(text: str) -> tuple[bool, dict[str, list[int]]]:
    """Whether the betting is limit, and the numbers of each key."""
    limit, settings = True, {}
    for line in map(str.strip, text.lower().splitlines()):
        if line == "end gamedef":
            break
        if line in ("limit", "nolimit"):
            limit = line == "limit"
        elif (found := _SETTING.fullmatch(line)) and found[1] in _KEYS:
            settings[_KEYS[found[1]]] = [int(word) for word in found[2].split()]
        elif line and line != "gamedef" and not line.startswith("#"):
            raise ValueError(f"{line[:60]!r} is not a line of an ACPC game file")
    for key in ("numPlayers", "numRounds", "numSuits", "numRanks", "numHoleCards", "blind"):
        if key not in settings:
            raise ValueError(f"it does not give {key}")
    return limit, settings


def _settings_of(game: Game) -> dict[str, list[int | Fraction]]:
    """How a game file states one of our tables, apart from its stacks."""
    rules, seats = game.options.config.rules, game.options.num_players
    state, sizes = game.deal([None] * seats, []), rules.board_sizes
    settings: dict[str, list[int | Fraction]] = {
        "numRounds": [len(sizes)],
        "numSuits": [rules.suits],
        "numRanks": [len(rules.ranks)],
        "numHoleCards": [rules.hole_cards],
        "numBoardCards": [now - before for before, now in zip((0, *sizes), sizes, strict=False)],
        "blind": [chips * game.scale for chips in state.committed],
        "firstPlayer": [state.to_act + 1, *[(game.button + 1) % seats + 1] * (len(sizes) - 1)],
        "maxRaises": [*(rules.caps or [_NO_CAP] * len(sizes))],
    }
    if rules.fixed_limit:
        settings["raiseSize"] = [bet * game.options.big_blind * game.scale for bet in rules.bets]
    return settings


def _nearest_game(limit: bool, settings: dict[str, list[int]]) -> Game:
    """The one game of ours that these settings could be."""

    def padded(key: str, count: int, default: int) -> list[int]:
        settings[key] = (settings.get(key, []) + [default] * count)[:count]
        return settings[key]

    seats, rounds = settings["numPlayers"][0], settings["numRounds"][0]
    if not (2 <= seats <= MAX_SEATS and 1 <= rounds <= 4):
        raise ValueError(
            f"numPlayers must be 2 to {MAX_SEATS} and numRounds 1 to 4, got {seats} and {rounds}"
        )
    for key, default in (("maxRaises", _NO_CAP), ("raiseSize", 0), ("numBoardCards", 0)):
        padded(key, rounds, default)
    button = (padded("firstPlayer", rounds, 1)[-1] - 2) % seats
    stacks, (*_, small, big) = padded("stack", seats, _ENDLESS_STACK), sorted(padded("blind", seats, 0))

    one_card = "kuhn" if rounds == 1 else "leduc"
    holdem = "flop" if rounds == 2 else "limit"
    rules = VARIANTS["no-limit" if not limit else one_card if settings["numHoleCards"] == [1] else holdem]
    if seats > rules.most_seats:
        raise ValueError(f"numPlayers is {seats}, and our nearest game, {rules.name}, is heads-up")
    if not 0 < big < min(stacks):
        raise ValueError("a blind must be above 0, and every stack above the blinds")
    most_lost = big * (1 + sum(bet * cap for bet, cap in zip(rules.bets, rules.caps, strict=True)))
    if limit and min(stacks) < most_lost:
        raise ValueError(
            f"a stack below {most_lost} can run out, and the dealer's limit all-ins are not ours"
        )
    if not limit and seats > 2 and len(set(stacks)) > 1:
        raise ValueError(
            "with unequal stacks at three seats or more, the dealer lets a short all-in reopen the betting"
        )
    if rules.stakes:
        return Game(pe.TableOptions(variant=rules.name), button, Fraction(big, rules.stakes[1]))
    stacks = [min(stack, _LIMIT_STACK * big) for stack in stacks] if limit else stacks
    stack = stacks[0] if len(set(stacks)) == 1 else stacks
    return Game(pe.TableOptions(seats, stack, small_blind=small, big_blind=big, variant=rules.name), button)


def parse_game(text: str, name: str = "the game") -> Game:
    """The text of a game file. If our rules cannot play it, the error names the setting that differs."""
    try:
        limit, settings = _read_settings(text)
        game = _nearest_game(limit, settings)
        for key, ours in _settings_of(game).items():
            if settings[key] != ours:
                given, wanted = (" ".join(map(str, values)) for values in (settings[key], ours))
                raise ValueError(
                    f"{key} is {given}, and our nearest game, {game.options.variant}, has {wanted}"
                )
    except ValueError as error:
        raise ValueError(f"{name} cannot be played: {error}") from None
    return game


def read_game(path: PathLike) -> Game:
    """A game file, such as `holdem.limit.3p.game`."""
    with open_text(Path(path)) as file:
        return parse_game(file.read(_LONGEST_FILE).removeprefix("\ufeff"), str(path))


def holdem(seats: int, variant: str, stack: int = 20_000) -> Game:
    """Hold'em at the dealer's usual stakes. `stack` is for no-limit."""
    small, big, stack = (5, 10, 10 * _LIMIT_STACK) if variant == "limit" else (50, 100, stack)
    return Game(pe.TableOptions(seats, stack, small_blind=small, big_blind=big, variant=variant), seats - 1)


#: Heads-up no-limit with blinds of 50 and 100 and 200 big blinds each. It is also Slumbot's game.
HEADS_UP = holdem(2, "no-limit")
#: The games that come with the dealer, by file name. A log's header names its game's file.
#: `holdem.nolimit.6p.game` is not here: its stacks are 20,000 in one copy, and 10,000 in Pluribus's logs.
STOCK_GAMES = {
    "holdem.nolimit.2p.reverse_blinds.game": HEADS_UP,
    "holdem.nolimit.3p.game": holdem(3, "no-limit"),
    "holdem.limit.2p.reverse_blinds.game": holdem(2, "limit"),
    "holdem.limit.3p.game": holdem(3, "limit"),
}
