"""`poker review`."""

import hashlib
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import platformdirs

from poker_agents.fingerprints import fingerprint
from poker_agents.loading import make_agent
from poker_engine.validation import whole
from poker_env import __version__
from poker_env.cli.common import print_json, print_table, progress_bar
from poker_env.cli.replay import passed_over_line
from poker_env.display.text import printable
from poker_env.grading.comparison import Difference
from poker_env.grading.costs import Costs
from poker_env.grading.reviewing import Review, graders_of, review
from poker_env.grading.situations import Situation
from poker_env.histories.files import total_size

_fill = partial(textwrap.fill, width=80, break_long_words=False, break_on_hyphens=False)
_FEW_HANDS = 1000
NO_ORACLE = (
    "The agent is no oracle. It makes mistakes of its own, and knows nothing of these opponents, the rake or"
    " a tournament's prizes. A difference is a spot to think about, and no proof of an error."
)
_ASSUMED = (
    "A cost is against an equilibrium, from the ranges of the shipped policy, in chips and with no rake. A"
    " choice that costs here may be right against these opponents."
)


def _say(lines: Iterable[str]) -> None:
    for line in map(printable, lines):
        indent = " " * (len(line) - len(line.lstrip()) + 2) if line.startswith(" ") else ""
        print(_fill(line, subsequent_indent=indent))


def _left_out(result: Review) -> Iterator[str]:
    if result.skipped:
        yield f"Left out as bad or incomplete: {result.skipped:,} (poker replay says why)"
        yield f"  The first is {result.first_skipped}"
    if result.repeated:
        yield f"Left out as copies: {result.repeated:,}"
    if result.passed_over:
        yield passed_over_line(result.passed_over)


def _results(result: Review, name_kind: bool) -> Iterator[str]:
    yield f"{result.player}: {result.hands:,} {f'{result.kind} ' * name_kind}hand{'s' * (result.hands != 1)}"
    interval = "" if result.ci95 is None else f" ± {result.ci95:,.1f} (95%)"
    rate = f"{result.bb_per_100:+z,.1f} bb/100{interval}"
    money = "".join(f", {'-' if won < 0 else '+'}{unit}{abs(won):,.2f}" for unit, won in result.money.items())
    if money or result.paid_bb_per_100 != result.bb_per_100:
        yield f"  Result before rake: {rate}"
        yield f"  Result as paid: {result.paid_bb_per_100:+z,.1f} bb/100{money}"
    else:
        yield f"  Result: {rate}"
    if result.hands < _FEW_HANDS:
        yield "  Over so few hands this is mostly luck, and the interval may be too narrow."
    yield f"  Style: VPIP {result.vpip:.0%}, PFR {result.pfr:.0%}, aggression {result.aggression:.0%}"
    yield f"  Showdowns: {result.showdowns:,}, with a gain in {result.showdowns_won:,}"


def _situation(number: int, spot: Situation, name_file: bool) -> Iterator[str]:
    board = f" on {spot.board}" if spot.board else ""
    yield f"{number}. Hand {spot.hand}: {spot.cards}{board}, {spot.position}"
    if name_file:
        yield f"   In {spot.file}"
    yield from (f"   {line}" for line in spot.action_so_far)
    price = f", {spot.to_call:,.1f} to call" if spot.to_call else ""
    yield f"   Pot {spot.pot:,.1f} bb{price}, {spot.stack:,.1f} behind: {spot.played}"


def _difference(number: int, spot: Difference, name_file: bool) -> Iterator[str]:
    yield from _situation(number, spot, name_file)
    opens = spot.street != "preflop" and not spot.to_call
    verbs = ("folds", "calls" if spot.to_call else "checks", "bets" if opens else "raises")
    chances = sorted(zip(spot.agent, verbs, strict=True), reverse=True)
    yield "   The agent " + ", ".join(f"{verb} {chance:.0%}" for chance, verb in chances if chance >= 0.005)


def _tell_costs(costs: Costs, name_file: bool) -> None:
    for heading, groups in (("street", costs.by_street), ("position", costs.by_position)):
        rows = [[g.name, f"{g.decisions:,}", f"{g.big_blinds:,.1f}", f"{g.bb_per_100:,.1f}"] for g in groups]
        if rows:
            print_table([heading, "graded", "cost, bb", "bb/100"], rows)
            print()
    _say(f"Not graded: {number:,}, because {reason}." for reason, number in costs.not_graded.items())
    _say([_ASSUMED] if costs.by_street else [])
    for number, spot in enumerate(costs.mistakes, 1):
        cost = f"   That cost {spot.cost:,.2f} bb. Better: {spot.better}"
        _say(["", *_situation(number, spot, name_file), cost])
    print()


def _journal_in_the_cache(source: Path, args: Namespace) -> Path:
    """Whatever would make a journal refuse a review goes into its name."""
    made_by = __version__, str(source.resolve()), args.player, fingerprint(graders_of(make_agent(args.agent)))
    folder = platformdirs.user_cache_path("poker-env", ensure_exists=True)
    return folder / f"review-{hashlib.sha256(repr(made_by).encode()).hexdigest()[:16]}.jsonl"


def run_review(args: Namespace) -> None:
    source, count = Path(args.file), whole("--decisions", args.decisions, 0)
    with progress_bar(total_size(source), "reviewing") as advance:
        journal = None if args.no_grades else args.journal or _journal_in_the_cache(source, args)
        settings = {"grades": not args.no_grades, "journal": journal, "threads": args.threads}
        result = review(source, args.player, args.agent, decisions=count, progress=advance, **settings)
    if args.json:
        print_json(result, caution=NO_ORACLE)
        return
    if left_out := list(_left_out(result)):
        _say([*left_out, ""])
    _tell(result, result.other is not None, count, source.is_dir())
    if result.other:
        print()
        _tell(result.other, True, count, source.is_dir())


def _tell(result: Review, name_kind: bool, count: int, name_file: bool) -> None:
    _say([*_results(result, name_kind), ""])
    if result.costs:
        _tell_costs(result.costs, name_file)
    for reason, number in result.refusals.items():
        _say([f"Decisions not compared: {number:,}, because {reason}"])
    if not result.streets:
        _say([] if result.refusals else ["No decision was made with known cards and stacks."])
        return
    _say([f"Choices, with those of {result.agent} in the same spots in brackets:", ""])
    rows = []
    for row in result.streets:
        shares = (f"{own:.0%} ({agents:.0%})" for own, agents in zip(row.player, row.agent, strict=True))
        rows.append([row.street, f"{row.decisions:,}", *shares])
    print_table(["street", "decisions", "fold", "check or call", "bet or raise"], rows)
    _say(["", NO_ORACLE])
    if result.untrained:
        tables = ", ".join(f"{what} ({number:,} decisions)" for what, number in result.untrained.items())
        _say(["", f"It was not trained for some of these tables, so trust it less there: {tables}."])
    if count and not result.differences:
        _say(["", "The agent makes each of these choices at least half of the time."])
    for number, spot in enumerate(result.differences, 1):
        _say(["", *_difference(number, spot, name_file)])
