# The public API. `__init__.py` reads this file, and imports each name on first use.

from .browser.page import Page
from .browser.viewing import view
from .envs.aec import HoldemEnv, env
from .envs.batch import BatchEnv
from .envs.gym import HoldemGymEnv, HoldemVectorEnv
from .envs.rollouts import RolloutBatch, Rollouts
from .envs.steps import GameStep, Step
from .evaluation.adapting import Adaptation, WinRate, adaptation
from .evaluation.exploitability import (
    Exploitability,
    PushFoldResult,
    exploitability,
    push_fold_exploitability,
)
from .evaluation.gain import GainResult, search_gain
from .evaluation.lbr import LBRResult, local_best_response
from .evaluation.matches import MatchResult, match
from .evaluation.strategy import ranges, strategy
from .evaluation.street_response import RiverResult, river_exploitability
from .evaluation.tournament import RoundRobin, round_robin
from .grading.decisions import decisions
from .grading.grades import Grade, NotGraded, grade
from .grading.leaks import Leaks, leaks
from .grading.reviewing import Review, review
from .grading.rows import reply_cost, reply_rewards
from .histories.dataset import Dataset, load_dataset
from .histories.playing import ReplayedHand
from .histories.replaying import read_hands
from .histories.writer import HistoryWriter
from .reexports import (
    Leaves,
    MaskedActionWarning,
    Node,
    ObservationLayout,
    Pool,
    Solution,
    TableOptions,
)
from .remote.acpc import play_acpc
from .remote.hands import RemoteError
from .remote.matches import RemoteResult
from .remote.slumbot import play_slumbot
from .running.collecting import collect
from .running.intervals import FewLargePotsWarning
from .running.simulation import SimulationResult, simulate
from .solving.solve import solve
from .solving.spots import solve_spots, spot_values
from .solving.value_data import sample_leaves
from .solving.value_training import train_values

__version__: str

__all__ = [
    "Adaptation",
    "BatchEnv",
    "Dataset",
    "Exploitability",
    "FewLargePotsWarning",
    "GainResult",
    "GameStep",
    "Grade",
    "HistoryWriter",
    "HoldemEnv",
    "HoldemGymEnv",
    "HoldemVectorEnv",
    "LBRResult",
    "Leaks",
    "Leaves",
    "MaskedActionWarning",
    "MatchResult",
    "Node",
    "NotGraded",
    "ObservationLayout",
    "Page",
    "Pool",
    "PushFoldResult",
    "RemoteError",
    "RemoteResult",
    "ReplayedHand",
    "Review",
    "RiverResult",
    "RolloutBatch",
    "Rollouts",
    "RoundRobin",
    "SimulationResult",
    "Solution",
    "Step",
    "TableOptions",
    "WinRate",
    "adaptation",
    "collect",
    "decisions",
    "env",
    "exploitability",
    "grade",
    "leaks",
    "load_dataset",
    "local_best_response",
    "match",
    "play_acpc",
    "play_slumbot",
    "push_fold_exploitability",
    "ranges",
    "read_hands",
    "reply_cost",
    "reply_rewards",
    "review",
    "river_exploitability",
    "round_robin",
    "sample_leaves",
    "search_gain",
    "simulate",
    "solve",
    "solve_spots",
    "spot_values",
    "strategy",
    "train_values",
    "view",
]
