"""`poker sim`."""

import time
from argparse import Namespace

from poker_agents.bots.agents import BOTS
from poker_engine.validation import whole
from poker_env.cli.common import (
    fill_seats,
    is_heads_up,
    print_json,
    print_table,
    progress_bar,
    seat_count,
    table_options,
)
from poker_env.running.lineup import table_for
from poker_env.running.simulation import load_kernels, simulate


def run_sim(args: Namespace) -> None:
    seats = seat_count(args, len(args.agents) if len(args.agents) > 1 else 2 if is_heads_up(args) else 6)
    agents, hands = fill_seats(args.agents or ["random"], seats), whole("--hands", args.hands, 1)
    options = table_options(args)
    table = table_for(["call"] * seats, options)[1]
    options["check_invariants"] = args.check
    if BOTS.keys() >= set(agents) and not (args.history or args.ray):  # so that the rate leaves out compiling
        if args.device == "cpu":
            load_kernels(agents, hands, options)
        else:
            simulate(["fold"] * seats, 1, device=args.device, check_invariants=args.check)
    options |= {name: getattr(args, name) for name in ("seed", "history", "ray", "device", "threads")}
    started = time.perf_counter()
    with progress_bar(hands, "simulating") as advance:
        result = simulate(agents, hands, progress=advance, **options)
    seconds = time.perf_counter() - started
    if args.json:
        print_json(result, agents=agents, seconds=seconds, hands_per_second=hands / seconds)
        return
    print(f"{hands:,} hands and {result.decisions:,} decisions in {seconds:.2f} s, with seed {result.seed}")
    print(f"{hands / seconds:,.0f} hands/s, {result.decisions / seconds:,.0f} decisions/s\n")
    rows = [
        [
            f"{agent} (seat {seat})" if agents.count(agent) > 1 else agent,
            f"{chips:+,}",
            f"{100 * chips / table.big_blind / hands:+,.1f}",
            f"± {result.ci95[seat]:,.1f}" if result.ci95 else "",
            *[f"{result.wins[seat]:,}"] * args.game,
            *(f"{prize:,.2f}" for prize in result.prizes[seat : seat + 1]),
        ]
        for seat, (agent, chips) in enumerate(zip(agents, result.winnings, strict=True))
    ]
    extras = ["games won"] * args.game + ["prizes"] * bool(result.prizes)
    print_table(["agent", "chips", "bb/100", "95%", *extras], rows)
    if result.warning:
        print(f"\nWarning: {result.warning}")
    checked = "; the invariants held after every action" if args.check else ""
    rake_rate = 100 * result.rake / table.big_blind / hands
    rake = f", as the rake took {rake_rate:,.1f} bb/100" if table.rake else ""
    print(f"\nThe winnings sum to {sum(result.winnings):,}{rake}{checked}.")
