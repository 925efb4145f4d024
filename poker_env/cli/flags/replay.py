"""The flags of `poker replay`."""

from poker_env.cli.flags.common import Commands, add_command

HANDS = "a PHH file, an ACPC log, the text that PokerStars or GGPoker wrote, or a folder of these"


def add_commands(commands: Commands) -> None:
    text = "replay hand histories, and compare them with their recorded results"
    sub = add_command(commands, "replay", "replay", text)
    sub.add_argument("file", help=HANDS)
    sub.add_argument("--hand", metavar="N", help="only the hand headed [N], or with that number at its site")
    sub.add_argument("--to", metavar="FILE.phhs", help="append the hands to this PHH file, and tell none")
