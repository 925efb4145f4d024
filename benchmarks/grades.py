"""How close grades come to a whole solve's action values, and how `leaks` compares with a match."""

import argparse
import time

import numpy as np

import poker_engine as pe
import poker_env
from poker_agents import make_agent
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
    """The match gets as many hands as make it ask the agent as often as `leaks` did."""
    print(
        f"{'agent':16} {'leaks: cost':>16} {'questions':>10} {'a match that short':>19} {'a long match':>16}"
    )
    for name in AGENTS:
        start = time.process_time()
        report = poker_env.leaks(name, spots, seed=SEED, deals=1, exploitability=False, threads=1)
        seconds, asked = time.process_time() - start, sum(leak.decisions for leak in report.values())
        policy = "trained" if name.endswith("search") else name
        each_hand = np.mean(poker_env.collect([policy, "trained"], 2000, seed=SEED).players == 0)
        a_hand = each_hand * len(poker_env.collect([policy, "trained"], 2000, seed=SEED)) / 2000
        with quiet_intervals():
            short = poker_env.match(
                [make_agent(policy), "trained"], round(asked / a_hand), seed=SEED, duplicate=False
            )
            long = poker_env.match([policy, "trained"], 200_000, seed=SEED)
        played = f"{-long.bb_per_100[0]:.1f} ± {long.ci95[0]:.1f}" if policy == name else "-"
        print(
            f"{name:16} {report.cost!s:>16} {asked:10,} {f'± {short.ci95[0]:.0f}':>19} {played:>16}  ({seconds:.0f} s)",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("turn", "flop", "leaks"))
    parser.add_argument("--spots", type=int, help="default: 50 turns, 10 flops, or 200 for leaks")
    args = parser.parse_args()
    if args.measure == "leaks":
        ranking(args.spots or 200)
    else:
        errors(pe.Street[args.measure.upper()], args.spots or {"turn": 50, "flop": 10}[args.measure])
