"""Kuhn and Leduc against OpenSpiel's, which share no code with ours."""

import functools

import numpy as np
import pytest

import poker_engine as pe
from poker_env import exploitability, solve

pyspiel = pytest.importorskip("pyspiel")
GAMES = pytest.mark.parametrize("variant", ["kuhn", "leduc"])


@functools.cache
def information_states(variant):
    """Walks both games in step. For each of their information states: our observation, and our menu."""
    options, found = pe.TableOptions(variant=variant), {}
    deck = options.config.rules.deck

    def walk(theirs, dealt, line):
        if theirs.is_chance_node():
            for card, _ in theirs.chance_outcomes():
                walk(theirs.child(card), [*dealt, deck[card]], line)
            return
        ours = options.new_hand(1, pe.make_deck([dealt[:1], dealt[1:2]], dealt[2:], 1, 0, variant=variant))
        for action in line:
            pe.apply(ours, action)
        if theirs.is_terminal():
            assert np.subtract(pe.payouts(ours), ours.committed).tolist() == theirs.returns()
            return
        menu = pe.menu(ours)
        assert ours.to_act == theirs.current_player()
        indices = dict(zip(theirs.legal_actions(), menu, strict=True))  # both go from fold to raise
        seen = pe.observe(ours).tobytes(), pe.info_key(ours), indices
        assert found.setdefault(theirs.information_state_string(), seen) == seen
        for action, index in indices.items():
            walk(theirs.child(action), dealt, [*line, menu[index]])

    walk(pyspiel.load_game(f"{variant}_poker").new_initial_state(), [], [])
    return found


def their_policy(variant, agent):
    states = information_states(variant)
    observations = np.array([np.frombuffer(seen, np.float32) for seen, _, _ in states.values()])
    masks = np.array(
        [np.isin(range(3), list(indices.values())) for _, _, indices in states.values()], np.int8
    )
    rows = agent.action_probabilities(observations, masks)
    return {
        name: [(action, row[index]) for action, index in indices.items()]
        for (name, (_, _, indices)), row in zip(states.items(), rows, strict=True)
    }


class Tabular:
    def __init__(self, variant, seed):
        generator, self.table = np.random.default_rng(seed), {}
        for seen, _, indices in information_states(variant).values():
            self.table[seen] = np.zeros(3)
            self.table[seen][list(indices.values())] = generator.dirichlet([0.1 + seed / 10] * len(indices))

    def action_probabilities(self, observations, action_masks):
        return np.array([self.table[row.tobytes()] for row in observations])


@pytest.mark.parametrize(("variant", "count"), [("kuhn", 12), ("leduc", 936)])
def test_the_information_states_are_the_same(variant, count):
    observations, keys, _ = zip(*information_states(variant).values(), strict=True)
    assert len(observations) == len(set(observations)) == len(set(keys)) == count


@GAMES
@pytest.mark.slow
def test_random_tabular_policies_are_as_exploitable(variant):
    game = pyspiel.load_game(f"{variant}_poker")
    for seed in range(20):
        agent = Tabular(variant, seed)
        expected = pyspiel.exploitability(game, their_policy(variant, agent))
        assert exploitability(agent, variant=variant).exploitability == pytest.approx(expected, abs=1e-9)


@GAMES
def test_a_solution_is_as_good_there_as_it_says(variant):
    game, solution = pyspiel.load_game(f"{variant}_poker"), solve(variant=variant, iterations=100)
    policy = their_policy(variant, solution)
    assert solution.exploitability == pytest.approx(pyspiel.exploitability(game, policy), abs=1e-6)
    values = pyspiel.expected_returns(game.new_initial_state(), pyspiel.TabularPolicy(policy), -1, True)
    assert solution.values == pytest.approx(values, abs=1e-6)
