"""From the name of an agent to the agent. A name's arguments are read as literals, and never run.

A `Search` takes its policy from here, so `+search` is left to `loading`, which lies above both.
"""

import ast
import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any, TypeAlias

from poker_agents.adapter import can_play
from poker_agents.bots.agents import BOTS
from poker_agents.neural.sb3_policy import SB3Agent, is_sb3_file
from poker_agents.neural.tensor_files import metadata_of
from poker_agents.neural.trained import TrainedAgent
from poker_agents.pool import Pool
from poker_agents.protocol import Agent
from poker_agents.solving import files, solution

AgentSpec: TypeAlias = str | os.PathLike[str] | Agent | Pool | type

_BUILT_IN: dict[str, Any] = {**BOTS, "trained": TrainedAgent}
#: The names that `make_agent` knows without a file or a module.
BUILT_IN_AGENTS = tuple(_BUILT_IN)

_LONGEST_NAME, _LONGEST_ECHO = 65_536, 200
_IMPORTED = r"\w+(?:\.\w+)*:\w+"
_CALL = re.compile(rf"({_IMPORTED}|\w+)(\(.*\))?", re.DOTALL)
_SEARCH = re.compile(r"(.+)\+search(\(.*\)|)", re.DOTALL)
_FACTORY = re.compile(rf"({_IMPORTED})@(.+)", re.DOTALL)
_STRING = re.compile(r"""(?<=[(\[{=,:\s])(['"])(?:\\.|(?!\1)[^\\])*\1""")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_ECHO else f"{text[:_LONGEST_ECHO]}..."


def _quoted(value: object) -> str:
    return _shortened(repr(value))


def import_named(name: str) -> Any:
    """What `module:name` stands for. The module may also be in the working directory."""
    if not re.fullmatch(_IMPORTED, name):
        raise ValueError(f"{_quoted(name)} is not of the form module:name")
    module_name, _, member = name.partition(":")
    here = os.getcwd()  # the `poker` script, unlike `python -m`, does not look there by itself
    sys.path.append(here)
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise ValueError(f"cannot import {_shortened(name)}: {_shortened(str(error))}") from error
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(here)]
    if not hasattr(module, member):
        raise ValueError(f"module {_quoted(module_name)} has no agent class or function {_quoted(member)}")
    return getattr(module, member)


def _without_strings(text: str) -> str:
    """The text with the strings among its arguments blanked out, as they may hold anything."""
    if len(text) > _LONGEST_NAME:
        raise ValueError(f"an agent's name has at most {_LONGEST_NAME:,} characters, got {len(text):,}")
    return _STRING.sub(lambda string: "_" * len(string[0]), text)


def split_names(text: str) -> list[str]:
    """The agents in a list with commas. Those inside a name's arguments do not count.

    >>> split_names("tight, bots:Mine(1, note=',)')+search")
    ['tight', "bots:Mine(1, note=',)')+search"]
    """
    if os.path.isfile(text):
        return [text]
    names, depth, start = [], 0, 0
    for mark in re.finditer("[(),]", _without_strings(text)):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "," and depth <= 0:
            names.append(text[start : mark.start()])
            start = mark.end()
    return [name.strip() for name in (*names, text[start:]) if name.strip()] or [text]


def literal_arguments(name: str, text: str | None) -> tuple[list[Any], dict[str, Any]]:
    """The values in the brackets of a name."""
    try:
        call = ast.parse(f"agent{text or '()'}", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise ValueError
        keywords = {each.arg: ast.literal_eval(each.value) for each in call.keywords if each.arg}
        if len(keywords) < len(call.keywords):
            raise ValueError
        return [ast.literal_eval(value) for value in call.args], keywords
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise ValueError(
            f"the arguments in {_quoted(name)} must be literals, each given once: numbers, "
            "strings in quotes, True, False, None, or lists, tuples and dicts of those"
        ) from None


def _build(name: str, maker: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return maker(*arguments, **keywords)
    except TypeError as error:
        given = "with those arguments" if arguments or keywords.keys() - {"seed"} else "without arguments"
        raise TypeError(f"cannot make a {name} {given}: {error}") from error


def _from_file(path: Path, seed: int | None) -> Agent:
    if is_sb3_file(path):
        return SB3Agent(path, seed=seed)
    if metadata_of(path).get("format") == files.FORMAT:
        return solution.Solution.load(path, seed)
    return TrainedAgent(path, seed=seed)


def split_search(name: str) -> tuple[str, list[Any], dict[str, Any]] | None:
    """For a name that ends in `+search`: the name before that, and the arguments after it."""
    found = _SEARCH.fullmatch(_without_strings(name))
    if not found or os.path.isfile(os.path.expanduser(name)):
        return None
    return name[: found.end(1)], *literal_arguments(name, name[found.start(2) :])


def _from_name(name: str, seed: int | None) -> Any:
    path = Path(os.path.expanduser(name))
    if name not in _BUILT_IN and os.path.isfile(path):
        return _from_file(path, seed)
    if split_search(name):
        raise ValueError(f"the policy of a search cannot be a search itself, got {_quoted(name)}")
    if found := _FACTORY.fullmatch(name):
        path = Path(os.path.expanduser(found[2]))
        if not os.path.isfile(path):
            raise ValueError(f"{_quoted(name)} needs the checkpoint {_shortened(found[2])}, which is no file")
        return _BUILT_IN["trained"](path, seed=seed, network=import_named(found[1]))
    if (found := _CALL.fullmatch(name)) and (":" in found[1] or found[1] in _BUILT_IN):
        arguments, keywords = literal_arguments(name, found[2])  # before anything is imported
        if found[1] in _BUILT_IN:
            own_seed = {} if arguments and found[1] in BOTS else {"seed": seed}
            return _build(found[1], _BUILT_IN[found[1]], arguments, own_seed | keywords)
        maker = import_named(found[1])
        return _build(found[1], maker, arguments, keywords) if found[2] else maker
    if name == "self":
        raise ValueError('"self" stands for the learner, so it is an agent only in train(against=)')
    raise ValueError(
        f"unknown agent {_quoted(name)}: it is no file, no module:Class, "
        f"and none of {', '.join(BUILT_IN_AGENTS)}"
    )


def agent_or_pool(spec: AgentSpec, seed: int | None) -> Any:
    """The agent for a spec without `+search`. A pool's members are left as they were given."""
    agent: Any = _from_name(os.fspath(spec), seed) if isinstance(spec, str | os.PathLike) else spec
    if isinstance(agent, type) and can_play(agent):
        agent = _build(agent.__name__, agent, [], {})
    if not (can_play(agent) or isinstance(agent, Pool)):
        raise TypeError(
            f"{_quoted(spec)} is not an agent: it needs act(player_data, simulation_data, legal_actions), "
            "action_probabilities, act_batch or act_tables"
        )
    return agent


def make_policy(spec: AgentSpec) -> Any:
    """`make_agent`, for the policy under a search."""
    agent = agent_or_pool(spec, None)
    return agent._made_by(make_policy) if isinstance(agent, Pool) else agent
