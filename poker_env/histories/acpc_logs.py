"""The log of an ACPC dealer: a line a hand, as `STATE:hand:betting:cards:results:names`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PureWindowsPath

import poker_engine as pe
from poker_env.histories.acpc import STOCK_GAMES, Game, read_game
from poker_env.histories.phh import VARIANTS, Amount
from poker_env.histories.playing import ReplayedHand
from poker_env.histories.writer import hand_fields

_HEADER = re.compile(r"#\s*name/game/hands/seed\s+.*?(\S+)\s+\d+\s+\d+")
_STATE = re.compile(r"STATE:(\d{1,20}):([^:]*):([^:]*):([^:]*):(.+)")
_RESULT = re.compile(r"-?[0-9]{1,13}(?:\.[0-9]{1,6})?")
_PRECISION = Fraction(1, 10**6)  # of the log's numbers


@dataclass
class LogLine:
    """One hand of a log, unparsed."""

    name: str
    number: int
    text: str
    game: Game | str | None  # as the log's header names it, or why that cannot be played
    size: int


def _cleaned(line: str) -> str:
    return line.replace("\ufeff", "").strip()


def starts_a_log(line: str) -> bool:
    return bool(re.match(r"STATE:\d+:|#\s*name/game/hands/seed\s", _cleaned(line[:100])))


def _named_game(name: str, folder: Path) -> Game | str | None:
    """The game file of that name beside the log, or else the dealer's own."""
    name = PureWindowsPath(name).name  # which takes either slash
    try:
        is_beside = name.endswith(".game") and (folder / name).is_file()
        return read_game(folder / name) if is_beside else STOCK_GAMES.get(name)
    except (OSError, ValueError) as error:
        return str(error)


def split_log(lines: Iterable[str], folder: Path) -> Iterator[LogLine]:
    """Each hand's line. Logs that were joined may each name their own game."""
    game, has_begun = None, False
    for number, line in enumerate(lines, 1):
        text = _cleaned(line)
        has_begun = has_begun or starts_a_log(text)
        if header := _HEADER.fullmatch(text[:1000]):
            game = _named_game(header[1], folder)
        elif has_begun and text and not text.startswith(("#", "SCORE:")):
            found = re.match(r"STATE:(\d{1,20}):", text)
            yield LogLine(found[1] if found else f"at line {number}", number, text, game, len(line))


def _from_the_button(game: Game, betting: str, cards: str) -> tuple[pe.State, list[int]]:
    """The finished hand, seated as PHH has it, and the dealer's position for each of its seats."""
    options, (holes, board) = game.options, game.read_cards(cards)
    if None in holes:
        raise ValueError("a log shows every player's cards")
    positions = sorted(range(options.num_players), key=lambda position: position <= game.button)
    if game.button != options.num_players - 1:
        stacks = [options.smallest_stacks[position] for position in positions]
        options = replace(options, stack=stacks) if len(set(stacks)) > 1 else options
        game = replace(game, options=options, button=options.num_players - 1)
    state = game.hand(betting, [holes[position] for position in positions], board)
    if state.to_act >= 0:
        raise ValueError(f"the betting {betting!r} stops before the hand ends")
    return state, positions


def _fill(hand: ReplayedHand, game: Game, betting: str, cards: str, results: str, names: str) -> None:
    state, positions = _from_the_button(game, betting, cards)
    logged, players = results.split("|"), names.split("|")
    if not len(logged) == len(players) == state.num_seats or not all(map(_RESULT.fullmatch, logged)):
        raise ValueError(f"it needs a result and a name for each of {state.num_seats} players")
    won = [Decimal(logged[position]) for position in positions]
    exact = zip(game.results(state), won, strict=True)
    hand.as_recorded = all(abs(ours - Fraction(theirs)) <= _PRECISION for ours, theirs in exact)
    hand.state, hand.players = state, [players[position] for position in positions]
    hand.board_size = len(state.board)
    hand.known_cards = frozenset(state.board).union(*map(state.hole, range(state.num_seats)))

    stacks, scale = state.starting_stacks, game.scale
    net = [paid - spent for paid, spent in zip(pe.payouts(state), state.committed, strict=True)]
    hand.net = [*net]
    hand.finishing_stacks = [stack + chips for stack, chips in zip(stacks, net, strict=True)]
    won = [chips * scale.denominator / scale.numerator for chips in won]
    recorded = [stack + chips for stack, chips in zip(stacks, won, strict=True)]
    plain: list[Amount] = [int(chips) if chips == int(chips) else chips for chips in recorded]
    hand.recorded_stacks = plain
    hand.notes = [f"amounts are in our chips, and one is {scale} of the dealer's"] * (scale != 1)
    if state.config.variant in VARIANTS.values():
        hand.fields = hand_fields(state, hand.players) | {"finishing_stacks": plain, "hand": int(hand.name)}


def _fill_as_stock_game(hand: ReplayedHand, betting: str, cards: str, results: str, names: str) -> None:
    """With no game to go by, one of the dealer's own will do, if it gives just the logged result."""
    causes = []
    for name, game in STOCK_GAMES.items():
        if game.options.num_players == cards.count("|") + 1:
            try:
                _fill(trial := ReplayedHand(hand.name, path=hand.path), game, betting, cards, results, names)
            except ValueError as error:
                causes.append(f"as {name}, {error}; ")
                continue
            if trial.as_recorded:
                trial.notes.append(f"the log's game file is not at hand, so it is read as {name}")
                vars(hand).update(vars(trial))
                return
            causes.append(f"as {name}, it has another result; ")
    raise ValueError(
        f"{''.join(causes[:1])}if it is not one of the dealer's own games, put its game file beside the log,"
        " and name that in the log's header"
    )


def replay_line(line: LogLine, hand: ReplayedHand) -> None:
    """Fill in `hand`, or raise `ValueError`."""
    try:
        if not (found := _STATE.fullmatch(line.text)):
            raise ValueError("it is cut off, or not of the form STATE:hand:betting:cards:results:names")
        if isinstance(line.game, str):
            raise ValueError(line.game)
        if line.game:
            _fill(hand, line.game, *found.groups()[1:])
        else:
            _fill_as_stock_game(hand, *found.groups()[1:])
    except ValueError as error:
        raise ValueError(f"line {line.number} ({line.text[:60]!r}): {str(error)[:400]}") from None
