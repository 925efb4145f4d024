"""`State`, `Hands` and the envs are three views of the same trees."""

import copy
import pickle

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import CALL, CHECK, FOLD, SPOT, every_table, hand, raise_to, run_python, slow_action


def menu_of(state, table):
    return pe.menu(state, table.bet_sizes, push_fold=table.push_fold)


def states_of(hands):
    return [hands.state(row) for row in range(len(hands))]


def random_tree(options, depth=32, width=8):
    """Each level of a tree that is cut back to `width` unfinished rows before it is expanded."""
    hands, rng = pe.Hands.deal(width, seed=1, **options), np.random.default_rng(0)
    for _ in range(depth):
        children, parents, actions = hands.expand()
        yield hands, children, parents, actions
        if children.done.all():
            return
        hands = children[rng.permutation(np.flatnonzero(~children.done))[:width]]


@every_table
def test_expand_gives_the_children_of_each_state(options):
    for hands, children, parents, actions in random_tree(options):
        table, before = hands.options, states_of(hands)
        wanted = [(row, index) for row, state in enumerate(before) for index in menu_of(state, table)]
        assert list(zip(parents.tolist(), actions.tolist(), strict=True)) == wanted
        assert np.argwhere(hands.action_mask()).tolist() == list(map(list, wanted))
        observations, keys, rewards = children.observation(), children.info_keys(), children.rewards
        for row, (parent, index) in enumerate(wanted):
            child = before[parent].child(menu_of(before[parent], table)[index])
            assert child == children.state(row) and child.to_act == children.seat[row]
            if pe.is_terminal(child):
                net = np.subtract(pe.payouts(child), child.committed) / table.big_blind
                assert np.array_equal(rewards[row], net) and not observations[row].any() and not keys[row]
            else:
                assert np.array_equal(observations[row], pe.observe(child)) and not rewards[row].any()
                assert keys[row] == pe.info_key(child)
        assert states_of(hands) == before
        applied = hands[parents]
        applied.apply(actions)
        assert (
            states_of(applied)
            == states_of(children)
            == states_of(pe.Hands.of(states_of(children), **options))
        )
        assert pe.replay(pe.events(children.state(-1))) == children.state(-1)


@every_table
def test_the_envs_play_the_same_trees(options):
    batch, rng = poker_env.BatchEnv(6, seed=1, **options), np.random.default_rng(0)
    step, env = batch.reset(), poker_env.env(**options)
    assert states_of(batch.hands()) == states_of(pe.Hands.deal(6, seed=1, **options))
    for _ in range(40):
        hands, actions = batch.hands(), slow_action(step.action_mask, rng)
        assert np.array_equal(hands.observation(), step.observation)
        assert np.array_equal(hands.action_mask(), step.action_mask)
        env.reset(options={"state": hands.state(0)})
        assert np.array_equal(env.last()[0]["observation"], step.observation[0])
        hands.apply(actions)
        step = batch.step(actions)
        env.step(actions[0])
        assert np.array_equal(hands.done, step.done) and np.allclose(hands.rewards, step.rewards)
        assert env.hand == hands.state(0) and list(env.rewards.values()) == hands.rewards[0].tolist()


@every_table
def test_keys_and_observations_never_depend_on_a_hidden_card(options):
    changed = False
    for hands, *_ in random_tree(options, depth=12):
        others = hands[:].resample(5)
        changed |= states_of(others) != states_of(hands)
        assert np.array_equal(others.info_keys(), hands.info_keys())
        assert np.array_equal(others.observation(), hands.observation())
        assert states_of(others[:].resample(6)) == states_of(hands[:].resample(6))
        for state in states_of(others):
            pe.check_all_invariants(state)
            seat = (state.to_act + 1) % state.num_seats
            twin = pe.resample(state, seat, 3)
            assert pe.info_key(twin, seat=seat) == pe.info_key(state, seat=seat)
            assert np.array_equal(pe.observe(twin, seat=seat), pe.observe(state, seat=seat))
    assert changed


def dealt(holes, board, *actions, button=0, stacks=(1000, 1000)):
    return hand(list(stacks), *actions, button=button, deck=pe.make_deck(holes, board, button, seed=1))


def test_a_key_tells_apart_all_that_the_seat_has_seen_and_nothing_else():
    line = "call", "check", "check", "check"
    base = pe.info_key(dealt([None, "AsAh"], "Kc7d2h3s", *line))
    assert base == pe.info_key(dealt(["2c2d", "AhAs"], "2h7dKc3s4s", *line))
    assert base == pe.info_key(dealt(["AsAh", None], "Kc7d2h3s", *line, button=1))
    different = [
        dealt([None, "AsAd"], "Kc7d2h3s", *line),
        dealt([None, "AsAh"], "Kc7d3s2h", *line),
        dealt([None, "AsAh"], "Kc7d2h3s", *line, stacks=(999, 1000)),
        dealt([None, "AsAh"], "Kc7d2h3s", "raise 30", "call", "check", "check"),
        dealt([None, "AsAh"], "Kc7d2h3s", "call", "raise 30", "call", "check", "check"),
        dealt([None, "AsAh"], "Kc7d2h3s", "call", "check", "raise 20", "call"),
    ]
    assert len({base, *map(pe.info_key, different)}) == 7


def test_a_key_remembers_actions_that_the_ring_has_dropped():
    later = [f"raise {total}" for total in range(100, 3100, 100)]
    one, other = (hand([10**6] * 2, f"raise {first}", *later) for first in (20, 30))
    assert np.array_equal(pe.observe(one), pe.observe(other)) and pe.info_key(one) != pe.info_key(other)


def test_a_key_at_a_showdown_includes_the_cards_shown():
    one, other = (dealt(["AsAh", cards], "Kc7d2h3s4s", "raise 1000", "call") for cards in ("9c9d", "8c8d"))
    assert pe.info_key(one, seat=0) != pe.info_key(other, seat=0)
    with pytest.raises(ValueError, match="seat="):
        pe.info_key(one)


@pytest.mark.slow
def test_keys_are_the_same_in_another_process():
    code = "import poker_engine as pe; print(pe.Hands.deal(3, seed=1).info_keys().tolist())"
    assert run_python("-c", code).stdout == f"{pe.Hands.deal(3, seed=1).info_keys().tolist()}\n"


def test_the_menu_of_a_state():
    state = hand([1000, 1000])
    assert pe.menu(state, (0.5, 1.0)) == {
        0: FOLD,
        1: CALL,
        2: raise_to(20),
        3: raise_to(30),
        4: raise_to(1000),
    }
    assert list(pe.menu(state)) == [0, 1, 2, 4, 5, 6, 7, 8] and pe.menu(state.child(CALL))[1] == CHECK
    pe.menu(state).clear()
    assert pe.menu(state) and pe.menu(state.child(FOLD)) == {}
    with pytest.raises(ValueError, match="bet_sizes"):
        pe.menu(state, [-1])
    with pytest.raises(ValueError, match="cannot check"):
        state.child(CHECK)
    assert state == hand([1000, 1000])


def test_make_deck_deals_the_cards_given():
    for button in range(3):
        state = dealt(
            ["AsAh", None, "2c3c"], "Kc7d2h", "call", "call", "check", button=button, stacks=[50] * 3
        )
        assert [pe.cards_str(cards) for cards in (state.hole(0), state.hole(2), state.board)] == [
            "As Ah",
            "2c 3c",
            "Kc 7d 2h",
        ]
    assert dealt(["AsAh", "", "2c3c"], "", stacks=(50, 0, 50)).hole(2) == pe.parse_cards("2c3c")
    assert len({pe.make_deck([None, "AsAh"], seed=seed)[2] for seed in range(20)}) > 10
    assert pe.cards_str(pe.make_deck(["Ks", "Js"], variant="kuhn")) == "Js Ks Qs"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["AsAh", "AsKd"],), "duplicate card As"),
        ((["AsAh", None], "As2c3c"), "duplicate card As"),
        ((["As", None],), "2 hole cards"),
        (([None],), "number of seats"),
        (([None, None], "2c3c4c5c6c7c"), "board cards"),
        (([None, None], "", 2), "button"),
    ],
)
def test_make_deck_refuses_bad_cards(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pe.make_deck(*arguments)


def test_rows_are_copies():
    hands = pe.Hands.deal(4, seed=1)
    before, twice = states_of(hands), hands[[2, 2, -1]]
    twice.apply([0, 1, 1])
    assert twice.done.tolist() == [True, False, False] and states_of(hands) == before
    twice.apply([99, 1, 1])
    assert twice.state(0) == before[2].child(FOLD)
    assert states_of(hands[np.array([True, False, False, True])]) == states_of(hands[::3]) == before[::3]
    for twin in (copy.copy(hands), copy.deepcopy(hands), pickle.loads(pickle.dumps(hands))):
        twin.apply([0] * 4)
    assert states_of(hands) == before
    none = hands[[]]
    none.apply([])
    assert (
        len(none.expand()[0]) == 0 and none.observation().shape == (0, 189) and none.rewards.shape == (0, 2)
    )


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda hands: hands[[0, 2]], "row 2 is out of range"),
        (lambda hands: hands[np.array([2**63], np.uint64)], "out of range"),
        (lambda hands: hands[[True]], "shape"),
        (lambda hands: hands[[0.5]], "integers"),
        (lambda hands: hands.state(2), "out of range"),
        (lambda hands: hands.apply([1, 9]), "outside the action range"),
        (lambda hands: hands.apply([1, 3]), "masked at row 1"),
        (lambda hands: hands.apply([1]), "shape"),
        (lambda hands: hands.apply([True, True]), "integers"),
        (lambda hands: hands.with_cards([[3, 3], [1, 2]]), "duplicate card 2s in row 0"),
        (lambda hands: hands.with_cards([[3, 52], [1, 2]]), "cards of the deck"),
        (lambda hands: pe.Hands.of([hands.state(0), hand([100] * 3)]), "state 1 has 3 seats"),
        (
            lambda hands: pe.Hands.of([hands.state(0), hand([99] * 2, config=pe.TableConfig(1, 2))]),
            "different table",
        ),
        (lambda hands: pe.Hands.of([hands.state(0)], variant="limit"), "its variant"),
        (lambda hands: pe.Hands.of([hands.state(0)], spot=SPOT), "different table"),
        (lambda hands: pe.Hands.of([]), "at least one"),
        (lambda hands: pe.Hands.of([pe.replay(pe.events(hands.state(0))[:2])]), "not been dealt"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(misuse, cause):
    hands = pe.Hands.deal(2, seed=1)
    with pytest.raises((ValueError, TypeError), match=cause):
        misuse(hands)
    assert states_of(hands) == states_of(pe.Hands.deal(2, seed=1))


def test_an_expand_that_would_not_fit_is_refused_first(monkeypatch):
    hands = pe.Hands.deal(50_000, seed=1)
    monkeypatch.setattr("poker_engine.memory.free_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match=r"50,000 hands into 400,000 would take 0\.2 GB"):
        hands.expand()


def test_with_cards_swaps_hidden_cards_out_of_the_way():
    state = dealt(["QcQd", "AsAh"], "Kc7d2h3s4s", "call", "check")
    hands = pe.Hands.of([state] * 2).with_cards([pe.parse_cards("Qc3s"), pe.parse_cards("AhAs")])
    assert [pe.cards_str(cards) for cards in hands.hole_cards[:, 1]] == ["Qc 3s", "Ah As"]
    assert hands.board[0].tolist() == [*state.board, 255, 255]
    for swapped in states_of(hands):
        pe.check_all_invariants(swapped)


def test_hands_keep_their_own_forced_bets():
    config, stacks = pe.TableConfig(1, 2), [200] * 4
    state = hand(
        stacks,
        config=config,
        posts=[*pe.forced_bets(config, stacks, 0), pe.Posted(0, pe.PostKind.LIVE_POST, 2)],
    )
    assert pe.events(pe.Hands.of([state]).expand()[0].state(1)) == pe.events(state.child(CALL))


def test_a_key_remembers_actions_that_have_left_the_ring():
    def key(*first_raises):
        state = pe.TableOptions(stack=10**6).new_hand()
        for amount in (*first_raises, *range(200, 6000, 100)):
            state = state.child(pe.Action(pe.Kind.RAISE, amount))
        return pe.info_key(state)

    assert key(20, 100) == key(20, 100) != key(30, 100)
