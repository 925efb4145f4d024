from pathlib import Path

import numpy as np
import pytest

import poker_agents
import poker_engine as pe
import poker_env

SHIPPED = Path(poker_agents.__file__).with_name("shipped")


@pytest.mark.slow
@pytest.mark.parametrize(
    "opponents",
    [["random"], ["call"], ["fold"], ["maniac"], ["tight"], ["equity"], ["call"] * 5, ["tight"] * 5],
    ids=" ".join,
)
def test_the_shipped_agents_beat_the_bots(opponents):
    result = poker_env.match(["trained", *opponents], 48_000, seed=2027)
    assert result.bb_per_100[0] - result.ci95[0] > 0


def test_the_shipped_files_are_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10_000_000


def test_it_was_trained_for_every_table_that_we_offer():
    assert str(poker_agents.TrainedAgent().trained_for) == (
        "2 to 10 players, stacks of 2 to 500 bb, antes of 0 to 0.5 bb, big-blind antes of 0 to 1 bb, "
        "straddles of 0 to 2 bb"
    )


def chances_after(line, holdings="random", **table):
    """Of each action on the menu, after these others."""
    state = pe.TableOptions(**table).new_hand()
    for action in line:
        state = state.child(pe.menu(state)[action])
    return poker_env.strategy("trained", state)[pe.range_weights(holdings) > 0].mean(axis=0)


def test_it_opens_wider_in_later_seats_and_with_antes_and_seldom_limps():
    by_seat = np.array([chances_after([0] * folds, num_players=6) for folds in range(4)])
    assert np.all(np.diff(by_seat[:, 0]) < 0) and by_seat[:, 1].max() < 0.02
    folds = [chances_after([0] * 3, num_players=6, ante=ante)[0] for ante in (0, 1, 2, 5)]
    assert np.all(np.diff(folds) < 0)


@pytest.mark.parametrize("trim", [None, 0.1, 0.9])
def test_trimming_drops_rare_actions_and_keeps_the_odds_of_the_likely_ones(trim):
    state, agent = pe.TableOptions().new_hand(), poker_agents.TrainedAgent(trim=trim)
    whole, trimmed = (poker_env.strategy(each, state) for each in (SHIPPED / "trained.safetensors", agent))
    likeliest = whole == whole.max(axis=1, keepdims=True)
    assert np.array_equal(trimmed > 0, (whole > agent.trim) | likeliest) and not trimmed.all()
    assert np.allclose(trimmed.sum(axis=1), 1)
    odds, before = (each / each.max(axis=1, keepdims=True) for each in (trimmed, whole))
    assert np.allclose(odds[whole > 2 * agent.trim], before[whole > 2 * agent.trim])


@pytest.mark.parametrize("trim", [-0.1, 1, np.nan, "0.1"])
def test_a_bad_trim_is_refused(trim):
    with pytest.raises(ValueError, match="trim must be a chance"):
        poker_agents.TrainedAgent(trim=trim)


def test_it_does_not_risk_a_deep_stack_lightly():
    assert chances_after([4], "AKo")[-1] < 0.1
    assert chances_after([8], "99", stack=5000)[1] < 0.5 < chances_after([8], "AA", stack=5000)[1]


@pytest.mark.parametrize(
    "options",
    [
        {"num_players": 10, "ante": 1},
        {"num_players": 2, "episode": "session", "max_hands": 10},
        {"num_players": 3, "episode": "game", "max_hands": 20},
        {"num_players": 2, "bet_sizes": (1.0,), "small_blind": 500, "big_blind": 1000, "stack": 10**5},
    ],
)
def test_it_adapts_to_other_tables(options):
    result = poker_env.match(
        ["trained", *["call"] * (options["num_players"] - 1)], 6000, seed=1, strict=True, **options
    )
    assert result.bb_per_100[0] > 0


def test_act_sees_what_a_batch_sees():
    seen = []

    class Spy(poker_agents.TrainedAgent):
        def action_probabilities(self, observations, masks):
            seen.append(np.hstack([observations, masks]))
            return super().action_probabilities(observations, masks)

    agent, env = Spy(seed=0), poker_env.env(num_players=10, stack_range=(50, 2000))
    env.reset(seed=1)
    while not env.terminations["player_0"]:
        agent.act(env.player_data(), env.simulation_data(), env.legal_actions())
        assert np.array_equal(seen[-1][0], np.hstack(list(env.last()[0].values())))
        env.step(1)
    assert len(seen) == 40


@pytest.mark.parametrize("observations", [np.zeros((1, 7)), np.full((1, 189), np.nan), np.zeros(189)])
def test_bad_observations_are_refused(observations):
    with pytest.raises(ValueError, match="observations"):
        poker_agents.TrainedAgent().act_batch(observations, np.ones((1, 9), np.int8))


@pytest.mark.parametrize("variant", ["limit", "flop", "leduc", "kuhn"])
def test_another_variant_is_refused_by_name_however_it_is_asked(variant):
    agent, env = poker_agents.TrainedAgent(), poker_env.env(variant=variant)
    env.reset(seed=0)
    seen = env.last()[0]
    for ask in (
        lambda: poker_env.match([agent, "call"], variant=variant),
        lambda: agent.act(env.player_data(), env.simulation_data(), env.legal_actions()),
        lambda: agent.act_batch([seen["observation"]], [seen["action_mask"]]),
    ):
        with pytest.raises(ValueError, match=f"has learned no-limit, so it cannot play {variant}"):
            ask()
