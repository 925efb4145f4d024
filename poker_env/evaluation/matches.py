"""`match`: win rates with honest intervals."""

import copy
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import count as count_from
from itertools import pairwise, takewhile
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name
from poker_agents.bots.agents import NOT_COMPILED
from poker_agents.loading import AgentSpec
from poker_engine.memory import require_memory
from poker_engine.rules.records import Array
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, flag, seed_or_entropy, whole
from poker_env.evaluation.aivat import check_aivat
from poker_env.evaluation.deals import DealPlayer, Played
from poker_env.running import style
from poker_env.running.intervals import FewLargePotsWarning, Moments
from poker_env.running.jobs import Progress, one_blas_thread, run_jobs
from poker_env.running.journal import Journal
from poker_env.running.lineup import players_of, start_sessions, table_for
from poker_env.running.recording import open_history

_FEWEST_ON_RAY = 32  # deals in a job, so that sending it is worth while
_CUT_OFF = "{:,} deals were finished ahead of one that was cut off, so short deals may count for too much."


@dataclass(frozen=True, slots=True)
class MatchResult:
    """Each list has one value an agent, in the order that they were given."""

    agents: list[str]  #: their names
    bb_per_100: list[float]  #: the big blinds that it won in 100 hands
    ci95: list[float]  #: the half-width of the 95% interval
    vpip: list[float]  #: the share of hands in which it called or raised before the flop
    pfr: list[float]  #: the share of hands in which it raised before the flop
    aggression: list[float]  #: after the flop, bets and raises as a share of bets, raises, calls and folds
    hands: int  #: how many were played, over all rotations
    deals: int  #: the independent samples that the intervals are computed over
    seed: int  #: repeats the match
    warning: str | None = None  #: why the intervals may be too narrow, if they may
    failures: list[int] = field(default_factory=list)  #: how far the match raised each agent's `failures`
    #: With `keep_deals`, big blinds a hand as `[deals, agents]`.
    deal_results: Array | None = field(default=None, compare=False, repr=False)
    duplicate: bool = False  #: whether the rotations of each deal had the same cards


@contextmanager
def quiet_intervals() -> Iterator[None]:
    """For a caller that passes a result's `warning` on in its own way."""
    with warnings.catch_warnings(action="ignore", category=FewLargePotsWarning):
        yield


def warn_caller(warning: str | None) -> None:
    """Give a result's `warning` to the code that called the function that calls this."""
    if warning:
        warnings.warn(warning, FewLargePotsWarning, stacklevel=3)


class _Score:
    """The deals that have been played so far, by this run and by those in its journal. Threads may add."""

    def __init__(self, player: DealPlayer, keep_deals: bool, journal: Journal | None) -> None:
        count = len(player.agents)
        self.player, self.moments = player, Moments(count)
        self.styles, self.dealt_in = np.zeros((count, style.NUM_COUNTS), np.int64), np.zeros(count, np.int64)
        self.kept: list[Array] | None = [] if keep_deals else None
        #: The results of deals that wait for an earlier one. Sums in one order are the same to the last bit.
        self.early: dict[int, Array] = {}
        self._journal, self._lock, self._closed = journal, threading.Lock(), False
        self._other_failures = -np.array([agent.failures for agent in player.agents])
        if journal and journal.entries:
            try:
                for entry in journal.entries:
                    self._count(Played(*(np.array(entry[name]) for name in Played._fields)))
                self._other_failures += journal.entries[-1]["failures"]
            except (KeyError, TypeError, ValueError, IndexError) as error:
                raise ValueError(f"the journal {journal.path} has a damaged entry: {error}") from None

    @property
    def deals(self) -> int:
        return self.moments.count + len(self.early)

    def _failures(self) -> list[int]:
        counts: list[int] = (self._other_failures + [agent.failures for agent in self.player.agents]).tolist()
        return counts

    def add(self, played: Played) -> None:
        with self._lock:
            if self._closed:  # a thread that was left behind; the journal will have its deals played again
                raise CancelledError
            if self._journal:
                entry = {name: values.tolist() for name, values in played._asdict().items()}
                self._journal.add(entry | {"failures": self._failures()})
            self._count(played)

    def _count(self, played: Played) -> None:
        deals, results, counted = played.deals, played.results, self.moments.count
        if deals[0] < counted or (self.early and not self.early.keys().isdisjoint(deals.tolist())):
            raise ValueError("a deal is there twice")
        if self.early or deals[-1] != counted + len(deals) - 1:
            self.early.update(zip(deals.tolist(), results, strict=True))
            in_order = takewhile(self.early.__contains__, count_from(counted))
            results = np.array([self.early.pop(deal) for deal in in_order])
        if len(results):
            self.moments.add(results)
            if self.kept is not None:
                self.kept.append(results)
        self.styles, self.dealt_in = self.styles + played.styles, self.dealt_in + played.dealt_in

    def jobs(self, deals: int, size: int) -> Iterator[range]:
        """The deals that are still to play, at most `size` at a time."""
        done = [self.moments.count - 1, *sorted(self.early), deals]
        gaps = [range(before + 1, after) for before, after in pairwise(done)]
        return (gap[start : start + size] for gap in gaps for start in range(0, len(gap), size))

    def close(self) -> None:
        with self._lock:
            self._closed = True

    def result(self) -> MatchResult:
        player, moments, kept = self.player, copy.copy(self.moments), self.kept
        if self.early:
            early = np.array([self.early[deal] for deal in sorted(self.early)])
            moments.add(early)
            kept = None if kept is None else [*kept, early]
        hands = moments.count * player.rotations * player.hands_a_deal

        def share(column: int, of: Array) -> list[float]:
            shares: list[float] = (self.styles[:, column] / np.maximum(of, 1)).tolist()
            return shares

        doubts = moments.doubt(hands, player.options), _CUT_OFF.format(len(self.early)) * bool(self.early)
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
            warning=" ".join(filter(None, doubts)) or None,
            failures=self._failures(),
            deal_results=None if kept is None else np.concatenate(kept),
            duplicate=player.duplicate,
        )


def match(
    agents: Sequence[AgentSpec | Adapter],
    hands: int = 100_000,
    *,
    seed: int | None = None,
    duplicate: bool | None = None,
    all_in_ev: bool = True,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
    keep_deals: bool = False,
    history: PathLike | None = None,
    aivat: bool = False,
    journal: PathLike | None = None,
    **options: Any,
) -> MatchResult:
    """Measure 2 to 10 agents at one table, over `hands` hands rounded up to whole deals (two at least).

    Each deal is played once for each rotation of the agents round the seats. The rotations have the same
    cards if every agent is `stateless`, or if you pass `duplicate=True` to vouch that none can recall them;
    the result's `duplicate` says which it was. With `duplicate=False`, each deal is played once, in fixed
    seats. With `all_in_ev`, an all-in is paid its expected value. Heads-up, `aivat` goes further: it takes
    off the luck of all the cards, and of the choices of each agent that states its strategy. All three narrow
    the intervals, and none adds bias.

    The result does not depend on `threads` (by default every core) or on `ray` (a cluster's address, or True
    for a local one). `history` appends every hand to a `.phhs` file. `progress` is given the number of hands
    just finished. Other keywords are table options.

    After Ctrl-C or an error, the exception's `partial_result` has the deals that were finished, or None.
    With a `journal` file, they are also on disk, and the same call carries on from there.

    >>> match(["maniac", "fold"], hands=10_000, seed=1).bb_per_100
    [75.0, -75.0]
    """
    seated, table = table_for(agents, options)
    hands, threads = whole("hands", hands, 1, 2**62), thread_count(threads)
    stateless = all(agent.stateless for agent in seated)
    rotates = duplicate is None or flag("duplicate", duplicate)
    settings: dict[str, Any] = {
        "names": [agent_name(spec) for spec in agents],
        "seed": seed_or_entropy(seed),
        "rotations": table.num_players if rotates else 1,
        "duplicate": stateless if duplicate is None else rotates,
        "all_in_ev": flag("all_in_ev", all_in_ev),
        "aivat": flag("aivat", aivat),
    }
    if settings["aivat"]:
        check_aivat(table)
    if ray and history is not None:
        raise ValueError("ray takes no history")
    if keep_deals := flag("keep_deals", keep_deals):
        size = 16 * hands * table.num_players / settings["rotations"]
        require_memory(size, f"keeping the results of {hands:,} hands")

    with ExitStack() as cleanup:
        writer, log = open_history(history, table), None
        if journal is not None:
            chosen = {"seed": settings.pop("seed")} if seed is None else {}
            log = cleanup.enter_context(Journal(journal, settings | table.as_dict(), chosen))
            settings["seed"] = log.settings["seed"]
        if table.episode == "hand":
            start_sessions(seated)
        player = DealPlayer(seated, options=table, writer=writer, hands=hands, **settings)
        score = _Score(player, keep_deals, log)
        deals = max(-(-hands // (player.rotations * player.hands_a_deal)), 2)
        if max(score.early, default=score.deals - 1) >= deals:
            raise ValueError(f"the journal {journal} has more hands than were asked for: ask for more")
        if not ray and (log or any(agent.concurrency > 1 for agent in seated)):
            player.report = score.add
        try:
            _play(score, deals, ray, threads if stateless and not writer else 1, progress)
        except BaseException as error:
            score.close()
            vars(error)["partial_result"] = score.result() if score.deals > 1 else None
            raise
    result = score.result()
    warn_caller(result.warning)
    return result


def _play(score: _Score, deals: int, ray: str | bool | None, threads: int, progress: Progress | None) -> None:
    """Play the deals that `score` lacks, and add them to it."""
    player = score.player
    a_deal, shown = player.rotations * player.hands_a_deal, 0
    size = player.width * (-(-_FEWEST_ON_RAY // player.width) if ray else 1)
    jobs, threads = score.jobs(deals, size), min(threads, -(-deals // size))
    members = players_of(player.agents)
    networks = any(member.bot == NOT_COMPILED for member in members)
    results = run_jobs(player, jobs, ray, threads, [member.agent for member in members])
    with one_blas_thread(player.stateless and networks), closing(results):
        for parts in results:
            for played in parts:
                score.add(played)
            if progress and (finished := score.deals) > shown:
                shown, more = finished, finished - shown
                progress(more * a_deal)
