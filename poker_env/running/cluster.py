"""Connecting to a Ray cluster, or starting one that keeps to this machine."""

import importlib
import ipaddress
import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from poker_engine.validation import instance
from poker_env.extras import require

_REAL_HOME = "POKER_ENV_REAL_HOME"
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
