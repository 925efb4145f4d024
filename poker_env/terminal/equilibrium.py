"""The opponent and the adviser of the games that are small enough to solve on the spot."""

import functools

from poker_agents.menu_agent import MenuPolicy
from poker_agents.protocol import Policy
from poker_engine.rules.records import Array

SOLVED_VARIANTS = ("kuhn", "leduc")
_TARGET = 0.005  # antes a hand


@functools.cache
def _solution(variant: str) -> Policy:
    from poker_env.evaluation.solving import solve

    solution = solve(variant=variant, target=_TARGET, threads=1)
    if solution.interrupted:
        raise KeyboardInterrupt
    return solution


class Equilibrium(MenuPolicy):
    """It solves its game when it is first asked."""

    name, stateless = "solver", True

    def __init__(self, variant: str) -> None:
        super().__init__()
        self._variant = variant

    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        return _solution(self._variant).action_probabilities(observations, action_masks)
