"""The logs of an ACPC dealer."""

import re
from decimal import Decimal

import pytest

import acpc_games
import poker_env
from acpc_games import game_text
from support import ROOT

HEADER = "# name/game/hands/seed demo {} 2 7\n#--t_response 600000\n"
HEADS_UP = HEADER.format("games/holdem.nolimit.2p.reverse_blinds.game")
SHOWDOWN = "STATE:30:cc/r250c/r500c/r1250c:9s8h|9c6h/8c8d5c/6s/2d:1250|-1250:Alice|Bob\n"
FOLDED = "STATE:31:r250c/cr400f:Kd9d|7s7c/Ah8c2d:-250|250:Bob|Alice\n"
ALL_IN = "STATE:32:r5000c///:AsAh|7c2d/Kd9c4h/3s/8d:5000|-5000:Alice|Bob\n"
SAMPLES = ROOT / "tests/data/histories"
LEDUC = game_text(**acpc_games.LEDUC | {"blind": "100 100", "raiseSize": "200 400"})
BUTTON_FIRST = game_text(stack="300 400", blind="1 2", firstPlayer="1 2 2 2")


@pytest.fixture
def read(tmp_path):
    def read(content, game=None):
        (tmp_path / "match.log").write_text(content)
        if game:
            (tmp_path / "own.game").write_text(game)
        return list(poker_env.read_hands(tmp_path))

    return read


def test_a_raise_in_a_log_counts_the_whole_hand(read):
    first, second = read(HEADS_UP + SHOWDOWN + FOLDED + "SCORE:1500|-1500:Alice|Bob\n")
    assert (first.name, first.players, first.net, first.notes) == ("30", ["Alice", "Bob"], [1250, -1250], [])
    assert first.finishing_stacks == first.recorded_stacks == [21250, 18750] and second.as_recorded
    assert [action for action in first.fields["actions"] if "cbr" in action] == [
        "p1 cbr 150",
        "p1 cbr 250",
        "p1 cbr 750",
    ]


def test_a_log_is_replayed_converted_reviewed_and_learned_from(read, poker, tmp_path):
    path = read(HEADS_UP + SHOWDOWN + FOLDED)[0].path
    assert poker("replay", path).endswith("2 hands: 2 as recorded\n")
    poker("replay", path, "--to", tmp_path / "h.phhs")
    assert [hand.net for hand in poker_env.read_hands(tmp_path / "h.phhs")] == [[1250, -1250], [-250, 250]]
    assert poker_env.review(path, "Alice", "call").results == [12.5, 2.5]
    assert len(poker_env.load_dataset(path)) == 13


def test_a_tie_that_the_dealer_splits_exactly_differs_only_by_the_odd_chip(read):
    line = "STATE:0:r225fc/cc/cc/cc:2c3d|2h3s|2d3c/AsKdQh/Jc/Td:-50|25|25:a|b|c"
    odd = "STATE:1:r225cc/r325fc/cc/cc:2c3d|2h3s|2d3c/AsKdQh/Jc/Td:112.5|-225|112.5:a|b|c"
    even, hand = read(HEADER.format("holdem.nolimit.3p.game") + f"{line}\n{odd}")
    assert even.as_recorded and hand.as_recorded and hand.net == [113, -225, 112]
    assert hand.recorded_stacks == [Decimal("20112.5"), 19775, Decimal("20112.5")]


def test_a_game_file_beside_the_log_is_used(read, poker):
    (hand,) = read(HEADER.format("own.game") + "STATE:0:r6f:AsAh|7c2d:2|-2:button|blind", BUTTON_FIRST)
    assert (hand.players, hand.finishing_stacks, hand.as_recorded) == (["blind", "button"], [398, 302], True)
    (hand,) = read(HEADER.format("own.game") + "STATE:0:rc/rc:As|Ks/Qh:700|-700:a|b", LEDUC)
    assert (hand.net, hand.as_recorded, "100 of the dealer's" in hand.notes[0]) == ([7, -7], True, True)
    assert "a wins 14" in poker("replay", hand.path) and len(poker_env.load_dataset(hand.path)) == 4
    assert "numRanks is 4" in read(HEADER.format("own.game") + FOLDED, LEDUC.replace("= 3", "= 4"))[0].error


def test_an_all_in_shows_the_depth_of_a_whole_log(read, poker, tmp_path):
    log = (SAMPLES / "six-seats-100bb.log").read_text()
    for content in (log, log.partition("\n")[2]):
        hands = read(content)
        assert [(hand.state.starting_stacks, hand.as_recorded) for hand in hands] == [([10000] * 6, True)] * 3
        assert hands[1].finishing_stacks == [9950, 20050, 10000, 10000, 10000, 0]
    poker("replay", hands[0].path, "--to", tmp_path / "h.phhs")
    assert (tmp_path / "h.phhs").read_text().count(f"starting_stacks = {[10000] * 6}") == 3


def test_an_all_in_overrules_the_name_of_a_stock_game(read):
    hands = read(HEADS_UP + FOLDED + ALL_IN)
    assert [hand.finishing_stacks for hand in hands] == [[4750, 5250], [10000, 0]]


@pytest.mark.parametrize(
    "content",
    [
        SHOWDOWN + FOLDED,
        "".join((SAMPLES / "six-seats-100bb.log").read_text().splitlines(True)[:2]),
        ALL_IN + ALL_IN.replace("5000", "4000"),
        ALL_IN + "STATE:1:f:AsAh|7c2d:25|-25:a|b",
        HEADER.format("mine.game") + "STATE:0:rc/rc:Kh|Qs/Ks:9|-9:a|b\n" * 3,
    ],
    ids=["no header", "a name with two depths", "two depths", "other blinds", "other bets"],
)
def test_a_log_that_does_not_show_its_game_gets_one_error_that_asks_for_the_file(read, content):
    (hand,) = read(content)
    assert re.search(r"put (its game file|holdem.nolimit.6p.game|mine.game) beside it", hand.error)


def test_a_folders_only_game_file_holds_for_its_logs(read):
    hands = list(poker_env.read_hands(SAMPLES / "headerless"))
    assert [(hand.state.starting_stacks, hand.notes) for hand in hands] == [([10000] * 6, [])] * 3
    for header in ("", HEADS_UP):
        assert read(header + FOLDED, game_text(stack="900 900"))[0].finishing_stacks == [650, 1150]
    assert read(HEADS_UP + FOLDED, LEDUC)[0].finishing_stacks == [19750, 20250]


def test_a_limit_game_is_known_by_its_results(read):
    (leduc,) = poker_env.read_hands(SAMPLES / "leduc-no-game-file.log")
    assert (leduc.net, leduc.as_recorded, leduc.state.config.variant) == ([7, -7], True, "leduc")
    assert read("STATE:1:f:AsAh|7c2d:5|-5:a|b")[0].state.config.variant == "limit"


def test_another_kind_of_file_is_named_in_one_line_and_passed_over_in_a_folder(read, poker, tmp_path):
    others = {
        "messages.log": (SAMPLES / "dealer-messages.log").read_text() + "WARNING: invalid action\n",
        "about.txt": f"A hand looks like this:\n{FOLDED}First comes the betting.\nThen come the cards.",
        "README.txt": f"For example:\n{HEADS_UP}{FOLDED}",
    }
    for name, content in others.items():
        (tmp_path / name).write_text(content)
    assert [hand.name for hand in read(HEADS_UP + SHOWDOWN)] == ["30"]
    assert "Passed over 3 files" in poker("replay", tmp_path)
    for name, kind in (("messages.log", "dealer's messages"), ("about.txt", "quotes an ACPC log")):
        (line,) = poker("replay", tmp_path / name, status=2).splitlines()
        assert kind in line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("r400", "r300"), "a raise is r350 to r20000"),
        (("r400f", "r400"), "stops before the hand ends"),
        (("7s7c", ""), "every player's cards"),
        (("7s7c", "Kd7c"), "Kd"),
        (("-250|250", "-250|nan"), "a result and a name"),
        ((":-250|250:Bob|Alice", ""), "cut off"),
        (("STATE", "STATTE"), "not of the form"),
    ],
)
def test_a_bad_line_names_its_cause_and_the_others_still_run(read, change, cause):
    bad, good = read(HEADS_UP + FOLDED.replace(*change) + SHOWDOWN)
    assert bad.error.startswith("line 3 (") and cause in bad.error and good.as_recorded


def test_a_result_that_the_rules_do_not_give_is_not_as_recorded(read):
    assert read(HEADS_UP + FOLDED.replace("-250|250", "250|-250"))[0].as_recorded is False
