"""The baseline bots as agents. Tables run them compiled; `act` calls the same code."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from poker_agents.adapter import Adapter, Memory
from poker_agents.adapter.base import NOT_COMPILED, declared_sizes
from poker_agents.adapter.sampled import SampledAdapter
from poker_agents.bots import strategies
from poker_agents.bots.strategies import bot_action
from poker_agents.menu_agent import MenuAgent
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import PLAYING, Array, settings_in, table_at
from poker_engine.tables.hands import Hands
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW, Tables


@kernel
def _choose(tables: Array, settings: Array, rows: Array, bot: int, out: Array) -> None:
    for i in range(len(rows)):
        table = table_at(tables, rows[i])
        if table.status == PLAYING:
            out[i] = bot_action(bot, table, settings_in(settings))


def bot_choices(tables: Tables, rows: Array, bot: int) -> Array:
    """The menu action of a compiled bot at each of these tables, drawn with the table's own generator."""
    indices, step = np.zeros(len(rows), np.int64), moves_a_call([bot])
    for start in range(0, len(rows), step):
        tables.call(_choose, rows[start : start + step], bot, indices[start : start + step])
    return indices


def moves_a_call(bots: Sequence[int]) -> int:
    """How many moves take a tenth of a second or so, after which Ctrl-C should be heard."""
    return 2**13 if strategies.EQUITY in bots else 2**20


class BotAdapter(SampledAdapter):
    """Only `equity` has to be sampled: `random` is uniform, and the others never mix."""

    def __init__(self, bot: "Bot", table: TableOptions, samples: int) -> None:
        super().__init__(bot, table, declared_sizes(bot), samples)
        self._strategy, self.states_strategy = bot._strategy, bot._strategy != strategies.EQUITY
        self.bot = bot._strategy if self.options.bet_sizes == table.bet_sizes else NOT_COMPILED
        self.samples, self._salt = 1 if self.states_strategy else samples, np.uint64(0)

    def _play(self, tables: Tables, rows: Array, memory: Memory | None) -> Array:
        own, places = self.with_own_menu(tables, rows)
        return own.actions_of(places, bot_choices(own, places, self._strategy))

    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        if self._strategy == strategies.RANDOM:
            masks = tables.masks(rows)
            even: Array = masks / masks.sum(axis=1, keepdims=True)
            return even
        if self._strategy == strategies.EQUITY:
            # Its samples follow from what it sees, and not from its place in a batch.
            tables, rows = tables.take(rows), np.arange(len(rows))
            tables.seed_agents(Hands(tables).info_keys() ^ self._salt)
        return super()._probabilities(tables, rows)

    def afresh(self, samples: int) -> Self:
        if self.states_strategy:
            return self
        twin = super().afresh(samples)
        twin._salt = np.uint64(np.random.default_rng(int(self._salt)).bit_generator.random_raw())
        return twin


class Bot(MenuAgent):
    name: ClassVar[str]
    _strategy: ClassVar[int]

    def check_table(self, options: TableOptions) -> None:
        if self._strategy in (strategies.TIGHT, strategies.EQUITY):
            strategies.require_holdem(self.name, options.variant)

    def _adapter(self, table: TableOptions, samples: int) -> Adapter:
        return BotAdapter(self, table, samples)

    def _choose(self, tables: Tables) -> int:
        Bot.check_table(self, tables.options)
        tables.seed_agents(self._rng.bit_generator.random_raw())
        return int(bot_choices(tables, FIRST_ROW, self._strategy)[0])

    def __fingerprint__(self) -> dict[str, object]:
        return {}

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
