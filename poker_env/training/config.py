"""The trainer's settings. `poker train` has a flag for each, with the help text given here."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from poker_engine import TableOptions


def _setting(default: Any, help: str, low: float = 0, high: float = math.inf) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Training stops at whichever budget runs out first. Rates decay over that budget.

    The small games, which have defaults of their own, are kuhn, leduc, flop and the spots.
    """

    minutes: float | None = _setting(None, "the time budget; 10 if no budget is given", 1e-6)
    steps: int | None = _setting(None, "the budget in decisions", 1)
    seed: int = _setting(0, "seeds the deals, the weights and the sampling", 0, 2**63 - 1)
    device: str = _setting("cpu", "where the networks run: cpu or cuda")
    threads: int | None = _setting(None, "CPU threads for torch; by default, torch's choice", 1, 1024)
    bfloat16: bool = _setting(False, "multiply in bfloat16, which is faster where the hardware has it")

    tables: int = _setting(2048, "tables played at once", 8)
    rollout: int = _setting(16, "steps of all tables between updates", 1)
    hidden: tuple[int, ...] = _setting((256, 128), "the widths of the hidden layers", 1, 2**16)
    minibatch: int = _setting(2048, "decisions in one gradient step", 1)
    epochs: int = _setting(1, "passes over each rollout; new hands cost less than a second pass", 1)
    learning_rate: float = _setting(1e-3, "Adam's step size, which decays linearly to 0", 1e-12, 1)
    clip: float = _setting(0.2, "PPO's limit on the change of a probability", 1e-6, 1)
    gae_lambda: float = _setting(0.8, "how far credit rests on real results, and not the critic", 0, 1)
    entropy: float = _setting(0.15, "the entropy bonus at the start, in pots")
    final_entropy: float | None = _setting(
        None, "the bonus at the end; by default 0.02, or 0.002 in push/fold and against an agent"
    )

    snapshot_share: float = _setting(0.125, "the share of tables against an earlier snapshot", 0, 1)
    snapshots: int = _setting(8, "how many snapshots are kept", 1)
    snapshot_every: int = _setting(50, "updates between snapshots", 1)

    save_seconds: float = _setting(30.0, "seconds between checkpoints")
    eval_seconds: float = _setting(120.0, "seconds between matches against the bots")
    eval_hands: int = _setting(6000, "hands in each of those matches; 0 for none")
    exact_points: int = _setting(
        20, "how often exploitability is measured, where it is exact; 0 for never", 0, 10**6
    )

    critic_hidden: tuple[int, ...] | None = _setting(
        None, "the critic's hidden layers; by default half as wide as the policy's, and at least 64", 1, 2**16
    )
    averaging: float | None = _setting(
        None,
        "the share of the run so far that the saved weights average; by default 0.1, or 0.2 in small games",
        0,
        1,
    )
    magnet: float | None = _setting(
        None,
        "the pull towards that average, in pots; by default 0.15 in small games, or else 0",
    )
    entropy_decay: float | None = _setting(
        None, "the bonus falls as the budget left, to this power; by default 2, or 4 in small games", 0, 100
    )
    short_share: float = _setting(
        0.0, "the share of tables whose stacks stay below the geometric middle of the stack range", 0, 1
    )
    barrier: float = _setting(0.0, "the weight, in pots, of a term that keeps every action in use; try 0.001")

    def __post_init__(self) -> None:
        if self.minutes is None and self.steps is None:
            object.__setattr__(self, "minutes", 10.0)
        for name in ("hidden", "critic_hidden")[: 1 if self.critic_hidden is None else 2]:
            if not isinstance(widths := getattr(self, name), tuple | list):
                raise TypeError(f"{name} must be a sequence of widths, got {widths!r}")
            object.__setattr__(self, name, tuple(widths))
        if self.device not in ("cpu", "cuda"):
            raise ValueError(f"device must be 'cpu' or 'cuda', got {self.device!r}")
        if not isinstance(self.bfloat16, bool):
            raise TypeError(f"bfloat16 must be True or False, got {self.bfloat16!r}")
        for setting in fields(self):
            kind, given = value_type(setting.type), getattr(self, setting.name)
            if kind in (int, float) and not (given is None and setting.default is None):
                for value in given if takes_many(setting.type) else [given]:
                    _check_number(
                        setting.name, value, kind, setting.metadata["low"], setting.metadata["high"]
                    )

    def for_table(self, options: "TableOptions", self_play: bool = True) -> "TrainConfig":
        """These settings, with those that were left to depend on the game filled in."""
        if options.episode != "hand":
            raise ValueError(
                "training plays single hands; the result can still be seated in games and sessions"
            )
        if self.short_share and options.stack_range is None:
            raise ValueError("short_share needs a stack_range")
        defaults: dict[str, Any] = {
            "final_entropy": 0.02,
            "entropy_decay": 2.0,
            "magnet": 0.0,
            "averaging": 0.1,
        }
        if options.push_fold or not self_play:  # the answer is almost a pure strategy
            defaults["final_entropy"] = 0.002
        elif options.variant in ("kuhn", "leduc", "flop") or options.spot:  # small enough to converge
            defaults |= {"entropy_decay": 4.0, "magnet": 0.15, "averaging": 0.2}
        defaults["critic_hidden"] = tuple(max(width // 2, min(width, 64)) for width in self.hidden)
        return replace(self, **{name: x for name, x in defaults.items() if getattr(self, name) is None})


def value_type(annotation: Any) -> type:
    """`int` for `int`, `int | None` and `tuple[int, ...]`, and so on."""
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
