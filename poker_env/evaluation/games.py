"""What a match of whole games keeps of each deal, and the prizes and places that follow from that."""

from typing import Any

import numpy as np

from poker_engine.rules.records import HAND_OVER, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.tables.tournaments import icm
from poker_env.running.intervals import ratio_half_width

LONGEST_GAME = 100_000  # hands. Two players who only fold would never finish.
#: What is kept of each player in a game. The last is the first of a column for each place.
BIG_BLINDS, HANDS, PRIZE, PLACES = range(4)


def check_games(table: TableOptions) -> None:
    if table.episode != "game":
        raise ValueError(f'games needs episode="game", got {table.episode!r}')
    if table.rebuy and not table.max_hands:
        raise ValueError("with rebuy a game never ends, so games needs max_hands")


def outcomes(tables: Tables, rows: Array, chips: Array, hands: Array) -> Array:
    """`[rows, players, columns]`, for tables whose one game is over. Equals share their places."""
    if (tables.status[rows] == HAND_OVER).any():
        raise ValueError(
            f"a game is not over after {LONGEST_GAME:,} hands: end it with levels, add_blind or max_hands"
        )
    seats = tables.options.num_players
    places = np.take_along_axis(tables.places(rows), tables.players[rows].argsort(axis=1), 1)[..., None]
    equals = (places == places.swapaxes(1, 2)).sum(axis=2, keepdims=True)
    later = np.arange(1, seats + 1) - places
    kept = np.empty((len(rows), seats, PLACES + seats))
    kept[..., BIG_BLINDS], kept[..., HANDS] = chips / tables.options.big_blind, hands[:, None]
    kept[..., PRIZE] = tables.tally("prize_money")[rows]
    kept[..., PLACES:] = ((places > 0) & (later >= 0) & (later < equals)) / equals
    return kept


def game_figures(deals: Array, table: TableOptions, rotations: int) -> dict[str, Any]:
    """Fields of `MatchResult`, from `[deals, agents, columns]`, each summed over a deal's rotations."""
    games, hands, won = np.full(len(deals), rotations), deals[:, 0, HANDS], deals[..., BIG_BLINDS]
    fields = {
        "games": int(games.sum()),
        "hands": int(hands.sum()),
        "bb_per_100": (100 * won.sum(axis=0) / hands.sum()).tolist(),
        "ci95": (100 * ratio_half_width(won, hands)).tolist(),
        "places": (deals[..., PLACES:].sum(axis=0) / games.sum()).tolist(),
    }
    if table.prizes:
        fixed_stacks = rotations == 1 and not table.shuffle_seats
        buy_ins = icm(table.smallest_stacks if fixed_stacks else [1] * table.num_players, table.prizes)
        prizes = deals[..., PRIZE].sum(axis=0) / games.sum()
        fields |= {"prizes": prizes.tolist(), "roi": (prizes / buy_ins - 1).tolist()}
        fields["roi_ci95"] = (ratio_half_width(deals[..., PRIZE], games) / buy_ins).tolist()
    return fields
