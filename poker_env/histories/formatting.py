"""Hands as PHH text. One kernel writes it straight from their records, be they a table's or a state's."""

import functools
import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import count
from typing import Any

import numpy as np

import poker_engine as pe
from poker_engine.cards.text import RANKS, SUITS
from poker_engine.compiled.bits import has, i64, next_seat
from poker_engine.compiled.intrinsics import popcount, scratch_array
from poker_engine.compiled.jit import kernel, routine, rule
from poker_engine.hand.recording import standard_posts
from poker_engine.rules.records import (
    CONTINUES,
    FOLD,
    MAX_SEATS,
    NO_CARD,
    RAISE,
    SHOWDOWN,
    Array,
    Hand,
    hand_in,
    history_entry,
    seat_of,
)
from poker_env.histories.forced_bets import forced_bet_fields
from poker_env.histories.phh import RAKE_CAP, RAKE_SHARE, VARIANTS

_CODES = {name: code for code, name in VARIANTS.items()}
_SURROGATE = re.compile("[\ud800-\udfff]")  # how Python holds a file name that is not UTF-8
_BARE_KEY = re.compile(r"[\w-]+", re.ASCII)
_write_json = json.JSONEncoder(ensure_ascii=False).encode
_CARD_TEXT = np.array([[ord(rank), ord(suit)] for rank in RANKS for suit in SUITS], np.uint8)
_TEXT_PER_BYTE = 4  # no part of a hand's record takes more characters than this for each of its bytes
_seat_numbers = scratch_array("i8", MAX_SEATS)


def check_variant(variant: str) -> None:
    if variant not in _CODES:
        raise ValueError(f"a history cannot hold the variant {variant!r}: PHH has only no-limit and limit")


def _value_text(value: Any) -> str:
    """TOML on one line. tomli-w takes three times as long, and spreads a list over many."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, Decimal | float):
        return str(value).lower().replace("infinity", "inf")
    if isinstance(value, Mapping):
        return "{" + ", ".join(_entry_text(*entry) for entry in value.items()) + "}"
    if isinstance(value, list | tuple) and not {*map(type, value)} <= {int, str}:
        return "[" + ", ".join(map(_value_text, value)) + "]"
    if isinstance(value, int | str | list | tuple):
        # For these JSON is TOML, except that TOML wants the delete character escaped too.
        return _write_json(value).replace("\x7f", "\\u007f")
    if isinstance(value, date) or (isinstance(value, time) and not value.tzinfo):
        return value.isoformat()
    raise ValueError(f"TOML has no such value as {value!r:.60}")


def _entry_text(key: str, value: Any) -> str:
    return f"{key if _BARE_KEY.fullmatch(key) else _value_text(key)} = {_value_text(value)}"


def fields_text(fields: Mapping[str, Any]) -> bytes:
    """TOML with a line for each field that is not None."""
    text = "".join([_entry_text(key, value) + "\n" for key, value in fields.items() if value is not None])
    return _SURROGATE.sub("\ufffd", text).encode()


# Each `_put` function writes into `out` from `at` on, and returns where it stopped.


@routine
def _put(out: Array, at: int, text: bytes) -> int:
    for i in range(len(text)):
        out[at + i] = text[i]
    return at + len(text)


@routine
def _put_number(out: Array, at: int, number: int) -> int:
    end, power = at + 1, 10
    while power <= number:
        end, power = end + 1, 10 * power
    for place in range(end - 1, at - 1, -1):
        out[place], number = ord("0") + number % 10, number // 10
    return end


@routine
def _put_card(out: Array, at: int, card: int, is_hidden: int) -> int:
    if is_hidden:
        return _put(out, at, b"??")
    out[at], out[at + 1] = _CARD_TEXT[card, 0], _CARD_TEXT[card, 1]
    return at + 2


@routine
def _put_hole(out: Array, at: int, hand: Hand, seat: int, hidden: int) -> int:
    for i in range(2):
        at = _put_card(out, at, i64(seat_of(hand, seat).hole[i]), has(hidden, seat))
    return _put(out, at, b'", ')


@routine
def _put_streets(out: Array, at: int, hand: Hand, after: int, until: int) -> int:
    for street in range(after, until):
        at = _put(out, at, b'"d db ')
        for i in range(hand.structure.board[street], hand.structure.board[street + 1]):
            at = _put_card(out, at, i64(hand.board[i]), 0)
        at = _put(out, at, b'", ')
    return at


@rule
def _player(hand: Hand, seat: int) -> Any:
    """PHH's number for a seat: those that are dealt in count from 1, on the left of the button."""
    seated, button = i64(hand.seated), i64(hand.button)
    up_to_seat, up_to_button = popcount(seated & (2 << seat) - 1), popcount(seated & (2 << button) - 1)
    return up_to_seat - up_to_button + (popcount(seated) if seat <= button else 0)


@routine
def _end_list(out: Array, at: int) -> int:
    """In place of the comma and the space after the last item, if there is one."""
    return _put(out, at - 2 if out[at - 1] == ord(" ") else at, b"]\n")


@routine
def _put_actions(out: Array, at: int, hand: Hand, seats: Array, hidden: int) -> int:
    at, dealt = _put(out, at, b"actions = ["), 0
    for seat in seats:
        if seat_of(hand, seat).hole[0] != NO_CARD:
            at = _put_number(out, _put(out, at, b'"d dh p'), _player(hand, seat))
            at = _put_hole(out, _put(out, at, b" "), hand, seat, hidden)
    for number in range(hand.actions_played):
        seat, kind, street, amount = history_entry(hand, number)
        at, dealt = _put_streets(out, at, hand, dealt, street), street
        at = _put_number(out, _put(out, at, b'"p'), _player(hand, seat))
        if kind == RAISE:
            at = _put_number(out, _put(out, at, b" cbr "), amount)
        else:
            at = _put(out, at, b" f" if kind == FOLD else b" cc")
        at = _put(out, at, b'", ')
    # The hands go face up before the rest of the board is dealt. `sm ????` would say that one lost unseen.
    for seat in seats:
        if hand.outcome == SHOWDOWN and has(hand.live & ~hidden, seat):
            at = _put_number(out, _put(out, at, b'"p'), _player(hand, seat))
            at = _put_hole(out, _put(out, at, b" sm "), hand, seat, hidden)
    return _end_list(out, _put_streets(out, at, hand, dealt, i64(hand.street)))


@routine
def _put_item(out: Array, at: int, number: int) -> int:
    return _put(out, _put_number(out, at, number), b", ")


@kernel
def _put_hands(
    out: Array, records: Array, offset: int, names: Array, named: Array, hidden: int, stakes: Array
) -> int:
    """Each hand's fields after its stakes, and a NUL. A row of `stakes` gets all that those depend on."""
    at = 0
    for row in range(len(records)):
        hand = hand_in(records[row, offset:])
        seats, seat = _seat_numbers()[: popcount(i64(hand.seated))], i64(hand.button)
        stakes[row, -3], stakes[row, -2], stakes[row, -1] = hand.small_blind, hand.big_blind, hand.ante
        at = _put(out, at, b"starting_stacks = [")
        for place in range(len(seats)):
            seats[place] = seat = next_seat(hand.seated, seat)
            stakes[row, place] = seat_of(hand, seat).posted
            at = _put_item(out, at, seat_of(hand, seat).stack + seat_of(hand, seat).committed)
        at = _put(out, _put_actions(out, _end_list(out, at), hand, seats, hidden), b"seats = [")
        for seat in seats:
            at = _put_item(out, at, seat + 1)
        at = _put_number(out, _put(out, _end_list(out, at), b"seat_count = "), i64(hand.num_seats))
        at = _put(out, at, b"\n")
        if len(names):
            at = _put(out, at, b"players = [")
            for seat in seats:
                name = named[row, seat]
                while names[name]:
                    out[at], at, name = names[name], at + 1, name + 1
                at = _put(out, at, b", ")
            at = _end_list(out, at)
        if hand.outcome != CONTINUES:
            at = _put(out, at, b"finishing_stacks = [")
            for seat in seats:
                at = _put_item(out, at, seat_of(hand, seat).stack + seat_of(hand, seat).payout)
            at = _end_list(out, at)
        at = _put(out, at, b"\0")
    return at


@functools.lru_cache(64)
def _name_table(names: tuple[str, ...]) -> tuple[Array, Array, int]:
    """The names as TOML strings that each end with a NUL, where each starts, and the longest's size."""
    texts = [fields_text({"_": name})[len("_ = ") : -1] + b"\0" for name in names]
    sizes = [0, *map(len, texts)]
    return np.frombuffer(b"".join(texts), np.uint8), np.cumsum(sizes), max(sizes)


@functools.lru_cache(4096)
def _stakes_text(
    config: pe.TableConfig, posts: tuple[pe.Posted, ...] | None, button: int, stacks: tuple[int, ...]
) -> bytes:
    check_variant(config.variant)
    seats = sorted((seat for seat, chips in enumerate(stacks) if chips), key=lambda seat: seat <= button)
    posted = standard_posts(config, list(stacks), button) if posts is None else posts
    bet = config.big_blind
    return fields_text(
        {
            "variant": _CODES[config.variant],
            **forced_bet_fields(posted, {seat: stacks[seat] for seat in seats}),
            **({"small_bet": bet, "big_bet": 2 * bet} if config.variant == "limit" else {"min_bet": bet}),
            **({RAKE_SHARE: config.rake} if config.rake else {}),
            **({RAKE_CAP: config.rake_cap} if config.rake and config.rake_cap is not None else {}),
        }
    )


def stakes_text(state: pe.State) -> bytes:
    """The fields from the variant to the smallest bet and the rake."""
    # Beyond its forced bets, the size of a stack makes no difference, so few of these texts are ever made.
    behind, posted, spent = state.stacks, state._by_seat("posted"), state.committed
    stacks = [min(left + paid, forced + 1) for left, paid, forced in zip(behind, spent, posted, strict=True)]
    return _stakes_text(state.config, state._posts, state.button, tuple(stacks))


def records_text(
    records: Array,
    offset: int,
    state_of: Callable[[int], pe.State],
    names: Sequence[str],
    named: Array,
    hidden: Collection[int] = (),
) -> list[bytes]:
    """The PHH, with no header, of hands that share a table's options.

    Args:
        records: uint8 `[hands, bytes]`, in each row of which a hand starts at `offset`.
        state_of: The hand in a row. It is asked for one hand of each kind of stakes.
        names: The players, or none.
        named: int64 `[hands, seats]`: each seat's place in `names`.
        hidden: The seats whose cards are written as unknown.
    """
    table, starts, longest = _name_table(tuple(names))
    out = np.empty(len(records) * (_TEXT_PER_BYTE * records.shape[1] + longest * named.shape[1]), np.uint8)
    stakes = np.full((len(records), named.shape[1] + 3), -1)
    end = _put_hands(out, records, offset, table, starts[named], sum({1 << seat for seat in hidden}), stakes)
    kinds = stakes.view(f"V{stakes.strides[0]}").ravel().tolist()
    openings = {kind: stakes_text(state_of(row)) for kind, row in dict(zip(kinds, count())).items()}
    return list(map(bytes.__add__, map(openings.__getitem__, kinds), out[:end].tobytes().split(b"\0")))
