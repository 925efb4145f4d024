"""How close grades come to a whole solve's action values, and how `leaks` compares with a match."""

import argparse

import numpy as np

import poker_engine as pe
import poker_env
from poker_agents.search.agent import FLOP_TREE, TURN_TREE
from poker_env.evaluation.spots import reach_a_spot
from poker_env.grading.grades import Grader
from poker_env.running.intervals import quiet_intervals

SEED = 2027
AGENTS = ("random", "call", "tight", "trained", "trained+search")
#: Each has a grade's sizes on its own street, and goes on to the end of the hand.
TREES = {pe.Street.FLOP: FLOP_TREE, pe.Street.TURN: TURN_TREE}


def errors(street: pe.Street, spots: int) -> None:
    """At the first decision and after each answer to it, over the hands that get there."""
    grader, rows = Grader(pe.TableOptions()), []
    for number in range(spots):
        line = reach_a_spot(grader.policy, street, np.random.default_rng([SEED, number]))[1]
        root, ranges = line.now, grader.ranges(line, line.now.to_act)
        whole = poker_env.solve(state=root, ranges=ranges, tree=TREES[street], threads=1).at()
        found = []
        for line, weight in [
            ([], 1.0),
            *(([a], whole.weights[0] @ s) for a, s in zip(whole.actions, whole.strategy.T, strict=True)),
        ]:
            node, state = whole.at(line), root.child(line[0]) if line else root
            prices = grader.prices(state, seat=root.to_act)
            if prices.actions != list(node.actions) or weight < 0.02:
                continue
            ours, theirs = prices.values, node.action_values
            costs = [each.max(axis=1, keepdims=True) - each for each in (ours, theirs)]
            gaps = np.abs(ours - theirs).mean(axis=1), np.abs(costs[0] - costs[1]).mean(axis=1)
            found.append([weight, *(node.weights[node.player] @ gap * 10 / state.pot for gap in gaps)])
        weights, *gaps = np.transpose(found)
        rows.append([np.average(gap, weights=weights) for gap in gaps])
        values, costs = np.mean(rows, axis=0)
        print(
            f"{len(rows)} {street.name.lower()}s: values {values:.2%} of the pot, costs {costs:.2%}",
            flush=True,
        )


def ranking(spots: int) -> None:
    """The short match has as many hands as ask the agent as often as `leaks` did."""
    print(f"{'agent':16} {'cost':>16} {'questions':>10} {'a short match':>14} {'loses in a long one':>20}")
    for name in AGENTS:
        report = poker_env.leaks(name, spots, seed=SEED, deals=1, exploitability=False)
        asked, short, long = sum(leak.decisions for leak in report.values()), "-", "-"
        if not name.endswith("search"):  # whose long match takes hours
            agents = [name, "trained"]
            hands = round(2000 * asked / np.sum(poker_env.collect(agents, 2000, seed=SEED).players == 0))
            with quiet_intervals():
                short = f"± {poker_env.match(agents, hands, seed=SEED, duplicate=False).ci95[0]:.0f}"
            played = poker_env.match(agents, 200_000, seed=SEED)
            long = f"{-played.bb_per_100[0]:z.0f} ± {played.ci95[0]:.0f}"
        print(f"{name:16} {report.cost!s:>16} {asked:10,} {short:>14} {long:>20}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("turn", "flop", "leaks"))
    parser.add_argument("--spots", type=int, help="default: 50 turns, 10 flops, or 200 for leaks")
    args = parser.parse_args()
    if args.measure == "leaks":
        ranking(args.spots or 200)
    else:
        errors(pe.Street[args.measure.upper()], args.spots or {"turn": 50, "flop": 10}[args.measure])
