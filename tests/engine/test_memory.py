from types import SimpleNamespace

import psutil
import pytest

from poker_engine import memory


def test_the_guard_works_without_linux(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "none")
    monkeypatch.setattr(psutil, "Process", object)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    memory.require_memory(10**9, "this")
    with pytest.raises(MemoryError, match=r"this would take 2\.0 GB, and 1\.0 GB is free"):
        memory.require_memory(2 * 10**9, "this")


@pytest.mark.parametrize(
    ("line", "root", "limit", "used", "unlimited"),
    [
        ("0::", "", "memory.max", "anon", "max"),
        ("4:memory:", "memory", "memory.limit_in_bytes", "total_rss", 2**63),
    ],
)
def test_a_jobs_limit_counts_from_above_the_processs_own_group(
    line, root, limit, used, unlimited, monkeypatch, tmp_path
):
    (tmp_path / "own").write_text(f"9:pids:/elsewhere\n{line}/slurm/job_7/step_0\n")
    for group, most in (("slurm/job_7/step_0", unlimited), ("slurm/job_7", 5000), ("slurm/job_8", 10)):
        (folder := tmp_path / root / group).mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / "memory.stat").write_text(f"file 999\n{used} 1200\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_ALL_GROUPS", tmp_path)
    assert memory.free_memory() == 3800
