"""Hand ranges as people write and paste them: `QQ+, AKs:0.5, T9s-76s, [25]AhTh+[/25], 15%, random`."""

import functools
import re
import unicodedata
from collections.abc import Sequence, Set
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from poker_engine.cards.text import RANKS, SUITS, as_cards, parse_cards
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.validation import ordered

#: A range: text, one hand's two cards, or a weight for each of the 1,326 hands.
Range: TypeAlias = str | Sequence[int] | Sequence[float] | Array

ALL_HOLDINGS = tuple((high, low) for high, low in HOLE_PAIRS.tolist())
#: The 169 starting hands, by falling all-in equity against one random hand. `15%` is the start of this.
HAND_ORDER = """
AA KK QQ JJ TT 99 88 AKs 77 AQs AJs AKo ATs AQo AJo KQs 66 A9s ATo KJs A8s KTs KQo A7s A9o KJo 55 QJs
K9s A5s A6s A8o KTo QTs A4s A7o K8s A3s QJo K9o A5o A6o Q9s K7s JTs A2s QTo 44 A4o K6s K8o Q8s A3o K5s
J9s Q9o JTo K7o A2o K4s Q7s K6o K3s T9s J8s 33 Q6s Q8o K5o J9o K2s Q5s T8s K4o J7s Q4s Q7o T9o J8o K3o
Q6o Q3s 98s T7s J6s K2o 22 Q2s Q5o J5s T8o J7o Q4o 97s J4s T6s J3s Q3o 98o 87s T7o J6o 96s J2s Q2o T5s
J5o T4s 97o 86s J4o T6o 95s T3s 76s J3o 87o T2s 85s 96o J2o T5o 94s 75s T4o 93s 86o 65s 84s 95o T3o 92s
76o 74s T2o 54s 85o 64s 83s 94o 75o 82s 73s 93o 65o 53s 63s 84o 92o 43s 74o 72s 54o 64o 52s 62s 83o 42s
82o 73o 53o 63o 32s 43o 72o 52o 62o 42o 32o
""".split()  # noqa: SIM905

_ROW = {cards: row for row, cards in enumerate(ALL_HOLDINGS)}
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_PLAIN_NUMBER = re.compile(_NUMBER)
_TOKEN = re.compile(r"\[[^\[\]]*\]|[\[\]{}]|(?:[:@] ?)?[^ ,;:@\[\]{}]+|[:@]")
_WEIGHT = re.compile(rf"[:@\[/ ]*({_NUMBER})(%?) ?\]?")
_TOP = re.compile(rf"(?:({_NUMBER})%?-)?({_NUMBER})%")
_CLASS = re.compile(r"([2-9TJQKA])([2-9TJQKA])([SO]?)")
_ANY_KICKER = re.compile(r"([2-9TJQKAX])X([SO]?)(\+?)")
_ONE_CARD = re.compile(r"(10|[2-9TJQKA])[^\dTJQKAX+%\]-]+", re.IGNORECASE)


class _Shape(NamedTuple):
    """Two ranks, with `suits` as "" for any, "S", "O", or the suit of each card, such as "hd"."""

    high: int
    low: int
    suits: str


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def _shape(text: str, term: str) -> _Shape:
    if found := _CLASS.fullmatch(text.upper().replace("10", "T")):
        low, high = sorted((RANKS.index(found[1]), RANKS.index(found[2])))
        if high == low and found[3]:
            raise ValueError(f"{_quoted(term)}: a pair is neither suited nor offsuit")
        return _Shape(high, low, found[3])
    try:
        low, high = sorted(parse_cards(text))
    except ValueError as error:
        if str(error).startswith("duplicate"):
            raise
        raise ValueError(
            f"{_quoted(term)} is neither two cards nor a range such as QQ+, AKs, T9s-76s, 15% or random"
        ) from None
    return _Shape(high >> 2, low >> 2, SUITS[high & 3] + SUITS[low & 3])


def _rows_of(shape: _Shape) -> list[int]:
    def fits(a: int, b: int) -> bool:
        return shape.suits in ("", "S" if a == b else "O", SUITS[a] + SUITS[b])

    pairs = ((shape.high * 4 + a, shape.low * 4 + b) for a in range(4) for b in range(4) if fits(a, b))
    return [_ROW[cards] for cards in pairs if cards in _ROW]


def _span(first: _Shape, last: _Shape) -> list[_Shape]:
    """The shapes from one end to the other, or none if the ends have nothing in common."""
    if not first.suits and last.suits in ("S", "O") and first.high != first.low:
        first = first._replace(suits=last.suits)  # as in AK-87s
    (high, low, suits), top = sorted([first, last])
    if suits == top.suits and top.high - high == top.low - low:
        return [_Shape(high + step, low + step, suits) for step in range(top.low - low + 1)]
    if suits == top.suits and top.high == high and top.low < high:
        return [_Shape(high, rank, suits) for rank in range(low, top.low + 1)]
    return []


def _shapes(term: str) -> list[_Shape]:
    if found := _ANY_KICKER.fullmatch(term.upper().replace("10", "T")):  # Kx, Kxs+ or xx
        top, suits, upwards = found.groups()
        if top == "X":
            return [_Shape(high, low, suits) for high in range(13) for low in range(high + (not suits))]
        highs = range(RANKS.index(top), 13 if upwards else RANKS.index(top) + 1)
        return [_Shape(high, low, suits) for high in highs for low in range(high)]
    if term[-1] in "+-":
        high, low, suits = _shape(term[:-1], term)
        ranks = range(low + 1) if term[-1] == "-" else range(low, 13 if high == low else high)
        return [_Shape(rank if high == low else high, rank, suits) for rank in ranks]
    first, dash, last = term.partition("-")
    if not dash:
        return [_shape(term, term)]
    if shapes := _span(_shape(first, term), _shape(last, term)):
        return shapes
    raise ValueError(
        f"{_quoted(term)}: the ends of a span need the same suffix, and the same top card or gap"
    )


def _top(percent: float) -> list[int]:
    """The best whole classes that come nearest to `percent` of all hands. Above zero, that is at least AA."""
    rows: list[int] = []
    for name in HAND_ORDER if percent else ():
        more = _rows_of(_shape(name, name))
        if rows and len(rows) + len(more) / 2 > percent / 100 * len(ALL_HOLDINGS):
            break
        rows += more
    return rows


@functools.lru_cache(maxsize=1024)
def _rows(term: str) -> Array:
    """The hands that one term covers, as indices into `ALL_HOLDINGS`."""
    if term.lower() in ("random", "any"):
        return np.arange(len(ALL_HOLDINGS))
    if found := _TOP.fullmatch(term):
        start, stop = float(found[1] or 0), float(found[2])
        if not start <= stop <= 100:
            raise ValueError(f"{_quoted(term)}: a share of all hands runs upwards, from 0% to 100%")
        return np.array(_top(stop)[len(_top(start)) :], np.intp)
    return np.array([row for shape in _shapes(term) for row in _rows_of(shape)], np.intp)


def _weight(token: str) -> float:
    """The weight in `:0.5`, `:50%`, `@50`, `[50]` or `[/50]`."""
    if found := _WEIGHT.fullmatch(token):
        weight = float(found[1]) / (1 if token[0] == ":" and not found[2] else 100)
        if weight <= 1:
            return weight
    raise ValueError(
        f"{_quoted(token)} is not a weight: write AKs:0.5, from 0 to 1, "
        "or a percentage as AKs@50 or [50]AKs[/50]"
    )


def _is_span(first: str, last: str) -> bool:
    try:
        return bool(_span(_shape(first, first), _shape(last, last)))
    except ValueError:
        return False


def _tokens(text: str) -> list[str]:
    plain = " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).split())
    # A space after a dash may end an open span, as in "66- AKs", or sit inside one, as in "66- 99".
    plain = re.sub(" - ?", "-", plain).replace(" %", "%")
    plain = re.sub(r"(?<!\w)(\w+)- (?=(\w+))", lambda m: m[1] + "-" + " " * (not _is_span(m[1], m[2])), plain)
    tokens: list[str] = _TOKEN.findall(plain)
    terms = [place for place, token in enumerate(tokens) if token[0] not in ":@[]{}"]
    if len(terms) == 2 and all(map(_ONE_CARD.fullmatch, cards := tokens[terms[0] : terms[1] + 1])):
        tokens[terms[0] : terms[1] + 1] = ["".join(cards)]  # one hand, written as "Ah Kd"
    return tokens


def _read_numbers(words: list[str]) -> Array:
    """In PioSOLVER's order, by the higher card and then the lower: 2d2c, 2h2c, 2h2d, 2s2c and so on."""
    if len(words) != len(ALL_HOLDINGS):
        raise ValueError(f"a range of numbers has 1,326 of them, got {len(words):,}")
    high, low = HOLE_PAIRS.T.astype(np.int64)
    weights: Array = _from_numbers([float(word) for word in words])[high * (high - 1) // 2 + low]
    return weights


def _read(text: str) -> Array:
    words = text.replace(",", " ").split()
    only_numbers = all(map(_PLAIN_NUMBER.fullmatch, words))
    if only_numbers and any(float(word) <= 1 for word in words[2:]):  # "22 33 44" is three pairs
        return _read_numbers(words)
    terms: list[Array] = []
    weights: list[float] = []
    brace: int | None = None  # the number of terms before an open brace
    bracket, share = "", 1.0  # an open `[50]`, and its weight
    subject: int | None = None  # the first of the terms that a weight here would apply to
    for token in _tokens(text):
        before, subject = subject, None
        if token[0] in ":@":
            weight = _weight(token)
            if before is None:
                raise ValueError(f"the weight {_quoted(token)} must follow a hand, as in AKs:0.5")
            weights[before:] = [earlier * weight for earlier in weights[before:]]
        elif token in "{}":
            if (token == "{") != (brace is None):
                raise ValueError("the braces of a range must come in pairs, and not inside one another")
            brace, subject = len(terms) if token == "{" else None, brace
        elif token[0] in "[]":
            weight, closes = _weight(token), "/" in token
            if closes != bool(bracket) or (closes and weight != share):
                raise ValueError(f"{_quoted(token)} is out of place: write [50]AKs, QQ[/50]")
            bracket, share = ("", 1.0) if closes else (token, weight)
        else:
            subject = len(terms)
            terms.append(_rows(token))
            weights.append(share)
    if bracket or brace is not None:
        raise ValueError(f"{_quoted(bracket or '{')} in a range is never closed")
    result = np.zeros(len(ALL_HOLDINGS))
    for rows, weight in zip(terms, weights, strict=True):
        result[rows] = weight
    return result


def _from_numbers(values: Any) -> Array:
    if not isinstance(values, np.ndarray | set | frozenset):
        values = ordered("a range that is not text", values)
    elif isinstance(values, np.ndarray) and values.ndim != 1:
        raise ValueError(f"a range is two cards or one row of 1,326 weights, got shape {values.shape}")
    count = len(values)
    if count == 2:
        low, high = sorted(as_cards("a hand", values))
        return np.bincount([_ROW[high, low]], minlength=len(ALL_HOLDINGS)).astype(np.float64)
    if count != len(ALL_HOLDINGS):
        raise ValueError(f"a hand has two cards and a range 1,326 weights, got {count:,}")
    if isinstance(values, Set) or not all(issubclass(kind, Real | np.bool_) for kind in {*map(type, values)}):
        raise TypeError("the 1,326 weights of a range must be a sequence of numbers")
    try:
        weights = np.array(values, np.float64)
    except OverflowError:
        raise ValueError("a weight of a range is too large for a float") from None
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise ValueError(
            f"weight {bad.argmax()} of a range is {weights[bad][0]}: it must be 0 or more, and finite"
        )
    scaled: Array = weights / max(weights.max(), 1)
    return scaled


def range_weights(hands: Range) -> Array:
    """A range as a new float64 `[1326]` array: a weight from 0 to 1 for each hand of `HOLE_PAIRS`.

    A hand that the text names twice has the later weight. An array with a weight above 1 is scaled down.

    >>> float(range_weights("QQ+, AKs:0.5").sum())
    20.0
    """
    weights = _read(hands) if isinstance(hands, str) else _from_numbers(hands)
    if not weights.any():
        raise ValueError("a hand or range is empty: no hand in it has a weight above 0")
    return weights


def parse_range(text: str) -> list[tuple[int, int]]:
    """Every holding that a range gives a weight above 0, each as (higher card, lower card).

    >>> len(parse_range("QQ+, AKs"))
    22
    """
    if not isinstance(text, str):
        raise TypeError(f"a range must be text such as 'QQ+, AKs', got {text!r}")
    return sorted(ALL_HOLDINGS[row] for row in np.flatnonzero(range_weights(text)).tolist())
