"""Reading the action out of a language model's reply.

A wrong move is far worse than a refusal, which is asked again. A labelled answer, such as "Action: call" or
JSON, outranks the text around it. Prose is read only when all of it points one way.
"""

import re
import unicodedata
from collections.abc import Iterator

from poker_agents.text.moves import MOVE, Move, action_of
from poker_agents.text.prose import (
    BULLET,
    Decision,
    Rank,
    is_listed,
    is_only_weighed,
    mentions,
    moves_in,
    prose_moves,
    second_thoughts,
)
from poker_engine.observations.views import SimulationData
from poker_engine.terms import Action, LegalActions
from poker_engine.validation import instance

_LONGEST_LINE = 4000  # the end of a longer line is enough to read
_PLAIN = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212\u2018\u2019\u201c\u201d\u2044", "------''\"\"/")
_THOUGHT = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>")
_ANSWER_OPENS = re.compile(r"<(?:answer|action|move|final_answer)>|\\boxed")
_KEY = re.compile(r"""["'](\w[\w ]{0,20})["']\s{0,9}:\s{0,9}""")  # of JSON, or of a Python dict
#: A model's end tokens, a remark copied from the prompt, and the emoji that point at an answer.
#: Others, such as a cross, may deny it.
_TRIMMINGS = re.compile(
    r"<\|\w{1,20}\|>|\(or any total [\w ]{1,80}\)|[\u2705\u2714\u27a1\u2b50\ufe0f\U0001f3af\U0001f449]"
)
_SWITCHED_OFF = re.compile(r"(?:fold|check|call|raise|bet|all[- ]?in): (?:false|null|none|no|0(?:\.0)?),?")
_SHARES = {"half": "1/2", "third": "1/3", "quarter": "1/4", "two thirds": "2/3", "three quarters": "3/4"}
_SHARE = re.compile(
    rf"\b(?:an? |one[ -])?({'|'.join(_SHARES).replace(' ', '[ -]')})(?: of)?(?: the)?[ -]pot\b"
)
_POT = re.compile(r"\b(raise|bet)(?: to)?(?: the| a)?(?: full)?[ :]+pot\b")
_MARKUP = re.compile(r"""</?\w{1,20}>|\\[a-z]{1,9}|```\w*|[*_`#<>\[\]{}()"$|\\]|(?<!\w)'|'(?!\w)""")
_REMARK = re.compile(r"(?<=[\w*\]%]) ?\((?!(?:to )?[$0-9,.]+\))")  # "call (good odds)", but not "raise (60)"
_BEFORE_AMOUNT = re.compile(  # at the start of a line, "raise amount: 60" is a label
    r"(?!^\w+ (?:amount|size|total) ?[:=])"
    r"\b(raise|bet),? (?:(?:amount|size|total) ?[:=]? ?|(?:the|my) bet to )?(?=[0-9])"
)
_STEMS = {"fold": "fold", "check": "check", "call": "call", "rais": "raise", "bet": "bet", "bett": "bet"}
_INFLECTED = re.compile(  # "I'm calling", or a whole line such as "raises to 60"
    r"\bi(?:'m| am) ({0})ing|^({0})(?:ing|e?s)(?=(?: to)?(?: [0-9,]+)?[.!]?$)".format("|".join(_STEMS))
)
_LABEL = re.compile(
    r"(?:^|(?<=[.!;,] ))(?:(?:so|here's|here is|my|the|your|best|chosen|selected|recommended) )*(final )?"
    r"(?:action(?: type)?|answer|decision|move|choice|(play|response|type|kind|assistant))(?: is)? ?[:=→] ?"
)
#: A heading over nothing but a move is a label.
_HEADING = re.compile(rf"^((?:final |my )?(?:action|answer|decision|move))(?=\n{MOVE}[.!]?$)", re.MULTILINE)
#: A line of its own for the size of a labelled raise, or for its unit.
_AMOUNT = re.compile(
    r"(?:(?:raise|bet) ?)?(?P<key>amount|to|by|size|sizing|total|chips|value)(?: bet)?"
    r"(?:,? (?:in )?(?P<unit>bb|chips))? ?[:=] ?(?!null|none)(?P<value>\S.*?),?"
)
_UNIT = re.compile(
    r"(?:(?:\w+ )?units? ?[:=] ?(?!null|none)|is total: (?=false)"
    r"|(?:currency|(?:amount|size|raise|bet) (?:type|mode)): (?=bb|big|by|incr|add|rel|perc|pot))(\S.*?),?"
)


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
    line = _SHARE.sub(lambda found: _SHARES[found[1].replace("-", " ")] + " pot", line)
    line = _POT.sub(r"\1 1 pot", line)
    line = _INFLECTED.sub(lambda found: "i " + _STEMS[found[1] or found[2]], line)
    return _BEFORE_AMOUNT.sub(r"\1 ", re.sub(r" (?=[.,:;!?](?: |$))", "", line))


def _lines(reply: str) -> list[str]:
    """The reply in lower case without markup, with each key of JSON as a label on a line of its own."""
    text = _without_thoughts(unicodedata.normalize("NFKC", reply).translate(_PLAIN).lower())
    text = _KEY.sub(r"\n\1: ", _ANSWER_OPENS.sub("\nfinal answer: ", _TRIMMINGS.sub(" ", text)))
    lines = [line for line in map(_tidied, text.splitlines()) if line and not _SWITCHED_OFF.fullmatch(line)]
    return _HEADING.sub(r"\1:", "\n".join(lines)).splitlines()


def _with_size(answer: str, lines: list[str], number: int) -> str:
    """A labelled raise on line `number`, with the size and the unit that other lines give it."""
    found = re.fullmatch(r"(?:raise|bet)(?: to| by)?(?P<size> [0-9.]*[0-9])?(?=[.,]?$)", answer.rstrip(".,"))
    if not found:
        return answer
    unit = "".join({f" {unit[1]}" for unit in map(_UNIT.fullmatch, lines) if unit})
    sizes = [found[0].removeprefix("raise").removeprefix("bet") + unit] if found["size"] else []
    for size in filter(None, map(_AMOUNT.fullmatch, lines[number if sizes else 0 :])):
        way = {"to": "to", "total": "to", "by": "by"}.get(size["key"], "by" * found[0].endswith("by"))
        sizes.append(f"{way} {size['value']} {size['unit'] or unit}")
    return " ".join(f"raise {', '.join(size.strip() for size in sizes)}".split())


def _decisions(lines: list[str]) -> Iterator[Decision]:
    for number, line in enumerate(lines):
        listed = BULLET.match(line)
        line = line[listed.end() :] if listed else line
        label = _LABEL.search(line)
        if not label:
            is_option = is_listed(lines, number)
            for rank, move, is_for_now in moves_in(line, number == len(lines) - 1):
                yield Decision(
                    Rank.IN_PASSING if listed else rank, number, move, is_for_now and not is_option
                )
            continue
        answer = line[label.end() :] or "".join(lines[number + 1 : number + 2]).removeprefix("- ")
        if _LABEL.match(answer) or (number + 1 < len(lines) and not answer):
            if not line[label.end() :]:
                continue  # the next line has a label of its own
            answer = _LABEL.sub("", answer, count=1)
        moves = list(moves_in(_with_size(answer, lines, number), number >= len(lines) - 2))
        is_sentence = not re.match(MOVE, answer)
        if is_sentence and moves and not any(is_for_now for *_, is_for_now in moves):
            moves += [(Rank.IN_PASSING, Move(move.verb), False) for move, _ in mentions(answer)]
        # "Response:" may open a whole paragraph, and the other vague labels may be about something else.
        is_prose = is_sentence and label[2] in ("response", "assistant")
        rank = Rank.FINAL if label[1] else Rank.SENTENCE if is_prose else Rank.LABELLED
        yield from (Decision(rank, number, move, is_for_now) for _, move, is_for_now in moves)
        if not moves and not label[2]:
            yield Decision(rank, number, None)


def _contenders(lines: list[str]) -> list[Move]:
    """The moves that the reply can be taken to end on. Only if they agree has it made a decision."""
    decisions = list(_decisions(lines))
    last_firm = max((each.line for each in decisions if each.move and each.rank >= Rank.SENTENCE), default=-1)
    # A label with no action in it is a failed answer, unless a real one follows.
    decisions = [decision for decision in decisions if decision.move or decision.line >= last_firm]
    top = max((decision.rank for decision in decisions), default=Rank.SENTENCE)
    firmest = [decision for decision in decisions if decision.rank == top]
    if not firmest or not firmest[-1].move:
        return []
    if top < Rank.LABELLED:
        return prose_moves(lines, decisions[decisions.index(firmest[0]) :])
    if is_only_weighed(lines, firmest[-1].line):
        return []
    return [*(each.move for each in firmest if each.move), *second_thoughts(lines[firmest[0].line :])]


def parse_action(reply: str, simulation_data: SimulationData, legal_actions: LegalActions) -> Action:
    """The legal action that a language model's reply decides on.

    An amount is in chips, and is the total for the street, unless the reply says otherwise.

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
    street = simulation_data.round_data.bet_round.name.lower()
    lines = [re.sub(rf"\bon (?:the|this) {street}\b", "here", line) for line in _lines(reply)]
    moves = list(dict.fromkeys(_contenders(lines)))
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
