"""What the commands that measure agents print beside their tables."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from poker_env.cli.common import progress_bar
from poker_env.display.text import printable
from poker_env.evaluation.deals import told_apart
from poker_env.running.intervals import quiet_intervals
from poker_env.running.stopping import partial_result

#: `show(args, result)` prints a result. An unfinished one adds `partial=True`, a field for its JSON.
Show = Callable[..., None]


def labels(names: Sequence[str]) -> list[str]:
    return told_apart([printable(name) for name in names])


def print_doubts(names: Sequence[str], failures: Sequence[int], warning: str | None) -> None:
    for name, count in zip(names, failures, strict=True):
        if count:
            print(f"Failures: {name} gave no usable reply at {count:,} of its decisions.")
    if warning:
        print(f"Warning: {printable(warning)}")


def print_if_dealt_anew(args: Namespace, duplicate: bool) -> None:
    if not (duplicate or args.no_duplicate):
        print(
            "Each rotation had new cards, as an agent is not stateless. If none can recall, add --duplicate."
        )


def show_partial(args: Namespace, show: Show, result: object) -> None:
    if not args.json:
        print("Stopped early. These are the results so far.\n")
    show(args, result, partial=True)


@contextmanager
def playing(
    args: Namespace, show: Show, total: float | None, label: str = "playing"
) -> Iterator[Callable[[float], None]]:
    """A `progress_bar`. After Ctrl-C or an error, what was finished is shown before the usual exit."""
    try:
        with quiet_intervals(), progress_bar(total, label) as advance:
            yield advance
    except BaseException as error:
        if (so_far := partial_result(error)) is not None:
            show_partial(args, show, so_far)
        raise
