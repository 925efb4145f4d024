"""`poker match`."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from math import comb, isnan
from pathlib import Path
from typing import Any, TypeVar

from poker_agents.loading import make_agent
from poker_agents.search.agent import Search
from poker_engine.validation import seed_or_entropy, whole
from poker_env.cli.common import (
    fill_seats,
    is_heads_up,
    print_json,
    print_table,
    progress_bar,
    seat_count,
    table_options,
)
from poker_env.display.plots import check_plot_path
from poker_env.display.text import printable
from poker_env.evaluation.deals import told_apart
from poker_env.evaluation.exploitability import (
    Exploitability,
    PushFoldResult,
    exploitability,
    push_fold_exploitability,
)
from poker_env.evaluation.gain import GainResult, search_gain
from poker_env.evaluation.lbr import LBRResult, local_best_response
from poker_env.evaluation.matches import MatchResult, match, quiet_intervals
from poker_env.evaluation.river import RiverResult, river_exploitability
from poker_env.evaluation.strategy import solved_table
from poker_env.evaluation.tournament import RoundRobin, round_robin
from poker_env.running.cluster import cluster

Result = TypeVar("Result")
_STYLE = ["played", "raised preflop", "aggression"]
_PLAYING = ("match", "round_robin", "lbr")
#: The flags that only some measures take.
_TAKEN_BY = {
    "lbr_from": ("lbr",),
    "lbr_sizes": ("lbr",),
    "plot": ("round_robin",),
    "spots": ("river", "search_gain"),
    "flops": ("exploitability",),
    "journal": ("match", "round_robin"),
    "duplicate": _PLAYING,
    "aivat": _PLAYING,
    "history": _PLAYING,
    **dict.fromkeys(("hands", "ray", "no_duplicate", "no_all_in_ev"), (*_PLAYING, "exploitability")),
    "threads": (*_PLAYING, "exploitability", "river", "search_gain"),
}


def _labels(names: Sequence[str]) -> list[str]:
    return told_apart([printable(name) for name in names])


def _style(result: MatchResult | RoundRobin, agent: int) -> list[str]:
    return [f"{shares[agent]:.0%}" for shares in (result.vpip, result.pfr, result.aggression)]


def _print_doubts(names: Sequence[str], failures: Sequence[int], warning: str | None) -> None:
    for name, count in zip(names, failures, strict=True):
        if count:
            print(f"Failures: {name} gave no usable reply at {count:,} of its decisions.")
    if warning:
        print(f"Warning: {printable(warning)}")


def _print_if_dealt_anew(args: Namespace, duplicate: bool) -> None:
    if not (duplicate or args.no_duplicate):
        print(
            "Each rotation had new cards, as an agent is not stateless. If none can recall, add --duplicate."
        )


def _stopped(args: Namespace) -> dict[str, bool]:
    """Marks a partial result: on the screen at once, and in JSON by the field that this returns."""
    if not args.json:
        print("Stopped early. These are the results so far.\n")
    return {"partial": True}


@contextmanager
def _showing_partial(args: Namespace, show: Callable[..., None]) -> Iterator[None]:
    """After Ctrl-C or an error, show what was finished before the usual exit."""
    try:
        yield
    except BaseException as error:
        if (so_far := vars(error).get("partial_result")) is not None:
            show(args, so_far, **_stopped(args))
        raise


def _show_match(args: Namespace, result: MatchResult, **more: bool) -> None:
    if args.json:
        print_json(result, **more)
        return
    names = _labels(result.agents)
    rows = [
        [name, f"{result.bb_per_100[i]:+z,.1f}", f"± {result.ci95[i]:,.1f}", *_style(result, i)]
        for i, name in enumerate(names)
    ]
    print_table(["agent", "bb/100", "95%", *_STYLE], rows)
    deals = f"{result.deals:,} independent deals"
    print(f"\n{result.hands:,} hands from {deals}, with {'AIVAT and ' * args.aivat}seed {result.seed}")
    _print_if_dealt_anew(args, result.duplicate)
    _print_doubts(names, result.failures, result.warning)
    if more and args.journal:
        print(f"They are in {printable(args.journal)}, and the same command carries on from there.")


def _one_table(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    agents = fill_seats(args.agents, seat_count(args, max(len(args.agents), 2 * is_heads_up(args))))
    with _showing_partial(args, _show_match), progress_bar(hands, "playing") as advance:
        result = match(agents, hands, progress=advance, journal=args.journal, **settings)
    _show_match(args, result)


def _show_round_robin(args: Namespace, result: RoundRobin, **more: bool) -> None:
    if args.json:  # which has no NaN, for a pair that has not played
        tables = {
            name: [[None if isnan(value) else value for value in row] for row in getattr(result, name)]
            for name in ("bb_per_100", "ci95")
        }
        print_json(result, **tables, **more)
        return

    def cell(a: int, b: int) -> str:
        rate = result.bb_per_100[a][b]
        return "" if a == b or isnan(rate) else f"{rate:+z.0f}±{result.ci95[a][b]:.0f}"

    names = _labels(result.agents)
    rows = [[name, *[cell(a, b) for b in range(len(names))]] for a, name in enumerate(names)]
    print_table(["bb/100 from", *names], rows)
    print()
    headings = ["agent", *_STYLE]
    styles = [[names[a], *_style(result, a)] for a, row in enumerate(rows) if any(row[1:])]
    if result.ratings:
        headings += ["Nash weight", "rating"]
        for row, weight, rating in zip(styles, result.nash_weights, result.ratings, strict=True):
            row += [f"{weight:.1%}", f"{rating:+z.1f}"]
    print_table(headings, styles)
    if result.ratings:
        print(
            "\nA rating is bb/100 against the mixture with those weights, which none of these agents beats."
        )
    print(f"\n{result.hands:,} hands a pair, with seed {result.seed}")
    _print_doubts(names, result.failures, result.warning)


def _round_robin(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    if args.plot:
        check_plot_path(Path(args.plot))
    total = hands * max(comb(len(args.agents), 2), 1)
    with _showing_partial(args, _show_round_robin), progress_bar(total, "playing") as advance:
        result = round_robin(args.agents, hands, progress=advance, journal=args.journal, **settings)
    _show_round_robin(args, result)
    if args.plot:
        result.plot(args.plot)


def _each_agent(
    args: Namespace,
    work: float,
    measure: Callable[[str, Callable[[float], None]], Result],
    show: Callable[[list[Result], list[str]], None],
) -> None:
    """Measure the agents one by one. `work` is what the progress of each adds up to."""

    def report(results: list[Any], **more: bool) -> None:
        if args.json:
            print_json({"results": [asdict(result) for result in results]}, **more)
        else:
            show(results, _labels(args.agents)[: len(results)])

    for agent in args.agents:  # a wrong name should not wait for the others' results
        make_agent(agent)
    results: list[Result] = []
    try:
        with progress_bar(work * len(args.agents), "responding") as advance:
            for agent in args.agents:
                results.append(measure(agent, advance))
    except BaseException as error:
        if (so_far := vars(error).get("partial_result")) is not None:
            results.append(so_far)
        if results:
            report(results, **_stopped(args))
        raise
    report(results)


def _show_lbr(args: Namespace, results: list[LBRResult], names: list[str]) -> None:
    rows = [
        [name, f"{result.bb_per_100:+z,.1f}", f"± {result.ci95:,.1f}", f"{result.hands:,}", str(result.seed)]
        for name, result in zip(names, results, strict=True)
    ]
    print_table(["agent", "LBR wins, bb/100", "95%", "hands", "seed"], rows)
    print(f"\nLBR starts to respond on the {results[0].first_street} round. A best response wins no less.")
    _print_if_dealt_anew(args, all(result.duplicate for result in results))
    _print_doubts(names, [result.failures for result in results], None)
    for warning in dict.fromkeys(result.warning for result in results if result.warning):
        doubted = [name for name, result in zip(names, results, strict=True) if result.warning == warning]
        print(f"Warning: {warning}" + f" (Doubtful: {'; '.join(doubted)}.)" * (len(names) > 1))


def _lbr(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    settings |= {"lbr_sizes": args.lbr_sizes, "aivat": not args.no_aivat}
    settings["first_street"] = args.lbr_from or ("flop" if args.variant == "flop" else "turn")

    def measure(agent: str, advance: Callable[[float], None]) -> LBRResult:
        return local_best_response(agent, hands, progress=advance, **settings)

    with cluster(args.ray):
        _each_agent(args, hands, measure, partial(_show_lbr, args))


def _print_sampled(
    results: Sequence[RiverResult | Exploitability | PushFoldResult], names: list[str]
) -> None:
    for name, result in zip(names, results, strict=True):
        if not result.exact:
            print(f"Warning: {name} does not state how it mixes, so it was sampled. That overstates this.")


def _print_spots(heading: str, results: Sequence[RiverResult | GainResult], names: list[str]) -> None:
    rows = [
        [
            name,
            f"{r.bb_per_100:+z,.1f}",
            f"± {r.ci95:,.1f}",
            f"{r.share_of_pot:z.1%}",
            f"{r.hands:,}",
            str(r.seed),
        ]
        for name, r in zip(names, results, strict=True)
    ]
    print_table(["agent", heading, "95%", "share of the pot", "hands", "seed"], rows)


def _show_rivers(results: list[RiverResult], names: list[str]) -> None:
    _print_spots("a best response wins, bb/100", results, names)
    print(f"\nAn exact best response on {results[0].spots:,} rivers of each agent's own play.")
    _print_sampled(results, names)


def _rivers(args: Namespace) -> None:
    spots, options = 200 if args.spots is None else whole("--spots", args.spots, 2), table_options(args)

    def measure(agent: str, advance: Callable[[float], None]) -> RiverResult:
        return river_exploitability(
            agent, spots, seed=args.seed, threads=args.threads, progress=advance, **options
        )

    _each_agent(args, spots, measure, _show_rivers)


def _search_gains(args: Namespace) -> None:
    spots, options = 100 if args.spots is None else whole("--spots", args.spots, 2), table_options(args)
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
        [name, f"{r.exploitability:.4f}", f"{r.jam:.1%}", f"{r.call:.1%}", f"{r.small_blind_value:+.4f}"]
        for name, r in zip(names, results, strict=True)
    ]
    print_table(["agent", "exploitability, bb/hand", "jam", "call", "small blind's value"], rows)
    _print_sampled(results, names)


def _exploitability(args: Namespace) -> None:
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
            [
                name,
                f"{r.exploitability:z.6f}" + f" ± {r.ci95:.6f}" * bool(sample),
                *[f"{value:+z.6f}" for value in r.best_response],
            ]
            for name, r in zip(names, results, strict=True)
        ]
        print_table(["agent", "exploitability", "a best response wins, first to act", "and second"], rows)
        print("\nIn big blinds a hand, or antes in Kuhn and Leduc.")
        if sample:
            print(f"These are estimates from {results[0].flops:,} flops, with seed {results[0].seed}.")
        else:
            _print_sampled(results, names)

    with warnings.catch_warnings():
        if not sample:  # it is then printed under the table
            warnings.filterwarnings("ignore", ".* mixes its actions")
        if args.push_fold:
            _each_agent(args, 1, push_fold, _show_push_fold)
        else:
            _each_agent(args, 1, measure, show)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _chosen_measure(args: Namespace) -> str:
    """What is to be measured, once the flags are known to make sense for it."""
    modes = [
        mode
        for mode in ("round_robin", "lbr", "river", "search_gain", "exploitability")
        if getattr(args, mode)
    ]
    if modes and seat_count(args, 2) != 2:
        raise ValueError(f"{_flag(modes[0])} is heads-up, so --players must be 2")
    alone = args.push_fold and len(args.agents) == 1 and not args.players
    mode = modes[0] if modes else "exploitability" if alone else "match"
    for name, takers in _TAKEN_BY.items():
        if mode not in takers and getattr(args, name) is not None and getattr(args, name) is not False:
            flags = " or ".join(map(_flag, takers))
            cause = f"does not apply to {_flag(mode)}" if "match" in takers else f"needs {flags}"
            raise ValueError(f"{_flag(name)} {cause}")
    return mode


def run_match(args: Namespace) -> None:
    mode = _chosen_measure(args)
    if mode not in _PLAYING:
        {"river": _rivers, "search_gain": _search_gains, "exploitability": _exploitability}[mode](args)
        return
    default = 2000 if args.lbr or args.aivat else 100_000
    hands = default if args.hands is None else whole("--hands", args.hands, 1)
    settings = table_options(args) | {"all_in_ev": not args.no_all_in_ev}
    if args.duplicate or args.no_duplicate:
        settings["duplicate"] = args.duplicate
    settings |= {name: getattr(args, name) for name in ("seed", "ray", "threads", "history", "aivat")}
    with quiet_intervals():
        {"match": _one_table, "round_robin": _round_robin, "lbr": _lbr}[mode](args, hands, settings)
