import itertools

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_agents import critic_features, features
from poker_agents.neural.features import table_features
from poker_agents.neural.network import distinct_rows
from poker_engine.tables.hands import tables_of
from support import slow_action

LAYOUT = pe.ObservationLayout(2)
SHARE_BEATEN, SHARE_TIED, BUTTON = 59, 63, 85


def with_cards(holes, board):
    rows = np.repeat(poker_env.BatchEnv(1, seed=0).reset().observation, len(holes), axis=0)
    rows[:, LAYOUT["hole_cards"]] = 0
    rows[np.arange(len(holes))[:, None], LAYOUT["hole_cards"].start + np.asarray(holes)] = 1
    rows[:, LAYOUT["community_cards"].start + np.asarray(board)] = 1
    return rows


def boards():
    rng = np.random.default_rng(0)
    named = [
        "AsKsQsJsTs",
        "2h3h4h5h9c",
        "7c7d7h7s2c",
        "7c7d7h",
        "9d8d7d",
        "KcKdKh2h3h",
        "Ac2d3h4s",
        "2c5c9cJc",
    ]
    return [list(pe.parse_cards(text)) for text in named] + [
        rng.choice(52, size, replace=False).tolist() for size in (3, 4, 5) * 3
    ]


@pytest.mark.parametrize("board", boards(), ids=str)
def test_counting_by_classes_agrees_with_ranking_every_holding(board):
    holes = np.array(list(itertools.combinations(sorted(set(range(52)) - set(board)), 2)))
    ranks = np.array([pe.evaluate([*hole, *board]) for hole in holes.tolist()])
    sets = (1 << holes).sum(axis=1)
    possible = sets[:, None] & sets == 0
    beaten, tied = ((possible & wins(ranks[:, None], ranks)).sum(axis=1) for wins in (np.greater, np.equal))
    found = features(with_cards(holes, board), version=2)
    np.testing.assert_allclose(found[:, SHARE_TIED], tied / possible.sum(axis=1), atol=1e-6)
    np.testing.assert_allclose(found[:, SHARE_BEATEN], (2 * beaten + tied) / possible.sum(axis=1), atol=1e-6)


def test_a_row_does_not_depend_on_the_rows_beside_it():
    batch, agent = poker_env.BatchEnv(40, num_players=3, seed=2), poker_agents.TrainedAgent()
    step = batch.reset()
    for _ in range(7):
        step = batch.step(batch.actions(["call", "random", "call"]))
    order = np.repeat(np.random.default_rng(0).integers(40, size=60), 2)
    rows, masks = step.observation[order], step.action_mask[order]
    rows[1::4, LAYOUT["hole_cards"]] = rows[::-4, LAYOUT["hole_cards"]]
    assert np.array_equal(features(rows, version=2), np.vstack([features([row], version=2) for row in rows]))
    alone = [agent.action_probabilities([row], [mask])[0] for row, mask in zip(rows, masks, strict=True)]
    np.testing.assert_allclose(agent.action_probabilities(rows, masks), alone, atol=1e-5)


def test_equal_rows_are_found():
    rows = np.random.default_rng(0).integers(2, size=(3000, 9)).astype(np.float32)
    firsts, places = distinct_rows(rows)
    assert np.array_equal(rows[firsts][places], rows) and len(firsts) == len(np.unique(rows, axis=0))


def test_features_version_1_does_not_change():
    """Users' checkpoints depend on these values. Other features need a new version, beside this one."""
    batch, rows = poker_env.BatchEnv(32, num_players=4, seed=1, stack_range=(100, 900)), []
    step = batch.reset()
    for _ in range(40):
        rows.append(features(step.observation, version=1))
        step = batch.step(batch.actions(["call", "tight", "call", "maniac"]))
    means = np.vstack(rows).mean(axis=0, dtype=np.float64)
    assert means @ np.arange(1, 129) == pytest.approx(1942.3064, rel=1e-6)


def test_any_finite_values_are_safe_to_read():
    rng = np.random.default_rng(0)
    for density in (0.02, 0.1, 0.5, 1):
        rows = rng.random((200, LAYOUT.size)) * (rng.random((200, LAYOUT.size)) < density)
        assert features(rows, version=2).shape == (200, 128)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_other_values_are_refused(value):
    with pytest.raises(ValueError, match="finite and not negative"):
        features(np.full((1, LAYOUT.size), value), version=2)


@pytest.mark.parametrize(("variant", "states"), [("kuhn", 12), ("leduc", 288)])
def test_small_games_features_forget_only_the_suits(variant, states):
    hands, seen = pe.Hands.deal(2000, seed=0, variant=variant), []
    while len(hands := hands[~hands.done]):
        seen.append(features(hands.observation(), version=2))
        hands = hands.expand()[0]
    assert len(np.unique(np.vstack(seen), axis=0)) == states


@pytest.mark.parametrize("calls", [0, 3, 6, 9])
def test_the_critics_equity_is_near_the_exact_one(calls):
    hands = pe.Hands.deal(30, seed=1, num_players=3)
    for _ in range(calls):
        hands.apply(np.ones(30, int))
    exact = [
        pe.equity([pe.cards_str(hole) for hole in holes], board=board[board < 52]).equity[seat]
        for holes, board, seat in zip(hands.hole_cards, hands.board, hands.seat, strict=True)
    ]
    errors = (critic_features(hands)[:, 0] + 2) / 4 - exact
    assert np.abs(errors).mean() < 0.08 and abs(errors.mean()) < 0.03


def test_version_2_tells_a_seat_its_position_and_version_1_does_not():
    hands, seen = pe.Hands.deal(1, seed=1, num_players=4), []
    for _ in range(4):  # under the gun, the button, and the blinds
        seen.append(hands.observation()[0])
        hands.apply([1])
    assert features(seen, version=2)[:, BUTTON : BUTTON + 3].tolist() == np.eye(4)[:, 1:].tolist()
    assert features(seen, version=1)[:, BUTTON : BUTTON + 3].tolist() == [[1, 0, 0]] * 4


@pytest.mark.parametrize(("version", "deepest"), [(2, None), (2, 10**7), (3, None), (3, 10**4)])
def test_records_and_flat_observations_give_the_same_features(version, deepest):
    options = {"num_players": 7, "ante": 1, "stack_range": (20, deepest)} if deepest else {}
    hands, rng = pe.Hands.deal(200, seed=1, **options), np.random.default_rng(0)
    while len(hands := hands[~hands.done]):
        from_records = table_features(tables_of(hands), np.arange(len(hands)), version)
        np.testing.assert_allclose(from_records, features(hands.observation(), version), atol=1e-3)
        hands.apply(slow_action(hands.action_mask(), rng))


def test_the_version_has_no_default_that_could_differ_from_a_stored_networks():
    with pytest.raises(TypeError, match="version"):
        features(np.zeros((1, LAYOUT.size), np.float32))
