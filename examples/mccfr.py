"""External-sampling Monte Carlo CFR (Lanctot and others, 2009) on `State`, measured exactly as it goes."""

import sys
from collections import defaultdict

import numpy as np

import poker_engine as pe
import poker_env


class MCCFR:
    def __init__(self, variant: str) -> None:
        self.table, self.rng = pe.TableOptions(variant=variant), np.random.default_rng(0)
        self.regrets = defaultdict(lambda: np.zeros(3))  # by info key
        self.totals = defaultdict(lambda: np.zeros(3))  # by observation, which is all that an agent is shown

    def iterate(self) -> None:
        for seat in (0, 1):
            self.walk(self.table.new_hand(deck=self.rng.permutation(self.table.config.rules.deck)), seat)

    def walk(self, state: pe.State, seat: int) -> float:
        """What the hand is worth to `seat`, which tries every action while its opponent samples one."""
        if pe.is_terminal(state):
            return pe.payouts(state)[seat] - state.committed[seat]
        menu, regrets = pe.menu(state), self.regrets[pe.info_key(state)]
        legal = list(menu)
        weights = np.maximum(regrets[legal], 0) + 1e-12
        strategy = weights / weights.sum()
        if state.to_act != seat:
            self.totals[pe.observe(state).tobytes()][legal] += strategy
            return self.walk(state.child(menu[self.rng.choice(legal, p=strategy)]), seat)
        values = np.array([self.walk(state.child(action), seat) for action in menu.values()])
        regrets[legal] += values - strategy @ values
        return strategy @ values

    def action_probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """The average strategy. With this method, the solver is an agent."""
        return np.array([self.totals[row.tobytes()] + 1e-12 for row in observations])


if __name__ == "__main__":
    variant, iterations = sys.argv[1] if sys.argv[1:] else "kuhn", 1000
    solver = MCCFR(variant)
    for done in range(iterations, 5 * iterations, iterations):
        for _ in range(iterations):
            solver.iterate()
        gap = poker_env.exploitability(solver, variant=variant).exploitability
        print(f"{done} iterations: exploitability {gap:.4f}")
