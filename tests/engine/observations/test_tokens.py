"""The token observation forgets nothing, and shows nothing that is hidden."""

import gymnasium
import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_agents.spaces import observation_space
from support import SPOT, TABLES, every_table, hand, slow_action, stacked_deck

ENOUGH = pe.Tokens(length=64)


def row_of(tokens, row):
    return {name: array[row] for name, array in tokens.items()}


def as_bytes(tokens):
    return b"".join(array.tobytes() for array in tokens.values())


def decisions(options, count, steps, observation="tokens"):
    batch, rng = (
        poker_env.BatchEnv(count, seed=1, observation=observation, **options),
        np.random.default_rng(0),
    )
    step = batch.reset()
    for _ in range(steps):
        yield batch, step
        step = batch.step(slow_action(step.action_mask, rng))


def test_a_hand_reads_as_its_cards_stacks_and_actions():
    deck = stacked_deck(["KdAs", "7c2d", "QhQs"], "QcJs2h9d3c", button=1)
    config = pe.TableConfig(5, 10, ante=1)
    state = hand([1000, 250, 505], "raise 25", "fold", "call", "check", button=1, config=config, deck=deck)
    seen = pe.observe(state, observation=pe.Tokens(length=6))
    assert pe.cards_str(seen["cards"][:5] - 1) == "2d 7c 2h Js Qc"
    assert seen["cards"][5:].tolist() == [0, 0]
    assert (seen["position"].tolist(), seen["length"].tolist()) == ([0], [4])
    assert seen["stacks"].tolist() == [25, 50.5, 100]
    assert seen["posted"].tolist() == np.float32([0.1, 0.6, 1.1]).tolist()
    kinds = [pe.Kind.RAISE, pe.Kind.FOLD, pe.Kind.CALL, pe.Kind.CHECK]
    parts = [part.tolist() for part in pe.Tokens.split(seen["actions"][:4])]
    assert parts == [[0, 0, 0, 1], [0, 1, 2, 2], kinds] and not seen["actions"][4:].any()
    assert seen["amounts"].tolist() == [2.5, 0, 1.5, 0, 0, 0]
    assert seen["figures"].tolist() == np.float32([5.8, 0, 22.4, 2]).tolist()


def test_the_order_of_the_streets_counts_and_that_of_the_flop_does_not():
    def on_the_river(board):
        state = hand([100, 100], "call", *["check"] * 5, deck=stacked_deck(["AcAd", "KcKd"], board, 0))
        return as_bytes(pe.observe(state, observation="tokens"))

    assert on_the_river("QsJs2h9d3c") == on_the_river("2hQsJs9d3c")
    assert len({on_the_river(board) for board in ("QsJs2h9d3c", "9d3c2hQsJs", "QsJs2h3c9d")}) == 3


@every_table
def test_tokens_and_info_keys_split_states_alike(options):
    """Few cards and few stacks, so that many states do coincide."""
    rng, pairs, seen = np.random.default_rng(0), set(), 0
    first = pe.Hands.deal(3, seed=1, **options)
    hands = first[rng.integers(3, size=300)]
    for turn in range(24):
        if not len(hands := hands[~hands.done]):
            break
        tokens = hands.observation(ENOUGH)
        pairs |= {(key, as_bytes(row_of(tokens, row))) for row, key in enumerate(hands.info_keys().tolist())}
        seen += len(hands)
        if turn % 3 == 2:
            hands.resample(turn)
        hands.apply(slow_action(hands.action_mask(), rng))
    keys, observations = zip(*pairs, strict=True)
    assert 5 < len(set(keys)) == len(set(observations)) == len(pairs) < seen


def test_leduc_has_as_many_observations_as_information_states():
    hands, seen = pe.Hands.deal(3000, seed=0, variant="leduc"), set()
    while len(hands := hands[~hands.done]):
        rows = np.hstack([array.astype(np.float32) for array in hands.observation("tokens").values()])
        seen |= set(map(bytes, np.unique(rows, axis=0)))
        hands = hands.expand()[0]
    assert len(seen) == 936


def test_a_board_that_comes_together_has_no_order():
    def first_view(board):
        spot = pe.Spot(board=board, ranges=("AsAh", "QcQd"), pot=20, stack=50)
        return pe.Hands.deal(1, seed=1, spot=spot).observation("tokens")["cards"][0, 2:].tolist()

    assert first_view("Ks9d5c7s2h") == first_view("2h5c7s9dKs") == sorted(first_view("Ks9d5c7s2h"))


@every_table
def test_neither_tokens_nor_keys_depend_on_a_hidden_card(options):
    for batch, step in decisions(options, 32, 12):
        others = batch.hands().resample(7)
        assert as_bytes(others.observation("tokens")) == as_bytes(step.observation)
        assert np.array_equal(others.info_keys(), batch.hands().info_keys())


@every_table
def test_a_batch_and_a_state_show_the_same_tokens_inside_their_space(options):
    space = observation_space(pe.TableOptions(**options), "tokens")
    for batch, step in decisions(options, 3, 30):
        for row in range(3):
            seen = pe.observe(batch.hand(row), observation="tokens")
            assert as_bytes(seen) == as_bytes(row_of(step.observation, row)) and seen in space


@pytest.mark.parametrize("length", [1, 5, 16, 100])
def test_the_oldest_actions_drop_out(length):
    batch = poker_env.BatchEnv(2, seed=1, observation=pe.Tokens(length), **TABLES["long hands"])
    batch.reset()
    for count in range(1, 71):
        seen = row_of(batch.step([2, 1]).observation, 0)
        latest = [acted.amount / 10 for acted in batch.hand(0).history[-length:]]
        assert seen["length"] == count and seen["amounts"].tolist() == (latest + [0] * length)[:length]


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["no-limit", "limit"])
@pytest.mark.parametrize("seats", [2, 3, 6, 10])
def test_the_default_length_holds_all_but_one_random_hand_in_ten_thousand(variant, seats):
    batch = poker_env.BatchEnv(500, num_players=seats, variant=variant, seed=1, observation="tokens")
    step, hands, too_long = batch.reset(), 0, 0
    while hands < 100_000:
        full = step.observation["length"][:, 0] >= step.observation["actions"].shape[1]
        step = batch.step(batch.actions("random"))
        hands, too_long = hands + step.done.sum(), too_long + (full & step.done).sum()
    assert too_long <= hands / 10_000


def test_a_finished_row_is_all_zeros():
    hands = pe.Hands.deal(2, seed=1)
    hands.apply([0, 1])
    tokens = hands.observation("tokens")
    assert not any(as_bytes(row_of(tokens, 0))) and tokens["length"][1] == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", [{"num_players": 3, "episode": "game", "stack": 60}, {"spot": SPOT}])
def test_the_aec_env_gives_tokens(options):
    env = poker_env.env(observation="tokens", **options)
    env.reset(seed=1)
    for agent in env.agent_iter(60):
        seen, _, *over, _ = env.last()
        assert seen in env.observation_space(agent)
        env.step(None if any(over) else env.action_space(agent).sample(seen["action_mask"]))


@pytest.mark.parametrize(
    "make",
    [
        lambda name: poker_env.BatchEnv(1, observation=name),
        lambda name: poker_env.env(observation=name),
        lambda name: gymnasium.make("poker_env:Holdem-v0", observation=name),
        lambda name: pe.Hands.deal(1).observation(name),
        lambda name: pe.observe(hand([100, 100]), observation=name),
    ],
)
@pytest.mark.parametrize("name", ["token", None, ["tokens"]])
def test_an_unknown_observation_is_refused_by_name(make, name):
    with pytest.raises(ValueError, match=r"observation must be one of 'flat', 'tokens'"):
        make(name)


@pytest.mark.parametrize("length", [0, -1, 2.5, True, "8"])
def test_a_length_is_a_whole_number_from_one(length):
    with pytest.raises((ValueError, TypeError), match="length of Tokens"):
        pe.Tokens(length)


@pytest.mark.parametrize("options", [{"episode": "session"}, {"episode": "game", "prizes": (2, 1)}], ids=str)
def test_the_last_hand_is_all_that_the_seat_saw_of_it_and_no_other_card(options):
    remembering, rng, shown = pe.Tokens(last_hand=True), np.random.default_rng(0), 0
    env = poker_env.env(num_players=4, max_hands=5, bet_sizes=(0.01, 1), observation=remembering, **options)
    for seed in range(6):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            seen, _, *over, info = env.last()
            assert env.observation_space(agent).contains(seen)
            last = {name[5:]: part for name, part in seen["observation"].items() if name.startswith("last_")}
            if (state := env.previous_hand) is None:
                assert not any(part.any() for part in last.values())
            else:
                public = pe.simulation_data(state).round_data
                cards = [[*sorted(np.add(hole, 1)), 0, 0][:2] for hole in public.shown_cards]
                by_seat = {"shown": cards, "total_bets": np.divide(state.committed, 10)}
                by_seat["payouts"] = np.divide(pe.payouts(state), 10)
                wanted = pe.observe(pe.resample(state, info["seat"], seed), info["seat"], "tokens")
                wanted |= {name: np.roll(values, -state.button, 0) for name, values in by_seat.items()}
                assert len(last) == 10 and all(np.allclose(last[name], wanted[name]) for name in last)
                shown += last["shown"].any()
            env.step(None if any(over) else slow_action(seen["action_mask"][None], rng)[0])
    assert shown > 50
