"""`simulate`: many whole hands between agents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_agents.bots.agents import NOT_COMPILED, strategy_of
from poker_agents.bots.strategies import EQUITY
from poker_agents.loading import AgentSpec, agent_name
from poker_agents.protocol import Agent
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.threads import PIECES, run_split, thread_count
from poker_engine.validation import choice, whole
from poker_env.running.dealer import Dealer, acts_in_batches
from poker_env.running.jobs import Progress, run_jobs, set_table
from poker_env.running.soak import play_hands
from poker_env.running.tables import PathLike, Tables, seed_or_entropy

GAME_HANDS = 4096  # with episode="game", each run of this many hands is played at a table of its own


@dataclass(frozen=True, slots=True)
class SimulationResult:
    """`winnings` has each agent's net chips, and `wins` its games won. `seed` repeats the run."""

    hands: int
    decisions: int
    winnings: list[int]
    wins: list[int]
    seed: int


@kernel
def _play_rows(
    tables: Array, settings: Array, bots: Array, counts: Array, totals: Array, start: int, stop: int
) -> None:
    for row in range(start, stop):
        play_hands(tables[row], settings[0], bots, counts[row], totals[row])


@dataclass
class _Simulation:
    agents: list[Agent]
    names: list[str]
    options: TableOptions
    seed: int
    threads: int
    device: str
    writer: Any

    def __post_init__(self) -> None:
        self.bots = np.array([strategy_of(agent) for agent in self.agents])
        self.compiled = NOT_COMPILED not in self.bots and not (self.options.check_invariants or self.writer)

    def shape(self) -> tuple[int, int]:
        """How many rows a job has, and how many hands a row."""
        games = self.options.episode == "game"
        if self.device == "cuda":
            return 2**17, GAME_HANDS if games else 256
        if self.compiled:  # jobs take a fraction of a second; Ctrl-C and progress work between them
            hands_a_thread = GAME_HANDS * (1 if EQUITY in self.bots else 128)
            per_row = GAME_HANDS if games else hands_a_thread
            return self.threads * hands_a_thread // per_row, per_row
        one_at_a_time = self.writer or not all(map(acts_in_batches, self.agents))
        if games:
            return 1 if one_at_a_time else 256, GAME_HANDS
        return (1, 256) if one_at_a_time else (4096, 1)

    def __call__(self, job: range) -> list[int]:
        """Play these hands. Returns each player's winnings, the decisions, and each player's games won."""
        players, per_row = self.options.num_players, self.shape()[1]
        if self.options.episode == "hand" and self.compiled:
            per_row = min(per_row, -(-len(job) // (self.threads * PIECES)))
        starts = np.arange(job.start, job.stop, per_row)
        counts = np.minimum(job.stop - starts, per_row)
        tables = Tables(len(starts), self.options)
        tables.writer = self.writer
        if self.options.episode == "game":
            tables.seed(self.seed, numbers=starts // GAME_HANDS)
        else:  # hands are independent, so any row can deal any hand of table 0
            tables.seed(self.seed, numbers=0, first_hands=starts)

        totals = np.zeros((len(starts), 32), np.int64)  # wide rows keep threads off each other's cache lines
        if self.device == "cuda":
            from poker_env.cuda.simulation import play_rows

            play_rows(tables.records, tables.settings, self.bots, counts, totals)
        elif self.compiled:
            arguments = tables.records, tables.settings, self.bots, counts, totals
            run_split(lambda start, stop: _play_rows(*arguments, start, stop), len(starts), self.threads)
        else:
            self._play_in_step(tables, counts, totals)
        sums = totals[:, : players + 1].sum(axis=0, dtype=object)
        return [*map(int, sums), *tables.records["wins"][:, :players].sum(axis=0).tolist()]

    def _play_in_step(self, tables: Tables, counts: Array, totals: Array) -> None:
        players = self.options.num_players
        dealer = Dealer(tables, self.agents)
        dealer.seating[:] = np.arange(players)
        for hand in range(counts.max()):
            rows = np.flatnonzero(counts > hand)
            tables.deal(rows)
            dealer.run(rows)
            tables.record(rows, lambda _: self.names)
            totals[rows[:, None], tables.players[rows]] += tables.results(rows)
            totals[rows, players] += tables.num_actions[rows]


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
    seated, table = set_table(agents, options)
    hands, seed, threads = whole("hands", hands, 1, 2**62), seed_or_entropy(seed), thread_count(threads)
    choice("device", device, "cpu", "cuda")
    if ray and (history is not None or device != "cpu"):
        raise ValueError('ray takes neither history nor device="cuda"')
    if device == "cuda":
        from poker_env.cuda import require_cuda

        if history is not None or table.check_invariants or NOT_COMPILED in map(strategy_of, seated):
            raise ValueError('device="cuda" runs built-in bots only, without history or check_invariants')
        require_cuda()
    writer = Tables(1, table, history).writer
    run = _Simulation(
        seated, list(map(agent_name, agents)), table, seed, 1 if ray else threads, device, writer
    )

    rows, per_row = run.shape()
    firsts = range(0, hands, rows * per_row)
    jobs = (range(first, min(first + firsts.step, hands)) for first in firsts)
    players = table.num_players
    totals = [0] * (2 * players + 1)
    for number, result in enumerate(run_jobs(run, jobs, ray)):
        totals = [total + part for total, part in zip(totals, result, strict=True)]
        if progress:
            progress(min(firsts.step, hands - firsts[number]))
    return SimulationResult(hands, totals[players], totals[:players], totals[players + 1 :], seed)
