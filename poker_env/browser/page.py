"""`Page`: one HTML file, which holds its style, its scripts and its data, and loads nothing else."""

import base64
import gzip
import html
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template
from typing import Any, TypeAlias

from poker_agents.files import save
from poker_engine.validation import PathLike

#: Plain JSON values, for a page to draw.
Data: TypeAlias = dict[str, Any]
#: From the fields of a form that a page sends, to the reply.
Route: TypeAlias = Callable[[Mapping[str, str]], Data]

_STATIC = files(__package__) / "static"
_STYLES = ("base", "felt", "grid", "screens", "phone")  # a later one overrides an earlier


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def to_json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


def page_html(screen: str, data: Data) -> str:
    """A page that calls `start(data)` in the module `screen`.

    An import map holds the modules, so they need no server and no bundler. The data is packed, so no
    name in it can be read as HTML.
    """
    modules = {
        f"poker/{file.name}": f"data:text/javascript;base64,{_base64(file.read_bytes())}"
        for file in sorted(_STATIC.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".js")
    }
    return Template((_STATIC / "page.html").read_text("utf-8")).substitute(
        style="".join((_STATIC / f"{name}.css").read_text("utf-8") for name in _STYLES),
        modules=to_json({"imports": modules}),
        data=_base64(gzip.compress(to_json(data).encode(), 6, mtime=0)),
        screen=screen,
    )


@dataclass(frozen=True)
class Page:
    """What `view` returns. A notebook shows it."""

    html: str = field(repr=False)  #: the whole file
    notes: Sequence[str] = ()  #: what it says was left out

    def save(self, path: PathLike) -> None:
        """Write it as one `.html` file, which needs no server and no network."""
        save(path, self.html.encode(), "web page")

    def _repr_html_(self) -> str:
        frame = 'title="poker-env" sandbox="allow-scripts" style="width:100%;height:720px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'
