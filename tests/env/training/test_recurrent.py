"""The network `recurrent`, which carries a memory from hand to hand."""

import numpy as np
import pytest

import poker_env
from poker_agents import Checkpoint, TrainedAgent
from poker_agents.neural.recurrent import HANDS_COLUMN, SUMMARY_COLUMNS
from poker_env import training
from small_runs import small_config, small_learner

torch = pytest.importorskip("torch")
SESSION = {"episode": "session", "max_hands": 6}


def test_the_summary_has_each_sides_actions_in_the_hand_before():
    def shove(observations, masks):
        return masks * np.logspace(-80, 0, 9) + 1e-30 * masks

    learner = small_learner(small_config(network="recurrent"), "fold", episode="session", max_hands=3)
    batch = learner.setup.rollouts(8).collect(shove, 1)
    first = batch.observations[:, HANDS_COLUMN] == 0
    assert first.any() and not batch.observations[first, SUMMARY_COLUMNS][:, :-1].any()
    # It is asked only on the button, after a hand in which the other folded its small blind at once.
    later = batch.observations[~first, SUMMARY_COLUMNS]
    assert len(later) and all(np.flatnonzero(row[:-1]).tolist() == [16, 41] for row in later)
    assert later[:, [16, 41]] == pytest.approx(np.full((len(later), 2), [np.log(2), np.arcsinh(0.5) / 3]))


def test_learning_recalls_the_memories_that_playing_had_and_its_gradient_reaches_them():
    learner = small_learner(small_config(network="recurrent"), poker_env.Pool(["self", "call"]), **SESSION)
    learner.actor.head[-1].weight.data *= 200
    samples = learner.play()[1]
    seen = learner.actor.with_memories(samples.observations, samples.slots)
    taken = np.arange(len(seen)), samples.actions
    logs, blank = (
        learner.setup.log_policy(learner.actor, x, samples.masks)[taken] for x in (seen, samples.observations)
    )
    assert logs.detach().numpy() == pytest.approx(samples.log_probabilities, abs=1e-4)
    assert (logs - blank).abs().max() > 0.01
    assert torch.autograd.grad(logs.sum(), learner.actor.gru.weight_ih_l0)[0].abs().max() > 0


def test_a_seated_checkpoint_remembers_as_the_module_does_and_forgets_between_sessions(tmp_path, monkeypatch):
    from poker_agents.neural.modules import load_weights
    from poker_agents.neural.torch_networks import RecurrentModule

    policy = training.train(tmp_path, small_config(network="recurrent", steps=1), **SESSION)
    module, asked, logits = RecurrentModule((0, 16, 9)), [], TrainedAgent._logits
    load_weights(module, "policy", Checkpoint.load(policy).tensors)
    monkeypatch.setattr(
        TrainedAgent, "_logits", lambda agent, rows: asked.append(rows) or logits(agent, rows)
    )
    rollouts = poker_env.Rollouts(1, opponents=policy, seed=0, **SESSION)
    for _ in range(2):
        asked.clear()
        rollouts.collect(lambda _, masks: masks * (np.arange(9) == 1), 1)
        rows = np.concatenate(asked)
        seen = module.with_memories(rows[:, : HANDS_COLUMN + 1].copy(), np.zeros(len(rows), int))
        assert rows == pytest.approx(seen.detach().numpy(), abs=1e-5) and rows[-1, HANDS_COLUMN + 1 :].any()
    assert logits(TrainedAgent(policy), rows) == pytest.approx(module(seen).detach().numpy(), abs=1e-5)
    assert not poker_env.match([policy, "call"], 12, **SESSION).duplicate
    assert poker_env.local_best_response(policy, 4, seed=0).hands == 4
