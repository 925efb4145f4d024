import pickle

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents import Search, ValueNetworks
from poker_agents.solving.nodes import equities
from poker_agents.solving.value_layers import scale
from poker_agents.solving.value_networks import STREET_ENDS
from poker_env import Leaves, sample_leaves, spot_values
from poker_env.solving import value_training
from poker_env.solving.value_data import TREE


def test_the_shipped_network_is_far_closer_than_checking_down():
    leaves = sample_leaves(10, seed=5)
    solved = spot_values(leaves, tree=TREE, iterations=30, cards=24, seed=1)
    network, checked_down = (
        ((np.abs(model(leaves) - solved) * leaves.ranges).sum(axis=2) / leaves.pots[:, None]).mean()
        for model in (ValueNetworks(), ValueNetworks.of({}))
    )
    assert network < 0.7 * checked_down


@pytest.mark.parametrize("board", ["Kh8h3d", "Kh8h3d5c"])
def test_with_no_chips_behind_a_value_is_the_equity_at_any_stakes(board):
    spot = pe.Spot(board, ("20%", "QQ-22, AQs"), 400, 1)
    leaves = Leaves([spot.board], [400], [0], spot.weights[None], deal=False, big_blind=50)
    exact, held = 8 * equities("no-limit", spot.board, spot.weights) - 4, spot.weights > 0
    assert pickle.loads(pickle.dumps(ValueNetworks()))(leaves)[0][held] == pytest.approx(exact[held], abs=0.1)


@pytest.mark.parametrize(
    ("until", "deal", "cards"), [("flop", False, 0), ("turn", True, 4), ("river", False, 4)]
)
def test_a_seed_repeats_sampled_leaves(until, deal, cards):
    one, other = (sample_leaves(3, until, deal=deal, seed=1) for _ in range(2))
    assert one.boards.shape == (3, cards) and one.deal == deal and np.array_equal(one.ranges, other.ranges)
    assert one.ranges.sum(axis=2) == pytest.approx(1) and (one.stacks > 0).all()


def test_networks_refuse_leaves_after_the_deal_and_other_files(tmp_path):
    turn = {"spot": pe.Spot("Kh8h3h5c", ("AA", "KK"), 100, 100), "until": "river"}
    with pytest.raises(ValueError, match="pass deal=False"):
        poker_env.solve(**turn, leaf_values="trained", deal=True)
    poker_env.solve(variant="kuhn").save(tmp_path / "kuhn")
    with pytest.raises(ValueError, match="has no value networks"):
        poker_env.solve(**turn, leaf_values=tmp_path / "kuhn")


@pytest.mark.slow
def test_training_carries_on_and_solves_only_what_is_missing(tmp_path, monkeypatch, poker):
    pytest.importorskip("torch")
    monkeypatch.setattr(value_training, "_BOARDS_A_FILE", 2)

    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    settings, path = {"boards": (4, 0, 0), "epochs": 2, "threads": 1}, tmp_path / "a" / "values.safetensors"
    with pytest.raises(KeyboardInterrupt):
        poker_env.train_values(path.parent, progress=interrupt, **settings)
    first = (path.parent / "turn-00000.safetensors").stat().st_mtime_ns
    resumed, whole = (poker_env.train_values(tmp_path / name, **settings).tensors for name in "ab")
    assert all(np.array_equal(resumed[name], whole[name]) for name in whole)
    with pytest.raises(ValueError, match="no network for the end of the flop"):
        Search(streets=["flop"], values=path)

    assert str(path) in poker("train-values", "--out", path.parent, "--boards", 6, 2, 0, "--epochs", 2)
    assert (path.parent / "turn-00000.safetensors").stat().st_mtime_ns == first
    assert not np.array_equal(ValueNetworks(path).tensors["turn.leaf.3.weight"], whole["turn.leaf.3.weight"])
    spot = pe.Spot("Kh8h3d", ("AA, 76s", "KK"), 100, 100)
    assert poker_env.solve(spot=spot, until="turn", leaf_values=path, iterations=2).until is pe.Street.TURN


@pytest.mark.parametrize("until", ["flop", "turn", "river"])
def test_the_compiled_pass_is_the_one_that_is_fitted(until):
    torch = pytest.importorskip("torch")
    from poker_env.solving.value_fitting import corrections

    networks, leaves = ValueNetworks(), sample_leaves(5, until, seed=2)
    board, depths = tuple(leaves.boards[0].tolist()), np.array([0.3, 0, 2, 9, 40], np.float32)
    buckets, answer = networks.by_bucket(board, depths)
    ranges = buckets.sums(leaves.ranges)
    equities, weights = buckets.equities(ranges), networks.weights(STREET_ENDS[len(board)])
    given = (torch.tensor(each[None]) for each in (buckets.features, ranges, equities, depths))
    added = corrections({name: torch.tensor(each) for name, each in weights.items()}, *given)[0].numpy()
    deep = depths[:, None, None]
    assert answer(ranges)[0] == pytest.approx(
        (equities + scale(deep) * added).clip(-deep, 1 + deep), abs=1e-4
    )


def test_a_solve_by_buckets_is_that_by_hands_and_a_subclass_is_still_asked():
    class Counted(ValueNetworks):
        asked = 0

        def __call__(self, leaves):
            self.asked += 1
            return super().__call__(leaves)

    game = {
        "spot": pe.Spot("Kh8h3d5c", ("30%", "20%"), 100, 400),
        "tree": pe.BetTree([0.75]),
        "until": "river",
    }
    counted = Counted()
    quick, plain = (
        poker_env.solve(**game, leaf_values=model, deal=False, iterations=60)
        for model in (ValueNetworks(), counted)
    )
    assert counted.asked == 60 and quick.values == pytest.approx(plain.values, abs=0.02)
