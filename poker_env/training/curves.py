"""What a run measured as it went, as numbers and as a picture. Neither needs torch."""

import os
from pathlib import Path

from poker_agents import Checkpoint
from poker_env.extras import require

POLICY_FILE, RESUME_FILE = "policy.safetensors", "resume.safetensors"
EXPLOITABILITY, WIN_RATE = "exploitability", "bb_per_100/"
Curves = dict[str, list[tuple[int, float]]]
PathLike = str | os.PathLike[str]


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


def plot_curves(run: PathLike, picture: PathLike) -> None:
    """Save a picture of `read_curves(run)`. It needs the extra `plot`."""
    check_picture(picture)
    from matplotlib.figure import Figure

    checkpoint, path = _policy(run)
    curves, variant = curves_in(checkpoint, path), checkpoint.options.variant
    if not curves:
        raise ValueError(f"{path} has no measurements to plot")
    figure = Figure((6.4, 3.6), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name in [EXPLOITABILITY] if EXPLOITABILITY in curves else curves:
        steps, values = zip(*curves[name], strict=True)
        axes.plot([count / 1e6 for count in steps], values, marker=".", label=name.removeprefix(WIN_RATE))
    if EXPLOITABILITY in curves:
        axes.set(yscale="log", ylabel=f"exploitability, {unit_of(variant)} a hand")
    else:
        axes.set(ylabel="bb/100 won")
        axes.legend(title="from")
    axes.set(xlabel="millions of decisions", title=variant)
    axes.grid(alpha=0.3, which="both")
    Path(picture).parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(picture)


def unit_of(variant: str) -> str:
    """What rewards are counted in."""
    return "antes" if variant in ("kuhn", "leduc") else "big blinds"
