"""The scenarios of data/rule-cases.jsonl, whose expected values are model-labelled from the rules."""

import json

import pytest

import poker_engine as pe
from support import ROOT, action, final_stacks, hand, stacked_deck

CASES = list(map(json.loads, (ROOT / "tests/data/rule-cases.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("turn", [0, 1], ids=["as written", "seats turned"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, turn):
    def turned(values):
        return values[-turn:] + values[:-turn]

    seats = len(case["stacks"])
    button = (case["button"] + turn) % seats
    state = hand(
        turned(case["stacks"]),
        *case["actions"],
        button=button,
        config=pe.TableConfig(case["small_blind"], case["big_blind"], case["ante"]),
        deck=stacked_deck(turned(case["hole"]), case["board"], button),
    )
    pe.check_all_invariants(state)
    expect = case["expect"]
    if "final_stacks" in expect:
        assert final_stacks(state) == turned(expect["final_stacks"])
    elif "illegal" in expect:
        before = state.copy()
        with pytest.raises(ValueError, match="the legal actions are: fold"):
            pe.apply(state, action(expect["illegal"]))
        assert state == before
    else:
        legal = pe.legal_actions(state)
        assert state.to_act == (expect["to_act"] + turn) % seats
        for name in expect.keys() - {"to_act"}:
            assert getattr(legal, name) == (expect[name] or 0), name
