"""A plain loop over BatchEnv, with a random policy in the place of yours."""

import numpy as np

import poker_env

batch = poker_env.BatchEnv(4096, num_players=6, seed=1)
rng = np.random.default_rng(0)
hands, returns = 0, np.zeros(6)

step = batch.reset()
for _ in range(200):
    # step.observation[i] belongs to seat step.seat[i].
    scores = rng.random(step.action_mask.shape)
    step = batch.step(np.where(step.action_mask, scores, -1).argmax(axis=1))
    hands += step.done.sum()
    returns += step.rewards.sum(axis=0)  # every seat is paid when its hand ends, folded or not

print(f"{hands:,} hands; bb/100 by seat: {np.round(100 * returns / hands, 1)}")
