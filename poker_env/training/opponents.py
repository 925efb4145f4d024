"""Whom a run plays against: itself, an agent, or a pool in which it may itself be a member."""

import os
import re
import shlex
from typing import Any

from poker_agents import Agent, make_agent
from poker_agents.names import literal_arguments as literal_arguments
from poker_env import Pool
from poker_env.training.curves import PathLike

Opponent = PathLike | Agent | Pool | type
SELF = "self"
_NAMED_POOL = r"poker_(?:agents|env):Pool(\(.*\))"


def _name(agent: object) -> str | None:
    """An object has no name to be made from again."""
    return os.fspath(agent) if isinstance(agent, str | os.PathLike) else None


def _imports(name: str) -> bool:
    """Whether making this agent might import a module. A colon is harmless only in the name of a file."""
    return ":" in name and not os.path.isfile(re.sub(r"\+search$", "", name))


class Opponents:
    """What `train(against=)` was given, taken apart."""

    def __init__(self, against: Opponent | None) -> None:
        if found := re.fullmatch(_NAMED_POOL, _name(against) or "", re.DOTALL):  # "self" cannot be loaded
            arguments, keywords = literal_arguments(found[0], found[1])
            against = Pool(*arguments, **keywords)
        self.against = against
        #: The opponent without `"self"`, or None in pure self-play; and the weight that `"self"` had.
        self.others: Any = None if _name(against) == SELF else against
        self.self_share = 0.0
        if isinstance(against, Pool) and SELF in map(_name, against.agents):
            members = zip(against.agents, against.weights, strict=True)
            others = [(agent, weight) for agent, weight in members if weight and _name(agent) != SELF]
            self.others = Pool(*zip(*others, strict=True)) if others else None
            self.self_share = 1 - sum(weight for _, weight in others)

    def made(self) -> Agent | None:
        """`others`, as an agent."""
        return None if self.others is None else make_agent(self.others)

    def stored(self) -> dict[str, Any]:
        """What a checkpoint records, in types that JSON has."""
        if self.others is None:
            return {}
        if not isinstance(self.against, Pool):
            return {"against": _name(self.against)}
        return {"against": {"agents": list(map(_name, self.against.agents)), "weights": self.against.weights}}

    @classmethod
    def resumed(cls, folder: PathLike, stored: dict[str, Any], given: Opponent | None) -> "Opponents":
        """The opponents of a run that goes on: those `given`, or else those that `stored` wrote."""
        if "against" not in stored and cls(given).others is not None:
            raise ValueError(f"the run in {folder} is self-play: use start_from to give it an opponent")
        if "against" not in stored or given is not None:
            return cls(given)
        saved = stored["against"]
        names = saved.get("agents") if isinstance(saved, dict) else [saved]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ValueError(f"the run in {folder} faced an object: pass it again, as resume's against")
        weights = saved.get("weights") if isinstance(saved, dict) else None
        opponent = Pool(names, weights) if isinstance(saved, dict) else saved
        if any(map(_imports, names)):
            flags = ["--against", *names] + (["--against-weights", *map(str, weights)] if weights else [])
            raise ValueError(
                f"the run in {folder} faced your own code, which a file alone never makes us import: "
                f"pass it again, as resume's against or with {shlex.join(flags)}"
            )
        return cls(opponent)
