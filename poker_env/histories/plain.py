"""The one-line TOML entries that programs write. JSON's parser reads these faster than tomllib."""

import json
import re
from decimal import Decimal
from typing import Any

# Only what means the same in both formats: no escapes, and no quote inside a string.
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
