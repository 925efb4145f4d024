"""`poker replay`."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from poker_env.display.narration import Narrator, printable
from poker_env.histories.documents import read_documents
from poker_env.histories.fields import Amount
from poker_env.histories.replaying import ReplayedHand, replay_document


def _numbers(amounts: Sequence[Amount]) -> str:
    """A JSON list with the amounts digit for digit, which a detour through floats would not keep."""
    return "[" + ", ".join(f"{amount}" if Decimal(amount).is_finite() else "null" for amount in amounts) + "]"


def _verdict(hand: ReplayedHand) -> str:
    if hand.finishing_stacks is None:
        return "bad" if hand.error else "incomplete"
    if hand.recorded_stacks is None:
        return "with no recorded result"
    return "as recorded" if hand.finishing_stacks == hand.recorded_stacks else "not as recorded"


def _json(hand: ReplayedHand) -> str:
    parts = {"hand": json.dumps(hand.name)}
    if hand.finishing_stacks is None:
        parts["error" if hand.error else "incomplete"] = json.dumps(hand.error or hand.incomplete)
        if hand.net:
            parts["net"] = _numbers(hand.net)
    else:
        parts["finishing_stacks"] = _numbers(hand.finishing_stacks)
        if hand.recorded_stacks and hand.recorded_stacks != hand.finishing_stacks:
            parts["recorded_stacks"] = _numbers(hand.recorded_stacks)
    if hand.notes:
        parts["notes"] = json.dumps(hand.notes)
    return "{" + ", ".join(f'"{key}": {value}' for key, value in parts.items()) + "}"


def _story(hand: ReplayedHand) -> str:
    lines, names = [f"Hand {printable(hand.name)}"], list(map(printable, hand.players))

    def by_player(amounts: Sequence[Amount], form: str = ",") -> str:
        return ", ".join(f"{name} {amount:{form}}" for name, amount in zip(names, amounts, strict=True))

    if state := hand.state:
        narrator = Narrator(names, hand.known_cards, lambda chips: f"{hand.amount(chips):,}")
        for seat, name in enumerate(names):
            stack = "unknown" if seat in hand.unknown_stacks else narrator.money(state.starting_stacks[seat])
            button = ", button" if seat == state.button else ""
            lines.append(f"  {name}: {narrator.cards(state.hole(seat))}, stack {stack}{button}")
        told = [*narrator.betting(state, hand.board_size), *(narrator.result(state) if hand.net else ())]
        lines += [line.text if line.heading else f"  {line.text}" for line in told]
    lines += [f"Note: {note}" for note in hand.notes]
    if hand.finishing_stacks is not None:
        lines.append(f"Finishing stacks, {_verdict(hand)}: {by_player(hand.finishing_stacks)}")
        if hand.recorded_stacks and hand.recorded_stacks != hand.finishing_stacks:
            lines.append(f"The file records: {by_player(hand.recorded_stacks)}")
    elif hand.error:
        lines.append(f"Error in hand {printable(hand.name)}: {printable(hand.error)}")
    else:
        lines.append(
            f"Incomplete: {hand.incomplete}" + (f"; net {by_player(hand.net, '+,')}" if hand.net else "")
        )
    return "\n".join(lines) + "\n"


def run_replay(args: Namespace) -> int:
    verdicts: Counter[str] = Counter()
    for document in read_documents(Path(args.file)):
        if args.hand in (None, document.name):
            hand = replay_document(document)
            verdicts[_verdict(hand)] += 1
            sys.stdout.write((_json(hand) if args.json else _story(hand)) + "\n")
    if not verdicts:
        raise ValueError(f"{args.file} has no hand {args.hand}")
    if not args.json:
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
        print(f"{verdicts.total():,} hand{'s' * (verdicts.total() != 1)}: {counts}")
    return 1 if verdicts["bad"] else 0
