"""What a person may ask for at any prompt, such as hint, stats or rebuy."""

from pathlib import Path

import poker_engine as pe
from poker_agents import human
from poker_env.display.scene import closing_scenes
from poker_env.display.text import counted, printable
from poker_env.histories.writer import HistoryWriter
from poker_env.sitting.sitting import Phase, Sitting
from poker_env.sitting.verdicts import Verdict

HELP = f"""\
{human.HELP}

hint                What the solver would do with your hand, and each value.
last                The last hand, with what each of your choices cost.
stats               Your results, your style and your choices' cost.
rebuy               Top your stack up to the buy-in, from the next hand.
save FILE           Write the finished hands to FILE.phhs."""


class Commands:
    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._saved: dict[Path, int] = {}  # how many hands each file has been given

    def answer(self, line: str) -> str | None:
        """The reply to a line, or None if it is none of these commands."""
        sitting, (word, _, rest) = self._sitting, line.strip().partition(" ")
        match word.lower(), rest:
            case "save", name:
                return printable(self._save(name.strip()))
            case word, "" if word in human.HELP_WORDS:
                return HELP
            case "hint", "" if sitting.phase is Phase.YOUR_TURN:
                return printable(sitting.adviser.hint(sitting.turn))
            case "hint", "":
                return "It is not your turn. Try last."
            case "rebuy", "":
                return sitting.rebuy()
            case "last", "":
                return self._last()
            case "stats", "":
                return self._stats()
        return None

    def _stats(self) -> str:
        ledger = self._sitting.ledger
        for turn in ledger.turns:
            turn.verdict()
        return "\n".join(ledger.report(with_cost=True))

    def _last(self) -> str:
        ledger, adviser = self._sitting.ledger, self._sitting.adviser
        hands = ledger.hands
        if not hands:
            return "No hand has finished yet."
        hand, actions = hands[-1], 0
        turns = {len(turn.state.history): turn for turn in hand.turns}
        lines = [f"Review of hand {len(hands):,}: you held {pe.cards_str(hand.state.hole(0))}"]
        for line in closing_scenes(hand.state, self._sitting.narrator)[-1].lines:
            lines.append(line.indented)
            if line.is_action:
                if actions in turns and adviser.policy:
                    lines.append(f"      {printable(adviser.hint(turns[actions]))}")
                    if isinstance(verdict := turns[actions].verdict(), Verdict):
                        lines.append(f"      Your choice cost {verdict.cost:,.2f} {ledger.unit}.")
                actions += 1
        lines.append(f"Your net: {hand.net[0]:+,}")
        if hand.luck is not None:
            lines[-1] += f", or {hand.net[0] - hand.luck:+z,.0f} without all-in luck"
        return "\n".join(lines)

    def _save(self, name: str) -> str:
        """Saving twice to one file adds only the hands in between."""
        hands = self._sitting.ledger.hands
        if not name:
            return "Save to which file? For example: save mine.phhs"
        if not hands:
            return "No hand has finished yet, so there is nothing to save."
        try:
            HistoryWriter.check_table(self._sitting.options)
            path = Path(name.strip("'\"")).expanduser()
            path = path if path.suffix else path.with_suffix(".phhs")
            key = path.resolve()
            if (history := self._sitting.history) and key == Path(history).resolve():
                return f"Every hand is already in {path}, because of --history."
            saved = self._saved.get(key, 0) if path.exists() else 0
            verb = "Added" if path.exists() else "Saved"
            writer = HistoryWriter(path)
            for count, hand in enumerate(hands[saved:], saved + 1):
                writer.write(hand.state, self._sitting.ledger.names)
                self._saved[key] = count
        except (OSError, ValueError, RuntimeError) as error:  # the last is for an unknown ~user
            return f"Cannot save to {name}: {getattr(error, 'strerror', None) or error}."
        return f"{verb} {counted(len(hands) - saved, 'hand')} to {path}."
