"""How a run measures its policy: exactly where the game allows, and otherwise by matches."""

import logging
import time
import warnings
from typing import Any

import poker_env
from poker_agents import TrainedAgent, make_agent
from poker_engine import TableOptions
from poker_env.training.config import TrainConfig

_BOTS = ("random", "call", "maniac", "tight", "equity")
_SECONDS_OF_SILENCE = 10


def is_solvable(options: TableOptions) -> bool:
    if options.spot is not None:
        return len(options.spot.board) > 3
    return options.variant in ("kuhn", "leduc", "flop")


def exploitability(agent: TrainedAgent, options: TableOptions, config: TrainConfig) -> float:
    done, spoke = 0.0, time.monotonic()

    def advance(share: float) -> None:
        nonlocal done, spoke
        done += share
        if time.monotonic() - spoke > _SECONDS_OF_SILENCE:
            spoke = time.monotonic()
            logging.getLogger("poker_env").warning(f"measuring exploitability: {done:.0%}")

    return poker_env.exploitability(
        agent, threads=config.threads, progress=advance, **options.as_dict()
    ).exploitability


def _plays(bot: str, options: TableOptions) -> bool:
    try:
        getattr(make_agent(bot), "check_table", lambda _: None)(options)
    except ValueError:
        return False
    return True


def win_rates(
    agent: TrainedAgent, against: Any, options: TableOptions, config: TrainConfig
) -> dict[str, tuple[float, float]]:
    """bb/100 and its interval against a run's opponent, or else against each bot that plays the game."""
    rates = {}
    for rival in [bot for bot in _BOTS if _plays(bot, options)] if against is None else [against]:
        seats = [agent, *[rival] * (options.num_players - 1)]
        with warnings.catch_warnings(
            action="ignore", category=poker_env.FewLargePotsWarning
        ):  # a rough guide
            result = poker_env.match(
                seats, config.eval_hands, seed=config.seed, threads=config.threads, **options.as_dict()
            )
        rates[result.agents[1]] = result.bb_per_100[0], result.ci95[0]
    return rates
