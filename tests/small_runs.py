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


def small_learner(config, against=None, **table):
    """The learner that a run would make."""
    import torch

    from poker_engine import TableOptions
    from poker_env.training.algorithms import learner_class
    from poker_env.training.opponents import Opponents
    from poker_env.training.parallel import Processes
    from poker_env.training.starting import make_setup

    setup = make_setup(config, TableOptions(**table), Opponents(against), Processes())
    with torch.random.fork_rng(), setup._cleanup:
        torch.manual_seed(0)
        return learner_class(config.algorithm)(setup)


def stop_after(updates):
    """An `on_report` that presses Ctrl-C."""

    def stop(report):
        if report.updates == updates:
            raise KeyboardInterrupt

    return stop
