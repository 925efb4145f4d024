"""What an agent wins, heads-up with short stacks, from the best of some players who only shove or give up."""

import argparse
from itertools import product

import numpy as np

import poker_engine as pe
import poker_env

SHARES = (20, 30, 40, 50, 60, 80, 100)  # percentages of the starting hands
TRIAL_HANDS, HANDS = 20_000, 1_000_000


class Shover:
    """Goes all-in with the best `first` per cent of hands, or the best `raised` per cent after a raise."""

    stateless = True

    def __init__(self, first: int, raised: int) -> None:
        self.name = f"shoves {first}%, or {raised}% after a raise"
        self._layout = pe.TableOptions().layout
        self._plays = np.zeros((2, 52, 52), bool)
        for plays, share in zip(self._plays, (first, raised), strict=True):
            plays[*np.sort(pe.HOLE_PAIRS).T] = pe.range_weights(f"{share}%") > 0

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        low, high = observations[:, self._layout["hole_cards"]].nonzero()[1].reshape(-1, 2).T
        raised = observations[:, self._layout["current_bet"]][:, 0] > 0.0101  # 0.01 is one big blind
        largest = masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
        return np.where(self._plays[raised.astype(int), low, high], largest, masks.argmax(axis=1))


def against_the_best_shover(agent: str, big_blinds: int) -> poker_env.MatchResult:
    """The shover is chosen on one seed, and the result is measured on another."""

    def play(shover: Shover, hands: int, seed: int) -> poker_env.MatchResult:
        return poker_env.match([agent, shover], hands, seed=seed, stack=10 * big_blinds)

    shovers = [Shover(*shares) for shares in product(SHARES, repeat=2)]
    return play(min(shovers, key=lambda shover: play(shover, TRIAL_HANDS, 2026).bb_per_100[0]), HANDS, 2027)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", nargs="?", default="trained")
    agent = parser.parse_args().agent
    for big_blinds in (3, 5, 10):
        result = against_the_best_shover(agent, big_blinds)
        print(
            f"{big_blinds:2} bb: {result.bb_per_100[0]:+.2f} ± {result.ci95[0]:.2f} from {result.agents[1]}"
        )
