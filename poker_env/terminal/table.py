"""The one table of a sitting. The rest of the package sees only its states."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import poker_engine as pe
from poker_agents.protocol import Agent
from poker_engine.rules.records import EPISODE_OVER
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_env.running.lineup import Lineup
from poker_env.running.recording import open_history, record_hands


def rebuys(options: pe.TableOptions) -> bool:
    """Whether a sitting with these options is a cash game, where stacks carry over."""
    fixed_stacks = options.push_fold or options.stack_range or options.spot or options.config.rules.stakes
    deep_enough = min(options.smallest_stacks) > options.most_forced
    return options.rebuy or (options.episode == "hand" and deep_enough and not fixed_stacks)


class LiveTable:
    """`agents` and `names` are by seat. The first hand is dealt at once."""

    def __init__(
        self,
        options: pe.TableOptions,
        agents: Sequence[Agent],
        seed: int,
        history: str | None = None,
        names: Sequence[str] = (),
    ) -> None:
        self._tables = Tables(1, replace(options, rebuy=rebuys(options)))
        record_hands(self._tables, open_history(history, options), lambda _: names)
        self._lineup = Lineup(self._tables, agents)
        self._tables.seed(seed)
        self._tables.start_episodes(FIRST_ROW)

    def state(self) -> pe.State:
        return self._tables.state(0)

    def play_turn(self) -> None:
        self._lineup.play_turn(0)

    def settle(self) -> bool:
        """Record the finished hand and deal the next. Returns False at the end of a game or session."""
        options = self._tables.options
        status = self._tables.settle(FIRST_ROW, np.zeros((1, options.num_players)), once=True)[0]
        return options.episode == "hand" or status < EPISODE_OVER
