"""A PHH file as a stream of TOML tables, one a hand, so that memory does not grow with the file."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from poker_env.histories.files import GIVEN_UP, MAX_HAND_CHARACTERS, MAX_SKIPPED, TOO_LONG
from poker_env.histories.plain import plain_entry, plain_value

MAX_NESTING = 32

_HEADER = re.compile(r"""\s*\[\s*("[^"\\]*"|'[^']*'|[\w-]+)\s*(\.[^\]]*)?\]\s*(?:#.*)?\s*""")
# A one-line string or a comment; or, in the group, the start of a multi-line string.
_TEXT = re.compile(r"""('{3}|"{3})|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+(?:"|\\?$)|#.*""")
_STRING_END = {
    "'''": re.compile(r".*?'{3,5}"),
    '"""': re.compile(r'(?:[^"\\]|\\.|"(?!""))*+"{3,5}', re.DOTALL),
}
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
            self.fault = f"line {self.first_line + len(self.lines)} is not UTF-8 text: save the file as UTF-8"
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


def split_documents(lines: Iterable[str], many: bool = True) -> Iterator[Document]:
    """Each hand's text. A file without `[1]`-style headers is one hand, named "1".

    Unless `many` are expected, a table in a file that began as a single hand is one of that hand's fields.
    """
    document, number, whole_line = Document("1", 1, has_header=False), 0, True
    for line in lines:
        number += whole_line
        line = line.removeprefix("\ufeff")  # files that were joined can have one in the middle
        header = _HEADER.fullmatch(line) if whole_line else None
        whole_line = line.endswith("\n")
        single = not many and not document.has_header and document.last_mark
        if header and not header[2] and not single and document.expects_header():
            if document.has_header or document.last_mark:
                yield document
            document = Document(header[1].strip("'\""), number, has_header=True)
        document.add(line)
        if document.size > MAX_SKIPPED:
            document.fault = GIVEN_UP
            break
    if document.has_header or document.last_mark or document.fault:
        yield document
