"""Reading the action out of a language model's reply.

Only what is phrased as a decision counts: "I call", "Action: call", or the word alone. An action that is
merely mentioned, as in "I should not call", is none, and decisions that disagree are refused.
"""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from poker_agents.text.moves import MENTION, MOVE, Move, action_of, read_move
from poker_engine.observations.views import SimulationData
from poker_engine.terms import Action, LegalActions
from poker_engine.validation import instance

_LONGEST_LINE = 4000  # the end of a longer line is enough to read
_PLAIN = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212\u2018\u2019\u201c\u201d", "------''\"\"")
_THOUGHT = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>")
_ANSWER_OPENS = re.compile(r"<(?:answer|action|move|final_answer)>|\\boxed")
_KEY = re.compile(r"""["'](\w[\w ]{0,20})["']\s{0,9}:\s{0,9}""")  # of JSON, or of a Python dict
#: A model's end tokens, and the emoji that point at an answer. Others, such as a cross, may deny it.
_TRIMMINGS = re.compile(r"<\|\w{1,20}\|>|[\u2705\u2714\u27a1\u2b50\ufe0f\U0001f3af\U0001f449]")
_MARKUP = re.compile(r"""</?\w{1,20}>|\\[a-z]{1,9}|```\w*|[*_`#<>\[\]{}()"$|\\]|(?<!\w)'|'(?!\w)""")
_REMARK = re.compile(r"(?<=[\w*\]]) \((?!(?:to )?[$0-9,.]+\))")  # "call (good odds)", but not "raise (60)"
_BEFORE_AMOUNT = re.compile(  # at the start of a line, "raise amount: 60" is a label
    r"(?!^\w+ (?:amount|size|total) ?[:=])"
    r"\b(raise|bet),? (?:(?:amount|size|total) ?[:=]? ?|(?:the|my) bet to )?(?=[0-9])"
)
_STEMS = {"fold": "fold", "check": "check", "call": "call", "rais": "raise", "bet": "bet", "bett": "bet"}
_INFLECTED = re.compile(  # "I'm calling", or a whole line such as "raises to 60"
    r"\bi(?:'m| am) ({0})ing|^({0})(?:ing|e?s)(?=(?: to)?(?: [0-9,]+)?[.!]?$)".format("|".join(_STEMS))
)
_BULLET = re.compile(r"(?:[-+•=→]|\d{1,2}\.) ")
_LABEL = re.compile(
    r"(?:^|(?<=[.!;,] ))(?:(?:so|here's|here is|my|the|your|best|chosen|selected|recommended) )*(final )?"
    r"(?:action(?: type)?|answer|decision|move|choice|(play|response|type|kind|assistant))(?: is)? ?[:=→] ?"
)
_AMOUNT = re.compile(r"(?:(?:raise|bet) ?)?(?:amount|to|size|total|chips|value) ?[:=] ?(?!null|none)(\S.*)")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")
_REASON = re.compile(r",? (?:because|since) | too \w+ to (?=call|raise|bet|fold|check)(?=\w+\.?$)")
_CLAUSE_END = re.compile(r", | - | (?:so|but|therefore|and) ")
_IN_DOUBT = re.compile(rf"\b(?:if|unless|whether|either|maybe|perhaps)\b|\?|\bor (?:\w+ ){{0,3}}{MENTION}")
_SECOND_THOUGHT = re.compile(r"\b(?:actually|wait|instead|maybe|perhaps|second thoughts?)\b|^(?:or|no)\b")
#: What follows "check" in "check the odds", which is no move.
_OTHER_CHECK = re.compile(r" (?:the|my|our|his|her|their|your|what|how) (?!flop|turn|river|option)")
_AGAINST = re.compile(r"n't\b|\b(?:not|no|never|bad|wrong|mistake|is|would)\b")
_DISMISSED = re.compile(r"\b(?:bad|wrong|mistake|worst|never)\b")
_SUBJECT = (
    r"(?:(?:i|we)(?:'ll|'d|'m| will| would| am| should| must| shall)?(?: rather| go with(?: a)?)?"
    r"(?: (?:going|choose|chose|decide|decided|want|have|like|opt|elect) to| gonna)?"
    r"|let's|let me|you should|(?:my|the) (?:(?:best|right|correct|optimal|final) )?"
    r"(?:action|answer|decision|move|play|choice|option)"
    r"(?: here)? (?:is|will be|would be)(?: to| a)?|it(?:'s| is) best to|i (?:choose|recommend))"
)
_DECISION = re.compile(
    rf"(?:(?:so|but|and|ok|okay|sure|well|then|now|therefore|thus|hence|actually|i think) )*"
    rf"(?P<subject>{_SUBJECT}:? )?(?:(?:just|simply|now|therefore) )?{MOVE}(?P<rest>(?:\W.*)?)"
)
#: What may follow a move that has no subject. Other words make it a topic, as in "Call 20 to win 50".
_ASIDE = re.compile(
    r"[.!;,: ]*|:.*"
    r"| (?:here|now|total|chips|it|this|the|his|her|their|your|with|for|as|given|to call|all[- ]?in)\b.*"
)


class _Rank(IntEnum):
    """How firmly a decision is put."""

    IN_PASSING = 0  # an item of a list, a heading, or a few words in a sentence about something else
    SENTENCE = 1
    LABELLED = 2
    FINAL = 3


class _Decision(NamedTuple):
    rank: _Rank
    line: int
    move: Move | None  # None for a label with no single action after it


def _without_thoughts(text: str) -> str:
    """The text outside `<think>` tags. An unclosed one hides the rest, and an unopened one all before it."""
    kept, inside, parts = "", False, _THOUGHT.split(text)
    for part, tag in zip(parts[::2], [*parts[1::2], ""], strict=True):
        if not inside:
            kept = "" if tag else kept + part + "\n"
        inside = not tag
    return kept


def _tidied(line: str) -> str:
    line = _REMARK.sub(", ", line[-_LONGEST_LINE:])
    line = " ".join(_MARKUP.sub(" ", line).split())
    line = _INFLECTED.sub(lambda found: "i " + _STEMS[found[1] or found[2]], line)
    return _BEFORE_AMOUNT.sub(r"\1 ", re.sub(r" (?=[.,:;!?](?: |$))", "", line))


def _lines(reply: str) -> list[str]:
    """The reply in lower case without markup, with each key of JSON as a label on a line of its own."""
    text = _without_thoughts(unicodedata.normalize("NFKC", reply).translate(_PLAIN).lower())
    text = _KEY.sub(r"\n\1: ", _ANSWER_OPENS.sub("\nfinal answer: ", _TRIMMINGS.sub(" ", text)))
    return [line for line in map(_tidied, text.splitlines()) if line]


def _moves_in(line: str) -> Iterator[tuple[_Rank, Move]]:
    for whole in _SENTENCE_END.split(line):
        sentence = _REASON.split(whole)[0]
        clauses = [] if _IN_DOUBT.search(sentence) else _CLAUSE_END.split(sentence)
        for clause in clauses:
            found = _DECISION.fullmatch(clause)
            if not found or found["rest"].startswith(("/", "-")) or _AGAINST.search(found["rest"]):
                continue
            if found["verb"] == "check" and _OTHER_CHECK.match(found["rest"]):
                continue
            if found["subject"] or (len(clauses) == 1 and len(found["rest"]) < 2):
                yield _Rank.SENTENCE, read_move(found)
            elif _ASIDE.fullmatch(found["rest"]) and not _DISMISSED.search(sentence):
                yield _Rank.IN_PASSING, read_move(found)


def _decisions(lines: list[str]) -> Iterator[_Decision]:
    amounts = {found[1].rstrip(",") for found in map(_AMOUNT.fullmatch, lines) if found}
    for number, line in enumerate(lines):
        listed = _BULLET.match(line)
        line = line[listed.end() :] if listed else line
        label = _LABEL.search(line)
        if not label:
            for rank, move in _moves_in(line):
                yield _Decision(_Rank.IN_PASSING if listed else rank, number, move)
            continue
        answer = line[label.end() :] or "".join(lines[number + 1 : number + 2]).removeprefix("- ")
        if _LABEL.match(answer) or (number + 1 < len(lines) and not answer):
            if not line[label.end() :]:
                continue  # the next line has a label of its own
            answer = _LABEL.sub("", answer, count=1)
        if len(amounts) == 1 and re.fullmatch(r"(?:raise|bet)(?: to)?[.,]?", answer):
            answer = f"raise to {min(amounts)}"
        rank = _Rank.FINAL if label[1] else _Rank.LABELLED
        moves = [move for _, move in _moves_in(answer)]
        yield from (_Decision(rank, number, move) for move in moves)
        if not moves and not label[2]:  # the vaguer labels may be about something else
            yield _Decision(rank, number, None)


def _contenders(lines: list[str]) -> list[Move]:
    """The moves that the reply can be taken to end on. Only if they agree has it made a decision."""
    decisions = list(_decisions(lines))
    last_firm = max((line for rank, line, move in decisions if move and rank >= _Rank.SENTENCE), default=-1)
    # A label with no action in it is a failed answer, unless a real one follows.
    decisions = [decision for decision in decisions if decision.move or decision.line >= last_firm]
    top = max((decision.rank for decision in decisions), default=_Rank.SENTENCE)
    firmest = [decision for decision in decisions if decision.rank == top]
    if not firmest or not firmest[-1].move:
        return []
    first = firmest[0]
    rivals = firmest if top >= _Rank.LABELLED else decisions[decisions.index(first) :]
    moves = [decision.move for decision in rivals if decision.move]
    later = " ".join(line + "." * line[-1].isalnum() for line in lines[first.line :])
    for sentence in _SENTENCE_END.split(later):
        sentence = _REASON.split(sentence)[0]
        if top is _Rank.IN_PASSING or _SECOND_THOUGHT.search(sentence):
            sentence = re.sub(
                r"instead of \w+|(?:the|a|his|her|their|your|this) \w+|\d to call", "", sentence
            )
            moves += (Move.mentioned(word) for word in re.findall(MENTION, sentence))
    return moves


def parse_action(reply: str, simulation_data: SimulationData, legal_actions: LegalActions) -> Action:
    """The legal action that a reply decides on. An amount is the total for the street.

    A reply that is empty, ambiguous or illegal raises `ValueError`, with a reason that a model can be told.

    >>> import poker_engine as pe
    >>> state = pe.new_hand(pe.TableConfig(5, 10), [1000, 1000], 0, pe.shuffled_deck(1))
    >>> public, legal = pe.simulation_data(state), pe.legal_actions(state)
    >>> str(parse_action("Too good to fold. **Raise to 60**", public, legal))
    'raise to 60'
    """
    instance("the reply", reply, str)
    instance("simulation_data", simulation_data, SimulationData)
    instance("legal_actions", legal_actions, LegalActions)
    if simulation_data.bet_round_data.to_act < 0:
        raise ValueError("the hand is over, so no action is legal")
    if not reply.strip():
        raise ValueError("the reply is empty")
    moves = list(dict.fromkeys(_contenders(_lines(reply))))
    if not moves:
        raise ValueError("the reply does not decide on one action")
    if any((move.verb == "raise" and move.amount) or move.verb in ("all-in", "min-raise") for move in moves):
        moves = [move for move in moves if move != Move("raise")]  # "I raise. Raise to 60."
    meanings: dict[Action | str, Move] = {}
    for move in moves:
        try:
            meanings[action_of(move, simulation_data, legal_actions)] = move
        except ValueError as error:
            meanings[str(error)] = move
    if len(meanings) > 1:
        named = " and ".join(map(str, list(meanings.values())[:2]))
        raise ValueError(f"the reply is ambiguous: it names both {named}")
    (meaning,) = meanings
    if isinstance(meaning, str):
        raise ValueError(meaning)
    return meaning
