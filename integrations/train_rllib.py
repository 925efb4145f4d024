"""Self-play with RLlib's PPO. It drives an env runner and a learner itself, so that Ray is never started."""

import ray
from outcome import TABLE, report, weights
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from poker_env.rllib import HoldemMultiAgentEnv, MaskedPPOModule

UPDATES, STEPS = 8, 512


def refuse(*arguments, **settings):
    raise SystemExit("something tried to start Ray")


def main() -> None:
    ray.init = refuse
    config = (
        PPOConfig()
        .environment(HoldemMultiAgentEnv, env_config=TABLE)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedPPOModule), model_config={"fcnet_hiddens": [64, 64]})
        .env_runners(num_env_runners=0, num_envs_per_env_runner=8)
        .training(gamma=1.0, lr=1e-3, vf_clip_param=400.0)
        .debugging(seed=1)
    )
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())
    before, losses = weights(learner.module["shared"]), []
    for update in range(1, UPDATES + 1):
        runner.set_state({"rl_module": learner.module.get_state(inference_only=True)})
        results = learner.update(
            episodes=runner.sample(num_timesteps=STEPS),
            timesteps={"num_env_steps_sampled_lifetime": update * STEPS},
            num_epochs=2,
            minibatch_size=128,
        )
        losses.append(float(results["shared"]["total_loss"].peek()))
    report("ray", losses, before, weights(learner.module["shared"]))


if __name__ == "__main__":
    main()
