"""From the typed views back to a table, so that an agent's `act` can use compiled code."""

import functools
from dataclasses import replace

import numpy as np

from poker_engine.compiled.jit import quick_kernel
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.betting import with_turn
from poker_engine.rules.menu import menu_for
from poker_engine.rules.records import (
    MAX_SEATS,
    RECENT_ACTIONS,
    TABLE,
    Array,
    Records,
    Settings,
    Table,
    join_action,
)
from poker_engine.rules.variants import VARIANTS, structure_of
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import MAX_TABLE_CHIPS, LegalActions
from poker_engine.validation import choice, instance, whole


def _record(player: PlayerData, public: SimulationData) -> Array:
    instance("player_data", player, PlayerData)
    instance("simulation_data", public, SimulationData)
    choice("variant", public.variant, *VARIANTS)
    game, deal, street = public.game_data, public.round_data, public.bet_round_data
    rules = VARIANTS[public.variant]
    n, last_street = whole("num_players", public.num_players, 2, rules.most_seats), len(rules.board_sizes) - 1
    if whole("the seat of player_data", player.seat, 0, n - 1) != street.to_act:
        raise ValueError(f"it is not the turn of seat {player.seat}")

    def mask(flags: tuple[bool, ...]) -> int:
        return sum(bool(value) << seat for seat, value in enumerate(flags[:n]))

    def cards(name: str, values: tuple[int, ...], count: int) -> list[int]:
        checked = [whole("a card", card, 0, 51) for card in values]
        if len(checked) != count or not all(card in rules.deck for card in checked):
            raise ValueError(f"{name} must be {count} cards of the deck of {rules.name}, got {values!r}")
        return checked

    tables = np.zeros(1, TABLE)
    tables["player"] = np.arange(MAX_SEATS)
    hand = tables[0]["hand"]
    hand["structure"] = structure_of(rules.name, whole("first_street", deal.first_street, 0, last_street))[0]
    hand["num_seats"], hand["to_act"] = n, street.to_act
    hand["street"] = whole("bet_round", deal.bet_round, 0, last_street)
    hand["button"] = whole("dealer", deal.dealer, 0, n - 1)
    hand["small_blind_seat"] = whole("small_blind_seat", deal.small_blind_seat, 0, n - 1)
    hand["big_blind_seat"] = whole("big_blind_seat", deal.big_blind_seat, 0, n - 1)
    hand["small_blind"] = deal.small_blind
    hand["big_blind"] = whole("big_blind", deal.big_blind, 1, 4 * MAX_TABLE_CHIPS)
    hand["pot"], hand["current_bet"], hand["min_raise"] = deal.pot, street.current_bet, street.min_raise
    hand["seated"] = seated = (1 << n) - 1 & ~mask(game.out)
    hand["live"] = live = seated & ~mask(deal.folded)
    hand["active"] = live & ~mask(deal.all_in)
    if not live >> player.seat & 1:
        raise ValueError(f"seat {player.seat} is not in the hand")
    hand["stack"][:n], hand["bet"][:n], hand["committed"][:n] = game.chips, street.bets, deal.total_bets
    hand["hole"][player.seat] = cards("hole_cards", player.hole_cards, rules.hole_cards)
    board = cards("community_cards", deal.community_cards, rules.board_sizes[deal.bet_round])
    hand["board"][: len(board)] = board

    history = deal.history
    hand["actions_played"] = len(history)
    for number in range(0 if rules.fixed_limit else max(len(history) - RECENT_ACTIONS, 0), len(history)):
        acted = history[number]
        seat = whole("a seat in the history", acted.seat, 0, n - 1)
        hand["history"][number % RECENT_ACTIONS] = join_action(seat, acted.kind, acted.street, acted.amount)
        if rules.fixed_limit:
            hand["turns"][acted.street, seat] = with_turn(int(hand["turns"][acted.street, seat]), acted.kind)
    return tables


@quick_kernel
def _set_menu(tables: Records[Table], settings: Records[Settings], cost: int, low: int, high: int) -> None:
    tables[0].menu = menu_for(tables[0].hand, settings[0], cost, low, high)


@functools.lru_cache(maxsize=64)
def _as_push_fold(options: TableOptions) -> TableOptions:
    return replace(options, push_fold=True)


def tables_from_views(
    player: PlayerData, public: SimulationData, legal: LegalActions, options: TableOptions
) -> Tables:
    """One table that holds just what the seat to act can see, with the menu of `options`."""
    instance("legal_actions", legal, LegalActions)
    must_push = not (legal.can_check or legal.can_call)
    tables = Tables.around(_record(player, public), _as_push_fold(options) if must_push else options)
    tables.call(_set_menu, legal.call_cost, legal.min_raise_to, legal.max_raise_to)
    return tables
