"""Long runs as a fixed list of jobs, so that where the jobs run cannot change the result."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from poker_agents.loading import AgentSpec
from poker_agents.protocol import Agent
from poker_engine.tables.options import TableOptions
from poker_engine.validation import ordered, whole
from poker_env.running.cluster import cluster, restore_home
from poker_env.running.dealer import seat_agents
from poker_env.running.tables import require_a_decision

Job = TypeVar("Job")
Result = TypeVar("Result")
Progress = Callable[[int], object]  # called with the number of hands just finished


def set_table(specs: Sequence[AgentSpec], options: dict[str, Any]) -> tuple[list[Agent], TableOptions]:
    """The agents, one a player, and the options of their table."""
    specs = ordered("agents", specs)
    players = whole("the number of agents", len(specs), 2, 10)
    if options.get("num_players", players) != players:
        raise ValueError(f"num_players is {options['num_players']!r}, but {players} agents were given")
    table = TableOptions.from_keywords({**options, "num_players": players})
    require_a_decision(table)
    return seat_agents(specs, table), table


def run_jobs(work: Callable[[Job], Result], jobs: Iterable[Job], ray: str | bool | None) -> Iterator[Result]:
    """`work` on each job, here or on a cluster, with the results in the order of the jobs."""
    with cluster(ray) as library:
        if library is None:
            yield from map(work, jobs)
            return
        remote, shared = library.remote(_call), library.put(work)
        most = 4 * max(int(library.cluster_resources().get("CPU", 1)), 1)
        running: deque[Any] = deque()
        for job in jobs:
            running.append(remote.remote(shared, job))
            if len(running) >= most:
                yield library.get(running.popleft())
        while running:
            yield library.get(running.popleft())


def _call(work: Any, job: Any) -> Any:
    restore_home()
    return work(job)
