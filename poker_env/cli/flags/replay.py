"""The flags of `poker replay`."""

from poker_env.cli.flags.common import Commands, add_command


def add_commands(commands: Commands) -> None:
    sub = add_command(
        commands, "replay", "replay", "replay a .phh or .phhs file, and compare it with its recorded results"
    )
    sub.add_argument("file")
    sub.add_argument("--hand", metavar="N", help="only the hand headed [N]")
