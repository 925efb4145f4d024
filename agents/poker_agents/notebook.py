"""Results as HTML for a notebook: tables, and strategies on the grid. There is no script in them."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

import numpy as np

from poker_agents.grid import SIDE, action_colours, cell_fills, cell_labels, cell_means
from poker_engine.rules.records import Array
from poker_engine.terms import Kind

_EMPTY = "#3a3f4a"


def paragraph(text: str | None) -> str:
    return f"<p>{escape(text)}</p>" if text else ""


def table(caption: str, columns: Mapping[str, Iterable[str]]) -> str:
    """The columns are by heading. The first names each row, and the others hold figures."""

    def row(tag: str, cells: Iterable[str]) -> str:
        name, *figures = map(escape, cells)
        right = "".join(f'<{tag} style="text-align:right">{figure}</{tag}>' for figure in figures)
        return f'<tr><{tag} style="text-align:left">{name}</{tag}>{right}</tr>'

    body = "".join(row("td", cells) for cells in zip(*columns.values(), strict=True))
    return f"{paragraph(caption)}<table><thead>{row('th', columns)}</thead><tbody>{body}</tbody></table>"


def rates(means: Iterable[float], half_widths: Iterable[float]) -> list[str]:
    return [f"{mean:+z,.1f} ± {width:,.1f}" for mean, width in zip(means, half_widths, strict=True)]


def percents(shares: Iterable[float]) -> list[str]:
    return [f"{share:.0%}" for share in shares]


def _cell(label: str, fill: float, mix: Array, names: Sequence[str], colours: Sequence[str]) -> str:
    """It is filled from the bottom as far as it is held, and across by its actions."""
    ends = np.cumsum(mix)
    stops = ",".join(f"{c} {end - p:.0%} {end:.0%}" for c, p, end in zip(colours, mix, ends, strict=True))
    tip = ", ".join(f"{name} {chance:.0%}" for name, chance in zip(names, mix, strict=True) if chance)
    bars = f" linear-gradient(90deg,{stops}) bottom/100% {fill:.0%} no-repeat" if fill else ""
    style = f"background:{_EMPTY}{bars};color:{'#fff' if fill else '#9aa1ad'}"
    return f'<div title="{escape(tip)}" style="{style}">{label}</div>'


def grid(actions: Mapping[str, Kind], holdings: Array, strategy: Array, weights: Array, reach: Array) -> str:
    """`strategy` is `[holdings, actions]`. Hands count by `weights`, and `reach` fills the cells."""
    names, colours, labels = list(actions), action_colours(list(actions.values())), cell_labels(holdings)
    fills, mixes = cell_fills(reach, strategy.sum(axis=1)), cell_means(strategy, weights)
    cells = "".join(_cell(*cell, names, colours) for cell in zip(labels, fills, mixes, strict=True))
    legend = "".join(
        f'<span style="color:{colour}">■</span> {escape(name)} {share:.1%}&emsp;'
        for name, colour, share in zip(names, colours, weights @ strategy, strict=True)
    )
    layout = f"display:grid;grid-template-columns:repeat({min(len(labels), SIDE)},minmax(0,36px));gap:1px"
    return f'<div style="{layout};font:11px/30px sans-serif;text-align:center">{cells}</div><p>{legend}</p>'
