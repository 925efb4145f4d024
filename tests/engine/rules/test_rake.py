"""The rake: a share of what was called, with a cap, and only after a flop."""

import random
from fractions import Fraction

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_engine.hand.state import uncalled_bet
from support import random_action

FOLD, CHECK, CALL = (pe.Action(kind) for kind in (pe.Kind.FOLD, pe.Kind.CHECK, pe.Kind.CALL))


def played(stacks, actions, hole=("AhAd", "KhKd", "QhQd"), **rake):
    deck = pe.make_deck(hole[: len(stacks)], "2c7d9hJs3s", seed=1)
    state = pe.new_hand(pe.TableConfig(**rake), stacks, 0, deck, check_invariants=True)
    for action in actions:
        pe.apply(state, pe.Action(pe.Kind.RAISE, action) if isinstance(action, int) else action)
    return state


@pytest.mark.parametrize(
    ("stacks", "actions", "options", "payouts"),
    [
        pytest.param([500, 500], [100, 300, FOLD], {}, [0, 400], id="no flop, no drop"),
        pytest.param([500, 500], [100, CALL, 200, FOLD], {}, [0, 390], id="never from an uncalled bet"),
        pytest.param([500, 500], [39, CALL, 10, FOLD], {}, [0, 85], id="rounded down"),
        pytest.param([500, 500], [500, CALL], {"rake_cap": 30}, [970, 0], id="an all-in sees a flop"),
        pytest.param([50, 50], [50, CALL], {"rake": 0.29}, [71, 0], id="a decimal share is exact"),
        pytest.param([45, 45], [45, CALL], {"rake": 1 / 3}, [60, 0], id="and so is a third"),
        pytest.param(
            [100, 400, 900], [100, 400, CALL], {"rake_cap": 30}, [290, 580, 0], id="pots share a cap"
        ),
        pytest.param([100, 900, 400], [100, 900, CALL], {}, [285, 1070, 0], id="an uncalled side pot"),
        pytest.param([10**12] * 2, [10**12, CALL], {"rake": 0.07}, [186 * 10**10, 0], id="the largest pot"),
    ],
)
def test_case(stacks, actions, options, payouts):
    assert pe.payouts(played(stacks, actions, **{"rake": 0.05} | options)) == payouts


def test_chips_and_rake_are_conserved_and_each_pot_pays_its_share():
    rng, raked = random.Random(0), 0
    for seed in range(600):
        share, cap = rng.choice(["0.025", "0.05", "0.29", "1"]), rng.choice([None, 0, 7, 10**9])
        config = pe.TableConfig(5, 10, *rng.choices([0, 3], k=2), rake=float(share), rake_cap=cap)
        stacks = [rng.randint(1, rng.choice([60, 600, 10**12])) for _ in range(rng.randint(2, 10))]
        state = pe.new_hand(config, stacks, 0, pe.shuffled_deck(seed))
        while not pe.is_terminal(state):
            pe.apply(state, random_action(pe.legal_actions(state), rng))
        pe.check_all_invariants(state)
        returned = (uncalled_bet(state) or (0, 0))[1]
        called, pots = state.pot - returned, pe.pots(state)
        rake = min(int(Fraction(share) * called), 10**13 if cap is None else cap) * bool(state.board)
        assert state.rake == rake == sum(pot.rake for pot in pots)
        assert sum(state.stacks) + sum(pe.payouts(state)) + rake == sum(stacks)
        for pot in pots:
            assert abs(pot.rake - Fraction(rake * (pot.amount - returned * (pot is pots[-1])), called)) < 1
        raked += rake > 0 and len(pots) > 1
    assert raked > 100


def test_a_rake_that_is_not_the_rules_breaks_an_invariant():
    state = played([500, 500], [500, CALL], rake=0.05)
    state._seats["payout"][0] = 1000
    with pytest.raises(pe.InvariantError, match="pot_correctness"):
        pe.check_pot_correctness(state)


def test_all_in_values_are_net_of_the_rake():
    rewards = []
    for options in ({}, {"rake": 0.05, "rake_cap": 30}):
        batch = poker_env.BatchEnv(50, seed=1, all_in_ev=True, **options)
        batch.reset(), batch.step([8] * 50)
        rewards.append(batch.step([1] * 50).rewards)
    assert rewards[1] + 100 == pytest.approx((rewards[0] + 100) * 1970 / 2000, abs=1e-3)


def test_a_raked_game_ends_when_one_player_is_left():
    result = poker_env.simulate(["call", "maniac"], 300, seed=1, episode="game", stack=100, rake=0.05)
    assert sum(result.wins) > 50 and sum(result.winnings) < 0


def test_a_raked_history_replays_as_it_was_played(tmp_path):
    options = {"rake": 0.05, "rake_cap": 30, "stack_range": (20, 400), "history": tmp_path / "raked.phhs"}
    result = poker_env.simulate(["random"] * 3, 100, seed=1, **options)
    hands = list(poker_env.read_hands(options["history"]))
    assert all(hand.as_recorded for hand in hands)
    assert sum(hand.rake for hand in hands) == -sum(result.winnings) > 0


def test_views_text_and_copies_keep_the_rake():
    state = played([500, 500], [100, CALL], rake=0.045, rake_cap=30)
    views = pe.player_data(state, 1), pe.simulation_data(state)
    assert pe.state_from(*views).config == pe.Hands.of([state]).state(0).config == state.config
    assert "4.5 percent of a pot that sees a flop, up to 30." in pe.describe(*views, pe.legal_actions(state))
    hands = pe.Hands.of([state])
    hands.apply([8]), hands.apply([0])
    assert hands.rewards == pytest.approx(np.array([[-10, 9.1]]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rake": 5}, "such as 0.05 for 5%, got 5"),
        ({"rake": -0.1}, "from 0 to 1"),
        ({"rake": float("nan")}, "rake must be finite"),
        ({"rake": "5%"}, "must be a number"),
        ({"rake": 0.05, "rake_cap": 2.5}, "rake_cap must be a whole number"),
        ({"rake": 0.05, "variant": "kuhn"}, "kuhn has none"),
    ],
)
def test_a_bad_rake_is_refused(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        poker_env.env(**options)


@pytest.mark.parametrize(
    "measure",
    [
        lambda **table: poker_env.exploitability("call", variant="leduc", **table),
        lambda **table: poker_env.local_best_response("call", 2, **table),
        lambda **table: poker_env.match(["call", "call"], 2, aivat=True, **table),
    ],
)
def test_what_needs_a_zero_sum_game_refuses_a_rake(measure):
    with pytest.raises(ValueError, match="zero-sum in chips, so it does not take rake"):
        measure(rake=0.05)
