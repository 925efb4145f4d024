"""Training on games, tournaments and sessions."""

import shlex

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Checkpoint, TrainedAgent
from poker_agents.neural.trained import SHIPPED_FILE
from poker_env import training
from poker_env.cli.common import table_options
from poker_env.cli.parser import build_parser
from small_runs import small_config, small_learner

pytest.importorskip("torch")
GAME = {"num_players": 3, "episode": "game", "stack": 60}
TOURNAMENT = GAME | {"prizes": (65, 35)}
SESSION = {"episode": "session", "max_hands": 3}


@pytest.mark.parametrize(("table", "chip"), [(GAME | {"add_blind": 5}, 1 / 10), (TOURNAMENT, 100 / 180)])
def test_the_stakes_are_in_the_unit_of_the_rewards(table, chip):
    from poker_env.training.stakes import stakes

    batch = poker_env.BatchEnv(8, seed=0, **table)
    batch.reset()
    for _ in range(12):
        batch.step(batch.actions("fold"))
    pots = [(state.pot + state.config.big_blind) * chip for state in map(batch.hand, range(8))]
    assert stakes(batch.hands())[:, 0] == pytest.approx(pots)


@pytest.mark.parametrize(("settings", "discount"), [({}, 0.8), ({"hand_discount": 1}, 1)])
def test_the_later_hands_count_in_a_decisions_advantage_until_the_episodes_last(settings, discount):
    table = {"variant": "kuhn", "episode": "session", "max_hands": 2}
    learner = small_learner(small_config(gae_lambda=1, rollout=1, **settings), "call", **table)
    learner.critic[-1].weight.data[:] = 0
    learner.critic[-1].bias.data[1] = 1  # so the later hands seem worth 4 pots of 3 antes
    samples = learner.play()[1]
    # Against a caller it decides once a hand. The unit is 3, and the hand's forecast is to lose the ante.
    this_hand, later = samples.returns.T
    ahead = discount * (12 - 1)
    assert later == pytest.approx([ahead / 12] * 32 + [0] * 32)
    assert samples.advantages - this_hand == pytest.approx([(ahead - 12) / 3] * 32 + [-12 / 3] * 32)


@pytest.mark.parametrize(
    ("table", "settings", "needs"),
    [
        (GAME | {"add_blind": 5}, {}, None),
        (TOURNAMENT | {"reward": "prize"}, {"network": "sequence"}, None),
        (TOURNAMENT, {"observation": "tokens"}, "prizes"),
        (SESSION, {"observation": pe.Tokens(last_hand=True)}, None),
        (SESSION, {"network": "recurrent"}, None),
        (TOURNAMENT, {"network": "recurrent"}, None),
    ],
)
def test_ppo_trains_and_resumes_and_its_policy_plays_where_it_has_its_inputs(
    tmp_path, table, settings, needs
):
    policy = training.train(tmp_path, small_config(steps=1, tables=8, eval_hands=12, **settings), **table)
    assert ("roi_percent/call" if "prizes" in table else "bb_per_100/call") in training.read_curves(tmp_path)
    assert training.resume(tmp_path) == policy
    batch = poker_env.BatchEnv(4, observation=TrainedAgent(policy).observation, seed=0, **table)
    step = batch.reset()
    assert TrainedAgent(policy).action_probabilities(step.observation, step.action_mask).shape == (4, 9)
    seats = [policy] * table.get("num_players", 2)
    if needs:
        with pytest.raises(ValueError, match=f"a table that has no {needs}"):
            poker_env.match(seats, 6)
    else:
        assert poker_env.match(seats, 6).hands == 6


def test_a_tournament_starts_from_the_shipped_policy_and_stays_near_it(poker, tmp_path):
    flags = "--tournament spin --start-from trained --steps 1 --tables 8 --eval-hands 100 --threads 1"
    printed = poker("train", "--out", tmp_path, *flags.split())
    to_play = table_options(build_parser().parse_args(shlex.split(printed.partition(": poker ")[2])))
    assert pe.TableOptions(num_players=3, **to_play) == TrainedAgent(tmp_path / "policy.safetensors").options
    assert "ROI in % against random" in printed
    new, shipped = (Checkpoint.load(path).tensors for path in (tmp_path / "policy.safetensors", SHIPPED_FILE))
    assert 0 < max(np.abs(new[name] - shipped[name]).max() for name in shipped) < 2e-4


def test_a_run_of_sessions_starts_from_a_run_of_hands(tmp_path):
    training.train(tmp_path / "hands", small_config(steps=1))
    assert training.train(
        tmp_path / "more", small_config(steps=1), start_from=tmp_path / "hands", **SESSION
    ).exists()


@pytest.mark.parametrize(
    ("settings", "table", "cause"),
    [
        ({"network": "recurrent"}, {}, "needs games or sessions"),
        ({"algorithm": "nfsp", "network": "recurrent"}, {}, "cannot train a network with a memory"),
        ({"algorithm": "nfsp"}, SESSION, "nfsp learns from single hands"),
        ({"observation": pe.Tokens(last_hand=True)}, {}, "the last hand needs"),
        (
            {"observation": pe.Tokens(last_hand=True), "network": "sequence"},
            SESSION,
            "does not read the last",
        ),
    ],
)
def test_what_cannot_learn_from_episodes_is_refused(tmp_path, settings, table, cause):
    with pytest.raises(ValueError, match=cause):
        training.train(tmp_path, small_config(**settings), **table)
