import json
import re

import pytest

import poker_env
from support import hand, run_python


def test_eval(poker):
    assert poker("eval", "AhKd 7c8c9h") == "high card, ace high: Ah Kd 9h 8c 7c\n"
    assert json.loads(poker("eval", "a♥,", "2d3C", "4c 5h 10s", "--json"))["strength"] == 0x430000


def test_equity(poker):
    assert "81.26%" in poker("equity", "AdAc", "KhKs")
    result = json.loads(
        poker("equity", "QQ+, AKs", "random", "--board", "2c", "7d9h", "--samples", "1e4", "--json")
    )
    assert (result["trials"], result["exact"]) == (10_000, False)


def test_sim_and_replay(poker, tmp_path):
    path = tmp_path / "h.phhs"
    result = json.loads(
        poker(
            "sim",
            "tight",
            "random",
            "--players",
            3,
            "--hands",
            20,
            "--seed",
            1,
            "--check",
            "--history",
            path,
            "--json",
        )
    )
    assert result["winnings"] == poker_env.simulate(["tight", "random", "random"], 20, seed=1).winnings
    assert "hands/s" in poker("sim", "--hands", "1,000", "--game")
    assert poker("replay", path).endswith("20 hands: 20 as recorded\n")
    assert poker("replay", path, "--hand", 7).startswith("Hand 7\n")

    path.write_text(path.read_text().replace('"d dh p1', '"d dh p9', 1))
    lines = list(map(json.loads, poker("replay", path, "--json", status=1).splitlines()))
    assert "action 1" in lines[0]["error"]
    assert [list(line) for line in lines[1:]] == [["hand", "finishing_stacks"]] * 19


def test_replay_keeps_odd_names_as_text(poker, tmp_path):
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(
        hand([100, 100], "fold"), ["a\n[2]\x1b[31m", "[red]\"b'"]
    )
    story = poker("replay", tmp_path / "h.phhs")
    assert r"a\n[2]\x1b[31m folds" in story and "[red]\"b' wins 10" in story


def test_match(poker):
    assert json.loads(poker("match", "maniac", "fold", "--hands", 100, "--json"))["bb_per_100"] == [75, -75]
    assert poker("match", "tight", "call", "--players", 4, "--hands", 100).count("call") == 3
    assert "+75±0" in poker("match", "maniac", "fold", "call", "--round-robin", "--hands", 100)
    assert "+75.0" in poker("match", "fold", "--lbr", "--hands", 20)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("deal", "invalid choice"),
        ("eval AhKd", "5 to 7"),
        ("eval AhAh2c3c4c", "duplicate"),
        ("equity AA", "number of hands"),
        ("sim --hands many", "whole number"),
        ("sim --hands 0", "--hands"),
        ("sim --players 11", "--players"),
        ("sim nobody", "unknown agent"),
        ("sim no_such_module:Agent", "cannot import"),
        ("sim --add-blind 5", "--game"),
        ("sim --history /no/such/folder/h.phhs", "No such file"),
        ("replay missing.phh", "missing.phh: No such file"),
        ("match call", "number of agents"),
        ("match call call --plot x.png", "--round-robin"),
        ("play --bots 10", "--bots"),
        ("play --stakes 0.5/1", "whole chips"),
        ("play --stakes 50/25", "small_blind"),
        ("play --bots 1 --stack 3", "more chips"),
        ("play --bots 1 --opponents call call", "--bots is 1"),
        ("train --minutes -1", "minutes"),
        ("train --resume nowhere --seed 0", "--seed"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(poker, line, cause):
    (message,) = poker(*line.split(), status=2).splitlines()
    assert cause in message


@pytest.mark.slow
def test_help_imports_neither_numba_nor_pettingzoo():
    done = run_python("-X", "importtime", "-m", "poker_env", "--help")
    assert "replay" in done.stdout and not re.search(r" (numba|pettingzoo|numpy)\b", done.stderr)
