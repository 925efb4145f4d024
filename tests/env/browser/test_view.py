"""`view` and `poker view`: what a page holds, and what is refused."""

import json
import zipfile
from decimal import Decimal

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from browsing import data_in
from poker_env.browser.explorer import Explorer
from support import ROOT, hand, real_hands, stacked_deck


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    path = tmp_path_factory.mktemp("hands") / "hands.phhs"
    poker_env.simulate(["tight", "call", "random"], 30, seed=1, history=path)
    return path


@pytest.fixture(scope="module")
def leduc():
    return poker_env.solve(variant="leduc", iterations=30)


def last_seats(listed):
    first, *later = json.loads(listed["play"])["steps"]
    for step in later:
        for seat, changes in step["seats"].items():
            first["seats"][int(seat)] |= changes
    return first["seats"]


def assert_shows_each_hand_as_it_is_read(path):
    hands = [each for each in poker_env.read_hands(path) if each.state and not each.error][:150]
    for read, listed in zip(hands, data_in(poker_env.view(hands).html)["hands"], strict=True):
        seats = last_seats(listed)
        shown = {card for seat in seats for card in seat["cards"]} | set(listed["board"])
        assert set(pe.parse_cards(" ".join(shown))) <= read.known_cards
        assert [seat["chips"] == "?" for seat in seats] == [
            s in read.unknown_stacks for s in range(len(seats))
        ]
        if read.finishing_stacks:
            assert [Decimal(seat["chips"].replace(",", "")) for seat in seats] == read.finishing_stacks


def test_a_sites_hands_end_as_they_are_read_and_show_no_card_that_the_file_lacks():
    assert_shows_each_hand_as_it_is_read(ROOT / "tests/data/sites")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sites", "wild", "pokerstars-tournament.phhs"])
def test_real_hands_end_as_they_are_read(name):
    assert_shows_each_hand_as_it_is_read(real_hands(name))


def test_worst_keeps_a_players_largest_losses(poker, history, tmp_path):
    hands = list(poker_env.read_hands(history))
    name = hands[0].players[0]
    poker("view", history, "--player", name, "--worst", 3, "--out", tmp_path / "page.html")
    data = data_in((tmp_path / "page.html").read_text("utf-8"))
    losses = sorted(hands, key=lambda each: each.net[each.players.index(name)])[:3]
    assert [each["name"] for each in data["hands"]] == [each.name for each in losses]
    assert (data["player"], data["order"]) == (name, "Largest loss")


def test_with_an_agent_the_worst_hands_are_those_whose_decisions_cost_most():
    deck, coolers = (stacked_deck(["KsKh", theirs], "KcAd2h7c9d", 0) for theirs in ("QsQh", "AsAh"))
    to_the_river = "raise 20", "call", *["check"] * 4, "raise 20"
    folds_a_set = hand([100, 100], *to_the_river, "fold", deck=deck)
    loses_more = hand([100, 100], *to_the_river, "raise 80", "call", deck=coolers)
    for agent, name in ((None, "1"), ("trained", "2")):
        (listed,) = data_in(
            poker_env.view([loses_more, folds_a_set], agent, player="player_0", worst=1).html
        )["hands"]
        assert listed["name"] == name
    cost = poker_env.grade(hand([100, 100], *to_the_river, deck=deck)).cost(pe.Action(pe.Kind.FOLD))
    assert cost > 4 and json.loads(listed["play"])["decisions"]["7"]["facts"]["Cost"] == f"{cost:.2f} bb"


def test_an_agents_range_narrows_as_ranges_says():
    state = hand([1000, 1000], "raise 25", "call", "check", "raise 30", "call")
    data = data_in(poker_env.view(state, "trained").html)
    decision = json.loads(data["hands"][0]["play"])["decisions"]["4"]
    before = hand([1000, 1000], "raise 25", "call", "check", "raise 30")
    held, strategy = poker_env.ranges("trained", before)[1], poker_env.strategy("trained", before)
    assert [action["chance"] for action in decision["range"][:2]] == pytest.approx(
        held @ strategy[:, :2], abs=1e-4
    )
    assert decision["own"][decision["played"]]["name"] == "call"
    suited = pe.range_weights("76s") * held
    cell = json.loads(data["grids"][decision["cells"]])[data["labels"]["no-limit"].index("76s")]
    assert cell[1:3] == pytest.approx(100 * suited @ strategy[:, :2] / suited.sum(), abs=0.5)


def test_an_agent_that_states_no_strategy_is_asked_only_about_the_cards_that_were_held():
    class Folder:
        def act(self, own, public, legal):
            asked.append(own.hole_cards)
            return pe.Action(pe.Kind.FOLD)

    asked, state = [], hand([100, 100], "call")
    (decision,) = json.loads(data_in(poker_env.view(state, Folder()).html)["hands"][0]["play"])[
        "decisions"
    ].values()
    assert [action["chance"] for action in decision["own"]] == [1, 0] and "cells" not in decision
    assert list(map(sorted, asked)) == [sorted(state.hole(0))] * 16


def test_bad_hands_are_counted_and_the_rest_are_shown(poker, history, tmp_path):
    path = tmp_path / "damaged.phhs"
    path.write_text(history.read_text().replace("d dh p1", "d dh p9", 1))
    out = poker("view", path, "--out", tmp_path / "page.html")
    data = data_in((tmp_path / "page.html").read_text("utf-8"))
    assert data["notes"][0] in out and len(data["hands"]) == 29
    assert "1 bad hand. The first is hand 1:" in data["notes"][0]


def test_bad_input_gets_a_clear_error_and_no_page(poker, history, leduc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("poker_env.browser.choosing.MOST_HANDS", 20)
    leduc.save("leduc.safetensors")
    (tmp_path / "cut.safetensors").write_bytes((tmp_path / "leduc.safetensors").read_bytes()[:-9])
    (tmp_path / "empty.txt").write_text("nothing")
    for arguments, said in (
        ([history], "at most 20 hands"),
        ([history, "--worst", 21], "1 to 20"),
        ([history, "--player", "nobody"], "no hand has 'nobody'"),
        ([history, "--worst", 1, "--agent", "leduc.safetensors"], "plays none of these hands"),
        ([history, "--port", 1], "no --port"),
        (["empty.txt"], "holds no hands"),
        (["missing.phhs"], "missing.phhs"),
        (["cut.safetensors"], "cut.safetensors"),
        (["leduc.safetensors", "--agent", "call"], "viewed alone"),
    ):
        assert said in poker("view", *arguments, "--out", "page.html", status=2)
    assert not (tmp_path / "page.html").exists()
    assert "hand history" in poker("view", history, "--out", history, status=2)
    with pytest.raises(TypeError, match="got int"):
        poker_env.view([3])


def test_every_path_of_a_solution_leads_to_its_node(leduc):
    explorer, paths, ends = Explorer(leduc.at(), ""), [""], 0
    for path in paths:
        data = explorer.node({"path": path})
        paths += data["ribbon"][-1].get("cards", [])[:1] or [a["path"] for a in data["ribbon"][-1]["actions"]]
        if "players" in data:
            words = [word.replace("-", " ") for word in path.split("/") if word]
            node = leduc.at([word for word in words if word not in data["board"]], "".join(data["board"]))
            assert [p["value"] for p in data["players"]] == pytest.approx(
                (node.weights * node.values).sum(1), abs=1e-4
            )
            ends += data["player"] is None
    assert ends == 4 + 5 * 9
    assert "no 'Ah' after check/check" in explorer.node({"path": "check/check/Ah"})["problem"]


def test_a_nodes_file_has_its_street_and_a_served_page_has_no_node(leduc):
    nodes = data_in(poker_env.view(leduc.at("check")).html)["nodes"]
    assert "bet-2/fold" in nodes and not any(node["board"] for node in nodes.values())
    assert data_in(Explorer(leduc.at(), "").page(served=True).html)["nodes"] is None


def test_a_depth_limit_ends_the_line():
    spot, zeros = (
        pe.Spot("Ks9d5c2h", ("AA, KK", "QQ, AK"), 200, 300),
        lambda leaves: np.zeros(leaves.ranges.shape),
    )
    limited = poker_env.solve(spot=spot, tree=pe.BetTree(), until="river", leaf_values=zeros, iterations=3)
    assert "depth limit" in Explorer(limited.at(), "").node({"path": "check/check/3d"})["notes"][0]


def test_a_solve_from_mid_street_to_before_the_deal_is_explored():
    state = hand([300] * 3, "call", "fold", "check", "check", "raise 10")
    ranges = np.ones((3, 1326))
    solution = poker_env.solve(
        state=state,
        ranges=ranges,
        tree=pe.BetTree(),
        until="turn",
        deal=False,
        leaf_values="trained",
        iterations=3,
    )
    nodes = data_in(poker_env.view(solution).html)["nodes"]
    assert nodes[""]["pot"] == "35" and len(nodes["call"]["board"]) == 3
    assert "depth limit" in nodes["call"]["notes"][0]


@pytest.mark.slow
def test_the_wheel_carries_the_pages_files(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    wheel = pytest.importorskip("hatchling.build").build_wheel(str(tmp_path))
    files = {file.relative_to(ROOT).as_posix() for file in (ROOT / "poker_env/browser/static").iterdir()}
    assert len(files) > 10 and files <= set(zipfile.ZipFile(tmp_path / wheel).namelist())
