"""Telling the user's own source from installed libraries, and from poker-env itself."""

import site
import sys
import sysconfig
from pathlib import Path

OUR_PACKAGES = ("poker_engine", "poker_agents", "poker_env")


def users_file(module: str) -> Path | None:
    """The file of a loaded module, if it is the user's own."""
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    if not isinstance(file, str) or module.partition(".")[0] in OUR_PACKAGES:
        return None
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return None if any(Path(file).is_relative_to(folder) for folder in installed) else Path(file)
