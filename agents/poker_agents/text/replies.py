"""Reading the action out of a language model's reply.

A wrong move is far worse than a refusal, which is asked again. A labelled answer, such as "Action: call" or
JSON, outranks the text around it. Prose is read only when all of it points one way: it decides on a move
for here and now, and every other move that it mentions is clearly rejected, or is somebody else's.
"""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from poker_agents.text.moves import MOVE, Move, action_of, read_move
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
_BULLET = re.compile(r"(?:[-+•=→]|\d{1,2}\.) ")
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
#: For each move, the ways to speak of it.
_MENTIONS = {
    "fold": r"fold|muck|la(?:y|ying) (?:\w+ ){0,2}down|let(?:ting)? (?:\w+ ){1,2}go|giv(?:e|ing) (?:it )?up"
    r"|i'm out|pass(?:ing)?\b|throw(?:ing)? (?:\w+ ){1,2}away",
    "check": r"check|free card",
    "call": r"call|limp|flat(?:ting)?\b|defend|peel|stay(?:ing)? in",
    "raise": r"(?:re)?rais|[3-5]?bet(?!ter|ween)",
    "all-in": r"all[- ]?in|shov|jam|push",
}
_MENTION = rf"\b(?:{'|'.join(_MENTIONS.values())})"
_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")
_REASON = re.compile(r",? (?:because|since) | too \w+ to (?=call|raise|bet|fold|check)(?=\w+\.?$)")
_CLAUSE_END = re.compile(r", | - | (?:so|but|therefore|and) ")
_IN_DOUBT = re.compile(rf"\b(?:if|unless|whether|either|maybe|perhaps)\b|\?|\bor (?:\w+ ){{0,3}}{_MENTION}")
_SECOND_THOUGHT = re.compile(
    r"\b(?:actually|wait|instead|maybe|perhaps|second thoughts?|reflection|scratch that)\b|^(?:or|no)\b"
)
#: What follows "check" in "check the odds", which is no move.
_OTHER_CHECK = re.compile(
    r" (?:the|my|our|his|her|their|your|what|how) (?!flop|turn|river|option)| for (?:\w+ )?(?:draws|outs)"
)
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

# What makes a decision in prose one for here and now.
_PRAISE = r"best|better|right|correct|optimal|good|great|fine|clear|preferr?\w+|profitable|true|yes"
_LEAD_IN = re.compile(
    r"|.*\b(?:so|but|therefore|thus|hence),? "
    r"|(?:since|because|given|as|after considering|considering|based on|with|holding|here|in this|overall|ultimately"
    r"|in (?:conclusion|summary)|ok|okay|sure|well|yes)\b.*"
)
_FOLLOW_ON = re.compile(
    rf"[.!;, ]*|: .*\b(?:{_PRAISE})\b.*| (?:here|now|total|chips|it|this|the|his|her|their|your|my|with|for"
    r"|as|given|instead of|rather than|all[- ]?in|to (?!an?\b|any\b|his\b|more\b|further\b)[a-z]+)\b.*"
)
_ANOTHER_SPOT = re.compile(
    r"\b(?:when(?:ever)?|normally|usually|often|sometimes|typically|ordinarily|general(?:ly)?|mostly|rarely"
    r"|in theory|otherwise|later|next|then|once|until|were|had|else|times?(?<![0-9] times)|most|some|other"
    r"|(?:against|versus|vs|facing|to) (?:an?|any)|on (?:the|an?|any) (?:\w+ )?(?:flop|turn|river)|should he"
    r"|(?:with|holding|at) (?:an? |any )?(?:\w+ )?(?:worse|better|less|more|fewer|[a-z]+(?<!ov)(?<!kick)er)"
    r"|(?<!from )(?<!out )\b\w+ hands)\b"
)
_WISH = re.compile(r"'d\b|\b(?:would|want|like|have|must|should)\b")
_WITH_SOME_HAND = re.compile(r"(?<!go )\b(?:with|holding) (?!my\b|this\b|these\b|the\b)")
_WARNING = re.compile(r"\b(?:worst|avoid|bad|wrong|mistake|never|not|options|pros|cons)\b.*:$")
_MISGIVING = re.compile(r"n't\b|\b(?:not|no|nothing|too|lose|bad|poor|expensive|cons|get out)\b")
_UNFULFILLED = re.compile(r"[^.]*\bbut\b| to (?:stay|continue|play|win)\b")
_SUPPOSING = re.compile(r"\b(?:suppos\w+|imagine|what if|let's say|for example)\b|\bif\b[^.]*:(?: |$)")
_RETRACTION = re.compile(
    r"\b(?:but|however|(?:al)?though|yet|except|unfortunately|sadly|actually|wait|reflection|scratch that"
    rf"|second thoughts?|kidding|not (?:here|now|this|today)|[0-9] (?:is|would be) (?:{_PRAISE}))\b|\. no\b"
)

# What sets aside another move that prose mentions. In these, the mention is written as @.
_THEY = r"he|she|they|him|them|villain|opponents?|seat [0-9]+|player|button|hands|worse"
_NOT_A_CHOICE = re.compile(
    rf"\b(?:{_THEY})(?:'s|'ll)? (?:(?:will|would|may|might|could|can|has|is|to|just|often|never) ){{0,2}}@"
    r"|\b(?:his|her|their) (?:\w+ )?@|(?:[0-9]|bb|chips|cost|price|amount) to @call|@\w+ed\b"
    r"|\b(?:the|this|facing an?) (?:small |big |large |current )?@(?:bet|raise|shove|jam|all)"
    r"|@fold equity|@\w+ (?:range|station|size|sizing|round)|@check (?:the|my) "
)
_REJECTED = re.compile(
    r"(?:(?<!why )\bnot|n't|\bnever|\bcannot|instead of|rather than|(?<!nothing is )(?<!not )better than"
    r"|\btoo \w+ to|\bno (?:reason|need) to) (?:just |want to |going to )?@"
    r"|@[\w-]+(?: to [0-9]+)?(?: here| now)? (?:is|would be|seems|looks|feels) (?:far |clearly |just )?"
    r"(?:too (?:tight|weak|loose|thin|risky|passive|expensive|aggressive|small|big)"
    r"|bad|wrong|a mistake|worse)"
)
_WEIGHED = re.compile(r"\bcould (?:\w+ ){0,3}@.*\bbut\b")
_PLAN = re.compile(rf"if (?:the |my )?(?:{_THEY})\b(?!.*\b(?:so|but|now|and)\b)")
_PRAISED = re.compile(rf"@[\w-]+(?: here)?(?::| is| would be| seems| looks) (?:\w+ ){{0,2}}(?:{_PRAISE})\b")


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
    is_for_now: bool = True  # and no wish, habit or plan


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
    line = _INFLECTED.sub(lambda found: "i " + _STEMS[found[1] or found[2]], line)
    return _BEFORE_AMOUNT.sub(r"\1 ", re.sub(r" (?=[.,:;!?](?: |$))", "", line))


def _lines(reply: str) -> list[str]:
    """The reply in lower case without markup, with each key of JSON as a label on a line of its own."""
    text = _without_thoughts(unicodedata.normalize("NFKC", reply).translate(_PLAIN).lower())
    text = _KEY.sub(r"\n\1: ", _ANSWER_OPENS.sub("\nfinal answer: ", _TRIMMINGS.sub(" ", text)))
    lines = [line for line in map(_tidied, text.splitlines()) if line and not _SWITCHED_OFF.fullmatch(line)]
    return _HEADING.sub(r"\1:", "\n".join(lines)).splitlines()


def _is_for_now(found: re.Match[str], before: str, sentence: str, is_last: bool) -> bool:
    """Whether a match of `_DECISION` is meant for this turn. `before` leads up to it in its sentence."""
    is_wish = _WISH.search(found["subject"] or "")
    if found["subject"] == "let me " or (is_wish and found["verb"] == "call" and found["amount"]):
        return False  # "Let me check" thinks aloud, and "I have to call 20" gives the price
    if (is_wish or _WITH_SOME_HAND.search(sentence)) and not is_last:
        return False
    leads_in = _LEAD_IN.fullmatch(before) or found[0].startswith(("so ", "but ", "therefore "))
    return bool(leads_in and _FOLLOW_ON.fullmatch(found["rest"]) and not _ANOTHER_SPOT.search(sentence))


def _moves_in(line: str, ends_reply: bool) -> Iterator[tuple[_Rank, Move, bool]]:
    """The clauses that are phrased as a decision, and whether each is for this turn."""
    end = 0
    for whole in _SENTENCE_END.split(line):
        start, sentence = line.index(whole, end), _REASON.split(whole)[0]
        clauses = [] if _IN_DOUBT.search(sentence) else _CLAUSE_END.split(sentence)
        end = start
        for clause in clauses:
            opening = line.index(clause, end)
            end, found = opening + len(clause), _DECISION.fullmatch(clause)
            if not found or found["rest"].startswith(("/", "-")) or _AGAINST.search(found["rest"]):
                continue
            if found["verb"] == "check" and _OTHER_CHECK.match(found["rest"]):
                continue
            after = line[end - len(found["rest"]) :]
            if _WISH.search(found["subject"] or "") and _UNFULFILLED.match(after):
                continue
            is_firm = found["subject"] or (len(clauses) == 1 and len(found["rest"]) < 2)
            if is_firm or (_ASIDE.fullmatch(found["rest"]) and not _DISMISSED.search(sentence)):
                is_last = ends_reply and not _SENTENCE_END.search(after)
                is_for_now = _is_for_now(found, line[start:opening], sentence, is_last)
                yield _Rank.SENTENCE if is_firm else _Rank.IN_PASSING, read_move(found, after), is_for_now
        end = start + len(whole)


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


def _decisions(lines: list[str]) -> Iterator[_Decision]:
    for number, line in enumerate(lines):
        listed = _BULLET.match(line)
        line = line[listed.end() :] if listed else line
        label = _LABEL.search(line)
        if not label:
            for rank, move, is_for_now in _moves_in(line, number == len(lines) - 1):
                yield _Decision(_Rank.IN_PASSING if listed else rank, number, move, is_for_now)
            continue
        answer = line[label.end() :] or "".join(lines[number + 1 : number + 2]).removeprefix("- ")
        if _LABEL.match(answer) or (number + 1 < len(lines) and not answer):
            if not line[label.end() :]:
                continue  # the next line has a label of its own
            answer = _LABEL.sub("", answer, count=1)
        moves = list(_moves_in(_with_size(answer, lines, number), number >= len(lines) - 2))
        # "Response:" may open a whole paragraph, and the other vague labels may be about something else.
        is_prose = label[2] in ("response", "assistant")
        rank = _Rank.FINAL if label[1] else _Rank.SENTENCE if is_prose else _Rank.LABELLED
        yield from (_Decision(rank, number, move, is_for_now) for _, move, is_for_now in moves)
        if not moves and not label[2]:
            yield _Decision(rank, number, None)


def _text(lines: list[str]) -> str:
    return " ".join(line + "." * line[-1].isalnum() for line in lines)


def _mentions(sentence: str) -> Iterator[tuple[Move, str]]:
    """Each move that a sentence speaks of, with the words around it and an @ at its start."""
    for found in re.finditer(_MENTION, sentence):
        verb = next(verb for verb, words in _MENTIONS.items() if re.fullmatch(words, found[0]))
        before, after = sentence[max(found.start() - 40, 0) : found.start()], sentence[found.start() :][:120]
        size = re.match(r"\w+ ((?:to |by )?[0-9].*)", after) if verb == "raise" else None
        yield Move(verb, size[1] if size else ""), f"{before.replace('@', '')}@{after.replace('@', '')}"


def _second_thoughts(lines: list[str]) -> Iterator[Move]:
    """The moves that come up after a labelled answer, as in "Actually, folding is better"."""
    for whole in _SENTENCE_END.split(_text(lines)):
        if _SECOND_THOUGHT.search(sentence := _REASON.split(whole)[0]):
            sentence = re.sub(
                r"instead of \w+|(?:the|a|his|her|their|your|this) \w+|\d to call", "", sentence
            )
            yield from (Move(move.verb) for move, _ in _mentions(sentence))


def _is_taken_back(move: Move, lines: list[str], number: int) -> bool:
    """Whether the decision on this line is only supposed, is warned against, or is followed by doubts."""
    if _SUPPOSING.search(_text(lines[: number + 1])) or (number and _WARNING.search(lines[number - 1])):
        return True
    mention = re.search(rf"\b(?:{_MENTIONS[move.verb.removeprefix('min-')]})", lines[number])
    later = _text(lines[number:])[mention.start() if mention else 0 :]
    remarks = [sentence for sentence in _SENTENCE_END.split(later) if not re.search(_MENTION, sentence)]
    return bool(_RETRACTION.search(later)) or (move.verb != "fold" and any(map(_MISGIVING.search, remarks)))


def _prose_moves(lines: list[str], decisions: list[_Decision]) -> list[Move]:
    """The moves that prose decides on and all others that it leaves open; none if it takes one back."""
    meant = next((decision for decision in decisions if decision.is_for_now), None)
    if meant is None or meant.move is None or _is_taken_back(meant.move, lines, meant.line):
        return []
    moves = [decision.move for decision in decisions if decision.move]
    for number, line in enumerate(lines):
        is_option = number < meant.line and meant.rank is _Rank.SENTENCE and _BULLET.match(line)
        for sentence in _SENTENCE_END.split(line):
            for move, words in () if _PLAN.match(sentence) else _mentions(sentence):
                if _REJECTED.search(words):
                    if move.verb == meant.move.verb and not move.amount:
                        return []
                elif _PRAISED.search(words) or not (
                    is_option or _NOT_A_CHOICE.search(words) or _WEIGHED.search(words)
                ):
                    moves.append(move)
    return moves


def _contenders(lines: list[str]) -> list[Move]:
    """The moves that the reply can be taken to end on. Only if they agree has it made a decision."""
    decisions = list(_decisions(lines))
    last_firm = max(
        (each.line for each in decisions if each.move and each.rank >= _Rank.SENTENCE), default=-1
    )
    # A label with no action in it is a failed answer, unless a real one follows.
    decisions = [decision for decision in decisions if decision.move or decision.line >= last_firm]
    top = max((decision.rank for decision in decisions), default=_Rank.SENTENCE)
    firmest = [decision for decision in decisions if decision.rank == top]
    if not firmest or not firmest[-1].move:
        return []
    if top < _Rank.LABELLED:
        return _prose_moves(lines, decisions[decisions.index(firmest[0]) :])
    return [*(each.move for each in firmest if each.move), *_second_thoughts(lines[firmest[0].line :])]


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
