"""What an agent is. Any object with these methods will do; none needs to inherit from them."""

from typing import Protocol, runtime_checkable

from poker_engine.observations.observers import Observation
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.rules.records import Array
from poker_engine.terms import Action, LegalActions


@runtime_checkable
class Agent(Protocol):
    """A player that is asked one decision at a time.

    Any agent may also declare `stateless`, `concurrency`, `observation`, `bet_sizes` and `name`, and have
    `check_table(options)`, `start_session()` and `end_hand(player_data, simulation_data, reward)`.
    """

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        """Choose a legal action. A raise may be to any legal amount, in chips."""


@runtime_checkable
class BatchAgent(Agent, Protocol):
    """An agent that is asked about many tables at once."""

    def act_batch(self, observations: Observation, action_masks: Array) -> Array:
        """A menu action for each row, as integers `[n]`. `action_masks` is int8 `[n, a]`.

        `observations` is float32 `[n, d]`, or a dict of arrays if the agent's `observation` is `"tokens"`.
        """


@runtime_checkable
class Policy(Agent, Protocol):
    """An agent that states its strategy, so that a table can sample it and LBR can read it."""

    def action_probabilities(self, observations: Observation, action_masks: Array) -> Array:
        """The chance of each menu action, as `[n, a]`. The arguments are those of `BatchAgent.act_batch`."""
