import tomllib
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import poker_env
from poker_env.histories.plain import plain_entry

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


@pytest.fixture
def read(tmp_path):
    def read(content, name="hands.phhs"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(poker_env.read_hands(tmp_path / name))

    return read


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


@pytest.mark.parametrize("half", ["A?", "a?", "10?", "2?", "?h", "?H", "?♥"])
def test_a_card_with_only_its_rank_or_suit_is_unknown(read, half):
    assert "cards of p1" in read(text(f"{ALL_IN.replace('Ah', half)}, {BOARD}"))[0].incomplete


def test_pokerkits_check_by_a_lone_player_is_accepted_with_a_note(read):
    (hand,) = read(text(f"{DEAL}, 'p3 cc', 'p1 f', 'p2 cc', {BOARD}", starting_stacks=[100, 100, 2]))
    assert hand.net == [-1, 3, -2] and "nobody left" in hand.notes[0]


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
        (text(f"{ALL_IN}, 'd db 2c3c'"), "three cards"),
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
        (text(players="['caf\udce9', 'b', 'c']"), "not UTF-8"),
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
SCALARS = st.one_of(NUMBERS, STRINGS, st.sampled_from(["true", "false", "null", "inf", "1e3"]))


@settings(max_examples=500)
@given(st.one_of(SCALARS, st.lists(SCALARS, max_size=3).map(lambda values: f"[{', '.join(values)}]")))
@example("['p1 f', \"p2 cc\", -0.50, 7, true]")
def test_the_quick_reader_of_plain_lines_agrees_with_tomllib(value):
    line = f"key = {value}\n"
    entry = plain_entry(line)
    assert entry is None or repr(dict([entry])) == repr(tomllib.loads(line, parse_float=Decimal))


def test_an_empty_file_is_refused(read):
    with pytest.raises(ValueError, match="no hands"):
        read("# nothing\n")
