from poker_env.terminal.advice import SOLVED_VARIANTS as SOLVED_VARIANTS
from poker_env.terminal.advice import Equilibrium as Equilibrium
