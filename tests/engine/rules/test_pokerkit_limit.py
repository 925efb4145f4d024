"""Random limit hands beside PokerKit. Where the two part, it must be for a cause that docs/rules.md lists."""

import random
import warnings
from collections import Counter

import pytest

import poker_engine as pe
from beside_pokerkit import AUTOMATIC, catch_up, text
from support import CALL, CHECK, FOLD, final_stacks, raise_to

pokerkit = pytest.importorskip("pokerkit")


def lifts(state):
    """How far each bet or raise of this street lifted the price, in bets of this street."""
    bet = state.config.big_blind * (1 + (state.street > pe.Street.FLOP))
    totals = [a.amount for a in state.history if a.street == state.street and a.kind is pe.Kind.RAISE]
    before = [0 if state.street else state.config.big_blind, *totals]
    return [(total - price) / bet for price, total in zip(before, totals, strict=False)]


def why_the_right_to_raise_differs(ours, we_may):
    steps, owed = lifts(ours), ours.current_bet - ours.bets[ours.to_act]
    if not we_may and not ours.street and sum(step >= 0.5 for step in steps) == 3:
        return "a fifth bet before the flop"
    assert min(steps) < 1, "only a short all-in may cause any other difference"
    if we_may and len(steps) >= 4:
        return "an all-in below half a bet counts to its cap"
    if we_may:
        assert ours.min_raise / 2 <= owed < ours.min_raise
        return "an all-in of half a bet does not reopen its betting"
    assert owed < ours.min_raise / 2
    return "a checker or limper may raise its all-in below half a bet"


def compare(seed, differences):
    """Returns whether the hand could be compared to its end. Where only one side may raise, neither does."""
    rng = random.Random(seed)
    seats, ante = rng.randint(2, 10), rng.choice([0, 0, 2])
    stacks = [rng.choice([rng.randint(1, 80), rng.randint(13, 300), 1000, 1000]) for _ in range(seats)]
    ours = pe.new_hand(
        pe.TableConfig(5, 10, ante, variant="limit"), stacks, seats - 1, pe.shuffled_deck(seed)
    )
    theirs = pokerkit.FixedLimitTexasHoldem.create_state(
        AUTOMATIC, True, ante, (5, 10), 10, 20, stacks, seats
    )
    for seat in range(seats):
        theirs.deal_hole(text(ours.hole(seat)))

    catch_up(theirs, ours)
    while not pe.is_terminal(ours):
        legal = pe.legal_actions(ours)
        if not ours.street and ours.current_bet > max(ours.bets):
            differences["a short big blind lowers its price"] += 1
            return False
        assert (theirs.actor_index, theirs.checking_or_calling_amount) == (ours.to_act, legal.call_cost)
        roll = rng.random()
        if theirs.can_complete_bet_or_raise_to() != legal.can_raise:
            differences[why_the_right_to_raise_differs(ours, legal.can_raise)] += 1
            roll = max(roll, 0.3)
        if roll < 0.3 and legal.can_raise:
            assert (
                theirs.max_completion_betting_or_raising_to_amount == legal.min_raise_to == legal.max_raise_to
            )
            theirs.complete_bet_or_raise_to()
            pe.apply(ours, raise_to(legal.min_raise_to))
        elif roll > 0.8 and legal.can_call:
            theirs.fold()
            pe.apply(ours, FOLD)
        else:
            theirs.check_or_call()
            pe.apply(ours, CALL if legal.can_call else CHECK)
        catch_up(theirs, ours)

    odd_chips = sum(pot.amount % len(pot.winners) for pot in pe.pots(ours))
    assert not theirs.status
    assert max(abs(a - b) for a, b in zip(theirs.stacks, final_stacks(ours), strict=True)) <= odd_chips
    return True


@pytest.mark.slow
def test_random_limit_hands_agree_with_pokerkit():
    differences = Counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert sum(compare(seed, differences) for seed in range(400)) > 370
    assert len(differences) == 5
