"""The expected result of an all-in, over the board cards that came after the last action."""

from typing import Any

from poker_engine.compiled.bits import first, i64, u32, u64
from poker_engine.compiled.generator import draw
from poker_engine.compiled.intrinsics import copy_bytes, each, scratch_array
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.decks import ALL_CARDS, cards_in_sight
from poker_engine.rules.games import equities_after
from poker_engine.rules.icm import values_by_seat
from poker_engine.rules.pots import (
    MAIN_POT,
    after_rake,
    award_pots,
    board_cards,
    compare_hand,
    hole_cards,
    next_pot,
    share_of,
)
from poker_engine.rules.records import (
    HAND_BYTES,
    MAX_SEATS,
    SEAT_BYTES,
    SHOWDOWN,
    Array,
    Hand,
    Settings,
    cards_at_showdown,
    hand_in,
    latest_action,
    seat_of,
)
from poker_engine.rules.strength import strengths

# One shuffle gives every runout. The unseen cards lie in a circle, and a runout is the cards at fixed steps
# from a starting place. Each is a fair draw, and over all the places each card comes equally often, which is
# more precise than as many separate draws. With one card to come, it is exact.
_STEPS = ((0, 1, 4, 9, 11), (0, 6, 13, 21, 27))
_PLACES = 48  # the most unseen cards
_RUNOUTS = len(_STEPS) * _PLACES
_sets, _numbers = scratch_array("u8", _RUNOUTS), scratch_array("u4", _RUNOUTS)
_numbers_by_seat = scratch_array("u4", MAX_SEATS, _RUNOUTS)
_room_for_hand = scratch_array("u8", (HAND_BYTES + SEAT_BYTES * MAX_SEATS) // 8)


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
def _rank_runouts(hand: Hand, state: Any, ranks: Array, counts: Array) -> int:
    """Fill `ranks[seat]` with strengths, and `counts` with 1 for the runouts that count. Returns its sum."""
    boards = _sets()
    unseen = _lay_out_runouts(hand, state, boards)
    for pattern in range(len(_STEPS)):
        for place in range(_PLACES):
            counts[u64(pattern * _PLACES + place)] = place < unseen
    for seat in each(hand.live):
        strengths(boards, hole_cards(hand, seat), ranks[seat])
    return len(_STEPS) * unseen


@routine
def sum_runouts(hand: Hand, state: Any, totals: Array) -> int:
    """Fill `totals` with each seat's payouts, summed over the runouts. Returns how many there were."""
    ranks, counts = _numbers_by_seat(), _numbers()
    runouts = _rank_runouts(hand, state, ranks, counts)
    for seat in range(MAX_SEATS):
        totals[seat] = 0
    floor, left = MAIN_POT, hand.pot
    while left > 0:
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:
            break
        _share_pot(hand, after_rake(hand, hand.pot - left, chips), contenders, ranks, counts, totals)
        left -= chips
    return runouts


@routine
def mean_equities(hand: Hand, settings: Settings, state: Any, means: Any) -> None:
    """Fill `means` with what `equities_after` gives each seat, on average over the runouts."""
    ranks, counts = _numbers_by_seat(), _numbers()
    equities = values_by_seat()
    copy = hand_in(_room_for_hand())
    runouts = _rank_runouts(hand, state, ranks, counts)
    copy_bytes(copy, hand, HAND_BYTES + SEAT_BYTES * i64(hand.num_seats))
    for seat in each(hand.seated):
        means[seat] = 0.0
    for i in range(_RUNOUTS):
        if counts[i]:
            for seat in each(hand.live):
                seat_of(copy, seat).strength = ranks[seat, i]
            award_pots(copy)
            equities_after(copy, settings, equities)
            for seat in each(hand.seated):
                means[seat] += equities[seat] / runouts
