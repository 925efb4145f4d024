"""Loops over chosen rows of an array of tables."""

from typing import Any

from poker_engine.compiled.bits import first, has, i64, u64
from poker_engine.compiled.generator import derive, draw_fraction
from poker_engine.compiled.intrinsics import copy_record, each, popcount, scratch_cards
from poker_engine.compiled.jit import kernel, quick_kernel
from poker_engine.observations.flat import observe, write_mask
from poker_engine.observations.keys import information_key
from poker_engine.rules.decks import redeal, swap_cards
from poker_engine.rules.menu import nearest_index, offered_actions, open_menu
from poker_engine.rules.pots import net_chips
from poker_engine.rules.records import (
    CONTINUES,
    EPISODE_OVER,
    MAX_SEATS,
    NO_CARD,
    PLAYING,
    RECENT_ACTIONS,
    SHOWDOWN,
    Array,
    Records,
    Settings,
    Table,
    cards_on_board,
    hand_in,
    ring_is_full,
)
from poker_engine.rules.settling import settle
from poker_engine.rules.strength import card_bit
from poker_engine.rules.table import (
    action_at,
    has_busted,
    next_hand,
    play_action,
    play_index,
    seat_players,
    start_table,
)
from poker_engine.tables.ahead import AHEAD, fetch_hand, fetch_row


@kernel
def start_tables(
    tables: Records[Table], settings: Records[Settings], rows: Array, seeds: Array, plans: Array
) -> None:
    """`plans` has the rows of `Tables.seed`: numbers, first hands, generator streams and hands to play."""
    for i in range(len(rows)):
        table = tables[rows[i]]
        start_table(table, settings[0], seeds[i], plans[0, i], plans[1, i])
        table.generator_stream, table.hands_left = plans[2, i], plans[3, i]


@kernel
def start_episodes(tables: Records[Table], settings: Records[Settings], rows: Array) -> None:
    for row in rows:
        tables[row].status = EPISODE_OVER
        next_hand(tables[row], settings[0])


@kernel
def seat_for_episode(tables: Records[Table], settings: Records[Settings], row: int) -> Any:
    tables[row].status = EPISODE_OVER
    return seat_players(tables[row], settings[0])


@kernel
def play_indices(
    tables: Records[Table], settings: Records[Settings], rows: Array, indices: Array, masked: Array
) -> None:
    for i in range(len(rows)):
        # A step that was interrupted can have left a finished hand, which must not reach the rules.
        table = tables[rows[i]]
        masked[i] = table.status == PLAYING and play_index(table, settings[0], indices[i])


@kernel
def play_actions(tables: Records[Table], settings: Records[Settings], rows: Array, actions: Array) -> None:
    for i in range(len(rows)):
        if tables[rows[i]].status == PLAYING:
            play_action(tables[rows[i]], settings[0], actions[i, 0], actions[i, 1])


@kernel
def settle_rows(
    tables: Records[Table],
    settings: Records[Settings],
    rows: Array,
    chips: Array,
    by_player: bool,
    all_in_ev: bool | None,
    statuses: Array,
) -> None:
    for row in rows:
        statuses[row] = max(statuses[row], settle(tables[row], settings[0], chips[row], by_player, all_in_ev))


@quick_kernel
def count_children(tables: Records[Table]) -> int:
    count = 0
    for row in range(len(tables)):
        count += popcount(tables[row].menu)
    return count


@kernel
def expand(
    tables: Records[Table],
    settings: Records[Settings],
    children: Records[Table],
    parents: Array,
    actions: Array,
) -> bool:
    """Returns whether any child has filled its ring."""
    child, any_full = 0, False
    for row in range(len(tables)):
        for index in each(tables[row].menu):
            fetch_row(children, child + AHEAD)
            copy_record(children[child], tables[row])
            play_index(children[child], settings[0], index)
            parents[child], actions[child] = row, index
            any_full |= ring_is_full(children[child].hand)
            child += 1
    return any_full


@quick_kernel
def copy_hand(tables: Records[Table], row: int, record: bytearray) -> None:
    """A table's hand, without the leftovers of earlier hands that a table does not clear."""
    hand = hand_in(record)
    copy_record(hand, tables[row].hand)
    for seat in each(first(MAX_SEATS)):
        if not has(hand.seated, seat):
            hand.hole[seat, 0] = hand.hole[seat, 1] = NO_CARD
        if not has(hand.live, seat) or hand.outcome != SHOWDOWN:
            hand.strength[seat] = 0
    for slot in each(first(RECENT_ACTIONS)):
        if slot >= hand.actions_played:
            hand.history[slot] = 0


@quick_kernel
def offered(tables: Records[Table], settings: Records[Settings], row: int) -> tuple[bool, int, int, int]:
    return offered_actions(tables[row].hand, settings[0])


@kernel
def set_menus(tables: Records[Table], settings: Records[Settings], rows: Array) -> None:
    """For hands that have come from elsewhere."""
    for row in rows:
        table, playing = tables[row], tables[row].hand.outcome == CONTINUES
        table.menu = open_menu(table.hand, settings[0]) if playing else 0
        table.status, table.unsettled = PLAYING if playing else EPISODE_OVER, False


@kernel
def actions_of(
    tables: Records[Table], settings: Records[Settings], rows: Array, indices: Array, actions: Array
) -> None:
    for i in range(len(rows)):
        actions[i, 0], actions[i, 1] = action_at(tables[rows[i]], settings[0], indices[i])


@kernel
def nearest_indices(
    tables: Records[Table], settings: Records[Settings], rows: Array, actions: Array, indices: Array
) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        indices[i] = nearest_index(table.hand, settings[0], table.menu, actions[i, 0], actions[i, 1])


@kernel
def observe_rows(
    tables: Records[Table], settings: Records[Settings], rows: Array, seats: Array, out: Array, masks: Array
) -> None:
    """A seat of -1 is the seat to act. Where there is none, the row is all zeros."""
    for i in range(len(rows)):
        table = tables[rows[i]]
        fetch_hand(tables, rows[min(i + AHEAD, len(rows) - 1)])
        fetch_row(out, i + AHEAD)
        seat = seats[i] if seats[i] >= 0 else table.hand.to_act
        write_mask(table, seat, masks[i])
        if seat >= 0:
            observe(table, settings[0], seat, out[i])
        else:
            for column in range(out.shape[1]):
                out[i, column] = 0


@kernel
def write_masks(tables: Records[Table], masks: Array) -> None:
    for row in range(len(tables)):
        write_mask(tables[row], tables[row].hand.to_act, masks[row])


@kernel
def write_rewards(tables: Records[Table], big_blind: int, rewards: Array) -> None:
    for row in range(len(tables)):
        hand = tables[row].hand
        for seat in each(first(rewards.shape[1])):
            rewards[row, seat] = (hand.to_act < 0) * net_chips(hand, seat) / big_blind


@kernel
def write_keys(tables: Records[Table], keys: Array) -> None:
    for row in range(len(tables)):
        hand = tables[row].hand
        keys[row] = information_key(hand, hand.to_act) if hand.to_act >= 0 else u64(0)


@kernel
def redeal_hidden(tables: Records[Table], settings: Records[Settings], seed: Any) -> None:
    for row in range(len(tables)):
        hand = tables[row].hand
        if hand.to_act >= 0:
            redeal(hand, settings[0], hand.to_act, derive(seed, row))


@kernel
def find_busted(tables: Records[Table], settings: Records[Settings], rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        for seat in range(out.shape[1]):
            out[i, seat] = has_busted(tables[rows[i]], settings[0], seat)


@kernel
def draw_uniforms(tables: Records[Table], rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        tables[rows[i]].generator, out[i] = draw_fraction(tables[rows[i]].generator)


@quick_kernel
def first_outside(indices: Array, limit: int) -> int:
    """Where the first index outside `range(limit)` is, or -1."""
    highest = u64(0)
    for i in range(len(indices)):
        highest = max(highest, u64(indices[i]))  # as unsigned, a negative index is huge
    if highest >= u64(limit):
        for i in range(len(indices)):
            if u64(indices[i]) >= u64(limit):
                return i
    return -1


@kernel
def place_cards(tables: Records[Table], holes: Array, boards: Array) -> tuple[int, int]:
    """Returns the first row in which the seat to act would see a card twice, and that card; or else -1."""
    for row in range(len(tables)):
        hand, seat = tables[row].hand, tables[row].hand.to_act
        known, count = u64(0), i64(hand.structure.hole_cards)
        cards = scratch_cards()
        wanted = count + max(boards.shape[1], cards_on_board(hand))
        for i in range(wanted):
            if i < count:
                cards[i] = holes[row, i] if holes.shape[1] else hand.hole[seat, i]
            else:
                cards[i] = boards[row, i - count] if i - count < boards.shape[1] else hand.board[i - count]
            if known & card_bit(cards[i]):
                return row, i64(cards[i])
            known |= card_bit(cards[i])
        for i in range(wanted):
            swap_cards(hand, cards[i], hand.hole[seat, i] if i < count else hand.board[i - count])
    return -1, -1
