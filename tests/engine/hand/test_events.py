import pickle
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import poker_engine as pe
from support import CALL, CORRUPTIONS, hand, new_hands, play_out, record_of


@given(new_hands(), st.integers(0, 10**6))
def test_every_prefix_of_the_events_gives_the_state_at_that_point(state, seed):
    along = [state.copy()]
    play_out(state, seed, lambda state: along.append(state.copy()))
    log = pe.events(state)
    opening = sum(isinstance(event, pe.Started | pe.Posted | pe.Dealt) for event in log)
    for length in range(1, len(log) + 1):
        replayed = pe.replay(log[:length])
        if length < opening:
            assert pe.events(replayed) == log[:length] and not pe.is_terminal(replayed)
        else:
            actions = sum(isinstance(event, pe.Acted) for event in log[:length])
            assert replayed.to_bytes() == along[actions].to_bytes()


def test_the_events_of_an_all_in():
    log = pe.events(hand([100, 60], "raise 100", "call"))
    names = "Started " + "Posted " * 2 + "Dealt " * 2 + "Acted " * 2 + "StreetDealt " * 3 + "PotAwarded " * 2
    assert [type(event).__name__ for event in log] == [*names.split(), "Ended"]
    assert log[6] == pe.Acted(1, pe.Kind.CALL, 50, pe.Street.PREFLOP)
    assert log[-2] == pe.PotAwarded(1, 40, (0,), (40,))


@pytest.mark.parametrize(
    ("number", "change", "cause"),
    [
        (1, {"seat": 7}, "seat"),
        (3, {"cards": (0, 0)}, "duplicate"),
        (4, {"seat": 1}, "once"),
        (5, {"seat": 1}, "seat 0's turn"),
        (5, {"amount": 11}, "legal actions"),
        (6, {"amount": 49}, "costs 50"),
        (7, {"cards": (0, 1, 2)}, "street"),
        (12, {"payouts": (80, 80)}, "did not end"),
    ],
)
def test_an_event_that_does_not_fit_is_refused(number, change, cause):
    log = pe.events(hand([100, 60], "raise 100", "call"))
    log[number] = replace(log[number], **change)
    with pytest.raises(ValueError, match=f"event {number}, .*{cause}"):
        pe.replay(log)


@pytest.mark.parametrize("name", CORRUPTIONS)
@pytest.mark.parametrize("when", ["before", "during"])
def test_checked_mode_rejects_logs_and_recovers(name, when, caplog, monkeypatch):
    state = pickle.loads(pickle.dumps(hand([100] * 3, "raise 30", check_invariants=True)))
    good, play = state.copy(), pe.State._play

    def faulty(state, action):
        play(state, action)
        CORRUPTIONS[name](record_of(state))

    if when == "before":
        CORRUPTIONS[name](record_of(state))
    else:
        monkeypatch.setattr(pe.State, "_play", faulty)
    with pytest.raises(pe.InvariantError, match=name) as raised:
        pe.apply(state, CALL)
    assert name in raised.value.invariants and name in caplog.text
    assert state == good
    monkeypatch.undo()
    pe.apply(state, CALL)
    assert state == hand([100] * 3, "raise 30", "call")


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_each_check_finds_its_own_fault(name):
    state = hand([100] * 3, "raise 30")
    CORRUPTIONS[name](record_of(state))
    for check in (pe.check_all_invariants, getattr(pe, f"check_{name}", pe.check_all_invariants)):
        with pytest.raises(pe.InvariantError, match=name):
            check(state)


def test_payouts_must_sum_to_the_pot():
    state = hand([100, 100], "fold")
    state._seats["payout"][1] += 1
    pe.check_chip_conservation(state)
    with pytest.raises(pe.InvariantError, match="pot_correctness"):
        pe.check_pot_correctness(state)
