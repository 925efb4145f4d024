"""However a file of hands was saved, it reads the same or gets a message that names the cause."""

import random
import warnings

import pytest

import poker_env
from poker_env.cli import main
from site_hands import CASH

PHH = """[1]
variant = 'NT'
antes = [0, 0]
blinds_or_straddles = [1, 2]
min_bet = 2
starting_stacks = [100, 100]
actions = ['d dh p1 AhAd', 'd dh p2 KhKd', 'p2 f']
players = ['player_a', 'player_b']
"""
LOG = """# name/game/hands/seed demo holdem.nolimit.2p.reverse_blinds.game 1 7
STATE:0:r250c/cr400f:Kd9d|7s7c/Ah8c2d:-250|250:player_a|player_b
"""
FILES = {"h.phhs": PHH, "h.txt": CASH, "h.log": LOG}
WESTERN = "éèêëÉàâäÄåÅæçÇñÑöÖøØüÜßíóúýÿœŠž€£°²«»’"  # noqa: RUF001
OTHERS = "łřőğЖяλ中文한♠😀"
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def results(hands):
    return [(hand.error, hand.players, hand.finishing_stacks, hand.as_recorded) for hand in hands]


@pytest.mark.parametrize("file", FILES)
def test_other_encodings_line_ends_and_accented_names_read_the_same(read, file):
    rng, (clean,) = random.Random(1), read(FILES[file], file)
    for _ in range(150):
        encoding, mark = rng.choice([("cp1252", ""), ("utf-8", ""), (rng.choice(MARKED), "\ufeff")])
        letters = WESTERN if encoding == "cp1252" else WESTERN + OTHERS
        names = {
            old: "".join(rng.choices(letters, k=rng.randint(1, 3))).join(
                rng.choice([("", old), (old, ""), "Jo"])
            )
            + "2" * (old == "player_b")
            for old in ("player_a", "player_b")
        }
        text = FILES[file].replace("player_a", names["player_a"]).replace("player_b", names["player_b"])
        text = text.removesuffix(rng.choice(["", "\n"])).replace("\n", rng.choice(["\n", "\r\n", "\r"]))
        players = [names.get(name, name) for name in clean.players]
        with warnings.catch_warnings(record=True, action="always", category=UnicodeWarning) as told:
            hands = read((mark + text).encode(encoding), file)
        assert results(hands) == [(None, players, clean.finishing_stacks, clean.as_recorded)], encoding
        assert len(told) == (encoding == "cp1252"), encoding


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    "parts",
    [[("Жора", "cp1251")] * 2, [("Michał", "cp1250")] * 2, [("José", "utf-8"), ("José", "cp1252")]],
    ids=["cp1251", "cp1250", "joined"],
)
def test_a_file_whose_names_may_be_garbled_gives_one_warning(read, file, parts):
    content = b"\n".join(FILES[file].replace("player_a", name).encode(encoding) for name, encoding in parts)
    with pytest.warns(UnicodeWarning, match=f"{file} is not UTF-8.* as cp1252.* save it as UTF-8") as told:
        assert [hand.error for hand in read(content, file)] == [None, None]
    assert len(told) == 1


@pytest.mark.parametrize("command", ["replay", "review --no-grades", "view --out page.html"])
def test_the_commands_give_that_warning_as_one_line(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "h.txt").write_bytes(CASH.replace("player_a", "Жора").encode("cp1251"))
    name, *flags = command.split()
    assert main([name, "h.txt", *flags]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"poker {name}: h.txt is not UTF-8, so it is read as cp1252")


@pytest.mark.parametrize("file", FILES)
def test_a_file_that_is_cut_off_inside_a_letter_is_still_utf_8(read, file):
    text = FILES[file].replace("player_a", "José")
    assert "José" in read((text + text[: text.index("é") + 1]).encode()[:-1], file)[0].players


@pytest.mark.parametrize("file", FILES)
def test_a_name_in_another_encoding_far_into_a_file_is_an_error_of_its_hand(read, file, monkeypatch):
    monkeypatch.setattr("poker_env.histories.files._SAMPLE_BYTES", len(FILES[file]))
    texts = [FILES[file], FILES[file].replace("player_a", "José"), FILES[file]]
    first, bad, last = read("\n".join(texts).encode("cp1252"), file)
    assert first.finishing_stacks and last.finishing_stacks and "save the whole file as UTF-8" in bad.error


@pytest.mark.parametrize("file", FILES)
def test_an_encoding_that_is_not_read_is_named(read, tmp_path, file):
    assert "save the whole file as UTF-8" in read(FILES[file].encode("utf-16-le"), file)[0].error
    with pytest.raises(ValueError, match="save it as UTF-8"):
        read(FILES[file].replace("player_a", "Jürgen").encode("cp850"), file)
    assert "save it as UTF-8" in next(poker_env.read_hands(tmp_path)).error
