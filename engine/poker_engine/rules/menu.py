"""The discrete action menu: 0 folds, 1 checks or calls, then one raise a bet size, and last all-in."""

from typing import Any

import numpy as np

from poker_engine.compiled.bits import first, has, i64, u32, u64
from poker_engine.compiled.intrinsics import each, multiply_high, pick, store_word
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import call_cost, legal_actions, raise_bounds
from poker_engine.rules.records import CALL, CHECK, FOLD, RAISE, Hand, Settings, Table

MENU_FOLD, MENU_CALL, FIRST_RAISE = 0, 1, 2
_BITS_AS_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view("<u8")


@rule
def all_in_index(settings: Settings) -> int:
    index: int = FIRST_RAISE + settings.num_sizes
    return index


@rule
def _sized_raise(hand: Hand, settings: Settings, size: int, cost: int, low: int) -> int:
    """The current bet plus a share of the pot after calling, rounded down and lifted to `low`."""
    pot = hand.pot + cost
    share = pot * settings.size_whole[u64(size)] + multiply_high(pot, settings.size_fraction[u64(size)])
    total: int = max(hand.current_bet + share, low)
    return total


@routine
def _repeated_sizes(hand: Hand, settings: Settings, cost: int, low: int) -> int:
    """For sizes in any order, where a repeat need not be next to what it repeats."""
    repeats = 0
    for size in each(first(settings.num_sizes)):
        total = _sized_raise(hand, settings, size, cost, low)
        for earlier in each(first(size)):
            repeats |= (total == _sized_raise(hand, settings, earlier, cost, low)) << (FIRST_RAISE + size)
    return repeats


@rule
def narrowed(settings: Settings, low: int, high: int) -> tuple[bool, int]:
    """Whether the table allows a check or a call, and its smallest raise: push/fold leaves only all-in."""
    must_push = settings.push_fold and high > 0
    return not must_push, high if must_push else low


@rule
def menu_for(hand: Hand, settings: Settings, cost: int, low: int, high: int) -> int:
    """The unmasked actions, one bit each, given what `legal_actions` returned."""
    if not narrowed(settings, low, high)[0]:
        return 1 << MENU_FOLD | 1 << all_in_index(settings)
    raises, previous = 1 << all_in_index(settings), 0
    for size in each(first(settings.num_sizes)):
        total = _sized_raise(hand, settings, size, cost, low)
        raises |= ((total < high) & (total != previous)) << (FIRST_RAISE + size)
        previous = total
    if not settings.sizes_ascend:
        raises &= ~_repeated_sizes(hand, settings, cost, low)
    menu: int = (cost > 0) << MENU_FOLD | 1 << MENU_CALL | pick(high, raises, 0)
    return menu


@rule
def open_menu(hand: Hand, settings: Settings) -> int:
    cost, low, high = legal_actions(hand)
    return menu_for(hand, settings, cost, low, high)


@rule
def offered_actions(hand: Hand, settings: Settings) -> tuple[bool, int, int, int]:
    """`legal_actions` as the table narrows them, after whether checking or calling is allowed."""
    cost, low, high = legal_actions(hand)
    can_stay, low = narrowed(settings, low, high)
    return can_stay, cost, low, high


@rule
def menu_action(hand: Hand, settings: Settings, index: int) -> tuple[int, int]:
    """The kind and the amount of an unmasked action."""
    cost = call_cost(hand)
    low, high = raise_bounds(hand)
    size = index - FIRST_RAISE
    is_sized = (size >= 0) & (size < settings.num_sizes)
    sized = _sized_raise(hand, settings, pick(is_sized, size, 0), cost, low)
    kind = pick(index == MENU_FOLD, FOLD, pick(cost, CALL, CHECK))
    return pick(size >= 0, RAISE, kind), pick(is_sized, sized, pick(size >= 0, high, 0))


@rule
def stand_in(menu: int) -> int:
    """What a masked action is played as: check, or else fold."""
    index: int = pick(has(menu, MENU_FOLD), MENU_FOLD, MENU_CALL)
    return index


def distance(kind: int, raise_to: int, other_kind: int, other_raise_to: int) -> int:
    """How unlike two actions are: by kind first, where a check counts as a call, and then by amount."""
    kinds = abs((CALL if kind == CHECK else kind) - (CALL if other_kind == CHECK else other_kind))
    return (kinds << 60) + abs(raise_to - other_raise_to)


_distance = rule(distance)


@rule
def nearest_index(hand: Hand, settings: Settings, menu: int, kind: int, raise_to: int) -> int:
    """The unmasked action closest to any action. With no raise on offer, a raise is a call."""
    if kind == FOLD:
        return stand_in(menu)
    best, best_gap = MENU_CALL if has(menu, MENU_CALL) else all_in_index(settings), 1 << 62
    if kind == RAISE:
        for index in each(menu & ~first(FIRST_RAISE)):
            gap = _distance(RAISE, raise_to, RAISE, menu_action(hand, settings, index)[1])
            if gap < best_gap:
                best, best_gap = index, gap
    return best


@rule
def write_mask(table: Table, settings: Settings, seat: int, out: Any) -> None:
    """A seat's unmasked actions, one value each. Only the seat to act has any."""
    menu = pick(seat == table.hand.to_act, i64(table.menu), 0)
    count = all_in_index(settings) + 1
    # Whole words, of which the last overlaps the one before. A menu has at least three actions.
    if count >= 8:
        for word in each(first(count + 7 >> 3)):
            start = min(8 * word, count - 8)
            store_word(out, start, _BITS_AS_BYTES[u64(menu >> start & 255)])
    elif count >= 4:
        store_word(out, 0, u32(_BITS_AS_BYTES[u64(menu & 15)]))
        store_word(out, count - 4, u32(_BITS_AS_BYTES[u64(menu >> count - 4 & 15)]))
    else:
        out[0], out[1], out[2] = menu & 1, menu >> 1 & 1, menu >> 2 & 1
