"""From the name of an agent to the agent."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any, TypeAlias

from poker_agents.bots.agents import BOTS
from poker_agents.neural.sb3_policy import SB3Agent, is_sb3_file
from poker_agents.neural.trained import TrainedAgent
from poker_agents.protocol import Agent

AgentSpec: TypeAlias = str | os.PathLike[str] | Agent | type
BUILT_IN_AGENTS = (*BOTS, "trained")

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


def _from_name(name: str, seed: int | None) -> Any:
    if name in BOTS:
        return BOTS[name](seed)
    if name == "trained":
        return TrainedAgent(seed=seed)
    path = Path(os.path.expanduser(name))
    if path.is_file():
        return SB3Agent(path, seed=seed) if is_sb3_file(path) else TrainedAgent(path, seed=seed)
    if found := _MODULE_AND_CLASS.fullmatch(name):
        return _import_class(found[1], found[2])
    raise ValueError(
        f"unknown agent {name!r}: it is no file, no module:Class, and none of {', '.join(BUILT_IN_AGENTS)}"
    )


def make_agent(spec: AgentSpec, seed: int | None = None) -> Agent:
    """The agent for a built-in name, a checkpoint's path, `module:Class`, a class or an object."""
    agent = _from_name(os.fspath(spec), seed) if isinstance(spec, str | os.PathLike) else spec
    if isinstance(agent, type) and hasattr(agent, "act"):
        try:
            agent = agent()
        except TypeError as error:
            raise TypeError(f"cannot make a {agent.__name__} without arguments: {error}") from error
    if not isinstance(agent, Agent):
        raise TypeError(
            f"{spec!r} is not an agent: it needs act(player_data, simulation_data, legal_actions)"
        )
    return agent


def agent_name(spec: AgentSpec) -> str:
    """A label for results and hand histories."""
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    name = getattr(spec, "name", None)
    return name if isinstance(name, str) else (spec if isinstance(spec, type) else type(spec)).__name__
