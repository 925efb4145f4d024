"""Rows a second from `collect` between bots, beside writing a hand history and reading it back."""

import tempfile
import time
from pathlib import Path

import poker_env


def rows_a_second(make_dataset) -> float:
    """The best of three, by CPU time. The first run may compile."""
    rates = []
    for _ in range(3):
        start = time.process_time()
        rows = len(make_dataset())
        rates.append(rows / (time.process_time() - start))
    return max(rates)


def through_a_history(agents: list[str]) -> poker_env.Dataset:
    with tempfile.TemporaryDirectory() as folder:
        poker_env.simulate(agents, 300, seed=1, history=Path(folder, "hands.phhs"))
        return poker_env.load_dataset(folder)


def measure(agents: list[str]) -> str:
    hands, slow = 400_000 // len(agents), rows_a_second(lambda: through_a_history(agents))
    flat = rows_a_second(lambda: poker_env.collect(agents, hands, seed=1))
    tokens = rows_a_second(lambda: poker_env.collect(agents, hands, seed=1, observation="tokens"))
    rates = (f"{rate:,.0f} ({rate / slow:,.0f}x)" for rate in (flat, tokens))
    return f"| {len(agents)} `{agents[0]}` | {slow:,.0f} | {' | '.join(rates)} |"


if __name__ == "__main__":
    print("| Agents | Through a history | `collect`, flat | `collect`, tokens |\n|---|---|---|---|")
    for bot in ("random", "tight"):
        for seats in (2, 6):
            print(measure([bot] * seats), flush=True)
