"""Amounts as sites write them, in any currency: `$1,250.50`, `€0.5`, `1 500`, `0,50 €`."""

import re
from decimal import Decimal

from poker_env.histories.moves import Amount

_NUMBER = r"\d(?:[,.']?\d| \d{3}(?!\d)){0,24}"
_SYMBOL = r"[^\d\s()\[\]|/:+-]{1,4}"
MONEY = rf"(?:{_SYMBOL} ?)??{_NUMBER}(?: ?[$€£¥₹₽]| (?-i:[A-Z]{{3}})\b)?"

_PARTS = re.compile(rf"(\D*)({_NUMBER})(.*)")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_DECIMAL_POINT = re.compile(r"(?:\d+|\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"(?:\d+|\d{1,3}(?:[. ]\d{3})+),\d\d?")


def read_money(text: str) -> Amount:
    """`text` has matched `MONEY`."""
    number = _PARTS.findall(text)[0][1]
    if _DECIMAL_POINT.fullmatch(number) and not _AMBIGUOUS.fullmatch(number):
        digits = re.sub("[,' ]", "", number)
    elif _DECIMAL_COMMA.fullmatch(number):
        digits = re.sub("[. ]", "", number).replace(",", ".")
    else:
        raise ValueError(f"the amount {number!r} is ambiguous: write it like 1250 or 1,250.50")
    return Decimal(digits) if "." in digits else int(digits)


def currency_of(text: str) -> str:
    """The symbol beside an amount, or nothing for chips."""
    before, _, after = _PARTS.findall(text)[0]
    return str(before or after).strip()
