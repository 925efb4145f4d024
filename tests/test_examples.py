import re
import runpy

import pytest

import poker_env
from poker_agents import Checkpoint
from poker_env.training.stored import config_in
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


def test_the_jax_example_learns_to_beat_random_play(example):
    pytest.importorskip("jax")
    before, after = map(float, re.findall(r"[+-]\d\.\d\d", example("jax_self_play.py", "--updates", 100)))
    assert abs(before) < 0.2 and after > 0.5


def test_maskable_ppo(example):
    pytest.importorskip("sb3_contrib")
    assert example("maskable_ppo.py", "--steps", 1).count("bb/100") == 2
    assert "generation 2" in example("maskable_ppo_self_play.py", "--steps", 1, "--generations", 2)


def test_imitation_learns_a_bots_play(example, tmp_path):
    pytest.importorskip("torch")
    poker_env.simulate(["tight"] * 3, 1500, seed=1, history=tmp_path / "h.phhs")
    accuracy, guess = map(float, re.findall(r"([\d.]+)%", example("imitate.py", "h.phhs")))
    assert accuracy > guess + 10


def test_the_cfr_example_comes_close_to_solving_kuhn(example):
    assert float(example("mccfr.py").split()[-1]) < 0.1


def test_psro_makes_its_league_less_exploitable(example):
    pytest.importorskip("torch")
    printed = example("psro.py", "--generations", 4, "--steps", 40_000, "--hands", 20_000)
    gaps = [float(line.split()[-1]) for line in printed.splitlines()]
    assert len(gaps) == 4 and gaps[-1] < 0.7 * gaps[0]


def test_the_remake_has_the_shipped_agents_settings_and_carries_on(example):
    pytest.importorskip("torch")
    first, again = (example("remake_trained.py", "--scale", 1e-5) for _ in range(2))
    assert "minutes" in first and "minutes" not in again
    shipped = ROOT / "agents/poker_agents/shipped/trained.safetensors"
    ours, theirs = (config_in(Checkpoint.load(path)) for path in (again.split()[-1], shipped))
    assert ours | {"steps": ours["steps"] * 10**5} == theirs


def test_the_one_file_ppo_plays_both_bots(example):
    torch = pytest.importorskip("torch")
    threads = torch.get_num_threads()
    with torch.random.fork_rng():
        printed = example("ppo_one_file.py", "--cpu-seconds", 0.5, "--hands", 2000)
    torch.set_num_threads(threads)
    assert re.search(r"against call: [+-]\d+ ± \d+ bb/100\nagainst random: ", printed)


def test_the_memory_example_measures_both_learners(example):
    pytest.importorskip("sb3_contrib")
    assert re.fullmatch(
        r"without memory: .*\nwith memory: .*\n", example("memory.py", "--steps", 1, "--sessions", 8)
    )
