"""How large a betting tree is, known before it has used up the memory."""

import random
from collections.abc import Sequence
from math import inf

from poker_engine.hand.state import State
from poker_engine.memory import TooLargeError, free_memory, require_memory
from poker_engine.solver.tree import Menu

_SAMPLE = 60
_SURE_TO_BE_QUICK = 10_000  # actions
_SURE_TO_FIT = 1 << 26  # bytes
_BYTES_A_STATE = 1800
_LONGEST_LINE = 1000  # actions
_BEYOND_COUNTING = 1e15  # decisions


def estimate_tree(root: State, menu: Menu, rounds: int) -> tuple[list[float], list[float]]:
    """About how many decisions and actions each round has on one board.

    It goes down the tree a level at a time, and lets a sample of each level stand for the whole. The count
    stops at `_BEYOND_COUNTING`.
    """
    decisions, actions = [0.0] * rounds, [0.0] * rounds
    level, stands_for, generator = [root], 1.0, random.Random(0)
    for _ in range(_LONGEST_LINE):
        children = []
        for state in level:
            offered = menu(state).values()
            decisions[state.street - root.street] += stands_for
            actions[state.street - root.street] += stands_for * len(offered)
            children += [child for child in map(state.child, offered) if child.to_act >= 0]
        level = generator.sample(children, min(len(children), _SAMPLE))
        stands_for *= len(children) / max(len(level), 1)
        if not level or sum(decisions) > _BEYOND_COUNTING:
            return decisions, actions
    raise TooLargeError(
        f"the betting can go on for over {_LONGEST_LINE:,} actions: use larger bet sizes or a smaller stack"
    )


class Budget:
    """Watches a tree grow, and stops it as soon as it is clear that it will not fit.

    In each round there are `boards` boards, and an action takes `costs` bytes for all of them together.
    """

    def __init__(self, root: State, menu: Menu, boards: Sequence[int], costs: Sequence[int]) -> None:
        self._root, self._menu, self._boards = root, menu, boards
        self._costs = [cost + _BYTES_A_STATE for cost in costs]
        self._actions = self._used = 0
        self._limit: float | None = None

    def __call__(self, depth: int, actions: int) -> None:
        self._actions += actions
        self._used += actions * self._costs[depth]
        if self._limit is None:
            if self._actions > _SURE_TO_BE_QUICK or self._used > _SURE_TO_FIT:
                self._check()
        elif self._used > self._limit:  # the estimate was too low
            self._check()

    def _check(self) -> None:
        decisions, actions = estimate_tree(self._root, self._menu, len(self._costs))
        nodes = sum(count * boards for count, boards in zip(decisions, self._boards, strict=True))
        needed = sum(count * cost for count, cost in zip(actions, self._costs, strict=True))
        size = f"{'over' if sum(decisions) > _BEYOND_COUNTING else 'about'} {float(f'{nodes:.2g}'):,.0f}"
        try:
            require_memory(max(needed, self._used), f"a tree of {size} decisions")
        except TooLargeError as error:
            raise TooLargeError(f"{error}: use fewer bet sizes, a smaller stack or a later street") from None
        self._limit = free_memory() or inf
