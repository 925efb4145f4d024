"""What a person may ask for at any prompt: help, hint, last, stats and save."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import poker_engine as pe
from poker_agents import human
from poker_env.display.scene import closing_scenes
from poker_env.display.text import printable
from poker_env.histories.writer import HistoryWriter
from poker_env.terminal.advice import Adviser
from poker_env.terminal.ledger import Ledger, counted

HELP = f"""\
{human.HELP}

hint                What the trained agent would do with your hand.
last                The last hand, with the agent's view of each of your turns.
stats               Your results and style so far.
save FILE           Write the finished hands to FILE.phhs."""


@dataclass
class Commands:
    options: pe.TableOptions
    ledger: Ledger
    adviser: Adviser
    history: str | None = None  # the file that gets every hand anyway
    #: The hand at each of the person's turns in the last finished hand.
    last_turns: Sequence[pe.State] = ()
    _saved: dict[Path, int] = field(default_factory=dict)

    def answer(self, line: str, turn: pe.State | None) -> str | None:
        """The reply to a line, or None if it is none of these commands. `turn` is None between hands."""
        word, _, rest = line.strip().partition(" ")
        word = word.lower()
        if word == "save":
            return printable(self._save(rest.strip()))
        if rest:
            return None
        if word in human.HELP_WORDS:
            return HELP
        if word == "hint":
            return printable(self.adviser.hint(turn)) if turn else "It is not your turn. Try last."
        if word == "last":
            return self._last()
        return "\n".join(self.ledger.report()) if word == "stats" else None

    def _last(self) -> str:
        if not self.ledger.hands:
            return "No hand has finished yet."
        hand, turns = self.ledger.hands[-1], {len(state.history): state for state in self.last_turns}
        held, actions = pe.cards_str(hand.state.hole(0)), 0
        lines = [f"Review of hand {len(self.ledger.hands):,}: you held {held}"]
        for line in closing_scenes(hand.state, self.ledger.names)[-1].lines:
            lines.append(line.text if line.heading else f"  {line.text}")
            if line.is_action:
                if actions in turns and self.adviser.policy:
                    lines.append(f"      {printable(self.adviser.hint(turns[actions]))}")
                actions += 1
        lines.append(f"Your net: {hand.net[0]:+,}")
        if hand.luck is not None:
            lines[-1] += f", or {hand.net[0] - hand.luck:+z,.0f} without all-in luck"
        return "\n".join(lines)

    def _save(self, name: str) -> str:
        """Saving twice to one file adds only the hands in between."""
        hands = self.ledger.hands
        if not name:
            return "Save to which file? For example: save mine.phhs"
        if not hands:
            return "No hand has finished yet, so there is nothing to save."
        try:
            HistoryWriter.check_table(self.options)
            path = Path(name.strip("'\"")).expanduser()
            path = path if path.suffix else path.with_suffix(".phhs")
            key = path.resolve()
            if self.history and key == Path(self.history).resolve():
                return f"Every hand is already in {path}, because of --history."
            saved = self._saved.get(key, 0) if path.exists() else 0
            verb = "Added" if path.exists() else "Saved"
            writer = HistoryWriter(path)
            for count, hand in enumerate(hands[saved:], saved + 1):
                writer.write(hand.state, self.ledger.names)
                self._saved[key] = count
        except (OSError, ValueError, RuntimeError) as error:  # the last is for an unknown ~user
            return f"Cannot save to {name}: {getattr(error, 'strerror', None) or error}."
        return f"{verb} {counted(len(hands) - saved, 'hand')} to {path}."
