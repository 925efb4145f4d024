"""Random hands beside PokerKit, outside the differences that docs/rules.md lists."""

import random
import warnings

import pytest

import poker_engine as pe
from beside_pokerkit import AUTOMATIC, catch_up, text
from support import final_stacks, random_action

pokerkit = pytest.importorskip("pokerkit")


def five_percent(amount, state):
    """PokerKit rakes each pot on its own, once uncalled bets are back."""
    rake = amount // 20 * any(state.board_cards)
    return rake, amount - rake


def compare(seed, rake=0):
    """Returns whether the hand could be compared to its end."""
    rng = random.Random(seed)
    seats, ante = rng.randint(2, 9), rng.choice([0, 0, 2])
    stacks = [rng.choice([rng.randint(13, 80), rng.randint(13, 600)]) for _ in range(seats)]
    ours = pe.new_hand(pe.TableConfig(5, 10, ante, rake=rake), stacks, seats - 1, pe.shuffled_deck(seed))
    theirs = pokerkit.NoLimitTexasHoldem.create_state(
        AUTOMATIC, True, ante, (5, 10), 10, stacks, seats, **({"rake": five_percent} if rake else {})
    )
    for seat in range(seats):
        theirs.deal_hole(text(ours.hole(seat)))

    short_all_in_on = None
    while not pe.is_terminal(ours):
        legal = pe.legal_actions(ours)
        assert (theirs.actor_index, theirs.checking_or_calling_amount) == (ours.to_act, legal.call_cost)
        if theirs.can_complete_bet_or_raise_to() != legal.can_raise:
            assert short_all_in_on == ours.street
            return False
        action = random_action(legal, rng)
        if action.kind is pe.Kind.RAISE:
            assert theirs.max_completion_betting_or_raising_to_amount == legal.max_raise_to
            reach = max(
                s + b
                for i, (s, b) in enumerate(zip(ours.stacks, ours.bets, strict=True))
                if i != ours.to_act and not ours.folded[i]
            )
            assert theirs.min_completion_betting_or_raising_to_amount in (legal.min_raise_to, reach)
            if action.amount < ours.current_bet + ours.min_raise:
                short_all_in_on = ours.street
            theirs.complete_bet_or_raise_to(action.amount)
        elif action.kind is pe.Kind.FOLD and legal.can_call:
            theirs.fold()
        else:
            action = pe.Action(pe.Kind.CALL if legal.can_call else pe.Kind.CHECK)
            theirs.check_or_call()
        pe.apply(ours, action)
        catch_up(theirs, ours)

    on_last_street = [acted for acted in ours.history if acted.street == ours.street and acted.amount]
    if ours.rake and ours.outcome is pe.Outcome.UNCONTESTED and len(on_last_street) > 1:
        return False  # it does not rake the part of the winner's last bet that had been matched
    odd_chips = sum((pot.amount - pot.rake) % len(pot.winners) for pot in pe.pots(ours))
    if (
        rake and sum(len(pot.contenders) > 1 for pot in pe.pots(ours)) > 1
    ):  # we round once, and it for each pot
        odd_chips += 2 * len(pe.pots(ours))
    assert not theirs.status
    assert max(abs(a - b) for a, b in zip(theirs.stacks, final_stacks(ours), strict=True)) <= odd_chips
    return True


@pytest.mark.parametrize(("rake", "hands"), [(0, 600), (0.05, 300)])
def test_random_hands_agree_with_pokerkit(rake, hands):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert sum(compare(seed, rake) for seed in range(hands)) > 0.9 * hands
