"""`poker play` in a pseudo-terminal, read through a terminal emulator."""

import os
import re
import signal
import sys
import time

import pytest

if sys.platform == "win32":
    pytest.skip("Windows has no pseudo-terminals", allow_module_level=True)

import pexpect
import pyte

pytestmark = pytest.mark.slow
CTRL_C = "\x03"


class Terminal:
    def __init__(self, flags, folder, **env):
        self.screen, self.raw = pyte.Screen(80, 24), ""
        self.stream = pyte.Stream(self.screen)
        env = {**os.environ, "TERM": "xterm", "PYTHONUTF8": "1", "NO_COLOR": "", **env}
        arguments = ["-m", "poker_env.play", *flags.split()]
        self.child = pexpect.spawn(
            sys.executable, arguments, cwd=folder, env=env, dimensions=(24, 80), encoding="utf-8"
        )
        self.child.delaybeforesend = None
        self.type = self.child.send

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self):
        """Returns whether there was anything to read."""
        try:
            output = self.child.read_nonblocking(1 << 16, 0.05)
        except pexpect.TIMEOUT:
            return False
        self.raw += output
        self.stream.feed(output)
        return True

    def wait_for(self, pattern):
        deadline = time.monotonic() + 180  # a first run compiles
        while not re.search(pattern, self.text):
            assert time.monotonic() < deadline, self.text
            self.read()
        return self.text

    def settle(self):
        while self.read():
            pass
        return self.text

    def resize(self, width, height):
        """A terminal may leave anything anywhere when it is resized, so this one fills with debris."""
        self.screen.resize(height, width)
        self.screen.alignment_display()
        self.child.setwinsize(height, width)
        return self.wait_for(r"\A(?![\s\S]*EE)[\s\S]* > Enter goes on.*quit\.")

    def leave(self, keys):
        """What is printed once the terminal is as it was found."""
        self.type(keys)
        self.child.expect(pexpect.EOF, timeout=20)
        self.raw += self.child.before
        assert self.child.getecho() and self.child.wait() == 0, self.raw[-2000:]
        return self.raw.rpartition("\x1b[?1049l")[2]


@pytest.fixture
def play(tmp_path):
    terminals = []

    def play(flags, **env):
        terminals.append(Terminal(flags, tmp_path, **env))
        return terminals[-1]

    yield play
    for terminal in terminals:
        terminal.child.close(force=True)


def test_keys_typed_early_do_not_act(play):
    terminal = play("--opponents trained maniac maniac --seed 8 --delay 0.3")
    terminal.type("\rallin\r")  # before there is a table
    terminal.wait_for(r"call 10 \|[\s\S]*Enter calls")
    terminal.type("f\r")
    terminal.wait_for("Enter goes on")
    terminal.type("\r\r")
    terminal.wait_for("Hand 2")
    terminal.type("\rallin")
    screen = terminal.wait_for(r"Enter calls")
    price = re.search(r"fold \| call ([\d,]+)", screen)[1]
    assert "You call" not in screen
    terminal.type("\r")
    assert "You raise" not in terminal.wait_for(f"You call {price}")
    assert "Totals after 1 finished hand" in terminal.leave("quit\r")


def test_folding_for_free_asks_first_and_a_page_never_acts(play):
    terminal = play("--players 2 --opponents call --seed 1 --delay 0", NO_COLOR="1")
    if "Enter calls" in terminal.wait_for("Enter c"):
        terminal.type("\r")
    terminal.wait_for("Enter checks; type")
    terminal.type("help\r")
    assert "save FILE" in terminal.wait_for("Enter returns")
    terminal.type("\r")
    assert "You check" not in terminal.wait_for("Enter checks; type")
    terminal.type("f\r")
    terminal.wait_for("Fold anyway")
    terminal.type("y\r")
    assert "You fold" in terminal.wait_for("Enter goes on")
    assert "Seed: 1" in terminal.leave("\x04")
    assert not re.search(r"\x1b\[[\d;]*\b[39]\d\b[\d;]*m", terminal.raw)


def test_an_all_in_is_dealt_street_by_street_and_a_resize_leaves_no_debris(play):
    terminal = play("--players 3 --opponents call --seed 1 --delay 0.3")
    terminal.wait_for("Enter c")
    terminal.type("allin\r")
    for street, cards in (("All-in", 0), ("Flop", 3), ("Turn", 4)):
        screen = terminal.wait_for(rf"{street} .*call 2.*%\)")
        table = "".join(screen.splitlines()[:14])
        assert len(re.findall("[♣♦♥♠]", table)) == 6 + cards and table.count("%") == 3
        assert "Your total: +0" in table and "Result" not in screen
    terminal.wait_for("Enter goes on")
    small = terminal.settle()
    assert re.search(r"\x1b\[[\d;]*\b32\b[\d;]*m", terminal.raw)

    large = terminal.resize(200, 55)
    assert "more rows" not in large and large.count("╭──────────") == 1
    assert all(part in large for part in ("Preflop", "Showdown", "Result", "Without all-in luck"))
    assert "Pot 3,000" in terminal.resize(60, 12)
    assert terminal.resize(80, 24) == small
    assert "Totals after 1 finished hand" in terminal.leave(CTRL_C)


@pytest.mark.parametrize("how", ["key", "signal"])
def test_ctrl_c_stops_an_opponent_that_is_thinking(play, tmp_path, how):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time\n"
        "class Slow:\n"
        "    def act(self, *views):\n"
        "        print('pondering')\n"
        "        pathlib.Path('asked').touch()\n"
        "        time.sleep(600)\n"
    )
    terminal = play("--players 6 --opponents slow:Slow --seed 2 --delay 0")
    terminal.wait_for("Pot 15")
    while not (tmp_path / "asked").exists():
        if "Enter c" in terminal.settle():
            terminal.type("\r")
    assert "pondering" not in terminal.wait_for(r"Slow \d is thinking\.\.\. 1 s")
    if how == "signal":
        terminal.child.kill(signal.SIGTERM)
    after = terminal.leave(CTRL_C * 2 if how == "key" else "")
    assert "pondering" in after and "Totals after 0 finished hands" in after


def test_a_terminal_that_cannot_draw_gets_a_transcript_and_the_same_care(play):
    terminal = play("--players 2 --opponents call --seed 1", TERM="dumb")
    terminal.type("allin\r")
    assert "You raise" not in terminal.wait_for(r"(?m)^> +$")
    assert "plain text" in terminal.leave("quit\r")
