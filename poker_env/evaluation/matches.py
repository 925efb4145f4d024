"""`match`: win rates with honest intervals."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poker_agents.bots.agents import NOT_COMPILED, strategy_of
from poker_agents.loading import AgentSpec, agent_name
from poker_agents.protocol import Agent
from poker_engine.memory import require_memory
from poker_engine.rules.records import Array
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, flag, seed_or_entropy, whole
from poker_env.evaluation.aivat import check_aivat
from poker_env.evaluation.deals import DealPlayer, Played
from poker_env.running import style
from poker_env.running.intervals import FewLargePotsWarning, Moments
from poker_env.running.jobs import Progress, one_blas_thread, run_jobs
from poker_env.running.memories import start_sessions
from poker_env.running.recording import open_history
from poker_env.running.seating import table_for

_FEWEST_ON_RAY = 32  # deals in a job, so that sending it is worth while


@dataclass(frozen=True, slots=True)
class MatchResult:
    """Each list has one value an agent, in the order that they were given."""

    agents: list[str]
    bb_per_100: list[float]
    ci95: list[float]  #: the half-width of the 95% interval
    vpip: list[float]  #: the share of hands in which it called or raised before the flop
    pfr: list[float]  #: the share of hands in which it raised before the flop
    aggression: list[float]  #: after the flop, bets and raises as a share of bets, raises, calls and folds
    hands: int
    deals: int  #: the independent samples that the intervals are computed over
    seed: int
    warning: str | None = None  #: why the intervals may be too narrow, if they may
    failures: list[int] = field(default_factory=list)  #: how far the match raised each agent's `failures`
    #: With `keep_deals`, big blinds a hand as `[deals, agents]`.
    deal_results: Array | None = field(default=None, compare=False, repr=False)


@contextmanager
def quiet_intervals() -> Iterator[None]:
    """For a caller that passes a result's `warning` on in its own way."""
    with warnings.catch_warnings(action="ignore", category=FewLargePotsWarning):
        yield


def warn_caller(warning: str | None) -> None:
    """Give a result's `warning` to the code that called the function that calls this."""
    if warning:
        warnings.warn(warning, FewLargePotsWarning, stacklevel=3)


def _failures(agents: Sequence[Agent]) -> Array:
    counts = [getattr(agent, "failures", 0) for agent in agents]
    return np.array([count if isinstance(count, int) else 0 for count in counts])


class _Score:
    """The deals that have been played so far."""

    def __init__(self, player: DealPlayer, keep_deals: bool) -> None:
        count = len(player.agents)
        self.player, self.moments = player, Moments(count)
        self.styles, self.dealt_in = np.zeros((count, style.NUM_COUNTS), np.int64), np.zeros(count, np.int64)
        self.kept: list[Array] | None = [] if keep_deals else None
        self.earlier_failures = _failures(player.agents)

    def add(self, played: Played) -> None:
        self.moments.add(played.results)
        self.styles, self.dealt_in = self.styles + played.styles, self.dealt_in + played.dealt_in
        if self.kept is not None:
            self.kept.append(played.results)

    def result(self) -> MatchResult:
        player, moments = self.player, self.moments
        hands = moments.count * player.rotations * player.hands_a_deal

        def share(column: int, of: Array) -> list[float]:
            shares: list[float] = (self.styles[:, column] / np.maximum(of, 1)).tolist()
            return shares

        return MatchResult(
            agents=player.names,
            bb_per_100=(100 * moments.mean).tolist(),
            ci95=(100 * moments.half_width).tolist(),
            vpip=share(style.PLAYED, self.dealt_in),
            pfr=share(style.RAISED_PREFLOP, self.dealt_in),
            aggression=share(style.POSTFLOP_RAISES, self.styles[:, style.POSTFLOP_CHOICES]),
            hands=hands,
            deals=moments.count,
            seed=player.seed,
            warning=moments.doubt(hands, player.options),
            failures=(_failures(player.agents) - self.earlier_failures).tolist(),
            deal_results=None if self.kept is None else np.concatenate(self.kept),
        )


def match(
    agents: Sequence[AgentSpec],
    hands: int = 100_000,
    *,
    seed: int | None = None,
    duplicate: bool = True,
    all_in_ev: bool = True,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
    keep_deals: bool = False,
    history: PathLike | None = None,
    aivat: bool = False,
    **options: Any,
) -> MatchResult:
    """Measure 2 to 10 agents at one table, over `hands` hands rounded up to whole deals (two at least).

    With `duplicate`, each deal is played once for each rotation of the agents round the seats. With
    `all_in_ev`, an all-in is paid its expected value. Heads-up, `aivat` goes further: it takes off the luck
    of all the cards, and of the choices of each agent that states its strategy. All three narrow the
    intervals, and none adds bias.

    The result does not depend on `threads` (by default every core) or on `ray` (a cluster's address, or True
    for a local one). `history` appends every hand to a `.phhs` file. Other keywords are table options.

    After Ctrl-C or an error, the exception's `partial_result` has the deals that were finished, or None.

    >>> match(["maniac", "fold"], hands=10_000, seed=1).bb_per_100
    [75.0, -75.0]
    """
    seated, table = table_for(agents, options)
    hands, seed, threads = whole("hands", hands, 1, 2**62), seed_or_entropy(seed), thread_count(threads)
    rotations = table.num_players if flag("duplicate", duplicate) else 1
    all_in_ev, keep_deals = flag("all_in_ev", all_in_ev), flag("keep_deals", keep_deals)
    if aivat := flag("aivat", aivat):
        check_aivat(table)
    if ray and history is not None:
        raise ValueError("ray takes no history")
    if keep_deals:
        require_memory(16 * hands * table.num_players / rotations, f"keeping the results of {hands:,} hands")
    writer, names = open_history(history, table), [agent_name(spec) for spec in agents]
    if table.episode == "hand":
        start_sessions(seated)
    player = DealPlayer(seated, names, table, seed, rotations, all_in_ev, writer, aivat)

    a_deal = rotations * player.hands_a_deal
    deals = max(-(-hands // a_deal), 2)
    size = player.width * (-(-_FEWEST_ON_RAY // player.width) if ray else 1)
    jobs = (range(first, min(first + size, deals)) for first in range(0, deals, size))
    threads = min(threads, -(-deals // size)) if player.stateless and not writer else 1
    score, networks = _Score(player, keep_deals), NOT_COMPILED in [strategy_of(agent) for agent in seated]
    try:
        with (
            one_blas_thread(player.stateless and networks),
            closing(run_jobs(player, jobs, ray, threads, seated)) as parts,
        ):
            for played in parts:
                score.add(played)
                if progress:
                    progress(len(played.results) * a_deal)
    except BaseException as error:
        vars(error)["partial_result"] = score.result() if score.moments.count > 1 else None
        raise
    result = score.result()
    warn_caller(result.warning)
    return result
