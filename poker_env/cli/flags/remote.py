"""The flags of `poker remote`."""

import argparse
import re

from poker_env.cli.flags.common import AGENTS, COUNT, HISTORY, Commands, add_command


def _address(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(?:\[([^]]+)\]|([^:/]+)):([0-9]{1,5})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a host and a port, such as 127.0.0.1:18791")
    return found[1] or found[2], int(found[3])


def add_commands(commands: Commands) -> None:
    sub = add_command(commands, "remote", "remote", "play an ACPC dealer's table, or Slumbot", seed=True)
    add, where = sub.add_argument, sub.add_mutually_exclusive_group(required=True).add_argument
    add("agent", metavar="AGENT", help=AGENTS)
    where("--acpc", type=_address, metavar="HOST:PORT", help="the dealer's port for the agent's seat")
    where("--slumbot", metavar="URL", help="the base of Slumbot's API")
    add("--hands", **COUNT, help="default: 1,000, or all that an ACPC dealer deals")
    add("--aivat", action="store_true", help="heads-up, also give the result with luck taken out")
    add("--history", **HISTORY)
    add(
        "--journal",
        metavar="FILE",
        help="keep finished hands here, and carry on from those that it has "
        "(default: a new one beside the history, or else in this folder until the match is over)",
    )
    add("--bet-sizes", type=float, nargs="*", metavar="F", help="the menu's raises, as shares of the pot")
    silence = "the longest silence (default: 60, or 660 for --acpc)"
    add("--timeout", type=float, metavar="SECONDS", help=silence)

    add = sub.add_argument_group("with --acpc").add_argument
    add(
        "--game", metavar="FILE", help="the dealer's game file (default: heads-up no-limit at 200 big blinds)"
    )
    add = sub.add_argument_group("with --slumbot").add_argument
    add("--pause", type=float, metavar="SECONDS", help="between hands (default: 0.2, or 0 on this machine)")
    add("--username", metavar="NAME", help="log in; the password is $SLUMBOT_PASSWORD, or is asked for")
