"""A match loses no finished deal, and counts none twice."""

import dataclasses
import functools
import itertools
import json
import re

import numpy as np
import pytest

import poker_env
from poker_agents import Pool, Search
from poker_engine import Action, Kind
from poker_env.cli import main
from support import stay


class Failing:
    """It calls, until its `budget` of decisions is spent."""

    name = "failing"

    def __init__(self, budget=-1, error=ConnectionError, **abilities):
        self.budget, self.error, self.calls = budget, error, itertools.count()
        vars(self).update(abilities)

    def __fingerprint__(self):
        return {}

    def act(self, *seen):
        if 0 <= self.budget <= next(self.calls):
            raise self.error
        return stay(*seen)


class FailingBatch(Failing):
    def act_batch(self, observations, masks):
        if 0 <= self.budget <= 20 * next(self.calls):
            raise self.error
        return np.ones(len(masks), int)


class Counting:
    def __init__(self, share):
        self.share, self.decisions = share, 0

    def act(self, me, public, legal):
        self.decisions += 1
        return Action(Kind.CHECK if legal.can_check else Kind.FOLD)


@pytest.mark.parametrize(
    ("kind", "abilities", "settings"),
    [
        (Failing, {}, {}),
        (Failing, {"error": KeyboardInterrupt}, {"duplicate": True}),
        (Failing, {"concurrency": 8}, {}),
        (Failing, {"stateless": True}, {"threads": 2}),
        (Failing, {"concurrency": 3}, {"episode": "session", "max_hands": 3}),
        (FailingBatch, {"stateless": True}, {}),
    ],
)
def test_a_match_that_carries_on_gives_the_result_of_one_that_never_stopped(
    kind, abilities, settings, tmp_path
):
    def play(budget, name, **more):
        history = {"history": tmp_path / f"{name}.phhs"}
        agents = [kind(budget, **abilities), "tight"]
        return poker_env.match(agents, 80, keep_deals=True, **history, **settings, **more)

    with pytest.raises((ConnectionError, KeyboardInterrupt)) as caught:
        play(100, "parts", journal=tmp_path / "j")
    so_far = caught.value.partial_result
    assert len(list(poker_env.read_hands(tmp_path / "parts.phhs"))) == so_far.hands
    resumed = play(-1, "parts", journal=tmp_path / "j")
    whole = play(-1, "whole", seed=so_far.seed)
    assert 0 < so_far.hands < whole.hands and resumed == whole
    assert np.array_equal(resumed.deal_results, whole.deal_results)
    assert play(0, "parts", journal=tmp_path / "j") == whole  # with nothing left to play
    assert (tmp_path / "parts.phhs").read_bytes() == (tmp_path / "whole.phhs").read_bytes()


def test_an_error_keeps_the_deals_that_were_finished_beside_the_one_that_failed():
    with pytest.raises(ConnectionError) as caught:
        poker_env.match([Failing(150, concurrency=64), "tight"], 1000, seed=1, duplicate=False)
    so_far = caught.value.partial_result
    assert 10 < so_far.deals < 127 and "cut off, so short deals may count for too much" in so_far.warning


@pytest.fixture
def finished(tmp_path):
    """A match's call, its history's path, and what that holds after another match's hands and its own."""
    path = tmp_path / "h.phhs"
    poker_env.simulate(["call", "fold"], 1, seed=1, history=path)
    start = path.stat().st_size
    play = functools.partial(
        poker_env.match, ["tight", "fold"], 4, seed=1, journal=tmp_path / "j", history=path
    )
    play()
    return play, path, path.read_bytes(), start


def test_a_history_that_was_cut_anywhere_is_filled_in_from_the_journal(finished):
    play, path, whole, start = finished
    ends = [found.start() + step for found in re.finditer(rb"\[[345]\]\n", whole) for step in range(-2, 6)]
    for size in [start, *ends, *range(start + 3, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:size] + bytes(size % 2 * 9))  # a power cut may leave zeros
        play()
        assert path.read_bytes() == whole


def test_filling_in_a_history_keeps_other_hands_and_repeats_none(finished):
    play, path, whole, _ = finished
    path.write_bytes(whole[: whole.index(b"\n[4]")].replace(b"\n", b"\r\n"))  # as an editor may save it
    poker_env.simulate(["call", "call"], 1, seed=1, history=path)
    play(), play()
    assert ["tight" in hand.players for hand in poker_env.read_hands(path)] == [0, 1, 1, 0, 1, 1]


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (Pool(["maniac", "fold"], [1, 0]), Pool(["maniac", "fold"], [0, 1]), r"weights\[0\] was 1.0"),
        (Search(river_iterations=1), Search(river_iterations=2), "river_iterations was 1, and is now 2"),
        (Counting(1), Counting(2), "share was 1, and is now 2"),
    ],
)
def test_the_journal_of_another_agent_of_the_same_name_is_refused(first, second, cause, tmp_path):
    poker_env.match([first, "fold"], 4, seed=1, journal=(path := tmp_path / "j"), push_fold=True)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"another agent.*{cause}"):
        poker_env.match([second, "fold"], 4, seed=1, journal=path, push_fold=True)
    assert path.read_bytes() == before


def test_a_replaced_file_is_another_agent_unless_the_user_vouches_for_it(tmp_path):
    def play(iterations):
        poker_env.solve(variant="kuhn", iterations=iterations).save(tmp_path / "a")
        return poker_env.match([tmp_path / "a", "call"], 4, seed=1, variant="kuhn", journal=tmp_path / "j")

    first = play(1)
    with pytest.raises(ValueError, match=r"another agent.*file was"):
        play(2)
    (tmp_path / "j").write_text(re.sub(r'\{"fingerprint".*\n', "", (tmp_path / "j").read_text()))
    assert play(2) == first


def test_a_round_robins_journal_knows_its_agents_by_what_they_were_before_they_played(tmp_path):
    def play(*agents):
        return poker_env.round_robin([*agents, "call", "fold"], 4, seed=1, journal=tmp_path)

    first = play(agent := Counting(1), "trained(trim=0.4)")
    assert (
        agent.decisions
        and play(agent, "trained(trim=0.4)") == play(Counting(1), "trained(trim=0.4)") == first
    )
    with pytest.raises(ValueError, match=r"trim was 0\.4, and is now 0\.0"):
        play(agent, "trained(trim=0)")


def test_a_journal_takes_more_hands_and_keeps_the_failures(tmp_path):
    class Mumbling(Failing):
        failures = 0

        def act(self, *seen):
            self.failures += 1
            return stay(*seen)

    poker_env.match([Mumbling(), "call"], 4, seed=1, journal=tmp_path / "j")
    longer = poker_env.match([Mumbling(), "call"], 10, seed=1, journal=tmp_path / "j")
    assert longer == poker_env.match([Mumbling(), "call"], 10, seed=1) and longer.failures == [40, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"agents": ["tight", "fold"]}, "names"),
        ({"seed": 2}, "seed"),
        ({"stack": 500}, "stack"),
        ({"all_in_ev": False}, "all_in_ev"),
        ({"hands": 50}, "more hands than were asked for"),
    ],
)
def test_the_journal_of_another_match_is_refused_and_left_alone(change, cause, tmp_path):
    settings = {"agents": ["tight", "call"], "hands": 100, "seed": 1, "journal": tmp_path / "j"}
    poker_env.match(**settings)
    before = (tmp_path / "j").read_bytes()
    with pytest.raises(ValueError, match=cause) as caught:
        poker_env.match(**settings | change)
    assert (tmp_path / "j").read_bytes() == before and not vars(caught.value).get("partial_result")


@pytest.mark.parametrize(("first", "second"), [({"rake": 0.05}, {}), ({}, {"rake": 0.05})])
def test_an_option_that_only_one_side_gives_makes_another_match(first, second, tmp_path):
    poker_env.match(["tight", "call"], 4, journal=tmp_path / "j", **first)
    with pytest.raises(ValueError, match="whose rake is"):
        poker_env.match(["tight", "call"], 4, journal=tmp_path / "j", **second)


def test_a_journal_with_a_deal_twice_is_refused(tmp_path):
    poker_env.match(["tight", "call"], 100, journal=(path := tmp_path / "j"))
    path.write_text(path.read_text() + path.read_text().splitlines()[-1])
    with pytest.raises(ValueError, match="damaged entry: a deal is there twice"):
        poker_env.match(["tight", "call"], 200, journal=path)


def test_the_same_command_carries_on_with_the_seed_that_it_drew(tmp_path, capsys):
    results = []
    for hands in ("100", "300"):
        assert (
            main(["match", "tight", "call", "--hands", hands, "--journal", str(tmp_path / "j"), "--json"])
            == 0
        )
        results.append(json.loads(capsys.readouterr().out))
    assert results[1] == dataclasses.asdict(poker_env.match(["tight", "call"], 300, seed=results[0]["seed"]))
    assert main(["match", "tight", "--lbr", "--journal", str(tmp_path / "j")]) == 2
    assert "--journal does not apply to --lbr" in capsys.readouterr().err
