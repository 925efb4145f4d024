"""The log of an ACPC dealer: a line a hand, as `STATE:hand:betting:cards:results:names`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import chain, groupby, islice
from pathlib import Path, PureWindowsPath

import poker_engine as pe
from poker_engine.rules.records import MAX_SEATS
from poker_env.histories.acpc import STOCK_GAMES, Game, holdem, play_betting, read_game
from poker_env.histories.documents import parse_hand
from poker_env.histories.files import NoHands, not_text
from poker_env.histories.phh import VARIANTS
from poker_env.histories.playing import ReplayedHand
from poker_env.histories.writer import hand_text

_HEADER = re.compile(r"#\s*name/game/hands/seed\s+.*?(\S+)\s+\d+\s+\d+")
_STATE = re.compile(r"STATE:(\d{1,20}):([^:]*):([^:]*):([^:]*):(.+)")
_MESSAGE = re.compile(r"(?:STARTED|FINISHED|(?:TO|FROM) \d+) at \d|WARNING: |ERROR: ")
#: A called raise that leaves no betting in the later rounds. Its total is the depth of the stacks.
_ALL_IN = re.compile(r"STATE:\d+:[^:]*r([1-9][0-9]{2,10})[cf]+/+:")
_RESULT = re.compile(r"-?[0-9]{1,13}(?:\.[0-9]{1,6})?")
_PRECISION = Fraction(1, 10**6)  # of the log's numbers
_LINES_SEARCHED, _HANDS_TRIED = 100_000, 100


@dataclass
class LogLine:
    """One hand of a log, unparsed."""

    name: str
    number: int
    text: str
    size: int
    game: Game | str = ""  # or why the log cannot be read
    note: str = ""


def _cleaned(line: str) -> str:
    return line.replace("\ufeff", "").strip()


def starts_a_log(line: str) -> bool:
    return bool(re.match(r"STATE:\d+:|#\s*name/game/hands/seed\s", _cleaned(line[:100])))


def _fits(game: Game, hands: list[re.Match[str]]) -> bool:
    """Whether a game gives the logged results. One hand in ten may be damaged."""
    misfits = 0
    for found in hands:
        hand = ReplayedHand(found[1])
        with suppress(ValueError):
            _fill(hand, game, *found.groups()[1:])
        misfits += not hand.as_recorded
        if 10 * misfits > len(hands):
            return False
    return bool(hands)


def _game_of(name: str, folder: Path, lines: list[LogLine]) -> tuple[Game, str]:
    """The game of a log whose header has this `name` for it, if any; and a note if it was worked out."""
    if name.endswith(".game") and (folder / name).is_file():
        return read_game(folder / name), ""
    hands = list(islice(filter(None, (_STATE.fullmatch(line.text) for line in lines)), _HANDS_TRIED))
    if len(files := list(folder.glob("[!.]*.game"))) == 1:
        if not name:
            return read_game(files[0]), ""
        with suppress(ValueError):
            if _fits(game := read_game(files[0]), hands):
                return game, f"the log names {name}, and is read as {files[0].name}"
    depths = {int(found[1]) for line in lines if (found := _ALL_IN.match(line.text))}
    if (stock := STOCK_GAMES.get(name)) and (not depths or stock.options.smallest_stacks[0] in depths):
        return stock, ""

    seats = min(max(hands[0][3].count("|") + 1, 2), MAX_SEATS) if hands else 2
    small_games = [Game(pe.TableOptions(variant=variant), 1) for variant in ("leduc", "kuhn")]
    games = [holdem(seats, "limit"), *small_games]
    if len(depths) == 1 and min(depths) > 100:
        games.insert(0, holdem(seats, "no-limit", *depths))
    for game in games:
        if _fits(game, hands):
            options = game.options
            depth = f", with the stacks of {options.stack:,} that its all-ins show" if depths else ""
            return game, f"the log has no game file, and its results are those of {options.variant}{depth}"
    raise ValueError(f"it does not show its stakes and stacks, so put {name or 'its game file'} beside it")


def _numbered(lines: Iterable[str]) -> Iterator[tuple[tuple[int, str], LogLine]]:
    """The lines that should be hands, each after the place of its header and the game that this names."""
    header, has_begun, has_hands, has_messages = (0, ""), False, False, False
    for number, line in enumerate(lines, 1):
        text = _cleaned(line)
        has_begun = has_begun or starts_a_log(text)
        if found := _HEADER.fullmatch(text[:1000]):
            header = number, PureWindowsPath(found[1]).name  # which takes either slash
        elif _MESSAGE.match(text):
            has_messages = True
        elif has_begun and text and not text.startswith(("#", "SCORE:")):
            found, has_hands = re.match(r"STATE:(\d{1,20}):", text), True
            yield header, LogLine(found[1] if found else f"at line {number}", number, text, len(line))
    if has_messages and not has_hands:
        raise NoHands(
            "it has an ACPC dealer's messages to its players; the hands are in the dealer's own log"
        )


def split_log(lines: Iterable[str], path: Path) -> Iterator[LogLine]:
    """Each hand's line. Logs that were joined may each name their own game."""
    may_be_prose = path.suffix.lower() != ".log"
    for (_, name), group in groupby(_numbered(lines), key=lambda pair: pair[0]):
        log = (line for _, line in group)
        ahead = list(islice(log, _LINES_SEARCHED))
        if may_be_prose and 2 * sum(starts_a_log(line.text) for line in ahead) < len(ahead):
            raise NoHands("it quotes an ACPC log, but most of it is other text")
        may_be_prose = False
        try:
            game, note = _game_of(name, path.parent, ahead)
        except (OSError, ValueError) as error:
            yield replace(ahead[0], game=f"no hand of this log is read: {error}")
            continue
        for line in chain(ahead, log):
            line.game, line.note = game, note
            yield line


def _from_the_button(game: Game, betting: str, cards: str) -> tuple[pe.State, pe.State, list[int]]:
    """The hand as dealt and as finished, seated as PHH has it, and the dealer's position for each seat."""
    options, (holes, board) = game.options, game.read_cards(cards)
    if None in holes:
        raise ValueError("a log shows every player's cards")
    positions = sorted(range(options.num_players), key=lambda position: position <= game.button)
    if game.button != options.num_players - 1:
        stacks = [options.smallest_stacks[position] for position in positions]
        options = replace(options, stack=stacks) if len(set(stacks)) > 1 else options
        game = replace(game, options=options, button=options.num_players - 1)
    dealt = game.deal([holes[position] for position in positions], board)
    state = play_betting(dealt, betting, len(board))
    if state.to_act >= 0:
        raise ValueError(f"the betting {betting!r} stops before the hand ends")
    return dealt, state, positions


def _fill(hand: ReplayedHand, game: Game, betting: str, cards: str, results: str, names: str) -> pe.State:
    dealt, state, positions = _from_the_button(game, betting, cards)
    logged, players = results.split("|"), names.split("|")
    if not len(logged) == len(players) == state.num_seats or not all(map(_RESULT.fullmatch, logged)):
        raise ValueError(f"it needs a result and a name for each of {state.num_seats} players")
    hand.opening, hand.state, hand.players = dealt, state, [players[position] for position in positions]
    hand.board_size, hand.open_seats = len(state.board), list(range(state.num_seats))
    hand.known_cards = frozenset(state.board).union(*map(state.hole, range(state.num_seats)))

    stacks, scale = state.starting_stacks, game.scale
    net = [paid - spent for paid, spent in zip(pe.payouts(state), state.committed, strict=True)]
    hand.net = [*net]
    hand.finishing_stacks = [stack + chips for stack, chips in zip(stacks, net, strict=True)]
    won = [Decimal(logged[position]) for position in positions]
    hand.as_recorded = (scale == 1 and won == net) or all(
        abs(ours - Fraction(theirs)) <= _PRECISION
        for ours, theirs in zip(game.results(state), won, strict=True)
    )
    won = [chips * scale.denominator / scale.numerator for chips in won]
    recorded = [stack + chips for stack, chips in zip(stacks, won, strict=True)]
    hand.recorded_stacks = [int(chips) if chips == int(chips) else chips for chips in recorded]
    hand.notes = [f"amounts are in our chips, and one is {scale} of the dealer's"] * (scale != 1)
    return state


def replay_line(line: LogLine, hand: ReplayedHand) -> None:
    """Fill in `hand`, or raise `ValueError`."""
    if "\0" in line.text:
        raise ValueError(not_text(line.number))
    if isinstance(line.game, str):
        raise ValueError(line.game[:500])
    try:
        if not (found := _STATE.fullmatch(line.text)):
            raise ValueError("it is cut off, or not of the form STATE:hand:betting:cards:results:names")
        state = _fill(hand, line.game, *found.groups()[1:])
    except ValueError as error:
        raise ValueError(f"line {line.number} ({line.text[:60]!r}): {str(error)[:400]}") from None
    hand.notes += filter(None, [line.note])
    if state.config.variant in VARIANTS.values():
        hand.fields = parse_hand(hand_text(state).decode())
        hand.fields.update(players=hand.players, finishing_stacks=hand.recorded_stacks, hand=int(hand.name))
