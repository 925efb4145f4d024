"""The fixed-size records that the rules work on, and the codes stored in them."""

from typing import Annotated, Any

import numpy as np

from poker_engine.compiled.intrinsics import record_reader
from poker_engine.compiled.jit import rule
from poker_engine.compiled.structs import I8, I64, U8, U16, U32, U64, Flag, dtype_of
from poker_engine.compiled.structs import Array as Array
from poker_engine.compiled.structs import Records as Records

MAX_SEATS = 10
MAX_CHIPS = 10**12
MAX_BET_SIZES = 29  # with fold, call and all-in, a menu fits 32 bits
RECENT_ACTIONS = 24
NO_CARD = 255

PREFLOP, FLOP, TURN, RIVER = range(4)
FOLD, CHECK, CALL, RAISE = range(4)
CONTINUES, UNCONTESTED, SHOWDOWN, GAME_WON = range(4)
ANTE, DEAD_ANTE, SMALL_BLIND, BIG_BLIND, STRADDLE, LIVE_POST = range(6)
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


class Hand:
    """One hand, hidden cards included."""

    pot: I64
    current_bet: I64
    min_raise: I64  # the increment
    small_blind: I64
    big_blind: I64
    big_blind_bet: I64  # what the big blind could really post
    total_chips: I64
    actions_played: U64
    earlier_hash: U64  # of the actions up to when `history` last filled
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
    hole: Annotated[Array, "u1", MAX_SEATS, 2]  # a single hole card is there twice
    strength: Annotated[Array, "u4", MAX_SEATS]  # set at a showdown
    stack: Annotated[Array, "i8", MAX_SEATS]
    bet: Annotated[Array, "i8", MAX_SEATS]  # on this street
    committed: Annotated[Array, "i8", MAX_SEATS]  # in this hand
    dead: Annotated[Array, "i8", MAX_SEATS]  # the part of `committed` that goes whole into the main pot
    payout: Annotated[Array, "i8", MAX_SEATS]  # zero until the hand is over
    # A ring of the latest actions. Python saves it each time it fills: see `hand/events.py`.
    history: Annotated[Array, "i8", RECENT_ACTIONS]
    # Under a fixed limit, by street and seat: a leading 1, then a bit for each check or call (0) and raise
    # (1).
    turns: Annotated[Array, "u2", 4, MAX_SEATS]


class Recap:
    """What everyone saw of a finished hand."""

    committed: Annotated[Array, "i8", MAX_SEATS]
    payout: Annotated[Array, "i8", MAX_SEATS]
    live: U16
    outcome: U8  # CONTINUES where there has been no hand yet
    street: U8
    board: Annotated[Array, "u1", 5]  # NO_CARD where not shown
    hole: Annotated[Array, "u1", MAX_SEATS, 2]  # likewise
    category: Annotated[Array, "u1", MAX_SEATS]  # of the hands shown


class Table:
    """A hand, with what lasts from one hand to the next."""

    key: U64  # with `hand_number`, decides every deal
    hand_number: I64  # of the next hand
    generator: U64  # agents draw their random numbers from it
    hands_left: I64  # the table stops dealing when this has counted down to 0; from 0, it never does
    decisions: I64  # in the hands settled so far
    episode_hands: U32  # hands dealt in this episode
    menu: U32  # the unmasked actions of the seat to act, one bit each
    status: U8
    unsettled: Flag  # the hand is over, and its result has not been handed out
    one_episode: Flag  # the table stops dealing at the end of an episode
    has_learner: Flag  # and also when player 0 has busted
    generator_stream: U8  # lets duplicates of one deal draw differently
    player: Annotated[Array, "u1", MAX_SEATS]  # by seat
    hand: Hand
    # By player, so that they follow a player to a new seat.
    wins: Annotated[Array, "u4", MAX_SEATS]
    chip_wins: Annotated[Array, "u4", MAX_SEATS]
    chip_win_amounts: Annotated[Array, "i8", MAX_SEATS]
    hands_missed: Annotated[Array, "u4", MAX_SEATS]  # in games, after busting
    last_hand: Recap  # kept in sessions only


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
    # Where the optional parts of an observation start.
    game_at: I64
    limit_at: I64
    session_at: I64
    sizes_ascend: Flag
    game: Flag
    session: Flag
    rebuy: Flag
    shuffle_seats: Flag
    push_fold: Flag
    spot: Flag
    structure: Structure
    spot_board: Annotated[Array, "u1", 5]
    stack: Annotated[Array, "i8", MAX_SEATS]  # the least that each seat starts with
    size_whole: Annotated[Array, "i8", MAX_BET_SIZES]
    size_fraction: Annotated[Array, "u8", MAX_BET_SIZES]  # in units of 2**-64, rounded up
    # Running sums of whole weights over HOLE_PAIRS, after a leading 0: see `holdings.py`.
    spot_ranges: Annotated[Array, "i8", 3, 1327]


STRUCTURE, HAND, TABLE, SETTINGS = map(dtype_of, (Structure, Hand, Table, Settings))
#: `hand_in(buffer)` is the record that a bytearray holds. A kernel takes one much faster than an array.
hand_in, table_in = record_reader(Hand, HAND), record_reader(Table, TABLE)
settings_in = record_reader(Settings, SETTINGS)


def join_action(seat: int, kind: int, street: int, amount: int) -> int:
    return amount << 8 | street << 6 | kind << 4 | seat


def split_action(entry: Any) -> tuple[Any, Any, Any, Any]:
    """The seat, kind, street and amount of a history entry, or of an array of them."""
    return entry & 15, entry >> 4 & 3, entry >> 6 & 3, entry >> 8


pack_action, unpack_action = rule(join_action), rule(split_action)


@rule
def latest_action(hand: Hand) -> tuple[int, int, int, int]:
    return unpack_action(hand.history[(hand.actions_played - np.uint64(1)) % np.uint64(RECENT_ACTIONS)])


@rule
def ring_is_full(hand: Hand) -> bool:
    """Whether the latest action has filled the ring, which Python must save before the next."""
    return bool((hand.actions_played > 0) & (hand.actions_played % np.uint64(RECENT_ACTIONS) == 0))


@rule
def cards_on_board(hand: Hand) -> Any:
    return np.int64(hand.structure.board[hand.street])


@rule
def cards_at_showdown(hand: Hand) -> Any:
    return np.int64(hand.structure.board[hand.structure.last_street])
