"""`StyledBot`: a compiled bot whose style is a few numbers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, InitVar, dataclass

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.adapter.base import NOT_COMPILED, declared_sizes
from poker_agents.bots.habits import ALL_IN_SIZE, HABITS, styled_choices
from poker_agents.bots.strategies import STYLED, require_holdem
from poker_agents.menu_agent import RecordAdapter, RecordPolicy
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import Array, settings_in, table_at
from poker_engine.solver.bet_tree import ALL_IN
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.validation import instance, ordered, real

_GRADES = "nothing, a draw, a weak pair, top pair and better"


@kernel
def _write_chances(tables: Array, settings: Array, rows: Array, habits: Array, out: Array) -> None:
    for i in range(len(rows)):
        indices, chances = styled_choices(table_at(tables, rows[i]), settings_in(settings), habits[0])
        for choice in range(3):
            out[i, indices[choice]] += chances[choice]


@dataclass(eq=False)
class StyledBot(RecordPolicy):
    """A hold'em bot with habits of its own. It runs compiled, and states its strategy.

    Before the flop, each habit is a share of the best starting hands, heads-up. After it, each is five
    chances: with nothing, a draw, a weak pair, top pair, and anything better. A size is a share of the pot,
    or `"all-in"`, and the nearest on the menu is played.

    >>> StyledBot("nit", opens=0.1, limps=0, bets=(0, 0, 0, 1, 1)).name
    'nit'
    """

    name: str = "styled"
    _: KW_ONLY
    opens: float = 0.5  #: raises when nobody has
    limps: float = 0.5  #: stays in when nobody has raised, the hands that it opens included
    reraises: float = 0.08  #: over one raise
    defends: float = 0.35  #: stays in against one raise
    jams: float = 0.03  #: goes all-in when it is raised again, or over a raise past 12 big blinds
    calls_jams: float = 0.06  #: stays in then
    caution: float = 0.3  #: each opponent after the first adds this to a power that the shares are raised to
    bets: Sequence[float] = (0.2, 0.6, 0.3, 0.8, 0.9)  #: when nobody has
    raises: Sequence[float] = (0.02, 0.15, 0.02, 0.15, 0.7)  #: over a bet; over a raise, only the last counts
    calls: Sequence[float] = (0.1, 0.9, 0.9, 1, 1)  #: up to half of the pot, unless it raises
    calls_large: Sequence[float] = (0, 0.4, 0.4, 0.9, 1)  #: more than that, or a raise
    preflop_size: float | str = 0.75
    value_size: float | str = 0.75  #: with top pair or better
    bluff_size: float | str = 0.75  #: with less
    #: Its own menu, or None for the table's. With its own it is asked in batches, which is slower.
    bet_sizes: Sequence[float] | None = None
    seed: InitVar[int | None] = None  #: drives `act`

    stateless = True

    def __post_init__(self, seed: int | None) -> None:
        super().__init__(seed)
        instance("name", self.name, str)
        self._habits()

    def _habits(self) -> Array:
        """One record, after checking each field."""
        habits = np.zeros(1, HABITS)
        for name in HABITS.names or ():
            value = getattr(self, name)
            if HABITS[name].shape:
                if len(chances := ordered(name, value)) != HABITS[name].shape[0]:
                    raise ValueError(f"{name} needs a chance for each of {_GRADES}, got {value!r}")
                habits[name] = [real(f"a chance in {name}", chance, 0, 1) for chance in chances]
            elif name.endswith("_size"):
                habits[name] = ALL_IN_SIZE if value == ALL_IN else real(name, value, 0, 1000)
            else:
                habits[name] = real(name, value, 0, 1)
        return habits

    def __fingerprint__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in (*(HABITS.names or ()), "bet_sizes")}

    def check_table(self, options: TableOptions) -> None:
        """Refuse Kuhn and Leduc."""
        require_holdem(self.name, options.variant)

    def _adapter(self, table: TableOptions, samples: int) -> Adapter:
        return _StyledAdapter(self, table)

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        return _StyledAdapter(self, tables.options).probabilities(tables, rows)


class _StyledAdapter(RecordAdapter):
    def __init__(self, bot: StyledBot, table: TableOptions) -> None:
        require_holdem(bot.name, table.variant)
        super().__init__(bot, table, declared_sizes(bot))
        self.bot = STYLED if self.options.bet_sizes == table.bet_sizes else NOT_COMPILED
        self.habits = bot._habits()

    def _probabilities(self, tables: Tables, rows: Array) -> Array:
        chances = np.zeros((len(rows), tables.options.num_actions))
        tables.call(_write_chances, rows, self.habits, chances)
        return chances
