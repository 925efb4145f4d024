"""Settings with which each algorithm trains in a moment."""

from poker_env.training import TrainConfig

_SHARED = {"tables": 32, "hidden": (16,), "minibatch": 64, "eval_hands": 0, "exact_points": 0, "threads": 1}
_BUFFERED = {"gradient_steps": 2, "reservoir_size": 100}
ALGORITHMS = {
    "ppo": {"rollout": 4},
    "nfsp": {"rollout": 4, "anticipatory": 0.5, "replay_size": 100, **_BUFFERED},
    "deep-cfr": {"traversals": 4, **_BUFFERED},
}


def small_config(algorithm="ppo", **settings):
    return TrainConfig(algorithm=algorithm, **_SHARED | ALGORITHMS[algorithm] | settings)


def stop_after(updates):
    """An `on_report` that presses Ctrl-C."""

    def stop(report):
        if report.updates == updates:
            raise KeyboardInterrupt

    return stop
