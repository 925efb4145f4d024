"""The rules of the fixed-limit variants, of spots, and their observations."""

import dataclasses
import itertools
import json
from collections import Counter

import numpy as np
import pytest

import poker_engine as pe
from poker_engine.observations.layout import all_layouts
from support import SPOT, TABLES, action, hand, slow_action

LIMIT = pe.TableConfig(5, 10, variant="limit")


def small(variant, holes, board, *actions):
    state = pe.TableOptions(variant=variant).new_hand(0, pe.make_deck(holes, board, variant=variant, seed=0))
    for text in actions:
        pe.apply(state, action(text))
    return state


def net(state):
    return np.subtract(pe.payouts(state), state.committed).tolist()


def raises_by_round(config, stacks):
    """The totals that are raised to in each round, when everyone raises whenever they may."""
    state, totals = hand(stacks, config=config), {}
    while not pe.is_terminal(state):
        legal = pe.legal_actions(state)
        assert legal.min_raise_to == legal.max_raise_to
        totals.setdefault(state.street, []).extend([legal.min_raise_to] * legal.can_raise)
        pe.apply(state, pe.menu(state)[2 if legal.can_raise else 1])
    return list(totals.values())


def test_bets_and_caps():
    assert raises_by_round(LIMIT, [1000] * 3) == [
        [20, 30, 40],
        [10, 20, 30, 40],
        [20, 40, 60, 80],
        [20, 40, 60, 80],
    ]
    assert raises_by_round(pe.TableConfig(variant="flop"), [1000] * 2) == [[200, 300, 400], [100, 200, 300]]
    assert raises_by_round(pe.TableConfig(variant="leduc"), [100] * 2) == [[2, 4], [4, 8]]
    assert raises_by_round(pe.TableConfig(variant="kuhn"), [100] * 2) == [[1]]


def test_in_limit_half_a_bet_reopens_the_betting_and_counts_to_the_cap():
    for short, reopens in ((14, False), (15, True)):
        state = hand(
            [1000, 1000, 10 + short], "call", "call", "check", "raise 10", f"raise {short}", config=LIMIT
        )
        assert pe.legal_actions(state).min_raise_to == short + 10
        assert pe.legal_actions(state.child(action("call"))).can_raise == reopens
        for total in (short + 10, short + 20):
            pe.apply(state, pe.Action(pe.Kind.RAISE, total))
        assert pe.legal_actions(state).can_raise != reopens


def test_without_blinds_the_player_off_the_button_opens_every_round():
    state = small("leduc", ["Ks", "Jh"], "Js")
    assert (state.to_act, state.pot, state.current_bet, state.board) == (1, 2, 0, [])
    state = small("leduc", ["Ks", "Jh"], "Js", "check", "check")
    assert (state.to_act, pe.cards_str(state.board), pe.cards_str(state.hole(0))) == (1, "Js", "Ks")


@pytest.mark.parametrize(
    ("holes", "board", "result"),
    [(["Ks", "Jh"], "Js", [-1, 1]), (["Qs", "Jh"], "Ks", [1, -1]), (["Qs", "Qh"], "Js", [0, 0])],
)
def test_in_leduc_a_pair_wins_and_then_the_higher_card(holes, board, result):
    assert net(small("leduc", holes, board, *["check"] * 4)) == result


def test_flop_holdem_is_decided_by_five_cards():
    state = small("flop", ["AsKs", "2c2d"], "Qs7s3h", "call", "check", "check", "check")
    assert net(state) == [-100, 100] and state.street is pe.Street.FLOP
    assert len(pe.events(state)[0].board) == 3


@pytest.mark.parametrize(("variant", "states"), [("kuhn", 12), ("leduc", 936)])
def test_the_information_states_of_the_small_games(variant, states):
    table = pe.TableOptions(variant=variant)
    decks = itertools.permutations(table.config.rules.deck)
    first = {deck[:3]: deck for deck in decks}.values()
    hands = pe.Hands.of([table.new_hand(button, deck) for deck in first for button in (0, 1)])
    seen = set()
    while len(hands):
        seen |= set(zip(hands.info_keys().tolist(), map(bytes, hands.observation()), strict=True))
        hands = hands.expand()[0]
        hands = hands[~hands.done]
    assert len(seen) == len(dict(seen)) == len({vector for _, vector in seen}) == states


@pytest.mark.parametrize("name", ["limit", "flop"])
def test_a_limit_observation_forgets_nothing(name):
    """Every betting line from one deal: as many vectors as keys."""
    hands, rng, seen = pe.Hands.deal(1, seed=2, **TABLES[name]), np.random.default_rng(0), set()
    while len(hands):
        observations = hands.observation()
        assert (observations <= hands.options.layout.high).all()
        seen |= set(zip(hands.info_keys().tolist(), map(bytes, observations), strict=True))
        hands = hands.expand()[0]
        hands = hands[rng.permutation(np.flatnonzero(~hands.done))[:2000]]
    assert len(seen) == len(dict(seen)) == len({vector for _, vector in seen}) > 50


def test_a_limit_observation_tells_the_turn_from_the_flop():
    line = "call", "check", "check", "check"
    one, other = (
        hand([100] * 2, *line, config=LIMIT, deck=pe.make_deck(["AsAh", "QcQd"], board))
        for board in ("Kc7d2h3s", "Kc7d3s2h")
    )
    assert np.array_equal(pe.observe(one)[:189], pe.observe(other)[:189])
    assert not np.array_equal(pe.observe(one), pe.observe(other))


def test_no_two_layouts_share_a_size():
    assert all(pe.ObservationLayout.of_size(layout.size) == layout for layout in all_layouts())


@pytest.mark.parametrize("variant", ["kuhn", "leduc"])
def test_a_short_deck_is_dealt_evenly(variant):
    hands = pe.Hands.deal(12_000, seed=1, variant=variant)
    size = len(hands.options.config.rules.deck)
    deals = Counter(map(bytes, hands.hole_cards[:, :, 0]))
    assert len(deals) == size * (size - 1)
    assert list(deals.values()) == pytest.approx([12_000 / len(deals)] * len(deals), rel=0.2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"variant": "omaha"}, "variant must be one of"),
        ({"variant": "kuhn", "num_players": 3}, "num_players does not apply to the variant 'kuhn'"),
        ({"variant": "kuhn", "stack": 1000}, "stack does not apply"),
        ({"variant": "leduc", "big_blind": 10}, "big_blind does not apply"),
        ({"variant": "leduc", "episode": "game"}, "game"),
        ({"variant": "flop", "ante": 5}, "ante does not apply"),
        ({"variant": "limit", "bet_sizes": (1.0,)}, "bet_sizes does not apply"),
        ({"variant": "limit", "push_fold": True}, "push_fold does not apply"),
        ({"variant": "limit", "spot": SPOT}, "spot does not apply"),
        ({"spot": SPOT, "num_players": 3}, "num_players does not apply to a spot"),
        ({"spot": SPOT, "stack": 50}, "stack does not apply to a spot"),
        ({"spot": "Ks9d5c"}, "spot must be of type Spot"),
        ({"straddle": 20}, "three players"),
        ({"straddle": 10, "num_players": 3}, "more than big_blind"),
        ({"rebuy": True, "stack": 10}, "more than the forced bets"),
    ],
)
def test_an_option_that_makes_no_sense_is_refused_by_name(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        pe.TableOptions.from_keywords(options)


@pytest.mark.parametrize("options", TABLES.values(), ids=TABLES)
def test_options_survive_json(options):
    table = pe.TableOptions(**options)
    assert pe.TableOptions.from_keywords(json.loads(json.dumps(table.as_dict()))) == table


def test_a_spot_starts_with_its_pot_and_stacks():
    hands, rng = pe.Hands.deal(200, seed=1, spot=SPOT), np.random.default_rng(0)
    state = hands.state(0)
    assert (state.street, state.pot, tuple(state.board)) == (pe.Street.TURN, 201, SPOT.board)
    assert state.to_act != state.button and state.committed[state.to_act] == 101
    assert (state.stacks[state.to_act], state.stacks[state.button]) == (900, 900)
    while not hands.done.all():
        hands.apply(slow_action(hands.action_mask(), rng))
    assert not hands.rewards.sum(axis=1).round(9).any()


def test_a_spot_can_be_varied_and_compares_by_what_it_deals():
    assert dataclasses.replace(SPOT, pot=300) == pe.Spot(SPOT.board, SPOT.weights, 300, 900) != SPOT
    weighted = pe.Spot("Ks9d5c", (np.ones(1326), "AA"), 10, 10)
    assert pe.Spot(**weighted.as_dict()) == weighted
    assert dataclasses.replace(weighted, board="2c3c4c") == pe.Spot("2c3c4c", ("random", "AA"), 10, 10)


def shares(hands, seats, *wanted):
    held = Counter(
        pe.cards_str(sorted(cards, reverse=True)) for cards in hands.hole_cards[np.arange(len(hands)), seats]
    )
    assert held.keys() == set(wanted)
    return [held[cards] / len(hands) for cards in wanted]


def test_a_spot_deals_each_pair_of_hands_by_the_product_of_their_weights():
    spot = pe.Spot("Ks9d5c", ("AsAh, QsQh:0.5, KsKh", "AsAd, JsJh:0.25"), 100, 100)
    hands = pe.Hands.deal(20_000, seed=1, spot=spot)
    # The pairs that do not clash weigh 0.25 (AA, JJ), 0.5 (QQ, AA) and 0.125 (QQ, JJ).
    assert shares(hands, hands.seat, "As Ah", "Qs Qh") == pytest.approx([2 / 7, 5 / 7], abs=0.01)
    assert shares(hands, 1 - hands.seat, "As Ad", "Js Jh") == pytest.approx([4 / 7, 3 / 7], abs=0.01)
    queens = hands[hands.hole_cards[np.arange(len(hands)), hands.seat, 0] >> 2 == 10].resample(2)
    assert shares(queens, 1 - queens.seat, "As Ad", "Js Jh") == pytest.approx([0.8, 0.2], abs=0.015)


def test_a_range_that_is_nearly_all_blocked_is_still_dealt():
    hands = pe.Hands.deal(50, seed=1, spot=pe.Spot("Ks9d5c", ("AsAh", "AsAd, JsJh:0.000001"), 100, 100))
    assert shares(hands, 1 - hands.seat, "Js Jh") == [1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("Ks9d", ("AA", "AA"), 100, 100), "3, 4 or 5"),
        (("Ks9d5c", ("AA",), 100, 100), "two ranges"),
        (("Ks9d5c", ("KsKh", "AA"), 100, 100), "first to act has no hand"),
        (("Ks9d5c", ("AsAh", "AsAd"), 100, 100), "same cards"),
        (("Ks9d5c", ("AA", "AA"), 0, 100), "pot"),
        (("Ks9d5c", ("AA", "AA"), 100, 0), "stack"),
    ],
)
def test_a_bad_spot_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pe.Spot(*arguments)
