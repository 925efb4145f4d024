import runpy

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Checkpoint, TrainedAgent
from poker_env import training
from poker_env.cli import main
from small_runs import small_learner, stop_after
from support import ROOT

torch = pytest.importorskip("torch")
SMALL = {"tables": 64, "rollout": 4, "hidden": (16,), "eval_hands": 0, "snapshot_every": 1, "threads": 1}


def weights(path):
    return Checkpoint.load(path).tensors["policy.0.weight"]


def make_learner(table=None, **settings):
    return small_learner(training.TrainConfig(**SMALL | settings), **table or {})


def test_values_are_learned_in_pots_from_the_decision_on():
    _, samples = make_learner({"variant": "kuhn"}, gae_lambda=1.0).play()
    found = set(
        zip(samples.actions.tolist(), samples.returns[:, 0].astype(float).round(3).tolist(), strict=True)
    )
    # The unit is the pot plus 1: 3 at first, and 4 when facing a bet. The ante is lost already.
    bets, calls = {(2, 0.667), (2, 1), (2, -0.333)}, {(1, 0.75), (1, -0.25)}
    assert found == {(0, 0), (1, 0), (1, 0.667), (1, 1), (1, -0.333)} | bets | calls


def test_a_snapshot_plays_the_other_seats_of_its_share_of_hands_and_is_not_learned_from():
    learner = make_learner({"variant": "kuhn"}, tables=2000, snapshot_share=0.5)
    learner.snapshots.append(learner.setup.network(3))
    learner.snapshots[0][-1].bias.data[1] = 30  # it only checks and calls, so it decides once or twice a hand
    decisions, samples = learner.play()
    assert len(samples.actions) / decisions == pytest.approx(1 - 1.25 / (2.25 + 2.25), abs=0.02)
    assert np.exp(samples.log_probabilities) == pytest.approx(0.5, abs=0.1)


def test_a_seed_and_a_step_budget_repeat_a_run(tmp_path):
    runs = [
        training.train(tmp_path / name, training.TrainConfig(**SMALL, steps=2000, seed=seed))
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert np.array_equal(weights(runs[0]), weights(runs[1])) and not np.array_equal(
        weights(runs[0]), weights(runs[2])
    )
    assert list((tmp_path / "a").glob("events.out.tfevents.*"))
    with pytest.raises(FileExistsError, match="already holds a run"):
        training.train(tmp_path / "a")


def test_threads_repeat_a_run_and_do_not_change_an_update(tmp_path):
    from poker_env.training.parallel import threads_for

    config = training.TrainConfig(**SMALL | {"tables": 1024, "threads": 2}, steps=8000)
    assert np.array_equal(*(weights(training.train(tmp_path / name, config)) for name in "ab"))
    learners = [make_learner() for _ in range(2)]
    batch = learners[0].play()[1]
    batch = type(batch)(*(column[:100] for column in batch))
    with threads_for(2, 2) as learners[0].threads:
        losses = [learner.learn(batch, 0) for learner in learners]
    assert losses[0] == pytest.approx(losses[1], abs=1e-5)


def test_merging_equal_rows_changes_neither_outputs_nor_gradients():
    learner = make_learner({"variant": "leduc"})
    rows, policy = learner.play()[1].observations, learner.actor
    merged, plain = learner.setup.forward(policy, rows), policy(torch.from_numpy(rows))
    assert len(np.unique(rows, axis=0)) < len(rows) and torch.allclose(merged, plain, atol=1e-7)
    one, other = (torch.autograd.grad(out.exp().sum(), policy[0].weight)[0] for out in (merged, plain))
    assert torch.allclose(one, other, atol=1e-5)


def test_a_new_run_can_start_from_anothers_networks(tmp_path):
    first = training.train(tmp_path / "a", training.TrainConfig(**SMALL, steps=1000))
    config = training.TrainConfig(**SMALL, steps=1000, seed=1, learning_rate=1e-9)
    second = training.train(tmp_path / "b", config, start_from=tmp_path / "a", num_players=3)
    assert np.allclose(weights(first), weights(second), atol=1e-6)
    wider = training.TrainConfig(**SMALL | {"hidden": (32,)}, steps=1000)
    for settings, table, cause in (
        (wider, {}, "hidden layers"),
        (config, {"bet_sizes": (1.0,)}, "bet sizes"),
    ):
        with pytest.raises(ValueError, match=cause):
            training.train(tmp_path / "c", settings, start_from=tmp_path / "a", **table)
    assert not (tmp_path / "c").exists()


def test_an_interrupted_run_resumes_where_it_was(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        training.train(
            tmp_path,
            training.TrainConfig(**SMALL, steps=3000, save_seconds=0),
            on_report=stop_after(3),
            num_players=3,
        )
    before, updates = Checkpoint.load(tmp_path / "resume.safetensors"), []
    with pytest.raises(KeyboardInterrupt):
        training.resume(tmp_path, on_report=stop_after(4))
    after = Checkpoint.load(tmp_path / "resume.safetensors")
    assert after.tensors["adam.0.step"] == before.tensors["adam.0.step"] + 1
    assert np.array_equal(after.tensors["snapshot.2.0.weight"], before.tensors["policy.0.weight"])
    assert np.abs(after.tensors["policy.0.weight"] - before.tensors["policy.0.weight"]).max() < 0.002
    path = training.resume(tmp_path, on_report=lambda report: updates.append(report.updates))
    assert updates[0] == 5 and TrainedAgent(path).options.num_players == 3


@pytest.mark.slow
def test_a_short_run_learns_push_fold(tmp_path, capsys):
    flags = "--push-fold --steps 600000 --hidden 64 --tables 1024 --rollout 4 --learning-rate 0.005"
    flags += " --eval-hands 500 --threads 1"
    assert main(["train", "--out", str(tmp_path), *flags.split()]) == 0
    assert "bb/100 from random" in capsys.readouterr().out
    policy = tmp_path / "policy.safetensors"
    assert poker_env.push_fold_exploitability(policy).exploitability < 0.04
    with pytest.raises(ValueError, match="only learned push/fold"):
        poker_env.match([policy, "call"])


@pytest.mark.parametrize(
    "setting",
    [
        {"critic_hidden": 5},
        {"critic_hidden": (0,)},
        {"averaging": 2},
        {"magnet": -1},
        {"barrier": -1},
        {"minutes": -1},
        {"steps": 1.5},
        {"hidden": 5},
        {"device": "tpu"},
        {"entropy": float("nan")},
    ],
)
def test_a_bad_setting_names_itself(setting):
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        training.TrainConfig(**setting)


def test_a_run_can_start_from_a_policy_alone(tmp_path):
    first = training.train(tmp_path / "a", training.TrainConfig(**SMALL, steps=1000))
    config = training.TrainConfig(**SMALL, steps=1000, seed=1, learning_rate=1e-9)
    assert np.allclose(
        weights(first), weights(training.train(tmp_path / "b", config, start_from=first)), atol=1e-6
    )


def test_the_saved_policy_is_an_average_of_recent_weights(tmp_path):
    seen = []
    config = training.TrainConfig(**SMALL, steps=256 * 5, averaging=1.0, save_seconds=0)
    policy = training.train(
        tmp_path, config, on_report=lambda _: seen.append(weights(tmp_path / "resume.safetensors"))
    )
    assert np.allclose(weights(policy), np.mean(seen, axis=0), atol=1e-6)
    assert not np.allclose(weights(policy), seen[-1], atol=1e-4)


def test_the_magnet_holds_the_policy_near_the_average():
    def drift(magnet):
        learner = make_learner(magnet=magnet, learning_rate=0.01, minibatch=32)
        for _ in range(5):
            learner.learn(batch := learner.play()[1], 0)
        now, then = (
            learner.setup.log_policy(net, batch.observations, batch.masks)
            for net in (learner.actor, learner.average)
        )
        return (now.exp() - then.exp()).abs().mean().item()

    assert drift(100) < drift(0) / 3


def test_the_barrier_revives_an_action_that_the_entropy_bonus_cannot():
    def all_in(**settings):
        learner = make_learner(learning_rate=0.03, minibatch=32, **settings)
        learner.actor[-1].bias.data[-1] = -30
        for _ in range(5):
            learner.learn(batch := learner.play()[1], 0)
        return (
            learner.setup.log_policy(learner.actor, batch.observations, batch.masks)[batch.masks[:, -1], -1]
            .mean()
            .item()
        )

    assert all_in(barrier=0.1) > -10 and all_in(entropy=1.0) < -20


def test_kl_and_the_clipped_share_are_measured_and_logged(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    def losses(name, **settings):
        reports, config = [], training.TrainConfig(**SMALL, steps=512, minibatch=32, **settings)
        training.train(tmp_path / name, config, on_report=lambda report: reports.append(report.losses))
        return reports[0]

    still, moving = losses("a", learning_rate=1e-12), losses("b", learning_rate=0.1)
    assert still["clipped_share"] == 0 and still["kl"] == pytest.approx(0, abs=1e-6)
    assert 0.1 < moving["clipped_share"] < 1 and moving["kl"] > 0.01
    log = EventAccumulator(str(tmp_path / "b")).Reload()
    for name in ("kl", "clipped_share"):
        assert log.Scalars(f"train/{name}")[0].value == pytest.approx(moving[name])


def test_the_log_of_a_resumed_run_has_each_update_once(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    config = training.TrainConfig(**SMALL, steps=2000, save_seconds=1000)
    with pytest.raises(KeyboardInterrupt):
        training.train(tmp_path, config, on_report=stop_after(3))
    steps = [Checkpoint.load(tmp_path / "resume.safetensors").training["steps"]]
    training.resume(tmp_path, on_report=lambda report: steps.append(report.steps))
    assert [event.step for event in EventAccumulator(str(tmp_path)).Reload().Scalars("train/kl")] == steps


def test_a_share_of_the_tables_has_short_stacks():
    learner = make_learner({"stack_range": (20, 2000)}, short_share=0.25)
    groups = [(env.num_tables, env.options.stack_range) for env in learner.shares[0]]
    assert groups == [(48, (20, 2000)), (16, (20, 200))]
    with pytest.raises(ValueError, match="short_share needs a stack_range"):
        make_learner(short_share=0.25)


def test_a_best_response_to_a_folder_takes_every_pot(tmp_path, poker):
    flags = "--against fold --steps 30000 --tables 256 --rollout 4 --hidden 16 --minibatch 128 --threads 1"
    assert "bb/100 from fold +7" in poker("train", "--out", tmp_path, *flags.split(), "--learning-rate", 0.02)
    ((steps, rate),) = training.read_curves(tmp_path)["bb_per_100/fold"]
    assert steps >= 30000 and rate > 70  # 75 is both blinds, every hand


def test_a_resumed_run_keeps_its_opponent(tmp_path):
    class Caller:
        def act(self, player_data, simulation_data, legal_actions):
            return pe.Action(pe.Kind.CHECK if legal_actions.can_check else pe.Kind.CALL)

    config, matches = training.TrainConfig(**SMALL | {"eval_hands": 10}, steps=512, save_seconds=0), []
    for name, opponent in (("name", "maniac"), ("object", Caller())):
        with pytest.raises(KeyboardInterrupt):
            training.train(tmp_path / name, config, on_report=stop_after(1), against=opponent)
    with pytest.raises(ValueError, match="pass it again"):
        training.resume(tmp_path / "object")
    training.resume(tmp_path / "name", on_report=lambda report: matches.extend(report.matches))
    training.resume(
        tmp_path / "object", on_report=lambda report: matches.extend(report.matches), against=Caller()
    )
    assert matches == ["maniac", "Caller"]
    with pytest.raises(ValueError, match="unknown agent"):
        training.train(tmp_path / "none", config, against="nobody")
    assert not (tmp_path / "none").exists()


RIVER = pe.Spot("Ks9d5c2h7s", ("AA, 43s", "QQ:0.5, JJ"), pot=100, stack=100)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "most"),
    [({"variant": "kuhn"}, 0.08), ({"variant": "leduc"}, 1.0), ({"spot": RIVER, "bet_sizes": ()}, 0.5)],
)
def test_exact_exploitability_is_logged_and_falls(tmp_path, table, most):
    settings = {"tables": 512, "hidden": (32,), "minibatch": 256, "learning_rate": 0.01, "exact_points": 4}
    config, reported = training.TrainConfig(**SMALL | settings, steps=2048 * 40), []
    policy = training.train(
        tmp_path, config, on_report=lambda now: reported.append(now.exploitability), **table
    )
    steps, values = zip(*training.read_curves(tmp_path)["exploitability"], strict=True)
    assert [count // 20480 for count in steps] == [1, 2, 3, 4] and values == tuple(filter(None, reported))
    assert values[-1] == pytest.approx(poker_env.exploitability(policy, **table).exploitability)
    assert values[-1] < most < poker_env.exploitability("random", **table).exploitability / 2
    assert TrainedAgent(policy).options == pe.TableOptions(**table)


def test_the_command_prints_and_plots_the_curve_which_survives_a_resume(tmp_path, poker):
    config = training.TrainConfig(**SMALL, steps=1100, save_seconds=0)
    with pytest.raises(KeyboardInterrupt):
        training.train(tmp_path, config, on_report=stop_after(2), variant="kuhn")
    printed = poker("train", "--resume", tmp_path, "--plot", tmp_path / "curve.png")
    assert printed.count("antes a hand") == 2 and "poker play --variant kuhn" in printed
    assert [steps // 275 for steps, _ in training.read_curves(tmp_path)["exploitability"]] == [1, 2, 3, 4]
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="has learned kuhn, so it cannot play no-limit"):
        poker_env.match([tmp_path / "policy.safetensors", "call"])
    with pytest.raises(ValueError, match="has the variant kuhn"):
        training.train(tmp_path / "other", start_from=tmp_path, variant="leduc")


@pytest.mark.parametrize(
    "table",
    [
        {"variant": "limit", "num_players": 3},
        {"variant": "flop"},
        {"spot": RIVER, "rake": 0.05},
        {"spot": pe.Spot("Ks9d5c", RIVER.ranges, 100, 100)},
    ],
)
def test_without_an_exact_measure_a_run_plays_the_bots(tmp_path, table):
    config = training.TrainConfig(
        **SMALL | {"eval_hands": 20}, steps=512, exact_points=0 if "flop" in table.values() else 20
    )
    training.train(tmp_path, config, **table)
    assert "bb_per_100/tight" in training.read_curves(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "measure"), [("leduc", "exploitability"), ("no-limit", "bb_per_100/tight")]
)
def test_the_example_runs_unchanged_on_leduc_and_no_limit(tmp_path, monkeypatch, capsys, variant, measure):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["leduc.py", "--variant", variant, "--minutes", "0.001"])
    runpy.run_path(str(ROOT / "examples/leduc.py"), run_name="__main__")
    assert f"{measure} after" in capsys.readouterr().out and list(tmp_path.glob("runs/*/curve.png"))


def test_bfloat16_gives_nearly_the_outputs_of_float32():
    learner = make_learner(network="sequence", bfloat16=True)
    rows = learner.play()[1].observations
    rough, exact = (learner.setup.forward(learner.actor, rows, bfloat16=each) for each in (True, False))
    assert rough.dtype == torch.float32 and 0 < (rough - exact).abs().max() < 0.05 * exact.abs().max()


def test_each_networks_gradient_is_clipped_to_a_norm_of_1_by_itself():
    from poker_env.training.networks import Optimiser

    optimiser = Optimiser(*(torch.nn.Linear(1, 1) for _ in range(2)))
    gradients = [
        torch.full_like(each, x) for each, x in zip(optimiser.parameters, (3, 4, 0.5, 0), strict=True)
    ]
    assert optimiser.step(gradients, 0.1, 0.1) == pytest.approx(25.25**0.5)
    assert [each.grad.item() for each in optimiser.parameters] == pytest.approx([0.6, 0.8, 0.5, 0])
