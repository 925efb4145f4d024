"""How a run measures its policy, exactly where the game allows and otherwise by matches, and its log."""

import logging
import time
import uuid
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog  # type: ignore[import-untyped]
from tensorboard.compat.proto.summary_pb2 import Summary  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

import poker_env
from poker_agents import TrainedAgent
from poker_agents.loading import seat
from poker_agents.solving.games import is_small
from poker_engine import TableOptions
from poker_env.training.config import TrainConfig

_BOTS = ("random", "call", "maniac", "tight", "equity")
_SECONDS_OF_SILENCE = 10
_FLOPS = 170


def is_measurable(options: TableOptions) -> bool:
    """Whether a run measures exploitability, and not matches. From a spot on the flop, it takes too long."""
    return is_small(options) and not options.push_fold and not (options.spot and len(options.spot.board) == 3)


def exploitability(agent: TrainedAgent, options: TableOptions, config: TrainConfig) -> float:
    done, spoke = 0.0, time.monotonic()

    def advance(share: float) -> None:
        nonlocal done, spoke
        done += share
        if time.monotonic() - spoke > _SECONDS_OF_SILENCE:
            spoke = time.monotonic()
            logging.getLogger("poker_env").warning(f"measuring exploitability: {done:.0%}")

    # The same flops each time, so that a curve shows the policy's changes and not the sample's.
    sample = {"flops": _FLOPS, "seed": config.seed} if options.variant == "flop" else {}
    keywords: dict[str, Any] = options.as_dict() | sample
    return poker_env.exploitability(
        agent, threads=config.threads, progress=advance, **keywords
    ).exploitability


def _plays(bot: str, options: TableOptions) -> bool:
    try:
        seat(bot, options)
    except ValueError:
        return False
    return True


def win_rates(
    agent: TrainedAgent, opponent: Any, options: TableOptions, config: TrainConfig
) -> dict[str, tuple[float, float]]:
    """bb/100 and its interval against a run's opponent, or else against each bot that plays the game."""
    rates = {}
    for rival in [bot for bot in _BOTS if _plays(bot, options)] if opponent is None else [opponent]:
        seats = [agent, *[rival] * (options.num_players - 1)]
        with warnings.catch_warnings(
            action="ignore", category=poker_env.FewLargePotsWarning
        ):  # a rough guide
            result = poker_env.match(
                seats, config.eval_hands, seed=config.seed, threads=config.threads, **options.as_dict()
            )
        rates[result.agents[1]] = result.bb_per_100[0], result.ci95[0]
    return rates


class Log:
    """A new event file. It replaces whatever an interrupted run logged after `steps`."""

    def __init__(self, folder: Path, steps: int) -> None:
        self.path = folder / f"events.out.tfevents.{time.time():.0f}.{uuid.uuid4().hex[:8]}"
        self._append(file_version="brain.Event:2")
        self._append(step=steps + 1, session_log=SessionLog(status=SessionLog.START))

    def write(self, steps: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in scalars.items()]
        self._append(step=steps, summary=Summary(value=values))

    def _append(self, **fields: Any) -> None:
        try:
            with self.path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
