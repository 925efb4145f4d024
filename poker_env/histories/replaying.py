"""From a file or a folder to replayed hands. A file's content tells its format."""

import re
import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from poker_engine.validation import PathLike
from poker_env.histories.acpc_logs import LogLine, replay_line, split_log, starts_a_log
from poker_env.histories.documents import Document, split_documents
from poker_env.histories.files import (
    PHH_SUFFIXES,
    SUFFIXES,
    NoHands,
    history_files,
    not_text,
    open_text,
    read_lines,
)
from poker_env.histories.phh import read_fields
from poker_env.histories.playing import ReplayedHand, play_out
from poker_env.histories.sites.conversion import convert
from poker_env.histories.sites.text import SiteText, split_site_text, starts_a_hand
from poker_env.histories.sites.transcript import Cancelled

HandText: TypeAlias = Document | SiteText | LogLine

_LONGEST_PREAMBLE = 2**16
_PHH_FIELD = re.compile(r"\W*(variant|antes|blinds_or_straddles|starting_stacks|actions)\W*=")
_ANY_FIELD = re.compile(r"\s*[\w-]+\s*=")
_NOT_UTF_8 = (
    "{} is not UTF-8, so it is read as cp1252 (Western European): if names look wrong, save it as UTF-8"
)


def _hand_texts(path: Path) -> Iterator[HandText]:
    """The hands of one file: none if it is in no known format, unless its name says that it is PHH."""
    with open_text(path) as file:
        if file.encoding == "cp1252":  # which nearly any bytes fit
            warnings.warn(_NOT_UTF_8.format(path), UnicodeWarning, stacklevel=1)
        lines, head, size = read_lines(file), [], 0
        is_phh, in_string = path.suffix.lower() in PHH_SUFFIXES, False
        for line in lines:
            head.append(line)
            size += len(line)
            in_string = in_string or bool(_ANY_FIELD.match(line) and ("'''" in line or '"""' in line))
            if starts_a_log(line) and not in_string:
                yield from split_log(chain(head, lines), path)
                return
            if starts_a_hand(line) and not in_string:
                yield from split_site_text(chain(head, lines))
                return
            if _PHH_FIELD.match(line[:200]) or in_string or size > _LONGEST_PREAMBLE:
                is_phh = is_phh or size <= _LONGEST_PREAMBLE
                break
        if is_phh:
            yield from split_documents(chain(head, lines), many=path.suffix.lower() != ".phh")
        elif head and "\0" in head[0]:
            yield Document("1", 1, has_header=False, fault=not_text(1))


def _hand_texts_or_fault(path: Path) -> Iterator[HandText]:
    """In a folder, a file that cannot be read counts as one bad hand, and the others go on."""
    try:
        if not path.name.lower().startswith("readme"):  # whose examples are no data
            yield from _hand_texts(path)
    except NoHands:
        return
    except (OSError, ValueError) as error:
        yield Document("1", 1, has_header=False, fault=str(error))


def unparsed_hands(
    path: PathLike,
    progress: Callable[[float], object] | None = None,
    passed_over: Callable[[Path], object] | None = None,
) -> Iterator[tuple[Path, HandText]]:
    """Each hand's text, unparsed, with its file.

    `progress` is told the characters of each hand, and `passed_over` each file that holds no hands.
    """
    path, count = Path(path), 0
    for file in history_files(path):
        before = count
        try:
            for text in _hand_texts(file) if file == path else _hand_texts_or_fault(file):
                count += 1
                yield file, text
                if progress:
                    progress(text.size)
        except NoHands as kind:
            raise ValueError(f"{path} holds no hands: {kind}") from None
        if passed_over and count == before:
            passed_over(file)
    if not count:
        files = f"its {', '.join(SUFFIXES)} files" if path.is_dir() else "it"
        raise ValueError(
            f"{path} holds no hands: nothing in {files} is PHH, an ACPC log, or PokerStars' or GGPoker's text"
        )


def replay_text(path: Path, text: HandText) -> ReplayedHand:
    hand = ReplayedHand(text.name, path=path)
    try:
        if isinstance(text, LogLine):
            replay_line(text, hand)
        else:
            play_out(convert(text) if isinstance(text, SiteText) else read_fields(text.fields()), hand)
    except Cancelled as reason:
        hand.incomplete = str(reason)
    except ValueError as error:
        hand.error = str(error)
    return hand


def read_hands(path: PathLike) -> Iterator[ReplayedHand]:
    """Replay each hand of a file, or of a folder's files, in turn.

    A file may be PHH, an ACPC dealer's log, or the text of PokerStars or GGPoker. A bad hand has `error`
    set, and the rest go on. Hands are read one at a time, so a file may be any size. A file that is not
    Unicode is read as cp1252, with a `UnicodeWarning`.
    """
    return (replay_text(file, text) for file, text in unparsed_hands(path))
