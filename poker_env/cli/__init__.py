"""The `poker` command. Parsing imports nothing heavy; each command's module loads only when it runs."""

import importlib
import os
import sys
from collections.abc import Sequence

from poker_env.cli.parser import build_parser

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns its exit status: 2 for bad input, 1 for a bad hand or a broken invariant."""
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
        status: int | None = getattr(importlib.import_module(f"poker_env.cli.{module}"), function)(args)
        sys.stdout.flush()
        return status or 0
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return 141
    except (ValueError, TypeError, OSError, ImportError, MemoryError, InvariantError) as error:
        named_file = isinstance(error, OSError) and error.filename
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named_file else str(error)
        )
        print(f"poker {args.command}: {' '.join(cause.split())}", file=sys.stderr)
        return 1 if isinstance(error, InvariantError) else 2
