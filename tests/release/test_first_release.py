"""Programs written against commit b1cebca keep working, and the files that it wrote still open.

That commit wrote everything in `data/`, by running `release_record.py`. Never record it again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import poker_engine as pe
import poker_env
import release_record as now

DATA = Path(__file__).with_name("data")
THEN = json.loads((DATA / "promises.json").read_text())


def takes_every_old_call(old, new):
    old, new = ([parameter for parameter in side if parameter[0][0] != "_"] for side in (old, new))
    by_position = [parameter for parameter in old if parameter[1].startswith("POSITIONAL")]
    names = [name for name, _, _ in new]
    kept = {name: (kind, default) for name, kind, default in new}
    return (
        names[: len(by_position)] == [name for name, _, _ in by_position]
        and all(
            name in kept and kept[name][0] == kind and default in (None, kept[name][1])
            for name, kind, default in old
        )
        and all(default or kind.startswith("VAR") or [name, kind, None] in old for name, kind, default in new)
    )


@pytest.mark.slow
def test_every_public_name_is_there_and_takes_its_old_arguments():
    names = now.surface()
    assert not THEN["surface"].keys() - names.keys()
    assert not [
        name for name, old in THEN["surface"].items() if old and not takes_every_old_call(old, names[name])
    ]


def test_every_flag_is_there_and_takes_its_old_values():
    flags = now.flags()
    for flag, (count, choices) in THEN["flags"].items():
        assert flags[flag][0] == count or (count is None and flags[flag][0] in ("?", "+", "*")), flag
        assert set(choices) <= set(flags[flag][1]), flag


def test_a_seed_gives_the_same_deck():
    assert {seed: pe.shuffled_deck(int(seed)).tolist() for seed in THEN["decks"]} == THEN["decks"]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("table", now.TABLES)
def test_a_seed_gives_the_same_deals_observations_and_results(table, seed):
    assert now.play(now.TABLES[table], seed) == THEN["play"][f"{table} {seed}"]


def test_its_hand_history_opens_and_can_be_added_to(tmp_path):
    path = shutil.copy(DATA / "hands.phhs", tmp_path)
    poker_env.simulate(["call", "call"], 1, history=path)
    *old, _ = now.hands(path)
    assert old == list(THEN["hands"].values())


@pytest.mark.parametrize("name", THEN["policies"])
def test_its_policies_play_the_same(name):
    np.testing.assert_allclose(now.probabilities(DATA / name), THEN["policies"][name], atol=2e-5)


@pytest.mark.slow
def test_its_run_resumes_where_it_stopped(tmp_path):
    folder, steps = shutil.copytree(DATA / "run", tmp_path / "run"), []
    policy = poker_env.training.resume(folder, on_report=lambda report: steps.append(report.steps))
    assert steps == [1280, 1536, 1792, 2048]
    change = np.abs(np.subtract(now.probabilities(policy), THEN["policies"]["run/policy.safetensors"])).max()
    assert 0 < change < 0.05
