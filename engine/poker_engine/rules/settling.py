"""The one way that a finished hand is settled: its result is handed out, and the next hand is dealt."""

from typing import Any

from poker_engine.compiled.bits import i64, u64
from poker_engine.compiled.intrinsics import each, scratch_array
from poker_engine.compiled.jit import rule
from poker_engine.rules.expectation import left_to_chance, sum_runouts
from poker_engine.rules.pots import net_chips
from poker_engine.rules.records import HAND_OVER, MAX_SEATS, PLAYING, Settings, Table, seat_of
from poker_engine.rules.table import has_busted, next_hand, runout_seed

_chips_by_seat = scratch_array("i8", MAX_SEATS)


@rule
def _column(table: Table, seat: int, by_player: bool) -> Any:
    return u64(table.player[seat] if by_player else seat)


@rule
def add_results(table: Table, chips: Any, by_player: bool, all_in_ev: bool | None) -> None:
    """Add what each seat won or lost to `chips`. With `all_in_ev`, an all-in counts for its expected value.

    None is like False, and leaves that code out of the caller.
    """
    hand = table.hand
    if all_in_ev is not None:  # noqa: SIM102 (numba prunes only this form)
        if all_in_ev and left_to_chance(hand):
            totals = _chips_by_seat()
            runouts = sum_runouts(hand, runout_seed(table), totals)
            for seat in each(hand.seated):
                result = (totals[seat] - runouts * seat_of(hand, seat).committed) / runouts
                chips[_column(table, seat, by_player)] += result
            return
    for seat in each(hand.seated):
        chips[_column(table, seat, by_player)] += net_chips(hand, seat)


@rule
def _deals_on(table: Table, settings: Settings) -> bool:
    if settings.has_learner:
        for seat in each(table.hand.seated):
            if table.player[seat] == 0 and has_busted(table, settings, seat):
                return False
    return table.hands_left != 0 and (table.status == HAND_OVER or not settings.one_episode)


@rule
def settle(table: Table, settings: Settings, chips: Any, by_player: bool, all_in_ev: bool | None) -> int:
    """Settle an unsettled hand, and return the status that it left. The next may be over as it is dealt."""
    status = i64(table.status)
    add_results(table, chips, by_player, all_in_ev)
    table.unsettled = False
    table.decisions += i64(table.hand.actions_played)
    table.hands_left -= 1
    if _deals_on(table, settings):
        next_hand(table, settings)
    return int(status)


@rule
def settle_all(table: Table, settings: Settings, chips: Any, by_player: bool, all_in_ev: bool | None) -> int:
    """Settle until somebody has a decision or the table stops. Returns the highest status on the way."""
    highest = PLAYING
    while table.unsettled:
        highest = max(highest, settle(table, settings, chips, by_player, all_in_ev))
    return highest
