import numpy as np
import pytest
from rich.console import Console

import poker_engine as pe
from poker_engine.cards.ranges import range_weights
from poker_env.display.grid import Grid, hand_label

NAMES = ["fold", "call", "raise to 30", "all-in"]


def opening():
    """Jams aces, mixes a raise and a call with suited ace-king, and folds the rest."""
    jam, mix = range_weights("AA"), range_weights("AKs")
    return np.stack([1 - jam - mix, 0.4 * mix, 0.6 * mix, jam], axis=1)


def test_each_cell_holds_the_hands_that_it_names():
    for row, column in np.ndindex(13, 13):
        held = range_weights(hand_label(row, column))
        cells = Grid(np.stack([1 - held, held], axis=1), NAMES[:2]).cells
        assert np.argwhere(cells[:, :, 1]).tolist() == [[row, column]]
    assert [hand_label(*cell) for cell in ((0, 0), (0, 1), (1, 0), (12, 12))] == ["AA", "AKs", "AKo", "22"]


def test_shares_are_weighted_by_the_range():
    assert Grid(opening(), NAMES).shares == pytest.approx(np.array([1316, 1.6, 2.4, 6]) / len(pe.HOLE_PAIRS))
    grid = Grid(opening(), NAMES, range_weights("AA") / 2 + range_weights("AKs"))
    assert grid.shares == pytest.approx(np.array([0, 1.6, 2.4, 3]) / 7)
    lines = grid.text(colour=False).plain.splitlines()
    assert lines[0].split()[:3] == ["AA:3", "AKs:2", "."]
    assert lines[14:] == [" 1  22.9%  call", " 2  34.3%  raise to 30", " 3  42.9%  all-in"]


def test_a_cell_is_coloured_in_proportion_and_the_grid_fits_80_columns():
    text = Grid(opening(), NAMES).text()
    assert max(map(len, text.plain.splitlines())) <= 80
    shades = [text.get_style_at_offset(Console(), offset).bgcolor for offset in range(6, 11)]
    assert text.plain[6:11] == " AKs "
    assert shades[0] == shades[1] != shades[2] == shades[3] == shades[4]


def test_a_picture_is_saved(tmp_path):
    pytest.importorskip("matplotlib")
    Grid(opening(), NAMES).plot(tmp_path / "grid.png", "$5 and $10")
    assert (tmp_path / "grid.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="must end in"):
        Grid(opening(), NAMES).plot(tmp_path / "grid.txt")
    with pytest.raises(ValueError, match=r"shape \(1326, 4\)"):
        Grid(opening()[:6], NAMES)
