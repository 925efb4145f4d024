"""`python -m poker_env.play`, which is `poker play`."""

import sys

from poker_env.cli import main

if __name__ == "__main__":
    sys.exit(main(["play", *sys.argv[1:]]))
