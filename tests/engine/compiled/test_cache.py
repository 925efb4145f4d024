"""The compile cache, tried on a copy of the engine."""

import resource
import shutil
import tomllib
from pathlib import Path

import numba
import pytest

import poker_engine
from poker_engine.compiled.cache import KernelCache
from poker_engine.compiled.jit import kernel
from poker_engine.tables import kernels
from support import ROOT, run_python

SHUFFLE = "import poker_engine as pe; print(pe.shuffled_deck(7)[:3].tolist())"


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    source = Path(poker_engine.__file__).parent
    return shutil.copytree(source, tmp_path / "poker_engine", ignore=shutil.ignore_patterns("__pycache__"))


@pytest.mark.slow
def test_first_run_says_it_compiles_and_a_changed_callee_is_noticed(engine):
    first, second = (run_python("-c", SHUFFLE, cwd=engine.parent) for _ in range(2))
    assert "compiling" in first.stderr and "compiling" not in second.stderr
    assert first.stdout == second.stdout == "[20, 1, 47]\n"

    callee = engine / "compiled/generator.py"
    callee.write_text(callee.read_text().replace("other = i + offsets[i]", "other = i"))
    assert run_python("-c", SHUFFLE, cwd=engine.parent).stdout == "[0, 1, 2]\n"


@pytest.mark.slow
def test_without_a_writable_cache_folder_it_compiles_anyway(engine):
    blocked = engine / "__pycache__"
    blocked.write_text("a file, so that no folder can be made here or below")
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked / "below"))
    assert run_python("-c", SHUFFLE, cwd=engine.parent, env=nowhere).stdout == "[20, 1, 47]\n"
    assert not list(engine.parent.rglob("*.nbc"))


CALLEE = """
import numpy as np
from poker_engine.compiled.jit import rule
STEP, TABLE = 1, np.array([10])
@rule
def value(): return STEP + TABLE[0] + 100
"""
CALLER = """
import poker_toy.callee
from poker_engine.compiled.jit import kernel
from . import callee as relative
@kernel
def dotted(): return poker_toy.callee.value()
@kernel
def by_module(): return relative.value()
"""
RUN_BOTH = "from poker_toy.caller import *; print(dotted(), by_module())"


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    folder = tmp_path / "poker_toy"
    folder.mkdir()
    (folder / "callee.py").write_text(CALLEE)
    (folder / "caller.py").write_text(CALLER)
    return folder


@pytest.mark.slow
def test_a_changed_callee_or_constant_is_noticed_however_it_was_imported(toy):
    assert run_python("-c", RUN_BOTH, cwd=toy.parent).stdout == "111 111\n"
    for old, new, result in (("= 1,", "= 2,", 112), ("[10]", "[20]", 121), ("+ 100", "- 100", -89)):
        (toy / "callee.py").write_text(CALLEE.replace(old, new))
        assert run_python("-c", RUN_BOTH, cwd=toy.parent).stdout == f"{result} {result}\n"


@pytest.mark.slow
def test_a_cache_that_is_damaged_or_cannot_be_written_only_costs_a_compile(toy):
    def with_tiny_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert run_python("-c", RUN_BOTH, cwd=toy.parent, preexec_fn=with_tiny_files).stdout == "111 111\n"
    assert not list(toy.glob("__pycache__/*"))

    run_python("-c", RUN_BOTH, cwd=toy.parent)
    emptied, zeroed = toy.glob("__pycache__/*")
    emptied.write_bytes(b"")
    zeroed.write_bytes(zeroed.read_bytes()[:-500] + bytes(500))
    damaged, mended = (run_python("-c", RUN_BOTH, cwd=toy.parent) for _ in range(2))
    assert damaged.stdout == mended.stdout == "111 111\n"
    assert "compiling" in damaged.stderr and "compiling" not in mended.stderr


NAME_EVERY_KERNEL = """
import gc, importlib, pkgutil
import poker_agents, poker_engine, poker_env.evaluation, poker_env.running
from poker_engine.compiled.cache import KernelCache, fingerprint
for package in (poker_engine, poker_agents, poker_env.evaluation, poker_env.running):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
for cache in gc.get_objects():
    if type(cache) is KernelCache:
        print(cache._py_func.__name__, fingerprint(cache._dispatcher))
"""


@pytest.mark.slow
def test_every_kernel_has_the_same_name_in_the_cache_in_every_process():
    first, second = (
        set(run_python("-c", NAME_EVERY_KERNEL, env={"PYTHONHASHSEED": seed}).stdout.splitlines())
        for seed in "12"
    )
    assert len(first) > 50 and first == second


def test_kernels_have_our_cache_and_numba_is_held_to_the_tested_version():
    assert type(kernels.expand._cache) is KernelCache
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    major, minor = numba.version_info[:2]
    assert f"numba>={major}.{minor},<{major}.{minor + 1}" in needs


def test_a_rename_inside_numba_does_not_turn_the_cache_off_in_silence(monkeypatch):
    monkeypatch.setattr(KernelCache, "__init__", lambda cache, dispatcher: dispatcher._renamed)
    with pytest.raises(AttributeError):
        kernel(lambda: 1)
