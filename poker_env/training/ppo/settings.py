"""PPO's settings. The small games, which have defaults of their own, are kuhn, leduc, flop and the spots.

Fine-tuning is a run of games or sessions with `start_from`.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from poker_env.training.settings import setting, with_defaults

if TYPE_CHECKING:
    from poker_env.training.learner import Setup


@dataclass(frozen=True)
class BatchSettings:
    """Shared with NFSP and Deep CFR."""

    tables: int = setting(2048, "tables played at once", 8)
    minibatch: int = setting(2048, "decisions in one gradient step", 1)
    learning_rate: float = setting(1e-3, "the step size, which decays linearly to 0", 1e-12, 1)
    bfloat16: bool = setting(False, "multiply in bfloat16, which is faster where the hardware has it")


def entropy_at(progress: float, first: float, final: float, decay: float) -> float:
    """The entropy bonus when this share of the budget is spent."""
    left: float = (1 - progress) ** decay
    return final + (first - final) * left


@dataclass(frozen=True)
class Settings(BatchSettings):
    tables: int = setting(None, "tables played at once; by default 2048, or 128 in games and sessions", 8)
    learning_rate: float = setting(
        None,
        "the step size, which decays linearly to 0; by default 0.001, or 0.0001 in fine-tuning",
        1e-12,
        1,
    )
    rollout: int = setting(16, "steps of all tables between updates; the episodes are then played out", 1)
    optimiser: str = setting(
        "adam", "adam, or soap, which costs more and learns more from each decision", choices=("adam", "soap")
    )
    epochs: int = setting(1, "passes over each rollout; new hands cost less than a second pass", 1)
    clip: float = setting(0.2, "the limit on the change of a probability", 1e-6, 1)
    gae_lambda: float = setting(0.8, "how far advantages rest on real results, and not the critic", 0, 1)
    hand_discount: float = setting(
        None, "what an episode's next hand counts beside this one; by default 1, or 0.8 in sessions", 0, 1
    )
    entropy: float = setting(
        None, "the entropy bonus at the start, in pots; by default 0.15, or 0.01 in fine-tuning"
    )
    final_entropy: float = setting(
        None, "the bonus at the end; by default 0.02, or 0.002 in push/fold, fine-tuning and against an agent"
    )
    entropy_decay: float = setting(
        None, "the bonus falls as the budget left, to this power; by default 2, or 4 in small games", 0, 100
    )
    averaging: float = setting(
        None,
        "the share of the run that the saved weights average; by default 0.1, or 0.2 in small games",
        0,
        1,
    )
    magnet: float = setting(
        None, "the pull towards that average, in pots; by default 0.15 in small games, or else 0"
    )
    barrier: float = setting(0.0, "the weight, in pots, of a term that keeps every action in use; try 0.001")
    snapshot_share: float = setting(0.125, "the share of hands against an earlier snapshot", 0, 1)
    snapshots: int = setting(8, "how many snapshots are kept", 1)
    snapshot_every: int = setting(50, "updates between snapshots", 1)
    critic_hidden: tuple[int, ...] = setting(
        None,
        "the critic's hidden layers; by default half as wide as the policy's, and at least 64",
        1,
        2**16,
        inherited=True,
    )
    short_share: float = setting(
        0.0, "the share of tables whose stacks stay below the geometric middle of the stack range", 0, 1
    )

    def filled_in(self, setup: "Setup") -> Self:
        from poker_agents.solving.games import is_small

        if self.short_share and (setup.options.stack_range is None or setup.config.draw_tables):
            raise ValueError("short_share needs a stack_range, and no draw_tables")
        defaults = {"final_entropy": 0.02, "entropy_decay": 2.0, "magnet": 0.0, "averaging": 0.1}
        if setup.options.push_fold or not setup.plays_itself:  # the answer is almost a pure strategy
            defaults["final_entropy"] = 0.002
        elif is_small(setup.options):  # small enough to converge
            defaults |= {"entropy_decay": 4.0, "magnet": 0.15, "averaging": 0.2}
        long = setup.options.episode != "hand"
        defaults |= {"tables": 128 if long else 2048, "learning_rate": 1e-3, "entropy": 0.15}
        defaults["hand_discount"] = 0.8 if setup.options.episode == "session" else 1.0
        if long and setup.started_from:  # the usual exploring would undo what the policy knows
            defaults |= {"learning_rate": 1e-4, "entropy": 0.01, "final_entropy": 0.002}
        critic = tuple(max(width // 2, min(width, 64)) for width in setup.config.hidden)
        return with_defaults(self, critic_hidden=critic, **defaults)
