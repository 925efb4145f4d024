"""A private hand before the sitting, so that a first start compiles in plain view and not in mid-hand."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from typing import TypeAlias

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

import poker_engine as pe
from poker_agents.adapter import agent_name
from poker_agents.bots.agents import BOTS
from poker_agents.loading import AgentSpec, seat
from poker_agents.search.agent import Search
from poker_engine.compiled.jit import on_compile
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_engine.threads import thread_count
from poker_env.display.narration import Narrator
from poker_env.display.scene import closing_scenes, scene_of
from poker_env.display.text import printable
from poker_env.running.lineup import Lineup
from poker_env.sitting.table import LiveTable
from poker_env.sitting.verdicts import Turn, judge, judging_ahead
from poker_env.terminal.front import in_words

_NOTICE = "Compiling poker-env for this machine. Later starts take a second or two."
_Step: TypeAlias = tuple[str, Callable[[], object]]


def _folding_table(options: pe.TableOptions) -> LiveTable:
    return LiveTable(options, [seat("fold", options)] * (options.num_players - 1), seed=0)


def _fold_round(options: pe.TableOptions) -> LiveTable:
    table = _folding_table(options)
    while not pe.is_terminal(table.state()):
        table.views()
        table.play(pe.Action(pe.Kind.FOLD))
    return table


def _settle_a_hand() -> None:
    table = _fold_round(pe.TableOptions())
    closing_scenes(table.state(), Narrator(["", ""]))
    table.settle()


def _ask_a_network() -> None:
    no_rows = np.zeros(0, np.int64)  # so that nothing has to be dealt, which another process may be compiling
    seat("trained", pe.TableOptions()).choose(Tables(1, pe.TableOptions()), no_rows)


def _search_a_hand() -> None:
    """A short-stacked hand, with a bet that is in no tree on the turn and on the river."""
    options = pe.TableOptions(stack=40)
    search = seat(Search(flop_iterations=1, turn_iterations=1, river_iterations=1), options)
    state = options.new_hand()
    while not pe.is_terminal(state):
        legal = pe.legal_actions(state)
        if state.street >= pe.Street.FLOP:
            search.strategy(state)
        if state.street >= pe.Street.TURN and legal.can_check:
            pe.apply(state, pe.Action(pe.Kind.RAISE, legal.min_raise_to + 1))
        else:
            pe.apply(state, pe.Action(pe.Kind.CALL if legal.can_call else pe.Kind.CHECK))


def _grade_a_hand() -> None:
    state = pe.TableOptions(stack=40).new_hand()
    while not pe.is_terminal(state):
        judge(state)
        pe.apply(state, pe.menu(state)[1])


def _give_odds() -> None:
    pe.equity(["AsAh", "KsKh"], "2c7d9h", exact=True)


_JOBS = {
    "settle": _settle_a_hand,
    "network": _ask_a_network,
    "search": _search_a_hand,
    "grade": _grade_a_hand,
    "odds": _give_odds,
}


class SecondCore:
    """Another process, which does some of `_JOBS` so that their compiled code is in the cache.

    It is only a head start: whatever it fails to compile is compiled here when it is needed.
    """

    def __init__(self, jobs: Sequence[str]) -> None:
        self._jobs = jobs if thread_count(None) > 1 else ()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self._jobs:
            command, self._jobs = [sys.executable, "-P", "-m", __name__, *self._jobs], ()
            env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            with suppress(OSError):
                self._process = subprocess.Popen(
                    command, env=env, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
                )

    def busy(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def wait(self) -> int | None:
        return self._process.wait() if self._process else None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def _steps(options: pe.TableOptions, specs: Sequence[AgentSpec]) -> tuple[list[_Step], list[_Step]]:
    """Those of the table, and those of the opponents."""
    seats, table = options.num_players, partial(_folding_table, options)

    def ask(spec: AgentSpec) -> None:
        tables = Tables(1, options)
        tables.seed(0)
        tables.start_episodes(FIRST_ROW)
        Lineup(tables, [seat(spec, options)] * seats).play_turn(0)

    # A user's own `module:Class` is left alone: making a second one may be slow, or have effects.
    ours = [s for s in dict.fromkeys(specs) if ":" not in agent_name(s) or Path(agent_name(s)).is_file()]
    table_steps: list[_Step] = [
        ("the deal", table),
        ("the pots", lambda: scene_of(table().state(), Narrator([""] * seats))),
        ("the betting", partial(_fold_round, options)),
    ]
    labels = [f"the opponent {printable(Path(agent_name(spec)).stem)}" for spec in ours]
    return table_steps, [(label, partial(ask, spec)) for label, spec in zip(labels, ours, strict=True)]


class _Report:
    """Says nothing until something is compiled. Then it is a bar in a terminal, and else a line a step."""

    def __init__(self, steps: int) -> None:
        self._steps, self._done, self._step, self._told = steps, -1, "", ""
        description = TextColumn("{task.description}", markup=False)
        columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), description
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2)
        self._task = self._bar.add_task("", total=steps)

    def begin(self, step: str) -> None:
        self._done, self._step = self._done + 1, step

    def compiling(self, function: str) -> None:
        if not self._told:
            print(_NOTICE, file=sys.stderr)
        if self._bar.console.is_interactive:
            description = f"{self._step}: {in_words(function)}"
            self._bar.update(self._task, completed=self._done, description=description)
            self._bar.start()
        elif self._told != self._step:
            print(f"  {self._done + 1}/{self._steps}: {self._step}", file=sys.stderr, flush=True)
        self._told = self._step

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def warm_up(options: pe.TableOptions, specs: Sequence[AgentSpec]) -> None:
    """Compile what the first turn needs. A search and the hand's end compile later, during play."""
    table_steps, opponent_steps = _steps(options, specs)
    jobs = ["network"] * any(spec not in BOTS for spec in specs)
    report, second_core = _Report(len(table_steps) + len(opponent_steps)), SecondCore(jobs)

    def compiling_the_table(function: str) -> None:
        second_core.start()
        report.compiling(function)

    with closing(report), closing(second_core):
        with on_compile(compiling_the_table):
            for name, step in table_steps:
                report.begin(name)
                step()
        with on_compile(report.compiling):
            for name, step in opponent_steps:
                report.begin(name)
                if second_core.busy():
                    report.compiling("network")
                    second_core.wait()
                step()


@contextmanager
def working_meanwhile(options: pe.TableOptions) -> Iterator[Callable[[Turn], None]]:
    """What is not worth a wait before the first deal compiles during play. After that, turns are judged."""
    jobs = ["network", "search", "odds", "grade"] if options.variant == "no-limit" else ["odds"]
    with closing(SecondCore(["settle", *jobs])) as second_core:
        second_core.start()
        with judging_ahead(second_core.wait) as judge_ahead:
            yield judge_ahead
            second_core.close()


if __name__ == "__main__":
    for job in sys.argv[1:]:
        _JOBS[job]()
