"""The trainer's settings. `poker train` has a flag for each, with the help text given here."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from poker_engine import TableOptions, Tokens


ALGORITHMS = PPO, NFSP, DEEP_CFR, RANGE_GRADIENT = "ppo", "nfsp", "deep-cfr", "range-gradient"
_FACTORY = r"\w+(\.\w+)*:\w+"
_CHOICES = {"algorithm": ALGORITHMS, "device": ("cpu", "cuda"), "optimiser": ("adam", "soap")}


def _setting(default: Any, help: str, low: float = 0, high: float = math.inf, *, of: Any = ALGORITHMS) -> Any:
    """`of` names the algorithms that have this setting."""
    return field(default=default, metadata={"help": help, "low": low, "high": high, "algorithms": of})


_ppo, _nfsp = (partial(_setting, of=(algorithm,)) for algorithm in (PPO, NFSP))
_gradients = partial(_setting, of=(PPO, RANGE_GRADIENT))
_one_hand_a_row = partial(_setting, of=(PPO, NFSP, DEEP_CFR))


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The settings of a run. `poker train --help` explains each, and says which algorithms have it.

    Training stops at whichever budget runs out first, and the learning rate decays over that budget.
    The small games, which have defaults of their own, are kuhn, leduc, flop and the spots.
    A setting that the algorithm lacks must be left at its default.
    """

    algorithm: str = _setting(PPO, "ppo, nfsp, deep-cfr or range-gradient")
    network: str | Callable[[Any, int], Any] = _setting(  # noqa: RUF009
        None,
        "mlp, sequence, towers, or MODULE:FACTORY, where FACTORY(observation_space, outputs) is a torch "
        "module; by default mlp, or towers in range-gradient",
    )
    observation: "str | Tokens" = _setting(  # noqa: RUF009
        None, "what the network reads: features, flat or tokens; by default features, or tokens for sequence"
    )
    minutes: float | None = _setting(None, "the time budget; 10 if no budget is given", 1e-6)
    cpu_minutes: float | None = _setting(None, "the budget in CPU time, over all threads and processes", 1e-6)
    steps: int | None = _setting(None, "the budget in decisions", 1)
    seed: int = _setting(0, "seeds the deals, the weights and the sampling", 0, 2**63 - 1)
    device: str = _setting("cpu", "where the networks run: cpu or cuda")
    threads: int | None = _setting(None, "CPU threads for torch; by default, torch's choice", 1, 1024)
    bfloat16: bool = _one_hand_a_row(False, "multiply in bfloat16, which is faster where the hardware has it")

    tables: int = _one_hand_a_row(2048, "tables played at once", 8)
    rollout: int = _setting(16, "steps of all tables between updates", 1, of=(PPO, NFSP))
    hidden: tuple[int, ...] = _setting((256, 128), "the widths of our networks' hidden layers", 1, 2**16)
    minibatch: int = _one_hand_a_row(2048, "decisions in one gradient step", 1)
    learning_rate: float = _setting(1e-3, "the step size, which decays linearly to 0", 1e-12, 1)

    save_seconds: float = _setting(30.0, "seconds between checkpoints")
    keep_every: int | None = _setting(
        None, "keep the policy as checkpoints/STEPS.safetensors, after every so many decisions", 1
    )
    eval_seconds: float = _setting(120.0, "seconds between matches against the bots")
    eval_hands: int = _setting(6000, "hands in each of those matches; 0 for none")
    exact_points: int = _setting(
        20, "how often exploitability is measured, in the games that allow it; 0 for never", 0, 10**6
    )

    optimiser: str = _ppo("adam", "adam, or soap, which costs more and learns more from each decision")
    epochs: int = _ppo(1, "passes over each rollout; new hands cost less than a second pass", 1)
    clip: float = _ppo(0.2, "PPO's limit on the change of a probability", 1e-6, 1)
    gae_lambda: float = _ppo(0.8, "how far advantages rest on real results, and not the critic", 0, 1)
    entropy: float = _gradients(0.15, "the entropy bonus at the start, in pots")
    final_entropy: float | None = _gradients(
        None, "the bonus at the end; by default 0.02, or 0.002 in push/fold and against an agent"
    )
    entropy_decay: float | None = _gradients(
        None, "the bonus falls as the budget left, to this power; by default 2, or 4 in small games", 0, 100
    )
    snapshot_share: float = _ppo(0.125, "the share of tables against an earlier snapshot", 0, 1)
    snapshots: int = _ppo(8, "how many snapshots are kept", 1)
    snapshot_every: int = _ppo(50, "updates between snapshots", 1)
    critic_hidden: tuple[int, ...] | None = _ppo(
        None, "the critic's hidden layers; by default half as wide as the policy's, and at least 64", 1, 2**16
    )
    averaging: float | None = _gradients(
        None,
        "the share of the run so far that the saved weights average; by default 0.1, or 0.2 in small games",
        0,
        1,
    )
    magnet: float | None = _ppo(
        None, "the pull towards that average, in pots; by default 0.15 in small games, or else 0"
    )
    short_share: float = _ppo(
        0.0, "the share of tables whose stacks stay below the geometric middle of the stack range", 0, 1
    )
    draw_tables: bool = _gradients(
        False, "draw seats (2 to the table's), antes, straddles and stacks (the stack range, or 2 to 500 bb)"
    )
    barrier: float = _ppo(0.0, "the weight, in pots, of a term that keeps every action in use; try 0.001")

    reservoir_size: int | None = _setting(
        None,
        "samples in each reservoir; by default a million in kuhn and leduc, or else that over the seats",
        1,
        2**31 - 1,
        of=(NFSP, DEEP_CFR),
    )
    gradient_steps: int | None = _setting(
        None,
        "for each network in an update; by default 16 in nfsp, and 100 in deep-cfr",
        1,
        10**9,
        of=(NFSP, DEEP_CFR),
    )
    anticipatory: float = _nfsp(0.2, "the chance that a seat plays the best response in a hand", 1e-6, 1)
    exploring_share: float = _nfsp(0.8, "the share of hands in which one seat explores", 1e-6, 1)
    epsilon: float = _nfsp(
        0.5, "the chance that this seat acts at random, and not as the best response", 0, 1
    )
    replay_size: int = _nfsp(200_000, "transitions in the replay buffer", 1, 2**31 - 1)
    target_every: int = _nfsp(1, "updates between copies of the Q-network to its target", 1)
    traversals: int | None = _setting(
        None,
        "in deep-cfr, for each player in an iteration: by default as many as tables, or an eighth in "
        "no-limit; in range-gradient, the deals of an update: by default 24",
        1,
        of=(DEEP_CFR, RANGE_GRADIENT),
    )

    def __post_init__(self) -> None:
        if self.minutes is None and self.cpu_minutes is None and self.steps is None:
            object.__setattr__(self, "minutes", 10.0)
        for name in ("hidden", "critic_hidden")[: 1 if self.critic_hidden is None else 2]:
            if not isinstance(widths := getattr(self, name), tuple | list):
                raise TypeError(f"{name} must be a sequence of widths, got {widths!r}")
            object.__setattr__(self, name, tuple(widths))
        self._check_network()
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(
                    f"{name} must be {' or '.join(map(repr, choices))}, got {getattr(self, name)!r}"
                )
        for name in ("bfloat16", "draw_tables"):
            if not isinstance(getattr(self, name), bool):
                raise TypeError(f"{name} must be True or False, got {getattr(self, name)!r}")
        for setting in fields(self):
            kind, given = value_type(setting.type), getattr(self, setting.name)
            if kind in (int, float) and not (given is None and setting.default is None):
                for value in given if takes_many(setting.type) else [given]:
                    _check_number(
                        setting.name, value, kind, setting.metadata["low"], setting.metadata["high"]
                    )
        self.require_settings(each.name for each in fields(self) if getattr(self, each.name) != each.default)

    def _check_network(self) -> None:
        from poker_engine.observations.observers import observer_of

        if self.network is None:
            object.__setattr__(self, "network", "towers" if self.algorithm == RANGE_GRADIENT else "mlp")
        network, given, ours = self.network, self.observation, ("mlp", "sequence", "towers")
        if self.algorithm == RANGE_GRADIENT and network != "towers":
            raise ValueError(f"range-gradient needs the network towers, got {network!r}")
        if not (callable(network) or network in ours or re.fullmatch(_FACTORY, str(network))):
            raise ValueError(
                f"network must be 'mlp', 'sequence', 'towers', a factory or 'module:factory', got {network!r}"
            )
        if hasattr(network, "state_dict") and not isinstance(network, type):
            raise TypeError(
                "network must be a factory(observation_space, outputs) of modules, and not a module"
            )
        if given is None:
            object.__setattr__(
                self, "observation", given := "tokens" if network == "sequence" else "features"
            )
        name = given if given == "features" else observer_of(given, "features").name
        for kind, needed in (("sequence", "tokens"), ("towers", "features")):
            if network == kind and name != needed:
                raise ValueError(f"the network {kind} needs the observation {needed!r}, got {name!r}")

    def require_settings(self, names: Iterable[str]) -> None:
        """Raise unless the algorithm has each of these settings."""
        for name in names:
            if not self.has(name):
                owners = " and ".join(self.__dataclass_fields__[name].metadata["algorithms"])
                raise ValueError(f"{name} is a setting of {owners}, and {self.algorithm} does not have it")

    def has(self, name: str) -> bool:
        """Whether the algorithm has this setting."""
        return self.algorithm in self.__dataclass_fields__[name].metadata["algorithms"]

    def entropy_at(self, progress: float) -> float:
        """The entropy bonus when this share of the budget is spent, once `for_table` has filled it in."""
        assert self.final_entropy is not None and self.entropy_decay is not None
        left: float = (1 - progress) ** self.entropy_decay
        return self.final_entropy + (self.entropy - self.final_entropy) * left

    def for_table(self, options: "TableOptions", self_play: bool = True) -> "TrainConfig":
        """These settings, with those that were left to depend on the game filled in."""
        from poker_agents.solving.games import is_small  # `poker --help` reads this file, and must stay quick

        if options.episode != "hand":
            raise ValueError(
                "training plays single hands; the result can still be seated in games and sessions"
            )
        if self.network == "towers" and options.config.rules.hole_cards == 1:
            raise ValueError(f"the network towers is for hold'em, and cannot play {options.variant}")
        if self.algorithm == RANGE_GRADIENT and options.spot:
            raise ValueError("range-gradient plays whole hands: `poker solve` solves a spot")
        if self.short_share and options.stack_range is None:
            raise ValueError("short_share needs a stack_range")
        if self.draw_tables and (is_small(options) or self.short_share):
            raise ValueError(
                "draw_tables is for no-limit and limit, without a spot, push_fold or short_share"
            )
        if (
            self.draw_tables
            and options.num_players > 2
            and not (self.observation == "features" or self.network == "sequence")
        ):
            raise ValueError(
                "draw_tables varies the seats, so it needs the observation features or the network sequence"
            )
        defaults: dict[str, Any] = {
            "final_entropy": 0.02,
            "entropy_decay": 2.0,
            "magnet": 0.0,
            "averaging": 0.1,
            "critic_hidden": tuple(max(width // 2, min(width, 64)) for width in self.hidden),
            "reservoir_size": 1_000_000
            // (1 if options.config.rules.hole_cards == 1 else options.num_players),
            "gradient_steps": 16 if self.algorithm == NFSP else 100,
            "traversals": self.tables // (1 if options.config.rules.fixed_limit or options.push_fold else 8),
        }
        if self.algorithm == RANGE_GRADIENT:
            defaults |= {"final_entropy": 0.005, "entropy_decay": 6.0, "averaging": 0.05, "traversals": 24}
        elif options.push_fold or not self_play:  # the answer is almost a pure strategy
            defaults["final_entropy"] = 0.002
        elif is_small(options):  # small enough to converge
            defaults |= {"entropy_decay": 4.0, "magnet": 0.15, "averaging": 0.2}
        open_ones = [name for name in defaults if getattr(self, name) is None and self.has(name)]
        return replace(self, **{name: defaults[name] for name in open_ones})


def value_type(annotation: Any) -> type:
    """`int` for `int`, `int | None` and `tuple[int, ...]`, and so on. A flag is read as that."""
    if isinstance(annotation, str):
        return str
    while hasattr(annotation, "__args__"):
        annotation = annotation.__args__[0]
    kind: type = annotation
    return kind


def takes_many(annotation: Any) -> bool:
    return annotation in (tuple[int, ...], tuple[int, ...] | None)


def _check_number(name: str, value: Any, kind: type, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int if kind is int else int | float):
        raise TypeError(f"{name} must be a {'whole ' * (kind is int)}number, got {value!r}")
    if not low <= value <= high or value == math.inf:
        bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {bounds}, got {value}")
