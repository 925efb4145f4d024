"""Prizes, places, levels and the three rewards."""

import itertools

import gymnasium
import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import sample_masked

LEVELS = [(10, 20, 0), (15, 30, 0), (25, 50, 5)]
TABLE = {"num_players": 6, "episode": "game", "stack": 300, "prizes": (50, 30, 20), "levels": LEVELS}
TABLE["level_hands"] = 2


def by_finishing_orders(stacks, prizes):
    equities = np.zeros(len(stacks))
    for order in itertools.permutations(range(len(stacks)), len(prizes)):
        left = sum(stacks) - np.cumsum([0, *(stacks[seat] for seat in order[:-1])])
        equities[list(order)] += np.prod([stacks[seat] for seat in order] / left) * np.array(prizes)
    return equities


def test_icm_equals_a_plain_sum_over_finishing_orders():
    assert pe.icm([5000, 3000, 2000], [50, 30, 20]) == pytest.approx([38.393, 32.75, 28.857], abs=5e-4)
    rng = np.random.default_rng(0)
    for seats, paid in [(2, 1), (2, 2), (3, 2), (5, 5), (6, 2), (6, 6), (7, 4), (9, 3), (10, 3)]:
        stacks = (10 ** rng.uniform(0, rng.choice([1, 12]), (3, seats))).astype(np.int64)
        prizes = sorted(rng.integers(1, 100, paid).tolist(), reverse=True)
        wanted = [by_finishing_orders(row, prizes) for row in stacks.tolist()]
        np.testing.assert_allclose(pe.icm(stacks, prizes), wanted, rtol=0, atol=1e-9)


def test_icm_at_ten_paid_seats_shares_out_the_prizes_in_the_order_of_the_stacks():
    equities = pe.icm(2 ** np.arange(10), np.arange(10, 0, -1) ** 2)
    assert equities.sum() == pytest.approx(385, abs=1e-9) and (np.diff(equities) > 0).all()
    assert pe.icm([7] * 10, np.arange(10, 0, -1)) == pytest.approx([5.5] * 10, abs=1e-10)


def test_seats_without_chips_share_the_last_places():
    assert pe.icm([[0, 10, 0, 10]], [50, 30, 20]).tolist() == [pytest.approx([10, 40, 10, 40])]


@pytest.mark.parametrize(
    ("stacks", "prizes", "cause"),
    [
        ([1, 2], [3, 2, 1], "3 prizes for 2 seats"),
        ([1, 2], [1, 2], "must not rise"),
        ([1, -2], [1], "not negative"),
        ([1, np.nan], [1], "finite"),
        ([0, 0], [1], "must have chips"),
        ([1] * 11, [1], "from 1 to 10"),
        ([[1, 2], [1]], [1], "same number of seats"),
        ("12", [1], "must be numbers"),
    ],
)
def test_icm_refuses_bad_input(stacks, prizes, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        pe.icm(stacks, prizes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"prizes": (30, 50)}, "must not rise"),
        ({"prizes": (1,) * 7}, "7 prizes for 6 seats"),
        ({"prizes": (1, -1)}, "from 0 to"),
        ({"prizes": (0,)}, "not all 0"),
        ({"prizes": 100}, "must be a sequence"),
        ({"episode": "hand"}, "prizes applies only to games"),
        ({"episode": "session", "prizes": ()}, "levels applies only to games"),
        ({"add_blind": 5}, "levels cannot be given with add_blind"),
        ({"levels": [(20, 10)]}, r"small blind of levels\[0\]"),
        ({"levels": [10, 20]}, r"levels\[0\] must be a sequence"),
        ({"levels": ()}, "level_hands applies only with levels"),
        ({"level_hands": 0}, "level_hands must be"),
        ({"big_blind": 10}, "the first of the levels has 20"),
        ({"rake": 0.05}, "rake cannot be given with prizes"),
        ({"rebuy": True}, "rebuy cannot be given"),
        ({"prizes": (), "reward": "icm"}, "needs prizes"),
        ({"reward": "money"}, "reward must be one of"),
        ({"reward": "prize", "all_in_ev": True}, "all_in_ev applies"),
    ],
)
def test_a_bad_tournament_is_refused(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        poker_env.BatchEnv(1, **TABLE | options)


def test_options_are_stored_and_a_plain_table_has_no_new_keys():
    options = pe.TableOptions(**TABLE)
    assert pe.TableOptions.from_keywords(options.as_dict()) == options and options.reward == "icm"
    assert options.single_hands() == pe.TableOptions(6, 300, small_blind=10, big_blind=20)
    assert not pe.TableOptions().as_dict().keys() & {"prizes", "levels", "level_hands", "reward", "rake"}


def games(steps=300, **options):
    """Each finished game of a batch, as its steps' rewards, stacks and places."""
    batch, rng = poker_env.BatchEnv(24, seed=3, **TABLE | options), np.random.default_rng(0)
    trace = [batch.reset()]
    for _ in range(steps):
        trace.append(batch.step(sample_masked(trace[-1].action_mask, rng)))
    done, *columns = (
        np.array([getattr(step, name) for step in trace]) for name in ("done", "rewards", "stacks", "places")
    )
    return [
        [column[start + 1 : end + 1, row] for column in columns]
        for row in range(24)
        for start, end in itertools.pairwise([0, *np.flatnonzero(done[:, row])])
    ]


@pytest.mark.parametrize(
    "options",
    [{}, {"stack_range": (30, 400), "shuffle_seats": True}, {"max_hands": 2}, {"stack": 26}],
    ids=str,
)
def test_prizes_are_paid_once_and_icm_gives_the_same_return(options):
    played = list(
        zip(*(games(reward=reward, **options) for reward in ("icm", "prize", "chips")), strict=True)
    )
    assert len(played) > 50
    for (icm, stacks, places), (prize, _, _), (chips, _, _) in played:
        starting = stacks[-1] - np.rint(20 * chips.sum(axis=0, dtype=float))
        money = prize.sum(axis=0) + pe.icm(starting, TABLE["prizes"])
        assert (stacks.sum(axis=1) == starting.sum()).all()
        assert icm.sum(axis=0) == pytest.approx(prize.sum(axis=0), abs=1e-4)
        assert icm.sum(axis=1) == pytest.approx(0, abs=1e-4) and money.sum() == pytest.approx(100, abs=1e-4)
        assert ((prize != 0).sum(axis=0) <= 1).all()
        assert ((places > 1) == (stacks == 0)).all() and ((places == 0) | (places == places[-1])).all()
        for seat, place in enumerate(places[-1].tolist()):
            shared = np.mean([50, 30, 20, 0, 0, 0][place - 1 :][: (places[-1] == place).sum()])
            wanted = shared if place else pe.icm(stacks[-1], TABLE["prizes"])[seat]
            assert money[seat] == pytest.approx(wanted, abs=1e-4)
        equities = pe.icm(starting, TABLE["prizes"]) + icm.cumsum(axis=0)
        assert equities[stacks > 0] == pytest.approx(pe.icm(stacks, TABLE["prizes"])[stacks > 0], abs=1e-4)


def test_python_settles_a_tournament_as_the_kernel_does():
    for fast, checked in zip(games(60), games(60, check_invariants=True), strict=True):
        assert all(np.allclose(one, other, atol=1e-5) for one, other in zip(fast, checked, strict=True))


def all_in(stacks, hole, board="2c7d9hJs3s", **options):
    """An env after a first hand in which everyone who has cards goes all-in, and the others fold."""
    env = poker_env.env(**TABLE | {"num_players": len(stacks), "reward": "prize"} | options)
    env.reset(seed=1, options={"stacks": stacks, "hole": hole, "board": board, "button": 0})
    while env.previous_hand is None:
        legal, plays = env.legal_actions(), hole[env.hand.to_act]
        env.step((env.options.num_actions - 1 if legal.can_raise else 1) if plays else 0)
    return env


@pytest.mark.parametrize(
    ("stacks", "places", "money"),
    [([400, 100, 200, 300], (0, 4, 3, 0), [0, 20]), ([400, 100, 100, 300], (0, 3, 3, 0), [10, 10])],
    ids=["the larger stack places higher", "equals share"],
)
def test_two_players_bust_in_one_hand(stacks, places, money):
    env = all_in(stacks, ["AhAd", "KhKd", "QhQd", None])
    assert env.simulation_data().game_data.places == places
    assert list(env.terminations.values()) == [False, True, True, False]
    paid = np.add(list(env.rewards.values()), pe.icm(stacks, TABLE["prizes"]))
    assert paid[1:3] == pytest.approx(money) and env.rewards["player_0"] == 0


def test_a_level_rises_on_the_hand_that_leaves_two():
    env = all_in([400, 100, 300], ["AhAd", "KhKd", None], levels=[(10, 20), (25, 50, 5)], level_hands=1)
    state = env.hand
    assert (state.button, state.big_blind_seat, state.committed) == (2, 0, [55, 0, 30])
    assert state.config == pe.TableConfig(25, 50, 5)
    pe.check_all_invariants(state)
    assert pe.state_from(env.player_data(), env.simulation_data()).committed == state.committed


def test_a_seat_that_starts_without_chips_is_last_and_the_rest_play_for_the_other_prizes():
    env = all_in([100, 0, 100], ["AhAd", "", "KhKd"])
    assert env.simulation_data().game_data.places == (1, 3, 2)
    assert env.rewards == pytest.approx({"player_0": 10, "player_2": -10})


def test_every_form_shows_the_prizes_and_the_level_and_each_game_starts_at_the_first():
    kinds = "flat", "tokens", "structured", "text"
    envs = [poker_env.env(**TABLE | {"num_players": 3, "max_hands": 6}, observation=kind) for kind in kinds]
    for hand in (*range(6), 0):
        for env in envs:
            if hand:
                env.step(0), env.step(0)
            else:
                env.reset(seed=None if env.agents else 1)
            assert env.observation_space(env.agent_selection).contains(env.last()[0])
        flat, tokens, structured, text = (env.last()[0]["observation"] for env in envs)
        level, left = hand // 2, (2 - hand % 2) * (hand < 4)
        (small, big, ante), following = LEVELS[level], LEVELS[min(level + 1, 2)]
        assert envs[0].hand.config == pe.TableConfig(small, big, ante)
        wanted = np.array([level / 2, left / 2, ante / big, following[1] / big, following[2] / big])
        assert tokens["level"] == pytest.approx(wanted) and tokens["prizes"] == pytest.approx([0.5, 0.3, 0.2])
        assert flat[-8:] == pytest.approx([0.5, 0.3, 0.2, *wanted / [1, 1, 100, 100, 100]])
        assert structured["tournament"]["next_stakes"].tolist() == list(following)
        assert f"first place down: 50, 30, 20. Level {level + 1} of 3." in text
        assert (f"the blinds are {following[0]}/{following[1]}" in text) == bool(left)
    assert pe.ObservationLayout.of_size(len(flat)) == envs[0].layout


def test_a_game_goes_on_from_the_level_of_a_state_that_it_is_given():
    env = poker_env.env(**TABLE)
    env.reset(options={"state": pe.new_hand(pe.TableConfig(15, 30), [300] * 6, 0, pe.shuffled_deck(1))})
    game = env.simulation_data().game_data
    assert (game.level, game.level_hands_left) == (1, 2)
    with pytest.raises(ValueError, match="a different table"):
        env.reset(options={"state": pe.new_hand(pe.TableConfig(15, 31), [300] * 6, 0, pe.shuffled_deck(1))})


def test_an_all_in_is_worth_its_expected_equity():
    stacks, setup = [400, 100, 300], {"stacks": [400, 100, 300], "hole": ["AhKh", None, "QsQd"], "button": 0}
    env = poker_env.env(**TABLE | {"num_players": 3}, all_in_ev=True)
    env.reset(seed=1, options=setup | {"board": "2h7h9cJs"})
    for action in (1, 0, 1, 1, 1, 8, 1):  # the small blind folds, and the others are all-in on the turn
        env.step(action)
    folded = env.previous_hand.hole(1)
    outs = [card for card in range(52) if card not in [*folded, *pe.parse_cards("AhKhQsQd2h7h9cJs")]]
    mine, theirs = pe.parse_cards("AhKh2h7h9cJs"), pe.parse_cards("QsQd2h7h9cJs")
    wins = np.mean([pe.evaluate([*mine, card]) > pe.evaluate([*theirs, card]) for card in outs])
    won, lost, before = pe.icm([[710, 90, 0], [100, 90, 610], stacks], TABLE["prizes"])
    assert list(env.rewards.values()) == pytest.approx(wins * won + (1 - wins) * lost - before)


def test_a_learner_is_paid_its_prize_when_it_busts():
    env = gymnasium.make("poker_env:Holdem-v0", opponents="random", reward="prize", **TABLE)
    returns = set()
    for seed in range(40):
        _, info = env.reset(seed=seed)
        over, rewards = False, []
        while not over:
            _, reward, over, _, info = env.step(info["action_mask"].nonzero()[0][-1])
            rewards.append(reward)
        assert not any(rewards[:-1])
        returns.add(round(rewards[-1] + 100 / 6, 6))
    assert {0, 30, 50} <= returns


def test_simulate_counts_chips_whatever_the_reward():
    results = [
        poker_env.simulate(["random"] * 6, 500, seed=1, reward=name, **TABLE) for name in ("icm", "chips")
    ]
    assert results[0].winnings == results[1].winnings and sum(results[0].winnings) == 0
