"""The text of PokerStars and GGPoker. Every hand here is made up."""

import json
import re
import tomllib
import tracemalloc
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import poker_engine as pe
import poker_env
from poker_engine.hand.recording import deal_order
from site_hands import CASH, RUN_TWICE, money, tournament_text
from support import final_stacks, new_hands, play_out

BEFORE_RAKE, PAID = money("4.45 10.45 11.85"), money("4.45 10.45 11.70")


def table(*lines, stacks=(100, 100, 100, 100), stakes="$1/$2", button=None, total=None):
    """A cash hand between p1, p2 and so on, where the last has the button."""
    return "\n".join(
        [
            f"PokerStars Hand #7: Hold'em No Limit ({stakes}) - 2020/01/02 3:04:05 ET",
            f"Table 'Test' 9-max Seat #{button or len(stacks)} is the button",
            *(f"Seat {seat}: p{seat} (${stack} in chips)" for seat, stack in enumerate(stacks, 1)),
            *"; ".join(lines).split("; "),
            "*** SUMMARY ***",
            f"Total pot ${total} | Rake $0" if total else "",
        ]
    )


BLINDS = "p1: posts small blind $1; p2: posts big blind $2"
BOARD = "*** FLOP *** [2c 7d 9h]; *** TURN *** [2c 7d 9h] [Js]; *** RIVER *** [2c 7d 9h Js] [3s]"


def test_results_are_before_rake_and_the_record_is_what_the_site_paid(read):
    (hand,) = read(CASH)
    assert (hand.name, hand.players, hand.hero) == ("1001", ["player_b", "player_c", "player_a"], 2)
    assert (hand.finishing_stacks, hand.recorded_stacks) == (BEFORE_RAKE, PAID)
    assert (hand.net, hand.rake, hand.as_recorded) == (money("-0.05 -1.80 1.85"), Decimal("0.15"), True)


@pytest.mark.parametrize(
    "change",
    [
        ("player_a collected", "player_c collected"),
        ("Rake $0.15", "Rake $0.25"),
        ("collected $3.50 from pot", "collected $3.40 from pot\nplayer_c collected $0.10 from pot"),
    ],
)
def test_a_payment_that_rake_does_not_explain_is_not_as_recorded(read, change):
    (hand,) = read(CASH.replace(*change))
    assert hand.finishing_stacks == BEFORE_RAKE and hand.as_recorded is False


TWO = CASH.replace("Test One", "Café").rstrip() + "\n\n\n" + CASH


@pytest.mark.parametrize(
    "content",
    [
        TWO.encode("utf-8-sig"),
        TWO.encode("utf-16"),
        TWO.replace("$", "€").encode("cp1252"),
        TWO.replace("\n", "\r\n"),
        TWO.replace("\n", "\r"),
        TWO.replace("\n", " \n\n"),
        TWO.replace(" ", "\u00a0"),
        TWO.upper(),
        TWO.replace("$", "₹"),
        TWO.replace("$", "HK$"),
        TWO.replace("$", "").replace(".", ","),
        TWO.replace("PokerStars Hand", "PokerStars Zoom Hand").replace("6-max", "6-max (Play Money)"),
        TWO.replace("Hand #1001:  ", "Home Game #1001: {Test Club} "),
        "Transcript for your last 2 hands\n\n*********** # 1 **************\n" + TWO,
        CASH.rstrip() + "\ufeff" + CASH,
    ],
    ids=lambda content: "",
)
@pytest.mark.filterwarnings("ignore::UnicodeWarning")
def test_files_as_people_save_them_give_the_same_result(read, content):
    for name in ("hands.txt", "misnamed.phhs"):
        assert [(h.finishing_stacks, h.recorded_stacks) for h in read(content, name)] == [
            (BEFORE_RAKE, PAID)
        ] * 2


@pytest.mark.parametrize(
    "name",
    [
        "a: b",
        "a (1) ($5 in chips)",
        "a  b",
        "[Ah Kd]",
        "player_c: folds",
        "é ü €",
        "x collected",
        'q"\\\x1b[31m\x7f',
    ],
)
@pytest.mark.filterwarnings("ignore::UnicodeWarning")
def test_any_name_stays_text_in_the_result_on_the_screen_and_in_toml(read, poker, tmp_path, name):
    (hand,) = read(CASH.replace("player_a", name).encode("cp1252"))
    assert hand.players[2] == name and hand.recorded_stacks == PAID
    assert poker("replay", hand.path).replace("\n", "").isprintable()
    poker("replay", hand.path, "--to", tmp_path / "h.phhs")
    assert tomllib.loads((tmp_path / "h.phhs").read_text("utf-8"))["1"]["players"][2] == name


@settings(max_examples=150)
@given(new_hands(), st.integers(0, 10**6))
def test_any_tournament_hand_is_read_as_it_was_played(tmp_path_factory, state, seed):
    config, seats = state.config, deal_order(state)
    if config.big_blind_ante and config.ante:  # no site has both, nor a way to tell them apart
        config = pe.TableConfig(config.small_blind, config.big_blind, config.ante)
        state = pe.new_hand(config, state.starting_stacks, state.button, pe.shuffled_deck(seed))
    path = tmp_path_factory.mktemp("site") / "hand.txt"
    path.write_text(tournament_text(play_out(state, seed)))
    (hand,) = poker_env.read_hands(path)
    assert hand.finishing_stacks == hand.recorded_stacks == [final_stacks(state)[seat] for seat in seats]
    assert [(seats[a.seat], a.action) for a in hand.state.history] == [
        (a.seat, a.action) for a in state.history
    ]


CHECKS = "p2: checks; p3: checks"
CUSTOMS = {
    "a newcomer's post, and a missed pair of blinds": (
        "-1 -2 -2 5",
        table(
            f"{BLINDS}; p3: posts big blind $2; p4: posts small & big blinds $3; p3: checks",
            "p4: raises $4 to $6; p1: folds; p2: folds; p3: folds",
            "Uncalled bet ($4) returned to p4; p4 collected $8 from pot",
        ),
    ),
    "missed small blinds are dead": (
        "-1 -2 4 -1",
        table(
            f"{BLINDS}; p3: posts small blind $1; p4: posts missed blind $1",
            "p3: calls $2; p4: folds; p1: folds; p2: folds; p3 collected $7 from pot",
        ),
    ),
    "the big blind makes up a missed small blind": (
        "3 -3 0 0",
        table(
            f"{BLINDS}; p2: posts small & big blinds $1; p3: folds; p4: folds",
            "p1: calls $1; p2: folds; p1 collected $5 from pot",
        ),
    ),
    "a dead button and no small blind": (
        "-2 0 2",
        table(
            "p1: posts big blind $2; p2: folds; p3: calls $2; p1: folds; p3 collected $4 from pot", button=9
        ),
    ),
    "the small blind straddles": (
        "2 -2 0 0",
        table(
            f"{BLINDS}; p1: straddle $4; p2: folds; p3: folds; p4: folds",
            "Uncalled bet ($2) returned to p1; p1 collected $4 from pot",
        ),
    ),
    "no line for the uncalled bet": (
        "-1 -2 3 0",
        table(
            BLINDS, "p3: raises $8 to $10; p4: folds; p1: folds; p2: folds; p3 collected $5 from pot", total=5
        ),
    ),
    "a cap": (
        "-1 -2 23 -20",
        table(
            f"{BLINDS}; p3: raises $18 to $20 and has reached the $20 cap; p4: calls $20; p1: folds",
            f"p2: folds; {BOARD}; p3: shows [Ah Ad]; p4: mucks hand; p3 collected $43 from pot",
            stakes="$1/$2 - $20 Cap -  USD",
        ),
    ),
    "a raise that nobody could call, and a side pot": (
        "42 -2 -10 -30",
        table(
            f"{BLINDS}; p3: raises $28 to $30 and is all-in; p4: raises $70 to $100 and is all-in",
            f"p1: calls $19 and is all-in; p2: folds; Uncalled bet ($70) returned to p4; {BOARD}",
            "p3: shows [Kh Kd]; p4: shows [Qh Qd]; p3 collected $20 from side pot",
            "p1: shows [Ah Ad]; p1 collected $62 from main pot",
            stacks=(20, 25, 30, 100),
        ),
    ),
    "whole dollars split in cents": (
        "-1 0.5 0.5 0",
        table(
            f"{BLINDS}; p3: calls $2; p4: folds; p1: folds; p2: checks",
            BOARD.replace("];", f"]; {CHECKS};"),
            f"{CHECKS}; p2: shows [Ah Kd]; p3: shows [As Kc]",
            "p2 collected $2.50 from pot; p3 collected $2.50 from pot",
        ),
    ),
    "a short blind is called in full, and the loser says nothing": (
        "1.5 -1.5",
        table(
            "p2: posts small blind $1; p1: posts big blind $1.50 and is all-in; p2: calls $1",
            f"Uncalled bet ($0.50) returned to p2; {BOARD}; p1: shows [Ah Ad]; p1 collected $3 from pot",
            stacks=("1.50", 100),
        ),
    ),
}


@pytest.mark.parametrize(("net", "content"), CUSTOMS.values(), ids=CUSTOMS)
def test_house_customs(read, tmp_path, content, net):
    (hand,) = read(content)
    assert (hand.error, hand.net, hand.as_recorded) == (None, money(net), True)
    poker_env.HistoryWriter(tmp_path / "h.phhs").write_fields(hand.fields)
    (converted,) = poker_env.read_hands(tmp_path / "h.phhs")
    assert (converted.finishing_stacks, converted.as_recorded) == (hand.finishing_stacks, True)


def test_two_boards_share_the_pot_with_what_the_site_added(read, poker):
    (hand,) = read(RUN_TWICE)
    assert (hand.net, hand.rake, hand.as_recorded) == (money("-0.5 5.25 5.26"), 4, True)
    story = poker("replay", hand.path)
    assert "stack 50.00, button\n  The site adds 10.01 to the pot\n  player_b posts the small" in story


@pytest.mark.parametrize(
    ("lines", "paid"),
    [
        ("player_a cashed out the hand for $3 | Cash Out Fee $0.03", "10.45 11.20"),
        ("player_a: Pays Cashout Risk ($0.40)\nplayer_a collected $3.50 from pot", "10.45 11.30"),
        ("player_c: Receives Cashout ($0.60)\nplayer_a collected $3.50 from pot", "11.05 11.70"),
    ],
)
def test_a_cash_out_changes_only_what_the_site_paid(read, lines, paid):
    content = CASH.replace("player_a collected $3.50 from pot", lines)
    if "cashed" in lines:
        content = content.replace(
            "pair of Aces\nSeat", "pair of Aces (pot not awarded as player cashed out)\nSeat"
        )
    (hand,) = read(content)
    assert (hand.finishing_stacks, hand.recorded_stacks) == (BEFORE_RAKE, money(f"4.45 {paid}"))
    assert hand.as_recorded and "cashes out" in hand.notes[0]


def test_a_mucked_winner_loses_and_its_cards_are_known(read):
    content = CASH.replace("player_a: shows [Ah Ad] (a pair of Aces)", "player_a: mucks hand")
    content = content.replace("Dealt to player_a [Ah Ad]\n", "").replace("showed [Ah Ad]", "mucked [Ah Ad]")
    (hand,) = read(content.replace("player_a collected", "player_c collected"))
    assert hand.net == money("-0.05 1.85 -1.80") and hand.as_recorded
    assert hand.known_cards.issuperset(pe.parse_cards("AhAd")) and hand.hero is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            ("player_b: folds\n", ""),
            "line 13 ('player_c: calls $0.20'): player_c acted when it was player_b's",
        ),
        (("calls $0.20", "calls $0.10"), "it costs player_c 0.20 to stay in, not 0.10"),
        (("calls $0.50", "checks"), "it costs player_c 0.50"),
        (("calls $0.50", "calls fifty"), "line 19 ('player_c: calls fifty'): this line is not as"),
        (("bets $1", "bets $1.000"), "'1.000' is ambiguous"),
        (("bets $1", "bets $0.01"), "the smallest raise is to 0.10"),
        (("player_b: folds", "player_z: folds"), "player_z has no seat"),
        (("Seat 3: player_b (", "Seat 3: player_a ("), "listed twice"),
        (("[Kh Kd] (", "[Kh Ad] ("), "other cards before"),
        (("[3s]\n", "[Ah]\n"), "duplicate card Ah"),
        (("[2c 7d 9h] [Js]", "[2c 7d 8h] [Js]"), "do not follow from the board"),
        (("Seat #2 is the button", ""), "the button is missing"),
        (("*** SUMMARY ***", ""), "cut off"),
        (("Hold'em No Limit", "Omaha Pot Limit"), "the game is Omaha Pot Limit"),
        (("Hold'em No Limit", "Hold'em Pot Limit"), "the game is Hold'em Pot Limit"),
        (("Hold'em No Limit", "6+ Hold'em No Limit"), "the game is 6+ Hold'em No Limit"),
        (("Hold'em No Limit", "HORSE (Razz Limit,"), "the game is Razz Limit"),
        (("Hold'em No Limit", "Pineapple"), "the game is 'Pineapple'"),
        (("PokerStars Hand #1001", "Full Tilt Poker Game #1001"), "from Full Tilt"),
        (("PokerStars Hand #1001", "Winamax Poker - CashGame - HandId: #1-2-3"), "from Winamax"),
        (("PokerStars Hand #1001", "***** Hand History for Game 1001 *****"), "from partypoker"),
        (
            ("PokerStars Hand #1001", "Testroom Hand #100100"),
            "a site that is not known, and is headed 'Testroom Hand #100100'",
        ),
        (("PokerStars Hand #1001", "Main PokerStars n°100100100 "), "other than English"),
        (("Board", "x\n" * 2**19), "longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_hand_names_its_cause_and_the_others_still_run(read, change, cause):
    bad, good = read(CASH.replace(*change, 1) + CASH)
    assert cause in bad.error and bad.finishing_stacks is None and good.finishing_stacks == BEFORE_RAKE


def test_a_hand_without_its_first_line_is_not_lost_in_the_one_before(read):
    good, bad = read(CASH + CASH.partition("\n")[2])
    assert good.as_recorded and (bad.name, "first line" in bad.error) == ("at line 36", True)


def test_a_cancelled_hand_is_incomplete(read):
    assert (
        read(table("p1: posts small blind $1; Hand cancelled"))[0].incomplete == "the site cancelled the hand"
    )


def test_memory_does_not_grow_with_the_file(tmp_path):
    (tmp_path / "many.txt").write_text(CASH * 40_000)
    next(poker_env.read_hands(tmp_path / "many.txt"))
    tracemalloc.start()
    next(poker_env.read_hands(tmp_path / "many.txt"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(CASH) * 20_000


@pytest.fixture
def folder(tmp_path):
    files = {"a.TXT": CASH, "b/c.txt": RUN_TWICE, "notes.txt": "tight", ".hidden/d.txt": CASH, "e.md": CASH}
    for name, content in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(content)
    return tmp_path / "in"


def test_a_folder_is_read_in_order_and_a_bad_file_stops_no_other(folder, poker):
    assert "2 as recorded but for rake\nPassed over 1 file with no hands" in poker("replay", folder)
    (folder / "0.txt").write_bytes(b"\x1f\x8b")
    lines = list(map(json.loads, poker("replay", folder, "--json", status=1).splitlines()))
    assert [(line["hand"], line["file"][-5:]) for line in lines[1:]] == [
        ("1001", "a.TXT"),
        ("RC2002", "c.txt"),
    ]
    assert "archive" in lines[0]["error"] and lines[1]["recorded_stacks"] == [4.45, 10.45, 11.7]
    assert poker("replay", folder, "--hand", "RC2002").startswith("Hand RC2002 of ")


def test_a_dataset_has_the_decisions_made_with_known_cards(folder):
    data = poker_env.load_dataset(folder, include_shown=True)
    assert (len(data), data.options.num_players, data.skipped) == (11, 3, 0)
    assert data.rewards[data.hands == 1].tolist() == pytest.approx([5.26, 5.25])


def test_a_dataset_leaves_out_players_whose_cards_are_known_only_from_a_showdown(read, poker, tmp_path):
    (hand,) = read(CASH)
    poker("replay", hand.path, "--to", tmp_path / "h.phhs")
    for path in (hand.path, tmp_path / "h.phhs"):
        assert set(poker_env.load_dataset(path).seats) == {hand.hero}
        assert set(poker_env.load_dataset(path, include_shown=True).seats) == {1, hand.hero}
    phh = re.sub(r"(?m)^_.*", "", (tmp_path / "h.phhs").read_text()).replace("dh p2 KhKd", "dh p2 ????")
    assert set(poker_env.load_dataset(read(phh, "h.phhs")[0].path).seats) == {hand.hero}
    with pytest.raises(ValueError, match="only where they were shown"):
        poker_env.load_dataset(read(CASH.replace("Dealt to player_a [Ah Ad]\n", ""))[0].path)


def test_converting_appends_and_never_harms_its_input(folder, poker, tmp_path):
    target = tmp_path / "out.phhs"
    for _ in range(2):
        assert poker("replay", folder, "--to", target).endswith(f"Added 2 hands to {target}\n")
    hands = tomllib.loads(target.read_text(), parse_float=Decimal)
    assert [hand["hand"] for hand in hands.values()] == [1001, "RC2002"] * 2
    about = {
        "venue": "PokerStars",
        "currency": "USD",
        "seats": [3, 6, 2],
        "year": 2020,
        "finishing_stacks": PAID,
    }
    assert about.items() <= hands["1"].items()
    *_, state = pytest.importorskip("pokerkit").HandHistory.loads(target.read_text().split("\n\n")[0][4:])
    assert state.stacks == BEFORE_RAKE

    assert "among the files to be read" in poker("replay", tmp_path, "--to", target, status=2)
    assert "must end in .phhs" in poker("replay", folder, "--to", tmp_path / "out.txt", status=2)
    assert "holds no hands" in poker("replay", folder / "notes.txt", "--to", tmp_path / "no.phhs", status=2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.phhs"]
    assert len(list(poker_env.read_hands(target))) == 4
