import re
import runpy

import pytest

import poker_env
from support import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def example(monkeypatch, tmp_path, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("name", ["custom_agent.py", "search.py"])
def test_the_example_agents_beat_a_caller(example, name):
    assert example(name).startswith("against call: +")


def test_batch_loop(example):
    assert re.match(r"\d\d,\d{3} hands", example("batch_loop.py"))


def test_maskable_ppo(example):
    pytest.importorskip("sb3_contrib")
    assert example("maskable_ppo.py", "--steps", 1).count("bb/100") == 2
    assert "generation 2" in example("maskable_ppo_self_play.py", "--steps", 1, "--generations", 2)


def test_imitation_learns_a_bots_play(example, tmp_path):
    pytest.importorskip("torch")
    poker_env.simulate(["tight"] * 3, 1500, seed=1, history=tmp_path / "h.phhs")
    accuracy, guess = map(float, re.findall(r"([\d.]+)%", example("imitate.py", "h.phhs")))
    assert accuracy > guess + 10


@pytest.mark.parametrize("name", ["mccfr.py", "deep_cfr.py"])
def test_the_cfr_examples_come_close_to_solving_kuhn(example, name):
    pytest.importorskip("torch")
    assert float(example(name).split()[-1]) < 0.1


def test_the_memory_example_measures_both_learners(example):
    pytest.importorskip("sb3_contrib")
    assert re.fullmatch(
        r"without memory: .*\nwith memory: .*\n", example("memory.py", "--steps", 1, "--sessions", 8)
    )
