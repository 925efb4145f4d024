"""Self-play with AgileRL's DQN, on the AEC env."""

import torch
from agilerl.algorithms import DQN
from agilerl.components.data import Transition
from agilerl.components.replay_buffer import ReplayBuffer
from outcome import TABLE, report, weights

import poker_env

UPDATES, HANDS = 20, 32


def play_hand(env, learner: DQN, memory: ReplayBuffer) -> None:
    """A player's transition runs from one of its turns to its next, or to the end of the hand."""
    waiting = {}
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        vector, mask = seen["observation"][None], seen["action_mask"][None]
        if agent in waiting:
            step = Transition(
                *waiting.pop(agent), next_obs=vector, reward=[reward], done=[over], batch_size=[1]
            )
            memory.add(step.to_tensordict())
        if over:
            env.step(None)
        else:
            action = learner.get_action(vector, epsilon=0.2, action_mask=mask)
            waiting[agent] = vector, action
            env.step(action[0])


def main() -> None:
    torch.manual_seed(1)
    env = poker_env.env(**TABLE)
    player = env.possible_agents[0]
    learner = DQN(env.observation_space(player)["observation"], env.action_space(player), lr=1e-3, gamma=1.0)
    memory = ReplayBuffer(10_000)

    before, losses = weights(learner.actor), []
    for hand in range(1, UPDATES * HANDS + 1):
        env.reset(seed=hand)
        play_hand(env, learner, memory)
        if hand % HANDS == 0:
            losses.append(learner.learn(memory.sample(learner.batch_size)))
    report("agilerl", losses, before, weights(learner.actor))


if __name__ == "__main__":
    main()
