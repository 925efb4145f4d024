"""Programs written against commit f7f5e51 keep working, and the files that it wrote still open.

That commit wrote everything in `second/`, by running `second_release_record.py`. Never record it again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import poker_env
import second_release_record as now
from release.test_first_release import takes_every_old_call

DATA = Path(__file__).with_name("second")
THEN = json.loads((DATA / "promises.json").read_text())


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


@pytest.mark.parametrize("table", now.TABLES)
def test_a_seed_gives_the_same_deals_observations_keys_and_results(table):
    assert now.play(now.TABLES[table]) == THEN["play"][table]


def test_its_policies_and_solutions_play_the_same():
    for name, chances in now.stored_agents(DATA).items():
        np.testing.assert_allclose(chances, THEN["agents"][name], atol=2e-5, err_msg=name)


@pytest.mark.parametrize("name", now.SOLVED)
def test_its_solutions_are_as_close_to_equilibrium(name):
    measured = poker_env.exploitability(DATA / f"{name}.safetensors").exploitability
    assert measured == pytest.approx(THEN["exploitability"][name], abs=1e-6)


@pytest.mark.slow
def test_its_run_resumes_where_it_stopped(tmp_path):
    folder, steps = shutil.copytree(DATA / "run", tmp_path / "run"), []
    policy = poker_env.training.resume(folder, on_report=lambda report: steps.append(report.steps))
    assert steps == [1280, 1536, 1792, 2048]
    change = np.abs(np.subtract(now.probabilities_at(policy, now.SOLVED["leduc"]), THEN["agents"]["run"]))
    assert 0 < change.max() < 0.05
