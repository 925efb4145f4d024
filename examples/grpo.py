"""GRPO on Kuhn poker in text: each deal is played several times, and rollouts are compared within the group.

Tables with the same seed get the same cards, so the group's mean takes the luck of the deal out of the
advantage. `Model` stands in for a language model: swap in yours, and keep the loop.
"""

import argparse
from collections import defaultdict

import gymnasium
import numpy as np

REPLIES = ["Action: fold", "Action: check", "Action: call", "Action: bet", "Poker is a game of skill."]
PENALTY = 1.0  # in big blinds, for each reply that the env refuses


class Model:
    """A softmax over a few replies for each prompt."""

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator
        self.logits: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(REPLIES)))

    def chances(self, prompt: str) -> np.ndarray:
        weights = np.exp(self.logits[prompt] - self.logits[prompt].max())
        return weights / weights.sum()

    def generate(self, prompt: str) -> str:
        return REPLIES[self.generator.choice(len(REPLIES), p=self.chances(prompt))]

    def reinforce(self, prompt: str, reply: str, advantage: float) -> None:
        """One on-policy step, so GRPO's clipped ratio is 1. Its pull to a reference model is left out."""
        self.logits[prompt] += 0.05 * advantage * (np.equal(REPLIES, reply) - self.chances(prompt))


def play_groups(envs, model: Model, seeds: np.ndarray, size: int):
    """An episode at each table. Returns its prompts and replies, its winnings, and its refused replies."""
    prompts, _ = envs.reset(seed=np.repeat(seeds, size).tolist())
    turns = [[] for _ in prompts]
    won, refused, playing = np.zeros(len(prompts)), np.zeros(len(prompts)), np.ones(len(prompts), bool)
    while playing.any():
        # A finished table goes on to another deal, which is of no use here: send it an empty reply.
        replies = [model.generate(prompt) if on else "" for prompt, on in zip(prompts, playing, strict=True)]
        for table in np.flatnonzero(playing):
            turns[table].append((prompts[table], replies[table]))
        prompts, rewards, terminated, truncated, info = envs.step(replies)
        won += rewards * playing
        refused += info["masked_action"] & playing  # info["reply_error"] has the reasons
        playing &= ~(terminated | truncated)
    return turns, won, refused


def advantages(scores: np.ndarray, size: int) -> np.ndarray:
    """Each rollout's score less its group's mean. They are not divided by the group's deviation.

    A group shares the hidden cards, so in one group a call always wins, and in the next it always loses.
    Scaled to the same size, a large win would count as much as a small loss, which erases the pot odds.
    """
    groups = scores.reshape(-1, size)
    return (groups - groups.mean(axis=1, keepdims=True)).ravel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=40)
    parser.add_argument("--groups", type=int, default=16, help="deals in an update")
    parser.add_argument("--size", type=int, default=8, help="rollouts of each deal")
    args = parser.parse_args()

    generator = np.random.default_rng(1)
    model, recent = Model(generator), []
    envs = gymnasium.make_vec(
        "poker_env:Kuhn-v0", args.groups * args.size, observation="text", opponents="random"
    )
    for update in range(1, args.updates + 1):
        turns, won, refused = play_groups(envs, model, generator.integers(2**63, size=args.groups), args.size)
        for rollout, advantage in zip(turns, advantages(won - PENALTY * refused, args.size), strict=True):
            for prompt, reply in rollout:
                model.reinforce(prompt, reply, advantage)
        recent.append((won.mean(), refused.sum() / sum(map(len, turns))))
        if update % 10 == 0:
            antes, share = np.mean(recent[-10:], axis=0)
            print(f"to update {update}: {antes:+.2f} antes a hand, {share:.0%} of replies refused")


if __name__ == "__main__":
    main()
