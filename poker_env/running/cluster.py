"""Connecting to a Ray cluster, or starting one that keeps to this machine."""

import importlib
import ipaddress
import os
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from poker_engine.validation import instance
from poker_env.extras import require

_REAL_HOME = "POKER_ENV_REAL_HOME"
_OUR_PACKAGES = ("poker_engine", "poker_agents", "poker_env")
_QUIET = {"logging_level": "ERROR", "log_to_driver": False}


def _start_locally(ray: Any, home: Path) -> None:
    """Left alone, Ray listens on the machine's network address and asks the clouds where it is running."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # with this file in its home, it does not ask
    environment = {
        "HOME": str(home),
        "USERPROFILE": str(home),
        _REAL_HOME: os.path.expanduser("~"),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this means loopback on every system
    }
    constants = importlib.import_module("ray._private.ray_constants")  # it read that variable on import
    with patch.dict(os.environ, environment), patch.object(constants, "ENABLE_RAY_CLUSTER", False):
        address = ray.util.get_node_ip_address()
        if not ipaddress.ip_address(address).is_loopback:
            raise ConnectionError(f"this version of Ray would listen on {address}, so it was not started")
        ray.init(
            address="local",
            include_dashboard=False,
            resources={"TPU": 0},  # Ray would look a TPU up at the cloud's metadata address
            _node_ip_address=address,
            **_QUIET,
        )


def restore_home() -> None:
    """In a worker of a local cluster, give the user's code the user's home folder."""
    if home := os.environ.get(_REAL_HOME):
        os.environ["HOME"] = os.environ["USERPROFILE"] = home


@contextmanager
def cluster(ray: str | bool | None) -> Iterator[Any]:
    """The `ray` module, connected to the cluster at that address (True starts one), or else None."""
    if ray is None or ray is False:
        yield None
        return
    if ray is not True:
        instance("ray", ray, str)
    require("ray", "ray", "running on a cluster")
    library: Any = importlib.import_module("ray")
    if library.is_initialized():
        yield library
        return
    with ExitStack() as cleanup:
        if ray is True or ray in ("local", ""):  # Ray itself would start a cluster for these names
            home = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="poker-env-"))
            cleanup.callback(library.shutdown)
            _start_locally(library, Path(home))
        else:
            try:
                with patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"):
                    library.init(address=ray, **_QUIET)
            except (ConnectionError, ValueError) as error:
                raise ConnectionError(f"cannot reach a Ray cluster at {ray!r}: {error}") from None
            cleanup.callback(library.shutdown)
        yield library


def _users_file(module: str) -> Path | None:
    """The source of a loaded module, if it is the user's own: not an installed library's, nor poker-env's."""
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    if not (isinstance(file, str) and file.endswith(".py")) or module.partition(".")[0] in _OUR_PACKAGES:
        return None
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return None if any(Path(file).is_relative_to(folder) for folder in installed) else Path(file)


def _own_modules(agents: Sequence[object]) -> list[ModuleType]:
    """The loaded modules that lie beside the agents' own source files, and are not installed packages."""
    homes = {kind.__module__ for agent in agents for kind in type(agent).__mro__}
    folders = {path.parents[name.count(".")] for name in homes if (path := _users_file(name))}
    return [
        module
        for name, module in list(sys.modules.items())
        if name != "__main__" and isinstance(module, ModuleType)
        if (path := _users_file(name)) and folders.intersection(path.parents)
    ]


def pack(work: object, agents: Sequence[object]) -> bytes:
    """`work` as bytes that carry the agents' own code. Ray's own packing would also make arrays read-only."""
    pickler: Any = importlib.import_module("ray.cloudpickle")
    already = pickler.cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as cleanup:
        for module in _own_modules(agents):
            if module.__name__ not in already and sys.modules.get(module.__name__) is module:
                already.add(module.__name__)
                pickler.register_pickle_by_value(module)
                cleanup.callback(pickler.unregister_pickle_by_value, module)
        packed: bytes = pickler.dumps(work)
    return packed
