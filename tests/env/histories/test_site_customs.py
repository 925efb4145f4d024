"""What sites allow, add and leave out, and files that are damaged. Every hand here is made up."""

import pytest

import poker_engine as pe
import poker_env
from site_hands import CASH, money
from support import ROOT, hand, stacked_deck


def sample(name):
    return (ROOT / "tests" / "data" / "sites" / f"{name}.txt").read_text("utf-8")


ABSENT, TINY, MUCK, INSURED = map(
    sample, ["stars-absent-all-in-folds", "stars-raise-over-tiny-all-in", "gg-bet-and-muck", "gg-insurance"]
)


def with_play(text, lines, total):
    """The same table and forced bets, with other play."""
    lines = f"{lines}; *** SUMMARY ***; Total pot {total} | Rake 0"
    return text.partition("*** HOLE")[0] + lines.replace("; ", "\n")


ANTED = (
    ABSENT.replace("(5000 in", "(20 in").replace("(120 in", "(3000 in").replace("120 and is all-in", "200")
)
ANTES = (
    "otterkin: posts the ante 20 and is all-in\nbrambleJo: posts the ante 20\nquillfox: posts the ante 20\n"
)
CUSTOMS = {
    "an absent all-in is folded": (ABSENT, "3800 0 5320", None),
    "an absent all-in is folded, and no flop comes": (
        with_play(
            ABSENT,
            "otterkin: raises 400 to 600; brambleJo: folds; quillfox: folds; "
            "Uncalled bet (480) returned to otterkin; otterkin collected 340 from pot",
            340,
        ),
        "3900 0 5220",
        None,
    ),
    "an absent player whom the ante put all-in is folded in turn": (
        with_play(
            ANTED.replace("brambleJo: posts small", ANTES + "brambleJo: posts small"),
            "otterkin: folds; brambleJo: folds; Uncalled bet (100) returned to quillfox; "
            "quillfox collected 260 from pot",
            260,
        ),
        "3880 3140 0",
        None,
    ),
    "a checker raises a tiny all-in": (TINY, "4500 0 4750", None),
    "its caller may then raise too": (
        TINY.replace("otterkin: folds", "otterkin: raises 200 to 400\nbrambleJo: calls 200")
        .replace("Uncalled bet (150) returned to brambleJo\n", "")
        .replace("[Kh]\n", "[Kh]\nbrambleJo: checks\notterkin: checks\n")
        .replace("[3s]\n", "[3s]\nbrambleJo: checks\notterkin: checks\n")
        .replace("750", "1450"),
        "4850 0 4400",
        None,
    ),
    "bet and muck": (MUCK, "27.50 22.50 25", "27.25 22.50 25"),
    "raise and muck": (
        MUCK.replace("Hero: checks\ne5f6a7b8: Bet", "Hero: bets $0.5\ne5f6a7b8: Bet")
        .replace("Muck $1.5", "Muck $1 to $1.5")
        .replace("calls $1.5", "calls $1"),
        "27.50 22.50 25",
        "27.25 22.50 25",
    ),
    "a flop that is listed again in another order": (sample("gg-flop-reordered"), "26 24 25", "25.90 24 25"),
    "an insurance premium": (INSURED, "35 0 25", "32 0 25"),
    "a tracker's total, net of rake": (sample("tracker-export"), "199 192 209", "199 192 208.20"),
    "a hand that was pasted from a forum": ("[quote]" + TINY, "4500 0 4750", None),
    "a first line that was wrapped": (sample("wrapped-header"), "1510 1490", None),
}  # fmt: skip


@pytest.mark.parametrize(("content", "stacks", "paid"), CUSTOMS.values(), ids=CUSTOMS)
def test_a_sites_custom_ends_as_the_site_paid_and_survives_conversion(read, tmp_path, content, stacks, paid):
    hands = read(content)
    for each in hands:
        assert each.error is None
        poker_env.HistoryWriter(tmp_path / "h.phhs").write_fields(each.fields)
    for each in [*hands, *poker_env.read_hands(tmp_path / "h.phhs")]:
        assert (each.finishing_stacks, each.recorded_stacks) == (money(stacks), money(paid or stacks))
        assert each.as_recorded and not any("add up" in note for note in each.notes)


def test_a_raise_that_only_the_site_allows_is_noted_and_is_no_training_row(read):
    (replayed,) = read(TINY)
    assert "only the site's rules allow" in replayed.notes[0]
    assert poker_env.load_dataset(replayed.path, player="brambleJo").actions.tolist() == [1, 1]
    assert "may not raise" in read(TINY.replace("150 to 200", "50 to 100"))[0].error


def test_insurance_is_noted_and_counts_in_what_was_paid(read):
    (insured,) = read(INSURED)
    assert insured.notes == ["Hero insures an all-in, which changes what the site pays by -2"]
    assert poker_env.review(insured.path, agent="call").money == {"$": 7}


@pytest.mark.parametrize("line", ["Hero: tips the dealer $1", "Splash added: $2", "Hero: antes up 2"])
def test_a_line_that_moves_money_and_is_not_understood_is_an_error_that_names_it(read, line):
    assert (
        f"({line!r}): this line seems to move money" in read(MUCK.replace("Hero: calls $1.5", line))[0].error
    )


def test_prizes_and_names_with_amounts_in_them_move_no_chips(read):
    assert read(ABSENT.replace("quillfox finished", "otterkin wins $2 for eliminating"))[0].as_recorded
    content = CASH.replace("player_new", "$5 bill").replace(
        "player_b: folds", "player_b is gone\nplayer_b: folds"
    )
    assert read(content.replace("player_b", "ca$4"))[0].as_recorded
    assert "was not counted" in read(CASH + "Jackpot: player_a wins $100")[0].notes[0]


@pytest.mark.parametrize(
    ("name", "site"), [("partypoker",) * 2, ("pkr", "PKR"), ("run-it-once", "Run It Once")]
)
def test_each_hand_of_another_site_is_one_error_that_names_it(read, name, site):
    errors = [each.error for each in read(sample(name) + "\n" + sample(name))]
    assert len(errors) == 2 and all(error.startswith(f"this hand is from {site};") for error in errors)


@pytest.mark.parametrize(
    "content",
    [
        CASH.encode() + CASH.encode("utf-16"),
        CASH.encode() + CASH.encode("utf-16-be"),
        CASH.encode("utf-16-le") + b"\n" + CASH.encode(),
        CASH.encode("utf-16") + CASH.encode(),
    ],
    ids=["after", "after, with no mark", "before", "the other way round"],
)
@pytest.mark.filterwarnings("ignore::UnicodeWarning")
def test_a_part_in_another_encoding_is_reported(read, content):
    good, bad = sorted(read(content), key=lambda each: bool(each.error))
    assert good.as_recorded and "not UTF-8 text, so this part was not read" in bad.error


def test_a_review_says_which_files_it_could_not_read(tmp_path, poker):
    for name, content in {"a": CASH.encode(), "b": CASH.encode("utf-16-le"), "c": b"notes"}.items():
        (tmp_path / f"{name}.txt").write_bytes(content)
    told = " ".join(poker("review", tmp_path, "--agent", "call").split())
    assert "b.txt, hand 1: line 1 is not UTF-8" in told and "Passed over 1 file with no hands" in told


@pytest.mark.parametrize("tail", [b"\n[", b"\n[2", b"[2\n", b'\n["a', "[2]\nvariant".encode("utf-16")])
@pytest.mark.filterwarnings("ignore::UnicodeWarning")
def test_a_fragment_after_a_whole_hand_spoils_only_itself(read, tmp_path, tail):
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(hand([100, 100], "fold"))
    whole, fragment = read((tmp_path / "h.phhs").read_bytes() + tail, "h.phhs")
    assert whole.as_recorded and ("cut off" in fragment.error or "not UTF-8" in fragment.error)


def test_hidden_cards_are_written_as_unknown(tmp_path):
    state = hand([100, 100], "raise 30", "fold")
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(state, hidden=[1])
    (replayed,) = poker_env.read_hands(tmp_path / "h.phhs")
    assert replayed.as_recorded and replayed.known_cards == set(state.hole(0))
    assert pe.cards_str(state.hole(1)).replace(" ", "") not in (tmp_path / "h.phhs").read_text()


def test_a_hidden_winner_is_not_read_back_as_a_loser(tmp_path):
    state = hand([100, 100], "raise 100", "call", deck=stacked_deck(["KhKd", "AhAd"], "5s7c9dJh4c", 0))
    poker_env.HistoryWriter(tmp_path / "h.phhs").write(state, hidden=[1])
    assert "needs the cards of p1" in next(poker_env.read_hands(tmp_path / "h.phhs")).incomplete


def test_a_hand_that_names_no_site_is_read(read):
    text = (ROOT / "tests/data/histories/arena-no-site-name.txt").read_text()
    hands = read(text + "\n" + text.replace("Hand #7", "Hand #123456"))
    assert [(each.name, each.finishing_stacks, each.as_recorded) for each in hands] == [
        ("7", [207, 193], True),
        ("123456", [207, 193], True),
    ]
    assert hands[0].players == ["Otter 2.5", "Quill mini"] and "venue" not in hands[0].fields
    assert "headed 'Testroom Hand #7'" in read("Testroom " + text)[0].error


def test_a_data_sets_table_is_the_commonest_in_its_files(read):
    data = poker_env.load_dataset(read(CASH + CASH + TINY)[0].path, observation="tokens")
    table = data.options
    assert (table.small_blind, table.big_blind, table.stack_range, data.other_stakes) == (
        5,
        10,
        (450, 1225),
        1,
    )
    assert sorted(data.observations["stacks"][-1]) == [1.25, 20, 25]  # in that hand's own big blinds
