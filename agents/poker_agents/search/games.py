from poker_agents.solving.games import GAME_OPTIONS as GAME_OPTIONS
from poker_agents.solving.games import first_decision as first_decision
from poker_agents.solving.games import small_table as small_table
from poker_agents.solving.games import table_game as table_game
