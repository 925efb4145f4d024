"""How an agent opens when everyone before it has folded: beside real players, and as the antes grow."""

import argparse
import os
from collections import defaultdict
from pathlib import Path

import numpy as np

import poker_engine as pe
import poker_env
from poker_agents import make_agent
from poker_env.histories.playing import known_decisions

POSITIONS = ("UTG", "HJ", "CO", "Button")  # at six seats, after 0 to 3 folds
FOLD, LIMP, RAISE = range(3)
CHOICES = {pe.Kind.FOLD: FOLD, pe.Kind.CALL: LIMP, pe.Kind.RAISE: RAISE}
ANTES = {
    "none": {},
    "0.1 bb": {"ante": 1},
    "0.2 bb": {"ante": 2},
    "0.5 bb": {"ante": 5},
    "big blind's": {"big_blind_ante": 10},
}
PLACES = {frozenset(cards): place for place, cards in enumerate(pe.HOLE_PAIRS.tolist())}


def first_in(agent: object, folds: int, **table: int) -> np.ndarray:
    """`[1326, 3]`: each holding's chances of a fold, a limp and a raise, at 100 big blinds."""
    state = pe.TableOptions(**table).new_hand()
    for _ in range(folds):
        state = state.child(pe.Action(pe.Kind.FOLD))
    chances = poker_env.strategy(agent, state)
    return np.column_stack([chances[:, :RAISE], chances[:, RAISE:].sum(axis=1)])


def recorded(path: Path) -> dict[int, list[tuple[int, int]]]:
    """For each number of folds, the holding and the choice of every first-in decision at six seats."""
    found = defaultdict(list)
    for hand in poker_env.read_hands(path):
        for state, acted in known_decisions(hand, range(6)):
            if state.num_seats != 6 or any(earlier.kind is not pe.Kind.FOLD for earlier in state.history):
                break
            found[len(state.history)].append((PLACES[frozenset(state.hole(acted.seat))], CHOICES[acted.kind]))
    return found


def row(label: str, cells: list[str]) -> None:
    print(f"{label:<26}" + "".join(f"{cell:>13}" for cell in cells))


def raises_and_limps(label: str, shares: list[np.ndarray]) -> None:
    row(label, [f"{100 * each[RAISE]:.1f}; {100 * each[LIMP]:.1f}" for each in shares])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", nargs="?", default="trained")
    folder = os.environ.get("POKER_ENV_HANDS")
    parser.add_argument(
        "--hands",
        type=Path,
        default=folder and Path(folder) / "pluribus.phhs",
        help="six-seat hands with every player's cards (default: pluribus.phhs in $POKER_ENV_HANDS)",
    )
    args = parser.parse_args()
    agent = make_agent(args.agent)

    strategies = [first_in(agent, folds, num_players=6) for folds in range(len(POSITIONS))]
    row("Raises; limps, in percent", list(POSITIONS))
    raises_and_limps("the agent, with any cards", [each.mean(axis=0) for each in strategies])
    if args.hands:
        decisions = recorded(args.hands)
        held, chosen = zip(*(np.transpose(decisions[folds]) for folds in range(len(POSITIONS))), strict=True)
        theirs = [np.bincount(each, minlength=3) / len(each) for each in chosen]
        ours = [each[places].mean(axis=0) for each, places in zip(strategies, held, strict=True)]
        raises_and_limps("the recorded players", theirs)
        raises_and_limps("the agent, with theirs", ours)
        row("decisions", [f"{len(each):,}" for each in chosen])
        gap = np.abs(np.subtract(ours, theirs))[:, RAISE].max()
        print(f"The raises are at most {100 * gap:.1f} points apart.")

    print()
    row("The button folds, by ante", list(ANTES))
    for players in (2, 6, 9):
        tables = [
            first_in(agent, max(players - 3, 0), num_players=players, **ante) for ante in ANTES.values()
        ]
        row(f"{players} players", [f"{each[:, FOLD].mean():.1%}" for each in tables])


if __name__ == "__main__":
    main()
