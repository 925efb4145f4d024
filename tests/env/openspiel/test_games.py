import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest

import poker_engine as pe
import poker_env
from support import ROOT

pyspiel = pytest.importorskip("pyspiel")
from open_spiel.python import policy, rl_environment  # noqa: E402
from open_spiel.python.algorithms import cfr, ismcts, mcts  # noqa: E402
from open_spiel.python.observation import make_observation  # noqa: E402

from poker_env.openspiel import as_agent, load  # noqa: E402

SPOT = pe.Spot("Ks9d5c2h", ("AsAh, QcQd:0.5, AdKd", "AsKd, 3c3d:0.25"), 21, 50)
TABLES = {
    **{variant: {"variant": variant} for variant in ("kuhn", "leduc", "flop", "limit", "no-limit")},
    "six seats": {"num_players": 6, "ante": 1, "big_blind_ante": 10, "straddle": 20, "bet_sizes": [1]},
    "unequal": {"num_players": 3, "stack": [40, 200, 90]},
    "drawn stacks": {"stack_range": (20, 5000), "push_fold": True},
    "spot": {"spot": SPOT},
    "session": {"episode": "session", "max_hands": 2, "stack_range": (30, 90)},
    "rebuys": {"episode": "game", "max_hands": 3, "rebuy": True, "stack": 30},
    "game": {"episode": "game", "num_players": 3, "stack": 25, "add_blind": 5, "shuffle_seats": True},
}


def playout(game, generator):
    """Each state of a random episode."""
    yield (state := game.new_initial_state())
    while not state.is_terminal():
        chances = (
            dict(state.chance_outcomes())
            if state.is_chance_node()
            else dict.fromkeys(state.legal_actions(), 1)
        )
        yield (state := state.child(*generator.choices(list(chances), chances.values())))


def decisions(game, episodes):
    generator = random.Random(1)
    return [state for _ in range(episodes) for state in playout(game, generator) if state.is_player_node()]


def deals(state, chance=1.0):
    """Each first decision, with its probability."""
    if not state.is_chance_node():
        return [(state, chance)]
    return [
        deal
        for outcome, share in state.chance_outcomes()
        for deal in deals(state.child(outcome), chance * share)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_open_spiels_own_checks_pass(name):
    pyspiel.random_sim_test(load(**TABLES[name]), num_sims=3, serialize=True, verbose=False)


@pytest.mark.parametrize("name", ["no-limit", "six seats", "unequal", "spot", "rebuys", "game"])
def test_an_episode_pays_what_its_hands_pay_by_our_rules(name):
    game, generator = load(**TABLES[name]), random.Random(1)
    for _ in range(10):
        *_, last = playout(game, generator)
        hands = [node.hand for node in (*last.node.earlier_hands, last.node)]
        by_seat = sum(np.subtract(pe.payouts(hand), hand.committed) for hand in hands)
        assert [last.returns()[player] for player in last.node.players] == pytest.approx(by_seat / 10)
        if name == "game":
            assert sorted(last.returns()) == [-2.5, -2.5, 5]
        assert len(hands) == 3 or name != "rebuys"


def test_a_spot_deals_its_ranges():
    found = Counter()
    for state, chance in deals(load(spot=SPOT).new_initial_state()):
        found[pe.cards_str(state.node.hole(0)), pe.cards_str(state.node.hole(1))] += chance
    weights = {("Ah As", "3c 3d"): 2, ("Qc Qd", "Kd As"): 4, ("Qc Qd", "3c 3d"): 1, ("Kd Ad", "3c 3d"): 2}
    assert found == pytest.approx({hands: weight / 9 for hands, weight in weights.items()})


def test_each_stack_of_a_range_is_as_likely():
    def stacks(state, chance):
        if state.node.drawn[2:]:
            return {state.node.drawn[2]: chance}
        parts = [stacks(state.child(outcome), chance * share) for outcome, share in state.chance_outcomes()]
        return {stack: share for part in parts for stack, share in part.items()}

    found = stacks(load(stack_range=(20, 179)).new_initial_state(), 1)
    assert found == pytest.approx(dict.fromkeys(range(20, 180), 1 / 160))


@pytest.mark.parametrize("name", ["leduc", "flop", "unequal", "spot"])
def test_strings_and_tensors_tell_apart_just_what_our_keys_do(name):
    seen = {
        (
            state.information_state_string(),
            tuple(state.information_state_tensor()),
            pe.info_key(state.node.hand),
        )
        for state in decisions(load(**TABLES[name]), 80)
    }
    strings, tensors, keys = map(set, zip(*seen, strict=True))
    assert len(strings) == len(seen) and len(tensors) == len(keys) == len({each[1:] for each in seen})
    assert len(keys) == len(strings) or name == "unequal"  # a key does not say which seat has the button


@pytest.mark.parametrize("name", ["leduc", "six seats", "spot", "session"])
def test_resampling_changes_only_what_a_player_cannot_see(name):
    changed, sampler = 0, random.Random(1).random
    for state in decisions(load(**TABLES[name]), 8):
        other = state.resample_from_infostate(state.current_player(), sampler)
        assert other.information_state_string() == state.information_state_string()
        assert other.information_state_tensor() == state.information_state_tensor()
        assert other.observation_tensor() == state.observation_tensor()
        changed += str(other) != str(state)
    assert changed


def test_the_manual_names_the_is_mcts_that_runs():
    assert f"`{ismcts.__name__}`" in (ROOT / "docs/openspiel.md").read_text("utf-8")


def test_is_mcts_in_python_calls_with_a_king_and_folds_a_jack():
    game, rng = load(variant="kuhn"), np.random.RandomState(1)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2.0, 50, random_state=rng)
    facing_a_bet = [game.new_initial_state().child(1).child(card).child(2) for card in (2, 0)]
    assert [max(bot.get_policy(state), key=lambda each: each[1])[0] for state in facing_a_bet] == [1, 0]


def test_a_player_remembers_earlier_hands_and_the_public_sees_no_hole_card():
    game = load(variant="kuhn", episode="session", max_hands=2)
    state = game.new_initial_state()
    for action in (1, 2, 0, 2, 0, 1, 2):  # the button; a king and a jack; bet, fold; a queen and a king
        state.apply_action(action)
    assert state.information_state_string(1).splitlines() == [
        "button 1, stacks [100, 100]; seat 1 has Js; raise to 1; fold",
        "button 0, stacks [100, 100]; seat 1 has Qs",
    ]
    public = pyspiel.IIGObservationType(perfect_recall=True, private_info=pyspiel.PrivateInfoType.NONE)
    assert "has" not in make_observation(game, public).string_from(state, 0)


def test_a_game_survives_its_name_copies_and_pickles():
    game = load(spot=SPOT, bet_sizes=[0.5], length=5)
    for twin in (pyspiel.load_game(str(game)), copy.deepcopy(game), pickle.loads(pickle.dumps(game))):
        assert (twin.options, twin.tokens) == (game.options, pe.Tokens(5))


def test_bad_input_is_refused():
    state = load(variant="kuhn").new_initial_state().child(0)
    for wrong, action in ((state, 0), (state, 3), (state.child(1), 0)):
        with pytest.raises(ValueError, match="is not legal here"):
            wrong.apply_action(action)
    assert state.history() == [0]
    with pytest.raises(TypeError, match="did you mean 'variant'"):
        load(varient="kuhn")
    with pytest.raises(ValueError, match="never ends"):
        load(episode="game", rebuy=True)
    with pytest.raises(TypeError, match="not for kuhn_poker"):
        as_agent(policy.UniformRandomPolicy(pyspiel.load_game("kuhn_poker")))
    with pytest.raises(ValueError, match=r"stack in big blinds is \[100.0, 100.0\], and not \[20.0, 20.0\]"):
        poker_env.match([as_agent(policy.UniformRandomPolicy(load())), "call"], 2, stack=200)


@pytest.mark.slow
def test_cfr_on_our_leduc_is_as_exploitable_as_on_theirs():
    game, native = load(variant="leduc"), pyspiel.load_game("leduc_poker")
    solver, on_native = pyspiel.CFRSolver(game), pyspiel.CFRSolver(native)
    for each in (solver, on_native) * 2:
        each.evaluate_and_update_policy()
    theirs = pyspiel.exploitability(native, on_native.average_policy())
    ours = poker_env.exploitability(as_agent(solver.average_policy()), variant="leduc")
    assert ours.exact and ours.exploitability == pytest.approx(theirs, abs=1e-6)


@pytest.mark.slow
def test_a_python_policy_plays_and_is_measured():
    solver = cfr.CFRPlusSolver(load(variant="kuhn"))
    for _ in range(50):
        solver.evaluate_and_update_policy()
    agent = as_agent(solver.average_policy())
    assert poker_env.exploitability(agent, variant="kuhn").exploitability < 0.01
    result = poker_env.match([agent, "fold"], 1500, seed=1, variant="kuhn")
    assert result.bb_per_100[0] > result.ci95[0]


@pytest.mark.parametrize("name", ["no-limit", "unequal", "drawn stacks", "spot"])
def test_a_policy_is_asked_about_the_very_state_but_never_shown_a_hidden_card(name):
    class Spy(policy.UniformRandomPolicy):
        def action_probabilities(self, state, player_id=None):
            asked.append(state)
            return super().action_probabilities(state)

    game, asked = load(**TABLES[name]), []
    agent = as_agent(Spy(game))
    for state in decisions(game, 10):
        hand = state.node.hand
        hands = pe.Hands.of(
            [hand, pe.resample(hand, hand.to_act, 1)] if name != "spot" else [hand] * 2, **TABLES[name]
        )
        agent._probabilities_at(hands._tables, np.arange(2))
        assert asked[-1].information_state_string() == state.information_state_string()
        assert str(asked[-1]) == str(asked[-2])


def test_a_policy_plays_at_other_stakes_against_bets_that_are_not_on_its_menu():
    agent = as_agent(policy.UniformRandomPolicy(load(bet_sizes=[1])))
    assert (
        poker_env.match([agent, "random"], 200, seed=1, small_blind=50, big_blind=100, stack=10_000).hands
        == 200
    )
    state = pe.TableOptions().new_hand().child(pe.Action(pe.Kind.RAISE, 37))
    views = pe.player_data(state, 1), pe.simulation_data(state), pe.legal_actions(state)
    assert {str(agent.act(*views)) for _ in range(100)} == {"fold", "call", "raise to 111", "raise to 1000"}


@pytest.mark.slow
def test_nfsp_trains_on_flop():
    pytest.importorskip("torch")
    pytest.importorskip("tree")
    from open_spiel.python.pytorch import nfsp
    from open_spiel.python.rl_agent_policy import JointRLAgentPolicy

    game = load(variant="flop")
    env, size = rl_environment.Environment(game), game.information_state_tensor_size()
    small = {"min_buffer_size_to_learn": 16, "batch_size": 16, "learn_every": 8}
    learners = {player: nfsp.NFSP(player, size, 3, [16], 1000, 0.5, **small) for player in (0, 1)}
    env.seed(1)
    for _ in range(80):
        step = env.reset()
        while not step.last():
            step = env.step([learners[step.current_player()].step(step).action])
        for learner in learners.values():
            learner.step(step)
    assert all(np.isfinite(float(loss)) for learner in learners.values() for loss in learner.loss)
    agent = as_agent(JointRLAgentPolicy(game, learners, use_observation=False))
    assert poker_env.match([agent, "fold"], 100, seed=1, variant="flop").bb_per_100[0] > 0
