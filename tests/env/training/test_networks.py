"""The user's network and observation, and the network `sequence`."""

import sys
from itertools import permutations

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_agents import Checkpoint, TrainedAgent
from poker_env import training
from small_runs import ALGORITHMS, small_config
from support import run_python

torch = pytest.importorskip("torch")
MY_NETS = """
import torch
from torch import nn

class Recurrent(nn.Module):
    def __init__(self, space, outputs, width=8):
        super().__init__()
        self.cards, self.actions = nn.Embedding(53, width), nn.Embedding(161, width)
        self.gru, self.unused = nn.GRU(width, width, batch_first=True), nn.Linear(1, 1)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * width + space["stacks"].shape[0], outputs))
        self.register_buffer("causal", torch.tensor(-torch.inf))

    def forward(self, seen):
        line = self.gru(self.actions(seen["actions"]))[0][:, -1]
        return self.head(torch.cat([self.cards(seen["cards"]).sum(1), line, seen["stacks"] / 100], 1))

def make(space, outputs):
    return Recurrent(space, outputs) if hasattr(space, "spaces") else nn.Linear(space.shape[0], outputs)

def wider(space, outputs):
    return Recurrent(space, outputs, 9)

def wrong_shape(space, outputs):
    return nn.Linear(space.shape[0], outputs + 1)

def wrong_inputs(space, outputs):
    return nn.Linear(3, outputs)

def raises(space, outputs):
    raise KeyError("no such layer")

def no_module(space, outputs):
    return None

def frozen(space, outputs):
    return make(space, outputs).requires_grad_(False)

ONE = nn.LazyLinear(9)

def shared(space, outputs):
    return ONE
"""


@pytest.fixture(autouse=True)
def my_nets(tmp_path, monkeypatch):
    (tmp_path / "my_nets.py").write_text(MY_NETS)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("my_nets", None)


def config(algorithm="ppo", **settings):
    return small_config(algorithm, **{"steps": 200, "exact_points": 1} | settings)


def played(count=64, **table):
    """Hands on every street."""
    batch = poker_env.BatchEnv(count, seed=0, **table)
    batch.reset()
    for step in range(7):
        calls, others = (batch.actions(bot) for bot in ("call", "random"))
        batch.step(np.where(np.arange(count) % 16 == step, others, calls))
    return batch.hands()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("network", "observation"),
    [
        ("my_nets:make", "features"),
        ("my_nets:make", "flat"),
        ("my_nets:make", "tokens"),
        ("sequence", "tokens"),
        ("mlp", "flat"),
        ("mlp", pe.Tokens(3)),
    ],
)
def test_every_algorithm_trains_every_network_and_its_checkpoint_is_the_measured_agent(
    algorithm, network, observation
):
    policy = training.train(
        "run", config(algorithm, network=network, observation=observation), variant="leduc"
    )
    name = f"{network}@{policy}" if ":" in network else policy
    ((_, measured),) = training.read_curves("run")["exploitability"]
    assert poker_env.exploitability(name, variant="leduc").exploitability == pytest.approx(measured)
    assert training.resume("run", network=network) == policy


@pytest.mark.parametrize(
    ("network", "observation"), [("sequence", "tokens"), ("mlp", "tokens"), ("my_nets:make", "tokens")]
)
def test_a_checkpoint_plays_as_the_network_that_was_trained(monkeypatch, network, observation):

    from poker_env.training.ppo.learner import PPO

    learners, policy_of = [], PPO.policy
    monkeypatch.setattr(PPO, "policy", lambda self: learners.append(self) or policy_of(self))
    settings = config(network=network, observation=observation, learning_rate=0.03, steps=500)
    policy = training.train("run", settings, num_players=3)
    agent, hands = (
        poker_agents.make_agent(f"{network}@{policy}" if ":" in network else policy),
        played(num_players=3),
    )
    setup = learners[0].setup
    trained = setup.probabilities(learners[0].average, setup.observe(hands), hands.action_mask())
    stated = agent.action_probabilities(hands.observation("tokens"), hands.action_mask())
    assert stated == pytest.approx(trained, abs=1e-4) and trained[:, 1].std() > 0.002


@pytest.fixture(scope="module")
def sequence_policy(tmp_path_factory):
    return training.train(tmp_path_factory.mktemp("run"), config(network="sequence", learning_rate=0.01))


def test_sequence_ignores_the_names_of_suits_but_not_the_order_of_cards_or_actions(sequence_policy):
    agent, hands = TrainedAgent(sequence_policy), played()
    tokens, masks = hands.observation("tokens"), hands.action_mask()
    stated, cards = agent.action_probabilities(tokens, masks), tokens["cards"].astype(int) - 1

    def change(**arrays):
        return np.abs(agent.action_probabilities(tokens | arrays, masks) - stated).max(axis=1)

    for suits in permutations(range(4)):
        assert change(cards=np.where(cards < 0, 0, (cards & ~3) + np.take(suits, cards & 3) + 1)).max() < 1e-6
    rivers = (cards[:, 6] >= 0) & (cards[:, 5] >> 2 != cards[:, 6] >> 2)
    assert rivers.any() and change(cards=tokens["cards"][:, [0, 1, 2, 3, 4, 6, 5]])[rivers].min() > 1e-6
    long, swapped = tokens["length"][:, 0] > 1, [1, 0, *range(2, 16)]
    reordered = {
        name: np.where(long[:, None], tokens[name][:, swapped], tokens[name])
        for name in ("actions", "amounts")
    }
    assert change(**reordered)[long].min() > 1e-7


@pytest.mark.slow
def test_sequence_plays_any_seats_in_matches_and_lbr_without_torch(sequence_policy):
    script = f"""
import sys, poker_env
sys.modules["torch"] = None
policy = {str(sequence_policy)!r}
print(poker_env.match([policy] * 9, 18, seed=0).hands, poker_env.local_best_response(policy, 4, seed=0).hands)
"""
    assert run_python("-c", script).stdout.split() == ["18", "4"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda tokens: tokens["amounts"], "a dict of"),
        (
            lambda tokens: tokens | {"actions": tokens["actions"][:, :5]},
            r"actions is \(64, 16\), got \(64, 5\)",
        ),
        (lambda tokens: tokens | {"cards": tokens["cards"] + 60}, "cards of tokens must be from 0 to 52"),
        (lambda tokens: tokens | {"amounts": tokens["amounts"] * np.nan}, "amounts of tokens"),
    ],
)
def test_tokens_that_a_network_cannot_read_are_refused(sequence_policy, change, cause):
    hands = played()
    with pytest.raises(ValueError, match=cause):
        TrainedAgent(sequence_policy).action_probabilities(
            change(hands.observation("tokens")), hands.action_mask()
        )


def test_a_network_of_one_table_size_refuses_another_but_plays_sessions():
    policy = training.train("run", config(observation="flat"))
    assert poker_env.match([policy, "call"], 8, episode="session", max_hands=2).hands == 8
    with pytest.raises(ValueError, match="of 2 seats, so it cannot play at 3"):
        poker_env.match([policy, "call", "call"])


def test_a_file_alone_imports_nothing_and_its_error_gives_the_line_to_type(poker):
    flags = "--network my_nets:make --observation tokens --steps 200 --tables 32 --rollout 4 --eval-hands 0"
    assert "--opponents my_nets:make@run/policy.safetensors" in poker("train", "--out", "run", *flags.split())
    del sys.modules["my_nets"]
    assert "my_nets:make@run/policy.safetensors" in poker("match", "run/policy.safetensors", "call", status=2)
    assert "poker train --resume run --network my_nets:make" in poker("train", "--resume", "run", status=2)
    assert (
        Checkpoint.load("run/policy.safetensors").network == "my_nets:make" and "my_nets" not in sys.modules
    )
    assert "Saved" in poker("train", "--resume", "run", "--network", "my_nets:make")


def test_a_factory_may_be_an_object_and_its_dropout_follows_the_seed():
    def make(space, outputs):
        return torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(space.shape[0], outputs))

    state = torch.get_rng_state()
    one, other = (training.train(name, config(network=make, eval_hands=4)) for name in "ab")
    assert np.array_equal(*(Checkpoint.load(path).tensors["policy.1.weight"] for path in (one, other)))
    assert poker_env.match([TrainedAgent(one, network=make), "call"], 4).hands == 4
    assert torch.equal(state, torch.get_rng_state())
    with pytest.raises(ValueError, match="MODULE:FACTORY@"):
        TrainedAgent(one)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--network my_nets:wrong_shape", "shape [n, outputs], here [11, 9], got [11, 10]"),
        ("--network my_nets:wrong_inputs", "cannot read the observation 'features'"),
        ("--network my_nets:raises --algorithm nfsp", "raised KeyError: 'no such layer'"),
        ("--network my_nets:no_module --algorithm deep-cfr", "must be a torch.nn.Module"),
        ("--network my_nets:frozen", "no parameters to learn"),
        ("--network my_nets:shared --algorithm nfsp", "a new module at each call"),
        ("--network my_nets:missing", "missing"),
        ("--network transformer", "network must be"),
        ("--network sequence --observation flat", "needs the observation 'tokens'"),
        ("--observation pixels", "observation must be one of"),
    ],
)
def test_a_bad_network_is_named_before_anything_is_written(poker, tmp_path, flags, cause):
    assert cause in poker("train", "--out", "run", *flags.split(), status=2)
    assert not (tmp_path / "run").exists()


def test_a_checkpoint_of_another_architecture_is_refused(tmp_path, sequence_policy):
    policy = training.train("run", config(network="my_nets:make", observation="tokens"))
    before, wider = policy.read_bytes(), config(network="my_nets:wider", observation="tokens")
    for attempt, cause in [
        (
            lambda: poker_agents.make_agent(f"my_nets:wider@{policy}"),
            r"is \(53, 8\) in the file, and \(53, 9\)",
        ),
        (lambda: poker_agents.make_agent(f"my_nets:make@{sequence_policy}"), "takes no factory"),
        (lambda: training.resume("run", network="my_nets:wider"), "another architecture"),
        (lambda: training.resume("run", network="sequence"), "holds your own network"),
        (lambda: training.train("new", wider, start_from="run"), "another architecture"),
        (lambda: training.train("new", config(), start_from=sequence_policy), "holds the network sequence"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attempt()
    assert policy.read_bytes() == before and not (tmp_path / "new").exists()


def test_new_runs_see_their_position_and_old_ones_resume_with_the_features_that_they_had():
    new = training.train("new", config())
    assert Checkpoint.load(new).features_version == 2
    old = Checkpoint.load("new/resume.safetensors")
    old.features_version, old.training["steps"] = 1, 0
    old.save("new/resume.safetensors")
    assert Checkpoint.load(training.resume("new")).features_version == 1
    assert Checkpoint.load(training.train("next", config(), start_from="new")).features_version == 2
