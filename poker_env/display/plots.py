"""What every plot shares."""

from pathlib import Path

from poker_env.extras import require


def check_plot_path(path: Path) -> None:
    require("matplotlib", "plot", "a plot")
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise ValueError(f"a plot's name must end in .png, .svg, .pdf or .jpg, got {path}")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} for the plot")
