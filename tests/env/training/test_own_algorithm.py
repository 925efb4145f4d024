"""A user's algorithm, and its `state`."""

import subprocess
import sys
import time
from dataclasses import dataclass, replace

import numpy as np
import pytest

import poker_env
from poker_agents import Checkpoint
from poker_env import training
from poker_env.cli import main
from small_runs import stop_after
from support import ROOT

torch = pytest.importorskip("torch")
MINE = """
from __future__ import annotations
from dataclasses import dataclass
import numpy as np, torch

class Reinforce:
    @dataclass(frozen=True)
    class Settings:
        rate: float = 0.01
        tables: int = 16
        widths: tuple[int, ...] = ()
        note: str = ""
        greedy: bool = False

    def __init__(self, setup):
        self.setup, self.net = setup, setup.network(setup.options.num_actions)
        self.optimiser = torch.optim.Adam(self.net.parameters(), setup.settings.rate)
        self.rollouts = setup.rollouts(tables=setup.settings.tables)
        self.state = {"net": self.net, "optimiser": self.optimiser}

    def logs(self, observations, masks):
        logits = self.net(self.setup.tensor(observations))
        return logits.masked_fill(~self.setup.tensor(masks), -1e9).log_softmax(1)

    def step(self, update, progress):
        batch = self.rollouts.collect(lambda *seen: self.logs(*seen).exp().detach().numpy(), steps=4)
        taken = self.logs(batch.observations, batch.action_masks)[np.arange(len(batch)), batch.actions]
        loss = -(taken * self.setup.tensor(batch.returns)).mean()
        self.optimiser.zero_grad(), loss.backward(), self.optimiser.step()
        return len(batch), {"loss": loss}

    def policy(self):
        return self.net
"""
SMALL = {"hidden": (8,), "steps": 300, "eval_hands": 0, "exact_points": 0, "threads": 1, "save_seconds": 0}
FLAGS = "--algorithm mine:Reinforce --variant kuhn --hidden 8 --steps 200 --threads 1 --out run"


@pytest.fixture(autouse=True)
def Reinforce(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("mine").Reinforce
    sys.modules.pop("mine", None)


def config(algorithm="mine:Reinforce", **settings):
    return training.TrainConfig(algorithm=algorithm, **SMALL | settings)


def weights(path):
    return Checkpoint.load(path).tensors["policy.0.weight"]


@pytest.mark.parametrize(
    ("network", "observation", "table"),
    [
        ("mlp", "features", {"against": poker_env.Pool(["self", "tight"])}),
        ("sequence", "tokens", {"num_players": 3}),
        ("mlp", "flat", {"episode": "session", "max_hands": 3}),
        ("mlp", "features", {"episode": "game", "stack": 50}),
    ],
)
def test_it_trains_any_network_at_any_table_and_its_policy_plays(network, observation, table):
    reports, settings = [], config(network=network, observation=observation, eval_hands=6)
    policy = training.train("run", settings, on_report=lambda now: reports.append(replace(now)), **table)
    assert reports[-1].steps >= 300 and isinstance(reports[-1].losses["loss"], float) and reports[-1].matches
    if observation == "flat":
        with pytest.raises(ValueError, match="flat observation of a session"):
            poker_env.match([policy, "call"], 4)
    else:
        assert poker_env.match([policy, "call"], 4).hands == 4


def test_the_command_reads_each_setting_by_its_type_and_resuming_needs_the_algorithm_again(poker):
    given = ["--set", "rate=1e-3", "widths=4", "--set", "note=1e3", "greedy=true", "tables=1e1"]
    assert "exploitable" in poker("train", *FLAGS.split(), *given)
    stored = Checkpoint.load("run/policy.safetensors").training["config"]["settings"]
    assert stored == {"rate": 0.001, "tables": 10, "widths": [4], "note": "1e3", "greedy": True}
    del sys.modules["mine"]
    assert "poker train --resume run --algorithm mine:Reinforce" in poker(
        "train", "--resume", "run", status=2
    )
    assert "and not ppo" in poker("train", "--resume", "run", "--algorithm", "ppo", status=2)
    poker("plot", "run"), poker("match", "run/policy.safetensors", "call", "--variant", "kuhn", "--hands", 4)
    assert "mine" not in sys.modules
    assert "Saved" in poker("train", "--resume", "run", "--algorithm", "mine:Reinforce")


def test_resuming_restores_every_kind_of_state_in_place(Reinforce):
    def summary(learner):
        state = learner.state
        values = [learner.counts.tolist(), learner.sums.tolist(), state["updates"], state["losses"][:]]
        values += [{name: x.tolist() for name, x in state["table"].items()}, type(state["table"].get("1"))]
        values += [[each[0].weight.sum().item() for each in (learner.net, *state["old"])]]
        moments = [each["exp_avg"].sum().item() for each in learner.optimiser.state.values()]
        return [*values, moments, learner.optimiser.param_groups[0]["lr"], learner.schedule.last_epoch]

    class Hoarder(Reinforce):
        def __init__(self, setup):
            super().__init__(setup)
            self.counts, self.sums = np.zeros(2, int), torch.full((2,), -torch.inf)
            self.schedule = torch.optim.lr_scheduler.ExponentialLR(self.optimiser, 0.5)
            self.state |= {"counts": self.counts, "sums": self.sums, "schedule": self.schedule}
            self.state |= {"updates": 0, "losses": [], "table": {}, "old": []}

        def step(self, update, progress):
            before[update] = summary(self)
            decisions, losses = super().step(update, progress)
            self.schedule.step()
            self.counts += update
            self.sums[0] = self.state["updates"] = update
            self.state["losses"].append(losses["loss"].item())
            self.state["table"][str(update)] = torch.rand(update)
            self.state["old"].append(self.setup.network(3))
            after[update] = summary(self)
            return decisions, losses

    before, after = {}, {}
    with pytest.raises(KeyboardInterrupt):
        training.train("run", config(Hoarder), on_report=stop_after(2), variant="kuhn")
    training.resume("run", algorithm=Hoarder)
    assert before[3] == after[2] != before[1]


def test_every_copy_of_the_policy_starts_from_the_earlier_one(Reinforce):
    class Twins(Reinforce):
        def __init__(self, setup):
            super().__init__(setup)
            self.state["twin"] = setup.network(setup.options.num_actions)

    first = training.train("a", config("ppo", tables=16), variant="kuhn")
    second = training.train("b", config(Twins, rate=1e-9), start_from="a", variant="kuhn")
    twin = Checkpoint.load("b/resume.safetensors").tensors["twin.0.weight"]
    assert np.allclose(weights(first), [weights(second), twin], atol=1e-6)
    third = training.train("c", config(Twins, rate=0.1), start_from="b", variant="kuhn")
    assert not np.allclose(weights(second), weights(third), atol=0.01), "a new run has its own step size"


def with_state(**more):
    return lambda learner: learner.state.update(more)


@pytest.mark.parametrize(
    ("members", "spoil", "cause"),
    [
        ({"policy": None}, None, r"lacks the method policy\(self\)"),
        ({"step": None}, None, r"lacks the method step\(self, update, progress\)"),
        ({"Settings": dict}, None, "must be a dataclass"),
        ({"abilities": ["torchrun"]}, None, "must be of type Abilities"),
        ({}, lambda learner: delattr(learner, "state"), "must set self.state to a dict"),
        ({}, with_state(rule=len), "cannot store 'rule' in the state of .*: it is a builtin_function"),
        ({}, with_state(deep={"names": np.array(["a"])}), "cannot store 'deep.names'"),
        ({}, with_state(table={1: 0.5}), "names must be text"),
        ({}, with_state(policy=np.zeros(3)), '"policy" must be a module like'),
        ({"policy": lambda self: self.logs}, None, r"policy\(\) must return a torch.nn.Module, got method"),
        ({"policy": lambda self: self.setup.network(1)}, None, r"here \[11, 3\], got \[11, 1\]"),
        ({"policy": lambda self: torch.nn.Sequential(self.net)}, None, "a module from setup.network"),
        ({"logs": lambda self, seen, masks: torch.zeros(3)}, None, r"probabilities of shape \[n, actions\]"),
        ({"step": lambda *_: 5}, None, "step must return the number of decisions"),
        ({"step": lambda *_: (5, {"loss": torch.zeros(2)})}, None, "a dict of single numbers"),
        (
            {"step": lambda self, *_: self.state.update(late=self.net) or (1, {})},
            None,
            "added after __init__",
        ),
        ({"step": lambda self, *_: (len(self.net[0].bias.data.fill_(np.nan)), {})}, None, "diverged"),
    ],
)
def test_a_faulty_algorithm_is_named_before_anything_is_written(Reinforce, tmp_path, members, spoil, cause):
    def __init__(self, setup):
        Reinforce.__init__(self, setup)
        if spoil:
            spoil(self)

    with pytest.raises((TypeError, ValueError), match=cause):
        training.train(
            "run", config(type("Mine", (Reinforce,), members | {"__init__": __init__})), variant="kuhn"
        )
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--set rat=1", "mine:Reinforce has no setting 'rat': did you mean 'rate'?"),
        ("--clip 0.1", "has no setting 'clip'"),
        ("--set rate=fast", "rate must be a number, got 'fast'"),
        ("--set tables=1.5", "tables must be a whole number"),
        ("--set rate", "NAME=VALUE"),
        ("--set tables=8 --tables 9", "both"),
        ("--draw-tables", "takes no draw_tables"),
        ("--algorithm mine:Missing", "Missing"),
        ("--algorithm mine:np", "algorithm must be"),
    ],
)
def test_a_bad_flag_is_named_before_anything_is_written(poker, tmp_path, flags, cause):
    assert cause in poker("train", *FLAGS.split(), *flags.split(), status=2)
    assert not (tmp_path / "run").exists()


def test_a_bug_in_the_algorithm_has_its_traceback(capsys, tmp_path):
    (tmp_path / "mine.py").write_text(MINE.replace("steps=4", "steps=int('four')"))
    del sys.modules["mine"]
    assert main(["train", *FLAGS.split()]) == 1 and "in step" in capsys.readouterr().err


def test_settings_that_could_not_be_stored_or_have_no_value_are_refused(Reinforce):
    class Mine(Reinforce):
        @dataclass
        class Settings:
            rule: object

    with pytest.raises(ValueError, match="needs the setting rule"):
        config(Mine)
    with pytest.raises(TypeError, match="the setting rule cannot be stored"):
        config(Mine, settings={"rule": len})


def test_an_algorithm_that_would_never_meet_its_opponent_is_refused(Reinforce):
    class Alone(Reinforce):
        def __init__(self, setup):
            self.net, self.state, self.rollouts = setup.network(9), {}, poker_env.Rollouts(8)

    with pytest.raises(ValueError, match="would not meet its opponents"):
        training.train("run", config(Alone), against="tight")


@pytest.mark.slow
def test_the_mmd_example_learns_leduc_across_a_kill_and_plots_beside_ppo(poker, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    run, common = tmp_path / "mmd", "--variant leduc --hidden 32 --threads 1 --exact-points 4 --tables 256"
    flags = f"--algorithm mmd:MMD {common} --steps 300000 --save-seconds 0 --set learning_rate=0.01".split()
    with subprocess.Popen(
        [sys.executable, "-B", "-m", "poker_env", "train", "--out", run, *flags]
    ) as process:
        while process.poll() is None and not (run / "policy.safetensors").exists():
            time.sleep(0.01)
        process.kill()
    assert 0 < Checkpoint.load(run / "resume.safetensors").training["steps"] < 300_000
    poker("train", "--resume", run, "--algorithm", "mmd:MMD")
    assert training.read_curves(run)["exploitability"][-1][1] < 1  # random play has 2.37
    poker("train", "--out", tmp_path / "ppo", "--steps", 1, *common.split())
    assert "Saved" in poker("plot", run, tmp_path / "ppo", "--out", tmp_path / "both.png")
