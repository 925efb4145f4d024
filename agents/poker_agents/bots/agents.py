"""The baseline bots as agents. Tables run them compiled; `act` calls the same code."""

from typing import ClassVar

import numpy as np

from poker_agents.bots import strategies
from poker_agents.bots.strategies import bot_action
from poker_agents.menu_agent import MenuAgent
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import PLAYING, Array, Records, Settings, Table
from poker_engine.tables.options import TableOptions
from poker_engine.tables.settings import settings_of

NOT_COMPILED = -1


@kernel
def choose_bot_actions(
    tables: Records[Table], settings: Records[Settings], rows: Array, bot: int, out: Array
) -> None:
    for i in range(len(rows)):
        table = tables[rows[i]]
        if table.status == PLAYING:
            out[i] = bot_action(bot, table, settings[0])


class Bot(MenuAgent):
    name: ClassVar[str]
    _strategy: ClassVar[int]

    def check_table(self, options: TableOptions) -> None:
        if self._strategy in (strategies.TIGHT, strategies.EQUITY) and options.config.rules.hole_cards != 2:
            raise ValueError(
                f"the bot {self.name!r} judges hold'em hands, so it cannot play {options.variant}"
            )

    def _choose(self, tables: Array, options: TableOptions) -> int:
        Bot.check_table(self, options)
        tables["generator"] = self._rng.bit_generator.random_raw()
        out = np.empty(1, np.int64)
        choose_bot_actions(tables, settings_of(options), np.zeros(1, np.int64), self._strategy, out)
        return int(out[0])

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class RandomBot(Bot):
    """Uniform over the unmasked menu."""

    name, _strategy = "random", strategies.RANDOM
    stateless = True


class CallBot(Bot):
    """Checks or calls."""

    name, _strategy = "call", strategies.CALLER
    stateless = True


class FoldBot(Bot):
    """Checks when that is free, and otherwise folds."""

    name, _strategy = "fold", strategies.FOLDER
    stateless = True


class ManiacBot(Bot):
    """Raises the pot whenever it may, and otherwise calls."""

    name, _strategy = "maniac", strategies.MANIAC
    stateless = True


class TightBot(Bot):
    """Tight-aggressive: few hands, fewer in early position, and bets when it has something."""

    name, _strategy = "tight", strategies.TIGHT
    stateless = True


class EquityBot(Bot):
    """Weighs its Monte Carlo equity against random hands with the pot odds."""

    name, _strategy = "equity", strategies.EQUITY
    stateless = True


BOTS = {bot.name: bot for bot in (RandomBot, CallBot, FoldBot, ManiacBot, TightBot, EquityBot)}


def strategy_of(agent: object) -> int:
    """The compiled strategy that stands for an agent, unless a subclass or a patch has changed it."""
    unchanged = isinstance(agent, Bot) and getattr(agent.act, "__func__", None) is Bot.act
    return agent._strategy if isinstance(agent, Bot) and unchanged else NOT_COMPILED
