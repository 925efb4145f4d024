"""A heads-up round robin."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.loading import AgentSpec, agent_name, make_agent
from poker_engine.validation import PathLike, ordered, seed_or_entropy, whole
from poker_env.evaluation.matches import match
from poker_env.extras import require
from poker_env.running.cluster import cluster

_EQUAL_CONTRAST = 0.18  # the luminance on which white text and black text read equally well


def _luminance(colours: Any) -> Any:
    """How bright each sRGB colour looks, from 0 to 1."""
    return colours[..., :3] ** 2.2 @ (0.2126, 0.7152, 0.0722)


def check_plot_path(path: Path) -> None:
    require("matplotlib", "plot", "a plot")
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise ValueError(f"a plot's name must end in .png, .svg, .pdf or .jpg, got {path}")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} for the plot")


@dataclass(frozen=True, slots=True)
class RoundRobin:
    """`bb_per_100[a][b]` is what agent a won from agent b. Styles are averaged over an agent's matches."""

    agents: list[str]
    bb_per_100: list[list[float]]
    ci95: list[list[float]]
    vpip: list[float]
    pfr: list[float]
    aggression: list[float]
    hands: int  #: in each match
    seed: int

    def plot(self, path: PathLike) -> None:
        """Save the results as a heat map, in the format that the file's suffix names."""
        check_plot_path(Path(path))
        from matplotlib.colors import SymLogNorm
        from matplotlib.figure import Figure

        count, rates = len(self.agents), np.array(self.bb_per_100)
        figure = Figure(figsize=(2 + 1.1 * count, 1.5 + 0.6 * count), layout="constrained")
        axes = figure.subplots()
        most = 4 * max(np.abs(rates).max(), 100)
        cells = axes.imshow(rates, cmap="RdBu", norm=SymLogNorm(100, vmin=-most, vmax=most), aspect="auto")
        dark = _luminance(cells.to_rgba(rates)) < _EQUAL_CONTRAST
        for row, column in np.argwhere(~np.eye(count, dtype=bool)):
            text = f"{rates[row, column]:+.0f}\n±{self.ci95[row][column]:.0f}"
            colour = "white" if dark[row, column] else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=9, color=colour)
        axes.set_xticks(range(count), self.agents)
        axes.set_yticks(range(count), self.agents)
        axes.set_title(
            f"bb/100 won by each row, with 95% intervals\n{self.hands:,} hands a pair", fontsize=10
        )
        figure.savefig(path, dpi=110)


def round_robin(
    agents: Sequence[AgentSpec],
    hands: int = 100_000,
    *,
    seed: int | None = None,
    ray: str | bool | None = None,
    **options: Any,
) -> RoundRobin:
    """A heads-up `match` between every pair of agents, all on the same deals. Keywords go to `match`."""
    specs = ordered("agents", agents)
    count, seed = whole("the number of agents", len(specs), 2), seed_or_entropy(seed)
    players = [make_agent(spec) for spec in specs]
    rates, intervals, styles = np.zeros((count, count)), np.zeros((count, count)), np.zeros((3, count))
    with cluster(ray):
        for a, b in combinations(range(count), 2):
            result = match([players[a], players[b]], hands, seed=seed, ray=ray, **options)
            rates[[a, b], [b, a]], intervals[[a, b], [b, a]] = result.bb_per_100, result.ci95
            styles[:, [a, b]] += np.array([result.vpip, result.pfr, result.aggression]) / (count - 1)
    vpip, pfr, aggression = styles.tolist()
    names = list(map(agent_name, specs))
    return RoundRobin(names, rates.tolist(), intervals.tolist(), vpip, pfr, aggression, result.hands, seed)
