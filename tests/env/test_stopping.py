"""Matches that are stopped at seeded points, in every way, end as those that never stopped."""

import contextlib
import dataclasses
import itertools
import os
import random
import signal
import sys
import traceback

import numpy as np
import pytest

import poker_env
from stand_ins import Dealer, Slumbot

resource = pytest.importorskip("resource")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*multi-threaded")]
WAYS = "Ctrl-C", "kill -9", "a full disk", "a power cut"


@contextlib.contextmanager
def at_call(number, action=None):
    """Counts the calls and returns that Python makes, and does something at one of them."""
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls) == number and action())
    try:
        yield calls
    finally:
        sys.setprofile(None)


def stop(play, way, call, size):
    """Play in a child, which is stopped at that call, or when a file gets to that size. Returns if it was."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 1, -signal.SIGKILL)
        return status != 0
    status = 2
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if way == "a full disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
            play()
        else:
            with at_call(
                call, lambda: signal.raise_signal(signal.SIGINT if way == "Ctrl-C" else signal.SIGKILL)
            ):
                play()
        status = 0
    except KeyboardInterrupt:
        status = 1
    except Exception as error:
        traceback.print_exc()
        status = 1 if way == "a full disk" and isinstance(error, OSError) else 2
    finally:
        os._exit(status)


def stopped_and_whole(attempt, folder, monkeypatch):
    """The results of a match that is stopped again and again, and of one that is not, with equal histories.

    `attempt(files)` is a context that gives a function to play the match.
    """
    monkeypatch.setattr("poker_env.running.match_history.SECONDS_BETWEEN_SYNCS", 0)
    warm, whole, *parts = (
        {"journal": folder / f"{i}.journal", "history": folder / f"{i}.phhs"} for i in range(5)
    )
    with attempt(warm) as play:
        play()
    with attempt(whole) as play, at_call(-1) as calls:
        expected = play()
    calls, hands, generator, stops = next(calls), whole["history"].read_bytes(), random.Random(1), []
    for files in parts:
        for done, way in enumerate(generator.sample(WAYS, len(WAYS))):
            with attempt(files) as play:
                size = generator.randrange(len(hands) * done // 4, len(hands))
                stops += [way] * stop(play, way, generator.randrange(calls // (1 + done)), size)
            if way == "a power cut" and files["history"].exists():
                os.truncate(files["history"], generator.randint(0, files["history"].stat().st_size))
        with attempt(files) as play:
            yield play(), expected
        assert files["history"].read_bytes() == hands
    assert set(stops) == set(WAYS)


class Mixer:
    """Many of its hands are in play at once, so they do not end in the order of the deals."""

    stateless = True

    def action_probabilities(self, observations, masks):
        return masks * np.linspace(4, 1, masks.shape[1]) ** 3


@pytest.mark.parametrize(
    ("agent", "hands", "options"),
    [("tight", 9000, {}), (Mixer(), 60, {}), (Mixer(), 60, {"episode": "session", "max_hands": 3})],
    ids=["bots", "a policy", "sessions"],
)
def test_a_local_match(agent, hands, options, tmp_path, monkeypatch):
    @contextlib.contextmanager
    def attempt(files):
        yield lambda: poker_env.match([agent, "call"], hands, seed=1, threads=1, **files, **options)

    for result, expected in stopped_and_whole(attempt, tmp_path, monkeypatch):
        assert result == expected


def test_a_match_at_a_dealer_that_starts_over(tmp_path, monkeypatch):
    pytest.importorskip("pyspiel")

    @contextlib.contextmanager
    def attempt(files):
        with Dealer(range(16)) as dealer:
            yield lambda: poker_env.play_acpc("random", *dealer.address, seed=1, aivat=True, **files)

    for result, expected in stopped_and_whole(attempt, tmp_path, monkeypatch):
        assert result == dataclasses.replace(expected, resumed=result.resumed, started=result.started)


def test_a_match_against_a_slumbot_that_deals_the_dropped_hand_again(tmp_path, monkeypatch):
    pytest.importorskip("pyspiel")

    @contextlib.contextmanager
    def attempt(files):
        with Slumbot() as server:
            lines = files["journal"].read_text().splitlines() if files["journal"].exists() else []
            server.dealt = sum(line.startswith('{"finished"') for line in lines)
            yield lambda: poker_env.play_slumbot("call", server.url, 12, seed=1, **files)

    for result, expected in stopped_and_whole(attempt, tmp_path, monkeypatch):
        differing = {name: getattr(result, name) for name in ("resumed", "started", "dropped")}
        assert result == dataclasses.replace(expected, **differing)
