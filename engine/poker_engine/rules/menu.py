"""The discrete action menu: 0 folds, 1 checks or calls, then one raise a bet size, and last all-in."""

from poker_engine.jit import rule
from poker_engine.rules.betting import call_cost, legal_actions, raise_bounds
from poker_engine.rules.bits import has, i64, u64
from poker_engine.rules.records import CALL, CHECK, FOLD, RAISE, Hand, Settings

MENU_FOLD, MENU_CALL, FIRST_RAISE = 0, 1, 2


@rule
def all_in_index(settings: Settings) -> int:
    index: int = FIRST_RAISE + settings.num_sizes
    return index


@rule
def _sized_raise(hand: Hand, settings: Settings, size: int, cost: int, low: int) -> int:
    """The current bet plus a share of the pot after calling, rounded down and lifted to `low`."""
    share = u64(hand.pot + cost) * settings.size_numerator[u64(size)] // settings.size_denominator[u64(size)]
    total: int = max(hand.current_bet + i64(share), low)
    return total


@rule
def menu_for(hand: Hand, settings: Settings, cost: int, low: int, high: int) -> int:
    """The unmasked actions, one bit each, given what `legal_actions` returned."""
    menu = (cost > 0) << MENU_FOLD | 1 << MENU_CALL | (high > 0) << all_in_index(settings)
    if settings.push_fold:
        return 1 << MENU_FOLD | 1 << all_in_index(settings) if high else menu
    previous = 0
    for size in range(settings.num_sizes):
        total = _sized_raise(hand, settings, size, cost, low)
        repeats = total == previous
        if not settings.sizes_ascend:
            for earlier in range(size):
                repeats |= total == _sized_raise(hand, settings, earlier, cost, low)
        menu |= ((total < high) & (not repeats)) << (FIRST_RAISE + size)
        previous = total
    return menu


@rule
def open_menu(hand: Hand, settings: Settings) -> int:
    cost, low, high = legal_actions(hand)
    return menu_for(hand, settings, cost, low, high)


@rule
def offered_actions(hand: Hand, settings: Settings, menu: int) -> tuple[bool, int, int, int]:
    """`legal_actions` as the table narrows them, after whether checking or calling is allowed."""
    cost, low, high = legal_actions(hand)
    return has(menu, MENU_CALL) != 0, cost, high if settings.push_fold else low, high


@rule
def menu_action(hand: Hand, settings: Settings, index: int) -> tuple[int, int]:
    """The kind and the amount of an unmasked action."""
    cost = call_cost(hand)
    low, high = raise_bounds(hand)
    size = index - FIRST_RAISE
    is_sized = (size >= 0) & (size < settings.num_sizes)
    sized = _sized_raise(hand, settings, size if is_sized else 0, cost, low)
    kind = CALL if cost else CHECK
    kind = FOLD if index == MENU_FOLD else kind
    return RAISE if size >= 0 else kind, (sized if is_sized else high) * (size >= 0)


@rule
def stand_in(menu: int) -> int:
    """What a masked action is played as: check, or else fold."""
    return MENU_FOLD if has(menu, MENU_FOLD) else MENU_CALL


@rule
def nearest_index(hand: Hand, settings: Settings, menu: int, kind: int, raise_to: int) -> int:
    """The unmasked action closest to any action. With no raise on offer, a raise is a call."""
    if kind == FOLD:
        return stand_in(menu)
    best, best_gap = MENU_CALL if has(menu, MENU_CALL) else all_in_index(settings), 1 << 62
    if kind == RAISE:
        for index in range(FIRST_RAISE, all_in_index(settings) + 1):
            if has(menu, index):
                gap = abs(menu_action(hand, settings, index)[1] - raise_to)
                if gap < best_gap:
                    best, best_gap = index, gap
    return best
