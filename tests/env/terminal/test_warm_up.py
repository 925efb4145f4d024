"""Compiling before the first deal."""

import re

import numba
import pytest

import poker_engine as pe
from poker_env.terminal.warm_up import SecondCore, warm_up
from support import run_python


def test_a_first_start_says_what_it_is_compiling_and_a_later_one_says_nothing(capsys, monkeypatch):
    options = pe.TableOptions()
    warm_up(options, ["call"])
    capsys.readouterr()
    warm_up(options, ["call"])
    assert capsys.readouterr().err == ""

    def nothing():
        pass

    nothing.__module__ = "poker_engine.rules"
    monkeypatch.setattr("poker_env.terminal.warm_up.scene_of", lambda *_: numba.njit(nothing)())
    warm_up(options, ["call"])
    assert re.fullmatch(r"Compiling poker-env .*\n  2/4: the pots\n", capsys.readouterr().err)


@pytest.mark.slow
def test_the_second_process_of_a_first_start_succeeds_and_can_be_stopped(monkeypatch):
    monkeypatch.setattr("poker_env.terminal.warm_up.thread_count", lambda _: 2)
    finished, stopped = SecondCore(["settle", "network", "search", "grade", "odds"]), SecondCore(["network"])
    finished.start()
    stopped.start()
    stopped.close()
    assert finished.wait() == 0 and stopped.wait() != 0


@pytest.mark.slow
def test_after_its_job_on_the_second_core_a_search_needs_no_more_compiled_code():
    script = """
import numba.core.event, poker_engine as pe
from poker_agents import Human
from poker_agents.loading import seat
from poker_env.sitting.table import LiveTable
from poker_env.terminal.warm_up import _search_a_hand, _settle_a_hand, warm_up

options, searched = pe.TableOptions(stack=100), 0
warm_up(options, ["trained+search"])
_settle_a_hand()
_search_a_hand()
lines = lambda situation, problem: "" if problem or "board" not in situation else "min"
table = LiveTable(options, [seat("trained+search", options)], seed=1)
with numba.core.event.install_recorder("numba:compiler_lock") as loads:
    while searched < 3:
        searched += table.state().to_act == 1 and table.state().street >= pe.Street.TURN
        if table.state().to_act == 0:
            table.play(Human(lines).act(*table.views()))
        else:
            table.settle() if table.state().to_act < 0 else table.ask_opponent()
assert not loads.buffer
"""
    run_python("-c", script)
