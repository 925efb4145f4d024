"""What every plot shares."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from poker_agents import files
from poker_engine.validation import PathLike
from poker_env.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_plot_path(path: PathLike) -> None:
    """Raise unless a plot can be saved there. A command calls it before its work starts."""
    require("matplotlib", "plot", "a plot")
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise ValueError(f"a plot's name must end in .png, .svg, .pdf or .jpg, got {path}")
    files.check_output(path, "picture")


@contextmanager
def plotting(path: PathLike, size: tuple[float, float], **saving: Any) -> Iterator["Figure"]:
    """A figure of `size` inches, which is saved when the block ends. Its text is drawn as it was typed.

    Give a legend its handles and labels, as matplotlib would leave out a label that starts with `_`.
    """
    check_plot_path(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter, LogFormatterMathtext

    with rc_context({"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}):
        figure, picture = Figure(size, dpi=110, layout="constrained"), io.BytesIO()
        yield figure
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):  # which writes formulas
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(LogFormatter())
        figure.savefig(picture, format=Path(path).suffix[1:].lower(), **saving)
    files.save(path, picture.getvalue(), "picture")
