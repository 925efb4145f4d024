"""Checks on user input. Nothing unchecked may reach a kernel."""

import math
import numbers
import operator
import os
import secrets
from collections.abc import Mapping, Sequence, Set
from difflib import get_close_matches
from typing import Any

import numpy as np

from poker_engine.rules.records import MAX_CHIPS, MAX_SEATS

PathLike = str | os.PathLike[str]
_STACK_NAMES = [f"the stack of seat {seat}" for seat in range(MAX_SEATS)]


def whole(name: str, value: Any, low: int, high: int | None = None) -> int:
    """`value` as an int from `low` to `high`. Floats and bools are refused."""
    if type(value) is int and high is not None and low <= value <= high:
        return value
    try:
        if isinstance(value, bool | np.bool_):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, got {value!r}") from None
    if number < low or (high is not None and number > high):
        bounds = f"at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be {bounds}, got {number:,}")
    return number


def real(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a finite float from `low` to `high`. A float32 is read as it prints. Bools are refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    number: Any = float(str(value)) if isinstance(value, np.floating) else value
    if not (low <= number <= high and -1e308 < number < 1e308):
        bounds = f"from {low:g} to {high:g}" if high < math.inf else f"finite and at least {low:g}"
        raise ValueError(f"{name} must be {bounds if low > -math.inf else 'finite'}, got {value}")
    return float(number)


def chips(name: str, value: Any, low: int = 0) -> int:
    return whole(name, value, low, MAX_CHIPS)


def seed_value(seed: Any) -> int:
    return whole("seed", seed, 0, 2**64 - 1)


def seed_or_entropy(seed: int | None) -> int:
    # A drawn seed is reported in JSON, whose readers may keep only 53 bits.
    return secrets.randbits(53) if seed is None else seed_value(seed)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def choice(name: str, value: Any, *allowed: Any) -> None:
    if not any(isinstance(value, type(option)) and value == option for option in allowed):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, got {value!r}")


def hint_for(name: object, options: Sequence[str]) -> str:
    """What to tell someone who gave a name that is none of the options."""
    close = get_close_matches(str(name), options, 1)
    return f"did you mean {close[0]!r}?" if close else f"the options are {', '.join(options)}"


def instance(name: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be of type {kind.__name__}, got {value!r}")


def ordered(name: str, values: Any) -> list[Any]:
    """`values` as a list. Text, sets and mappings are refused."""
    if type(values) in (list, tuple) or not isinstance(values, str | Set | Mapping):
        try:
            return list(values)
        except TypeError:
            pass
    raise TypeError(f"{name} must be a sequence, got {values!r}")


def seating(stacks: Any, button: Any, most: int = MAX_CHIPS) -> tuple[list[int], int]:
    """Stacks and a button that a hand can be dealt to."""
    stacks = ordered("stacks", stacks)
    if not 2 <= len(stacks) <= MAX_SEATS:
        raise ValueError(f"a table has 2 to {MAX_SEATS} seats, got {len(stacks)}")
    stacks = [whole(name, stack, 0, most) for name, stack in zip(_STACK_NAMES, stacks, strict=False)]
    if len(stacks) - stacks.count(0) < 2:
        raise ValueError(f"at least two seats need chips, got stacks {stacks}")
    button = whole("button", button, 0, len(stacks) - 1)
    if not stacks[button]:
        raise ValueError(f"the button is on seat {button}, which has no chips")
    return stacks, button
