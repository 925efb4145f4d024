"""Walking a betting tree, in poker-env and in OpenSpiel: heads-up, with the table of `workloads.py`.

Both sides walk the whole tree of one deal to the same depth, and count the nodes that follow a player's
action.
"""

import poker_engine as pe
from timing import Work
from workloads import TABLE, openspiel_game

DEPTH = 7
SIZES = TABLE["bet_sizes"]


def states() -> Work:
    root = pe.TableOptions(**TABLE).new_hand()

    def walk(state: pe.State, depth: int) -> int:
        if pe.is_terminal(state):
            pe.payouts(state)
            return 1
        pe.info_key(state)
        actions, nodes = pe.menu(state, SIZES), 1
        if depth:
            for action in actions.values():
                nodes += walk(state.child(action), depth - 1)
        return nodes

    return lambda: walk(root, DEPTH)


def hands(seats: int = 2, *observation: str) -> Work:
    root = pe.Hands.deal(1, seed=1, num_players=seats, **TABLE)

    def work() -> int:
        level, nodes = root, 1
        for _ in range(DEPTH if seats == 2 else DEPTH - 1):  # which gives about as many nodes
            level = level.expand()[0]
            level.observation(*observation), level.action_mask(), level.rewards
            nodes += len(level)
        return nodes

    return work


def openspiel(tensors: bool) -> Work:
    def deal(state) -> None:
        while state.is_chance_node():
            state.apply_action(state.legal_actions()[0])

    def walk(state, depth: int) -> int:
        deal(state)
        if state.is_terminal():
            state.returns()
            return 1
        if tensors:
            state.information_state_tensor(), state.legal_actions_mask()
        else:
            state.information_state_string()
        actions, nodes = state.legal_actions(), 1
        if depth:
            for action in actions:
                nodes += walk(state.child(action), depth - 1)
        return nodes

    root = openspiel_game(2).new_initial_state()
    deal(root)
    return lambda: walk(root, DEPTH)
