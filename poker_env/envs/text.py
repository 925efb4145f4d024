"""The envs in text: an observation describes the hand, and an action may be a language model's reply."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from poker_agents.text.replies import parse_action
from poker_engine.observations.text import TEXT_CHARACTERS
from poker_engine.rules.menu import MENU_CALL
from poker_engine.rules.records import PLAYING, Array
from poker_engine.tables.tables import Tables
from poker_engine.terms import Kind
from poker_engine.validation import whole
from poker_env.running.descriptions import LONGEST_DESCRIPTION


def text_space() -> spaces.Text:
    return spaces.Text(LONGEST_DESCRIPTION, charset=TEXT_CHARACTERS)


def read_reply(tables: Tables, row: int, reply: str) -> tuple[tuple[int, int], str]:
    """The kind and amount that a reply plays, and why it was refused, or "" if it was not.

    A refused reply checks, or else folds. With `strict=True` it raises.
    """
    legal = tables.legal_actions(row)
    try:
        action = parse_action(reply, tables.simulation_data(row), legal)
    except ValueError as error:
        if tables.options.strict:
            where = f" at table {row}" if len(tables) > 1 else ""
            raise ValueError(f"the reply{where} was refused: {error}") from None
        return (Kind.CHECK if legal.can_check else Kind.FOLD, 0), str(error)
    return (action.kind, action.amount), ""


class Moves(NamedTuple):
    """What a text env was given for some tables, ready to be played."""

    actions: Array  #: int64 `[n, 2]`: the kind and the amount
    masked: Array  #: bool `[n]`: a masked action or a refused reply, which checks or folds
    reply_errors: Array  #: `[n]` of str: why each reply was refused, or ""


def one_a_table(given: Any, count: int) -> Array:
    """Replies or menu actions, as an array of objects. None, which chat APIs give, is an empty reply."""
    if isinstance(given, str | bytes) or not isinstance(given, Sequence | np.ndarray):
        raise TypeError(
            f"actions must be a sequence, with a reply or a menu action for each table, got {given!r:.80}"
        )
    if len(given) != count:
        raise ValueError(
            f"expected a reply or a menu action for each of {count:,} tables, got {len(given):,}"
        )
    return np.fromiter(("" if each is None else each for each in given), object, count)


def read_moves(tables: Tables, rows: Array, given: Array) -> Moves:
    """Nothing is played here, so bad input changes nothing. Where the hand is over, a reply is not read."""
    playing = tables.status[rows] == PLAYING
    is_reply = np.array([isinstance(each, str) for each in given], bool)
    indices = np.full(len(rows), MENU_CALL)
    last = tables.options.num_actions - 1
    indices[~is_reply] = [whole("an action that is not a reply", each, 0, last) for each in given[~is_reply]]
    from_menu = playing & ~is_reply
    tables.refuse_masked(rows[from_menu], indices[from_menu])
    moves = Moves(np.zeros((len(rows), 2), np.int64), indices != MENU_CALL, np.full(len(rows), "", object))
    moves.actions[from_menu] = tables.actions_of(rows[from_menu], indices[from_menu])
    moves.masked[from_menu] = tables.masks(rows)[from_menu, indices[from_menu]] == 0
    if moves.masked.any():
        tables.warn_masked()
    for i in np.flatnonzero(playing & is_reply).tolist():
        moves.actions[i], moves.reply_errors[i] = read_reply(tables, int(rows[i]), given[i])
        moves.masked[i] = bool(moves.reply_errors[i])
    return moves
