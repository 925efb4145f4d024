"""The algorithm `range-gradient`, and the network `towers`."""

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Checkpoint, TrainedAgent, features
from poker_env import training
from small_runs import small_config, stop_after
from support import slow_action

torch = pytest.importorskip("torch")


def config(**settings):
    small = {"steps": 600, "traversals": 2, "hidden": (16,), "eval_hands": 0, "exact_points": 0, "threads": 1}
    return training.TrainConfig(algorithm="range-gradient", **small | settings)


def cards_in(card_set):
    return [card for card in range(52) if int(card_set) >> (16 * (card & 3) + (card >> 2)) & 1]


def dealt(count, seed=0, **table):
    from poker_env.training.range_gradient.deals import deal

    options = pe.TableOptions(**table)
    return deal(options, count, lambda rng: options, np.random.default_rng(seed))


def root_values(deals, seed, likes):
    """`[deals, seats, holdings]`, where each holding likes the actions as `likes(tables)` says."""
    from poker_env.training.range_gradient.trees import Decisions, grow
    from poker_env.training.range_gradient.values import Weights, output_gradients

    def policy(tables, _):
        chances = likes(tables) * tables.masks(tables.all_rows())[..., None] * np.ones(deals.weights.shape[1])
        return np.zeros((len(tables), 1)), np.float32(chances / chances.sum(axis=1, keepdims=True))

    decisions, trees = grow(deals, policy, np.random.default_rng(seed))
    values = []
    for number, (nodes, rows, _) in enumerate(trees):
        part = Decisions(*(column[rows] for column in decisions))
        matchups = deals.matchups(number, np.random.default_rng(seed))
        outputs = np.zeros((2, *part.policy.shape), np.float32)
        values.append(output_gradients(nodes, matchups, part, outputs, Weights(0, 0, 0))[1])
    return np.array(values)


def test_the_weighted_holdings_stand_for_any_two_cards():
    deals = dealt(300)
    holdings = np.array([cards_in(each) for each in deals.holdings.ravel()])
    pairs = holdings[:, 0] // 4 == holdings[:, 1] // 4
    assert pairs.mean() > 0.07 and deals.weights.ravel() @ pairs / 300 == pytest.approx(1 / 17, abs=0.004)
    assert not (deals.holdings & deals.boards[:, -1:]).any()


@pytest.mark.parametrize(("street", "error"), [(0, 0.03), (1, 0.02), (2, 1e-6), (3, 1e-6)])
def test_matchups_have_the_engines_equities(street, error):
    deals, rng = dealt(1), np.random.default_rng(0)
    matchups = np.mean([deals.matchups(0, rng) for _ in range(32)], axis=0)
    board = cards_in(deals.boards[0, street])
    errors = []
    for mine in range(20):
        hands = [cards_in(each) for each in deals.holdings[0, [mine, mine + 40]]]
        assert matchups[mine + 40, 0, mine] == (len({*hands[0], *hands[1]}) == 4)
        if matchups[mine + 40, 0, mine]:
            exact = pe.equity([pe.cards_str(hand) for hand in hands], board=board, exact=True).equity[0]
            errors.append(matchups[mine + 40, 1 + street, mine] - exact)
    assert len(errors) > 10 and np.abs(errors).mean() < error


def test_push_fold_values_are_those_of_the_plain_formula():
    deals = dealt(1, push_fold=True, stack=100)
    plays = np.random.default_rng(1).uniform(0.1, 0.9, deals.weights.shape[1])
    actions = pe.TableOptions(push_fold=True, stack=100).num_actions
    likes = np.vstack([1 - plays, *[plays] * (actions - 1)])
    matchups = deals.matchups(0, np.random.default_rng(0))
    theirs = deals.weights[0] * matchups[:, 0].T
    theirs /= theirs.sum(axis=1, keepdims=True)
    called = (theirs * plays * (20 * matchups[:, 1].T - 10)).sum(axis=1)
    small_blind = plays * (called + theirs @ (1 - plays)) - (1 - plays) / 2
    big_blind = theirs @ (1 - plays) / 2 + plays * called - (1 - plays) * (theirs @ plays)

    def either(tables):
        shoves = tables.hands["actions_played"] == 0
        return likes * np.where(shoves[:, None], np.arange(actions) != 1, np.arange(actions) < 2)[..., None]

    first = int(deals.tables.hands["to_act"][0])
    values = root_values(deals, 0, either)[0]
    assert values[[first, 1 - first]] == pytest.approx(np.array([small_blind, big_blind]), abs=1e-3)


@pytest.mark.parametrize("table", [{"stack": 100}, {"num_players": 3, "stack": (60, 200, 100), "ante": 1}])
def test_sampled_trees_give_on_average_what_playing_gives(table):
    hands, rng = pe.Hands.deal(100_000, seed=0, **table), np.random.default_rng(0)
    first, won = hands.seat.copy(), 0.0
    while len(hands):
        hands.apply((rng.random(hands.action_mask().shape) * hands.action_mask()).argmax(axis=1))
        won += hands.rewards[hands.done, first[hands.done]].sum() / 100_000
        hands, first = hands[~hands.done], first[~hands.done]
    deals = dealt(400, **table)
    values = root_values(deals, 0, lambda tables: 1)[np.arange(400), deals.tables.hands["to_act"]]
    assert (values * deals.weights).sum(axis=1).mean() == pytest.approx(won, abs=0.12)


@pytest.mark.parametrize(
    "table",
    [
        {"variant": "flop"},
        {"variant": "limit", "num_players": 3},
        {"num_players": 4, "stack_range": (5, 200), "ante": 1, "straddle": 20},
    ],
)
def test_it_trains_at_every_kind_of_table_and_its_policy_plays_there(tmp_path, table):
    reports = []
    policy = training.train(tmp_path, config(), on_report=reports.append, **table)
    assert reports[-1].steps >= 600 and reports[-1].losses["gradient_norm"] > 0
    seats = [policy] * table.get("num_players", 2)
    assert sum(poker_env.match(seats, 12, seed=0, **table).bb_per_100) == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
def test_it_comes_close_to_solving_push_fold(tmp_path):
    table = {"push_fold": True, "stack": 100}
    policy = training.train(tmp_path, config(steps=1600, traversals=4, learning_rate=0.004), **table)
    assert poker_env.exploitability(policy, **table).exploitability < 0.02


def test_a_seed_repeats_a_run_on_two_threads(tmp_path):
    def weights(name, seed):
        settings = config(seed=seed, steps=3000, traversals=16, threads=2, draw_tables=True)
        policy = training.train(tmp_path / name, settings, num_players=10)
        return Checkpoint.load(policy).tensors["policy.cards.0.weight"]

    first = weights("a", 1)
    assert np.array_equal(first, weights("b", 1)) and not np.array_equal(first, weights("c", 2))


def test_a_run_resumes_with_its_optimiser(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        training.train(tmp_path, config(steps=10**5, save_seconds=0), on_report=stop_after(6))
    before = Checkpoint.load(tmp_path / "resume.safetensors").tensors
    with pytest.raises(KeyboardInterrupt):
        training.resume(tmp_path, on_report=stop_after(7))
    after = Checkpoint.load(tmp_path / "resume.safetensors")
    assert after.tensors["soap.0.step"] == 7
    assert np.array_equal(before["soap.0.left_axes"], after.tensors["soap.0.left_axes"])

    del after.tensors["soap.0.left"]
    after.save(tmp_path / "resume.safetensors")
    with pytest.raises(ValueError, match="optimiser does not fit"):
        training.resume(tmp_path)


def test_ppo_and_range_gradient_start_from_each_other(tmp_path):
    first = training.train(tmp_path / "a", config())
    still = {"steps": 1, "learning_rate": 1e-9}
    second = training.train(tmp_path / "b", small_config(network="towers", **still), start_from=first.parent)
    third = training.train(tmp_path / "c", config(**still), start_from=second)
    weights = [Checkpoint.load(path).tensors["policy.public.0.weight"] for path in (first, second, third)]
    assert np.allclose(weights[0], weights[1:], atol=1e-6)


def test_towers_plays_in_numpy_as_it_does_in_torch(tmp_path):
    from poker_agents.neural.modules import load_weights
    from poker_agents.neural.torch_networks import TowersModule

    policy, module = training.train(tmp_path, config(learning_rate=0.01)), TowersModule((188, 16, 9))
    load_weights(module, "policy", Checkpoint.load(policy).tensors)
    hands, rng = pe.Hands.deal(50, seed=0, num_players=4), np.random.default_rng(0)
    while len(hands := hands[~hands.done]):
        seen, masks = hands.observation(), hands.action_mask()
        logits = module(torch.from_numpy(features(seen, 3))).detach()
        expected = logits.masked_fill(torch.from_numpy(masks == 0), -np.inf).softmax(dim=1).numpy()
        assert TrainedAgent(policy).action_probabilities(seen, masks) == pytest.approx(expected, abs=1e-5)
        hands.apply(slow_action(masks, rng))


def test_soap_steps_equally_far_in_directions_whose_gradients_differ_a_hundredfold():
    from poker_agents.neural.soap import Soap

    torch.manual_seed(0)
    slanted = torch.linalg.qr(torch.randn(6, 6))[0] @ torch.diag(torch.logspace(0, -2, 6))
    weight, steps = torch.zeros(6, 30), []
    optimiser = Soap([{"params": [weight], "lr": 1.0}])
    for _ in range(800):
        weight.zero_().grad = slanted @ torch.randn(6, 30)
        optimiser.step()
        steps.append(weight.clone())
    spreads = torch.linalg.svdvals(torch.hstack(steps[-100:]))
    assert spreads[0] / spreads[-1] < 3


def test_soap_finds_its_axes_in_float64(monkeypatch):
    """In float32, `eigh` fails to converge on some matrices of low rank, which depends on the library."""
    from poker_agents.neural.soap import Soap

    given, eigh, weight = [], torch.linalg.eigh, torch.zeros(6, 30)
    monkeypatch.setattr(torch.linalg, "eigh", lambda matrix: given.append(matrix.dtype) or eigh(matrix))
    optimiser, weight.grad = Soap([{"params": [weight], "lr": 1.0}]), torch.ones(6, 30)
    for _ in range(6):
        optimiser.step()
    assert given == [torch.float64] * 2 and weight.isfinite().all()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--network mlp", "needs the network towers"),
        ("--observation tokens", "needs the observation 'features'"),
        ("--variant leduc", "towers is for hold'em"),
        ("--against tight", "only by self-play"),
        ("--rake 5%", "does not take rake"),
        ("--tables 64", "range-gradient has no setting 'tables'"),
        ("--traversals 1e9", "traversals=1000000000"),
    ],
)
def test_what_it_cannot_do_is_refused_before_anything_is_written(poker, tmp_path, flags, cause):
    given = "--algorithm", "range-gradient", "--out", tmp_path / "run", *flags.split()
    assert cause in poker("train", *given, status=2) and not (tmp_path / "run").exists()
