from poker_agents.solving.solution import FORMAT as FORMAT
from poker_agents.solving.solution import Solution as Solution
