"""The settings that every run has. `poker train` has a flag for each, with the help text given here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from poker_env.training.algorithms import algorithm_name, settings_class
from poker_env.training.settings import checked, make_settings, setting


@dataclass(frozen=True, init=False)
class TrainConfig:
    """The settings of a run. Those of its algorithm go in `settings`, or are further keywords.

    `poker train --help` lists those of our algorithms. A setting that the algorithm lacks is refused.
    Training stops at whichever budget runs out first.

    >>> TrainConfig(algorithm="nfsp", steps=10**6, tables=64).settings
    {'tables': 64}
    """

    algorithm: str | type = setting("ppo", "ppo, nfsp, deep-cfr, range-gradient, or your own as MODULE:CLASS")
    network: Any = setting(
        None,
        "mlp, sequence, towers, recurrent, or MODULE:FACTORY, where FACTORY(observation_space, outputs) is "
        "a torch module; by default mlp, or towers in range-gradient",
    )
    observation: Any = setting(
        None, "what the network reads: features, flat or tokens; by default features, or tokens for sequence"
    )
    hidden: tuple[int, ...] = setting(
        None, "our networks' hidden layers; by default 256 128, or as in start_from", 1, 2**16
    )
    minutes: float | None = setting(None, "the time budget; 10 if no budget is given", 1e-6)
    cpu_minutes: float | None = setting(None, "the budget in CPU time, over all threads and processes", 1e-6)
    steps: int | None = setting(None, "the budget in decisions", 1)
    seed: int = setting(0, "seeds the deals, the weights and the sampling", 0, 2**63 - 1)
    device: str = setting("cpu", "where the networks run: cpu or cuda", choices=("cpu", "cuda"))
    threads: int | None = setting(None, "CPU threads; by default, torch's choice", 1, 1024)
    draw_tables: bool = setting(
        False, "draw seats (2 to the table's), antes, straddles and stacks (the stack range, or 2 to 500 bb)"
    )
    save_seconds: float = setting(30.0, "seconds between checkpoints")
    keep_every: int | None = setting(
        None, "keep the policy as checkpoints/STEPS.safetensors, after every so many decisions", 1
    )
    eval_seconds: float = setting(120.0, "seconds between matches against the bots")
    eval_hands: int = setting(
        6000, "hands in each of those matches, or with prizes 20 times the games; 0 for none"
    )
    exact_points: int = setting(
        20, "how often exploitability is measured, in the games that allow it; 0 for never", 0, 10**6
    )
    #: The algorithm's own settings, as far as they were given.
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __init__(self, *, settings: Mapping[str, Any] | None = None, **keywords: Any) -> None:
        if not isinstance(settings, Mapping | None):
            raise TypeError(f"settings must be a dict, got {settings!r}")
        values = vars(self)  # the class is frozen
        for each in RUN_SETTINGS:
            values[each.name] = checked(TrainConfig, each, keywords.pop(each.name, each.default))
        if self.minutes is None and self.cpu_minutes is None and self.steps is None:
            values["minutes"] = 10.0
        values["settings"] = {**(settings or {}), **keywords}
        make_settings(settings_class(self.algorithm), self.settings, algorithm_name(self.algorithm))


RUN_SETTINGS = [each for each in fields(TrainConfig) if each.name != "settings"]
