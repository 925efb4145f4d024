"""Hints, and the verdicts on a person's turns."""

import time

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env
from poker_env.sitting.advice import Adviser
from poker_env.sitting.verdicts import Turn, judging_ahead
from support import hand


def test_a_hint_among_three_is_the_trained_agents_choice_whatever_the_tables_menu_and_the_hidden_cards():
    state = hand([300, 1000, 2000], "raise 25", "call", "call", "check", "raise 40")
    adviser = Adviser(pe.TableOptions(3, bet_sizes=[5.0]), [])
    mask = np.isin(np.arange(9), list(pe.menu(state))).astype(np.int8)
    shares = poker_agents.TrainedAgent().action_probabilities(pe.observe(state)[None], mask[None])[0]
    expected = {action: shares[index] for index, action in pe.menu(state).items()}
    assert adviser.choices(state) == pytest.approx(expected)
    hint = adviser.hint(Turn(state, False))
    assert hint == adviser.hint(Turn(pe.resample(state, state.to_act, seed=5), False))
    assert f"({max(shares):.0%})" in hint.split(",")[0] and "Not graded: three or more" in hint


def test_turns_are_judged_on_another_thread_as_they_would_be_on_request():
    state, fold = pe.TableOptions(variant="kuhn").new_hand(), pe.Action(pe.Kind.FOLD)
    ahead, asked = Turn(state, False), Turn(state, False)
    assert ahead.verdict().cost is None
    ahead.played = asked.played = fold
    with judging_ahead(lambda: None) as judge_ahead:
        judge_ahead(ahead)
        for _ in range(3000):
            time.sleep(0.01 * (ahead.judged.cost is None))
    assert ahead.judged == asked.verdict() and ahead.judged.cost == poker_env.grade(state).cost(fold)


def test_in_kuhn_the_hint_is_the_equilibrium():
    options = pe.TableOptions(variant="kuhn")
    for card, best in (("Js", "fold (100%, -1.00 antes)"), ("Ks", "call (100%, +2.00 antes)")):
        state = options.new_hand(0, pe.make_deck([card, "Qs"], variant="kuhn", seed=1))
        pe.apply(state, pe.Action(pe.Kind.RAISE, 1))
        assert Adviser(options, []).hint(Turn(state, False)).startswith(f"solver would: {best}")
