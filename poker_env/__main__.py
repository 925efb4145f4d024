"""`python -m poker_env COMMAND`, which is `poker COMMAND`."""

import sys

from poker_env.cli import main

if __name__ == "__main__":
    sys.exit(main())
