"""What an agent is. Any object with these methods will do; none needs to inherit from them."""

from contextvars import ContextVar
from typing import Protocol, runtime_checkable

from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.terms import Action, LegalActions

#: While a table calls an agent's `act`, that table's options. A view does not show a spot's ranges.
SEATED_AT: ContextVar[TableOptions | None] = ContextVar("SEATED_AT", default=None)


@runtime_checkable
class Agent(Protocol):
    """A player. It may also have `check_table(options)`, which raises if it cannot play at that table."""

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        """Choose a legal action."""


@runtime_checkable
class BatchAgent(Agent, Protocol):
    """An agent that is asked about many tables at once."""

    def act_batch(self, observations: Array, action_masks: Array) -> Array:
        """Choose a menu action for each row of flat observations `[n, d]` and int8 masks `[n, a]`."""


@runtime_checkable
class Policy(Agent, Protocol):
    """An agent that states its strategy, so that a table can sample it and LBR can read it."""

    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        """The chance of each menu action, as `[n, a]`."""
