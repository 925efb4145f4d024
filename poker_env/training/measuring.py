"""How a run measures its policy, exactly where the game allows and otherwise by matches, and its log."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from torch.utils.tensorboard import SummaryWriter

import poker_env
from poker_agents import TrainedAgent
from poker_agents.loading import seat
from poker_agents.solving.games import is_small
from poker_engine import TableOptions
from poker_env.running.intervals import quiet_intervals
from poker_env.training.config import TrainConfig
from poker_env.training.opponents import Opponents

_BOTS = ("random", "call", "maniac", "tight", "equity")
_SECONDS_OF_SILENCE = 10
_FLOPS, _HANDS_A_GAME = 170, 20


def is_measurable(options: TableOptions) -> bool:
    """Whether a run measures exploitability, and not matches. From a spot on the flop, it takes too long."""
    slow = options.spot and len(options.spot.board) == 3
    return is_small(options) and options.episode == "hand" and not (options.push_fold or options.rake or slow)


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
    keywords: dict[str, Any] = options.as_dict() | sample | {"threads": config.threads}
    return poker_env.exploitability(agent, progress=advance, **keywords).exploitability


def _plays(bot: str, options: TableOptions) -> bool:
    try:
        seat(bot, options)
    except ValueError:
        return False
    return True


def win_rates(
    agent: TrainedAgent, opponents: Opponents, options: TableOptions, config: TrainConfig
) -> dict[str, tuple[float, float]]:
    """`Report.matches`: against a run's opponent, or else against each bot that plays the game."""
    rivals: dict[str, Any] = {opponents.label: opponents.others}
    if opponents.others is None:
        rivals = {bot: bot for bot in _BOTS if _plays(bot, options)}
    size: dict[str, Any] = {"hands": config.eval_hands}
    if options.prizes:
        size = {"games": max(config.eval_hands // _HANDS_A_GAME, 1)}
    keywords: dict[str, Any] = options.as_dict() | size | {"seed": config.seed, "threads": config.threads}
    rates = {}
    for label, rival in rivals.items():
        with quiet_intervals():  # it is a rough guide
            result = poker_env.match([agent, *[rival] * (options.num_players - 1)], **keywords)
        rates[label] = result.bb_per_100[0], result.ci95[0]
        if options.prizes:
            rates[label] = 100 * result.roi[0], 100 * result.roi_ci95[0]
    return rates


class Log:
    """A new TensorBoard log. It replaces whatever an interrupted run logged after `steps`."""

    def __init__(self, folder: Path, steps: int) -> None:
        self._name = str(folder / "events.out.tfevents.*")
        with self._named():
            self._writer = SummaryWriter(str(folder.absolute()), purge_step=steps + 1, flush_secs=5)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(error.errno, error.strerror, self._name) from None

    def write(self, steps: int, scalars: Mapping[str, float]) -> None:
        with self._named():
            for name, value in scalars.items():
                self._writer.add_scalar(name, value, steps)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._named():
            self._writer.close()
