"""What each release stored opens whole, plays the same, and can be carried on."""

import shutil

import numpy as np
import pytest

import poker_env
from release import outputs
from release.stored import EXPECTED, each
from stand_ins import Dealer, Slumbot


@each("histories")
def test_a_hand_history_opens_and_can_be_added_to(folder, name, expected, tmp_path):
    path = shutil.copy(folder / name, tmp_path)
    poker_env.simulate(["call", "call"], 1, history=path)
    assert outputs.hands(path)[:-1] == expected


@each("agents")
def test_a_policy_or_solution_plays_the_same(folder, name, expected):
    if "network" in expected["how"]:
        pytest.importorskip("torch")
    chances = outputs.probabilities(folder / name, **expected["how"])
    np.testing.assert_allclose(chances, expected["chances"], atol=2e-5)


@each("exploitability")
def test_a_solution_is_as_close_to_equilibrium(folder, name, expected):
    assert poker_env.exploitability(folder / name).exploitability == pytest.approx(expected, abs=1e-6)


@each("nodes")
def test_a_solutions_decisions_have_the_same_strategies_and_values(folder, name, expected):
    for line, cards, figures in expected:
        assert outputs.node(folder / name, line, cards) == pytest.approx(figures, abs=1e-5)


@pytest.mark.slow
@each("runs")
def test_a_run_resumes_where_it_stopped(folder, name, expected, tmp_path):
    pytest.importorskip("torch")
    stored, reports = EXPECTED[folder]["agents"][f"{name}/policy.safetensors"], []
    run, policy = shutil.copytree(folder / name, tmp_path / name), tmp_path / "one update on.safetensors"

    def on_report(report):
        if not reports:
            shutil.copy(run / "policy.safetensors", policy)
        reports.append((report.updates, report.steps))

    poker_env.training.resume(run, network=stored["how"].get("network"), on_report=on_report)
    (first_update, first_steps), (_, last_steps) = reports[0], reports[-1]
    assert first_update == expected["updates"] + 1 and expected["steps"] < first_steps
    assert last_steps >= expected["budget"] and all(steps < expected["budget"] for _, steps in reports[:-1])

    # A network that began again would be near the uniform policy, or anywhere else.
    before, after = np.array(stored["chances"]), np.array(outputs.probabilities(policy, **stored["how"]))
    uniform = (before > 0) / (before > 0).sum(axis=1, keepdims=True)
    assert 0 < np.abs(after - before).mean() < 0.5 * np.abs(uniform - before).mean()


def copied(folder, name, tmp_path):
    """A match's journal and history, as the keywords that name them."""
    kinds = {"journal": "journal", "history": "phhs"}
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.safetensors"))
    return {keyword: tmp_path / f"{name}.{suffix}" for keyword, suffix in kinds.items()}


@each("matches")
def test_a_named_journal_carries_on_to_the_result_and_history_of_a_match_that_never_stopped(
    folder, name, expected, tmp_path
):
    files = copied(folder, name, tmp_path)
    earlier, agent = outputs.actions(files["history"]), "tight" if name == "bots" else outputs.Caller()
    result = poker_env.match([agent, "random"], 24, seed=1, **files)
    for figure, value in expected["result"].items():
        assert getattr(result, figure) == pytest.approx(value), figure
    hands = outputs.actions(files["history"])
    assert 0 < len(earlier) < 24 and sorted(hands) == expected["hands"]


@each("remote_matches")
def test_a_named_remote_journal_carries_on(folder, name, expected, tmp_path):
    pytest.importorskip("pyspiel")
    files = copied(folder, name, tmp_path)
    earlier = outputs.actions(files["history"])
    if name == "acpc":
        with Dealer(range(6, 12)) as server:
            result = poker_env.play_acpc("tight", *server.address, seed=1, **files)
    else:
        with Slumbot(seed=1) as server:
            result = poker_env.play_slumbot("tight", server.url, 12, seed=1, aivat=True, **files)
    assert (result.resumed, result.hands, result.winnings) == (6, 12, expected + server.results)
    hands = outputs.actions(files["history"])
    assert len(hands) == 12 and hands[:6] == earlier
