"""Whom a run plays against: itself, an agent, or a pool in which it may itself be a member."""

import os
import re
import shlex
from typing import Any

from poker_agents import Agent, Pool, make_agent
from poker_agents.adapter import agent_name
from poker_agents.fingerprints import difference, fingerprint
from poker_agents.names import literal_arguments
from poker_engine.validation import PathLike
from poker_env.envs.rollouts import without_self

Opponent = PathLike | Agent | Pool | type
_NAMED_POOL = r"poker_(?:agents|env):Pool(\(.*\))"


def _name(agent: object) -> str | None:
    """An object has no name to be made from again."""
    return os.fspath(agent) if isinstance(agent, str | os.PathLike) else None


def _imports(name: str) -> bool:
    """Whether making this agent might import a module. A colon is harmless only in the name of a file."""
    return ":" in name and not os.path.isfile(re.sub(r"\+search$", "", name))


def _names_in(saved: Any) -> list[str] | None:
    names = saved.get("agents") if isinstance(saved, dict) else [saved]
    return names if isinstance(names, list) and all(isinstance(name, str) for name in names) else None


class Opponents:
    """What `train(against=)` was given, made once: a file that is replaced later changes nothing."""

    def __init__(self, against: Opponent | None) -> None:
        if found := re.fullmatch(_NAMED_POOL, _name(against) or "", re.DOTALL):  # "self" cannot be loaded
            arguments, keywords = literal_arguments(found[0], found[1])
            against = Pool(*arguments, **keywords)
        others, share = without_self(against)
        #: The opponent without `"self"`, or None in self-play; and its label.
        self.others = None if others is None else make_agent(others)
        self.label = "" if others is None else agent_name(others)
        self.with_self = Pool([self.others, "self"], [1 - share, share]) if 0 < share < 1 else self.others
        #: What a checkpoint records.
        self.stored: dict[str, Any] = {}
        if others is not None:
            named: Any = _name(against)
            if isinstance(against, Pool):
                named = {"agents": list(map(_name, against.agents)), "weights": against.weights}
            taken = {"agent": fingerprint(self.others), "self_share": round(share, 9)}
            self.stored = {"against": named, "against_fingerprint": taken}

    @classmethod
    def resumed(cls, folder: PathLike, stored: dict[str, Any], given: Opponent | None) -> "Opponents":
        """A run's own opponents again: those `given`, or else those that it names."""
        if given is None and "against" in stored:
            given = _named_in(folder, stored["against"])
        opponents = cls(given)
        before, now = (each.get("against", "self") for each in (stored, opponents.stored))
        if "against_fingerprint" in stored and opponents.others is not None:
            before, now = (each["against_fingerprint"] for each in (stored, opponents.stored))
        elif "self" not in (before, now) and None in (_names_in(before), _names_in(now)):
            return opponents  # up to 0.3 a run had only the names, and an object has none
        if change := difference(before, now, "against"):
            raise ValueError(
                f"the run in {folder} had another opponent ({change}): use start_from to meet this one"
            )
        return opponents


def _named_in(folder: PathLike, saved: Any) -> Opponent:
    if (names := _names_in(saved)) is None:
        raise ValueError(f"the run in {folder} faced an object: pass it again, as resume's against")
    weights = saved.get("weights") if isinstance(saved, dict) else None
    if any(map(_imports, names)):
        flags = ["--against", *names] + (["--against-weights", *map(str, weights)] if weights else [])
        raise ValueError(
            f"the run in {folder} faced your own code, which a file alone never makes us import: "
            f"pass it again, as resume's against or with {shlex.join(flags)}"
        )
    return Pool(names, weights) if isinstance(saved, dict) else names[0]
