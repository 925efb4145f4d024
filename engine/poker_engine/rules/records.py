"""The records that the rules work on, and the codes stored in them.

A table is one row of bytes, which is only as long as its seats and its longest hand need:

    Table | Hand | the Seats | the hand's actions | the players' Tallies | Episode | the last hand

A step works on the front of the row, and the rest changes when a hand ends. Only games and sessions have the
last two parts. A `State` holds the part from `Hand` to the actions, and the last hand is a copy of that part.
"""

import functools
from typing import Annotated, Any

import numba
import numpy as np

from poker_engine.compiled.bits import i64
from poker_engine.compiled.intrinsics import record_reader
from poker_engine.compiled.jit import rule
from poker_engine.compiled.known import fixable_fields
from poker_engine.compiled.structs import F64, I8, I64, U8, U16, U32, U64, Flag, dtype_of
from poker_engine.compiled.structs import Array as Array

MAX_SEATS = 10
MAX_CHIPS = 10**12
MAX_BET_SIZES = 29  # with fold, call and all-in, a menu fits 32 bits
MAX_LEVELS = 64
WHOLE_RAKE = 3 * 10**9  # the `rake_share` that takes everything. Thirds and nine decimals are exact.
CACHE_LINE = 64
NO_CARD = 255

PREFLOP, FLOP, TURN, RIVER = range(4)
FOLD, CHECK, CALL, RAISE = range(4)
CONTINUES, UNCONTESTED, SHOWDOWN, GAME_WON = range(4)
ANTE, DEAD_ANTE, SMALL_BLIND, BIG_BLIND, STRADDLE, LIVE_POST = range(6)
CHIPS, ICM, PRIZE = range(3)  # rewards
#: A table's status. From EPISODE_OVER up, the next hand starts a new episode.
PLAYING, HAND_OVER, EPISODE_OVER, TRUNCATED = range(4)


class Structure:
    """What differs between the variants. `variants.py` has their values."""

    fixed_limit: Flag
    blinds: Flag
    hole_cards: U8
    deck_size: U8
    suits: U8  # a short deck has the highest suits of the ranks from `lowest_rank` up
    lowest_rank: U8
    first_street: U8
    last_street: U8
    # By street.
    board: Annotated[Array, "u1", 4]  # the cards showing
    bet: Annotated[Array, "u1", 4]  # in big blinds: the fixed bet, or else the smallest
    cap: Annotated[Array, "u1", 4]  # the most bets and raises, under a fixed limit


class Seat:
    """One seat's chips and cards in a hand."""

    stack: I64
    bet: I64  # on this street
    committed: I64  # in this hand
    posted: I64  # the part of `committed` that was forced
    dead: I64  # the part of `posted` that goes whole into the main pot
    payout: I64  # zero until the hand is over
    strength: U32  # set at a showdown
    hole: Annotated[Array, "u1", 2]  # a single hole card is there twice


class Hand:
    """One hand, hidden cards included. `seat_of` and `history_entry` reach the parts that follow it."""

    pot: I64
    current_bet: I64
    min_raise: I64  # the increment
    small_blind: I64
    big_blind: I64
    big_blind_bet: I64  # what the big blind could really post
    ante: I64
    total_chips: I64
    rake_cap: I64
    rake_share: U32  # out of WHOLE_RAKE
    actions_played: U32
    # The history has room for a power of two of actions. Python makes more room before it is full, except
    # where bots play on unwatched: there the newest action overwrites the oldest.
    last_slot: U32
    # Sets of seats, one bit each.
    seated: U16  # dealt in
    live: U16  # has not folded
    active: U16  # live, with chips behind
    waiting: U16  # still to act on this street
    acted: U16  # has acted on this street
    num_seats: U8
    button: U8
    small_blind_seat: U8
    big_blind_seat: U8
    last_blind_seat: U8  # the first turn is to its left
    to_act: I8
    street: U8
    outcome: U8
    raises_left: U8  # counts down only under a fixed limit
    structure: Structure
    board: Annotated[Array, "u1", 5]  # dealt with the hand, and shown street by street


class Slot:
    """One action of a hand's history."""

    entry: I64  # see `pack_action`


class Table:
    """What lasts from one hand to the next, and then the hand."""

    key: U64  # with `hand_number`, decides every deal
    hand_number: I64  # of the next hand
    generator: U64  # agents draw their random numbers from it
    hands_left: I64  # the table stops dealing when this has counted down to 0; from 0, it never does
    decisions: I64  # in the hands settled so far
    episode_hands: U32  # hands dealt in this episode
    menu: U32  # the unmasked actions of the seat to act, one bit each
    status: U8
    unsettled: Flag  # the hand is over, and its result has not been handed out
    generator_stream: U8  # lets duplicates of one deal draw differently
    player: Annotated[Array, "u1", MAX_SEATS]  # by seat
    hand: Hand


class Tally:
    """One player's counters, which follow the player to a new seat."""

    chip_win_amounts: I64
    chip_wins: U32
    wins: U32


class Episode:
    """What a game remembers. Its values are by seat, but for the two counters, which are by player."""

    clock: U32  # the hands before this one that count towards the levels
    place: Annotated[Array, "u1", MAX_SEATS]  # 0 until it is decided; set anew as a game's first hand ends
    hands_missed: Annotated[Array, "u4", MAX_SEATS]  # after busting
    prize_money: Annotated[Array, "f8", MAX_SEATS]
    equity: Annotated[Array, "f8", MAX_SEATS]  # as of the seat's latest reward
    reward: Annotated[Array, "f8", MAX_SEATS]  # for the latest hand, in the units of the prizes


class Settings:
    """`TableOptions`, as the rules read them. One record serves a whole batch."""

    num_players: I64
    small_blind: I64
    big_blind: I64
    ante: I64
    big_blind_ante: I64
    straddle: I64
    add_blind: I64
    max_hands: I64  # 0 for no limit
    stack_spread: I64  # up to this many chips are added to `stack` at random
    num_sizes: I64
    level_hands: I64
    last_level: I64
    rake_cap: I64
    rake_share: I64
    reward_unit: I64
    prize_pool: F64
    # Where the optional parts of an observation start.
    game_at: I64
    limit_at: I64
    session_at: I64
    tournament_at: I64
    reward: U8  # what settling a hand hands out
    has_prizes: Flag
    has_levels: Flag
    sizes_ascend: Flag
    game: Flag
    session: Flag
    rebuy: Flag
    shuffle_seats: Flag
    push_fold: Flag
    spot: Flag
    one_episode: Flag  # a table stops dealing at the end of an episode
    has_learner: Flag  # and also when player 0 has busted
    structure: Structure
    spot_board: Annotated[Array, "u1", 5]
    stack: Annotated[Array, "i8", MAX_SEATS]  # the least that each seat starts with
    size_whole: Annotated[Array, "i8", MAX_BET_SIZES]
    size_fraction: Annotated[Array, "u8", MAX_BET_SIZES]  # in units of 2**-64, rounded up
    prizes: Annotated[Array, "f8", MAX_SEATS]  # from first place down, and then zeros
    levels: Annotated[Array, "i8", MAX_LEVELS, 3]  # the small blind, the big blind and the ante
    # Running sums of whole weights over HOLE_PAIRS, after a leading 0: see `decks.py`.
    spot_ranges: Annotated[Array, "i8", 3, 1327]


STRUCTURE, SEAT, HAND, SLOT, TABLE, TALLY, EPISODE, SETTINGS = map(
    dtype_of, (Structure, Seat, Hand, Slot, Table, Tally, Episode, Settings)
)
HAND_BYTES, SEAT_BYTES, SLOT_BYTES, TALLY_BYTES = (kind.itemsize for kind in (HAND, SEAT, SLOT, TALLY))
EPISODE_BYTES, HAND_AT = EPISODE.itemsize, TABLE.itemsize - HAND_BYTES
_seat_in, _hand_in, _slot_in = record_reader(Seat, SEAT), record_reader(Hand, HAND), record_reader(Slot, SLOT)
_table_in, _settings_in = record_reader(Table, TABLE), record_reader(Settings, SETTINGS)
_tally_in, _episode_in = record_reader(Tally, TALLY), record_reader(Episode, EPISODE)
#: The fields that make up a table's shape, for which a kernel can be compiled.
SHAPE_OF_RULES = ("fixed_limit", "blinds", "hole_cards", "deck_size", "first_street", "last_street")
SHAPE_OF_TABLE = (
    "num_players", "num_sizes", "sizes_ascend", "game", "session", "rebuy", "shuffle_seats", "push_fold",
    "spot", "one_episode", "has_learner", "has_prizes", "has_levels", "reward",
)  # fmt: skip
fixable_fields(STRUCTURE, *SHAPE_OF_RULES)
fixable_fields(SETTINGS, *SHAPE_OF_TABLE)
fixable_fields(HAND, "num_seats", "seated")
_BOUNDS_CHECKED = bool(numba.config.BOUNDSCHECK)


@functools.lru_cache(maxsize=1024)
def hand_dtype(seats: int, slots: int) -> np.dtype[Any]:
    """A hand with its `seats` and its `history`, for Python's side."""
    return np.dtype([*HAND.descr, ("seats", SEAT, (seats,)), ("history", "i8", (slots,))])


def table_dtype(seats: int, slots: int, has_episode: bool) -> np.dtype[Any]:
    """A table's whole row, for Python's side. It fills whole cache lines."""
    fields = [*TABLE.descr[:-1], ("hand", hand_dtype(seats, slots)), ("tally", TALLY, (seats,))]
    fields += [("episode", EPISODE), ("last_hand", hand_dtype(seats, slots))] * has_episode
    return np.dtype([*fields, ("gap", "u1", (-np.dtype(fields).itemsize % CACHE_LINE,))])


@rule
def hand_in(record: Any) -> Hand:
    return _hand_in(record, 0)


@rule
def table_in(record: Any) -> Table:
    return _table_in(record, 0)


@rule
def settings_in(record: Any) -> Settings:
    return _settings_in(record, 0)


@rule
def table_at(tables: Array, row: int) -> Table:
    """`tables` is uint8 `[tables, bytes]`."""
    if _BOUNDS_CHECKED:
        assert 0 <= row < len(tables)
    return _table_in(tables, i64(row) * tables.shape[1])


@rule
def seat_of(hand: Hand, seat: int) -> Seat:
    if _BOUNDS_CHECKED:
        assert 0 <= seat < hand.num_seats
    # The mask shows LLVM that a seat cannot overlap the fields of `hand`, so that those stay in registers.
    return _seat_in(hand, HAND_BYTES + SEAT_BYTES * (i64(seat) & 15))


@rule
def _slot_offset(hand: Hand, slot: int) -> Any:
    return HAND_BYTES + SEAT_BYTES * i64(hand.num_seats) + SLOT_BYTES * slot


@rule
def history_slot(hand: Hand, number: int) -> Slot:
    """Where the hand's action of that number is kept."""
    return _slot_in(hand, _slot_offset(hand, i64(number) & i64(hand.last_slot)))


@rule
def tally_of(table: Table, player: int) -> Tally:
    hand = table.hand
    return _tally_in(hand, _slot_offset(hand, i64(hand.last_slot) + 1) + TALLY_BYTES * i64(player))


@rule
def episode_of(table: Table) -> Episode:
    return _episode_in(tally_of(table, table.hand.num_seats), 0)


@rule
def last_hand_of(table: Table) -> Hand:
    """The latest hand to finish. Its `outcome` is CONTINUES if that was not in this episode."""
    return _hand_in(episode_of(table), EPISODE_BYTES)


@rule
def bytes_in_use(hand: Hand) -> Any:
    """The length of a hand with its seats and its actions so far."""
    return i64(_slot_offset(hand, min(i64(hand.actions_played), i64(hand.last_slot) + 1)))


@rule
def pack_action(seat: int, kind: int, street: int, amount: int) -> int:
    return amount << 8 | street << 6 | kind << 4 | seat


def split_action(entry: Any) -> tuple[Any, Any, Any, Any]:
    """The seat, kind, street and amount of a history entry, or of an array of them."""
    return entry & 15, entry >> 4 & 3, entry >> 6 & 3, entry >> 8


_split_action = rule(split_action)


@rule
def history_entry(hand: Hand, number: int) -> tuple[int, int, int, int]:
    """The seat, kind, street and amount of the hand's action of that number."""
    return _split_action(history_slot(hand, number).entry)


@rule
def latest_action(hand: Hand) -> tuple[int, int, int, int]:
    return history_entry(hand, i64(hand.actions_played) - 1)


@rule
def history_is_full(hand: Hand) -> bool:
    return hand.actions_played > hand.last_slot


@rule
def cards_on_board(hand: Hand) -> Any:
    return i64(hand.structure.board[hand.street])


@rule
def cards_at_showdown(hand: Hand) -> Any:
    return i64(hand.structure.board[hand.structure.last_street])
