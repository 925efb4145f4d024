import random
import tomllib
import warnings
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import poker_engine as pe
import poker_env
from poker_env.histories.documents import Document, parse_hand
from poker_env.histories.formatting import fields_text
from support import ROOT

DEAL = "'d dh p1 AhAd', 'd dh p2 KhKd', 'd dh p3 QhQd'"
BOARD = "'d db 2c7d9h', 'd db Js', 'd db 3s'"
ALL_IN = f"{DEAL}, 'p3 cbr 100', 'p1 cc', 'p2 cc'"


def text(actions=f"{ALL_IN}, {BOARD}", **changes):
    fields = {
        "variant": "'NT'",
        "antes": [0, 0, 0],
        "blinds_or_straddles": [1, 2, 0],
        "min_bet": 2,
        "starting_stacks": [100, 100, 100],
        "actions": f"[{actions}]",
        **changes,
    }
    return "".join(f"{name} = {value}\n" for name, value in fields.items() if value is not None)


def pokerkit_stacks(content):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        *_, state = pytest.importorskip("pokerkit").HandHistory.loads(content)
    return state.stacks


@pytest.fixture
def read(read):
    return lambda content, name="hands.phhs": read(content, name)


CLEAN = f"# café\n[1]\n{text()}\n[2]\n{text()}"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace("AhAd", "aH ad").replace("p1 cc", "  P1   CC # a call").replace("Js", "j♠"),
        CLEAN.replace("[2]", "  [ '2' ]  # second").replace(", ", ",  # [9]\n"),
        CLEAN.replace("100", "100.0").replace("'p2 cc'", "'', '# nothing', 'p2 cc'"),
        CLEAN
        + '_note = \'\'\'\n[3]\n\'\'\'\n_more = """\\"""\n[4]\n"""\n_rows = [\n[5]\n]\n[2._extra]\nx = 1\n',
    ],
)
@pytest.mark.filterwarnings("ignore::UnicodeWarning")
def test_files_as_people_save_them_give_the_same_result(read, content):
    assert [(hand.name, hand.finishing_stacks) for hand in read(content)] == [
        ("1", [300, 0, 0]),
        ("2", [300, 0, 0]),
    ]


def test_heads_up_antes_and_blinds_are_reversed(read):
    table = {"antes": [0, 3], "blinds_or_straddles": [1, 2], "starting_stacks": [100, 200]}
    (hand,) = read(text("'d dh p1 ????', 'd dh p2 ????'", **table), "hand.phh")
    assert (hand.state.stacks, hand.state.to_act) == ([95, 199], 1) and "p2 to act" in hand.incomplete


@pytest.mark.parametrize(("trimmed", "stacks"), [("true", [122, 70, 12]), ("false", [110, 70, 24])])
def test_both_kinds_of_short_ante(read, trimmed, stacks):
    checks = ", ".join(f"'d db {cards}', 'p1 cc', 'p2 cc'" for cards in ("2c7d9h", "Qs", "3s"))
    table = {
        "antes": [10] * 3,
        "blinds_or_straddles": [10, 20, 0],
        "min_bet": 20,
        "starting_stacks": [100, 100, 4],
    }
    assert (
        read(text(f"{DEAL}, 'p1 cc', 'p2 cc', {checks}", ante_trimming_status=trimmed, **table))[
            0
        ].finishing_stacks
        == stacks
    )


def test_straddles_and_posts(read):
    assert read(text(f"{DEAL}, 'p1 f', 'p2 f'", blinds_or_straddles=[1, 2, 4]))[0].net == [-1, -2, 3]
    assert read(text(f"{DEAL}, 'p3 cc', 'p1 f', 'p2 f'", blinds_or_straddles=[1, 2, -2]))[0].net == [
        -1,
        -2,
        3,
    ]
    assert read(text(f"{DEAL}, 'p2 f', 'p3 f'", blinds_or_straddles=[2, 0, 0]))[0].net == [0, 0, 0]


def test_cents_are_exact(read):
    table = {"blinds_or_straddles": "[0.1, 0.2, 0]", "min_bet": 0.2, "starting_stacks": "[0.3, 10.15, 9]"}
    (hand,) = read(text(f"{DEAL}, 'p3 cbr 0.7', 'p1 f', 'p2 f'", **table))
    assert hand.finishing_stacks == [Decimal("0.2"), Decimal("9.95"), Decimal("9.3")]


def test_a_muck_gives_up_the_pot_but_not_an_uncalled_bet(read):
    actions = f"{DEAL}, 'p3 cc', 'p1 cbr 150', 'p2 cc', 'p3 cc', {BOARD}, 'p2 sm -', 'p1 sm'"
    assert read(text(actions, starting_stacks=[150, 100, 100]))[0].finishing_stacks == [50, 300, 0]


def test_a_hand_that_is_not_shown_loses_only_to_one_that_is(read):
    hidden = f"{ALL_IN.replace('AhAd', '????')}, {BOARD}"
    assert "cards of p1" in read(text(hidden))[0].incomplete
    assert "cards of p1" in read(text(f"{hidden}, 'p1 sm ????'"))[0].incomplete
    assert read(text(f"{hidden}, 'p1 sm ??Ad', 'p2 sm KhKd'"))[0].finishing_stacks == [0, 300, 0]
    assert read(text(f"{hidden}, 'p1 sm AhAd'"))[0].finishing_stacks == [300, 0, 0]


def test_known_cards_that_are_kept_face_down_lose_as_in_pokerkit(read):
    content = (ROOT / "tests/data/histories/kept-hidden.phh").read_text()
    assert read(content)[0].finishing_stacks == pokerkit_stacks(content) == [80, 120]
    assert read(content.replace('"p2 sm Kc2d"', '"p2 sm Kc2d", "p1 sm AsAh"'))[0].net == [20, -20]
    assert read(content.replace("sm Kc2d", "sm ????"))[0].net == [20, -20]
    assert "cards of p1" in read(content.replace('"p2 sm Kc2d",', ""))[0].incomplete


def test_cards_may_be_dealt_one_at_a_time(read):
    deal = ", ".join(
        f"'d dh p{n % 3 + 1} {card}'" for n, card in enumerate(["Ah", "Kh", "Qh", "Ad", "Kd", "Qd"])
    )
    board = ", ".join(f"'d db {card}'" for card in ["2c", "7d", "9h", "Qs", "3s"])
    (hand,) = read(text(f"{deal}, 'p3 cbr 100', 'p1 cc', 'p2 cc', {board}"))
    assert hand.finishing_stacks == [0, 0, 300] and pe.cards_str(hand.state.hole(1)) == "Kh Kd"


@pytest.mark.parametrize(
    ("board", "shown", "stacks"),
    [("2c7d9h", "Ah", [98, 102, 100]), ("As7d9h", "Ah", [102, 98, 100]), ("2c7d9h", "AhAd", [102, 98, 100])],
)
def test_one_shown_card_plays_alone_as_in_pokerkit(read, board, shown, stacks):
    checks = ", ".join(f"'d db {cards}', 'p1 cc', 'p2 cc'" for cards in (board, "Js", "3s"))
    content = text(f"{DEAL}, 'p3 f', 'p1 cc', 'p2 cc', {checks}, 'p1 sm {shown}', 'p2 sm KhKd'")
    assert read(content)[0].finishing_stacks == pokerkit_stacks(content) == stacks


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize(("seats", "blinds"), [(2, (5, 10)), (2, (10, 10)), (3, (10, 10)), (5, (5, 10, 20))])
def test_hands_that_pokerkit_plays_and_writes_are_read(read, seats, blinds, compressed):
    pokerkit, rng = pytest.importorskip("pokerkit"), random.Random(seats)
    game = pokerkit.NoLimitTexasHoldem(tuple(pokerkit.Automation), True, 0, blinds, 10)
    random.seed(1)  # PokerKit shuffles with this generator
    for _ in range(8):
        state = game([1200] * seats, seats)
        while state.status:
            if rng.random() < 0.2 and state.can_complete_bet_or_raise_to():
                state.complete_bet_or_raise_to(max(state.bets) * 3 + 60 if max(state.bets) < 60 else None)
            else:
                state.check_or_call()
        history = pokerkit.HandHistory.from_game_state(game, state, compression_status=compressed)
        (hand,) = read(history.dumps())
        assert hand.finishing_stacks == pytest.approx(state.stacks, abs=seats - 1), hand.error


@pytest.mark.parametrize("half", ["A?", "a?", "10?", "2?", "?h", "?H", "?♥"])
def test_a_card_with_only_its_rank_or_suit_is_unknown(read, half):
    assert "cards of p1" in read(text(f"{ALL_IN.replace('Ah', half)}, {BOARD}"))[0].incomplete


def test_pokerkits_check_by_a_lone_player_is_accepted_with_a_note(read):
    (hand,) = read(text(f"{DEAL}, 'p3 cc', 'p1 f', 'p2 cc', {BOARD}", starting_stacks=[100, 100, 2]))
    assert hand.net == [-1, 3, -2] and "nobody left" in hand.notes[0]


def test_a_lone_player_may_also_fold_or_check_on_the_river(read):
    table = {"starting_stacks": [100, 100, 2]}
    assert read(text(f"{DEAL}, 'p3 cc', 'p1 f', 'p2 f'", **table))[0].net == [-1, -2, 3]
    checks = ", ".join(f"'d db {cards}', 'p1 cc', 'p2 cc'" for cards in ("2c7d9h", "Js"))
    actions = f"{DEAL}, 'p3 cc', 'p1 cc', 'p2 cc', {checks}, 'd db 3s', 'p1 f', 'p2 cc'"
    assert read(text(actions, **table))[0].net == [-2, 4, -2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text(f"{DEAL}, 'p1 f'"), "action 4 ('p1 f'): p1 acted when it was p3's turn"),
        (text(f"{DEAL}, 'p3 cbr 3'"), "the smallest raise is to 4"),
        (text(f"{DEAL}, 'p3 cbr 101'"), "all-in is 100"),
        (text(f"{DEAL}, 'p3 cbr 4,5'"), "not an amount"),
        (text(f"{DEAL}, 'p3 cbr nan'"), "must be a number"),
        (text(f"{DEAL}, 'p3 cbr 1e-999999999'"), "decimal places"),
        (text(f"{DEAL}, 'p3 cbr 1e999999999'"), "beyond the limit"),
        (text(f"{DEAL}, 'p4 f'"), "p1 to p3"),
        (text(f"{DEAL}, 'p3 pb'"), "not an action"),
        (text(f"{DEAL}, 7"), "must be a string"),
        (text(f"{DEAL}, 'd db 2c3c4c'"), "p3's turn"),
        (text(f"{DEAL}, 'p3 sm QhQd'"), "betting is not over"),
        (text(f"{DEAL}, 'p3 f', 'p1 f', 'p2 cc'"), "betting is over"),
        (text(f"{DEAL}, 'p3 cc', 'p1 cc', 'p2 cc', 'p1 cc'"), "flop has not been dealt"),
        (text(f"{ALL_IN}, 'd db 2c3c'"), "three cards, got 2"),
        (text(f"{ALL_IN}, 'd db 2c3c', 'd db 4c5c'"), "three cards, got 4"),
        (text(f"{ALL_IN}, 'd db 2c3c4c', 'd db 5c6c'"), "one card, got 2"),
        (text(f"{DEAL}, 'p3 cc', 'p1 cc', 'p2 cc', 'd db 2c3c', 'p1 cc'"), "flop has not been dealt"),
        (text("'d dh p1 ??', 'd dh p1 ????'"), "already been dealt in"),
        (text("'d dh p1 Ah', 'd dh p2 KhKd', 'd dh p3 QhQd', 'p3 f'"), "p1 has not been dealt"),
        (text(starting_stacks=[10**13, 1, 1]), "beyond the limit"),
        (text(f"{ALL_IN}, 'd db Ah3c4c'"), "duplicate card Ah"),
        (text(f"{ALL_IN}, 'p1 sm AcAs'"), "already holds Ah Ad"),
        (text("'d dh p1 AhAd', 'p3 f'"), "p2 has not been dealt"),
        (text("'d dh p1 AhXd'"), "not a card"),
        (text(min_bet=None), "'min_bet' is missing"),
        (text(antes=[0, 0]), "antes"),
        (text(antes=[0, -1, 0]), "negative"),
        (text(starting_stacks="[100, nan, 100]"), "must be a number"),
        (text(starting_stacks=[100, 0, 100]), "above 0"),
        (text(min_bet="2 2"), "line 5"),
        (text() + "min_bet = 4\n", "Cannot overwrite a value (at line 8"),
        (text(variant="\u201cNT\u201d"), "plain quotes"),
        (text(players="['caf\0', 'b', 'c']"), "not UTF-8"),
        (text(_deep="[" * 5000 + "]" * 5000), "nested"),
        (text(**{"a." * 5000 + "a": 1}), "nested"),
        (text(_long="'" + "x" * 2**21 + "'"), "longer than the limit"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_bad_hand_names_its_cause_and_the_others_still_run(read, content, cause):
    bad, good = read(f"[7]\n{content}\n[8]\n{text()}".encode(errors="surrogateescape"))
    assert bad.name == "7" and cause in bad.error and bad.finishing_stacks is None
    assert good.finishing_stacks == [300, 0, 0]


NUMBERS = st.from_regex(r"[-+]?[0-9_]{1,4}(\.[0-9]{0,3})?", fullmatch=True)
STRINGS = st.tuples(st.sampled_from("'\""), st.text("a é#,[]'\"\\n\t\x7f", max_size=4)).map(
    "{0[0]}{0[1]}{0[0]}".format
)
SCALARS = st.one_of(
    NUMBERS, STRINGS, st.sampled_from(["true", "false", "null", "inf", "1e3", "05:36:33", "24:00:00", "'1:'"])
)


@settings(max_examples=500)
@given(st.one_of(SCALARS, st.lists(SCALARS, max_size=3).map(lambda values: f"[{', '.join(values)}]")))
@example("['p1 f', \"p2 cc\", -0.50, 7, true]")
def test_the_quick_reader_of_plain_lines_agrees_with_tomllib(value):
    line = f"key = {value}\n"
    if Document("1", 1, has_header=False).add_plain(line):
        assert repr(parse_hand(line)) == repr(tomllib.loads(line, parse_float=Decimal))


def test_any_toml_value_is_written_so_that_it_reads_the_same():
    text = r"""
        "a key" = {x = [1, [2.50, -inf]], "y.z" = true, none = {}}
        when = [05:36:33, 1979-05-27, 1979-05-27T07:32:00-08:00, 1e3]
        name = "\u007f\u001b\"\n\\ é"
    """
    fields = tomllib.loads(text, parse_float=Decimal)
    again = fields_text(fields).decode()
    assert tomllib.loads(again, parse_float=Decimal) == fields and again.count("\n") == len(fields)


def test_an_empty_file_is_refused(read):
    with pytest.raises(ValueError, match="no hands"):
        read("# nothing\n")


def test_a_device_or_an_archive_is_refused(read, tmp_path):
    (tmp_path / "endless.phhs").symlink_to("/dev/zero")
    with pytest.raises(ValueError, match="is a device"):
        list(poker_env.read_hands(tmp_path / "endless.phhs"))
    with pytest.raises(ValueError, match="unpack it first"):
        read(b"PK\x03\x04" + bytes(40), "hands.zip")


def test_a_sites_text_quoted_in_a_phh_file_does_not_change_its_format(read):
    quoted = "PokerStars Hand #1: Hold'em No Limit (1/2) - 2020/01/01 0:00:00"
    content = f'# {quoted}\n_source = """\n{quoted}\n"""\n{text()}'
    assert [hand.finishing_stacks for hand in read(content, "hand.txt")] == [[300, 0, 0]]
