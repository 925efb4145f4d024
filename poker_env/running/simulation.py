"""`simulate`: many whole hands between agents."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poker_agents.adapter import agent_name
from poker_agents.bots.strategies import EQUITY
from poker_agents.loading import AgentSpec
from poker_engine.rules.stages import GROUP
from poker_engine.threads import PIECES, thread_count
from poker_engine.validation import PathLike, choice, seed_or_entropy, whole
from poker_env.running.cluster import cluster
from poker_env.running.intervals import missing_stack, ratio_half_width
from poker_env.running.jobs import Progress, in_jobs, playing_jobs
from poker_env.running.lineup import start_sessions, table_for, tables_at_once
from poker_env.running.recording import open_history
from poker_env.running.stretches import BLOCKS, GAME_HANDS, Job, Simulator, Stretches

_GPU_TABLES = 2**17


@dataclass(frozen=True, slots=True)
class SimulationResult:
    """Each list has one value an agent, in the order that they were given."""

    hands: int
    decisions: int  #: the actions played in all the hands
    winnings: list[int]  #: its net chips
    wins: list[int]  #: the games that it won. The last hand may leave one game unfinished.
    seed: int  #: repeats the run
    #: The half-width of the 95% interval of its win rate, in bb/100 and not in chips. It is empty after a
    #: single hand, session or game.
    ci95: list[float] = field(default_factory=list)
    warning: str | None = None  #: why the intervals may be too narrow, if they may
    prizes: list[float] = field(default_factory=list)  #: all that it was paid, at a table with prizes
    rake: int = 0  #: the chips that the house took


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def _job_shape(simulator: Simulator, block: int, threads: int) -> tuple[int, int]:
    """How many tables a job has, and how many hands a table. No table spans two blocks."""
    hands, linked = simulator.hands, simulator.linked_hands
    if simulator.device == "cuda":
        return _GPU_TABLES, linked if linked > 1 else min(_power_of_two(-(-hands // _GPU_TABLES)), block, 256)
    if simulator.compiled:  # a job takes a fraction of a second
        most = GAME_HANDS * (1 if EQUITY in simulator.bots else 128)
        job = min(most, hands if threads == 1 else max(hands // (threads * PIECES), most // 128))
        per_table = linked if linked > 1 else min(block, _power_of_two(max(job // (2 * GROUP), 1)))
        return min(max(job // per_table, 1), 4096), per_table
    most = 4096 if linked == 1 else 256
    if simulator.writer:  # a job keeps its hands until it is over, so one of costly agents has one table
        most = min(most, max(2**16 // linked, 1)) if simulator.stateless else 1
    tables = tables_at_once(simulator.agents, most)
    return tables, min(block, 16) if tables == linked == 1 else linked


def _hands(
    simulator: Simulator, width: int, per_table: int, ray: Any, threads: int
) -> Generator[Stretches, None, None]:
    """Every table but the last plays the same number of hands."""
    hands, live = simulator.hands, width == threads == 1 and not ray
    jobs = (Job(tables, per_table, live) for tables in in_jobs(range(-(-hands // per_table)), width))
    with playing_jobs(simulator, jobs, simulator.agents, ray, threads) as results:
        yield from results


def _games(simulator: Simulator, width: int, ray: Any, threads: int) -> Generator[Stretches, None, None]:
    """The first hands of table 0's games, then table 1's and so on, so only the very last game is cut short.

    How many hands that leaves for a table is known only once all before it have played. So tables are played
    ahead with a guess as their limit, and one that the guess cut, or that ran over, is played again.
    """
    left, table, longest, guessed_wrong = simulator.hands, 0, GAME_HANDS, False
    while left:
        usual = (simulator.hands - left) // table if table else GAME_HANDS
        count = left // (usual if simulator.stateless else 2 * longest)  # others should play no hand in vain
        if alone := count < 2 or guessed_wrong or (width == 1 and (threads == 1 or not simulator.stateless)):
            count = 1
        limit, guessed_wrong = left if alone else min(left, 2 * longest), False
        jobs = (Job(each, limit, alone and not ray) for each in in_jobs(range(table, table + count), width))
        with playing_jobs(simulator, jobs, simulator.agents, ray, threads) as results:
            for played in results:
                ends = played.hands.cumsum()
                stands = (played.finished & (ends < left)) | (ends == left)
                good = int(np.logical_and.accumulate(stands).sum())
                if good:
                    left, table = left - int(ends[good - 1]), table + good
                    longest = max(longest, int(played.hands[:good].max()))
                    yield played.first(good)
                if guessed_wrong := good < len(ends) or not left:
                    break


def load_kernels(agents: Sequence[AgentSpec], hands: int, options: Mapping[str, Any]) -> None:
    """Compile or load what `simulate` will need for these bots, by playing the first of its hands."""
    seated, table = table_for(agents, options)
    Simulator(seated, [], table, hands, 0, "cpu", None)(Job(range(1), 1, False))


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

    Games are played to their end, however long, until the hands run out. Intervals are over whole hands,
    sessions or games.

    >>> simulate(["fold", "fold"], hands=10, seed=1).decisions
    10
    """
    seated, table = table_for(agents, options)
    hands, seed, threads = whole("hands", hands, 1, 2**62), seed_or_entropy(seed), thread_count(threads)
    choice("device", device, "cpu", "cuda")
    writer = open_history(history, table) if device == "cpu" else None
    simulator = Simulator(seated, [agent_name(spec) for spec in agents], table, hands, seed, device, writer)
    if device == "cuda":
        from poker_env.cuda import require_cuda

        if ray or history is not None or not simulator.compiled:
            raise ValueError(
                'device="cuda" runs built-in bots only, without history, ray or check_invariants'
            )
        require_cuda()
    if ray or device == "cuda" or not simulator.stateless:
        threads = 1
    if table.episode == "hand":
        start_sessions(seated)

    unit = 1 if simulator.has_games else simulator.linked_hands
    block = unit * _power_of_two(-(-hands // (unit * BLOCKS)))
    width, per_table = _job_shape(simulator, block, threads)
    threads = 1 if writer and width == 1 else threads  # so that each hand is written as soon as it is over
    if simulator.has_games:
        results = _games(simulator, width, ray, threads)
    else:
        results = _hands(simulator, width, per_table, ray, threads)
    winnings, wins, prizes = (np.zeros(len(seated), kind) for kind in (object, np.int64, float))
    block_chips, block_hands = np.zeros((BLOCKS, len(seated))), np.zeros(BLOCKS)
    decisions = done = 0
    with cluster(ray), closing(results):
        for played in results:
            if writer:
                writer.append([text for texts in played.texts for text in texts])
            chips, sizes = played.piece_chips.reshape(-1, len(seated)), played.piece_hands.ravel()
            places = np.minimum((done + sizes.cumsum() - sizes) // block, BLOCKS - 1)
            np.add.at(block_chips, places, chips)
            np.add.at(block_hands, places, sizes)
            winnings += chips.sum(axis=0, dtype=object)
            wins += played.wins.sum(axis=0)
            decisions += int(played.decisions.sum())
            done += int(sizes.sum())
            if table.prizes:  # one table after another, so that the size of the jobs cannot matter
                prizes = np.vstack([prizes, played.prizes]).cumsum(axis=0)[-1]
            if progress:
                progress(int(sizes.sum()))
    intervals, doubt, used = [], None, block_hands > 0
    if used.sum() > 1:
        widths = ratio_half_width(block_chips[used] / table.big_blind, block_hands[used])
        intervals, doubt = (100 * widths).tolist(), missing_stack(table, hands, widths.min())
    paid = prizes.tolist() if table.prizes else []
    return SimulationResult(
        hands, decisions, winnings.tolist(), wins.tolist(), seed, intervals, doubt, paid, -sum(winnings)
    )
