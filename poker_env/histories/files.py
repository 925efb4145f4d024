"""Files as lines of text, and a PHH file as a stream of TOML tables, so that memory does not grow with it."""

import codecs
import io
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TextIO

MAX_HAND_CHARACTERS = 2**20
MAX_SKIPPED = 16 * MAX_HAND_CHARACTERS  # of one hand, before the rest of its file is given up
TOO_LONG = f"the hand is longer than the limit of {MAX_HAND_CHARACTERS:,} characters"
GIVEN_UP = f"{TOO_LONG}; the rest of the file was not read"

PHH_SUFFIXES = (".phh", ".phhs")
SUFFIXES = (*PHH_SUFFIXES, ".txt", ".log")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def not_text(line: int) -> str:
    return f"line {line} is not UTF-8 text, so this part was not read: save the whole file as UTF-8"


def history_files(path: Path) -> list[Path]:
    """A file by itself, or the files in and below a folder that may hold hands, sorted by name."""
    if not path.is_dir():
        return [path]

    def fail(error: OSError) -> None:
        raise error

    found: list[Path] = []
    for folder, folders, names in os.walk(path, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if file.suffix.lower() in SUFFIXES and file.is_file())


def total_size(path: Path) -> int:
    """The bytes that reading `path` goes through, and at least 1, for a progress bar."""
    return max(sum(file.stat().st_size for file in history_files(path)), 1)


def open_text(path: Path) -> TextIO:
    """Bytes that are not UTF-8 come through as surrogates, for each format to judge."""
    if path.is_char_device() or path.is_block_device():
        raise ValueError(f"{path} is a device, not a file of hands")
    raw = path.open("rb")
    start = raw.peek(4)
    if start.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raw.close()
        raise ValueError(f"{path} is a compressed archive: unpack it first")
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return io.TextIOWrapper(raw, encoding, "replace")
    return io.TextIOWrapper(raw, "utf-8", "surrogateescape")


def read_lines(file: TextIO) -> Iterator[str]:
    """The lines. One that is too long for any hand comes in pieces."""
    return iter(partial(file.readline, MAX_HAND_CHARACTERS + 1), "")


# Programs write one-line entries, which JSON's parser reads faster than tomllib.
# These patterns take only what means the same in both formats: no escapes, and no quote inside a string.
_CHARACTERS = r"""[^'"\\\x00-\x1f\x7f\udc80-\udcff]*+"""
_SCALAR = rf"""(?:'{_CHARACTERS}'|-?(?:0|[1-9][0-9]{{0,17}}+)(?:\.[0-9]++)?|"{_CHARACTERS}"|true|false)"""
_ENTRY = re.compile(rf"(\w++) = (\[{_SCALAR}(?:, {_SCALAR})*+\]|{_SCALAR})\n?", re.ASCII)
_BARE_KEY = re.compile(r"[\w-]+", re.ASCII)
_read_json = json.JSONDecoder(parse_float=Decimal).raw_decode
_write_json = json.JSONEncoder(ensure_ascii=False).encode


def plain_entry(line: str) -> tuple[str, str] | None:
    """The key and the value's text of a line such as `antes = [0, 0.5]`, or None if it needs tomllib."""
    found = _ENTRY.fullmatch(line)
    return (found[1], found[2]) if found else None


def plain_value(text: str) -> Any:
    return _read_json(text.replace("'", '"'))[0]


def _value_text(value: Any) -> str:
    if isinstance(value, Decimal):
        return str(value).lower().replace("infinity", "inf")
    if isinstance(value, dict):
        return "{" + ", ".join(entry_text(*entry) for entry in value.items()) + "}"
    if isinstance(value, list) and not {*map(type, value)} <= {int, str}:
        return "[" + ", ".join(map(_value_text, value)) + "]"
    if isinstance(value, int | str | list):
        # For these JSON is TOML, except that TOML wants the delete character escaped too.
        return _write_json(value).replace("\x7f", "\\u007f")
    return str(value.isoformat())


def entry_text(key: str, value: Any) -> str:
    """`key = value` on one line, for any value that tomllib returns."""
    return f"{key if _BARE_KEY.fullmatch(key) else _value_text(key)} = {_value_text(value)}"


MAX_NESTING = 32

_HEADER = re.compile(r"""\s*\[\s*("[^"\\]*"|'[^']*'|[\w-]+)\s*(\.[^\]]*)?\]\s*(?:#.*)?\s*""")
# A one-line string or a comment; or, in the group, the start of a multi-line string.
_TEXT = re.compile(r"""('{3}|"{3})|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+(?:"|\\?$)|#.*""")
_STRING_END = {
    "'''": re.compile(r".*?'{3,5}"),
    '"""': re.compile(r'(?:[^"\\]|\\.|"(?!""))*+"{3,5}', re.DOTALL),
}
_CUT_HEADER = re.compile(r"""\s*\[\s*["']?[\w-]*["']?\s*""")
_PLAIN_HEADER = re.compile(r"\[[0-9]+\]\n")
_BRACKETS = re.compile(r"[][{}]")
_LONG_KEY = re.compile(rf"\.(?:[^.,=]*+\.){{{MAX_NESTING}}}")
_UNDECODED = re.compile("[\udc80-\udcff\0]")


@dataclass
class Document:
    """The lines of one hand, with enough of TOML's lexical state to tell where the next hand starts."""

    name: str
    first_line: int
    has_header: bool
    lines: list[str] = field(default_factory=list)
    size: int = 0
    fault: str | None = None
    depth: int = 0
    open_string: str | None = None
    last_mark: str = ""  # the last character outside strings and comments
    plain: dict[str, str] | None = field(default_factory=dict)  # the fields' text, while every line is plain

    def expects_header(self) -> bool:
        inside_array = self.depth > 0 and self.last_mark in ",["
        return self.fault is not None or not (self.open_string or inside_array)

    def add(self, line: str) -> None:
        self.size += len(line)
        if self.size > MAX_HAND_CHARACTERS:
            self.fault = TOO_LONG
        if self.fault:
            return
        if not self._take_plain(line):
            self.plain = None
            self._scan(line)
        self.lines.append(line)

    def _take_plain(self, line: str) -> bool:
        if self.plain is None:
            return False
        entry = plain_entry(line)
        if entry is None:
            return line == "\n" or (
                self.has_header and not self.lines and bool(_PLAIN_HEADER.fullmatch(line))
            )
        key, value = entry
        if key in self.plain:
            return False
        self.plain[key], self.last_mark = value, "s"
        return True

    def _scan(self, line: str) -> None:
        if _UNDECODED.search(line):
            self.fault = not_text(self.first_line + len(self.lines))
        code = self._code(line)
        for bracket in _BRACKETS.findall(code):
            self.depth += 1 if bracket in "[{" else -1
            if self.depth > MAX_NESTING:
                break
        if self.depth > MAX_NESTING or _LONG_KEY.search(code):
            self.fault = f"the hand is nested deeper than the limit of {MAX_NESTING} levels"
        self.last_mark = code.rstrip()[-1:] or self.last_mark

    def _code(self, line: str) -> str:
        """The line without its comment, and with an `s` for each string."""
        if not self.open_string and "'''" not in line and '"""' not in line and "#" not in line:
            return _TEXT.sub("s", line)
        code: list[str] = []
        position = 0
        while True:
            if self.open_string:
                end = _STRING_END[self.open_string].match(line, position)
                if not end:
                    return "".join(code)
                self.open_string, position = None, end.end()
            found = _TEXT.search(line, position)
            if not found:
                return "".join(code) + line[position:]
            code.append(line[position : found.start()] + ("" if found[0][0] == "#" else "s"))
            self.open_string, position = found[1], found.end()

    def fields(self) -> dict[str, Any]:
        if self.fault:
            raise ValueError(self.fault)
        if self.plain is not None:
            return {key: plain_value(text) for key, text in self.plain.items()}
        try:
            parsed = tomllib.loads("".join(self.lines), parse_float=Decimal)
        except (ValueError, ArithmeticError) as error:
            where = re.sub(
                r"line (\d+)", lambda found: f"line {int(found[1]) + self.first_line - 1}", str(error)
            )
            odd = re.search("[\u2018\u2019\u201c\u201d\u00a0]", "".join(map(self._code, self.lines)))
            hint = f"; TOML has no {odd[0]!r}: use plain quotes and spaces" if odd else ""
            raise ValueError(f"not valid TOML: {where}{hint}") from None
        hand: dict[str, Any] = next(iter(parsed.values())) if self.has_header else parsed
        return hand


def _is_stray(line: str, document: Document) -> bool:
    """Whether a line is no part of the hand before it: half a header, or text in another encoding."""
    is_other_text = not document.fault and _UNDECODED.search(line) and not re.search("^ *#|=[^\0]", line)
    return bool(
        (is_other_text or _CUT_HEADER.fullmatch(line)) and document.has_header and document.expects_header()
    )


def split_documents(lines: Iterable[str], many: bool = True) -> Iterator[Document]:
    """Each hand's text. A file without `[1]`-style headers is one hand, named "1".

    Unless `many` are expected, a table in a file that began as a single hand is one of that hand's fields.
    """
    document, number, whole_line = Document("1", 1, has_header=False), 0, True
    for line in lines:
        number += whole_line
        line = line.removeprefix("\ufeff")  # files that were joined can have one in the middle
        header = _HEADER.fullmatch(line) if whole_line else None
        is_stray = whole_line and _is_stray(line, document)
        whole_line = line.endswith("\n")
        single = not many and not document.has_header and document.last_mark
        if header and not header[2] and not single and document.expects_header():
            if document.has_header or document.last_mark:
                yield document
            document = Document(header[1].strip("'\""), number, has_header=True)
        elif is_stray:
            yield document
            fault = not_text(number) if _UNDECODED.search(line) else f"the header on line {number} is cut off"
            document = Document(f"at line {number}", number, has_header=True, fault=fault)
        document.add(line)
        if document.size > MAX_SKIPPED:
            document.fault = GIVEN_UP
            break
    if document.has_header or document.last_mark or document.fault:
        yield document
