"""The flat observation, version 0: where each field lies, and the rule that writes it.

Stored policies depend on this layout. A different layout needs a new version beside this one.
"""

from itertools import accumulate
from typing import Any

import numpy as np

from poker_engine.compiled.bits import f32, first, has, i64, place_from, u64
from poker_engine.compiled.intrinsics import each, pick
from poker_engine.compiled.jit import routine, rule
from poker_engine.compiled.known import fixed_width
from poker_engine.observations.extras import (
    write_level,
    write_limit,
    write_prizes,
    write_session,
    write_small_game,
)
from poker_engine.rules.betting import call_cost
from poker_engine.rules.games import has_busted
from poker_engine.rules.pots import board_cards, chips_of, hole_cards
from poker_engine.rules.records import (
    MAX_SEATS,
    Hand,
    Settings,
    Table,
    cards_on_board,
    history_entry,
    seat_of,
    tally_of,
)
from poker_engine.rules.strength import strength

VERSION = 0
UNIT_BIG_BLINDS = 100  # an amount of 1.0 is this many of the hand's big blinds

PLAYER_FIELDS = {
    "hole_cards": 52,
    "hole_ranks": 2,
    "suited": 1,
    "pocket_pair": 1,
    "category": 9,
}
TABLE_FIELDS = {
    "community_cards": 52,
    "bet_round": 4,
    "pot": 1,
    "current_bet": 1,
    "min_raise": 1,
    "call_cost": 1,
    "pot_odds": 1,
    "small_blind": 1,
}
SEAT_FIELDS = ("chips", "bets", "total_bets", "in_hand", "all_in", "dealer", "to_act")
HISTORY_COLUMNS = ("actor", "street", "kind", "amount")
GAME_SEAT_FIELDS = ("out", "wins", "chip_wins", "chip_win_amounts")
GAME_FIELDS = ("big_blind", "add_blind", "game_progress", "non_out_players")

(
    HOLE_CARDS, HOLE_RANKS, SUITED, POCKET_PAIR, CATEGORY,
    COMMUNITY_CARDS, BET_ROUND, POT, CURRENT_BET, MIN_RAISE, CALL_COST, POT_ODDS, SMALL_BLIND,
    SEATS,
) = accumulate([*PLAYER_FIELDS.values(), *TABLE_FIELDS.values()], initial=0)  # fmt: skip
CHIPS, BETS, TOTAL_BETS, IN_HAND, ALL_IN, DEALER, TO_ACT, NUM_SEAT_FIELDS = range(len(SEAT_FIELDS) + 1)
ACTOR, STREET, KIND, AMOUNT, NUM_COLUMNS = range(len(HISTORY_COLUMNS) + 1)
OUT, WINS, CHIP_WINS, CHIP_WIN_AMOUNTS, NUM_GAME_SEAT_FIELDS = range(len(GAME_SEAT_FIELDS) + 1)

# Looking a small number up is faster than converting and scaling it.
_FLAG_VALUES = np.arange(2, dtype=np.float32)
_RANK_VALUES = (np.arange(13) / 12).astype(np.float32)
_STREET_VALUES = _KIND_VALUES = (np.arange(4) / 3).astype(np.float32)
_ACTOR_VALUES = (np.arange(1, MAX_SEATS + 1) / MAX_SEATS).astype(np.float32)


def rows_of_history(players: int) -> int:
    return min(8 + 2 * players, 24)


history_rows = rule(rows_of_history)


@rule
def _place(seat: int, observer: int, players: int) -> Any:
    return u64(place_from(observer, seat, players))


@rule
def _write_cards(hand: Hand, observer: int, out: Any) -> None:
    shown = cards_on_board(hand)
    if shown:
        for i in range(5):
            out[u64(COMMUNITY_CARDS + hand.board[pick(i < shown, i, 0)])] = 1
    if not has(hand.seated, observer):
        return
    one, other = seat_of(hand, observer).hole[0], seat_of(hand, observer).hole[1]
    high, low = max(one, other) >> 2, min(one, other) >> 2
    out[u64(HOLE_CARDS + one)] = out[u64(HOLE_CARDS + other)] = 1
    out[HOLE_RANKS], out[HOLE_RANKS + 1] = _RANK_VALUES[high], _RANK_VALUES[low]
    out[SUITED] = one & 3 == other & 3
    out[POCKET_PAIR] = high == low
    category = i64(high == low)
    if shown:
        category = i64(strength(hole_cards(hand, observer) | board_cards(hand, shown)) >> 20)
    out[u64(CATEGORY + category)] = 1


@rule
def _write_seats(hand: Hand, observer: int, unit: Any, out: Any) -> None:
    players = i64(hand.num_seats)
    for seat in each(hand.seated):
        at = SEATS + i64(_place(seat, observer, players))
        out[u64(at + CHIPS * players)] = f32(chips_of(hand, seat)) * unit
        out[u64(at + BETS * players)] = f32(seat_of(hand, seat).bet) * unit
        out[u64(at + TOTAL_BETS * players)] = f32(seat_of(hand, seat).committed) * unit
        out[u64(at + IN_HAND * players)] = _FLAG_VALUES[has(hand.live, seat)]
        out[u64(at + ALL_IN * players)] = _FLAG_VALUES[has(hand.live ^ hand.active, seat)]
    out[u64(SEATS + DEALER * players) + _place(i64(hand.button), observer, players)] = 1
    if hand.to_act >= 0:
        out[u64(SEATS + TO_ACT * players) + _place(i64(hand.to_act), observer, players)] = 1


@rule
def _write_history(hand: Hand, observer: int, unit: Any, out: Any) -> None:
    players = i64(hand.num_seats)
    at, played = SEATS + NUM_SEAT_FIELDS * players, i64(hand.actions_played)
    for age in each(first(min(played, history_rows(players)))):
        seat, kind, street, amount = history_entry(hand, played - 1 - age)
        out[u64(at + ACTOR)] = _ACTOR_VALUES[_place(seat, observer, players)]
        out[u64(at + STREET)] = _STREET_VALUES[street]
        out[u64(at + KIND)] = _KIND_VALUES[kind]
        out[u64(at + AMOUNT)] = f32(amount) * unit
        at += NUM_COLUMNS


@routine
def _write_game(table: Table, settings: Settings, observer: int, unit: Any, out: Any) -> None:
    hand, players = table.hand, settings.num_players
    start = settings.game_at
    wins = chip_wins = amounts = 0.0
    for player in each(first(players)):
        wins += tally_of(table, player).wins
        chip_wins += tally_of(table, player).chip_wins
        amounts += tally_of(table, player).chip_win_amounts
    remaining = 0
    for seat in each(first(players)):
        at, player = start + i64(_place(seat, observer, players)), table.player[seat]
        busted = has_busted(table, settings, seat)
        out[at + OUT * players] = busted
        remaining += not busted
        out[at + WINS * players] = tally_of(table, player).wins / max(wins, 1.0)
        out[at + CHIP_WINS * players] = tally_of(table, player).chip_wins / max(chip_wins, 1.0)
        out[at + CHIP_WIN_AMOUNTS * players] = tally_of(table, player).chip_win_amounts / max(amounts, 1.0)
    at = start + NUM_GAME_SEAT_FIELDS * players
    out[at] = hand.big_blind / (UNIT_BIG_BLINDS * settings.big_blind)
    out[at + 1] = f32(settings.add_blind) * unit
    out[at + 2] = table.episode_hands / settings.max_hands if settings.max_hands else 0.0
    out[at + 3] = remaining / players
    if settings.has_prizes or settings.has_levels:
        write_prizes(settings, settings.tournament_at, out)
        write_level(table, settings, unit, settings.tournament_at + players, out)


@rule
def _write_holdem(hand: Hand, observer: int, unit: Any, out: Any) -> None:
    cost = call_cost(hand) if hand.to_act >= 0 else 0
    out[u64(BET_ROUND + hand.street)] = 1
    out[POT] = f32(hand.pot) * unit
    out[CURRENT_BET] = f32(hand.current_bet) * unit
    out[MIN_RAISE] = f32(hand.min_raise) * unit
    out[CALL_COST] = f32(cost) * unit
    out[POT_ODDS] = f32(cost) / f32(max(hand.pot + cost, 1))
    out[SMALL_BLIND] = f32(hand.small_blind) * unit
    _write_seats(hand, observer, unit, out)
    _write_history(hand, observer, unit, out)
    _write_cards(hand, observer, out)


@rule
def write_flat(table: Table, settings: Settings, observer: int, out: Any) -> None:
    """Write all of `out` from what the seat `observer` can see."""
    hand = table.hand
    for i in range(fixed_width(len(out))):
        out[i] = 0
    unit = f32(1) / f32(UNIT_BIG_BLINDS * hand.big_blind)
    if hand.structure.hole_cards == 2:
        _write_holdem(hand, observer, unit, out)
    else:
        write_small_game(hand, observer, unit, out)
    if hand.structure.fixed_limit:
        write_limit(hand, observer, settings.limit_at, out)
    if settings.game:
        _write_game(table, settings, observer, unit, out)
    elif settings.session:
        write_session(table, settings, observer, unit, out)
