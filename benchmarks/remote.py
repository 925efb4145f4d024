"""The CPU time that the remote clients spend on a decision, against the tests' stand-in servers.

The agent is the compiled `random`, and each server runs in a thread whose time is not counted. So the figure
is the client's own: the line, the conversions, the checks and, where named, the journal and the history.
"""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

from poker_env import FewLargePotsWarning, play_acpc, play_slumbot

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stand_ins import Dealer, Slumbot


def milliseconds_a_decision(protocol: str, hands: int, history: Path | None) -> float:
    with Dealer(range(hands)) if protocol == "ACPC" else Slumbot() as server:
        start = time.thread_time()
        if protocol == "ACPC":
            result = play_acpc("random", *server.address, history=history, seed=1)
        else:
            result = play_slumbot("random", server.url, hands, history=history, seed=1)
        seconds = time.thread_time() - start
    assert result.winnings == server.results
    return 1000 * seconds / server.decisions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hands", type=int, default=2000)
    hands = parser.parse_args().hands
    warnings.simplefilter("ignore", FewLargePotsWarning)
    print("| Client | CPU ms a decision | With a journal and a history |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for protocol in ("ACPC", "Slumbot"):
            milliseconds_a_decision(protocol, 20, Path(folder, f"warm {protocol}.phhs"))  # loads the kernels
            bare = milliseconds_a_decision(protocol, hands, None)
            saving = milliseconds_a_decision(protocol, hands, Path(folder, f"{protocol}.phhs"))
            print(f"| {protocol} | {bare:.2f} | {saving:.2f} |")


if __name__ == "__main__":
    main()
