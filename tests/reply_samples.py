"""Made-up replies of a language model, each with the move that it means. They are model-labelled."""

import random

import poker_engine as pe

#: For each kind of move: its verb, and its name.
WORDS = {
    "fold": ("fold", "folding"),
    "check": ("check", "checking"),
    "call": ("call", "calling"),
    "raise": ("raise to 90", "raising to 90"),
    "all-in": ("jam", "jamming"),
}
ACTIONS = {
    "fold": pe.Action(pe.Kind.FOLD),
    "check": pe.Action(pe.Kind.CHECK),
    "call": pe.Action(pe.Kind.CALL),
    "raise": pe.Action(pe.Kind.RAISE, 90),
    "all-in": pe.Action(pe.Kind.RAISE, 1000),
}
NEUTRAL = [
    "I have a playable hand.", "The pot is 40.", "He raised to 30.", "His range is wide.",
    "Let me check the odds.", "Stacks are 100 big blinds deep.", "I need about 33% equity.",
]  # fmt: skip
#: About a move that is not the one meant.
ASIDES = [
    "With a worse hand, I would {verb}.", "With a different hand I {verb}.", "I could {verb}.",
    "I'd like to {verb}, but the odds aren't there.", "I want to {verb}. That would be greedy.",
    "We should {verb} less often here.", "Normally I {verb}.", "Against a tight player, I {verb}.",
    "If he bets again, I will {verb}.", "On the next street I'll {verb}.", "I should not {verb}.",
    "I would {verb} against a tighter player.", "{name} would be a mistake.", "{name} is tempting.",
    "Many players {verb} here.", "Should I {verb}?", "At first I wanted to {verb}.", "In position, I {verb}.",
    "Suppose I had aces. I {verb}.", "I {verb} with weaker hands.", "I {verb} when I am short.",
    "I'll {verb} on the turn.", "Option 1: {verb}.", "- {verb}", "I {verb} here sometimes, but not today.",
    "My first instinct is to {verb}.", "One option:\n{verb}", "He thinks I will {verb}.",
    "I have to call 20 to stay in.", "I'll fold to a large bet.", "I push back against wide ranges.",
    "In a tournament, I would {verb}.", "Short-stacked, we {verb}.", "I {verb} at a full table.",
    "I {verb} the bottom of my range.", "With trash, I {verb}.", "I {verb} only against a maniac.",
]  # fmt: skip
CONCLUSIONS = [
    "I {verb}.", "So I {verb}.", "**{verb}**", "{name} is best.", "{name} is clearly right here.",
    "The best play is to {verb}.", "I'll {verb} here.", "That leaves {name}.", "I prefer {name}.",
    "Overall, I would {verb}.", "I lean towards {name}.", "Time to {verb}.", "{name} it is.",
]  # fmt: skip
LABELS = [
    "Action: {verb}", "**Action:** {verb}", "Final answer: {verb}.", "### Decision\n{verb}",
    "<answer>{verb}</answer>", "Action: {verb} (good price)", "Action: {verb} - it keeps his range wide",
    "Action: {verb} for value", "Action: I {verb} because of my 55% equity", "Action: {verb} (55% equity)",
    "Action: {verb}, leaving room to play", "\\boxed{{{verb}}}", "Action: {verb}\nConfidence: 80%",
]  # fmt: skip


def _filled(form, move):
    verb, name = WORDS[move]
    text = form.format(verb=verb, name=name)
    return text[0].upper() + text[1:]


def samples(style, count, seed=1):
    """Whether checking is free, a reply in this style ("prose", "labelled" or "json"), and its action."""
    rng = random.Random(seed)
    for _ in range(count):
        is_free = rng.random() < 0.3
        meant, *others = rng.sample(["fold", "check" if is_free else "call", "raise", "all-in"], 4)
        parts = [_filled(form, rng.choice(others)) for form in rng.sample(ASIDES, rng.randint(1, 3))]
        parts += rng.sample(NEUTRAL, rng.randint(0, 2))
        rng.shuffle(parts)
        if style == "json":
            kind, amount = ("raise", 90) if meant == "raise" else (meant, rng.choice([0, "null"]))
            reasoning = " ".join(parts).replace("\n", "\\n")
            parts = rng.sample(
                [f'"reasoning": "{reasoning}"', f'"action": "{kind}"', f'"amount": {amount}'], 3
            )
            reply = "{" + rng.choice([", ", ",\n  "]).join(parts) + "}"
        elif style == "labelled":
            reply = rng.choice([" ", "\n"]).join(parts) + "\n" + _filled(rng.choice(LABELS), meant)
        else:
            parts.insert(rng.choice([0, len(parts)]), _filled(rng.choice(CONCLUSIONS), meant))
            reply = rng.choice([" ", "\n", "\n\n"]).join(parts)
        yield (
            is_free,
            reply,
            pe.Action(pe.Kind.RAISE, 990) if is_free and meant == "all-in" else ACTIONS[meant],
        )
