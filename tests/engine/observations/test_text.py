import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import poker_engine as pe
import poker_env
from poker_agents import parse_action
from poker_engine.observations.text import MAX_TEXT_LENGTH, TEXT_CHARACTERS, describe
from support import hand, new_hands, play_out, raise_to, stacked_deck

VARIANTS = ["no-limit", "limit", "flop", "leduc", "kuhn"]


def text(state, seat=None):
    player = pe.player_data(state, state.to_act if seat is None else seat)
    return describe(player, pe.simulation_data(state), pe.legal_actions(state))


def three_way(*actions):
    deck = stacked_deck(["AhKd", "7c2d", "9h9c"], "Ks9d5c2h7s", 0)
    return hand([1000, 1000, 300], "raise 30", "fold", "call", *actions, deck=deck)


def test_the_wording_of_a_turn():
    assert (
        text(three_way("raise 40"))
        == """\
No-limit Texas hold'em. Blinds 5/10.
You are Seat 0 (button).
Your cards: Ah Kd (a pair of kings)
Board: Ks 9d 5c
Pot: 105

Players:
- Seat 1 (small blind): stack 995, has put in 5, folded
- Seat 2 (big blind): stack 230, has put in 70 (40 this round)
- Seat 0 (button), you: stack 970, has put in 30

Preflop:
- You raise to 30
- Seat 1 (small blind) folds
- Seat 2 (big blind) calls 20
Flop (Ks 9d 5c):
- Seat 2 (big blind) bets 40

It is your turn. Legal actions:
- fold
- call (costs 40)
- raise to 80 (or any total for this round from 80 to 970)
- all-in (raise to 970)"""
    )


def test_a_seat_that_is_not_to_act_is_told_who_is():
    state = three_way()
    assert text(state, 1).endswith("no action yet\n\nIt is not your turn: Seat 2 (big blind) is to act.")
    assert describe(pe.player_data(state, 1), pe.simulation_data(state)) == text(state, 1)
    with pytest.raises(TypeError, match="legal_actions must be given"):
        describe(pe.player_data(state, 2), pe.simulation_data(state))


def test_a_finished_hand_shows_the_showdown_and_no_folded_cards():
    seen = text(three_way("raise 270", "call"), 0)
    assert "7c" not in seen and seen.endswith("""\
- Seat 2 (big blind) bets 270, all-in
- You call 270
Turn (Ks 9d 5c 2h): no betting
River (Ks 9d 5c 2h 7s): no betting

The hand is over.
- Seat 2 (big blind) shows 9h 9c (three of a kind, nines)
- You show Ah Kd (a pair of kings)
- Seat 1 (small blind) loses 5
- Seat 2 (big blind) wins 305
- You lose 300""")
    assert "9h" not in text(three_way("raise 40", "fold"), 0)


@pytest.mark.parametrize(
    ("stacks", "positions"),
    [
        ([50] * 2, "big blind|button and small blind"),
        ([50, 0, 50, 50, 50], "small blind|big blind|under the gun|button"),
        ([50] * 6, "small blind|big blind|under the gun|hijack|cutoff|button"),
        ([50] * 8, "small blind|big blind|under the gun|under the gun plus 1|lojack|hijack|cutoff|button"),
    ],
)
def test_positions(stacks, positions):
    assert re.findall(r"(?m)^- Seat \d \((.*?)\)", text(hand(stacks))) == positions.split("|")


def test_a_seat_with_no_chips_is_out_of_the_game():
    seen = text(hand([50, 0, 50]), 1)
    assert "You are Seat 1, and out of the game.\nPot: 15" in seen and "Your cards" not in seen


def test_leduc_states_its_rules():
    state = pe.TableOptions(variant="leduc").new_hand(deck=pe.parse_cards("KsJhQsKhJsQh"))
    for action in (raise_to(2), pe.Action(pe.Kind.CALL)):
        pe.apply(state, action)
    assert (
        text(state)
        == """\
Leduc poker: one card each, and then one on the board. A pair wins, and else the higher card. \
Deck: Jh Js Qh Qs Kh Ks. No blinds. Ante 1. Size of a bet or raise, by round: 2, 4. \
Most bets and raises, by round: 2, 2.
You are Seat 1 (first to act).
Your card: Ks
Board: Qs
Pot: 6

Players:
- Seat 1 (first to act), you: stack @, has put in 3
- Seat 0 (button): stack @, has put in 3

Round 1:
- You bet 2
- Seat 0 (button) calls 2
Round 2 (Qs): no action yet

It is your turn. Legal actions:
- check
- bet 4""".replace("@", str(state.stacks[0]))
    )


def test_a_spot_starts_on_its_street():
    spot = pe.Spot(board="Ks9d5c2h", ranges=("AA", "QQ"), pot=200, stack=900)
    seen = text(pe.TableOptions(spot=spot).new_hand())
    assert "No blinds. Ante 100. The betting starts on the turn." in seen and "Pot: 200" in seen
    assert "Preflop" not in seen and "Turn (Ks 9d 5c 2h): no action yet" in seen


TABLES = [
    *({"variant": variant} for variant in VARIANTS),
    {"variant": "limit", "num_players": 4, "stack": [25, 60, 200, 7]},
    {"num_players": 5, "ante": 1, "big_blind_ante": 10, "straddle": 20},
    {"push_fold": True, "stack": [40, 100]},
    {"num_players": 3, "episode": "game", "add_blind": 5, "stack": 60, "max_hands": 20},
    {"num_players": 3, "episode": "session", "max_hands": 5},
]


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_every_action_on_offer_is_legal_when_said_back(table):
    env, rng = poker_env.env(**table, observation="text"), random.Random(1)
    for seed in range(12):
        env.reset(seed=seed)
        for who in env.agent_iter():
            assert env.observation_space(who).contains(env.observe(who))
            public, legal = env.simulation_data(), env.legal_actions()
            views = [describe(env.player_data(agent), public, legal) for agent in env.possible_agents]
            assert set("".join(views)) <= set(TEXT_CHARACTERS)
            if any(env.last(False)[2:4]):
                env.step(None)
                continue
            (turn,) = (view for view in views if "It is your turn" in view)
            offers = turn.split("Legal actions:\n")[1]
            actions = [parse_action(offer, public, legal) for offer in offers.splitlines()]
            assert {action.kind for action in actions} | {pe.Kind.FOLD} == {
                kind for kind in pe.Kind if legal.allows(pe.Action(kind, legal.max_raise_to))
            }
            env.step(rng.choice(actions))


def assert_nothing_hidden_shows(state, seed):
    for seat in range(state.num_seats):
        if not pe.is_terminal(state) and not state.out[seat]:
            assert text(pe.resample(state, seat, seed), seat) == text(state, seat)
        shown = [other for other in range(state.num_seats) if not state.folded[other]]
        known = [seat, *shown] if state.outcome is pe.Outcome.SHOWDOWN else [seat]
        cards = re.findall(r"\b[2-9TJQKA][cdhs]\b", text(state, seat).partition("\n")[2])
        assert set(map(pe.parse_card, cards)) == {*state.board, *(c for s in known for c in state.hole(s))}


@settings(max_examples=15)
@given(new_hands(), st.integers(0, 1000))
def test_no_text_depends_on_a_hidden_card(state, seed):
    play_out(state, seed, lambda state: assert_nothing_hidden_shows(state, seed))


@pytest.mark.parametrize("variant", VARIANTS[1:])
def test_no_text_depends_on_a_hidden_card_in_any_variant(variant):
    hands = pe.Hands.deal(20, seed=1, variant=variant)
    for row in range(len(hands)):
        play_out(hands.state(row), row, lambda state, row=row: assert_nothing_hidden_shows(state, row))


def test_the_longest_hand_fits_the_length_limit():
    state = hand([10**12] * 10, config=pe.TableConfig(10**9, 10**9, 10**9, 10**9))
    for _ in range(600):
        pe.apply(state, raise_to(pe.legal_actions(state).min_raise_to))
    lines = text(state).splitlines()
    assert "(The first 400 actions are left out.)" in lines
    actions = [line for line in lines if " raises to " in line or "You raise" in line]
    assert len(actions) == 200 and max(map(len, actions)) + len("00, all-in\n") < 80
    assert len("\n".join(lines)) - len("\n".join(actions)) < 2000 and MAX_TEXT_LENGTH >= 200 * 80 + 4000
