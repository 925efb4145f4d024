"""A PHH file as a stream of TOML tables, one a hand, so that memory does not grow with the file."""

import io
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import time
from decimal import Decimal
from typing import Any

from poker_env.histories.files import GIVEN_UP, MAX_HAND_CHARACTERS, MAX_SKIPPED, TOO_LONG, not_text

MAX_NESTING = 32

# Programs write one-line entries, which JSON's parser reads several times as fast as tomllib.
# These patterns take only what means the same in both formats: no escapes, and no quote inside a string.
_CHARACTERS = r"""[^'"\\\x00-\x1f\x7f]*+"""
_SCALAR = rf"""(?:'{_CHARACTERS}'|-?(?:0|[1-9][0-9]{{0,17}}+)(?:\.[0-9]++)?|"{_CHARACTERS}"|true|false)"""
_TIME = "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
_ENTRY = re.compile(rf"(\w++) = (\[{_SCALAR}(?:, {_SCALAR})*+\]|{_SCALAR}|{_TIME})\n?", re.ASCII)
_read_json = json.JSONDecoder(parse_float=Decimal).raw_decode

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


def _plain_value(text: str) -> Any:
    if text[2:3] == ":" and text[0].isdigit():
        return time.fromisoformat(text)
    return _read_json(text.replace("'", '"'))[0]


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

    def add_plain(self, line: str) -> bool:
        """Add the line if it is an entry such as `antes = [0, 0.5]`, and all before it were."""
        plain, size = self.plain, self.size + len(line)
        if plain is None or size > MAX_HAND_CHARACTERS or not (entry := _ENTRY.fullmatch(line)):
            return False
        if entry[1] in plain:
            return False
        plain[entry[1]], self.last_mark, self.size = entry[2], "s", size
        self.lines.append(line)
        return True

    def add(self, line: str) -> None:
        self.size += len(line)
        if self.size > MAX_HAND_CHARACTERS:
            self.fault = TOO_LONG
        if self.fault:
            return
        if line != "\n" and not (self.has_header and not self.lines and _PLAIN_HEADER.fullmatch(line)):
            self.plain = None
            self._scan(line)
        self.lines.append(line)

    def _scan(self, line: str) -> None:
        if "\0" in line:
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
            return {key: _plain_value(text) for key, text in self.plain.items()}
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
    is_other_text = not document.fault and "\0" in line and not re.search("^ *#|=[^\0]", line)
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
        if document.add_plain(line):
            continue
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
            fault = not_text(number) if "\0" in line else f"the header on line {number} is cut off"
            document = Document(f"at line {number}", number, has_header=True, fault=fault)
        document.add(line)
        if document.size > MAX_SKIPPED:
            document.fault = GIVEN_UP
            break
    if document.has_header or document.last_mark or document.fault:
        yield document


def parse_hand(text: str) -> dict[str, Any]:
    """The fields of one hand that has no header."""
    return next(split_documents(io.StringIO(text))).fields()
