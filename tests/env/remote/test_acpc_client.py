import json
import socket
import threading
from collections import Counter

import numpy as np
import pytest

import poker_engine as pe
from acpc_games import FLOP, KUHN, LEDUC, LIMIT, game_text, ring
from poker_env import Pool, RemoteError, play_acpc, read_hands
from stand_ins import CALL, Dealer
from support import ROOT, run_python

pytest.importorskip("pyspiel")
GAMES = {
    "unequal stacks": {"stack": "3000 1250"},
    "small blind first": {"blind": "50 100", "firstPlayer": "1 2 2 2"},
    "three seats": ring(3, 1000, 25, 50),
    "ten seats": ring(10, 2000),
    "limit": LIMIT,
    "limit at three seats": LIMIT | ring(3, None, 5, 10),  # `universal_poker` crashes on limit at six
    "flop": FLOP,
    "leduc": LEDUC | {"blind": "100 100", "raiseSize": "200 400"},
    "kuhn": KUHN,
}


@pytest.fixture
def game(tmp_path):
    def game(name):
        (path := tmp_path / "a.game").write_text(game_text(**GAMES[name]))
        return path

    return game


def at_hand(number, change):
    """Changes the lines of one hand."""
    return lambda dealer, line: change(dealer.hand, line) if len(dealer.results) == number else line


@pytest.mark.slow
def test_heads_up_results_equal_the_dealers_hand_for_hand():
    with Dealer(range(300)) as dealer:
        result = play_acpc("random", *dealer.address, seed=1)
    assert (result.hands, result.dropped, result.winnings) == (300, 0, dealer.results)
    assert result.bb_per_100 == pytest.approx(np.mean(dealer.results))
    assert result.ci95 == pytest.approx(1.968 * np.std(dealer.results, ddof=1) / 300**0.5, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_results_equal_the_dealers_in_every_kind_of_game(game, name):
    with Dealer(range(7, 107), game(name).read_text()) as dealer:
        result = play_acpc("random", *dealer.address, game(name), seed=1)
    assert result.winnings == pytest.approx(dealer.results) and result.hands == 100


def test_the_specifications_sample_gives_its_moves_and_results():
    lines = """0:30::9s8h| 0:30:c:9s8h| >c 0:30:cc/:9s8h|/8c8d5c >r250 0:30:cc/r250:9s8h|/8c8d5c
        0:30:cc/r250c/:9s8h|/8c8d5c/6s >r500 0:30:cc/r250c/r500c/:9s8h|/8c8d5c/6s/2d >r1250
        0:30:cc/r250c/r500c/r1250c:9s8h|9c6h/8c8d5c/6s/2d 1:31::|JdTc >r300 1:31:r300r900:|JdTc >c
        1:31:r300r900c/r1800:|JdTc/6dJc9c >r3600 1:31:r300r900c/r1800r3600r9000:|JdTc/6dJc9c >c
        1:31:r300r900c/r1800r3600r9000c/r20000:|JdTc/6dJc9c/Kh >c
        1:31:r300r900c/r1800r3600r9000c/r20000c/:KsJs|JdTc/6dJc9c/Kh/Qc""".split()  # noqa: SIM905
    totals, answers = [0, 150, 250, 750, 300, 0, 2700, 0, 0], []

    class Scripted:
        def act(self, own, public, legal):
            total = totals.pop(0)
            return pe.Action(
                pe.Kind.RAISE if total else pe.Kind.CALL if legal.can_call else pe.Kind.CHECK, total
            )

    def serve():
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            stream.readline()
            for line in lines:
                if line[0] == ">":
                    answers.append(">" + stream.readline().decode().strip().rpartition(":")[2])
                else:
                    connection.sendall(f"MATCHSTATE:{line}\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        assert play_acpc(Scripted(), *listener.getsockname()).winnings == [1250, 20000]
    assert answers == [line for line in lines if line[0] == ">"]


def test_an_agent_keeps_its_seat_and_has_its_hooks_called(game):
    class Watcher:
        def __init__(self):
            self.sessions, self.ends = 0, []

        def start_session(self):
            self.sessions += 1

        def act(self, own, public, legal):
            return pe.Action(pe.Kind.FOLD)  # even where that is free, which the dealer does not allow

        def end_hand(self, own, public, reward):
            self.ends.append((own.seat, public.round_data.dealer, reward * 50))

    with Dealer(range(30), game("three seats").read_text()) as dealer:
        play_acpc(agent := Watcher(), *dealer.address, game("three seats"))
    assert agent.sessions == 1
    assert agent.ends == [(0, (2 + hand) % 3, pytest.approx(won)) for hand, won in enumerate(dealer.results)]


def test_a_pool_draws_a_member_for_each_hand_and_a_recurrent_policy_is_told_of_each():
    class Recurrent:
        def __init__(self):
            self.starts = Counter()

        def act_tables(self, observations, masks, slots, starts):
            self.starts[len(dealer.results)] += int(starts[0])
            return np.ones(1, int)

    members = Recurrent(), Recurrent()
    with Dealer(range(20), strategy=lambda *_: CALL) as dealer:
        play_acpc(Pool(members), *dealer.address, seed=1)
    assert members[0].starts + members[1].starts == dict.fromkeys(range(20), 1)
    assert all(member.starts for member in members)


def test_no_raise_is_sent_where_the_round_has_too_many_moves():
    class MinRaiser:
        def act(self, own, public, legal):
            return (
                pe.Action(pe.Kind.RAISE, legal.min_raise_to) if legal.can_raise else pe.Action(pe.Kind.CALL)
            )

    with Dealer(range(2), strategy=lambda legal, _: legal[:3][-1]) as dealer:
        assert play_acpc(MinRaiser(), *dealer.address).winnings == dealer.results


def test_the_history_has_each_hand_and_no_card_that_was_not_shown(tmp_path):
    with Dealer(range(40)) as dealer:
        play_acpc("random", *dealer.address, history=tmp_path / "h.phhs", seed=1)
    hands = list(read_hands(tmp_path / "h.phhs"))
    assert [hand.net[hand.players.index("random")] for hand in hands] == dealer.results
    for hand in hands:
        assert ("????" in str(hand.fields["actions"])) == (hand.state.outcome is not pe.Outcome.SHOWDOWN)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "agent"), [("unequal stacks", "maniac"), ("kuhn", "call")])
def test_visible_luck_narrows_the_interval_around_the_true_win_rate(game, name, agent):
    with Dealer(range(300), game(name).read_text(), strategy=lambda *_: CALL) as dealer:
        result = play_acpc(agent, *dealer.address, game(name), aivat=True, seed=1)
    assert abs(result.bb_per_100) < 1.5 * result.ci95  # neither player ever folds, so the game is fair
    assert result.ci95 < 0.8 * result.raw_ci95
    assert result.raw_bb_per_100 == pytest.approx(np.mean(dealer.results) * (100 if name == "kuhn" else 1))


def test_a_connection_that_drops_within_a_hand_counts_it_as_dropped(caplog):
    with Dealer(range(9), garble=at_hand(4, lambda hand, line: None if hand.betting else line)) as dealer:
        result = play_acpc("call", *dealer.address)
    assert (result.winnings, result.dropped, result.cut_short) == (dealer.results, 1, True)
    assert "Dropped a hand: the dealer hung up" in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda hand, line: "MATCHSTATE:\xe9\r\n", "not a MATCHSTATE line"),
        (lambda hand, line: "#" * 5000, "more than 4,096 bytes"),
        (lambda hand, line: line + line, "nobody has moved"),
        (
            lambda hand, line: line.replace(":cc/:", ":cr200:").split("/")[0] + "\n",
            "move 2 .* should be 'check'",
        ),
        (lambda hand, line: line.replace(":2:c:", ":2:r150:"), "a raise is r200 to r20000"),
        (lambda hand, line: line.replace(":2:c:", ":3:c:"), "hand 2 is not over"),
        (lambda hand, line: line.replace(":2::", ":1::"), "hand 1 is over"),
        (lambda hand, line: line.replace(hand.holes[1], ""), "cards of position 1 are missing"),
        (lambda hand, line: line.replace("STATE:0", "STATE:2"), "position must be from 0 to 1"),
    ],
)
def test_a_line_that_does_not_fit_is_an_error_that_keeps_the_finished_hands(change, cause):
    def garble(hand, line):
        return change(hand, line).strip("\n") + "\n"

    with (
        Dealer(range(5), strategy=lambda *_: CALL, garble=at_hand(2, garble)) as dealer,
        pytest.raises(RemoteError, match=cause) as caught,
    ):
        play_acpc("call", *dealer.address)
    assert caught.value.partial_result.winnings == dealer.results[:2]


def test_silence_and_an_absent_dealer_are_errors():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with pytest.raises(RemoteError, match=r"sent nothing for 0\.05 seconds"):
            play_acpc("call", *address, timeout=0.05)
    with socket.socket() as unlistening, pytest.raises(RemoteError, match="no dealer answers"):
        unlistening.bind(("127.0.0.1", 0))
        play_acpc("call", *unlistening.getsockname())


@pytest.mark.parametrize(
    ("numbers", "seed", "hands", "dropped"),
    [(range(4, 10), 0, 10, 0), (range(10), 0, 10, 0), (range(10), 1, 14, 1)],
    ids=["the dealer resumes", "it starts over", "it starts over with other cards"],
)
def test_no_hand_counts_twice_when_a_match_carries_on(tmp_path, numbers, seed, hands, dropped):
    files = {"history": tmp_path / "h.phhs", "journal": tmp_path / "j", "seed": 1}
    with Dealer(range(10), garble=at_hand(4, lambda hand, line: None if hand.betting else line)) as first:
        play_acpc("random", *first.address, **files)
    with Dealer(numbers, seed=seed) as second:
        result = play_acpc("random", *second.address, **files)
    assert (result.hands, result.resumed, result.dropped) == (hands, 4, dropped)
    assert result.winnings == first.results + second.results[4 - hands :]
    assert len(list(read_hands(files["history"]))) == hands


@pytest.mark.parametrize("hangs_up", [False, True])
def test_only_a_named_journal_joins_runs_at_a_dealer(tmp_path, caplog, hangs_up):
    history, garble = tmp_path / "h.phhs", at_hand(4, lambda hand, line: None if hand.betting else line)
    with Dealer(range(4 + hangs_up), garble=garble) as first:
        play_acpc("call", *first.address, history=history)
    (journal,) = tmp_path.glob("*.journal")
    assert (str(journal) in caplog.text) == hangs_up
    with Dealer(range(6), strategy=lambda *_: CALL) as second:
        result = play_acpc("call", *second.address, history=history)
    assert (result.resumed, result.winnings) == (0, second.results)
    with Dealer(range(4, 6)) as third:
        result = play_acpc("call", *third.address, history=history, journal=journal)
    assert result.winnings == first.results + third.results
    assert len(list(read_hands(history))) == 12


@pytest.mark.slow
def test_all_is_compiled_before_the_dealers_clock_starts(tmp_path):
    program = f"""if True:
        import socket, sys, numba, poker_env
        from numba.core.dispatcher import Dispatcher
        sys.path.append({str(ROOT / "tests")!r})
        from stand_ins import Dealer
        from support import Caller
        compile, connect, late = Dispatcher.compile, socket.create_connection, []
        def connecting(*arguments):
            Dispatcher.compile = lambda self, types: late.append(self) or compile(self, types)
            return connect(*arguments)
        socket.create_connection = connecting
        agent = poker_env.Pool([caller := Caller(), "tight", "trained"])
        with Dealer(range(40)) as dealer:
            play = poker_env.play_acpc
            play(agent, *dealer.address, aivat=True, seed=1, history={str(tmp_path / "h.phhs")!r},
                 progress=lambda _: late and sys.exit(f"compiled late: {{late}}"))
        assert 0 < len(caller.seen) < dealer.decisions"""
    run_python("-c", program)


def test_the_command_plays_a_game_file_and_leaves_no_journal(poker, game, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Dealer(range(20), game("limit").read_text()) as dealer:
        address = f"127.0.0.1:{dealer.address[1]}"
        result = json.loads(poker("remote", "tight", "--acpc", address, "--game", game("limit"), "--json"))
    assert result["bb_per_100"] == pytest.approx(10 * np.mean(dealer.results))
    assert [path.name for path in tmp_path.iterdir()] == ["a.game"]


def test_bad_input_is_refused_before_any_connection(poker, game, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "create_connection", lambda *_: pytest.fail("it connected"))
    (tmp_path / "omaha.game").write_text(game_text(numHoleCards=4))

    def refusal(*flags):
        return poker("remote", "call", "--acpc", "127.0.0.1:9", *flags, status=2)

    assert "one of the arguments --acpc --slumbot is required" in poker("remote", "call", status=2)
    assert "not a host and a port" in poker("remote", "call", "--acpc", ":9", status=2)
    assert "omaha.game cannot be played: numHoleCards is 4" in refusal("--game", "omaha.game")
    assert "aivat is for heads-up" in refusal("--game", game("ten seats"), "--aivat")
    assert "cannot hold the variant 'kuhn'" in refusal("--game", game("kuhn"), "--history", "h.phhs")
    assert "--pause needs --slumbot" in refusal("--pause", 1)
    assert "timeout in seconds must be from 0.001" in refusal("--timeout", 0)
    assert {path.suffix for path in tmp_path.iterdir()} == {".game"}
