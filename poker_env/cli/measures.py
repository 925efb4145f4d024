"""The modes of `poker match` that measure each agent alone: LBR, rivers, search and exploitability."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from poker_agents.loading import make_agent
from poker_agents.search.agent import Search
from poker_engine.validation import seed_or_entropy
from poker_env.cli.common import count_flag, print_json, print_table, rate_cells, seated_table, table_options
from poker_env.cli.results import labels, playing, print_doubts, print_if_dealt_anew
from poker_env.evaluation.exploitability import (
    Exploitability,
    PushFoldResult,
    exploitability,
    push_fold_exploitability,
)
from poker_env.evaluation.gain import GainResult, search_gain
from poker_env.evaluation.lbr import LBRResult, local_best_response
from poker_env.evaluation.strategy import solved_table
from poker_env.evaluation.street_response import RiverResult, river_exploitability
from poker_env.running.cluster import cluster
from poker_env.running.stopping import attaching_partial_result

Result = TypeVar("Result")


def _each_agent(
    args: Namespace,
    work: float,
    measure: Callable[[str, Callable[[float], None]], Result],
    show: Callable[[list[Result], list[str]], None],
) -> None:
    """Measure the agents one by one. `work` is what the progress of each adds up to."""

    def report(args: Namespace, results: list[Any], **more: bool) -> None:
        if args.json:
            print_json({"results": [asdict(result) for result in results]}, **more)
        else:
            show(results, labels(args.agents)[: len(results)])

    for agent in args.agents:  # a wrong name should not wait for the others' results
        make_agent(agent)
    results: list[Result] = []
    with (
        playing(args, report, work * len(args.agents), "responding") as advance,
        attaching_partial_result(lambda last: [*results, *filter(None, [last])] or None),
    ):
        for agent in args.agents:
            results.append(measure(agent, advance))
    report(args, results)


def _show_lbr(args: Namespace, results: list[LBRResult], names: list[str]) -> None:
    rows = [
        [name, *rate_cells(result.bb_per_100, result.ci95), f"{result.hands:,}", str(result.seed)]
        for name, result in zip(names, results, strict=True)
    ]
    print_table(["agent", "LBR wins, bb/100", "95%", "hands", "seed"], rows)
    print(f"\nLBR starts to respond on the {results[0].first_street} round. A best response wins no less.")
    print_if_dealt_anew(args, all(result.duplicate for result in results))
    print_doubts(names, [result.failures for result in results], None)
    for warning in dict.fromkeys(result.warning for result in results if result.warning):
        doubted = [name for name, result in zip(names, results, strict=True) if result.warning == warning]
        print(f"Warning: {warning}" + f" (Doubtful: {'; '.join(doubted)}.)" * (len(names) > 1))


def run_lbr(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    settings |= {"lbr_sizes": args.lbr_sizes, "aivat": not args.no_aivat}
    settings["first_street"] = args.lbr_from or ("flop" if args.variant == "flop" else "turn")

    def measure(agent: str, advance: Callable[[float], None]) -> LBRResult:
        return local_best_response(agent, hands, progress=advance, **settings)

    with cluster(args.ray):
        _each_agent(args, hands, measure, partial(_show_lbr, args))


def _estimate(result: Exploitability | PushFoldResult, digits: int) -> str:
    return f"{result.exploitability:z.{digits}f}" + f" ± {result.ci95:.{digits}f}" * (not result.exact)


def _print_spots(heading: str, results: Sequence[RiverResult | GainResult], names: list[str]) -> None:
    rows = [
        [name, *rate_cells(r.bb_per_100, r.ci95), f"{r.share_of_pot:z.1%}", f"{r.hands:,}", str(r.seed)]
        for name, r in zip(names, results, strict=True)
    ]
    print_table(["agent", heading, "95%", "share of the pot", "hands", "seed"], rows)


def _show_rivers(results: list[RiverResult], names: list[str]) -> None:
    _print_spots("a best response wins, bb/100", results, names)
    print(f"\nAn exact best response on {results[0].spots:,} rivers of each agent's own play.")
    for name in (name for name, result in zip(names, results, strict=True) if not result.exact):
        print(f"Each bet of {name} counted as the nearest on the menu.")


def run_rivers(args: Namespace) -> None:
    spots = count_flag(args, "spots", 200, low=2)
    settings = table_options(args) | {"seed": args.seed, "threads": args.threads}

    def measure(agent: str, advance: Callable[[float], None]) -> RiverResult:
        return river_exploitability(agent, spots, progress=advance, **settings)

    _each_agent(args, spots, measure, _show_rivers)


def run_search_gains(args: Namespace) -> None:
    spots, options = count_flag(args, "spots", 100, low=2), seated_table(args)
    seed = seed_or_entropy(args.seed)  # one for all, so that searches on one policy get the same spots

    def measure(agent: str, advance: Callable[[float], None]) -> GainResult:
        return search_gain(agent, spots, seed=seed, threads=args.threads, progress=advance, **options)

    def show(results: list[GainResult], names: list[str]) -> None:
        _print_spots("wins from its policy, bb/100", results, names)
        print(f"\nWith both ranges, on {spots:,} spots of the policy's own play.")

    for agent in args.agents:
        if not isinstance(make_agent(agent), Search):
            raise ValueError(f"--search-gain needs agents with +search, got {agent!r}")
    _each_agent(args, spots, measure, show)


def _show_push_fold(results: list[PushFoldResult], names: list[str]) -> None:
    rows = [
        [name, _estimate(r, 4), f"{r.jam:.1%}", f"{r.call:.1%}", f"{r.small_blind_value:+.4f}"]
        for name, r in zip(names, results, strict=True)
    ]
    print_table(["agent", "exploitability, bb/hand", "jam", "call", "small blind's value"], rows)


def run_exploitability(args: Namespace) -> None:
    """Where the flags name no game, a solution is measured in its own, and any other agent in push/fold."""
    names_a_game = args.push_fold or args.variant or args.board or args.pot or args.ranges
    solved = [] if names_a_game else [solved_table(make_agent(agent)) for agent in args.agents]
    own_games = bool(solved) and all(table and not table["push_fold"] for table in solved)
    args.push_fold = args.push_fold or not (own_games or args.board or args.variant not in (None, "no-limit"))
    options = table_options(args)
    if solved and all(solved) and args.stack is None:
        options.pop("stack", None)

    if args.flops is not None and args.variant != "flop":
        raise ValueError("--flops needs --variant flop")
    sample = {} if args.flops is None else {"flops": args.flops, "seed": seed_or_entropy(args.seed)}

    def push_fold(agent: str, _: object) -> PushFoldResult:
        return push_fold_exploitability(agent, **solved_table(make_agent(agent)) | options)

    def measure(agent: str, advance: Callable[[float], None]) -> Exploitability:
        return exploitability(agent, threads=args.threads, progress=advance, **sample, **options)

    def show(results: list[Exploitability], names: list[str]) -> None:
        rows = [
            [name, _estimate(r, 6), *(f"{value:+z.6f}" for value in r.best_response)]
            for name, r in zip(names, results, strict=True)
        ]
        print_table(["agent", "exploitability", "a best response wins, first to act", "and second"], rows)
        print("\nIn big blinds a hand, or antes in Kuhn and Leduc.")
        if sample:
            print(f"These are estimates from {results[0].flops:,} flops, with seed {results[0].seed}.")

    if args.push_fold:
        _each_agent(args, 1, push_fold, _show_push_fold)
    else:
        _each_agent(args, 1, measure, show)
