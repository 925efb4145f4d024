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


def test_the_shipped_agents_are_small():
    assert [path.stat().st_size < 2_000_000 for path in SHIPPED.glob("*.safetensors")] == [True] * 3


@pytest.mark.parametrize(
    ("name", "stacks"),
    [
        ("heads_up", (151, 1000)),
        ("heads_up", (1000, 0, 500)),
        ("short_stack", (150, 1000)),
        ("short_stack", (1000, 0, 50)),
        ("multi_seat", (50, 50, 50)),
    ],
)
def test_one_shipped_policy_plays_a_whole_hand(name, stacks):
    state = pe.new_hand(pe.TableConfig(5, 10), stacks, 0, list(range(52)))
    agents = "trained", SHIPPED / f"{name}.safetensors"
    while state.to_act >= 0:
        assert np.array_equal(*(poker_env.strategy(agent, state) for agent in agents))
        state = state.child(pe.menu(state)[1])


def test_a_batch_of_mixed_stacks_gets_each_hands_own_policy():
    step, agent = poker_env.BatchEnv(20, stack_range=(30, 400), seed=1).reset(), poker_agents.TrainedAgent()
    alone = [agent.action_probabilities(step.observation[[i]], step.action_mask[[i]])[0] for i in range(20)]
    assert np.allclose(agent.action_probabilities(step.observation, step.action_mask), alone, atol=1e-5)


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
