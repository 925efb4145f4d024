"""The rules of hold'em and its variants. The names in `__all__` are the public API."""

from poker_engine.branching import info_key, menu, observe
from poker_engine.cards.evaluator import (
    best_five,
    category_name,
    describe_strength,
    evaluate,
    evaluate_batch,
    evaluate_reference,
)
from poker_engine.cards.odds import Equity, equity
from poker_engine.cards.ranges import parse_range, range_weights
from poker_engine.cards.text import card_str, cards_str, parse_card, parse_cards, shuffled_deck
from poker_engine.hand.checks import (
    InvariantError,
    check_all_invariants,
    check_chip_conservation,
    check_no_negative_stacks,
    check_pot_correctness,
)
from poker_engine.hand.dealing import forced_bets, make_deck, new_hand, resample
from poker_engine.hand.events import Acted, Dealt, Ended, Event, Posted, PotAwarded, Started, StreetDealt
from poker_engine.hand.recording import events, replay
from poker_engine.hand.state import State, apply, is_terminal, legal_actions, payouts, pots
from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import Tokens
from poker_engine.observations.text import describe
from poker_engine.observations.views import (
    BetRoundData,
    GameData,
    PlayerData,
    RoundData,
    SimulationData,
    player_data,
    simulation_data,
    state_from,
)
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.variants import Variant
from poker_engine.solver.bet_tree import BetTree
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.spot import Spot
from poker_engine.tables.tournaments import icm
from poker_engine.terms import Action, Kind, LegalActions, Outcome, PostKind, Pot, Street, TableConfig

__all__ = [
    "HOLE_PAIRS",
    "Acted",
    "Action",
    "BetRoundData",
    "BetTree",
    "Dealt",
    "Ended",
    "Equity",
    "Event",
    "GameData",
    "Hands",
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
    "Spot",
    "Started",
    "State",
    "Street",
    "StreetDealt",
    "TableConfig",
    "TableOptions",
    "Tokens",
    "Variant",
    "apply",
    "best_five",
    "card_str",
    "cards_str",
    "category_name",
    "check_all_invariants",
    "check_chip_conservation",
    "check_no_negative_stacks",
    "check_pot_correctness",
    "describe",
    "describe_strength",
    "equity",
    "evaluate",
    "evaluate_batch",
    "evaluate_reference",
    "events",
    "forced_bets",
    "icm",
    "info_key",
    "is_terminal",
    "legal_actions",
    "make_deck",
    "menu",
    "new_hand",
    "observe",
    "parse_card",
    "parse_cards",
    "parse_range",
    "payouts",
    "player_data",
    "pots",
    "range_weights",
    "replay",
    "resample",
    "shuffled_deck",
    "simulation_data",
    "state_from",
]
