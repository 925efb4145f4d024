"""What a player sees, with names and exact chip counts. Sequences are indexed by seat."""

from dataclasses import dataclass

import numpy as np

from poker_engine.cards.evaluator import card_set, strength_of_set
from poker_engine.hand.events import Acted, read_history
from poker_engine.hand.state import NO_CARD, State
from poker_engine.rules.records import (
    CONTINUES,
    EPISODE_OVER,
    MAX_SEATS,
    RECENT_ACTIONS,
    TABLE,
    Array,
    Hand,
    Table,
    cards_shown,
    join_action,
)
from poker_engine.tables.options import DEFAULT_BET_SIZES, TableOptions
from poker_engine.terms import MAX_TABLE_CHIPS, OUTCOMES, STREETS, Outcome, Street, TableConfig
from poker_engine.validation import instance, whole


@dataclass(frozen=True, slots=True)
class PlayerData:
    """Private to one seat: its cards, and what follows from them and the board."""

    seat: int
    hole_cards: tuple[int, ...]  # none if the seat is out
    suited: bool
    pocket_pair: bool
    strength: int  # of the hole cards with the board so far
    category: int  # 0 for high card, up to 8 for a straight flush


@dataclass(frozen=True, slots=True)
class GameData:
    chips: tuple[int, ...]  # behind; once the hand is over, with its payouts
    non_out_players: int
    out: tuple[bool, ...]
    wins: tuple[int, ...]  # games won
    chip_wins: tuple[int, ...]  # hands in which the player was paid
    chip_win_amounts: tuple[int, ...]  # those payouts, gross
    players: tuple[int, ...]  # who is in each seat


@dataclass(frozen=True, slots=True)
class RoundData:
    """One hand."""

    small_blind: int
    big_blind: int
    big_blind_bet: int  # what the big blind could really post
    add_blind: int
    ante: int
    big_blind_ante: int
    dealer: int
    small_blind_seat: int
    big_blind_seat: int
    pot: int  # this street included
    players_in_round: int  # all-ins included
    all_in_players: int
    folded: tuple[bool, ...]
    all_in: tuple[bool, ...]
    community_cards: tuple[int, ...]
    outcome: Outcome
    bet_round: Street
    total_bets: tuple[int, ...]
    history: tuple[Acted, ...]


@dataclass(frozen=True, slots=True)
class BetRoundData:
    """One street."""

    to_act: int  # -1 when the hand is over
    current_bet: int
    min_raise: int  # the increment
    bets: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class SimulationData:
    """Public: the same for every seat."""

    num_players: int
    game_data: GameData
    round_data: RoundData
    bet_round_data: BetRoundData
    bet_sizes: tuple[float, ...]  # of the table's action menu


def _board(hand: Hand) -> tuple[int, ...]:
    return tuple(hand["board"][: cards_shown(int(hand["street"]))].tolist())


def player_view(hand: Hand, seat: int) -> PlayerData:
    hole = tuple(hand["hole"][seat].tolist())
    if NO_CARD in hole or not int(hand["seated"]) >> seat & 1:
        return PlayerData(seat, (), False, False, 0, 0)
    strength = int(strength_of_set(card_set(hole + _board(hand))))
    return PlayerData(
        seat, hole, hole[0] & 3 == hole[1] & 3, hole[0] >> 2 == hole[1] >> 2, strength, strength >> 20
    )


def table_view(table: Table, earlier: list[int], options: TableOptions) -> SimulationData:
    game_won = options.episode == "game" and table["status"] == EPISODE_OVER
    return _view(table, earlier, options.config, options.add_blind, tuple(options.bet_sizes), game_won)


def _view(
    table: Table, earlier: list[int], config: TableConfig, add_blind: int, sizes: tuple[float, ...], won: bool
) -> SimulationData:
    hand = table["hand"]
    n = int(hand["num_seats"])
    seated, live, active = int(hand["seated"]), int(hand["live"]), int(hand["active"])

    def flags(seats: int) -> tuple[bool, ...]:
        return tuple(bool(seats >> seat & 1) for seat in range(n))

    players = table["player"][:n]
    chips = tuple((hand["stack"] + hand["payout"])[:n].tolist())
    out = flags(~seated) if hand["outcome"] == CONTINUES else tuple(stack == 0 for stack in chips)
    game_data = GameData(
        chips=chips,
        non_out_players=n - sum(out),
        out=out,
        wins=tuple(table["wins"][players].tolist()),
        chip_wins=tuple(table["chip_wins"][players].tolist()),
        chip_win_amounts=tuple(table["chip_win_amounts"][players].tolist()),
        players=tuple(players.tolist()),
    )
    round_data = RoundData(
        small_blind=int(hand["small_blind"]),
        big_blind=int(hand["big_blind"]),
        big_blind_bet=int(hand["big_blind_bet"]),
        add_blind=add_blind,
        ante=config.ante,
        big_blind_ante=config.big_blind_ante,
        dealer=int(hand["button"]),
        small_blind_seat=int(hand["small_blind_seat"]),
        big_blind_seat=int(hand["big_blind_seat"]),
        pot=int(hand["pot"]),
        players_in_round=live.bit_count(),
        all_in_players=(live & ~active).bit_count(),
        folded=flags(seated & ~live),
        all_in=flags(live & ~active),
        community_cards=_board(hand),
        outcome=Outcome.GAME_WON if won else OUTCOMES[hand["outcome"]],
        bet_round=STREETS[hand["street"]],
        total_bets=tuple(hand["committed"][:n].tolist()),
        history=read_history(hand, earlier),
    )
    bets = tuple(hand["bet"][:n].tolist())
    street = BetRoundData(int(hand["to_act"]), int(hand["current_bet"]), int(hand["min_raise"]), bets)
    return SimulationData(n, game_data, round_data, street, sizes)


def table_of(state: State) -> Array:
    """A new table, with no past, around a copy of a hand."""
    tables = np.zeros(1, TABLE)
    tables["hand"] = state._hands
    tables["player"] = np.arange(MAX_SEATS)
    return tables


def player_data(state: State, seat: int) -> PlayerData:
    """What only `seat` sees of a hand."""
    instance("state", state, State)
    return player_view(state._hands[0], whole("seat", seat, 0, state.num_seats - 1))


def simulation_data(state: State) -> SimulationData:
    """What everyone sees of a hand that is played on its own: no counters, and the default menu."""
    instance("state", state, State)
    return _view(table_of(state)[0], state._earlier, state.config, 0, DEFAULT_BET_SIZES, False)


def table_from_views(player: PlayerData, public: SimulationData) -> Array:
    """A table that holds just what the seat to act can see, for compiled agents to read."""
    instance("player_data", player, PlayerData)
    instance("simulation_data", public, SimulationData)
    game, deal, street = public.game_data, public.round_data, public.bet_round_data
    n = whole("num_players", public.num_players, 2, MAX_SEATS)
    if whole("the seat of player_data", player.seat, 0, n - 1) != street.to_act:
        raise ValueError(f"it is not the turn of seat {player.seat}")

    def mask(flags: tuple[bool, ...]) -> int:
        return sum(bool(value) << seat for seat, value in enumerate(flags[:n]))

    def cards(values: tuple[int, ...]) -> list[int]:
        return [whole("a card", card, 0, 51) for card in values]

    tables = np.zeros(1, TABLE)
    hand = tables[0]["hand"]
    hand["num_seats"], hand["to_act"] = n, street.to_act
    hand["street"] = whole("bet_round", deal.bet_round, 0, Street.RIVER)
    hand["button"] = whole("dealer", deal.dealer, 0, n - 1)
    hand["small_blind_seat"] = whole("small_blind_seat", deal.small_blind_seat, 0, n - 1)
    hand["big_blind_seat"] = whole("big_blind_seat", deal.big_blind_seat, 0, n - 1)
    hand["small_blind"] = deal.small_blind
    hand["big_blind"] = whole("big_blind", deal.big_blind, 1, 4 * MAX_TABLE_CHIPS)
    hand["pot"], hand["current_bet"], hand["min_raise"] = deal.pot, street.current_bet, street.min_raise
    hand["seated"] = seated = (1 << n) - 1 & ~mask(game.out)
    hand["live"] = live = seated & ~mask(deal.folded)
    hand["active"] = live & ~mask(deal.all_in)
    hand["stack"][:n], hand["bet"][:n], hand["committed"][:n] = game.chips, street.bets, deal.total_bets
    hand["hole"][player.seat] = cards(player.hole_cards)
    hand["board"] = (cards(deal.community_cards) + [_spare_card(deal.community_cards)] * 5)[:5]
    hand["num_actions"] = len(deal.history)
    for number, acted in list(enumerate(deal.history))[-RECENT_ACTIONS:]:
        seat = whole("a seat in the history", acted.seat, 0, n - 1)
        hand["history"][number % RECENT_ACTIONS] = join_action(seat, acted.kind, acted.street, acted.amount)
    return tables


def _spare_card(board: tuple[int, ...]) -> int:
    """A stand-in for the board cards still to come, which must differ from those shown."""
    return min(set(range(6)) - set(board))
