from poker_agents.solving.solve import Solution as Solution
from poker_agents.solving.solve import solve as solve
