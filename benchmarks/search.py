"""How good search and its value networks are, on lines that they did not learn from.

`streets` locks one street of an agent's strategy, for each player in turn, and solves the rest whole.
`values` compares the networks with solves of the next street. `decisions` times a match's decisions.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
from poker_agents.ranges import nearest
from poker_env.solving.value_data import TREE

ALL_IN = "all-in"
#: What the best response may do. The streets after the first have few sizes, so that a flop fits in memory.
TREES = {
    "flop": pe.BetTree({"flop": [0.33, 0.75], "turn": [0.75], "river": [0.75]}, {"flop": [0.75]}, cap=2),
    "turn": pe.BetTree({"turn": [0.5, 1], "river": [0.5, 1.25]}, [[0.75], [ALL_IN]], cap={"river": 2}),
    "river": pe.BetTree([0.33, 0.5, 0.75, 1, 1.5, 2, ALL_IN], [[0.75, ALL_IN], [1, ALL_IN], [ALL_IN]]),
}


def own_play(street: pe.Street, seed: int, stack: int) -> Iterator[pe.State]:
    """The starts of a street that `trained` reaches against itself."""
    agent, generator = poker_agents.make_agent("trained", seed), np.random.default_rng(seed)
    while True:
        state = pe.TableOptions(stack=stack).new_hand(0, generator.permutation(52))
        while state.to_act >= 0 and state.street < street:
            views = pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)
            pe.apply(state, agent.act(*views))
        if state.to_act >= 0:
            yield state


def share_won(agent: object, state: pe.State, tree: pe.BetTree) -> float:
    """What a best response wins from the agent's play on this street alone, as a share of the pot."""
    ranges = poker_env.ranges("trained", state)
    game = {"state": state, "ranges": ranges * (ranges > 1e-3 * ranges.max(1, keepdims=True)), "tree": tree}
    locks: list[dict[str, np.ndarray]] = [{}, {}]
    for node in poker_env.solve(**game, iterations=1, threads=1).at().decisions():
        edges, in_tree = (
            np.zeros((pe.TableOptions().num_actions, len(node.actions))),
            dict(enumerate(node.actions)),
        )
        for index, action in pe.menu(node.state).items():
            edges[index, nearest(action, in_tree)] = 1
        locks[node.player][", ".join(map(str, node.line))] = poker_env.strategy(agent, node.state) @ edges
    target = 0.002 * state.pot / state.config.big_blind
    first, second = (poker_env.solve(**game, lock=each, target=target, threads=1).values[0] for each in locks)
    return (second - first) / 2 * state.config.big_blind / state.pot


def streets(args: argparse.Namespace) -> None:
    names = [street.name.lower() for street in pe.Street]
    agents = args.agents or ["trained", f"trained+search(streets={names[names.index(args.street) :]})"]
    for name in agents:
        agent, states = (
            poker_agents.make_agent(name),
            own_play(pe.Street[args.street.upper()], args.seed, args.stack),
        )
        shares = [share_won(agent, next(states), TREES[args.street]) for _ in range(args.count)]
        error = 2 * np.std(shares, ddof=1) / len(shares) ** 0.5
        print(
            f"{name}: {np.mean(shares):.2%} ± {error:.2%} of the pot, and at most {max(shares):.2%}",
            flush=True,
        )


def values(args: argparse.Namespace) -> None:
    leaves = poker_env.sample_leaves(args.count, args.street, seed=args.seed)
    exact = poker_env.spot_values(
        leaves, tree=TREE, leaf_values="trained", iterations=40, cards=48, seed=args.seed
    )
    networks = poker_agents.ValueNetworks(args.values)
    checked_down = poker_agents.ValueNetworks.of({"margins": networks.tensors["margins"]})
    for name, model in (("checked down", checked_down), ("the network", networks)):
        errors = (
            (np.abs(model(leaves) - exact) * leaves.ranges).sum(axis=2)
            * leaves.big_blind
            / leaves.pots[:, None]
        )
        print(f"{name}: a hand is off by {errors.mean():.1%} of the pot")


def decisions(args: argparse.Namespace) -> None:
    class Timed(poker_agents.Search):
        stateless = True  # so that a match runs it as it runs a Search

        def _strategy_at(self, state: pe.State, table: pe.TableOptions) -> np.ndarray:
            start = time.process_time()
            strategy = super()._strategy_at(state, table)
            seconds.append(time.process_time() - start)
            return strategy

    agent = Timed()
    for hands in (20, args.count):  # the first compiles
        seconds: list[float] = []
        start = time.process_time()
        poker_env.match([agent, "trained"], hands, seed=args.seed + hands, stack=args.stack, threads=1)
    print(
        f"{hands / (time.process_time() - start):.1f} hands a CPU second; "
        f"the longest decision took {max(seconds):.2f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("streets", "values", "decisions"))
    parser.add_argument(
        "street", nargs="?", choices=TREES, default="river", help="for values, where the leaves are"
    )
    parser.add_argument("--count", type=int, default=200, help="of spots, leaves or hands")
    parser.add_argument("--agents", nargs="+", help="default: trained, and a search from that street on")
    parser.add_argument("--values", help="a file of networks, in place of the shipped ones")
    parser.add_argument("--stack", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    globals()[arguments.part](arguments)
