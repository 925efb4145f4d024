"""`simulate`: many whole hands between agents."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name
from poker_agents.bots.agents import NOT_COMPILED
from poker_agents.bots.strategies import EQUITY
from poker_agents.loading import AgentSpec
from poker_engine.rules.records import Array
from poker_engine.rules.stages import GROUP
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.threads import PIECES, thread_count
from poker_engine.validation import PathLike, choice, seed_or_entropy, whole
from poker_env.running.bot_play import expect_hands
from poker_env.running.intervals import missing_stack, t_975
from poker_env.running.jobs import Progress, one_blas_thread, run_jobs
from poker_env.running.lineup import Lineup, players_of, start_sessions, table_for, tables_at_once
from poker_env.running.recording import open_history, record_hands

GAME_HANDS = 4096  # where stacks carry over, each run of this many hands is played at a table of its own
_BLOCKS = 256  # at most; the intervals come from the spread between blocks of hands
_GPU_TABLES = 2**17


@dataclass(frozen=True, slots=True)
class SimulationResult:
    """`winnings` has each agent's net chips, and `wins` its games won. `seed` repeats the run."""

    hands: int
    decisions: int  #: the actions played in all the hands
    winnings: list[int]
    wins: list[int]
    seed: int
    #: The half-width of the 95% interval of each agent's bb/100. It is empty after a single hand, session or
    #: run.
    ci95: list[float] = field(default_factory=list)
    warning: str | None = None  #: why the intervals may be too narrow, if they may


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


@dataclass
class _Simulation:
    agents: list[Adapter]
    names: list[str]
    options: TableOptions
    seed: int
    device: str
    writer: Any

    def __post_init__(self) -> None:
        options = self.options
        self.bots = [agent.bot for agent in self.agents]
        watched = options.check_invariants or self.writer or any(agent.has_hooks for agent in self.agents)
        self.compiled = NOT_COMPILED not in self.bots and not watched
        #: How many hands in a row depend on each other.
        self.run = 1 if options.hands_stand_alone else GAME_HANDS
        if options.episode == "session" and options.max_hands:
            self.run = options.max_hands

    def shape(self, hands: int, block: int, threads: int) -> tuple[int, int]:
        """How many tables a job has, and how many hands a table. No table spans two blocks."""
        if self.device == "cuda":
            return _GPU_TABLES, self.run if self.run > 1 else min(
                _power_of_two(-(-hands // _GPU_TABLES)), block, 256
            )
        if self.compiled:  # a job takes a fraction of a second
            job = min(
                GAME_HANDS * (1 if EQUITY in self.bots else 128),
                hands if threads == 1 else hands // (threads * PIECES),
            )
            per_table = self.run if self.run > 1 else min(block, _power_of_two(max(job // (2 * GROUP), 1)))
            return min(max(job // per_table, 1), 4096), per_table
        tables = 1 if self.writer else tables_at_once(self.agents, 4096 if self.run == 1 else 256)
        return tables, min(block, 16) if tables == self.run == 1 else self.run

    def __call__(self, job: tuple[range, int]) -> tuple[Array, int, list[int]]:
        """Play a table from each of these hands on.

        Returns the tables' winnings, the decisions and the games won.
        """
        firsts, end = job
        starts, players = np.arange(firsts.start, firsts.stop, firsts.step), self.options.num_players
        tables, counts = Tables(len(starts), self.options), np.minimum(end - starts, firsts.step)
        if self.compiled:
            expect_hands(tables, end, self.bots)
        if self.options.hands_stand_alone:  # any row can deal any hand of table 0
            tables.seed(self.seed, numbers=0, first_hands=starts, hands=counts)
        else:
            tables.seed(self.seed, numbers=starts // self.run, hands=counts)
        chips = np.zeros((len(starts), players), np.int64)
        if self.device == "cuda":
            from poker_env.cuda.simulation import play_on_gpu

            play_on_gpu(tables, self.bots, chips)
        else:
            record_hands(tables, self.writer, lambda _: self.names)
            tables.start_episodes(tables.all_rows())
            Lineup(tables, self.agents, new_opponents=False).run(tables.all_rows(), chips)
        wins = tables.tally("wins").sum(axis=0).tolist()
        return chips, int(tables.records["decisions"].sum()), wins


def _intervals(blocks: Array, block: int, hands: int) -> list[float]:
    """From each block's big blinds. The last block may be short."""
    count = len(blocks)
    if count < 2:
        return []
    sizes = np.minimum(hands - np.arange(count) * block, block)
    errors = blocks - sizes[:, None] * blocks.sum(axis=0) / hands
    widths: list[float] = (
        100 * t_975(count - 1) * np.sqrt((errors**2).sum(axis=0) * count / (count - 1)) / hands
    ).tolist()
    return widths


def load_kernels(agents: Sequence[AgentSpec], hands: int, options: Mapping[str, Any]) -> None:
    """Compile or load what `simulate` will need for these bots, by playing the first of its hands."""
    seated, table = table_for(agents, options)
    _Simulation(seated, [], table, 0, "cpu", None)((range(1), hands))


def simulate(
    agents: Sequence[AgentSpec],
    hands: int = 100_000,
    *,
    seed: int | None = None,
    threads: int | None = None,
    device: str = "cpu",
    history: PathLike | None = None,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> SimulationResult:
    """Play `hands` hands, with one agent a seat. Built-in bots never leave compiled code.

    The result depends on the seed, and not on `threads`, `device` or `ray` (a cluster's address, or True
    for a local one). `history` appends every hand to a `.phhs` file. `progress` is called with the number
    of hands just finished. Other keywords are those of `TableOptions`.

    >>> simulate(["fold", "fold"], hands=10, seed=1).decisions
    10
    """
    seated, table = table_for(agents, options)
    hands, seed, threads = whole("hands", hands, 1, 2**62), seed_or_entropy(seed), thread_count(threads)
    choice("device", device, "cpu", "cuda")
    if ray and (history is not None or device != "cpu"):
        raise ValueError('ray takes neither history nor device="cuda"')
    names = [agent_name(spec) for spec in agents]
    run = _Simulation(
        seated, names, table, seed, device, open_history(history, table) if device == "cpu" else None
    )
    if device == "cuda":
        from poker_env.cuda import require_cuda

        if history is not None or not run.compiled:
            raise ValueError('device="cuda" runs built-in bots only, without history or check_invariants')
        require_cuda()
    shareable = all(agent.stateless for agent in seated)
    if ray or run.writer or device == "cuda" or not shareable:
        threads = 1
    if table.episode == "hand":
        start_sessions(seated)

    block = run.run * _power_of_two(-(-hands // (run.run * _BLOCKS)))
    count, per_table = run.shape(hands, block, threads)
    firsts = range(0, hands, count * per_table)
    jobs = ((range(first, min(first + firsts.step, hands), per_table), hands) for first in firsts)
    winnings, wins, decisions = np.zeros(len(seated), object), np.zeros(len(seated), np.int64), 0
    blocks = np.zeros((-(-hands // block), len(seated)))
    results = run_jobs(run, jobs, ray, min(threads, len(firsts)), [each.agent for each in players_of(seated)])
    with one_blas_thread(shareable and not run.compiled), closing(results):
        for first, (chips, decided, won) in zip(firsts, results, strict=True):
            np.add.at(blocks, (first + per_table * np.arange(len(chips))) // block, chips)
            winnings, wins, decisions = (
                winnings + chips.sum(axis=0, dtype=object),
                wins + won,
                decisions + decided,
            )
            if progress:
                progress(min(firsts.step, hands - first))
    intervals = _intervals(blocks / table.big_blind, block, hands)
    doubt = missing_stack(table, hands, min(intervals) / 100) if intervals else None
    return SimulationResult(hands, decisions, winnings.tolist(), wins.tolist(), seed, intervals, doubt)
