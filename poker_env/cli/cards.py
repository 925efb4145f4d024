"""`poker eval` and `poker equity`."""

from argparse import Namespace

import poker_engine as pe
from poker_env.cli.common import print_json, print_table, progress_bar


def run_eval(args: Namespace) -> None:
    cards = pe.parse_cards(" ".join(args.cards))
    strength, five = pe.evaluate_reference(cards), pe.best_five(cards)  # one hand is not worth a compile
    category, description = pe.category_name(strength), pe.describe_strength(strength)
    if args.json:
        names = {"category": category, "description": description}
        print_json(names, best_five=list(map(pe.card_str, five)), strength=strength)
    else:
        detail = "" if category in description else f"{category}, "
        print(f"{detail}{description}: {pe.cards_str(five)}")


def run_equity(args: Namespace) -> None:
    board, dead = " ".join(args.board), " ".join(args.dead)
    settings = {"exact": args.exact, "samples": args.samples, "seed": args.seed or 0}
    with progress_bar(1, "equity") as advance:
        result = pe.equity(args.hands, board, dead, progress=advance, **settings)
    if args.json:
        print_json(result, hands=args.hands)
        return
    rows = []
    for i, hand in enumerate(args.hands):
        share = f"{result.equity[i]:.2%}" + ("" if result.exact else f" ± {result.ci95[i]:.2%}")
        wins, ties = result.wins[i] / result.trials, result.ties[i] / result.trials
        rows.append([hand, share, f"{wins:.2%}", f"{ties:.2%}"])
    print_table(["hand", "equity", "win", "tie"], rows)
    if isinstance(result.trials, float):
        print("exact, with each deal counted by its weight")
    else:
        print(f"{'exact, over' if result.exact else 'Monte Carlo, from'} {result.trials:,} deals")
