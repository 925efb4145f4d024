"""The AEC env's kinds of observation, apart from the flat vector itself."""

import dataclasses
from typing import Any

import numpy as np
from gymnasium import spaces

from poker_agents.spaces import observation_space
from poker_engine.hand.state import State
from poker_engine.observations.observers import ObserverSpec
from poker_engine.observations.views import SimulationData, simulation_data
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import MAX_TABLE_CHIPS
from poker_env.envs.text import text_space
from poker_env.running.descriptions import describe_seat

#: What the AEC env offers besides the observers.
OTHER_KINDS = ("box", "structured", "text")
STRUCTURED_HISTORY = 64  # rows of seat, kind, amount and street
_MOST_CHIPS = 4 * MAX_TABLE_CHIPS
_MOST = 2**62
# Stored models depend on the structured form, so what the views have gained since stays out of it.
_LEFT_OUT = (
    "bet_sizes", "variant", "shown_cards", "payouts", "straddle", "first_street", "posts", "spot",
    "rake", "rake_cap", "places", "prizes", "levels", "level", "level_hands_left",
)  # fmt: skip


def _structured_space(options: TableOptions) -> spaces.Dict:
    n = options.num_players

    def box(high: int, *shape: int, low: int = 0) -> spaces.Box:
        return spaces.Box(low, high, shape, np.int64)

    def group(**parts: Any) -> spaces.Dict:
        return spaces.Dict(parts)

    def each(names: str, high: int, *shape: int) -> dict[str, spaces.Box]:
        return {name: box(high, *shape) for name in names.split()}

    player = group(
        seat=box(n - 1),
        hole_cards=box(51, 2, low=-1),
        strength=box(1 << 24),
        category=box(8),
        **each("suited pocket_pair", 1),
    )
    game = group(
        chips=box(_MOST_CHIPS, n),
        non_out_players=box(n),
        out=box(1, n),
        players=box(n - 1, n),
        **each("wins chip_wins chip_win_amounts", _MOST, n),
    )
    hand = group(
        community_cards=box(51, 5, low=-1),
        total_bets=box(_MOST_CHIPS, n),
        history=box(_MOST_CHIPS, STRUCTURED_HISTORY, 4, low=-1),
        **each("small_blind big_blind big_blind_bet add_blind ante big_blind_ante pot", _MOST_CHIPS),
        **each("dealer small_blind_seat big_blind_seat", n - 1),
        **each("players_in_round all_in_players", n),
        **each("folded all_in", 1, n),
        **each("outcome bet_round", 3),
    )
    street = group(
        to_act=box(n - 1, low=-1), bets=box(_MOST_CHIPS, n), **each("current_bet min_raise", _MOST_CHIPS)
    )
    public = group(num_players=box(n), game_data=game, round_data=hand, bet_round_data=street)
    if options.layout.tournament:
        tournament = group(
            places=box(n, n),
            prizes=spaces.Box(0, _MOST_CHIPS, (n,), np.float64),
            next_stakes=box(_MOST_CHIPS, 3),
            **each("level level_hands_left", _MOST),
        )
        return group(player_data=player, simulation_data=public, tournament=tournament)
    if options.episode != "session":
        return group(player_data=player, simulation_data=public)
    last = group(
        outcome=box(3),
        community_cards=box(51, 5, low=-1),
        shown_cards=box(51, n, 2, low=-1),
        **each("total_bets payouts", _MOST_CHIPS, n),
    )
    return group(player_data=player, simulation_data=public, last_hand=last)


def _padded(values: Any, *shape: int) -> Any:
    out = np.full(shape, -1, np.int64)
    if len(values):
        out[: len(values)] = values
    return out


def _arrays(view: Any) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for field in dataclasses.fields(view):
        name, value = field.name, getattr(view, field.name)
        if dataclasses.is_dataclass(value):
            arrays[name] = _arrays(value)
        elif name == "history":
            latest = value[-STRUCTURED_HISTORY:]
            rows = [(acted.seat, acted.kind, acted.amount, acted.street) for acted in latest]
            arrays[name] = _padded(rows, STRUCTURED_HISTORY, 4)
        elif name in ("hole_cards", "community_cards"):
            arrays[name] = _padded(value, 2 if name == "hole_cards" else 5)
        elif name not in _LEFT_OUT:
            arrays[name] = np.array(value, np.int64)
    return arrays


def _last_hand(public: SimulationData | None, players: int) -> dict[str, Any]:
    deal, none = public and public.round_data, [0] * players
    shown = deal.shown_cards if deal else [()] * players
    return {
        "outcome": np.array(deal.outcome if deal else 0, np.int64),
        "total_bets": np.array(deal.total_bets if deal else none, np.int64),
        "payouts": np.array(deal.payouts if deal else none, np.int64),
        "community_cards": _padded(deal.community_cards if deal else (), 5),
        "shown_cards": np.array([_padded(cards, 2) for cards in shown]),
    }


def _tournament(public: SimulationData) -> dict[str, Any]:
    game, deal = public.game_data, public.round_data
    present = deal.small_blind, deal.big_blind, deal.ante
    stakes = game.levels[game.level + 1] if game.level_hands_left else present
    return {
        **{name: np.array(getattr(game, name), np.int64) for name in ("places", "level", "level_hands_left")},
        "prizes": np.pad(np.array(game.prizes), (0, public.num_players - len(game.prizes))),
        "next_stakes": np.array(stakes, np.int64),
    }


def agent_space(kind: ObserverSpec, options: TableOptions) -> "spaces.Space[Any]":
    if kind == "box":
        return observation_space(options)
    if kind == "text":
        inner: Any = text_space()
    else:
        inner = _structured_space(options) if kind == "structured" else observation_space(options, kind)
    return spaces.Dict(observation=inner, action_mask=spaces.Box(0, 1, (options.num_actions,), np.int8))


def readable_observation(kind: str, tables: Tables, seat: int, previous_hand: State | None) -> Any:
    """A seat's view as text or as nested arrays. In a session it includes how the last hand ended."""
    session = tables.options.episode == "session"
    last = previous_hand if session else None
    if kind == "text":
        return describe_seat(tables, 0, seat, last)
    own, public = tables.player_data(0, seat), tables.simulation_data(0)
    arrays = {"player_data": _arrays(own), "simulation_data": _arrays(public)}
    if tables.options.layout.tournament:
        arrays["tournament"] = _tournament(public)
    if session:
        arrays["last_hand"] = _last_hand(simulation_data(last) if last else None, public.num_players)
    return arrays
