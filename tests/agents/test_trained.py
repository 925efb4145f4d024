from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import poker_agents
import poker_env
from poker_agents.neural.checkpoint import Checkpoint
from poker_agents.neural.features import features

SHIPPED = Path(poker_agents.__file__).with_name("shipped")
HEADS_UP = SHIPPED / "heads_up.safetensors"


@pytest.mark.slow
@pytest.mark.parametrize(
    "opponents",
    [["random"], ["call"], ["fold"], ["maniac"], ["tight"], ["equity"], ["call"] * 5, ["tight"] * 5],
    ids=" ".join,
)
def test_the_shipped_agents_beat_the_bots(opponents):
    result = poker_env.match(["trained", *opponents], 48_000, seed=2027)
    assert result.bb_per_100[0] - result.ci95[0] > 0


def test_the_shipped_agents_are_small():
    assert [path.stat().st_size < 2_000_000 for path in SHIPPED.glob("*.safetensors")] == [True, True]


@pytest.mark.parametrize(
    "options",
    [
        {"num_players": 10, "ante": 1},
        {"num_players": 3, "episode": "game", "max_hands": 20},
        {"num_players": 2, "bet_sizes": (1.0,), "small_blind": 500, "big_blind": 1000, "stack": 10**5},
    ],
)
def test_it_adapts_to_other_tables(options):
    result = poker_env.match(
        ["trained", *["call"] * (options["num_players"] - 1)], 6000, seed=1, strict=True, **options
    )
    assert result.bb_per_100[0] > 0


def test_act_sees_what_a_batch_sees():
    seen = []

    class Spy(poker_agents.TrainedAgent):
        def action_probabilities(self, observations, masks):
            seen.append(np.hstack([observations, masks]))
            return super().action_probabilities(observations, masks)

    agent, env = Spy(seed=0), poker_env.env(num_players=10, stack_range=(50, 2000))
    env.reset(seed=1)
    while not env.terminations["player_0"]:
        agent.act(env.player_data(), env.simulation_data(), env.legal_actions())
        assert np.array_equal(seen[-1][0], np.hstack(list(env.last()[0].values())))
        env.step(1)
    assert len(seen) == 40


def test_features_version_1_does_not_change():
    """Users' checkpoints depend on these values. Other features need a new version, beside this one."""
    batch, rows = poker_env.BatchEnv(32, num_players=4, seed=1, stack_range=(100, 900)), []
    step = batch.reset()
    for _ in range(40):
        rows.append(features(step.observation, 4))
        step = batch.step(batch.actions(["call", "tight", "call", "maniac"]))
    means = np.vstack(rows).mean(axis=0, dtype=np.float64)
    assert means @ np.arange(1, 129) == pytest.approx(1942.3064, rel=1e-6)


def rewritten(path, drop=None, **metadata):
    with safe_open(HEADS_UP, "numpy") as file:
        names = file.keys()
        save_file(
            {name: file.get_tensor(name) for name in names if name != drop}, path, file.metadata() | metadata
        )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(HEADS_UP.read_bytes()[:-100]), "truncated"),
        (lambda path: path.write_bytes(b""), "not a checkpoint"),
        (lambda path: rewritten(path, format="other"), "not a poker-env checkpoint"),
        (lambda path: rewritten(path, format_version="2"), "format is version 2"),
        (
            lambda path: rewritten(path, observation_layout='{"version": 1}'),
            "observation layout is version 1",
        ),
        (lambda path: rewritten(path, table_options='{"bet_sizes": [1]}'), "menu of 4 actions"),
        (lambda path: rewritten(path, drop="policy.0.bias"), "lacks"),
    ],
)
def test_a_bad_checkpoint_says_why(tmp_path, damage, cause):
    damage(tmp_path / "bad.safetensors")
    with pytest.raises(ValueError, match=cause):
        poker_agents.make_agent(tmp_path / "bad.safetensors")


def test_a_failed_save_leaves_the_old_checkpoint(tmp_path, monkeypatch):
    path = tmp_path / "policy.safetensors"
    path.write_bytes(b"old")

    def fail(descriptor):
        raise OSError("the disk is full")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="full"):
        Checkpoint.load(HEADS_UP).save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.parametrize("observations", [np.zeros((1, 7)), np.full((1, 189), np.nan), np.zeros(189)])
def test_bad_observations_are_refused(observations):
    with pytest.raises(ValueError, match="observations"):
        poker_agents.TrainedAgent().act_batch(observations, np.ones((1, 9), np.int8))
