"""The one-line TOML entries that programs write. JSON's parser reads these faster than tomllib."""

import json
import re
from decimal import Decimal
from typing import Any

# Only what means the same in both formats: no escapes, and no quote inside a string.
_CHARACTERS = r"""[^'"\\\x00-\x1f\x7f\udc80-\udcff]*+"""
_SCALAR = rf"""(?:'{_CHARACTERS}'|-?(?:0|[1-9][0-9]{{0,17}}+)(?:\.[0-9]++)?|"{_CHARACTERS}"|true|false)"""
_ENTRY = re.compile(rf"(\w++) = (\[{_SCALAR}(?:, {_SCALAR})*+\]|{_SCALAR})\n?", re.ASCII)
_read_json = json.JSONDecoder(parse_float=Decimal).raw_decode


def plain_entry(line: str) -> tuple[str, Any] | None:
    """The key and the value of a line such as `antes = [0, 0.5]`, or None if the line needs tomllib."""
    found = _ENTRY.fullmatch(line)
    return (found[1], _read_json(found[2].replace("'", '"'))[0]) if found else None
