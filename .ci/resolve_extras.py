"""Resolves each extra with uv, which ignores pip's settings and any wheels on this disk."""

import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
TARGETS = (
    "--python-platform linux",
    "--python-platform macos",
    "--python-platform windows",
    "--python-platform linux --python-version 3.14",
)


def resolves(flags: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-config", str(PROJECT)]
    return subprocess.run([*command, *flags.split()], stdout=subprocess.DEVNULL).returncode == 0


if __name__ == "__main__":
    extras = tomllib.loads(PROJECT.read_text("utf-8"))["project"]["optional-dependencies"]
    cases = [f"--extra {extra} {target}" for target in TARGETS for extra in extras]
    with ThreadPoolExecutor(4) as pool:
        failed = [case for case, passed in zip(cases, pool.map(resolves, cases), strict=True) if not passed]
    print(f"{len(cases) - len(failed)} of {len(cases)} resolve")
    sys.exit(f"these do not: {', '.join(failed)}" if failed else 0)
