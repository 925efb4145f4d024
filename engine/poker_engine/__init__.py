"""The rules of no-limit Texas hold'em. The names in `__all__` are the public API."""

from poker_engine.cards import card_str, cards_str, parse_card, parse_cards, shuffled_deck
from poker_engine.evaluator import (
    best_five,
    category_name,
    describe_strength,
    evaluate,
    evaluate_batch,
    evaluate_reference,
)
from poker_engine.hand import apply, forced_bets, new_hand, resample
from poker_engine.history import Acted, Dealt, Ended, Event, Posted, PotAwarded, Started, StreetDealt
from poker_engine.invariants import (
    InvariantError,
    check_all_invariants,
    check_chip_conservation,
    check_no_negative_stacks,
    check_pot_correctness,
)
from poker_engine.layout import ObservationLayout
from poker_engine.odds import Equity, equity
from poker_engine.options import TableOptions
from poker_engine.ranges import parse_range
from poker_engine.recording import events, replay
from poker_engine.state import State
from poker_engine.terms import Action, Kind, LegalActions, Outcome, PostKind, Pot, Street, TableConfig
from poker_engine.transitions import is_terminal, legal_actions, payouts, pots
from poker_engine.views import (
    BetRoundData,
    GameData,
    PlayerData,
    RoundData,
    SimulationData,
    player_data,
    simulation_data,
)

__all__ = [
    "Acted",
    "Action",
    "BetRoundData",
    "Dealt",
    "Ended",
    "Equity",
    "Event",
    "GameData",
    "InvariantError",
    "Kind",
    "LegalActions",
    "ObservationLayout",
    "Outcome",
    "PlayerData",
    "PostKind",
    "Posted",
    "Pot",
    "PotAwarded",
    "RoundData",
    "SimulationData",
    "Started",
    "State",
    "Street",
    "StreetDealt",
    "TableConfig",
    "TableOptions",
    "apply",
    "best_five",
    "card_str",
    "cards_str",
    "category_name",
    "check_all_invariants",
    "check_chip_conservation",
    "check_no_negative_stacks",
    "check_pot_correctness",
    "describe_strength",
    "equity",
    "evaluate",
    "evaluate_batch",
    "evaluate_reference",
    "events",
    "forced_bets",
    "is_terminal",
    "legal_actions",
    "new_hand",
    "parse_card",
    "parse_cards",
    "parse_range",
    "payouts",
    "player_data",
    "pots",
    "replay",
    "resample",
    "shuffled_deck",
    "simulation_data",
]
