"""The fixed-size records that the rules work on, and the codes stored in them."""

from typing import Any, TypeAlias

import numpy as np

from poker_engine.compiled.jit import rule

MAX_SEATS = 10
MAX_CHIPS = 10**12
MAX_BET_SIZES = 29  # with fold, call and all-in, a menu fits 32 bits
RECENT_ACTIONS = 24

PREFLOP, FLOP, TURN, RIVER = range(4)
FOLD, CHECK, CALL, RAISE = range(4)
CONTINUES, UNCONTESTED, SHOWDOWN, GAME_WON = range(4)
ANTE, DEAD_ANTE, SMALL_BLIND, BIG_BLIND, STRADDLE, LIVE_POST = range(6)
#: A table's status. From EPISODE_OVER up, the next hand starts a new episode.
PLAYING, HAND_OVER, EPISODE_OVER, TRUNCATED = range(4)

Hand: TypeAlias = Any
Table: TypeAlias = Any
Settings: TypeAlias = Any
Array: TypeAlias = np.ndarray[Any, Any]

HAND = np.dtype(
    [
        ("pot", "i8"),
        ("current_bet", "i8"),
        ("min_raise", "i8"),  # the increment
        ("small_blind", "i8"),
        ("big_blind", "i8"),
        ("big_blind_bet", "i8"),  # what the big blind could really post
        ("total_chips", "i8"),
        ("num_actions", "u4"),
        # Sets of seats, one bit each.
        ("seated", "u2"),  # dealt in
        ("live", "u2"),  # has not folded
        ("active", "u2"),  # live, with chips behind
        ("waiting", "u2"),  # still to act on this street
        ("acted", "u2"),  # has acted on this street
        ("num_seats", "u1"),
        ("button", "u1"),
        ("small_blind_seat", "u1"),
        ("big_blind_seat", "u1"),
        ("last_blind_seat", "u1"),  # the first turn is to its left
        ("to_act", "i1"),
        ("street", "u1"),
        ("outcome", "u1"),
        ("board", "u1", (5,)),  # dealt with the hand, and shown street by street
        ("hole", "u1", (MAX_SEATS, 2)),
        ("unused", "u1"),  # explicit, because numpy does not copy padding and states compare by bytes
        ("strength", "u4", (MAX_SEATS,)),  # set at a showdown
        ("stack", "i8", (MAX_SEATS,)),
        ("bet", "i8", (MAX_SEATS,)),  # on this street
        ("committed", "i8", (MAX_SEATS,)),  # in this hand
        ("dead", "i8", (MAX_SEATS,)),  # the part of `committed` that goes whole into the main pot
        ("payout", "i8", (MAX_SEATS,)),  # zero until the hand is over
        # A ring of the latest actions. Python saves it each time it fills: see `history.py`.
        ("history", "i8", (RECENT_ACTIONS,)),
    ],
    align=True,
)

TABLE = np.dtype(
    [
        ("key", "u8"),  # with `hand_number`, decides every deal
        ("hand_number", "i8"),  # of the next hand
        ("luck", "u8"),  # the generator that agents draw from
        ("game_hands", "u4"),  # hands dealt in this episode
        ("menu", "u4"),  # the unmasked actions of the seat to act, one bit each
        ("status", "u1"),
        ("luck_stream", "u1"),  # lets duplicates of one deal draw differently
        ("player", "u1", (MAX_SEATS,)),  # by seat
        ("unused", "u1", (4,)),
        ("hand", HAND),
        # By player, so that they follow a player to a new seat.
        ("wins", "u4", (MAX_SEATS,)),
        ("chip_wins", "u4", (MAX_SEATS,)),
        ("chip_win_amounts", "i8", (MAX_SEATS,)),
    ],
    align=True,
)

#: `TableOptions`, as the rules read them. One record serves a whole batch.
SETTINGS = np.dtype(
    [
        ("num_players", "i8"),
        ("small_blind", "i8"),
        ("big_blind", "i8"),
        ("ante", "i8"),
        ("big_blind_ante", "i8"),
        ("add_blind", "i8"),
        ("max_hands", "i8"),  # 0 for no limit
        ("stack", "i8", (MAX_SEATS,)),  # the least that each seat starts with
        ("stack_spread", "i8"),  # up to this many chips are added at random
        ("num_sizes", "i8"),
        ("size_whole", "i8", (MAX_BET_SIZES,)),
        ("size_fraction", "u8", (MAX_BET_SIZES,)),  # in units of 2**-64, rounded up
        ("sizes_ascend", "?"),
        ("game", "?"),
        ("shuffle_seats", "?"),
        ("push_fold", "?"),
    ],
    align=True,
)


def join_action(seat: int, kind: int, street: int, amount: int) -> int:
    return amount << 8 | street << 6 | kind << 4 | seat


def split_action(entry: Any) -> tuple[Any, Any, Any, Any]:
    """The seat, kind, street and amount of a history entry, or of an array of them."""
    return entry & 15, entry >> 4 & 3, entry >> 6 & 3, entry >> 8


pack_action, unpack_action = rule(join_action), rule(split_action)


@rule
def earlier_action(hand: Hand, age: int) -> tuple[int, int, int, int]:
    """The action `age` before the latest one, unpacked."""
    return unpack_action(hand.history[(hand.num_actions - np.uint64(age + 1)) % np.uint64(RECENT_ACTIONS)])


def cards_shown(street: int) -> int:
    return street + 2 * (street > 0)


board_size = rule(cards_shown)
