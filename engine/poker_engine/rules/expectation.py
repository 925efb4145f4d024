"""The expected payouts of an all-in, over the board cards that came after the last action."""

from typing import Any

from poker_engine.compiled.bits import first, i64, u32, u64
from poker_engine.compiled.generator import draw
from poker_engine.compiled.intrinsics import each, scratch_array
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.decks import ALL_CARDS, cards_in_sight
from poker_engine.rules.pots import MAIN_POT, board_cards, compare_hand, hole_cards, next_pot, share_of
from poker_engine.rules.records import MAX_SEATS, SHOWDOWN, Array, Hand, cards_at_showdown, latest_action
from poker_engine.rules.strength import strengths

# One shuffle gives every runout. The unseen cards lie in a circle, and a runout is the cards at fixed steps
# from a starting place. Each is a fair draw, and over all the places each card comes equally often, which is
# more precise than as many separate draws. With one card to come, it is exact.
_STEPS = ((0, 1, 4, 9, 11), (0, 6, 13, 21, 27))
_PLACES = 48  # the most unseen cards
_RUNOUTS = len(_STEPS) * _PLACES
_sets, _numbers = scratch_array("u8", _RUNOUTS), scratch_array("u4", _RUNOUTS)
_numbers_by_seat = scratch_array("u4", MAX_SEATS, _RUNOUTS)


@rule
def _board_when_all_in(hand: Hand) -> Any:
    street = latest_action(hand)[2] if hand.actions_played else i64(hand.structure.first_street)
    return i64(hand.structure.board[street])


@rule
def left_to_chance(hand: Hand) -> bool:
    """Whether board cards came after the betting was over."""
    return bool(hand.outcome == SHOWDOWN and _board_when_all_in(hand) < cards_at_showdown(hand))


@rule
def _lay_out_runouts(hand: Hand, state: Any, boards: Array) -> int:
    """Fill `boards`. Returns how many of each `_PLACES` differ; the rest only keep the vectors full."""
    shown = _board_when_all_in(hand)
    circle, unseen = _sets(), 0
    for bit in each(i64(ALL_CARDS & ~cards_in_sight(hand, hand.seated, shown))):
        state, place = draw(state, unseen + 1)
        circle[u64(unseen)] = circle[u64(place)]
        circle[u64(place)] = u64(1) << u64(bit)
        unseen += 1
    for place in range(unseen, _PLACES + _STEPS[-1][-1]):
        circle[u64(place)] = circle[u64(place - unseen)]

    board = board_cards(hand, shown)
    for i in range(_RUNOUTS):
        boards[i] = board
    for card in each(first(cards_at_showdown(hand) - shown)):
        for pattern in range(len(_STEPS)):
            step = u64(_STEPS[pattern][card])
            for place in range(_PLACES):
                boards[u64(pattern * _PLACES + place)] |= circle[u64(place) + step]
    return unseen


@rule
def _share_pot(hand: Hand, chips: int, contenders: int, ranks: Array, counts: Array, totals: Array) -> None:
    """Add a pot's payouts on every runout that counts to `totals`."""
    best, winners = _numbers(), _numbers()
    for i in range(_RUNOUTS):
        best[i] = winners[i] = 0
    for seat in each(contenders):
        for i in range(_RUNOUTS):
            best[i], winners[i] = compare_hand(best[i], winners[i], ranks[seat, i], seat)
    for i in range(_RUNOUTS):
        winners[i] *= counts[i]
    for seat in each(contenders):
        outright = u32(0)
        for i in range(_RUNOUTS):
            outright = u32(outright + (winners[i] == u32(1 << seat)))
        totals[seat] += chips * outright
    ties = u32(0)
    for i in range(_RUNOUTS):
        ties |= u32(winners[i] & u32(winners[i] - 1))
    for i in range(_RUNOUTS if ties else 0):
        if winners[i] & u32(winners[i] - 1):
            for seat in each(i64(winners[i])):
                totals[seat] += share_of(hand, chips, i64(winners[i]), seat)


@routine
def sum_runouts(hand: Hand, state: Any, totals: Array) -> int:
    """Fill `totals` with each seat's payouts, summed over the runouts. Returns how many there were."""
    boards, ranks, counts = _sets(), _numbers_by_seat(), _numbers()
    unseen = _lay_out_runouts(hand, state, boards)
    for pattern in range(len(_STEPS)):
        for place in range(_PLACES):
            counts[u64(pattern * _PLACES + place)] = place < unseen
    for seat in each(hand.live):
        strengths(boards, hole_cards(hand, seat), ranks[seat])

    for seat in range(MAX_SEATS):
        totals[seat] = 0
    floor, left = MAIN_POT, hand.pot
    while left > 0:
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:
            break
        _share_pot(hand, chips, contenders, ranks, counts, totals)
        left -= chips
    return len(_STEPS) * unseen
