"""Resolves each extra for each platform with uv, which ignores pip's settings and any wheels on this disk."""

import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"


def resolves(extra: str, platform: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-config", str(PROJECT)]
    command += ["--extra", extra, "--python-platform", platform]
    return subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 0


if __name__ == "__main__":
    extras = tomllib.loads(PROJECT.read_text("utf-8"))["project"]["optional-dependencies"]
    cases = [(extra, platform) for extra in extras for platform in ("linux", "macos", "windows")]
    failed = [f"{extra} on {platform}" for extra, platform in cases if not resolves(extra, platform)]
    print(f"{len(cases) - len(failed)} of {len(cases)} resolve")
    sys.exit(f"these do not: {', '.join(failed)}" if failed else 0)
