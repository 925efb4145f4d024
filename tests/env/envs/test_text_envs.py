import copy
import itertools
import pickle
import re
import runpy
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import poker_engine as pe
import poker_env
from support import ROOT

NONSENSE = "Poker is a game of skill."


def vector(count, **options):
    return gymnasium.make_vec("poker_env:Holdem-v0", count, observation="text", **options)


@pytest.mark.parametrize(
    "options",
    [{"num_players": 3}, {"variant": "leduc"}, {"episode": "game", "stack": 60, "shuffle_seats": True}],
)
def test_replies_play_a_batch_as_the_menu_actions_that_they_name(options):
    flat, text = (poker_env.BatchEnv(8, seed=1, observation=kind, **options) for kind in ("flat", "text"))
    flat.reset(), text.reset()
    for _ in range(30):
        indices = flat.actions("random")
        replies = [str(pe.menu(flat.hand(row))[index]) if row else index for row, index in enumerate(indices)]
        ours, theirs = text.step(replies), flat.step(indices)
        for name in ("action_mask", "seat", "rewards", "done", "hand_done", "masked"):
            assert np.array_equal(getattr(ours, name), getattr(theirs, name))
        views = flat.player_data(5, theirs.seat[5]), flat.simulation_data(5), pe.legal_actions(flat.hand(5))
        assert ours.observation[5] == pe.describe(*views)


@pytest.mark.filterwarnings("error")
def test_a_refused_reply_checks_or_folds_and_is_flagged():
    batch = poker_env.BatchEnv(4, seed=1, observation="text")
    batch.reset()
    step = batch.step(["call", "raise to 37", "raise to 11", None])
    assert step.masked.tolist() == step.done.tolist() == [False, False, True, True]
    assert [bool(error) for error in step.reply_error] == [False, False, True, True]
    assert batch.hand(1).current_bet == 37
    step = batch.step([NONSENSE, "call", "call", "call"])
    assert (step.masked.tolist(), batch.hand(0).history[-1].kind) == (
        [True, False, False, False],
        pe.Kind.CHECK,
    )
    assert batch.reset().reply_error == [""] * 4


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        (["call", NONSENSE], "the reply at table 1 was refused"),
        ("ok", "must be a sequence"),
        (["call"], "each of 2 tables, got 1"),
        (["call", 99], "must be from 0 to 8"),
        (["call", {"content": "call"}], "not a reply must be a whole number"),
    ],
)
def test_bad_input_plays_nothing(actions, cause):
    batch = poker_env.BatchEnv(2, seed=1, observation="text", strict=True)
    batch.reset()
    with pytest.raises((TypeError, ValueError), match=cause):
        batch.step(actions)
    assert not batch.hand(0).history


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_session_shows_the_last_hand_and_a_new_session_does_not(twin):
    batch = poker_env.BatchEnv(1, seed=1, observation="text", episode="session", max_hands=3)
    batch.reset(), batch.step(["fold"])
    batch = twin(batch)
    shown = [batch.step([reply]).observation[0] for reply in ("raise to 77", "fold", "fold", "fold")]
    assert [text.startswith("The last hand") for text in shown] == [True, True, False, True]
    assert "77" in shown[1].partition("This hand")[0]
    assert not batch.reset().observation[0].startswith("The last hand")


def test_the_aec_env_takes_replies_only_in_text():
    env = poker_env.env(observation="text")
    env.reset(seed=1)
    env.step("Action: call")
    env.step(NONSENSE)
    agent = env.agent_selection  # the big blind has checked, and is first to act on the flop
    assert env.infos[agent]["masked_action"] and env.infos[agent]["reply_error"]
    env.step(1)
    assert (env.infos[agent]["masked_action"], env.infos[agent]["reply_error"]) == (False, "")
    flat = poker_env.env()
    flat.reset()
    with pytest.raises(TypeError, match="must be a whole number"):
        flat.step("call")


@pytest.mark.filterwarnings("ignore:a masked action")
def test_gymnasiums_checker_accepts_text():
    check_env(poker_env.HoldemGymEnv(observation="text", opponents="call"), skip_render_check=True)


def test_a_reply_is_not_read_where_the_hand_ended_before_the_learners_turn():
    env = poker_env.HoldemGymEnv(observation="text", opponents="fold")
    prompt, _ = env.reset(options={"button": 1})
    _, reward, terminated, _, info = env.step(NONSENSE)
    assert "The hand is over" in prompt and (reward, terminated, info["masked_action"]) == (0.5, True, False)


def test_the_vector_env_flags_a_reply_that_ends_its_episode():
    envs = vector(2, opponents="call", autoreset_mode="same-step")
    envs.reset(seed=1, options={"button": 0})
    prompts, rewards, _, _, info = envs.step([NONSENSE, "call"])
    assert prompts in envs.observation_space and rewards.tolist() == [-0.5, 0]
    assert "You lose 5" in info["final_obs"][0]
    for each in (info, info["final_info"]):
        assert each["masked_action"].tolist() == list(map(bool, each["reply_error"])) == [True, False]


def test_tables_with_one_seed_play_one_deal_to_its_end():
    envs = vector(4, opponents="random", num_players=3, episode="session", max_hands=3)
    prompts, _ = envs.reset(seed=[5, 5, 6, 6])
    for _ in range(10):
        assert prompts[0] == prompts[1] != prompts[2] == prompts[3]
        prompts, *_ = envs.step(["call"] * 4)


@pytest.mark.slow
def test_the_grpo_example_learns_to_reply_and_to_win(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["grpo.py", "--updates", "30"])
    runpy.run_path(str(ROOT / "examples" / "grpo.py"), run_name="__main__")
    first, *_, last = re.findall(r"(\S+) antes a hand, (\d+)%", capsys.readouterr().out)
    assert float(last[0]) > float(first[0]) and int(last[1]) < int(first[1]) / 3


def test_grpos_advantage_favours_a_call_that_has_the_pot_odds():
    """Against an all-in for half of the pot, the queens need 25% and win a third: 3.3 bb more than a fold."""
    example, rng = runpy.run_path(str(ROOT / "examples" / "grpo.py")), np.random.default_rng(1)
    river = pe.Spot("Jc9d7c5d2c", ("AsAh, KsKh, 3s3h", "QsQh"), pot=200, stack=100)
    envs = gymnasium.make_vec("poker_env:Holdem-v0", 2400, observation="text", opponents="maniac", spot=river)
    replies = itertools.cycle(["Action: fold", "Action: call"])
    model = SimpleNamespace(generate=lambda prompt: next(replies))
    turns, won, _ = example["play_groups"](envs, model, rng.integers(2**63, size=1200), 2)
    calls = [("Qh" in turn[0][0], turn[0][1]) == (True, "Action: call") for turn in turns]
    assert example["advantages"](won, 2)[calls].mean() == pytest.approx(10 / 6, abs=0.9)
