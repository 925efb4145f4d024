"""`poker replay`."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from decimal import Decimal
from pathlib import Path

import poker_engine as pe
from poker_env.cli.common import progress_bar
from poker_env.display.narration import Narrator
from poker_env.display.text import counted, printable
from poker_env.histories.actions import Amount
from poker_env.histories.files import history_files, total_size
from poker_env.histories.playing import ReplayedHand
from poker_env.histories.replaying import replay_text, unparsed_hands
from poker_env.histories.writer import HistoryWriter, UnwritableHand


def _numbers(amounts: Sequence[Amount]) -> str:
    """A JSON list with the amounts digit for digit, which a detour through floats would not keep."""
    return "[" + ", ".join(f"{amount}" if Decimal(amount).is_finite() else "null" for amount in amounts) + "]"


def passed_over_line(files: Sequence[object]) -> str:
    some = ", ".join(map(str, files[:3])) + ", ..." * (len(files) > 3)
    return f"Passed over {counted(len(files), 'file')} with no hands: {some}"


def _verdict(hand: ReplayedHand) -> str:
    if hand.finishing_stacks is None:
        return "bad" if hand.error else "incomplete"
    if hand.as_recorded is None:
        return "with no recorded result"
    if not hand.as_recorded:
        return "not as recorded"
    if hand.finishing_stacks == hand.recorded_stacks:
        return "as recorded"
    return f"as recorded but for {'odd chips' if hand.rake is None else 'rake'}"


def _json(hand: ReplayedHand, name_file: bool) -> str:
    parts = {"hand": json.dumps(hand.name)}
    if name_file:
        parts["file"] = json.dumps(str(hand.path))
    if hand.finishing_stacks is None:
        parts["error" if hand.error else "incomplete"] = json.dumps(hand.error or hand.incomplete)
        if hand.net:
            parts["net"] = _numbers(hand.net)
    else:
        parts["finishing_stacks"] = _numbers(hand.finishing_stacks)
        if hand.recorded_stacks and hand.recorded_stacks != hand.finishing_stacks:
            parts["recorded_stacks"] = _numbers(hand.recorded_stacks)
        if hand.rake is not None:
            parts |= {"rake": str(hand.rake), "players": json.dumps(hand.players)}
    if hand.notes:
        parts["notes"] = json.dumps(hand.notes)
    return "{" + ", ".join(f'"{key}": {value}' for key, value in parts.items()) + "}"


def _title(hand: ReplayedHand, name_file: bool) -> str:
    return hand.name + (f" of {hand.path}" if name_file else "")


def _play(hand: ReplayedHand, state: pe.State) -> Iterator[str]:
    narrator = Narrator(hand.players, hand.known_cards, lambda chips: f"{hand.amount(chips):,}")
    stacks = hand.fields.get("starting_stacks", state.starting_stacks)
    for seat, (name, stack) in enumerate(zip(hand.players, stacks, strict=True)):
        shown = "unknown" if seat in hand.unknown_stacks else narrator.money(int(stack * hand.scale))
        button = ", button" if seat == state.button else ""
        yield f"  {name}: {narrator.cards(state.hole(seat))}, stack {shown}{button}"
    told = [*narrator.betting(state, hand.board_size), *(narrator.result(state) if hand.net else ())]
    if hand.added:  # the engine knows it only as the first post
        yield f"  The site adds {narrator.money(int(hand.added * hand.scale))} to the pot"
        del told[0]
    yield from (line.indented for line in told)


def _story(hand: ReplayedHand, name_file: bool) -> list[str]:
    def by_player(amounts: Sequence[Amount], form: str = ",") -> str:
        return ", ".join(f"{name} {each:{form}}" for name, each in zip(hand.players, amounts, strict=True))

    lines = [f"Hand {_title(hand, name_file)}", *(_play(hand, hand.state) if hand.state else ())]
    lines += [f"Note: {note}" for note in hand.notes]
    if hand.finishing_stacks is not None:
        lines.append(f"Finishing stacks, {_verdict(hand)}: {by_player(hand.finishing_stacks)}")
        if hand.recorded_stacks and hand.recorded_stacks != hand.finishing_stacks:
            rake = f", after a rake of {hand.rake:,}" if hand.rake else ""
            lines.append(f"The file records{rake}: {by_player(hand.recorded_stacks)}")
    elif hand.error:
        lines.append(f"Error in hand {hand.name}: {hand.error}")
    else:
        net = f"; net {by_player(hand.net, '+,')}" if hand.net else ""
        lines.append(f"Incomplete: {hand.incomplete}{net}")
    return [*lines, ""]


class _Converter:
    """Appends hands to a file, which is made only once there is a hand for it."""

    def __init__(self, source: Path, target: Path) -> None:
        HistoryWriter.check_name(target)
        if target.exists() and any(file.exists() and file.samefile(target) for file in history_files(source)):
            raise ValueError(f"--to names {target}, which is among the files to be read")
        self.target, self.count = target, 0
        self._writer = HistoryWriter(target) if target.exists() else None

    def add(self, hand: ReplayedHand) -> None:
        if hand.state and not (hand.fields or hand.error):
            hand.error, hand.finishing_stacks = f"PHH has no variant {hand.state.config.variant!r}", None
        elif hand.fields and not hand.error:
            self._writer = self._writer or HistoryWriter(self.target)
            try:
                self._writer.write_fields(hand.fields)
                self.count += 1
            except UnwritableHand as error:
                hand.error, hand.finishing_stacks, hand.incomplete = str(error), None, None


def run_replay(args: Namespace) -> int:
    source, verdicts, passed_over = Path(args.file), Counter[str](), list[Path]()
    name_file = source.is_dir()
    converter = None if args.to is None else _Converter(source, Path(args.to))
    # Hands that scroll by, or go to a pager, are their own sign of progress.
    is_quiet = converter or args.hand is not None or (sys.stdout.seekable() and not sys.stdout.isatty())
    with progress_bar(total_size(source), "reading") if is_quiet else nullcontext() as advance:
        for file, text in unparsed_hands(source, advance, passed_over.append):
            if args.hand not in (None, text.name):
                continue
            hand = replay_text(file, text)
            if converter:
                converter.add(hand)
            verdicts[_verdict(hand)] += 1
            if args.json:
                lines = [_json(hand, name_file)]
            elif converter:
                lines = [f"Error in hand {_title(hand, name_file)}: {hand.error}"] if hand.error else []
            else:
                lines = _story(hand, name_file)
            sys.stdout.write("".join([printable(line) + "\n" for line in lines]))
    if not verdicts:
        raise ValueError(f"{args.file} has no hand {args.hand}")
    if not args.json:
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
        print(f"{counted(verdicts.total(), 'hand')}: {counts}")
    if passed_over:
        print(printable(passed_over_line(passed_over)), file=sys.stderr if args.json else sys.stdout)
    if converter and not args.json:
        print(printable(f"Added {counted(converter.count, 'hand')} to {converter.target}"))
    return 1 if verdicts["bad"] else 0
