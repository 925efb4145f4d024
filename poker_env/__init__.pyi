# The public API. `__init__.py` reads this file, and imports each name on first use.

from .envs.aec import HoldemEnv, env
from .envs.batch import BatchEnv, Step
from .envs.gym import HoldemGymEnv, HoldemVectorEnv
from .envs.learner import Pool
from .evaluation.lbr import LBRResult, local_best_response
from .evaluation.matches import MatchResult, match
from .evaluation.push_fold import PushFoldResult, push_fold_exploitability
from .evaluation.tournament import RoundRobin, round_robin
from .histories.dataset import Dataset, load_dataset
from .histories.replaying import ReplayedHand, read_hands
from .histories.writer import HistoryWriter
from .reexports import MaskedActionWarning, ObservationLayout, TableOptions
from .running.intervals import FewLargePotsWarning
from .running.simulation import SimulationResult, simulate

__version__: str

__all__ = [
    "BatchEnv",
    "Dataset",
    "FewLargePotsWarning",
    "HistoryWriter",
    "HoldemEnv",
    "HoldemGymEnv",
    "HoldemVectorEnv",
    "LBRResult",
    "MaskedActionWarning",
    "MatchResult",
    "ObservationLayout",
    "Pool",
    "PushFoldResult",
    "ReplayedHand",
    "RoundRobin",
    "SimulationResult",
    "Step",
    "TableOptions",
    "env",
    "load_dataset",
    "local_best_response",
    "match",
    "push_fold_exploitability",
    "read_hands",
    "round_robin",
    "simulate",
]
