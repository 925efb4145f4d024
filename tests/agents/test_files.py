import subprocess
import sys
from pathlib import Path

import pytest

import poker_agents
import poker_env
from poker_agents import files
from poker_env.cli import main

SHIPPED = Path(poker_agents.__file__).parent / "shipped" / "trained.safetensors"


def test_no_command_overwrites_a_file_of_another_kind(tmp_path, capsys):
    solve, match = ["solve", "--variant", "kuhn"], ["match", "call", "fold", "--hands", "4"]
    for name, command in [
        ("policy.safetensors", [*solve, "--out"]),
        ("policy.png", [*match, "--round-robin", "--plot"]),
        ("policy.png", ["chart", "tight", "--plot"]),
        ("policy.phhs", [*match, "--history"]),
        ("policy", [*match, "--journal"]),
    ]:
        (path := tmp_path / name).write_bytes(SHIPPED.read_bytes())
        assert main([*command, str(path)]) == 2
        assert name in capsys.readouterr().err and path.read_bytes() == SHIPPED.read_bytes()


def test_save_replaces_only_its_own_kind(tmp_path):
    solution, path = poker_env.solve(variant="kuhn", iterations=2), tmp_path / "file"
    solution.save(path)
    solution.save(path)
    with pytest.raises(ValueError, match="holds a solution, which a checkpoint would overwrite"):
        poker_agents.Checkpoint.load(SHIPPED).save(path)
    path.write_text("my notes")
    with pytest.raises(ValueError, match="is not a solution"):
        solution.save(path)
    assert path.read_text() == "my notes"


def test_a_lock_is_refused_until_its_holder_is_killed(tmp_path):
    script = "import sys; from poker_agents.files import *\nwith locked_folder(sys.argv[1], 'no'): input('1')"
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdin=-1, stdout=-1) as holder:
        assert holder.stdout.read(1) == b"1"
        with pytest.raises(ValueError, match="in use"), files.locked_folder(tmp_path, "in use"):
            pass
        holder.kill()
    with files.locked_folder(tmp_path, "in use"):
        pass
