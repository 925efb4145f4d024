"""What the table's page is sent, and what its requests can do."""

import json
import random
import re

import pytest

import poker_engine as pe
import poker_env
from browsing import data_in, table_against
from poker_env.sitting.sitting import Phase


def move(sitting, table, typed="call"):
    route = "act" if sitting.phase is Phase.YOUR_TURN else "advance"
    return table.routes[route]({"moment": str(sitting.moment), "typed": typed})


def cards_in(reply):
    """The grid's labels name no dealt card."""
    text = json.dumps({key: value for key, value in reply.items() if key != "labels"})
    return set(pe.parse_cards(" ".join(set(re.findall(r"\b[2-9TJQKA][cdhs]\b", text)))))


def face_up(state):
    shown = [
        s for s in range(state.num_seats) if state.outcome is pe.Outcome.SHOWDOWN and not state.folded[s]
    ]
    return {card for seat in (0, *shown) for card in state.hole(seat)}


@pytest.mark.slow
def test_no_reply_holds_a_card_that_the_player_cannot_see():
    (sitting, table), rng, phases = (
        table_against("call", "random", "tight", hands=12),
        random.Random(1),
        set(),
    )
    while sitting.phase is not Phase.OVER:
        moment = move(sitting, table, rng.choice(["call", "call", "call", "min", "fold", "allin"]))
        phases.add(sitting.phase)
        visible = face_up(sitting.state) | set(sitting.scene.board)
        for reply in (moment, data_in(table.html()), table.routes["hint"]({})):
            assert cards_in(reply) <= visible
        assert set(sitting.state.hole(0)) <= cards_in(moment)
        if sitting.phase in (Phase.RUNOUT, Phase.RESULT):
            assert moment["results"]["hands"] == sitting.number - (sitting.phase is Phase.RUNOUT)
            if sitting.ledger.hands:
                last = sitting.ledger.hands[-1].state
                assert cards_in(table.routes["last"]({})) == face_up(last) | set(last.board)
    assert phases == set(Phase)


def test_a_hint_has_the_grade_and_is_the_same_whatever_the_hidden_cards():
    sitting, table = table_against("call")
    while sitting.phase is not Phase.YOUR_TURN or not sitting.state.board:
        move(sitting, table)
    hint, chances = table.routes["hint"]({}), sitting.adviser.choices(sitting.state)
    names = {sitting.narrator.choice(action, sitting.state): chance for action, chance in chances.items()}
    for action in hint["decision"]["own"]:
        assert action["chance"] == pytest.approx(names[action["name"]], abs=1e-4)
    values = [action["value"] for action in hint["decision"]["grade"]["actions"]]
    assert values == pytest.approx(poker_env.grade(sitting.state).values, abs=1e-4)
    sitting.state = sitting.turn.state = pe.resample(sitting.state, 0, seed=5)
    sitting.turn.judged = None
    assert table.routes["hint"]({}) == hint


@pytest.mark.parametrize(
    ("route", "late", "typed", "why"),
    [
        ("act", 0, "raise 11", "too small"),
        ("act", 0, "raise 5000", "more than you have"),
        ("act", 0, "<b>", "Unknown command"),
        ("act", 0, "quit", "press Leave"),
        ("act", 1, "call", "moved on"),
        ("advance", 0, "", "It is your turn"),
    ],
)
def test_an_illegal_or_repeated_action_changes_nothing_and_says_why(route, late, typed, why):
    sitting, table = table_against("maniac")
    while sitting.phase is not Phase.YOUR_TURN:
        move(sitting, table)
    state, page = sitting.table.state(), table.html()
    assert why in table.routes[route]({"moment": str(sitting.moment - late), "typed": typed})["problem"]
    assert (sitting.table.state(), table.html()) == (state, page)
    assert "problem" not in move(sitting, table, "fold")
    assert "not your turn" in table.routes["act"]({"moment": str(sitting.moment), "typed": "call"})["problem"]


@pytest.mark.parametrize(
    "options",
    [
        {"variant": "kuhn"},
        {"variant": "leduc"},
        {"variant": "flop"},
        {"variant": "limit"},
        {"push_fold": True, "stack": 100},
        {"prizes": (3,), "episode": "game", "levels": [(5, 10, 0), (10, 20, 2)], "level_hands": 1},
        {"rake": 0.05},
        {"spot": pe.Spot("Ks9d5c2h", ("random", "QQ+"), 200, 300)},
    ],
    ids=lambda options: str(next(iter(options.items())))[:25],
)
def test_every_size_and_button_that_is_offered_is_legal_in_every_game(options):
    (sitting, table), rng = table_against("call", hands=4, **options), random.Random(1)
    now = data_in(table.html())
    while sitting.phase is not Phase.OVER:
        offers = [""]
        if turn := now["turn"]:
            assert {"decision", "problem"} & table.routes["hint"]({}).keys()
            offers = ["call"] * bool(turn["stay"]) + [f"raise {total}" for _, total in turn["sizes"]]
        now = move(sitting, table, rng.choice(offers))
        assert "problem" not in now
    assert table.routes["last"]({})["play"]["steps"]


def test_the_browser_and_the_terminal_play_the_same_game(poker):
    out = poker("play", "--players", 3, "--opponents", "random", "--seed", 4, "--hands", 5, typed="\n" * 99)
    sitting, table = table_against("random", "random", seed=4, hands=5)
    while sitting.phase is not Phase.OVER:
        move(sitting, table)
    assert "\n".join(sitting.ledger.report()) in out
