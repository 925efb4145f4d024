import re

import numpy as np
import pytest
from rich.cells import cell_len

import poker_engine as pe
from poker_env.display.narration import Narrator
from poker_env.display.scene import closing_scenes, scene_of
from poker_env.display.screen import Frame, draw_screen, line_graph
from poker_env.evaluation.tournament import RoundRobin
from support import hand, play_out, stacked_deck

NAMES = ["You", "b", "c"]
CHECKED_DOWN = "call", *["check"] * 7


def drawn(scene, width=79, height=23, scroll=0):
    rows, _ = draw_screen(Frame("Hand 1", scene), (), width, height, [], scroll)
    return ["".join(text for _, text in row) for row in rows]


def scenes(state, names):
    return (
        closing_scenes(state, Narrator(names))
        if pe.is_terminal(state)
        else [scene_of(state, Narrator(names))]
    )


@pytest.mark.parametrize("seats", range(2, 11))
def test_the_table_fits_any_window_and_shows_only_the_cards_that_are_face_up(seats):
    names = ["You", *(f"a-rather-long-name {seat}" for seat in range(1, seats))]

    def check(state):
        showdown = state.outcome is pe.Outcome.SHOWDOWN
        face_up = [seat for seat in range(seats) if not state.folded[seat] and (showdown or seat == 0)]
        for scene in scenes(state, names):
            for width, height in ((79, 23), (199, 54), (104, 41), (39, 11), (1, 1)):
                rows = drawn(scene, width, height)
                assert len(rows) == height and max(map(cell_len, rows)) <= width
                cards = {*scene.board, *(card for seat in face_up for card in state.hole(seat))}
                shown = {pe.parse_card(face) for face in re.findall(r"\w[♣♦♥♠]", " ".join(rows))}
                assert shown <= cards | {*state.hole(0)}
                if width >= 79:
                    table = " ".join(rows[: 14 if height < 41 else 28])
                    assert {pe.parse_card(face) for face in re.findall(r"\w[♣♦♥♠]", table)} >= cards
                    assert len(re.findall(r"a-rath\S* \d", table)) == seats - 1

    play_out(hand([10 ** (2 + (seat + seats) % 10) for seat in range(seats)]), seats, check)


def side_pot_hand():
    deck = stacked_deck(["AhAd", "KhKd", "QhQd"], "2c7d9hJs3s", 0)
    return hand([50, 300, 100], "raise 50", "raise 300", "call", deck=deck)


def test_the_table_shows_side_pots_winners_and_the_bet_that_comes_back():
    screen = "\n".join(drawn(closing_scenes(side_pot_hand(), Narrator(NAMES))[-1], 199, 54))
    for said in (
        "Pot 250",
        "main 150, side 100",
        "b takes back 200",
        "b wins 100 from side pot 1 with a pair",
    ):
        assert said in screen


def test_a_runout_gives_nothing_away_early():
    *runout, result = closing_scenes(side_pot_hand(), Narrator(NAMES))
    assert [len(scene.board) for scene in runout] == [0, 3, 4]
    for scene in runout:
        assert [seat.chips for seat in scene.seats] == [0, 200, 0] and "3♠" not in "".join(drawn(scene))
        assert [seat.equity for seat in scene.seats] == pe.equity(
            ["AhAd", "KhKd", "QhQd"], scene.board
        ).equity
        assert result.lines[: len(scene.lines)] == scene.lines
    assert [seat.chips for seat in result.seats] == [150, 300, 0]


def test_a_log_that_does_not_fit_says_so_and_scrolls():
    result = closing_scenes(side_pot_hand(), Narrator(NAMES))[-1]
    assert "more rows: Up scrolls" in "".join(drawn(result)) and "You win 150" in "".join(drawn(result))
    assert "You raise to 50" in "".join(drawn(result, scroll=-99))


@pytest.mark.parametrize(
    ("holes", "board", "verdict"),
    [
        (["QsTd", "Jh6c"], "Kd8c5h3s2d", "You win 20 with king high: the queen kicker beats the jack"),
        (["As9d", "AhTc"], "AdKc5h3s2d", "b wins 20 with a pair of aces: the ten kicker beats the nine"),
        (["9s2d", "8s3c"], "AsKs5s3sJd", "You win 20 with a flush, ace high: the nine beats the eight"),
        (["As4d", "Ah3c"], "AdKcQh2s2d", "b wins 10 with two pair, aces and twos (a split pot)"),
        (["KsKh", "QsQh"], "Ad8c5h3s2d", "You win 20 with a pair of kings"),
    ],
)
def test_a_showdown_names_every_hand_and_what_decided_it(holes, board, verdict):
    state = hand([100, 100], *CHECKED_DOWN, deck=stacked_deck(holes, board, 0))
    lines = [line.text for line in Narrator(NAMES).result(state)]
    for line, hole in zip(lines, holes, strict=False):
        assert pe.describe_strength(pe.evaluate(hole + board)) in line
        assert pe.cards_str(pe.best_five(hole + board)) in line
    assert lines[-1] == verdict


def test_what_is_told_adds_up_to_what_is_paid():
    for seed in range(60):
        config = pe.TableConfig(big_blind_ante=10 * (seed % 2))
        stacks = [8 + seed * (7 + seat) % 90 for seat in range(3)]
        state = play_out(hand(stacks, config=config, deck=pe.shuffled_deck(seed)), seed)
        told = "\n".join(line.text for line in Narrator(NAMES).result(state))
        sums = [
            sum(map(int, re.findall(rf"(?m)^{name} (?:wins?|takes? back) (\d+)", told))) for name in NAMES
        ]
        assert sums == pe.payouts(state)


def test_the_graph_follows_the_total():
    assert line_graph([0, 2, -2], 4, 5) == ["+2 ┤ ╭╮", "   ┤ ││", " 0 ┤─╯│┈", "   ┤  │", "-2 ┤  ╰─"]
    assert line_graph([0, 0, 0], 4, 5) == ["0 ┤────"]


def test_the_round_robins_darkest_cells_get_light_text(tmp_path, monkeypatch):
    figure, texts = pytest.importorskip("matplotlib.figure"), []
    monkeypatch.setattr(figure.Figure, "savefig", lambda self, *_, **__: texts.extend(self.axes[0].texts))
    rates = [[0, 5000, 10], [-5000, 0, 0], [-10, 0, 0]]
    RoundRobin(NAMES, rates, np.ones((3, 3)).tolist(), [], [], [], 100, 1).plot(tmp_path / "x.png")
    assert [text.get_color() for text in texts] == ["white", "black", "white", "black", "black", "black"]


@pytest.mark.parametrize(
    ("options", "places", "cards"),
    [
        ({"variant": "kuhn"}, 0, 2),
        ({"variant": "leduc"}, 1, 3),
        ({"variant": "flop"}, 3, 7),
        ({"spot": {"board": "Ks9d5c2h", "ranges": ("random", "random"), "pot": 200, "stack": 90}}, 5, 9),
    ],
)
def test_the_table_has_the_variants_cards(options, places, cards):
    state = pe.TableOptions(**options).new_hand()
    while not pe.is_terminal(state):
        pe.apply(state, pe.menu(state)[1])
    (scene,) = closing_scenes(state, Narrator(NAMES[:2]))
    table = "".join(drawn(scene)[:14])
    assert (table.count("┌──┐"), len(re.findall("[♣♦♥♠]", table))) == (places, cards)
