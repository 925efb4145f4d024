import numpy as np
import pytest
from rich.console import Console

import poker_engine as pe
from poker_engine.cards.ranges import range_weights
from poker_env.display.grid import Grid, Heatmap, hand_label, range_text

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
    assert lines[0].split()[:3] == ["AA:3", "AKs21", "."]  # it mixes, and raises more often than it calls
    assert " ".join(lines[14].split()) == "1 22.9% call 2 34.3% raise to 30 3 42.9% all-in"


def test_a_cell_is_coloured_in_proportion_and_the_grid_fits_80_columns():
    text = Grid(opening(), NAMES).text()
    assert max(map(len, text.plain.splitlines())) <= 80
    shades = [text.get_style_at_offset(Console(), offset).bgcolor for offset in range(6, 11)]
    assert text.plain[6:11] == " AKs "
    assert shades[0] == shades[1] != shades[2] == shades[3] == shades[4]


def test_a_cell_is_filled_in_proportion_to_its_reach():
    grid = Grid(opening(), NAMES, range_weights("AA, AKs:0.4, AQs:0.000000001"))
    text = grid.text()
    shades = [text.get_style_at_offset(Console(), offset).bgcolor for offset in range(18)]
    empty = shades[12]
    assert [sum(shade != empty for shade in shades[start : start + 5]) for start in (0, 6, 12)] == [5, 2, 0]
    assert "AQs" not in grid.text(colour=False).plain


def test_a_heatmap_has_each_cells_weighted_mean_in_80_columns():
    held, values = (
        range_weights("AsAh, AsAd:0.5, AKo"),
        3 * range_weights("AsAh") - 12345 * range_weights("AKo"),
    )
    lines = Heatmap(values, held, held, np.ones(1326, bool)).text(colour=False).plain.splitlines()
    assert lines[1].split()[:3] == ["A", "2.0", "."] and lines[2].split()[:2] == ["K", "-12k"]
    assert max(map(len, lines)) <= 80


def test_a_range_written_as_text_reads_back():
    generator, possible = (
        np.random.default_rng(0),
        ~np.isin(pe.HOLE_PAIRS, pe.parse_cards("Ks9d5c")).any(axis=1),
    )
    weights = generator.random(1326) * (generator.random(1326) < 0.3) * possible
    assert range_weights(range_text(weights, possible)) == pytest.approx(weights / weights.max(), abs=5e-5)
    assert range_text(range_weights("KK, AKs:0.5, 7h2c") * possible / 4, possible) == "AKs:0.5, KK, 7h2c"


def test_a_long_title_stays_inside_the_picture(tmp_path):
    image = pytest.importorskip("matplotlib.image")
    grid = Grid(np.full((1326, 9), 1 / 9), ["raise to 1000"] * 9)
    grid.plot(tmp_path / "grid.png", "trained, as cutoff, before any board card, " * 2 + "\nAfter fold, fold")
    pixels = image.imread(tmp_path / "grid.png")
    assert (pixels[[0, 1, -2, -1]] == 1).all() and (pixels[:, [0, 1, -2, -1]] == 1).all()


def test_a_picture_is_saved(tmp_path):
    pytest.importorskip("matplotlib")
    Grid(opening(), NAMES).plot(tmp_path / "grid.png", "$5 and $10")
    assert (tmp_path / "grid.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="must end in"):
        Grid(opening(), NAMES).plot(tmp_path / "grid.txt")
    with pytest.raises(ValueError, match=r"shape \(1326, 4\)"):
        Grid(opening()[:6], NAMES)
