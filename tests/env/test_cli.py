import io
import json
import re

import pytest
from rich.cells import cell_len

import poker_engine as pe
import poker_env
from poker_env.cli import main
from poker_env.display.screen import Scene
from support import hand, play_out, run_python, stacked_deck


@pytest.fixture
def poker(capsys, monkeypatch):
    def poker(*arguments, typed="", status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as exit:
            code = exit.code
        output = capsys.readouterr()
        assert code == status, output
        return output.err if status == 2 else output.out

    return poker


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


def test_play_explains_mistakes_and_asks_again(poker):
    typed = "help\nriase 60\nraise 101\nraise 9999\nraise\nraise 1.5\nr 300\nq\n"
    out = poker(
        "play",
        "--bots",
        1,
        "--opponents",
        "maniac",
        "--stakes",
        "25/50",
        "--seed",
        42,
        typed=typed.replace("101", "51"),
    )
    for said in (
        "Enter alone checks",
        "Unknown command 'riase 60'",
        "too small",
        "all-in is 5,000",
        "how much",
        "whole number",
    ):
        assert said in out
    assert "You raise to 300" in out and "Totals after 0 finished hands" in out


def test_play_shows_opponents_cards_only_at_a_showdown(poker, tmp_path):
    out = poker("play", "--seed", 1, "--hands", 12, "--history", tmp_path / "h.phhs", typed="\n" * 200)
    hands = list(poker_env.read_hands(tmp_path / "h.phhs"))
    assert len(hands) == 12 and out == poker("play", "--seed", 1, "--hands", 12, typed="\n" * 200)
    for told, read in zip(out.split("\nHand ")[1:], hands, strict=True):
        state = read.state
        shown = [state.outcome is pe.Outcome.SHOWDOWN and not folded for folded in state.folded]
        seen = [state.hole(seat) for seat in range(6) if shown[seat] or read.players[seat] == "You"]
        assert set(re.findall(r"\b[2-9TJQKA][cdhs]\b", told)) == {
            pe.card_str(c) for cards in [*seen, state.board] for c in cards
        }
    assert re.search(
        rf"You +{re.escape(format(sum(r.net[r.players.index('You')] for r in hands), '+,'))} chips", out
    )


def test_play_leaves_cleanly_on_ctrl_c(poker):
    class Interrupting(io.StringIO):
        def readline(self):
            raise KeyboardInterrupt

    assert "Totals after" in poker("play", "--opponents", "call", typed=Interrupting())


def test_play_rebuys_in_a_cash_game_and_ends_a_freezeout(poker):
    flags = "play", "--bots", 1, "--opponents", "call", "--seed", 1
    assert "rebuy" in poker(*flags, "--hands", 2, typed="a\n" * 9)
    assert re.search("You win the game|The game is over", poker(*flags, "--game", typed="a\n" * 9))


@pytest.mark.parametrize("seats", range(2, 11))
def test_the_drawn_table_fits_80_by_24_and_hides_cards(seats):
    names = ["You", *(f"a-rather-long-name {seat}" for seat in range(1, seats))]

    def check(state):
        rows = Scene(state, names, "Hand 1", "Your total: +0").draw().plain.split("\n")
        assert len(rows) == 20 and max(map(cell_len, rows[:14])) < 80
        showdown = state.outcome is pe.Outcome.SHOWDOWN
        faces = sum(not folded and (showdown or seat == 0) for seat, folded in enumerate(state.folded))
        assert len(re.findall("[♣♦♥♠]", "".join(rows))) == 2 * faces + len(state.board)

    for seed in range(4):
        play_out(hand([10 ** (2 + (seat + seed) % 10) for seat in range(seats)]), seed, check)


def test_the_drawn_table_shows_side_pots_and_winners():
    deck = stacked_deck(["AhAd", "KhKd", "QhQd"], "2c7d9hJs3s", 0)
    state = hand([50, 100, 200], "raise 50", "raise 100", "call", deck=deck)
    screen = Scene(state, ["You", "b", "c"], "", "").draw().plain
    assert "main 150, side 100" in screen and "b wins 100 from side pot 1 with a pair of kings" in screen


@pytest.mark.slow
def test_help_imports_neither_numba_nor_pettingzoo():
    done = run_python("-X", "importtime", "-m", "poker_env", "--help")
    assert "replay" in done.stdout and not re.search("numba|pettingzoo|numpy", done.stderr)


@pytest.mark.slow
def test_it_runs_beside_a_users_own_modules_without_torch(tmp_path):
    (tmp_path / "engine.py").write_text("raise SystemExit('the wrong engine')")
    (tmp_path / "torch.py").write_text("raise SystemExit('torch is not in the base install')")
    (tmp_path / "agents.py").write_text("from poker_agents import CallBot\nclass Mine(CallBot): pass")
    done = run_python(
        "-m", "poker_env.play", "--opponents", "agents:Mine", "trained", input="\n\n\n", cwd=tmp_path
    )
    assert "Mine 1" in done.stdout and "Totals" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_the_drawn_table_and_no_color_is_respected(no_color):
    pytest.importorskip("pty")
    play = "[sys.executable, '-m', 'poker_env.play', '--opponents', 'call', '--delay', '0', '--seed', '1']"
    env = {"TERM": "xterm", "COLUMNS": "80", "LINES": "24", "NO_COLOR": no_color, "PYTHONUTF8": "1"}
    screen = run_python("-c", f"import pty, sys; pty.spawn({play})", input="\nquit\n", env=env).stdout
    assert "╭───" in screen and "Totals after" in screen
    assert bool(re.search(r"\x1b\[(\d;)?3\dm", screen)) != bool(no_color)
