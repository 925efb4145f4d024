"""Settings as dataclasses: declaring, checking and reading them. It is quick to import."""

import dataclasses
import json
import math
import types
import typing
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

S = TypeVar("S")


def setting(default: Any, help: str, low: float = 0, high: float = math.inf, **more: Any) -> Any:
    """A field of an algorithm's `Settings`, with its help and the bounds that a number must keep to.

    `choices` lists the values that it may have. With `inherited=True`, a run that starts from an earlier one
    of its algorithm takes that run's value, unless it is given one.
    """
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high, **more})


def type_of(owner: type, name: str) -> tuple[Any, bool, bool]:
    """A field's type, such as `int`; whether it is a tuple of those; and whether it may be None.

    The type is None where it is more than a number, a flag or text.
    """
    hint = next(each.type for each in dataclasses.fields(owner) if each.name == name)
    if isinstance(hint, str):
        try:
            hint = typing.get_type_hints(owner)[name]
        except NameError:
            return None, False, True
    options = typing.get_args(hint) if typing.get_origin(hint) in (types.UnionType, typing.Union) else (hint,)
    kind, *others = [option for option in options if option is not type(None)] or [None]
    if many := typing.get_origin(kind) is tuple and typing.get_args(kind)[1:] == (...,):
        kind = typing.get_args(kind)[0]
    return kind if kind in (int, float, bool, str) and not others else None, many, type(None) in options


def checked(owner: type, field: "dataclasses.Field[Any]", value: Any) -> Any:
    """`value` in its plain form, if it fits the field's type and bounds."""
    from poker_engine.validation import choice, flag, instance, real, whole

    name, (kind, many, optional) = field.name, type_of(owner, field.name)
    low, high = field.metadata.get("low", -math.inf), field.metadata.get("high", math.inf)

    def one(value: Any) -> Any:
        if "choices" in field.metadata:
            choice(name, value, *field.metadata["choices"])
        if kind is int:
            return whole(name, value, int(max(low, -(2**63))), None if high == math.inf else int(high))
        if kind is str:
            instance(name, value, str)
        return real(name, value, low, high) if kind is float else flag(name, value) if kind is bool else value

    if value is None and (optional or field.default is None):
        return None
    if many and not isinstance(value, tuple | list):
        raise TypeError(f"{name} must be a sequence, got {value!r}")
    return tuple(map(one, value)) if many else tuple(value) if _was_tuple(field, value) else one(value)


def _was_tuple(field: "dataclasses.Field[Any]", value: Any) -> bool:
    """JSON has only lists."""
    return isinstance(value, list) and isinstance(field.default, tuple)


def make_settings(owner: type[S], given: Mapping[str, Any], algorithm: str) -> S:
    """An algorithm's settings, checked. They must be plain values, as a run stores them in JSON."""
    fields = {each.name: each for each in dataclasses.fields(owner) if each.init}  # type: ignore[arg-type]
    for name in given:
        if name not in fields:
            close = get_close_matches(str(name), fields, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"it has {', '.join(fields) or 'none'}"
            raise ValueError(f"{algorithm} has no setting {name!r}: {hint}")
    for name, field in fields.items():
        if name not in given and field.default is field.default_factory is dataclasses.MISSING:
            raise ValueError(f"{algorithm} needs the setting {name}, which has no default")
    settings = owner(**{name: checked(owner, fields[name], value) for name, value in given.items()})
    for name, value in values_of(settings).items():
        try:
            json.dumps(value)
        except (TypeError, ValueError):
            raise TypeError(
                f"the setting {name} cannot be stored: it must be a number, text, None, or a list or dict "
                f"of those, got {value!r}"
            ) from None
    return settings


def values_of(settings: Any) -> dict[str, Any]:
    return {each.name: getattr(settings, each.name) for each in dataclasses.fields(settings) if each.init}


def with_defaults(settings: S, **defaults: Any) -> S:
    """These settings, with each of `defaults` in place of a None."""
    missing = {name: value for name, value in defaults.items() if getattr(settings, name) is None}
    return dataclasses.replace(settings, **missing)  # type: ignore[type-var]
