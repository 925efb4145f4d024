"""Decisions in English sentences, and whether a stretch of prose all points one way.

It does if it decides on a move for here and now, takes nothing back, and every other move that it mentions is
clearly rejected or is somebody else's. All text here is in lower case, without markup.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from poker_agents.text.moves import MOVE, Move, read_move

BULLET = re.compile(r"(?:[-+•=→]|\d{1,2}\.) ")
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
    r"|(?:since|because|given|as|after considering|considering|based on|with|holding|here|in this"
    r"|overall|ultimately|in (?:conclusion|summary)|ok|okay|sure|well|yes)\b.*"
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
#: "With a pair, I call" may be a rule of thumb. Like a wish, it counts only as the reply's last word.
_WITH_SOME_HAND = re.compile(r"(?<!go )\b(?:with|holding) (?!my\b|this\b|these\b|the\b)")

# What takes a decision back: the line over it, or the words after it.
_WARNING = re.compile(r"\b(?:worst|avoid|bad|wrong|mistake|never|not|options|pros|cons)\b.*:$")
_MISGIVING = re.compile(r"n't\b|\b(?:not|no|nothing|too|lose|bad|poor|expensive|cons|get out)\b")
_UNFULFILLED = re.compile(r"[^.]*\bbut\b| to (?:stay|continue|play|win)\b")
_SUPPOSING = re.compile(r"\b(?:suppos\w+|imagine|what if|let's say|for example)\b|\bif\b[^.]*:(?: |$)")
_RETRACTION = re.compile(
    r"\b(?:but|however|(?:al)?though|yet|except|unfortunately|sadly|actually|wait|reflection|scratch that"
    rf"|second thoughts?|kidding|not (?:here|now|this|today)|[0-9] (?:is|would be) (?:{_PRAISE}))\b|\. no\b"
)

# What makes a labelled answer one of several that are weighed.
_CASE = r"\b(?:option|alternative|choice|scenario|case|plan|approach|possibility) (?:[0-9]|[a-e]\b)"
_CASE_HEADING = re.compile(
    rf"{_CASE}[.:)]?$|\b(?:if|suppos\w+|imagine|example|alternative(?:ly)?|options?|avoid|format|previous"
    r"|last hand|(?:legal|possible|available) \w+)\b[^.]*:$"
)
_FAULTED = re.compile(
    r"\b(?:this|that|which)(?:'s| is| would be| seems| looks| feels) (?:far |clearly |just )?"
    r"(?:too (?:tight|loose|thin|passive|aggressive)|bad|wrong|a mistake|worse)(?: here| though)?[.,;!]"
)
_CONCLUDING = re.compile(rf"(?:\b(?:conclusion|verdict|recommendation|so|therefore|thus)|{_SUBJECT})\W*:$")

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


class Rank(IntEnum):
    """How firmly a decision is put."""

    IN_PASSING = 0  # an item of a list, a heading, or a few words in a sentence about something else
    SENTENCE = 1
    LABELLED = 2
    FINAL = 3


class Decision(NamedTuple):
    rank: Rank
    line: int
    move: Move | None  # None for a label with no single action after it
    is_for_now: bool = True  # and no wish, habit or plan


def _is_for_now(found: re.Match[str], before: str, sentence: str, is_last: bool) -> bool:
    """Whether a match of `_DECISION` is meant for this turn. `before` leads up to it in its sentence."""
    is_wish = _WISH.search(found["subject"] or "")
    if found["subject"] == "let me " or (is_wish and found["verb"] == "call" and found["amount"]):
        return False  # "Let me check" thinks aloud, and "I have to call 20" gives the price
    if (is_wish or _WITH_SOME_HAND.search(sentence)) and not is_last:
        return False
    leads_in = _LEAD_IN.fullmatch(before) or found[0].startswith(("so ", "but ", "therefore "))
    return bool(leads_in and _FOLLOW_ON.fullmatch(found["rest"]) and not _ANOTHER_SPOT.search(sentence))


def moves_in(line: str, ends_reply: bool) -> Iterator[tuple[Rank, Move, bool]]:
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
                yield Rank.SENTENCE if is_firm else Rank.IN_PASSING, read_move(found, after), is_for_now
        end = start + len(whole)


def _text(lines: list[str]) -> str:
    return " ".join(line + "." * line[-1].isalnum() for line in lines)


def mentions(sentence: str) -> Iterator[tuple[Move, str]]:
    """Each move that a sentence speaks of, with the words around it and an @ at its start."""
    for found in re.finditer(_MENTION, sentence):
        verb = next(verb for verb, words in _MENTIONS.items() if re.fullmatch(words, found[0]))
        before, after = sentence[max(found.start() - 40, 0) : found.start()], sentence[found.start() :][:120]
        size = re.match(r"\w+ ((?:to |by )?[0-9].*)", after) if verb == "raise" else None
        yield Move(verb, size[1] if size else ""), f"{before.replace('@', '')}@{after.replace('@', '')}"


def second_thoughts(lines: list[str]) -> Iterator[Move]:
    """The moves that come up after a labelled answer, as in "Actually, folding is better"."""
    for whole in _SENTENCE_END.split(_text(lines)):
        if _SECOND_THOUGHT.search(sentence := _REASON.split(whole)[0]):
            sentence = re.sub(
                r"instead of \w+|(?:the|a|his|her|their|your|this) \w+|\d to call", "", sentence
            )
            yield from (Move(move.verb) for move, _ in mentions(sentence))


def is_listed(lines: list[str], number: int) -> bool:
    """Whether a later line is an item of a list, as one that is copied from under "Legal actions:" is."""
    if not number or _CONCLUDING.search(above := lines[number - 1]):
        return False
    return bool(BULLET.match(lines[number]) or (above.endswith(":") and re.match(MOVE, lines[number])))


def is_only_weighed(lines: list[str], number: int) -> bool:
    """Whether the labelled answer on this line is one case among several, or is found fault with at once."""
    opening = re.split(r"\s*\b(?:(?:my|final) )*(?:action|answer|decision|move)\b", lines[number])[0]
    if _CASE_HEADING.search(opening or (lines[number - 1] if number else "")):
        return True
    before, after = _text([*lines[:number], opening or "."]), _text(lines[number:])[len(opening) :]
    if re.search(_CASE, before) and re.search(_CASE, after):
        return True
    fault = _FAULTED.search(" ".join(_SENTENCE_END.split(after)[:2]))
    return fault is not None and len({move.verb for move, _ in mentions(after[: fault.start()])}) == 1


def _is_taken_back(move: Move, lines: list[str], number: int) -> bool:
    """Whether the decision on this line is only supposed, is warned against, or is followed by doubts."""
    if _SUPPOSING.search(_text(lines[: number + 1])) or (number and _WARNING.search(lines[number - 1])):
        return True
    mention = re.search(rf"\b(?:{_MENTIONS[move.verb.removeprefix('min-')]})", lines[number])
    later = _text(lines[number:])[mention.start() if mention else 0 :]
    remarks = [sentence for sentence in _SENTENCE_END.split(later) if not re.search(_MENTION, sentence)]
    return bool(_RETRACTION.search(later)) or (move.verb != "fold" and any(map(_MISGIVING.search, remarks)))


def prose_moves(lines: list[str], decisions: list[Decision]) -> list[Move]:
    """The moves that prose decides on and all others that it leaves open; none if it takes one back."""
    meant = next((decision for decision in decisions if decision.is_for_now), None)
    if meant is None or meant.move is None or _is_taken_back(meant.move, lines, meant.line):
        return []
    moves = [decision.move for decision in decisions if decision.move]
    for number, line in enumerate(lines):
        is_option = number < meant.line and meant.rank is Rank.SENTENCE and BULLET.match(line)
        for sentence in _SENTENCE_END.split(line):
            for move, words in () if _PLAN.match(sentence) else mentions(sentence):
                if _REJECTED.search(words):
                    if move.verb == meant.move.verb and not move.amount:
                        return []
                elif _PRAISED.search(words) or not (
                    is_option or _NOT_A_CHOICE.search(words) or _WEIGHED.search(words)
                ):
                    moves.append(move)
    return moves
