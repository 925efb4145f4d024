"""Tianshou's DQN against two of its random players, through its PettingZoo wrapper."""

import logging

import numpy as np
import torch
from outcome import TABLE, report, weights
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as RandomPlayer
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import poker_env

UPDATES, HANDS, TABLES = 20, 32, 4


def main() -> None:
    logging.getLogger("tianshou").setLevel(logging.ERROR)  # it warns at each collection of several returns
    torch.manual_seed(1)
    np.random.seed(1)
    env = PettingZooEnv(poker_env.env(**TABLE))
    network = Net(
        state_shape=env.observation_space["observation"].shape,
        action_shape=env.action_space.n,
        hidden_sizes=[64, 64],
    )
    # The next step is usually another player's, so the return looks ahead to the end of the hand.
    learner = DQN(
        policy=DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2),
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        n_step_return_horizon=32,
    )
    others = [RandomPlayer(env.action_space) for _ in env.agents[1:]]
    players = MultiAgentOffPolicyAlgorithm(algorithms=[learner, *others], env=env)
    tables = DummyVectorEnv([lambda: PettingZooEnv(poker_env.env(**TABLE))] * TABLES)
    tables.seed(1)
    collector = Collector(players, tables, VectorReplayBuffer(10_000, TABLES), exploration_noise=True)

    before, losses = weights(network), []
    with policy_within_training_step(players.policy):
        for _ in range(UPDATES):
            collector.collect(n_episode=HANDS, reset_before_collect=collector.collect_step == 0)
            losses.append(players.update(collector.buffer, 256).get_loss_stats_dict()["player_0/loss"])
    report("tianshou", losses, before, weights(network))


if __name__ == "__main__":
    main()
