"""`poker play` through a pipe."""

import contextlib
import io
import re

import pytest

import poker_engine as pe
import poker_env
from poker_env.cli import main
from support import run_python

HEADS_UP = "play", "--players", 2, "--opponents", "call", "--seed", 1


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
    flags = "play", "--opponents", "trained", "--seed", 1, "--hands", 12
    out = poker(*flags, "--history", tmp_path / "h.phhs", typed="\n" * 200)
    hands = list(poker_env.read_hands(tmp_path / "h.phhs"))
    assert len(hands) == 12 and out == poker(*flags, typed="\n" * 200)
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


@pytest.mark.slow
def test_it_runs_beside_a_users_own_modules_without_torch(tmp_path):
    (tmp_path / "engine.py").write_text("raise SystemExit('the wrong engine')")
    (tmp_path / "torch.py").write_text("raise SystemExit('torch is not in the base install')")
    (tmp_path / "agents.py").write_text("from poker_agents import CallBot\nclass Mine(CallBot): pass")
    done = run_python(
        "-m", "poker_env.play", "--opponents", "agents:Mine", "trained", input="\n\n\n", cwd=tmp_path
    )
    assert "Mine 1" in done.stdout and "Totals" in done.stdout


@pytest.mark.parametrize(
    ("flags", "cards"),
    [
        ("--opponents call --seed 8", "Qs 7h Kh 2s 2h 4h 3h 7h 4h Jd 9h 7h"),
        ("--bots 1 --opponents maniac --seed 3", "Qs Qc 2h 2d Qs Qc 4h Ah 2c 6h 8s Ac"),
        ("--bots 2 --opponents fold --game --add-blind 5 --seed 5", "Kh 2d 2h Qd Js 6c 8s Kh 9h Ts 7d Jc"),
        ("--bots 3 --opponents call --stack-range 50 300 --seed 6", "Kd Tc 5h 2d 2s Td Ah 3d 4s 4h Th 9c"),
    ],
)
def test_a_seed_deals_the_cards_that_it_dealt_in_the_first_release(poker, flags, cards):
    out = poker("play", *flags.split(), "--hands", 6, typed="a\n\n" * 60)
    assert " ".join(re.findall(r"Your cards: (.*)", out)) == cards


def test_players_counts_the_person(poker):
    assert "Stacks: You 1,000, call 1 1,000\n" in poker(*HEADS_UP)
    assert "--bots is 3" in poker(*HEADS_UP, "--bots", 3, status=2)
    assert "2 opponents" in poker("play", "--players", 2, "--opponents", "call", "fold", status=2)


def test_a_script_needs_one_line_a_decision_and_is_never_asked_to_confirm(poker):
    out = poker(*HEADS_UP, "--hands", 4, typed="f\n" * 4)
    assert out.count("You fold") == 4 and "Totals after 4" in out and "check | " in out


def test_an_all_in_is_told_street_by_street(poker):
    out = poker(*HEADS_UP, "--hands", 1, typed="a\n")
    mine, theirs, share = re.search(r"Cards up: You (.. ..) \(\d+%\), call 1 (.. ..) \((\d+%)", out).groups()
    assert share == f"{pe.equity([mine, theirs]).equity[1]:.0%}"
    assert re.search(r"Cards up.*\nFlop.*\n  Equity.*\nTurn.*\n  Equity.*\nRiver.*\n  You have", out)


def test_last_and_stats_answer_and_play_nothing(poker):
    assert "No hand has finished" in poker(*HEADS_UP, typed="last\n")
    plain = poker(*HEADS_UP, "--hands", 2, typed="a\n" * 2)
    out = poker(*HEADS_UP, "--hands", 2, typed="a\nlast\nSTATS\na\n")
    assert out.endswith(plain[plain.rindex("> a") :])
    review = out[out.index("Review of hand 1") : out.index("> STATS")]
    assert re.search(r"You raise to 1,000.*Cards up.*River.* wins? .*without all-in luck", review, re.DOTALL)
    assert "Totals after 1 finished hand:" in out


def test_save_writes_each_finished_hand_once(poker, tmp_path):
    path, history = tmp_path / "My Hands.phhs", tmp_path / "all.phhs"
    save = f"save {tmp_path / 'My Hands'}\n"
    typed = f"{save}f\n{save}f\nf\n{save}{save}save\nsave {history}\nsave {tmp_path}/no/x\nsave x.txt\nq\n"
    out = poker(*HEADS_UP, "--history", history, typed=typed)
    replies = re.findall(r"> save.*\n(.*)", out)
    expected = "nothing", "Saved 1 hand", "Added 2", "Added 0", "which file", "already", "No such", ".phhs"
    assert all(part in reply for part, reply in zip(expected, replies, strict=True)), replies
    assert path.read_text() == history.read_text() and len(list(poker_env.read_hands(path))) == 3


def test_leaving_tells_a_seed_that_repeats_the_sitting(poker):
    flags, typed = ("play", "--opponents", "call", "--hands", 3), "\n" * 12
    out = poker(*flags, typed=typed)
    assert "bb/100" in out and "VPIP" in out and "┤" in out
    assert out == poker(*flags, "--seed", re.search(r"--seed (\d+)", out)[1], typed=typed)


def test_a_tournament_tells_its_levels_prizes_and_places(poker):
    flags = (
        "--tournament sit-and-go --players 4 --level-hands 2 --opponents call call fold --seed 1 --hands 7"
    )
    out = poker("play", *flags.split(), typed="f\n" * 7)
    titles = re.findall(r"Hand \d, (.*), button.*\nPrizes: 3.9, 2.1", out)
    assert titles[:2] == [f"blinds 10/20, level 1 ({left} left)" for left in ("2 hands", "1 hand")]
    assert titles[-1] == "blinds 50/100, ante 10, level 4 (2 hands left)"
    assert sum(map(float, re.findall(r"bb  prize (\S+)", out))) == pytest.approx(6, abs=0.02)

    out = poker(*HEADS_UP, "--tournament", "sit-and-go", typed="a\n" * 9)
    assert re.search(r"You finished (1st of 2, and won 3.90|2nd of 2, and won 2.10)\.", out)
    assert "prize 3.90 1st" in out and "prize 2.10 2nd" in out


def test_a_raked_table_tells_the_rake_and_takes_it_for_no_luck(poker):
    out = poker(*HEADS_UP, "--rake", "5%", "--rake-cap", 30, "--hands", 1, typed="a\n")
    assert "rake 5% up to 30" in out and "Rake from the table: 30 chips" in out
    assert re.search("The house takes a rake of 30\n.* wins? 1,970", out)
    equity = pe.equity(re.search(r"Cards up: You (.. ..) .*call 1 (.. ..)", out).groups()).equity[0]
    assert f"Without all-in luck: {1970 * equity - 1000:+,.0f} chips" in out


def test_a_freezeout_ends_with_a_place(poker):
    out = poker(*HEADS_UP, "--game", typed="a\n" * 9)
    assert f"You finished {'1st' if 'You win the game' in out else '2nd'} of 2." in out
    assert "You left the game 2nd of 2 in chips." in poker(*HEADS_UP, "--game", typed="f\n")


def test_an_opponents_error_still_leaves_the_totals(tmp_path, monkeypatch, capsys):
    (tmp_path / "broken.py").write_text("class Broken:\n    def act(self, *views):\n        return 1 / 0\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    with contextlib.suppress(Exception):
        main(["play", "--opponents", "broken:Broken"])
    assert "Totals after 0 finished hands" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", ["--game --add-blind 5", "--push-fold", "--stack-range 200 900 --ante 2", "--session"]
)
def test_hints_change_nothing_and_last_repeats_them(poker, flags):
    table = "play", "--players", 2, "--opponents", "trained", "--seed", 2, "--hands", 6, *flags.split()
    out = poker(*table, typed="last\nhint\nf\n" * 6)
    assert out.partition("Totals")[2] == poker(*table, typed="f\n" * 6).partition("Totals")[2]
    hints, reviews = re.findall(r"> hint\n(solver would: .*)", out), re.findall(r"You fold\n {6}(.*)", out)
    assert reviews and set(reviews) <= set(hints)


def test_last_and_stats_give_what_grade_says_each_choice_cost(poker):
    spot = "--board", "Ks9d5c2h7s", "--pot", 200, "--stack", 300, "--ranges", "AA", "AA"
    out = poker(*HEADS_UP, *spot, typed="hint\nf\nlast\nstats\n")
    best = max(map(float, re.findall(r"%, (\S+) bb\)", out)))
    cost = f"{best + 10:.2f} bb"  # both hold aces, so a fold gives up half of the pot
    assert abs(best) < 0.5 and f"Your choice cost {cost}." in out and f"cost: {cost} in 1 decision\n" in out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--variant kuhn", r"kuhn, ante 1.*You hold [JQK]s, pot 2.*\| bet 1\n.*antes/100"),
        ("--variant leduc", r"Flop: [JQK][hs] \(pot .*check \| bet 4"),
        ("--variant flop", r"flop, blinds 50/100.*Flop: .. .. .. \(pot \d+\)(?!.*Turn)"),
        ("--variant limit", r"limit, blinds 5/10.*call 5 1,000.*Turn.*You bet 20"),
        ("--board Ks9d5c2h --pot 200", r"cards: .. ..\nTurn: Ks 9d 5c 2h \(pot 200\)(?!.*ante).*River"),
        ("--straddle 20", r"blinds 5/10, straddle 20.*a straddle of 20"),
    ],
)
def test_every_kind_of_table_plays(poker, flags, said):
    typed = "raise\n\n" * 40
    out = poker("play", "--opponents", "call", "--seed", 1, "--hands", 3, *flags.split(), typed=typed)
    assert re.search(said, out, re.DOTALL) and "Totals after 3" in out


@pytest.mark.parametrize("flags", ["--session", "--game --rebuy"])
def test_a_session_or_a_game_with_rebuys_lasts_its_hands_and_has_no_places(poker, flags):
    out = poker(*HEADS_UP, "--max-hands", 5, *flags.split(), typed="a\n" * 9)
    assert "Totals after 5" in out and "is over." in out and "You finished" not in out


@pytest.mark.parametrize(
    ("flags", "opponent"),
    [
        ("--players 2", "trained+search"),
        ("--players 3", "trained+search"),
        ("--push-fold", "trained"),
        ("--tournament spin --players 2", "trained"),
        ("--variant limit", "equity"),
        ("--variant leduc --session", "solver"),
    ],
)
def test_the_default_opponent_suits_the_table(poker, flags, opponent):
    assert f", {opponent} 1 " in poker("play", "--seed", 1, "--hands", 2, *flags.split(), typed="f\n" * 2)


@pytest.mark.slow
def test_heads_up_the_opponent_searches_the_river(poker):
    out = poker("play", "--board", "Ks9d5c2h7s", "--pot", 200, "--stack", 100, "--hands", 2, typed="\n" * 4)
    assert re.search("trained\\+search 1 (checks|bets|calls)", out) and "Totals after 2" in out


def test_save_refuses_a_variant_that_no_history_can_hold(poker, tmp_path):
    out = poker("play", "--variant", "kuhn", "--opponents", "call", typed=f"\nsave {tmp_path / 'x'}\n")
    assert "Cannot save" in out and "kuhn" in out.partition("Cannot save")[2] and not list(tmp_path.iterdir())


def test_a_rebuy_tops_the_stack_up_for_the_next_hand_and_changes_no_card_or_result(poker, tmp_path):
    flags = ["play", "--players", 2, "--opponents", "maniac", "--seed", 1, "--hands", 3]
    plain = poker(*flags, typed="f\nf\nf\n")
    topped = poker(*flags, "--history", tmp_path / "h.phhs", typed="rebuy\nf\nf\nf\n")
    lost = [-int(net) for net in re.findall(r"Your net for this hand: (-\d+)", topped)]
    assert re.findall(r"Stacks: You (\S+),", topped) == ["1,000", "1,000", f"{1000 - lost[1]}"]
    assert re.findall("Your (?:cards|result):.*", topped) == re.findall("Your (?:cards|result):.*", plain)
    assert all(hand.as_recorded for hand in poker_env.read_hands(tmp_path / "h.phhs"))
    assert "Only a cash game" in poker(*flags, "--game", typed="rebuy\n")


def test_each_seat_is_told_with_its_position(poker):
    out = poker("play", "--players", 9, "--opponents", "call", "--seed", 1)
    labels = [seat.split()[-1] for seat in re.search("Positions: (.*)", out)[1].split(", ")]
    assert labels == ["SB", "BB", "UTG", "UTG+1", "UTG+2", "LJ", "HJ", "CO", "BTN"]
