"""The one table of a sitting. Nothing else in this package knows how tables are run."""

from collections.abc import Sequence

import numpy as np

import poker_engine as pe
from poker_agents.protocol import Agent
from poker_engine.rules.records import EPISODE_OVER, MAX_CHIPS, TRUNCATED
from poker_env.running.dealer import Dealer
from poker_env.running.tables import FIRST_ROW, Tables


def rebuys(options: pe.TableOptions) -> bool:
    """Whether a sitting with these options is a cash game, where stacks carry over."""
    return options.episode == "hand" and not (options.push_fold or options.stack_range)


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
        self._options, self._names = options, names
        self._tables = Tables(1, options, history)
        self._tables.seed(seed)
        self._dealer = Dealer(self._tables, agents)
        self._dealer.seating[:] = np.arange(options.num_players)
        self._tables.deal(FIRST_ROW)

    def state(self) -> pe.State:
        return self._tables.state(0)

    def play_turn(self) -> None:
        self._dealer.play_turn(0)

    def settle(self) -> bool:
        """Record the finished hand and deal the next. Returns False if that hand ended a freezeout."""
        tables, options = self._tables, self._options
        tables.record(FIRST_ROW, lambda _: self._names)
        over = options.episode == "game" and tables.status[0] in (EPISODE_OVER, TRUNCATED)
        if rebuys(options):
            least = options.big_blind + options.ante
            left = zip(tables.simulation_data(0).game_data.chips, options.smallest_stacks, strict=True)
            stacks = [
                max(chips, buy_in) if chips <= least else min(chips, MAX_CHIPS) for chips, buy_in in left
            ]
            tables.set_up(None, {"stacks": stacks})
        else:
            tables.deal(FIRST_ROW)
        return not over
