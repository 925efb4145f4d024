"""`poker sim`."""

import time
from argparse import Namespace

from poker_agents.bots.agents import BOTS
from poker_engine.validation import whole
from poker_env.cli.common import fill_seats, print_json, print_table, progress_bar, seat_count, table_options
from poker_env.running.simulation import simulate


def run_sim(args: Namespace) -> None:
    seats = seat_count(args, len(args.agents) if len(args.agents) > 1 else 2 if args.push_fold else 6)
    agents, hands = fill_seats(args.agents or ["random"], seats), whole("--hands", args.hands, 1)
    options = table_options(args) | {
        "device": args.device,
        "threads": args.threads,
        "check_invariants": args.check,
    }
    if BOTS.keys() >= set(agents) and not (args.history or args.ray):
        simulate(agents, 1, seed=args.seed, **options)  # so that the rate leaves out compiling and loading
    started = time.perf_counter()
    with progress_bar(hands, "simulating") as advance:
        result = simulate(
            agents, hands, seed=args.seed, history=args.history, ray=args.ray, progress=advance, **options
        )
    seconds = time.perf_counter() - started
    if args.json:
        print_json(result, agents=agents, seconds=seconds, hands_per_second=hands / seconds)
        return
    print(f"{hands:,} hands and {result.decisions:,} decisions in {seconds:.2f} s, with seed {result.seed}")
    print(f"{hands / seconds:,.0f} hands/s, {result.decisions / seconds:,.0f} decisions/s\n")
    big_blind = options.get("big_blind", 10)
    rows = [
        [agent, f"{chips:+,}", f"{100 * chips / big_blind / hands:+,.1f}", *[f"{wins:,}"] * args.game]
        for agent, chips, wins in zip(agents, result.winnings, result.wins, strict=True)
    ]
    print_table(["agent", "chips", "bb/100", *["games won"] * args.game], rows)
    checked = "; the invariants held after every action" if args.check else ""
    print(f"\nThe winnings sum to {sum(result.winnings)}{checked}.")
