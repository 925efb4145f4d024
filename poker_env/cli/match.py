"""`poker match`: its flags' choice of a measure, a match at one table, and a round robin."""

from argparse import Namespace
from collections.abc import Collection
from math import comb, isnan
from shlex import quote
from typing import Any

from poker_env.cli.common import (
    count_flag,
    fill_seats,
    is_heads_up,
    print_json,
    print_table,
    rate_cells,
    seat_count,
    table_options,
)
from poker_env.cli.flags.common import flag_of
from poker_env.cli.measures import run_exploitability, run_lbr, run_rivers, run_search_gains
from poker_env.cli.results import labels, playing, print_doubts, print_if_dealt_anew
from poker_env.display.plots import check_plot_path
from poker_env.display.text import ordinal, printable
from poker_env.evaluation.matches import GAMES, HANDS, MatchResult, match
from poker_env.evaluation.tournament import RoundRobin, round_robin

_STYLE = ["played", "raised preflop", "aggression"]


def _style(result: MatchResult | RoundRobin, agent: int) -> list[str]:
    return [f"{shares[agent]:.0%}" for shares in (result.vpip, result.pfr, result.aggression)]


def _show_games(result: MatchResult, names: list[str]) -> None:
    rows = [[name, *(f"{share:.1%}" for share in result.places[i])] for i, name in enumerate(names)]
    for row, prize, roi, ci95 in zip(rows, result.prizes, result.roi, result.roi_ci95, strict=False):
        row[1:1] = f"{prize:,.3f}", f"{roi:+z.1%}", f"± {ci95:.1%}"
    places = map(ordinal, range(1, len(names) + 1))
    print()
    print_table(["agent", *(["mean prize", "ROI", "95%"] if result.prizes else []), *places], rows)


def _show_match(args: Namespace, result: MatchResult, **more: bool) -> None:
    if args.json:
        print_json(result, **more)
        return
    names = labels(result.agents)
    rows = [
        [name, *rate_cells(result.bb_per_100[i], result.ci95[i]), *_style(result, i)]
        for i, name in enumerate(names)
    ]
    print_table(["agent", "bb/100", "95%", *_STYLE], rows)
    if result.games:
        _show_games(result, names)
    deals = f"{result.deals:,} independent deals"
    games = f"{result.games:,} games and " if result.games else ""
    print(f"\n{games}{result.hands:,} hands from {deals}, with {'AIVAT and ' * args.aivat}seed {result.seed}")
    print_if_dealt_anew(args, result.duplicate)
    print_doubts(names, result.failures, result.warning)
    if more and args.journal:
        print(f"They are in {printable(quote(args.journal))}, and the same command carries on from there.")


def _one_table(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    agents = fill_seats(args.agents, seat_count(args, max(len(args.agents), 2 * is_heads_up(args))))
    games = GAMES if args.prizes and args.games is None and args.hands is None else args.games
    length: dict[str, Any] = {"hands": hands} if games is None else {"games": games, "hands": args.hands}
    with playing(args, _show_match, games or hands) as advance:
        result = match(agents, progress=advance, journal=args.journal, **length, **settings)
    _show_match(args, result)


def _show_round_robin(args: Namespace, result: RoundRobin, **more: bool) -> None:
    if args.json:
        print_json(result, **more)
        return

    def cell(a: int, b: int) -> str:
        rate = result.bb_per_100[a][b]
        return "" if a == b or isnan(rate) else f"{rate:+z.0f}±{result.ci95[a][b]:.0f}"

    names = labels(result.agents)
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
    print_doubts(names, result.failures, result.warning)


def _round_robin(args: Namespace, hands: int, settings: dict[str, Any]) -> None:
    if args.plot:
        check_plot_path(args.plot)
    total = hands * max(comb(len(args.agents), 2), 1)
    with playing(args, _show_round_robin, total) as advance:
        result = round_robin(args.agents, hands, progress=advance, journal=args.journal, **settings)
    _show_round_robin(args, result)
    if args.plot:
        result.plot(args.plot)


_PLAYING = {"match": _one_table, "round_robin": _round_robin, "lbr": run_lbr}
_WITHOUT_PLAY = {"river": run_rivers, "search_gain": run_search_gains, "exploitability": run_exploitability}
#: The flags that only some measures take.
_TAKEN_BY: dict[str, Collection[str]] = {
    "lbr_from": ("lbr",),
    "lbr_sizes": ("lbr",),
    "games": ("match",),
    "plot": ("round_robin",),
    "spots": ("river", "search_gain"),
    "flops": ("exploitability",),
    "journal": ("match", "round_robin"),
    "duplicate": _PLAYING,
    "aivat": _PLAYING,
    "history": _PLAYING,
    **dict.fromkeys(("hands", "ray", "no_duplicate", "no_all_in_ev"), (*_PLAYING, "exploitability")),
    "threads": (*_PLAYING, *_WITHOUT_PLAY),
}


def _chosen_measure(args: Namespace) -> str:
    """What is to be measured, once the flags are known to make sense for it."""
    modes = [mode for mode in ("round_robin", "lbr", *_WITHOUT_PLAY) if getattr(args, mode)]
    if modes and not args.search_gain and seat_count(args, 2) != 2:
        raise ValueError(f"{flag_of(modes[0])} is heads-up, so --players must be 2")
    alone = args.push_fold and len(args.agents) == 1 and not args.players
    mode = modes[0] if modes else "exploitability" if alone else "match"
    for name, takers in _TAKEN_BY.items():
        if mode not in takers and getattr(args, name) is not None and getattr(args, name) is not False:
            flags = " or ".join(map(flag_of, takers))
            cause = f"does not apply to {flag_of(mode)}" if "match" in takers else f"needs {flags}"
            raise ValueError(f"{flag_of(name)} {cause}")
    return mode


def run_match(args: Namespace) -> None:
    mode = _chosen_measure(args)
    if mode in _WITHOUT_PLAY:
        _WITHOUT_PLAY[mode](args)
        return
    hands = count_flag(args, "hands", 2000 if args.lbr or args.aivat else HANDS)
    args.game = args.game or args.games is not None
    settings = table_options(args) | {"all_in_ev": not args.no_all_in_ev}
    if args.duplicate or args.no_duplicate:
        settings["duplicate"] = args.duplicate
    settings |= {name: getattr(args, name) for name in ("seed", "ray", "threads", "history", "aivat")}
    _PLAYING[mode](args, hands, settings)
