"""Who plays: the `Agent` protocol, bots, a person, and trained policies. `__all__` is the public API."""

from poker_agents.bots.agents import CallBot, EquityBot, FoldBot, ManiacBot, RandomBot, TightBot
from poker_agents.bots.population import exploiters, population
from poker_agents.bots.styled import StyledBot
from poker_agents.human import Human, Quit
from poker_agents.loading import BUILT_IN_AGENTS, make_agent
from poker_agents.neural.checkpoint import Checkpoint
from poker_agents.neural.critic_features import critic_features
from poker_agents.neural.features import features
from poker_agents.neural.sb3_policy import SB3Agent
from poker_agents.neural.trained import TrainedAgent
from poker_agents.pool import Pool
from poker_agents.protocol import Agent, BatchAgent, Policy
from poker_agents.search.agent import Search
from poker_agents.solving.solution import Solution
from poker_agents.solving.value_networks import ValueNetworks
from poker_agents.text import TextAgent, parse_action
from poker_agents.trained_for import TrainedFor

__all__ = [
    "BUILT_IN_AGENTS",
    "Agent",
    "BatchAgent",
    "CallBot",
    "Checkpoint",
    "EquityBot",
    "FoldBot",
    "Human",
    "ManiacBot",
    "Policy",
    "Pool",
    "Quit",
    "RandomBot",
    "SB3Agent",
    "Search",
    "Solution",
    "StyledBot",
    "TextAgent",
    "TightBot",
    "TrainedAgent",
    "TrainedFor",
    "ValueNetworks",
    "critic_features",
    "exploiters",
    "features",
    "make_agent",
    "parse_action",
    "population",
]
