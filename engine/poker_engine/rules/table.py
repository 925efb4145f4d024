"""A table from hand to hand: its deals, the button, rising blinds, the end of a game and the counters."""

from typing import Any

from poker_engine.compiled.bits import first, has, i64, next_seat, u64
from poker_engine.compiled.generator import derive, draw, draw_wide, shuffle_deck, shuffle_front
from poker_engine.compiled.intrinsics import each, pick, popcount, scratch_cards
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import apply
from poker_engine.rules.dealing import (
    cards_needed,
    deal_cards,
    open_betting,
    open_hand,
    post_forced_bets,
)
from poker_engine.rules.menu import menu_action, open_menu, stand_in
from poker_engine.rules.records import (
    CONTINUES,
    EPISODE_OVER,
    HAND_OVER,
    MAX_CHIPS,
    MAX_SEATS,
    PLAYING,
    TRUNCATED,
    Hand,
    Settings,
    Table,
)

# Streams derived from a hand's seed. The deck uses the seed itself, whose first outputs these must avoid.
_SEATING_STREAM, _LUCK_STREAM = 1000, 1001


@rule
def set_table(table: Table, settings: Settings, seed: Any, number: int, first_hand: int) -> None:
    """Make a zeroed record table `number` of `seed`, about to deal its hand `first_hand`."""
    players = settings.num_players
    table.key = derive(derive(seed, 0), number)
    table.hand_number = first_hand
    table.status = EPISODE_OVER
    table.hand.num_seats = players
    table.hand.button = (draw(derive(table.key, -1), players)[1] + first_hand) % players
    for seat in each(first(players)):
        table.player[seat] = seat


@rule
def _begin_episode(table: Table, settings: Settings, seed: Any) -> None:
    hand, players = table.hand, settings.num_players
    table.game_hands = 0
    hand.small_blind, hand.big_blind = settings.small_blind, settings.big_blind
    hand.button = next_seat(first(players), hand.button)
    for seat in each(first(players)):
        hand.stack[seat] = settings.stack[seat]
    if settings.stack_spread or settings.shuffle_seats:
        state = derive(seed, _SEATING_STREAM)
        for seat in each(first(players)):
            state, extra = draw_wide(state, settings.stack_spread + 1)
            hand.stack[seat] += extra
        if settings.shuffle_seats:
            shuffle_front(table.player, players, players - 1, state)


@rule
def _continue_game(hand: Hand, settings: Settings) -> None:
    seats = 0
    for seat in each(hand.seated):
        hand.stack[seat] += hand.payout[seat]
        seats |= (hand.stack[seat] > 0) << seat
    if popcount(seats) == 2:  # the big blind moves on, so that nobody posts it twice running
        button = next_seat(seats, next_seat(seats, hand.big_blind_seat))
    else:
        button = next_seat(seats, hand.button)
    if button < hand.button and hand.big_blind < MAX_SEATS * MAX_CHIPS:
        hand.small_blind += settings.add_blind
        hand.big_blind += 2 * settings.add_blind
    hand.button = button


@rule
def seat_players(table: Table, settings: Settings) -> Any:
    """Set the next hand's stacks, button and blinds. Returns the seed of its deck."""
    seed = derive(table.key, table.hand_number)
    table.hand_number += 1
    table.luck = derive(seed, _LUCK_STREAM + table.luck_stream)
    if table.status == HAND_OVER:
        _continue_game(table.hand, settings)
    else:
        _begin_episode(table, settings, seed)
    table.game_hands += 1
    return seed


@routine
def _game_status(table: Table, settings: Settings) -> int:
    """How a game stands after a hand. If it is over, each chip leader counts a win."""
    hand = table.hand
    most = 0
    for seat in each(hand.seated):
        most = max(most, hand.stack[seat] + hand.payout[seat])
    if most < hand.total_chips and table.game_hands != settings.max_hands:
        return HAND_OVER
    for seat in each(hand.seated):
        table.wins[table.player[seat]] += hand.stack[seat] + hand.payout[seat] == most
    return EPISODE_OVER if most == hand.total_chips else TRUNCATED


@rule
def _close_hand(table: Table, settings: Settings) -> None:
    hand = table.hand
    table.menu = 0
    for seat in each(hand.live):
        player, payout = table.player[seat], hand.payout[seat]
        table.chip_wins[player] += payout > 0
        table.chip_win_amounts[player] += payout
    table.status = _game_status(table, settings) if settings.game else EPISODE_OVER


@rule
def catch_up(table: Table, settings: Settings) -> None:
    """Bring the menu, the status and the counters in line with a hand that has just changed."""
    if table.hand.outcome == CONTINUES:
        table.status = PLAYING
        table.menu = open_menu(table.hand, settings)
    else:
        _close_hand(table, settings)


@rule
def deal_from(table: Table, settings: Settings, deck: Any) -> None:
    """Start an opened hand. Its forced bets alone may finish it."""
    post_forced_bets(table.hand, settings.ante, settings.big_blind_ante, None)
    deal_cards(table.hand, deck)
    open_betting(table.hand)
    catch_up(table, settings)


@routine
def next_hand(table: Table, settings: Settings) -> None:
    seed = seat_players(table, settings)
    open_hand(table.hand)
    deck = scratch_cards()
    shuffle_deck(deck, u64(seed), cards_needed(table.hand))
    deal_from(table, settings, deck)


@rule
def play(table: Table, settings: Settings, kind: int, raise_to: int) -> None:
    apply(table.hand, kind, raise_to)
    catch_up(table, settings)


@rule
def action_at(table: Table, settings: Settings, index: int) -> tuple[int, int]:
    """The kind and the amount of a menu action, or of its stand-in if it is masked."""
    return menu_action(table.hand, settings, pick(has(table.menu, index), i64(index), stand_in(table.menu)))


@rule
def play_index(table: Table, settings: Settings, index: int) -> bool:
    """Returns whether the action was masked."""
    masked = has(table.menu, index) == 0
    kind, raise_to = action_at(table, settings, index)
    play(table, settings, kind, raise_to)
    return masked
