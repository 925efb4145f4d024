"""The compile cache, tried on a copy of the engine."""

import shutil
from pathlib import Path

import pytest

import poker_engine
from support import run_python

SHUFFLE = "import poker_engine as pe; print(pe.shuffled_deck(7)[:3].tolist())"


@pytest.fixture
def engine(tmp_path):
    source = Path(poker_engine.__file__).parent
    return shutil.copytree(source, tmp_path / "poker_engine", ignore=shutil.ignore_patterns("__pycache__"))


@pytest.mark.slow
def test_first_run_says_it_compiles_and_a_changed_callee_is_noticed(engine):
    first, second = (run_python("-c", SHUFFLE, cwd=engine.parent) for _ in range(2))
    assert "compiling" in first.stderr and "compiling" not in second.stderr
    assert first.stdout == second.stdout == "[20, 1, 47]\n"

    callee = engine / "rules/shuffle.py"
    callee.write_text(callee.read_text().replace("deck[card] = card", "deck[card] = 51 - card"))
    assert run_python("-c", SHUFFLE, cwd=engine.parent).stdout == "[31, 50, 4]\n"


@pytest.mark.slow
def test_without_a_writable_cache_folder_it_compiles_anyway(engine):
    blocked = engine / "__pycache__"
    blocked.write_text("a file, so that no folder can be made here or below")
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked / "below"))
    assert run_python("-c", SHUFFLE, cwd=engine.parent, env=nowhere).stdout == "[20, 1, 47]\n"
    assert not list(engine.parent.rglob("*.nbi"))
