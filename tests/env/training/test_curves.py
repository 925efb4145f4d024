import shutil

import numpy as np
import pytest

from poker_agents import Checkpoint
from poker_env import training
from poker_env.training.curves import Band, methods_of
from small_runs import small_config
from support import ROOT

pytest.importorskip("matplotlib")


@pytest.fixture
def run(tmp_path):
    """Makes a run's folder with this curve and these settings."""

    def run(name, values, measure="exploitability", cpu=True, **config):
        checkpoint = Checkpoint.load(ROOT / "tests/release/0.1/run/policy.safetensors")
        points = [(10**6 * number, value) for number, value in enumerate(values, 1)]
        checkpoint.training = {"config": config, "curves": {measure: points} if values else {}}
        checkpoint.training["cpu_times"] = [(steps, steps / 10**4) for steps, _ in points if cpu]
        (tmp_path / name).mkdir()
        checkpoint.save(tmp_path / name / "policy.safetensors")
        return tmp_path / name

    return run


@pytest.fixture
def panels(monkeypatch):
    from matplotlib.figure import Figure

    axes = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, path, **_: axes.extend(figure.axes))
    return axes


def test_a_band_spans_its_runs_over_the_stretch_that_all_of_them_cover():
    band = Band.of([[(0, 0), (2, 2), (4, 4)], [(1, 5), (3, 5)]])
    assert np.array([band.x, band.low, band.mean, band.high]).T.tolist() == [
        [1, 1, 3, 5],
        [2, 2, 3.5, 5],
        [3, 3, 4, 5],
    ]
    once = Band.of([[(9, 1)], [(11, 3)]])
    assert (once.x.tolist(), once.mean.tolist()) == ([10], [2])


def test_runs_that_differ_only_in_their_seeds_are_one_method(run):
    a, b = (run(f"ppo{seed}", [1], seed=seed, clip=0.2) for seed in (1, 2))
    c, d = run("clip", [1], seed=1, clip=0.1), run("nfsp", [1], algorithm="nfsp", clip=0.2)
    assert methods_of([a, c, d, b]) == {"ppo, clip=0.2": [a, b], "ppo, clip=0.1": [c], "nfsp": [d]}


def test_runs_at_other_tables_or_from_other_beginnings_are_other_methods(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)

    def train(name, seed=0, **keywords):
        training.train(name, small_config(steps=1, seed=seed), **keywords)
        return name

    runs = [train("a"), train("b", 1), train("deep", stack=2000), train("six", num_players=6)]
    assert methods_of(runs) == {
        "ppo, num_players=2, stack=1000": ["a", "b"],
        "ppo, num_players=2, stack=2000": ["deep"],
        "ppo, num_players=6, stack=1000": ["six"],
    }
    assert list(methods_of(["a", train("on", start_from="a")]).values()) == [["a"], ["on"]]
    responses = []
    for rival in "abb":
        shutil.copy(f"{rival}/policy.safetensors", "rival")
        responses.append(train(f"response {len(responses)}", len(responses), against="rival"))
    assert methods_of(responses) == {"ppo": responses[:1], "ppo (2)": responses[1:]}


def test_lists_of_points_are_drawn_like_folders_and_labels_as_typed(run, panels, tmp_path):
    folder, points = run("a", [4, 2]), [(2e6, 2), (1e6, 4)]
    seeds = [np.array(points), [(1e6, 2), (2e6, 0)], folder]
    training.plot_curves({"_one": points, "$1/$2": seeds, "folder": folder}, tmp_path / "a.png")
    training.plot_curves(points, tmp_path / "b.png", x="cpu", measure="loss")
    drawn = [[line.get_xydata().round(2).tolist() for line in axes.lines] for axes in panels]
    assert drawn == [[[[1, 4], [2, 2]], [[1, 3.33], [2, 1.33]], [[1, 4], [2, 2]]], [[[1e6, 4], [2e6, 2]]]]
    assert [text.get_text() for text in panels[0].get_legend().texts] == ["_one", "$1/$2", "folder"]
    for bad in ([(1, 2, 3)], [(1, np.nan)], [1, 2], [[]]):
        with pytest.raises(ValueError, match=r"list of finite \(x, y\) points"):
            training.plot_curves({"bad": bad}, tmp_path / "c.png")


def test_each_method_is_drawn_as_its_mean_against_decisions_or_cpu_time(run, panels, poker, tmp_path):
    a, b, c = run("a", [4, 2]), run("b", [2, 1]), run("c", [5, 5], algorithm="nfsp")
    training.plot_curves({"one": [a, b], "other": c}, tmp_path / "a.png")
    poker("plot", a, b, f"mine={c}", "--x", "cpu", "--out", tmp_path / "b.png")
    drawn = [{line.get_label(): line.get_xydata().tolist() for line in axes.lines} for axes in panels]
    assert drawn[0] == {"one": [[1, 3], [2, 1.5]], "other": [[1, 5], [2, 5]]}
    assert drawn[1].keys() == {"ppo", "mine"} and drawn[1]["ppo"] == [[100 / 60, 3], [200 / 60, 1.5]]


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_the_suffix_chooses_the_format(run, poker, tmp_path, suffix, start):
    poker("plot", run("a", [-3, 8], "bb_per_100/tight"), "--out", tmp_path / f"figure.{suffix}")
    assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)


def test_runs_that_cannot_be_plotted_are_named(run, poker, tmp_path):
    old, matches, empty = run("old", [1], cpu=False), run("matches", [1], "bb_per_100/call"), run("empty", [])
    for arguments, cause in [
        ([old, "--x", "cpu"], "no measurements to plot against CPU time"),
        ([old, empty], "empty"),
        ([old, matches], "no measure in common"),
        ([old, "--measure", "loss"], "they share exploitability"),
        ([tmp_path / "none"], "there is no checkpoint"),
    ]:
        assert cause in poker("plot", *arguments, "--out", tmp_path / "figure.png", status=2)
    assert not (tmp_path / "figure.png").exists()
