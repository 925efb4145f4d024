"""A match loses no finished deal, and counts none twice."""

import dataclasses
import itertools
import json

import numpy as np
import pytest

import poker_env
from poker_env.cli import main
from support import run_python, stay


class Failing:
    """It calls, until its `budget` of decisions is spent."""

    name = "failing"

    def __init__(self, budget=-1, error=ConnectionError, **abilities):
        self.budget, self.error, self.calls = budget, error, itertools.count()
        vars(self).update(abilities)

    def act(self, *seen):
        if 0 <= self.budget <= next(self.calls):
            raise self.error
        return stay(*seen)


class FailingBatch(Failing):
    def act_batch(self, observations, masks):
        if 0 <= self.budget <= 20 * next(self.calls):
            raise self.error
        return np.ones(len(masks), int)


def results_in(history):
    return sorted(repr((hand.players, hand.net)) for hand in poker_env.read_hands(history))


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
        history = {} if "threads" in settings else {"history": tmp_path / f"{name}.phhs"}
        agents = [kind(budget, **abilities), "tight"]
        return poker_env.match(agents, 80, keep_deals=True, **history, **settings, **more)

    with pytest.raises((ConnectionError, KeyboardInterrupt)) as caught:
        play(100, "parts", journal=tmp_path / "j")
    so_far, resumed = caught.value.partial_result, play(-1, "parts", journal=tmp_path / "j")
    whole = play(-1, "whole", seed=so_far.seed)
    assert 0 < so_far.hands < whole.hands and resumed == whole
    assert np.array_equal(resumed.deal_results, whole.deal_results)
    assert play(0, "parts", journal=tmp_path / "j") == whole  # with nothing left to play
    if "threads" not in settings:
        assert results_in(tmp_path / "parts.phhs") == results_in(tmp_path / "whole.phhs")


def test_an_error_keeps_the_deals_that_were_finished_beside_the_one_that_failed():
    with pytest.raises(ConnectionError) as caught:
        poker_env.match([Failing(150, concurrency=64), "tight"], 1000, seed=1, duplicate=False)
    so_far = caught.value.partial_result
    assert 10 < so_far.deals < 127 and "cut off, so short deals may count for too much" in so_far.warning


@pytest.mark.slow
def test_a_killed_match_has_every_finished_deal_on_disk(tmp_path):
    program = f"""if True:
        import os, poker_engine as pe, poker_env
        class Dying:
            name, hands = "call", 0
            def act(self, me, public, legal):
                return pe.Action(pe.Kind.CALL if legal.can_call else pe.Kind.CHECK)
            def end_hand(self, *seen):
                self.hands += 1
                if self.hands == 8:
                    os._exit(9)
        poker_env.match([Dying(), "tight"], 20, seed=1, duplicate=False, journal={str(tmp_path / "j")!r})"""
    assert run_python("-c", program, check=False).returncode == 9
    settings, done = {"seed": 1, "duplicate": False}, []
    with pytest.raises(ConnectionError) as caught:
        poker_env.match([Failing(0, name="call"), "tight"], 20, journal=tmp_path / "j", **settings)
    assert caught.value.partial_result.deals >= 7
    resumed = poker_env.match(["call", "tight"], 20, journal=tmp_path / "j", progress=done.append, **settings)
    assert resumed == poker_env.match(["call", "tight"], 20, **settings) and sum(done) == 20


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
