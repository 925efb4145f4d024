"""The journal of a remote match for which the user has named none."""

import hashlib
import json
import uuid
from datetime import datetime
from pathlib import Path
from shlex import quote

from poker_engine.validation import PathLike
from poker_env.display.text import printable


class Scratch(str):
    """As `journal=`: the start of the name of a journal that is deleted once its match is over."""


class UnnamedJournal:
    """Its name starts with `beside`, which is a history or a `Scratch`.

    `match` tells who plays on both sides, or is None if that cannot be known. Only with it does the journal
    get a name that the same call finds again, and only until the match is over.
    """

    def __init__(self, beside: PathLike, match: object | None) -> None:
        self.found_again, self._is_kept = match is not None, not isinstance(beside, Scratch)
        start, stamp = Path(beside).absolute(), f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"
        digest = hashlib.sha256(json.dumps(match, sort_keys=True).encode()).hexdigest()[:12]
        self._unique = Path(f"{start}.{stamp}.journal")
        self.path = Path(f"{start}.{digest}.journal") if self.found_again else self._unique

    def retire(self, has_hands: bool) -> None:
        if has_hands and self._is_kept:
            self.path.replace(self._unique)
        else:
            self.path.unlink(missing_ok=True)

    def how_to_carry_on(self) -> str:
        if self.found_again:
            return "The same command or call carries on from here."
        return f"To carry on from here, give --journal or journal= as {printable(quote(str(self.path)))}"
