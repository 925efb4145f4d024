"""What a run measured as it went, as numbers and as a picture. Neither needs torch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents import Checkpoint
from poker_env.extras import require

POLICY_FILE, RESUME_FILE = "policy.safetensors", "resume.safetensors"
EXPLOITABILITY, WIN_RATE = "exploitability", "bb_per_100/"
Curves = dict[str, list[tuple[int, float]]]
PathLike = str | os.PathLike[str]
Runs = PathLike | Sequence[PathLike]
_AXES = {"steps": "millions of decisions", "cpu": "CPU minutes"}
# Runs that differ in these settings alone are of one method.
_INCIDENTAL = (
    "seed",
    "threads",
    "device",
    "save_seconds",
    "keep_every",
    "eval_seconds",
    "eval_hands",
    "exact_points",
)


def curves_in(checkpoint: Checkpoint, path: Path) -> Curves:
    try:
        stored = checkpoint.training.get("curves", {})
        return {name: [(int(steps), float(value)) for steps, value in stored[name]] for name in stored}
    except (OverflowError, TypeError, ValueError):
        raise ValueError(f"the curves in {path} are damaged") from None


def cpu_times_in(checkpoint: Checkpoint, path: Path) -> dict[int, float]:
    """The CPU seconds that the run had spent at each point of its curves, by the steps."""
    try:
        return {int(steps): float(seconds) for steps, seconds in checkpoint.training.get("cpu_times", [])}
    except (OverflowError, TypeError, ValueError):
        raise ValueError(f"the curves in {path} are damaged") from None


def _policy(run: PathLike) -> tuple[Checkpoint, Path]:
    path = Path(run) / POLICY_FILE if Path(run).is_dir() else Path(run)
    return Checkpoint.load(path), path


def read_curves(run: PathLike) -> Curves:
    """`(steps, value)` points by name: "exploitability", or "bb_per_100/BOT" where there is no exact measure.

    `run` is a run's folder or its policy.
    """
    return curves_in(*_policy(run))


def check_picture(picture: PathLike) -> None:
    """Raise now what `plot_curves` would raise about this file name after a long run."""
    require("matplotlib", "plot", "a plot")
    from matplotlib.backend_bases import FigureCanvasBase

    kinds = sorted(FigureCanvasBase.get_supported_filetypes())
    if Path(picture).suffix[1:].lower() not in kinds:
        raise ValueError(f"a plot's name must end in one of {', '.join(kinds)}, got {os.fspath(picture)!r}")


def _settings(run: PathLike) -> dict[str, Any]:
    training = _policy(run)[0].training
    saved = training["config"] if isinstance(training.get("config"), dict) else {}
    settings = {"algorithm": "ppo", "network": "mlp", "observation": "features", **saved}
    return {name: x for name, x in settings.items() if name not in _INCIDENTAL} | {
        "against": training.get("against")
    }


def methods_of(runs: Sequence[PathLike]) -> dict[str, list[PathLike]]:
    """Runs in groups that differ only in their seeds. A label names the algorithm, and what else differs."""
    settings = [_settings(run) for run in runs]
    methods: dict[str, list[PathLike]] = {}
    for run, own in zip(runs, settings, strict=True):
        peers = [other for other in settings if other["algorithm"] == own["algorithm"]]
        differing = [name for name in own if any(peer.get(name, own[name]) != own[name] for peer in peers)]
        label = ", ".join([str(own["algorithm"]), *(f"{name}={own[name]}" for name in differing)])
        methods.setdefault(label, []).append(run)
    return methods


@dataclass
class Band:
    """One method's curve: the mean, the lowest and the highest of its runs at each x."""

    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, curves: Sequence[Sequence[tuple[float, float]]]) -> "Band":
        """From each run's `(x, value)` points, over the stretch that all of the runs cover.

        Runs are measured at slightly different places, so each is interpolated at those of the others.
        If they share no stretch, as when each was measured once, their last points are taken as one.
        """
        points = [np.array(curve, float).T for curve in curves]
        places = np.unique(np.concatenate([x for x, _ in points]))
        places = places[(places >= max(x[0] for x, _ in points)) & (places <= min(x[-1] for x, _ in points))]
        values = np.array([np.interp(places, x, y) if len(places) else y[-1:] for x, y in points])
        places = places if len(places) else np.array([np.mean([x[-1] for x, _ in points])])
        return cls(places, values.mean(axis=0), values.min(axis=0), values.max(axis=0))

    def draw(self, axes: Any, label: str) -> None:
        (line,) = axes.plot(self.x, self.mean, marker="." if len(self.x) <= 20 else None, label=label)
        axes.fill_between(self.x, self.low, self.high, color=line.get_color(), alpha=0.2, linewidth=0)


def _points(run: PathLike, x: str) -> tuple[str, dict[str, list[tuple[float, float]]]]:
    """A run's variant, and its curves against this axis."""
    checkpoint, path = _policy(run)
    curves, seconds = curves_in(checkpoint, path), cpu_times_in(checkpoint, path)
    places = {steps: steps / 1e6 for curve in curves.values() for steps, _ in curve}
    if x == "cpu":
        places = {steps: seconds[steps] / 60 for steps in places.keys() & seconds.keys()}
    points = {name: [(places[at], value) for at, value in curves[name] if at in places] for name in curves}
    if not any(points.values()):
        raise ValueError(f"{path} has no measurements to plot" + " against CPU time" * bool(curves))
    return checkpoint.options.variant, {name: curve for name, curve in points.items() if curve}


def _listed(runs: Runs) -> list[PathLike]:
    return [runs] if isinstance(runs, str | os.PathLike) else list(runs)


def plot_curves(
    run: Runs | Mapping[str, Runs], picture: PathLike, *, x: str = "steps", measure: str | None = None
) -> None:
    """Save a picture of what some runs measured, in the format that the file's suffix names.

    `run` is a run's folder, a dict of such folders by method, or a list that is grouped by its settings.
    Each method is drawn as the mean of its runs, in a band from the lowest to the highest. `x` is `"steps"`
    for decisions, or `"cpu"` for CPU time. `measure` is a key of `read_curves`; by default, each that all the
    runs have gets a panel. It needs the extra `plot`.
    """
    check_picture(picture)
    from matplotlib.figure import Figure

    if x not in _AXES:
        raise ValueError(f"x must be 'steps' or 'cpu', got {x!r}")
    named = run if isinstance(run, Mapping) else methods_of(_listed(run))
    methods = {label: [_points(each, x) for each in _listed(runs)] for label, runs in named.items()}
    if not methods or not all(methods.values()):
        raise ValueError("a plot needs at least one run for each method")
    variants, curves = zip(*(each for runs in methods.values() for each in runs), strict=True)
    if len(set(variants)) > 1:
        raise ValueError(
            f"the runs of one plot must be of one variant, got {', '.join(sorted(set(variants)))}"
        )
    shared = [name for name in curves[0] if all(name in each for each in curves)]
    if not (measures := [name for name in shared if measure in (None, name)]):
        raise ValueError(
            f"the runs do not share the measure {measure}: they share {', '.join(shared) or 'none'}"
            if measure
            else "the runs have no measure in common"
        )

    figure = Figure((6.4, 1.4 + 2.2 * len(measures)), dpi=110, layout="constrained")
    panels = figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, measures, strict=True):
        for label, runs in methods.items():
            Band.of([points[name] for _, points in runs]).draw(axes, str(label))
        if name == EXPLOITABILITY:
            axes.set(yscale="log", ylabel=f"exploitability, {unit_of(variants[0])} a hand")
        else:
            axes.set(ylabel=f"bb/100 from {name.removeprefix(WIN_RATE)}")
        axes.grid(alpha=0.3, which="both")
    panels[0].set(title=variants[0])
    panels[0].legend()
    panels[-1].set(xlabel=_AXES[x])
    Path(picture).parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(picture)


def unit_of(variant: str) -> str:
    """What rewards are counted in."""
    return "antes" if variant in ("kuhn", "leduc") else "big blinds"
