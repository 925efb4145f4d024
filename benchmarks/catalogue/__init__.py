"""Every public job, small and large, through Python and through its command. Each runs on one thread.

A job is a function that sets it up in an empty folder and returns its `Work`. Its floor is the part of that
work which it cannot do without, counted in the same unit. Jobs use only what the manual shows, so that
`release.py` can run them on the latest release too.
"""

# Each module adds its jobs, some of which are the floors of later ones.
from catalogue import envs, matches, solving, learning, commands  # noqa: F401, I001
from catalogue.common import JOBS, chosen

__all__ = ["JOBS", "chosen"]
