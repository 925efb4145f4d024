"""What a player sees, with names and exact chip counts. Sequences are indexed by seat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from poker_engine.cards.evaluator import card_set, strength_of_set
from poker_engine.hand.dealing import known_cards
from poker_engine.hand.events import Acted, Posted
from poker_engine.hand.line import Line
from poker_engine.hand.state import State, flags
from poker_engine.rules.records import MAX_CHIPS
from poker_engine.terms import DEFAULT_BET_SIZES, MAX_TABLE_CHIPS, Outcome, Street, TableConfig, risen_blinds
from poker_engine.validation import instance, seating, whole


@dataclass(frozen=True, slots=True)
class PlayerData:
    """Private to one seat: its cards, and what follows from them and the board."""

    seat: int
    hole_cards: tuple[int, ...]  #: none if the seat is out
    suited: bool
    pocket_pair: bool
    strength: int  #: of the hole cards with the board so far
    category: int  #: 0 for high card, up to 8 for a straight flush


@dataclass(frozen=True, slots=True)
class GameData:
    """What lasts from hand to hand. Each tuple is indexed by seat, but for the prizes and the levels."""

    chips: tuple[int, ...]  #: behind; once the hand is over, with its payouts
    non_out_players: int
    out: tuple[bool, ...]
    wins: tuple[int, ...]  #: games won
    chip_wins: tuple[int, ...]  #: hands in which the player was paid, if only an uncalled bet
    chip_win_amounts: tuple[int, ...]  #: those payouts, gross
    players: tuple[int, ...]  #: who is in each seat
    places: tuple[int, ...] = ()  #: in a game: 1 for the winner, and 0 until a seat's place is decided
    prizes: tuple[float, ...] = ()  #: from first place down
    levels: tuple[tuple[int, ...], ...] = ()  #: each is the small blind, the big blind and the ante
    level: int = 0  #: the present one, as an index into `levels`
    level_hands_left: int = 0  #: with this hand; 0 at the last level, which lasts


@dataclass(frozen=True, slots=True)
class RoundData:
    """One hand. Amounts are in chips, and each tuple of flags or amounts is indexed by seat."""

    small_blind: int
    big_blind: int
    big_blind_bet: int  #: what the big blind could really post
    add_blind: int
    ante: int
    big_blind_ante: int
    dealer: int  #: the button's seat
    small_blind_seat: int
    big_blind_seat: int
    pot: int  #: this street included
    players_in_round: int  #: all-ins included
    all_in_players: int
    folded: tuple[bool, ...]
    all_in: tuple[bool, ...]
    community_cards: tuple[int, ...]
    outcome: Outcome
    bet_round: Street
    total_bets: tuple[int, ...]  #: in the whole hand, forced bets included
    history: tuple[Acted, ...]  #: oldest first
    #: The cards of each hand that reached a showdown, and otherwise none.
    shown_cards: tuple[tuple[int, ...], ...] = ()
    payouts: tuple[int, ...] = ()  #: gross; 0 until the hand is over
    straddle: int = 0
    first_street: Street = Street.PREFLOP
    #: The forced bets of a recorded hand, or None if they follow from the stakes.
    posts: tuple[Posted, ...] | None = None
    spot: Any = None  #: the `Spot` whose ranges the hole cards come from, if any
    rake: float = 0.0  #: the house's share of a pot that sees a flop
    rake_cap: int | None = None


@dataclass(frozen=True, slots=True)
class BetRoundData:
    """One street. Amounts are in chips."""

    to_act: int  #: -1 when the hand is over
    current_bet: int  #: the total that a seat must match
    min_raise: int  #: the increment
    bets: tuple[int, ...]  #: on this street, by seat


@dataclass(frozen=True, slots=True)
class SimulationData:
    """Public: the same for every seat."""

    num_players: int
    game_data: GameData
    round_data: RoundData
    bet_round_data: BetRoundData
    bet_sizes: tuple[float, ...]  #: of the table's action menu
    variant: str = "no-limit"


class Surroundings(NamedTuple):
    """What a table knows beyond its hand. The counters are by seat."""

    players: Sequence[int]
    wins: Sequence[int]
    chip_wins: Sequence[int]
    chip_win_amounts: Sequence[int]
    bet_sizes: tuple[float, ...]
    add_blind: int = 0
    game_won: bool = False
    tournament: Mapping[str, Any] = {}  #: the fields of `GameData` from `places` on


def player_data(state: State, seat: int) -> PlayerData:
    """What only `seat` sees of a hand."""
    instance("state", state, State)
    seat = whole("seat", seat, 0, state.num_seats - 1)
    hole = state.hole(seat)
    if not hole:
        return PlayerData(seat, (), False, False, 0, 0)
    strength = int(strength_of_set(card_set(hole + state.board)))
    differ = hole[0] ^ hole[1] if len(hole) == 2 else -1
    return PlayerData(seat, tuple(hole), differ & 3 == 0, differ >> 2 == 0, strength, strength >> 20)


def simulation_data(state: State) -> SimulationData:
    """What everyone sees of a hand that is played on its own: no counters, and the default menu."""
    instance("state", state, State)
    none, sizes = [0] * state.num_seats, () if state.config.rules.fixed_limit else DEFAULT_BET_SIZES
    return public_view(state, Surroundings(range(state.num_seats), none, none, none, sizes))


def public_view(state: State, table: Surroundings) -> SimulationData:
    n, config, outcome = state.num_seats, state.config, state.outcome
    seated, live, active = (state._number(name) for name in ("seated", "live", "active"))
    payouts = tuple(state._by_seat("payout"))
    chips = tuple([stack + paid for stack, paid in zip(state.stacks, payouts, strict=True)])
    out = flags(~seated, n) if outcome is Outcome.CONTINUES else tuple(stack == 0 for stack in chips)
    shown: tuple[tuple[int, ...], ...] = ((),) * n
    if outcome is Outcome.SHOWDOWN:
        shown = tuple([tuple(state.hole(seat)) if live >> seat & 1 else () for seat in range(n)])
    game_data = GameData(
        chips=chips,
        non_out_players=n - sum(out),
        out=out,
        wins=tuple(table.wins),
        chip_wins=tuple(table.chip_wins),
        chip_win_amounts=tuple(table.chip_win_amounts),
        players=tuple(table.players),
        **table.tournament,
    )
    round_data = RoundData(
        small_blind=config.small_blind,
        big_blind=config.big_blind,
        big_blind_bet=state._number("big_blind_bet"),
        add_blind=table.add_blind,
        ante=config.ante,
        big_blind_ante=config.big_blind_ante,
        dealer=state.button,
        small_blind_seat=state.small_blind_seat,
        big_blind_seat=state.big_blind_seat,
        pot=state.pot,
        players_in_round=live.bit_count(),
        all_in_players=(live & ~active).bit_count(),
        folded=flags(seated & ~live, n),
        all_in=flags(live & ~active, n),
        community_cards=tuple(state.board),
        outcome=Outcome.GAME_WON if table.game_won else outcome,
        bet_round=state.street,
        total_bets=tuple(state.committed),
        history=state.history,
        shown_cards=shown,
        payouts=payouts,
        straddle=config.straddle,
        first_street=config.first_street,
        posts=state._posts,
        spot=config.spot,
        rake=config.rake,
        rake_cap=config.rake_cap,
    )
    street = BetRoundData(state.to_act, state.current_bet, state.min_raise, tuple(state.bets))
    return SimulationData(n, game_data, round_data, street, table.bet_sizes, config.variant)


def state_from(player_data: PlayerData, simulation_data: SimulationData) -> State:
    """The `State` that a seat's views describe, to branch from in `act`.

    The cards that the seat cannot see are filled in arbitrarily: `resample` deals them at random.
    """
    instance("player_data", player_data, PlayerData)
    instance("simulation_data", simulation_data, SimulationData)
    deal, behind = simulation_data.round_data, simulation_data.game_data.chips
    chips = zip(behind, deal.total_bets, deal.payouts, strict=True)
    stacks, button = seating([left + bet - paid for left, bet, paid in chips], deal.dealer, MAX_TABLE_CHIPS)
    seen = list(deal.shown_cards)
    seen[whole("the seat of player_data", player_data.seat, 0, len(stacks) - 1)] = player_data.hole_cards
    config = _config_of(simulation_data)
    holes, board = known_cards(seen, deal.community_cards, config.rules)
    known = {seat: cards for seat, cards in enumerate(holes) if cards}
    state = Line.replay(config, stacks, button, deal.posts, known, board, deal.history).now
    if (state.board, tuple(state.committed)) != (board, deal.total_bets):
        raise ValueError("these views describe no hand: the history does not lead to their board and bets")
    return state


def _config_of(public: SimulationData) -> TableConfig:
    deal = public.round_data
    small = whole("small_blind", deal.small_blind, 0, 4 * MAX_TABLE_CHIPS)
    big = whole("big_blind", deal.big_blind, 1, 4 * MAX_TABLE_CHIPS)
    # A game's blinds may have risen past the straddle, and past the limit on the blinds that it starts with.
    lowest = (0, 1) if deal.straddle else (min(small, MAX_CHIPS), min(big, MAX_CHIPS))
    config = TableConfig(
        *lowest,
        deal.ante,
        deal.big_blind_ante,
        public.variant,
        deal.first_street,
        deal.straddle,
        deal.rake,
        deal.rake_cap,
        spot=deal.spot,
    )
    return risen_blinds(config, small, big)
