import json
import sys

import pytest

import poker_env

pytestmark = pytest.mark.filterwarnings("error::poker_env.FewLargePotsWarning")
RIVER = "--board", "Ks9d5c2h7s", "--pot", 200, "--stack", 200, "--ranges", "AA,QJs", "KQ"
AGENTS = """
import poker_engine as pe

class Stumbles:
    failures = 0

    def act(self, me, public, legal):
        self.failures += 1
        return pe.Action(pe.Kind.CHECK if legal.can_check else pe.Kind.FOLD)

class Breaks(Stumbles):
    def act(self, *seen):
        if self.failures == 20:
            raise self.error
        return super().act(*seen)

    error = LookupError("no more")

class Interrupted(Breaks):
    error = KeyboardInterrupt
"""


@pytest.fixture
def agents(tmp_path, monkeypatch):
    (tmp_path / "unsteady.py").write_text(AGENTS)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("unsteady", None)


@pytest.mark.parametrize("mode", [[], ["--round-robin"], ["--lbr"]])
def test_the_warning_is_printed_once_and_not_raised(poker, mode):
    arguments = "match", "fold", "fold", "--hands", 4, *mode
    text = poker(*arguments)
    assert text.count("too few large pots") == 1 and "fold (1)" in text and "fold (2)" in text
    result = json.loads(poker(*arguments, "--json"))
    assert "too few large pots" in result.get("results", [result])[0]["warning"]


@pytest.mark.parametrize("mode", [[], ["--round-robin"]])
def test_failures_are_printed_where_there_are_any(poker, agents, mode):
    text = poker("match", "maniac", "unsteady:Stumbles", "--hands", 10, "--no-duplicate", *mode)
    assert "unsteady:Stumbles gave no usable reply at 10 of" in text and text.count("Failures") == 1


@pytest.mark.parametrize(("agent", "status"), [("Breaks", 1), ("Interrupted", 130)])
def test_a_stopped_run_shows_its_results_so_far(poker, agents, agent, status):
    arguments = "match", "maniac", f"unsteady:{agent}", "--no-duplicate"
    text = poker(*arguments, status=status)
    assert "Stopped early" in text and "20 hands from" in text and "+75.0" in text
    result = json.loads(poker(*arguments, "--json", status=status))
    assert (result["partial"], result["hands"]) == (True, 20)

    robin = "match", "maniac", "fold", f"unsteady:{agent}", "--round-robin", "--hands", 100
    assert "+75±0" in poker(*robin, status=status)
    assert json.loads(poker(*robin, "--json", status=status))["bb_per_100"][0] == [0, 75, None]
    assert "+75.0" in poker("match", "fold", f"unsteady:{agent}", "--lbr", "--hands", 4, status=status)


def test_a_game_for_two_fills_its_second_seat(poker):
    result = json.loads(poker("match", "call", "--variant", "kuhn", "--aivat", "--hands", 10, "--json"))
    assert (result["agents"], result["bb_per_100"]) == (["call", "call"], [0, 0])


def test_history_and_threads(poker, tmp_path):
    path = tmp_path / "hands.phhs"
    poker("match", "call", "call", "--hands", 4, "--threads", 2, "--history", path)
    poker("match", "fold", "--lbr", "--lbr-sizes", 0.6, "--hands", 4, "--history", path)
    assert len(list(poker_env.read_hands(path))) == 8
    assert "call (2)" in path.read_text() and "cbr 12" in path.read_text()


def test_exploitability_in_a_variant_and_a_spot(poker):
    assert f"{11 / 24:.6f}" in poker("match", "random", "--exploitability", "--variant", "kuhn")
    (result,) = json.loads(poker("match", "fold", "--exploitability", *RIVER, "--json"))["results"]
    assert result["exploitability"] == pytest.approx(10)


def test_river(poker):
    arguments = "match", "fold", "--river", "--spots", 3, "--seed", 1, "--threads", 2, "--bet-sizes"
    (result,) = json.loads(poker(*arguments, "--json", *RIVER))["results"]
    assert (result["spots"], result["bb_per_100"]) == (3, pytest.approx(1000))
    assert "+1,000.0" in poker(*arguments, *RIVER)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("call call --lbr-sizes", "--lbr-sizes needs --lbr"),
        ("call call --spots 5", "--spots needs --river"),
        ("call --river --hands 5", "--hands does not apply to --river"),
        ("call --river --spots 0", "--spots"),
        ("call --river --players 3", "--players must be 2"),
        ("call --exploitability --aivat", "--aivat does not apply to --exploitability"),
        ("call --exploitability --variant limit", "limit is too large"),
        ("call --lbr --variant leduc", "in leduc"),
        ("call --lbr --lbr-sizes -1", "lbr_sizes"),
        ("call call call --aivat", "heads-up"),
        ("call call --threads 0", "threads"),
    ],
)
def test_bad_input_gets_one_line(poker, line, cause):
    (message,) = poker("match", *line.split(), status=2).splitlines()
    assert cause in message


@pytest.mark.parametrize("command", ["match", "match --round-robin", "match --lbr", "sim"])
def test_a_name_cannot_command_the_terminal(poker, tmp_path, command):
    poker_env.solve(push_fold=True, stack=100, iterations=1).save(path := tmp_path / "a\x1b[2Jb")
    text = poker(*command.split(), path, "call", "--push-fold", "--hands", 2)
    assert "\x1b" not in text and r"a\x1b[2Jb" in text


def test_a_refusal_stays_short(poker):
    assert len(poker("match", "call", "x" * 400_000, status=2)) < 1000
    assert "from 2 to 500, got 3,000" in poker("match", *["call"] * 3000, "--round-robin", status=2)
