"""The `poker` command. Parsing imports nothing heavy; each command's module loads only when it runs."""

import importlib
import os
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from poker_env.cli.parser import build_parser, one_line
from poker_env.display.text import printable

__all__ = ["main"]

_BAD_INPUT = ValueError | TypeError | OSError | ImportError | MemoryError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command.

    Returns its exit status: 2 for bad input; 1 for a bad hand, a broken invariant or an agent's error.
    """
    parser = build_parser()
    args = parser.parse_args(arguments)
    if args.command is None:
        parser.print_help()
        return 0
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    module, function = args.run
    from poker_engine import InvariantError

    try:
        with _plain_encoding_warnings(args.command):
            status: int | None = getattr(importlib.import_module(f"poker_env.cli.{module}"), function)(args)
        sys.stdout.flush()
        return status or 0
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return 141
    except Exception as error:
        if _comes_from_an_agent(error):
            for line in "".join(traceback.format_exception(error)).split("\n")[:-1]:
                print(printable(line), file=sys.stderr)
            return 1
        if not isinstance(error, _BAD_INPUT | InvariantError):
            raise
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        print(f"poker {args.command}: {one_line(cause)}", file=sys.stderr)
        return 1 if isinstance(error, InvariantError) else 2


@contextmanager
def _plain_encoding_warnings(command: str) -> Iterator[None]:
    """A warning about a file's encoding is one line, as an error is. Others keep their place in the code."""
    as_usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **keywords: Any) -> None:
        if category is UnicodeWarning:
            print(f"poker {command}: {one_line(str(message))}", file=sys.stderr)
        else:
            as_usual(message, category, *place, **keywords)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def _comes_from_an_agent(error: Exception) -> bool:
    """An error in a user's own code is a bug to find, and not bad input, so it needs its traceback."""
    from poker_agents.adapter import can_play, is_an_agents_error

    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    being_made = (type(frame.f_locals.get("self")) for frame in frames if frame.f_code.co_name == "__init__")
    return is_an_agents_error(error) or any(
        can_play(kind) and not kind.__module__.startswith("poker_") for kind in being_made
    )
