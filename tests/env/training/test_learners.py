"""NFSP and Deep CFR, and what the run loop does for every algorithm."""

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Checkpoint, TrainedAgent
from poker_env import training
from small_runs import ALGORITHMS, small_learner, stop_after
from small_runs import small_config as config

torch = pytest.importorskip("torch")
BASELINES = ["nfsp", "deep-cfr"]


def learner(algorithm, table, **settings):
    return small_learner(config(algorithm, **settings), **table)


@pytest.mark.parametrize("algorithm", BASELINES)
@pytest.mark.parametrize(
    "table",
    [
        {"variant": "leduc"},
        {"variant": "flop"},
        {"variant": "limit", "num_players": 3},
        {"num_players": 3, "stack_range": (20, 200), "ante": 1},
        {"push_fold": True, "stack": 100},
        {"spot": pe.Spot("Ks9d5c2h", ("AA, 43s", "QQ, JJ"), pot=100, stack=100)},
    ],
)
def test_a_baseline_trains_at_every_kind_of_table_and_its_policy_plays_there(tmp_path, algorithm, table):
    reports = []
    policy = training.train(tmp_path, config(algorithm, steps=300), on_report=reports.append, **table)
    assert reports[-1].steps >= 300 and reports[-1].losses["gradient_norm"] > 0
    seats = [policy] * table.get("num_players", 2)
    assert sum(poker_env.match(seats, 12, seed=0, **table).bb_per_100) == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("nfsp", {"steps": 300_000, "tables": 512, "rollout": 2, "anticipatory": 0.2, "replay_size": 5000}),
        ("deep-cfr", {"steps": 60_000, "traversals": 400, "gradient_steps": 30}),
    ],
)
def test_a_baseline_comes_close_to_solving_kuhn(tmp_path, algorithm, settings):
    common = {"hidden": (32,), "minibatch": 512, "learning_rate": 0.006, "reservoir_size": 10**5}
    policy = training.train(tmp_path, config(algorithm, **common | settings), variant="kuhn")
    assert poker_env.exploitability(policy, variant="kuhn").exploitability < 0.08  # random play has 0.46


@pytest.mark.parametrize("algorithm", BASELINES)
def test_a_seed_repeats_a_baseline_however_often_it_is_saved_and_measured(tmp_path, algorithm):
    def weights(name, **settings):
        policy = training.train(tmp_path / name, config(algorithm, steps=300, **settings), variant="kuhn")
        return Checkpoint.load(policy).tensors["policy.0.weight"]

    first = weights("a", seed=1)
    assert np.array_equal(first, weights("b", seed=1, save_seconds=0, exact_points=3))
    assert not np.array_equal(first, weights("c", seed=2))


@pytest.mark.parametrize(
    ("algorithm", "more"), [*((name, {}) for name in ALGORITHMS), ("ppo", {"optimiser": "soap"})]
)
def test_the_state_has_every_network_buffer_and_optimiser(algorithm, more):
    from poker_env.training.state import State

    one, other = (learner(algorithm, {"variant": "leduc"}, **more) for _ in range(2))
    states = [State(each, algorithm) for each in (one, other)]
    for update in range(1, 6):
        one.step(update, 0)
    states[1].restore(saved := states[0].read())
    restored = states[1].read()
    assert saved.keys() == restored.keys() and all(np.array_equal(x, restored[k]) for k, x in saved.items())
    assert ("soap.0.left_axes" in saved) == (bool(more) or algorithm == "nfsp")


@pytest.mark.parametrize(("algorithm", "buffer"), [("nfsp", "reservoir"), ("deep-cfr", "strategies")])
def test_a_baseline_resumes_with_its_buffers_and_curve(tmp_path, algorithm, buffer):
    settings = config(algorithm, steps=600, save_seconds=0, exact_points=100)
    with pytest.raises(KeyboardInterrupt):
        training.train(tmp_path, settings, on_report=stop_after(3), variant="kuhn")
    before = Checkpoint.load(tmp_path / "resume.safetensors")
    with pytest.raises(KeyboardInterrupt):
        training.resume(tmp_path, on_report=stop_after(4))
    after = Checkpoint.load(tmp_path / "resume.safetensors")
    assert 1 < after.tensors[f"{buffer}.seen"] / before.tensors[f"{buffer}.seen"] < 2
    assert len(training.read_curves(tmp_path)["exploitability"]) == 4

    del after.tensors[f"{buffer}.masks"]
    after.save(tmp_path / "resume.safetensors")
    with pytest.raises(ValueError, match=f"its {buffer} does not fit"):
        training.resume(tmp_path)


def test_ppo_starts_from_a_baselines_policy_and_a_baseline_only_from_its_own_run(tmp_path):
    first = training.train(tmp_path / "a", config("nfsp", steps=300))
    second = training.train(
        tmp_path / "b", config("ppo", steps=1, learning_rate=1e-9), start_from=first.parent
    )
    assert np.allclose(
        *(Checkpoint.load(path).tensors["policy.0.weight"] for path in (first, second)), atol=1e-6
    )
    training.train(tmp_path / "c", config("nfsp", steps=1), start_from=first.parent)
    for start in (first, second.parent):
        with pytest.raises(ValueError, match="folder of a run of nfsp"):
            training.train(tmp_path / "d", config("nfsp", steps=1), start_from=start)


def test_a_traversal_gives_the_values_and_regrets_of_the_game():
    from poker_env.training.deep_cfr.learner import merged

    cfr = learner("deep-cfr", {"variant": "kuhn"}, reservoir_size=10**5)
    cfr.state["iteration"], hands = 1, pe.Hands.deal(15_000, seed=0, variant="kuhn")
    assert cfr.traverse(hands, hands.seat, 0).mean() == pytest.approx(1 / 8, abs=0.03)  # both play at random
    regrets = merged(cfr.advantage_memories[0].contents())
    facing_a_bet = regrets.masks[:, 0]
    # Calling wins 2, 0 or -2 where folding loses 1, and regrets are in units of the pot of 3 plus 1.
    gains = np.sort(regrets.targets[facing_a_bet, 1] - regrets.targets[facing_a_bet, 0]) * 4
    assert len(regrets.masks) == 6 and gains == pytest.approx([-1, 1, 3], abs=0.12)
    assert len(merged(cfr.strategy_memory.contents()).masks) == 6 and not len(cfr.advantage_memories[1])


def test_regret_matching_plays_positive_advantages_in_proportion_or_else_the_best():
    from poker_env.training.deep_cfr.learner import regret_matching

    advantages = np.array([[1, 3, -1], [-2, -1, 5], [0, 0, 0]])
    masks = np.array([[1, 1, 1], [1, 1, 0], [0, 1, 1]], bool)
    assert regret_matching(advantages, masks).tolist() == [[0.25, 0.75, 0], [0, 1, 0], [0, 0.5, 0.5]]


def test_merged_samples_are_weighted_by_iteration_and_kept_apart_by_their_masks():
    from poker_env.training.deep_cfr.learner import Samples, merged

    masks, targets = np.array([[1, 1], [1, 1], [1, 0]], bool), np.array([[4.0, 0], [0, 4], [7, 0]])
    both = merged(Samples(np.ones((3, 2), np.float32), masks, targets, np.array([1.0, 3, 4])))
    assert both.targets.tolist() == [[1, 3], [7, 0]] and both.weights.tolist() == [0.5, 0.5]


def test_nfsp_stores_the_chips_won_and_put_in_between_a_seats_decisions():
    nfsp = learner("nfsp", {"variant": "kuhn"}, replay_size=10**4)
    for _ in range(10):
        nfsp.play()
    stored = nfsp.replay.contents()
    found = {tuple(row) for row in np.column_stack(stored[1:4]).round(3).tolist()}
    # Action, reward and discount. The unit is the pot plus 1: 3 at first, and 4 when facing a bet.
    checks = {(1, 0, 0), (1, 0.667, 0), (1, 0, 1.333)}
    bets, calls = {(2, 0.667, 0), (2, 1, 0), (2, -0.333, 0)}, {(1, 0.75, 0), (1, -0.25, 0)}
    assert {tuple(round(x, 3) for x in row) for row in found} == checks | bets | calls | {(0, 0, 0)}


@pytest.mark.slow
def test_most_units_of_nfsps_q_network_stay_alive():
    torch.manual_seed(0)
    settings = {"hidden": (64, 64), "learning_rate": 0.007, "gradient_steps": 16, "replay_size": 2000}
    nfsp = learner("nfsp", {"variant": "leduc"}, **settings)
    for update in range(1, 41):
        nfsp.step(update, 0)
    units = nfsp.q.below_the_last(torch.from_numpy(nfsp.replay.contents().observations))
    assert (units > 0).any(dim=0).float().mean() > 0.75  # Adam leaves 0.4 to 0.7


def test_a_reservoir_keeps_an_even_sample_and_a_replay_buffer_the_latest():
    from poker_env.training.buffers import ReplayBuffer, Reservoir
    from poker_env.training.nfsp.learner import Behaviour

    def samples(numbers):
        return Behaviour(np.zeros((len(numbers), 1), np.float32), numbers, numbers)

    buffers = [
        kind(samples(np.arange(1)), 3000, np.random.default_rng(0)) for kind in (Reservoir, ReplayBuffer)
    ]
    for part in np.split(np.arange(50_000), [10, 4000, 4001, 30_000]):
        for buffer in buffers:
            buffer.add(samples(part))
    even, latest = (buffer.contents().actions for buffer in buffers)
    assert len(set(even)) == 3000 and np.bincount(even // 10_000) == pytest.approx([600] * 5, abs=70)
    assert sorted(latest) == list(range(47_000, 50_000))


def test_keep_every_writes_numbered_policies(tmp_path):
    training.train(tmp_path, config("ppo", steps=1000, keep_every=300))
    kept = {int(path.stem): Checkpoint.load(path) for path in (tmp_path / "checkpoints").iterdir()}
    assert [n // 300 for n in sorted(kept)] == [1, 2, 3] and all(kept[n].training["steps"] == n for n in kept)
    assert not np.array_equal(*(kept[n].tensors["policy.0.weight"] for n in sorted(kept)[:2]))


def test_a_budget_in_cpu_time_leaves_out_all_but_playing_and_learning(tmp_path, monkeypatch):
    clock, reports = iter(range(10**6)), []
    monkeypatch.setattr("time.process_time", lambda: next(clock))

    def on_report(report):
        reports.append(report.cpu_seconds)
        next(clock)

    training.train(tmp_path, config("ppo", cpu_minutes=0.05), on_report=on_report)
    assert reports == [1, 2, 3]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--algorithm dqn", "algorithm must be"),
        ("--algorithm nfsp --clip 0.2", "nfsp has no setting 'clip'"),
        ("--algorithm deep-cfr --rollout 4", "deep-cfr has no setting 'rollout'"),
        ("--traversals 5", "ppo has no setting 'traversals'"),
        ("--algorithm nfsp --against tight", "nfsp learns only by self-play"),
        ("--algorithm nfsp --replay-size 2e9", "replay_size=2000000000"),
        ("--algorithm deep-cfr --reservoir-size 2e9", "reservoir_size=2000000000"),
        ("--draw-tables --variant leduc", "draw_tables is for"),
        ("--draw-tables --players 3 --observation flat", "draw_tables varies the seats"),
    ],
)
def test_what_an_algorithm_cannot_do_is_refused_by_name_before_anything_is_written(
    poker, tmp_path, flags, cause
):
    assert cause in poker("train", "--out", tmp_path / "run", *flags.split(), status=2)
    assert not (tmp_path / "run").exists()


def test_a_config_refuses_a_setting_that_its_algorithm_lacks():
    with pytest.raises(ValueError, match="deep-cfr has no setting 'entropy'"):
        training.TrainConfig(algorithm="deep-cfr", entropy=0.3)


def test_drawn_tables_cover_their_ranges():
    from poker_env.training.drawn_tables import drawn_table

    rng = np.random.default_rng(0)
    tables = [drawn_table(pe.TableOptions(num_players=10), rng) for _ in range(1000)]
    assert {table.num_players for table in tables} == set(range(2, 11))
    assert 20 <= min(min(table.smallest_stacks) for table in tables) < 25
    assert 4900 < max(table.stack for table in tables) <= 5000
    shares = {"ante": 1 / 6, "big_blind_ante": 1 / 6, "straddle": 0.05, "stack_range": 0.25}
    for name, share in shares.items():
        assert np.mean([bool(getattr(table, name)) for table in tables]) == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize("network", ["mlp", "sequence"])
def test_drawn_tables_change_as_a_run_goes_and_are_recorded(tmp_path, monkeypatch, network):
    from poker_env.training import learner

    drawn, draw = [], learner.drawn_table
    monkeypatch.setattr(learner, "drawn_table", lambda *given: drawn.append(draw(*given)) or drawn[-1])
    settings = config("ppo", steps=1000, rollout=8, minibatch=512, draw_tables=True, network=network)
    agent = TrainedAgent(training.train(tmp_path, settings, num_players=9, stack_range=(50, 3000)))
    assert len(drawn) >= 12 and len({table.num_players for table in drawn}) > 3
    assert str(agent.trained_for).startswith("2 to 9 players, stacks of 5 to 300 bb, antes of 0 to 0.5 bb")
