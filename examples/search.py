"""Two kinds of search: one written on `State` in a few lines, and `Search` on top of a policy of your own."""

import numpy as np

import poker_agents
import poker_engine as pe
import poker_env

CHECK_OR_CALL = 1


def value(state: pe.State, action: pe.Action, samples: int) -> float:
    """The seat's mean result if it plays `action`, and everyone then checks or calls."""
    seat, total = state.to_act, 0
    for seed in range(samples):
        world = pe.resample(state, seat, seed).child(action)  # the real hidden cards have no part in it
        while not pe.is_terminal(world):
            pe.apply(world, pe.menu(world)[CHECK_OR_CALL])
        total += pe.payouts(world)[seat] - world.committed[seat]
    return total / samples


def search(state: pe.State, samples: int = 30) -> pe.Action:
    menu = pe.menu(state, bet_sizes=[1.0])
    actions = [menu[index] for index in (0, 1, 2) if index in menu]  # fold, call, or raise the pot
    return max(actions, key=lambda action: value(state, action, samples))


class Caller:
    """Any object that states its probabilities can be searched on."""

    def action_probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        probabilities = np.zeros(action_masks.shape)
        probabilities[:, CHECK_OR_CALL] = 1
        return probabilities


if __name__ == "__main__":
    hands, won = 100, 0
    for number in range(hands):
        state = pe.new_hand(pe.TableConfig(5, 10), [1000, 1000], number % 2, pe.shuffled_deck(1000 + number))
        while not pe.is_terminal(state):
            pe.apply(state, search(state) if state.to_act == 0 else pe.menu(state)[CHECK_OR_CALL])
        won += pe.payouts(state)[0] - state.committed[0]
    print(f"against call: {100 * won / 10 / hands:+.0f} bb/100 over {hands} hands")

    river = pe.Spot(board="Ks9d5c2h7s", ranges=("random", "random"), pot=200, stack=200)
    for name, agent in (("a caller", Caller()), ("with search", poker_agents.Search(Caller()))):
        print(f"{name}: exploitable by {poker_env.exploitability(agent, spot=river).exploitability:.2f} bb")
