"""What a run measured as it went, as numbers and as a picture. Neither needs torch."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents.fingerprints import unknown_part
from poker_engine.validation import PathLike
from poker_env.display.plots import plotting
from poker_env.display.text import unit_in_words
from poker_env.training.stored import Curves, config_in, curves_in, policy_of

EXPLOITABILITY, WIN_RATE, ROI = "exploitability", "bb_per_100/", "roi_percent/"
Points = Sequence[tuple[float, float]]
Runs = PathLike | Points | Sequence[PathLike | Points]
_AXES = {"steps": "millions of decisions", "cpu": "CPU minutes"}
# Runs that differ in these settings alone are of one method.
_INCIDENTAL = {"seed", "threads", "device", "save_seconds", "keep_every"}
_INCIDENTAL |= {"eval_seconds", "eval_hands", "exact_points"}


def read_curves(run: PathLike) -> Curves:
    """`(steps, value)` points by name: "exploitability", or else "bb_per_100/BOT" or "roi_percent/BOT".

    `run` is a run's folder or its policy.
    """
    return curves_in(*policy_of(run))[0]


def _method(run: PathLike) -> tuple[dict[str, Any], dict[str, Any], list[Any]]:
    """A run's settings and its task, as a label shows them; and the fingerprints behind those."""
    checkpoint = policy_of(run)[0]
    training, config = checkpoint.training, config_in(checkpoint)
    settings = config.pop("settings") | {name: x for name, x in config.items() if name not in _INCIDENTAL}
    start, against = training.get("start_from") or {}, training.get("against", "self")
    taken = [training.get("against_fingerprint", against), start.get("weights"), training.get("code")]
    task = checkpoint.options.as_dict() | {"against": against or "an object", "start_from": start.get("path")}
    settings["features"] = checkpoint.features_version
    shown: Any = json.loads(json.dumps([settings, task], default=str))
    return shown[0], shown[1], taken + [os.path.abspath(run)] * bool(unknown_part(taken[0]))


def methods_of(runs: Sequence[PathLike]) -> dict[str, list[PathLike]]:
    """Runs in groups that differ only in their seeds. A label names the algorithm, and what else differs."""
    described = [_method(run) for run in runs]
    methods: dict[str, list[PathLike]] = {}
    seen: dict[str, list[Any]] = {}  # by label, the methods that would have it
    for run, (settings, task, taken) in zip(runs, described, strict=True):
        peers = [other for other, _, _ in described if other["algorithm"] == settings["algorithm"]]
        shown = {name: x for name, x in settings.items() if any(peer.get(name) != x for peer in peers)}
        shown |= {name: x for name, x in task.items() if any(other[name] != x for _, other, _ in described)}
        label = ", ".join([settings["algorithm"], *(f"{name}={value}" for name, value in shown.items())])
        if taken not in (alike := seen.setdefault(label, [])):
            alike.append(taken)
        methods.setdefault(label + f" ({alike.index(taken) + 1})" * (taken != alike[0]), []).append(run)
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

    def draw(self, axes: Any, label: str) -> Any:
        (line,) = axes.plot(self.x, self.mean, marker="." if len(self.x) <= 20 else None, label=label)
        axes.fill_between(self.x, self.low, self.high, color=line.get_color(), alpha=0.2, linewidth=0)
        return line


def _is_path(run: Any) -> bool:
    return isinstance(run, str | os.PathLike)


def _listed(runs: Any) -> list[Any]:
    """One run, or several. A list of points is one."""
    if _is_path(runs):
        return [runs]
    items = list(runs)
    if items and not _is_path(items[0]) and all(np.ndim(value) == 0 for value in np.atleast_1d(items[0])):
        return [items]
    return items


def _given_points(points: Any, x: str) -> Points:
    try:
        array = np.array(points, float)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.shape[1:] != (2,) or not np.isfinite(array).all():
        raise ValueError(f"a run must be a folder, or a list of finite (x, y) points, got {points!r:.200}")
    return [(place / 1e6 if x == "steps" else place, value) for place, value in sorted(array.tolist())]


def _stored_points(run: PathLike, x: str) -> tuple[str, dict[str, Points]]:
    """A run's variant, and its curves against this axis."""
    checkpoint, path = policy_of(run)
    curves, seconds = curves_in(checkpoint, path)
    places = {steps: steps / 1e6 for curve in curves.values() for steps, _ in curve}
    if x == "cpu":
        places = {steps: seconds[steps] / 60 for steps in places.keys() & seconds.keys()}
    points = {name: [(places[at], value) for at, value in curves[name] if at in places] for name in curves}
    if not any(points.values()):
        raise ValueError(f"{path} has no measurements to plot" + " against CPU time" * bool(curves))
    return checkpoint.options.variant, {name: curve for name, curve in points.items() if curve}


def _measures(curves: Sequence[Mapping[str, Points]], measure: str | None) -> list[str]:
    if not curves:
        return [measure or ""]
    shared = [name for name in curves[0] if all(name in each for each in curves)]
    if not (measures := [name for name in shared if measure in (None, name)]):
        raise ValueError(
            f"the runs do not share the measure {measure}: they share {', '.join(shared) or 'none'}"
            if measure
            else "the runs have no measure in common"
        )
    return measures


def plot_curves(
    run: Runs | Mapping[str, Runs], picture: PathLike, *, x: str = "steps", measure: str | None = None
) -> None:
    """Save a picture of what some runs measured, in the format that the file's suffix names.

    `run` is a run's folder, a dict of runs by method, or a list that is grouped by its settings and tables.
    In place of a folder, a run may be a list of `(x, y)` points. Each method is drawn as the mean of its
    runs, in a band from the lowest to the highest. `x` is `"steps"` for decisions, or `"cpu"` for CPU
    minutes. `measure` is a key of `read_curves`; by default, each that all the folders have gets a panel. It
    needs the extra `plot`.
    """
    if x not in _AXES:
        raise ValueError(f"x must be 'steps' or 'cpu', got {x!r}")
    if isinstance(run, Mapping):
        methods = {str(label): _listed(runs) for label, runs in run.items()}
    else:
        given = [each for each in _listed(run) if not _is_path(each)]
        methods = methods_of([*filter(_is_path, _listed(run))]) | ({"points": given} if given else {})
    if not methods or not all(methods.values()):
        raise ValueError("a plot needs at least one run for each method")
    runs = [each for some in methods.values() for each in some]
    folders = {each: _stored_points(each, x) for each in runs if _is_path(each)}
    variants = sorted({variant for variant, _ in folders.values()})
    if len(variants) > 1:
        raise ValueError(f"the runs of one plot must be of one variant, got {', '.join(variants)}")
    measures = _measures([curves for _, curves in folders.values()], measure)
    if len(measures) > 1 and not all(map(_is_path, runs)):
        raise ValueError(f"say which measure the points are of: the folders have {', '.join(measures)}")

    def band(runs: list[Any], name: str) -> Band:
        curves = [folders[each][1][name] if _is_path(each) else _given_points(each, x) for each in runs]
        return Band.of(curves)

    bands = [{label: band(runs, name) for label, runs in methods.items()} for name in measures]
    Path(picture).parent.mkdir(parents=True, exist_ok=True)
    with plotting(picture, (6.4, 1.4 + 2.2 * len(measures))) as figure:
        panels = figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0]
        for axes, name, by_label in zip(panels, measures, bands, strict=True):
            lines = [each.draw(axes, label) for label, each in by_label.items()]
            axes.set(ylabel=name.replace(WIN_RATE, "bb/100 from ", 1).replace(ROI, "ROI in % against ", 1))
            if name == EXPLOITABILITY:
                unit = "".join(f", {unit_in_words(each)} a hand" for each in variants)
                axes.set(yscale="log", ylabel=name + unit)
            axes.grid(alpha=0.3, which="both")
        panels[0].set(title="".join(variants))
        panels[0].legend(lines, list(methods))
        panels[-1].set(xlabel=_AXES[x])
