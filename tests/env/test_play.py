import io
import re

import pytest
from rich.cells import cell_len

import poker_agents
import poker_engine as pe
import poker_env
from poker_agents.human import parse_command
from poker_env.display.screen import Scene
from support import CALL, CHECK, FOLD, hand, play_out, raise_to, run_python, stacked_deck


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


FACING = pe.LegalActions(True, False, True, True, 20, 50, 1500)
FREE = pe.LegalActions(True, True, False, True, 0, 10, 1500)
SHORT = pe.LegalActions(True, False, True, False, 1500, 0, 0)


@pytest.mark.parametrize(
    ("typed", "legal", "action"),
    [
        *[
            (typed, FACING, raise_to(60))
            for typed in ("raise 60", "r 60", "R60", " bet  60 ", "b 60", "raise to 60")
        ],
        *[(typed, FACING, raise_to(1500)) for typed in ("allin", "a", "all in", "All-in", "r 1,500")],
        *[(typed, FACING, CALL) for typed in ("", "c", "call", "call 20")],
        *[(typed, FREE, CHECK) for typed in ("", "x", "check", "c")],
        ("f", FACING, FOLD),
        ("allin", SHORT, CALL),
    ],
)
def test_what_a_person_may_type(typed, legal, action):
    assert parse_command(typed, legal, 1500) == action


@pytest.mark.parametrize(
    "typed", ["check", "r 49", "r 1501", "r -60", "r 6o", "call 50", "fold 3", "60", "\x00"]
)
def test_a_typo_is_never_played(typed):
    with pytest.raises(ValueError, match=r"\w"):
        parse_command(typed, FACING, 1500)


def test_a_person_is_an_agent_like_any_other():
    lines = iter(["oops", "fold", "quit"])
    human = poker_agents.Human(lambda situation, problem: next(lines))
    assert poker_env.simulate([human, "maniac"], 1, seed=1).winnings[0] < 0
    with pytest.raises(poker_agents.Quit):
        poker_env.simulate([human, "maniac"], 1, seed=1)
