"""`poker match`."""

from argparse import Namespace
from dataclasses import asdict
from math import comb
from pathlib import Path
from typing import Any

from poker_agents.loading import make_agent
from poker_engine.validation import whole
from poker_env.cli.common import fill_seats, print_json, print_table, progress_bar, seat_count, table_options
from poker_env.evaluation.lbr import local_best_response
from poker_env.evaluation.matches import MatchResult, match
from poker_env.evaluation.push_fold import push_fold_exploitability
from poker_env.evaluation.tournament import RoundRobin, check_plot_path, round_robin
from poker_env.running.cluster import cluster

_STYLE = ["played", "raised preflop", "aggression"]


def _style(result: MatchResult | RoundRobin, agent: int) -> list[str]:
    return [f"{shares[agent]:.0%}" for shares in (result.vpip, result.pfr, result.aggression)]


def _one_table(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    agents = fill_seats(args.agents, seat_count(args, len(args.agents)))
    with progress_bar(hands, "playing") as advance:
        result = match(agents, hands, progress=advance, **settings)
    if args.json:
        print_json(result)
        return
    rows = [
        [agent, f"{result.bb_per_100[i]:+,.1f}", f"± {result.ci95[i]:,.1f}", *_style(result, i)]
        for i, agent in enumerate(result.agents)
    ]
    print_table(["agent", "bb/100", "95%", *_STYLE], rows)
    print(f"\n{result.hands:,} hands from {result.deals:,} independent deals, with seed {result.seed}")


def _round_robin(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    if args.plot:
        check_plot_path(Path(args.plot))
    with progress_bar(hands * max(comb(len(args.agents), 2), 1), "playing") as advance:
        result = round_robin(args.agents, hands, progress=advance, **settings)
    if args.plot:
        result.plot(args.plot)
    if args.json:
        print_json(result)
        return
    places = range(len(result.agents))
    cells = [
        ["" if a == b else f"{result.bb_per_100[a][b]:+.0f}±{result.ci95[a][b]:.0f}" for b in places]
        for a in places
    ]
    print_table(["bb/100 from", *result.agents], [[result.agents[a], *cells[a]] for a in places])
    print()
    print_table(["agent", *_STYLE], [[result.agents[a], *_style(result, a)] for a in places])
    print(f"\n{result.hands:,} hands a pair, with seed {result.seed}")


def _lbr(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    street = args.lbr_from or "turn"
    for agent in args.agents:  # a wrong name should not wait for the others' matches
        make_agent(agent)
    with cluster(args.ray), progress_bar(hands * len(args.agents), "responding") as advance:
        results = [
            local_best_response(agent, hands, first_street=street, progress=advance, **settings)
            for agent in args.agents
        ]
    if args.json:
        print_json({"results": list(map(asdict, results))})
        return
    rows = [[result.agent, f"{result.bb_per_100:+,.1f}", f"± {result.ci95:,.1f}"] for result in results]
    print_table(["agent", "LBR wins, bb/100", "95%"], rows)
    print(f"\n{results[0].hands:,} hands each, responding from the {street}. A best response wins no less.")


def _exploitability(args: Namespace) -> None:
    args.push_fold = True
    results = [push_fold_exploitability(agent, **table_options(args)) for agent in args.agents]
    if args.json:
        print_json({"results": list(map(asdict, results))})
        return
    rows = [
        [r.agent, f"{r.exploitability:.4f}", f"{r.jam:.1%}", f"{r.call:.1%}", f"{r.small_blind_value:+.4f}"]
        for r in results
    ]
    print_table(["agent", "exploitability, bb/hand", "jam", "call", "small blind's value"], rows)


def run_match(args: Namespace) -> None:
    if args.lbr_from and not args.lbr:
        raise ValueError("--lbr-from needs --lbr")
    if args.plot and not args.round_robin:
        raise ValueError("--plot needs --round-robin")
    if (args.round_robin or args.lbr or args.exploitability) and seat_count(args, 2) != 2:
        raise ValueError("--round-robin, --lbr and --exploitability are heads-up, so --players must be 2")
    if args.exploitability or (args.push_fold and len(args.agents) == 1 and not (args.lbr or args.players)):
        _exploitability(args)
        return
    hands = (2000 if args.lbr else 100_000) if args.hands is None else whole("--hands", args.hands, 1)
    settings = table_options(args) | {"seed": args.seed, "ray": args.ray}
    settings |= {"duplicate": not args.no_duplicate, "all_in_ev": not args.no_all_in_ev}
    (_lbr if args.lbr else _round_robin if args.round_robin else _one_table)(args, hands, settings)
