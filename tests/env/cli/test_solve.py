import json
import re
import signal
import subprocess
import sys

import pytest

from poker_agents import make_agent
from poker_engine import BetTree
from poker_env.cli import main

SPOT = ("--board", "QdQh8c4s2d", "--pot", 200, "--stack", 900, "--bet-sizes", 0.5, 1)
RANGES = ("--ranges", "88+, AK, 65s", "TT-22, AQ:0.5, KJs")


def test_a_spot_is_shown_as_shares_and_a_grid_and_saved(poker, tmp_path):
    path = tmp_path / "river.safetensors"
    lines = poker("solve", *SPOT, *RANGES, "--out", path).splitlines()
    assert lines[0].startswith(f"exploitability  {make_agent(path).exploitability:.4g} big blinds a hand (0.")
    assert lines[4] == "First to act on Qd Qh 8c 4s 2d, pot 200, 900 behind:"
    assert [cell[:3] for cell in lines[6].split()[:3]] == ["AA:", "AKs", "."]
    shares = json.loads(poker("solve", *SPOT, *RANGES, "--json"))["shares"]
    assert list(shares) == ["check", "raise to 100", "raise to 200", "raise to 900"]
    assert sum(shares.values()) == pytest.approx(1)
    assert lines[20].split()[:3] == ["1", f"{shares['check']:.1%}", "check"]


def test_flags_give_a_tree_by_street_and_player(poker, tmp_path):
    flags = "--bets", "50%", "allin", "river:1=1,2", "turn=", "--raises", "--cap", 2, "flop=1"
    shares = json.loads(poker("solve", *SPOT[:6], *RANGES, *flags, "--out", tmp_path / "x", "--json"))[
        "shares"
    ]
    assert list(shares) == ["check", "raise to 100", "raise to 900"]
    bets = {"flop": [0.5, "all-in"], "river": [0.5, "all-in"], ("river", 1): [1, 2]}
    assert make_agent(tmp_path / "x").tree == BetTree(bets, [], {"flop": 1, "turn": 2, "river": 2})


def test_a_flop_stops_at_the_turn_with_other_solvers_sizes(poker):
    flags = (
        "--bets",
        "33%",
        "e",
        "--raises",
        "2.5x",
        "--donks",
        "--cap",
        2,
        "--until",
        "turn",
        "--iterations",
        3,
    )
    result = json.loads(
        poker("solve", "--board", "Td9d6h", "--pot", 100, "--stack", 1300, *RANGES, *flags, "--json")
    )
    assert list(result["shares"]) == ["check", "raise to 33", "raise to 100"]


def test_a_long_solve_is_announced_first(capsys, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("poker_env.solving.solve.Solver", stop)
    assert (
        main(
            [
                "solve",
                "--board",
                "Td9d6h",
                "--pot",
                "100",
                "--stack",
                "300",
                "--bets",
                "0.5",
                "--threads",
                "1",
            ]
        )
        == 130
    )
    assert re.match(r"the tree has [\d,]+ decisions, .* expect roughly \d+ seconds", capsys.readouterr().err)


def test_a_picture_is_saved(poker, tmp_path):
    pytest.importorskip("matplotlib")
    poker("solve", *SPOT, *RANGES, "--iterations", 5, "--plot", tmp_path / "grid.svg")
    assert "bet 900" in (tmp_path / "grid.svg").read_text()


def test_kuhn_is_shown_card_by_card(poker):
    lines = poker("solve", "--variant", "kuhn", "--target", 1e-4).splitlines()
    assert "antes a hand" in lines[0] and "-0.055" in lines[1]
    bets = {line.split()[0]: float(line.split()[2].rstrip("%")) for line in lines[-4:]}
    assert bets["Qs"] == 0 and bets["Ks"] == pytest.approx(3 * bets["Js"], abs=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give a spot with --board and --pot"),
        (("--variant", "limit"), "too large for solving"),
        (("--variant", "kuhn", "--plot", "x.png"), "two-card hands"),
        (("--variant", "kuhn", "--out", "no/such/folder"), "there is no folder"),
        (("--variant", "kuhn", "--target", "nan"), "finite"),
        (("--board", "Ks9d5c", "--pot", 20), "--bets, --raises, --cap"),
        ((*SPOT, "--bets", 1), "not both"),
        ((*SPOT[:6], "--bets", "half"), "bets takes sizes such as"),
        ((*SPOT[:6], "--bets", 33, 75), "write 33% or 0.33"),
        ((*SPOT[:6], "--bet-sizes", 33, 75), "write 33% or 0.33"),
        ((*SPOT, "--values", "x"), "--values needs --until"),
        ((*SPOT[:6], "--bets", "rivr=1"), "a street in bets must be 'preflop' or 'flop'"),
        ((*SPOT[:6], "--cap", 1, 2), "cannot read --cap"),
        ((*SPOT[:6], "--cap", 0), "the tree is empty"),
    ],
)
def test_bad_requests_get_one_line(poker, arguments, message):
    error = poker("solve", *arguments, status=2)
    assert message in error and error.count("\n") == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_prints_and_saves_what_was_found(tmp_path):
    start = (
        "from poker_env.cli import main, solve; solve._SECONDS_BETWEEN_LINES = 0.1; raise SystemExit(main())"
    )
    spot = "--board Kh8h3h5c --pot 200 --stack 200 --bet-sizes --iterations 1e6 --threads 2 --json --out x"
    command = [sys.executable, "-c", start, "solve", *spot.split()]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            assert any("iterations, exploitability" in line for line in run.stderr)
            run.send_signal(signal.SIGINT)
            result = json.loads(run.communicate(timeout=60)[0])
        finally:
            run.kill()
    assert run.returncode == 130 and result["interrupted"]
    assert make_agent(tmp_path / "x").exploitability == result["exploitability"] < 1
