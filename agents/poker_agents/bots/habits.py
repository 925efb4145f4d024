"""The strategy of a `StyledBot`, compiled: from its habits and its own cards to its chances."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from poker_agents.bots.strategies import MONSTER, WEAK_PAIR, calling_index, grade, raising_index
from poker_engine.cards.ranges import HAND_ORDER
from poker_engine.cards.text import RANKS
from poker_engine.compiled.bits import i64
from poker_engine.compiled.generator import draw_fraction
from poker_engine.compiled.intrinsics import popcount
from poker_engine.compiled.jit import routine, rule
from poker_engine.compiled.structs import F64, Array, dtype_of
from poker_engine.rules.betting import call_cost
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.menu import stand_in
from poker_engine.rules.records import PREFLOP, Hand, Settings, Table, seat_of

ByGrade: TypeAlias = Annotated[Array, "f8", MONSTER + 1]

ALL_IN_SIZE = 1e18  # pots
_LARGE_RAISE = 12  # big blinds, past which a first raise is met as a second one is


class Habits:
    """`StyledBot` says what each field means."""

    opens: F64
    limps: F64
    reraises: F64
    defends: F64
    jams: F64
    calls_jams: F64
    caution: F64
    preflop_size: F64
    value_size: F64
    bluff_size: F64
    bets: ByGrade
    raises: ByGrade
    calls: ByGrade
    calls_large: ByGrade


HABITS = dtype_of(Habits)


def _starting_places() -> Array:
    """`[rank, rank, suited]`: the share of all holdings that belong to better starting hands."""
    places, better = np.zeros((13, 13, 2)), 0
    for name in HAND_ORDER:
        ranks, suited = (RANKS.index(name[0]), RANKS.index(name[1])), name.endswith("s")
        places[*ranks, int(suited)] = places[*ranks[::-1], int(suited)] = better / len(HOLE_PAIRS)
        better += 6 if len(name) == 2 else 4 if suited else 12
    return places


_PLACES = _starting_places()


@rule
def _preflop(hand: Hand, habits: Habits) -> tuple[float, float, float]:
    mine, big_blind = seat_of(hand, hand.to_act), hand.big_blind
    # A share s of the hands becomes s to this power, so the more opponents, the fewer hands.
    power = 1 + habits.caution * (i64(popcount(hand.live)) - 2)
    one, two = i64(mine.hole[0]), i64(mine.hole[1])
    place = _PLACES[one >> 2, two >> 2, i64(one & 3 == two & 3)] ** (1 / power)
    if hand.current_bet <= big_blind:
        raises, stays, size = habits.opens, habits.limps, habits.preflop_size
    elif mine.bet <= big_blind and min(hand.current_bet, mine.bet + mine.stack) <= _LARGE_RAISE * big_blind:
        raises, stays, size = habits.reraises, habits.defends, habits.preflop_size
    else:
        raises, stays, size = habits.jams, habits.calls_jams, ALL_IN_SIZE
    return 1.0 * (place < raises), 1.0 * (place < stays), size


@rule
def _postflop(hand: Hand, habits: Habits) -> tuple[float, float, float]:
    made, cost = grade(hand), call_cost(hand)
    size = habits.value_size if made > WEAK_PAIR else habits.bluff_size
    if not cost:
        return habits.bets[made], 1.0, size
    was_raised = seat_of(hand, hand.to_act).bet > 0
    raises = habits.raises[made] if made == MONSTER or not was_raised else 0.0
    is_large = was_raised or 3 * cost > hand.pot  # over half of the pot before the bet
    return raises, habits.calls_large[made] if is_large else habits.calls[made], size


@routine
def styled_choices(table: Table, settings: Settings, habits: Habits) -> tuple[Any, Any]:
    """The menu actions by which it raises, calls and gives up, and the chance of each."""
    hand = table.hand
    raises, stays, size = _preflop(hand, habits) if hand.street == PREFLOP else _postflop(hand, habits)
    raising = raising_index(table, settings, size, True) if raises else 0
    indices = i64(raising), i64(calling_index(table, settings)), i64(stand_in(table.menu))
    return indices, (raises, (1 - raises) * stays, (1 - raises) * (1 - stays))


@rule
def styled_action(table: Table, settings: Settings, habits: Habits) -> int:
    (raising, calling, giving_up), (raises, calls, _) = styled_choices(table, settings, habits)
    table.generator, uniform = draw_fraction(table.generator)
    index: int = raising if uniform < raises else calling if uniform < raises + calls else giving_up
    return index
