"""The invariants that one record can be checked against. Each has a bit in the result of `broken`."""

from poker_engine.compiled.bits import first, has
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import rule
from poker_engine.rules.pots import MAIN_POT, next_pot
from poker_engine.rules.records import CONTINUES, Hand, seat_of

NO_NEGATIVE_STACKS, CHIP_CONSERVATION, POT_CORRECTNESS, NO_NEGATIVE_BETS, ALL_IN_STATUS, REPLAY = range(6)


@rule
def _chips_in_pots(hand: Hand) -> int:
    floor, total = MAIN_POT, 0
    while True:
        floor, chips, contenders = next_pot(hand, floor)
        if not contenders:
            return total
        total += chips


@rule
def broken(hand: Hand) -> int:
    stacks = committed = paid = 0
    negative = wrongly_active = False
    for seat in each(first(hand.num_seats)):
        mine = seat_of(hand, seat)
        stacks += mine.stack
        committed += mine.committed
        paid += mine.payout
        negative |= min(mine.stack, mine.bet, mine.committed) < 0
        wrongly_active |= has(hand.active, seat) != has(hand.live, seat) & (mine.stack != 0)
    wrong_pot = hand.pot != committed
    if hand.outcome != CONTINUES:
        wrong_pot |= paid != committed or _chips_in_pots(hand) != committed
    return int(
        negative << NO_NEGATIVE_STACKS
        | (stacks + committed != hand.total_chips) << CHIP_CONSERVATION
        | wrong_pot << POT_CORRECTNESS
        | (hand.current_bet < 0 or hand.min_raise < 0) << NO_NEGATIVE_BETS
        | wrongly_active << ALL_IN_STATUS
    )
