"""What several test files share."""

import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import poker_engine as pe
from poker_engine.rules.records import hand_dtype

ROOT = Path(__file__).parent.parent
FOLD, CHECK, CALL = (pe.Action(kind) for kind in (pe.Kind.FOLD, pe.Kind.CHECK, pe.Kind.CALL))


def unavailable(reason):
    """Skip a test that needs something from outside. In CI, where it must be at hand, fail."""
    (pytest.fail if os.environ.get("POKER_ENV_NO_SKIPS") else pytest.skip)(reason)


def real_hands(name):
    """Other people's data, which is kept outside the repository."""
    path = Path(os.environ.get("POKER_ENV_HANDS", ROOT.parent / "shared" / "hands")) / name
    if not path.exists():
        unavailable(f"the real hands are not in the repository: set POKER_ENV_HANDS to a folder with {name}")
    return path


def raise_to(total):
    return pe.Action(pe.Kind.RAISE, total)


def action(text):
    kind, _, total = text.partition(" ")
    return pe.Action(pe.Kind[kind.upper()], int(total or 0))


def stacked_deck(holes, board, button):
    """A deck that deals these cards. A seat that is out has "" for its cards."""
    order = holes[button + 1 :] + holes[: button + 1]
    cards = pe.parse_cards("".join(order) + board)
    return cards + [card for card in range(52) if card not in cards]


def hand(stacks, *actions, button=0, config=None, deck=None, **more):
    deck = pe.shuffled_deck(1) if deck is None else deck
    state = pe.new_hand(config or pe.TableConfig(), stacks, button, deck, **more)
    for text in actions:
        pe.apply(state, action(text))
    return state


def final_stacks(state):
    return [behind + paid for behind, paid in zip(state.stacks, pe.payouts(state), strict=True)]


def random_action(legal, rng):
    """Mostly calls and small raises, so that hands get far enough to be interesting."""
    roll = rng.random()
    if roll < 0.12:
        return FOLD
    if roll < 0.65 or not legal.can_raise:
        return CALL if legal.can_call else CHECK
    low, high = legal.min_raise_to, legal.max_raise_to
    return raise_to(rng.choice([low, low, high, rng.randint(low, high)]))


def play_out(state, seed, after_each=lambda state: None):
    rng = random.Random(seed)
    while not pe.is_terminal(state):
        pe.apply(state, random_action(pe.legal_actions(state), rng))
        after_each(state)
    return state


@st.composite
def new_hands(draw):
    big_blind = draw(st.integers(1, 20))
    antes = st.sampled_from([0, 0, 1, 3, 10])
    config = pe.TableConfig(draw(st.integers(0, big_blind)), big_blind, draw(antes), draw(antes))
    chips = st.one_of(st.integers(0, 40), st.integers(1, 400), st.just(10**12))
    stacks = draw(st.lists(chips, min_size=2, max_size=10).filter(lambda s: sum(map(bool, s)) >= 2))
    button = draw(st.sampled_from([seat for seat, stack in enumerate(stacks) if stack]))
    return pe.new_hand(config, stacks, button, pe.shuffled_deck(draw(st.integers(0, 2**64 - 1))))


def sample_masked(masks, rng):
    return np.argmax(rng.random(masks.shape) * masks, axis=-1)


def run_python(*arguments, env=None, check=True, **settings):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=600,
        **settings,
    )
    assert done.returncode == 0 or not check, done.stdout[-3000:] + done.stderr[-3000:]
    return done


class Caller:
    """A user's agent that knows nothing but the protocol."""

    def __init__(self):
        self.seen = []

    def act(self, player_data, simulation_data, legal_actions):
        self.seen.append((player_data, simulation_data))
        return CALL if legal_actions.can_call else CHECK


def record_of(state):
    """A state's record, through which it can be changed."""
    return np.frombuffer(state._record, hand_dtype(state.num_seats, len(state.history)))[0]


def _add(field, amount, *seat):
    def corrupt(record):
        if seat:
            record["seats"][field][seat] += amount
        else:
            record[field] += amount

    return corrupt


#: For each invariant, a way to break it in a hand's record.
CORRUPTIONS = {
    "no_negative_stacks": _add("bet", -(10**6), 0),
    "chip_conservation": _add("stack", 1, 0),
    "pot_correctness": _add("pot", 1),
    "no_negative_bets": _add("min_raise", -(10**6)),
    "all_in_status": lambda record: record.__setitem__("active", 0),
    "replay": _add("min_raise", 1),
}


SPOT = pe.Spot(board="Ks9d5c2h", ranges=("QQ+, AKs:0.5, 76s", "random"), pot=201, stack=900)
#: One table of each kind, for the properties that all of them share.
TABLES = {
    "heads-up": {},
    "six with antes": {"num_players": 6, "ante": 1, "big_blind_ante": 10, "stack_range": (30, 600)},
    "straddled": {"num_players": 3, "straddle": 20},
    "long hands": {"num_players": 3, "bet_sizes": (0.001,), "stack": 10**6},
    "push/fold": {"push_fold": True, "stack": 100},
    "spot": {"spot": SPOT},
    "limit": {"variant": "limit", "num_players": 4, "stack_range": (25, 300)},
    "flop": {"variant": "flop"},
    "leduc": {"variant": "leduc"},
    "kuhn": {"variant": "kuhn"},
}
every_table = pytest.mark.parametrize("options", TABLES.values(), ids=TABLES)


def slow_action(masks, rng):
    """A random unmasked action that is seldom a fold or the largest raise, so that hands go on."""
    liking = rng.random(masks.shape) * masks
    liking[..., 0] *= 0.3
    liking[..., 3:] *= 0.6
    return liking.argmax(axis=-1)


NOTES = {}  # for an agent that keeps its memory in another module


class Python:
    """A user's agent whose `act` is any function of the three views."""

    def __init__(self, act):
        self.act = act


def stay(player_data, simulation_data, legal_actions):
    return CALL if legal_actions.can_call else CHECK


def check_or_fold(legal_actions):
    return CHECK if legal_actions.can_check else FOLD


def jam(legal_actions):
    return (
        raise_to(legal_actions.max_raise_to) if legal_actions.can_raise else stay(None, None, legal_actions)
    )
