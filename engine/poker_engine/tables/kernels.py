"""Loops over the rows of an array of tables. `Tables.call` gives each its `tables` and `settings`."""

from typing import Any

from poker_engine.compiled.bits import clear, first, i64, u64
from poker_engine.compiled.generator import derive, draw_fraction
from poker_engine.compiled.intrinsics import copy_bytes, each, popcount, scratch_cards
from poker_engine.compiled.jit import kernel, quick_kernel
from poker_engine.observations.keys import information_key, line_hash
from poker_engine.rules.decks import can_redeal, redeal, swap_cards
from poker_engine.rules.games import has_busted, level_of, write_standings
from poker_engine.rules.menu import nearest_index, offered_actions, open_menu, write_mask
from poker_engine.rules.pots import net_chips
from poker_engine.rules.records import (
    CONTINUES,
    EPISODE_OVER,
    PLAYING,
    Array,
    cards_on_board,
    seat_of,
    settings_in,
    table_at,
)
from poker_engine.rules.stages import GROUP, play_together
from poker_engine.rules.strength import card_bit
from poker_engine.rules.table import (
    action_at,
    catch_up,
    next_hand,
    play_action,
    play_index,
    seat_players,
    settle,
    start_table,
)


@kernel
def start_tables(tables: Array, settings: Array, rows: Array, slots: int, seeds: Array, plans: Array) -> None:
    """`plans` has the rows of `Tables.seed`: numbers, first hands, generator streams and hands to play."""
    for i in range(len(rows)):
        clear(tables[rows[i]])
        table = table_at(tables, rows[i])
        start_table(table, settings_in(settings), slots, seeds[i], plans[0, i], plans[1, i])
        table.generator_stream, table.hands_left = plans[2, i], plans[3, i]


@kernel
def start_episodes(tables: Array, settings: Array, rows: Array) -> None:
    for row in rows:
        table_at(tables, row).status = EPISODE_OVER
        next_hand(table_at(tables, row), settings_in(settings))


@kernel
def seat_for_episode(tables: Array, settings: Array, row: int) -> Any:
    table_at(tables, row).status = EPISODE_OVER
    return seat_players(table_at(tables, row), settings_in(settings))


@kernel
def play_indices(tables: Array, settings: Array, rows: Array, indices: Array, masked: Array) -> None:
    for i in range(len(rows)):
        # A step that was interrupted can have left a finished hand, which must not reach the rules.
        table = table_at(tables, rows[i])
        masked[i] = table.status == PLAYING and play_index(table, settings_in(settings), indices[i])


@kernel
def play_actions(tables: Array, settings: Array, rows: Array, actions: Array) -> None:
    for i in range(len(rows)):
        table = table_at(tables, rows[i])
        if table.status == PLAYING:
            play_action(table, settings_in(settings), actions[i, 0], actions[i, 1])


@kernel
def settle_rows(
    tables: Array,
    settings: Array,
    rows: Array,
    totals: Array,
    by_player: bool,
    all_in_ev: bool | None,
    statuses: Array,
) -> None:
    for row in rows:
        status = settle(table_at(tables, row), settings_in(settings), totals[row], by_player, all_in_ev)
        statuses[row] = max(statuses[row], status)


@quick_kernel
def count_children(tables: Array, settings: Array) -> int:
    count = 0
    for row in range(len(tables)):
        count += popcount(table_at(tables, row).menu)
    return count


@kernel
def expand(tables: Array, settings: Array, children: Array, parents: Array, actions: Array) -> None:
    count = 0
    for row in range(len(tables)):
        for index in each(table_at(tables, row).menu):
            if count < len(children):
                parents[count], actions[count] = row, index
                count += 1
    for low in range(0, count, GROUP):
        high = min(low + GROUP, count)
        for child in range(low, high):
            copy_bytes(table_at(children, child), table_at(tables, parents[child]), tables.shape[1])
        play_together(children[low:high], settings_in(settings), actions[low:high])


@quick_kernel
def offered(tables: Array, settings: Array, row: int) -> tuple[bool, int, int, int]:
    return offered_actions(table_at(tables, row).hand, settings_in(settings))


@kernel
def set_menus(tables: Array, settings: Array, rows: Array) -> None:
    """For hands that have come from elsewhere."""
    for row in rows:
        table = table_at(tables, row)
        playing = table.hand.outcome == CONTINUES
        table.menu = open_menu(table.hand, settings_in(settings)) if playing else 0
        table.status, table.unsettled = PLAYING if playing else EPISODE_OVER, False


@kernel
def catch_up_rows(tables: Array, settings: Array, rows: Array) -> None:
    for row in rows:
        catch_up(table_at(tables, row), settings_in(settings))


@kernel
def actions_of(tables: Array, settings: Array, rows: Array, indices: Array, actions: Array) -> None:
    for i in range(len(rows)):
        table = table_at(tables, rows[i])
        if table.hand.to_act >= 0:
            actions[i, 0], actions[i, 1] = action_at(table, settings_in(settings), indices[i])


@kernel
def nearest_indices(tables: Array, settings: Array, rows: Array, actions: Array, indices: Array) -> None:
    for i in range(len(rows)):
        table, (kind, amount) = table_at(tables, rows[i]), (actions[i, 0], actions[i, 1])
        if table.hand.to_act >= 0:
            indices[i] = nearest_index(table.hand, settings_in(settings), table.menu, kind, amount)


@kernel
def write_masks(tables: Array, settings: Array, rows: Array, seats: Array, masks: Array) -> None:
    """With no `seats`, for the seats to act."""
    for i in range(len(rows)):
        table = table_at(tables, rows[i])
        write_mask(table, settings_in(settings), seats[i] if len(seats) else table.hand.to_act, masks[i])


@kernel
def write_rewards(tables: Array, settings: Array, rewards: Array) -> None:
    big_blind = settings_in(settings).big_blind
    for row in range(len(tables)):
        hand = table_at(tables, row).hand
        for seat in each(first(rewards.shape[1])):
            rewards[row, seat] = (hand.to_act < 0) * net_chips(hand, seat) / big_blind


@kernel
def write_keys(tables: Array, settings: Array, keys: Array) -> None:
    for row in range(len(tables)):
        hand = table_at(tables, row).hand
        keys[row] = information_key(hand, hand.to_act) if hand.to_act >= 0 else u64(0)


@kernel
def write_line_keys(tables: Array, settings: Array, rows: Array, keys: Array) -> None:
    for i in range(len(rows)):
        keys[i] = line_hash(table_at(tables, rows[i]).hand)


@kernel
def redeal_hidden(tables: Array, settings: Array, seed: Any) -> int:
    """Returns -1; or else, with nothing changed, the first row whose other seat has no hand left to draw."""
    for row in range(len(tables) if settings_in(settings).spot else 0):
        hand = table_at(tables, row).hand
        if hand.to_act >= 0 and not can_redeal(hand, settings_in(settings), hand.to_act):
            return row
    for row in range(len(tables)):
        hand = table_at(tables, row).hand
        if hand.to_act >= 0:
            redeal(hand, settings_in(settings), hand.to_act, derive(seed, row))
    return -1


@kernel
def find_busted(tables: Array, settings: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        for seat in range(out.shape[1]):
            out[i, seat] = has_busted(table_at(tables, rows[i]), settings_in(settings), seat)


@kernel
def write_all_standings(tables: Array, settings: Array, ended: Array, stacks: Array, places: Array) -> None:
    for row in range(len(tables)):
        write_standings(table_at(tables, row), settings_in(settings), ended[row], stacks[row], places[row])


@quick_kernel
def level_at(tables: Array, settings: Array, row: int) -> tuple[int, int]:
    return level_of(table_at(tables, row), settings_in(settings))


@kernel
def draw_uniforms(tables: Array, settings: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        table = table_at(tables, rows[i])
        table.generator, out[i] = draw_fraction(table.generator)


@kernel
def place_cards(tables: Array, settings: Array, holes: Array, boards: Array) -> tuple[int, int]:
    """Returns the first row in which the seat to act would see a card twice, and that card; or else -1."""
    for row in range(len(tables)):
        hand = table_at(tables, row).hand
        if hand.to_act < 0:
            continue
        hole, known, count = seat_of(hand, hand.to_act).hole, u64(0), i64(hand.structure.hole_cards)
        cards = scratch_cards()
        wanted = count + max(boards.shape[1], cards_on_board(hand))
        for i in range(wanted):
            if i < count:
                cards[i] = holes[row, i] if holes.shape[1] else hole[i]
            else:
                cards[i] = boards[row, i - count] if i - count < boards.shape[1] else hand.board[i - count]
            if known & card_bit(cards[i]):
                return row, i64(cards[i])
            known |= card_bit(cards[i])
        for i in range(wanted):
            held = hole[i] if i < count else hand.board[i - count]
            if held != cards[i]:
                swap_cards(hand, cards[i], held)
    return -1, -1
