"""From the name of an agent to the agent."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any, TypeAlias, cast

from poker_agents.abilities import acts_in_batches
from poker_agents.abilities import agent_name as agent_name
from poker_agents.bots.agents import BOTS
from poker_agents.neural.sb3_policy import SB3Agent, is_sb3_file
from poker_agents.neural.tensor_files import metadata_of
from poker_agents.neural.trained import TrainedAgent
from poker_agents.protocol import Agent
from poker_agents.search import solution

AgentSpec: TypeAlias = str | os.PathLike[str] | Agent | type
BUILT_IN_AGENTS = (*BOTS, "trained")

_SEARCH = "+search"
_MODULE_AND_CLASS = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def _import_class(module_name: str, class_name: str) -> Any:
    # The `poker` script, unlike `python -m`, does not search the working directory by itself.
    here = os.getcwd()
    sys.path.append(here)
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise ValueError(f"cannot import the agent {module_name}:{class_name}: {error}") from error
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(here)]
    if not hasattr(module, class_name):
        raise ValueError(f"module {module_name!r} has no agent class {class_name!r}")
    return getattr(module, class_name)


def _from_file(path: Path, seed: int | None) -> Agent:
    if is_sb3_file(path):
        return SB3Agent(path, seed=seed)
    if metadata_of(path).get("format") == solution.FORMAT:
        return solution.Solution.load(path, seed)
    return TrainedAgent(path, seed=seed)


def _from_name(name: str, seed: int | None) -> Any:
    if name in BOTS:
        return BOTS[name](seed)
    if name == "trained":
        return TrainedAgent(seed=seed)
    path = Path(os.path.expanduser(name))
    if path.is_file():
        return _from_file(path, seed)
    if name.endswith(_SEARCH) and not name.endswith(2 * _SEARCH):
        from poker_agents.search.agent import Search  # which loads its policy through this module

        return Search(name.removesuffix(_SEARCH), seed=seed)
    if found := _MODULE_AND_CLASS.fullmatch(name):
        return _import_class(found[1], found[2])
    raise ValueError(
        f"unknown agent {name!r}: it is no file, no module:Class, and none of {', '.join(BUILT_IN_AGENTS)}"
    )


def _can_play(agent: object) -> bool:
    return hasattr(agent, "act") or acts_in_batches(agent)


def make_agent(spec: AgentSpec, seed: int | None = None) -> Agent:
    """The agent for a built-in name, a checkpoint's path, `module:Class`, a class or an object.

    A name or a path with `+search` after it gives a `Search` on top of that agent.
    """
    agent = _from_name(os.fspath(spec), seed) if isinstance(spec, str | os.PathLike) else spec
    if isinstance(agent, type) and _can_play(agent):
        try:
            agent = agent()
        except TypeError as error:
            raise TypeError(f"cannot make a {agent.__name__} without arguments: {error}") from error
    if not _can_play(agent):
        raise TypeError(
            f"{spec!r} is not an agent: it needs act(player_data, simulation_data, legal_actions), "
            "action_probabilities, act_batch or act_tables"
        )
    return cast(Agent, agent)
