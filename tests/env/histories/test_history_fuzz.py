"""Damaged files give only clear errors, and nothing in them reaches the terminal as a control character."""

import json
import os
import random
import re

import numpy as np
import pytest

import poker_env
from poker_env.cli import main
from site_hands import CASH, RUN_TWICE

ROUNDS = int(os.environ.get("POKER_ENV_FUZZ_ROUNDS", "150"))
ODD_NUMBERS = "0 1 -1 0.001 1e400 1e-400 0x7f inf -inf nan true 10000000000000 1,000 1979-05-27 [] {a=1}"
SYNTAX = "[ ] { } ' \" ''' # , = . - ? ?? \\ \\u001b [[]] [3] [a.b] p1 p2 p9 sm dh db cc cbr f Ah AhAh 'FT'"
WORDS = "$ $0 folds checks calls raises posts straddle FIRST SECOND *** Seat : ( ) \u0663 \xb2 \u017f \u0130"
NUMBERS = [*ODD_NUMBERS.split(), "9" * 24, "9" * 5000, "0x" + "f" * 5000]
PIECES = [*NUMBERS, *SYNTAX.split(), *WORDS.split(), '"""', "\x1b[2J", *"\x9b\0\n\r\ufeff\u2028\udcff "]
LOG = """\
# name/game/hands/seed demo holdem.nolimit.2p.reverse_blinds.game 2 7
STATE:30:cc/r250c/r500c/r1250c:9s8h|9c6h/8c8d5c/6s/2d:1250|-1250:Alice|Bob
STATE:31:r250c/cr400f:Kd9d|7s7c/Ah8c2d:-250|250:Bob|Alice
"""


def damaged(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        parts = re.findall(rng.choice([r"[\w.]+|\W", r"[\w.]+|\W", r".*\n|.+", r"[^,]+|,"]), text) or [""]
        here, there = rng.randrange(len(parts)), rng.randrange(len(parts))
        numbers = [place for place, part in enumerate(parts) if part[:1].isdigit()] or [here]
        match rng.randrange(7):
            case 0:
                del parts[here : here + rng.choice([1, 1, 3, len(parts)])]
            case 1:
                parts[here], parts[there] = parts[there], parts[here]
            case 2:
                parts.insert(here, parts[there])
            case 3:
                parts.insert(here, rng.choice(PIECES))
            case 4:
                parts[here] = rng.choice(PIECES)
            case _:
                parts[rng.choice(numbers)] = rng.choice([*NUMBERS, *(parts[place] for place in numbers[:20])])
        text = "".join(parts)
    return text


def phh_sample(folder):
    path = folder / "sample.phhs"
    poker_env.simulate(["random", "call", "call"], 1, seed=1, ante=2, stack=[300, 40, 90], history=path)
    (folder / "sample.txt").write_text(RUN_TWICE)
    poker_env.HistoryWriter(path).write_fields(next(poker_env.read_hands(folder / "sample.txt")).fields)
    return path.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hands.phhs", "hands.txt", "hands.log"])
def test_a_damaged_file_gives_only_clear_errors(tmp_path, capsys, name):
    sample = (
        phh_sample(tmp_path) if name.endswith("phhs") else LOG if name.endswith("log") else CASH + RUN_TWICE
    )
    rng, path, target, outcomes = random.Random(1), tmp_path / name, tmp_path / "out.phhs", set()
    for number in range(ROUNDS):
        content = damaged(sample, rng)
        path.write_bytes(content.encode(errors="surrogateescape"))
        target.unlink(missing_ok=True)
        status = main(["replay", str(path)])
        told = capsys.readouterr()
        assert status < 2 or re.search("holds no hands|save it as UTF-8", told.err), content
        assert (told.out + told.err).replace("\n", "").isprintable(), content
        if status == 2:
            continue
        assert main(["replay", str(path), "--json", "--to", str(target)]) in (status, 1), content
        lines = list(map(json.loads, capsys.readouterr().out.splitlines()))
        hands = list(poker_env.read_hands(path))
        for hand in hands:
            outcome = tuple(
                value is not None for value in (hand.finishing_stacks, hand.incomplete, hand.error)
            )
            outcomes.add(outcome)
            assert sum(outcome) == 1 and sum(hand.net or [hand.added]) == hand.added, content
        if number % 5 == 0:
            assert main(["review", str(path), "--player", "player_c", "--agent", "tight", "--no-grades"]) in (
                0,
                2,
            )
            assert "".join(capsys.readouterr()).replace("\n", "").isprintable(), content
            assert np.isfinite(poker_env.load_dataset(path, skip_bad=True).observations).all(), content
        kept = [
            hand.finishing_stacks
            for hand, line in zip(hands, lines, strict=True)
            if hand.fields and "error" not in line
        ]
        assert not kept or [hand.finishing_stacks for hand in poker_env.read_hands(target)] == kept, content
    assert len(outcomes) >= 2


def test_control_characters_in_a_files_name_stay_text(poker, tmp_path):
    folder = tmp_path / "a\x1b[2J\x9b"
    folder.mkdir()
    (folder / "\x1b]0;b\x07.txt").write_text(CASH.replace("calls $1", "calls \x1b[31m"))
    (folder / "empty\x1b.txt").write_text("")
    told = [
        poker("replay", folder, status=1),
        poker("replay", folder, "--to", tmp_path / "\x1b.phhs", status=1),
        poker("replay", folder / "empty\x1b.txt", status=2),
        poker("replay", folder / "missing", status=2),
        poker("replay", folder, "--hand", "\x1b", status=2),
        poker("replay", folder, "--\x1b", status=2),
        poker("sim", "--hands", 1, "--history", folder, status=2),
    ]
    assert all("\\x1b" in text and text.replace("\n", "").isprintable() for text in told)
