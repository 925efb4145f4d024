"""Speed as ratios to peers in the same run. Needs the extra `bench`; the part `sb3` also needs `train`."""

import argparse
import tempfile
import warnings
from itertools import islice
from pathlib import Path

import numpy as np

import poker_engine as pe
import poker_env
import trees
import workloads
from timing import compare, report


def envs(args) -> None:
    for seats in (2, 6):
        peer, of = workloads.openspiel(seats), f"{seats} seats"
        report(
            f"AEC loop / PettingZoo, {of}", compare(workloads.our_aec(seats), workloads.pettingzoo_aec(seats))
        )
        for observation in ("tokens", "flat"):
            ours = workloads.batch_loop(seats, observation=observation)
            report(f"BatchEnv, {observation}, drawing actions / OpenSpiel, {of}", compare(ours, peer))
        sessions = workloads.batch_loop(seats, episode="session")
        report(f"  in sessions / in single hands, {of}", compare(sessions, workloads.batch_loop(seats)))
        report(
            f"simulate, hands / OpenSpiel, {of}",
            compare(workloads.simulate(seats), workloads.openspiel(seats, True)),
        )


def branching(args) -> None:
    report("State, with keys, nodes / OpenSpiel", compare(trees.states(), trees.openspiel(False)))
    report("Hands.expand, with tokens / OpenSpiel", compare(trees.hands(2, "tokens"), trees.openspiel(True)))


def threads(args) -> None:
    for seats in (2, 6):
        runs = (workloads.simulate(seats, 2**20, count) for count in (2, 1))
        report(f"simulate, 2 threads / 1, {seats} seats", compare(*runs, rounds=9))
        for tables in (256, 65_536):
            runs = (workloads.batch_step(seats, tables, count) for count in (2, 1))
            report(f"step of {tables:,} tables, 2 threads / 1, {seats} seats", compare(*runs, rounds=9))


def cards(args) -> None:
    import eval7

    hands = np.random.default_rng(0).permuted(np.tile(np.arange(52, dtype=np.uint8), (2**18, 1)), axis=1)
    hands = hands[:, :7].copy()
    deck = [eval7.Card(pe.card_str(card)) for card in range(52)]
    theirs, evaluate = [[deck[card] for card in hand] for hand in hands[:10_000].tolist()], eval7.evaluate

    def in_a_loop() -> int:
        for hand in theirs:
            evaluate(hand)
        return len(theirs)

    report("evaluate_batch / eval7", compare(lambda: len(pe.evaluate_batch(hands)), in_a_loop))

    trials, hole = 500_000, [eval7.Card("Ad"), eval7.Card("Kc")]
    any_two = ",".join(pe.cards_str(cards).replace(" ", "") for cards in pe.parse_range("random"))
    for villain in ("TT+, AQs+, KQs", "random"):
        parsed = eval7.HandRange(any_two if villain == "random" else villain)

        def their_equity(parsed=parsed) -> int:
            eval7.py_hand_vs_range_monte_carlo(hole, parsed, [], trials)
            return trials

        def our_equity(villain=villain) -> int:
            return pe.equity(["AdKc", villain], samples=trials).trials

        report(f"Monte Carlo equity / eval7, against {villain}", compare(our_equity, their_equity))


def replay(args) -> None:
    import pokerkit

    with tempfile.TemporaryDirectory() as folder:
        path = args.hands or Path(folder, "hands.phhs")
        if not args.hands:
            poker_env.simulate(["tight"] * 6, 1000, seed=1, history=path)
        sample = Path(folder, "sample.phhs")
        sample.write_text("\n[".join(islice(path.read_text().split("\n["), 1000)))

        def theirs() -> int:
            with sample.open("rb") as file:
                return sum(not list(history)[-1].status for history in pokerkit.HandHistory.load_all(file))

        def ours() -> int:
            return sum(hand.finishing_stacks is not None for hand in poker_env.read_hands(sample))

        report("replay, hands / PokerKit", compare(ours, theirs, rounds=3))


def sb3(args) -> None:
    from sb3_contrib import MaskablePPO

    for seats, opponents in ((2, "random"), (6, "tight")):
        env, trainee = (
            poker_env.sb3.HoldemVecEnv(1024, num_players=seats, opponents=opponents) for _ in range(2)
        )
        network = {"net_arch": [128, 128]}
        model = MaskablePPO(
            "MlpPolicy", trainee, n_steps=16, batch_size=2048, n_epochs=4, policy_kwargs=network
        )
        env.reset()
        rng = np.random.default_rng(0)

        def step(env=env, rng=rng) -> int:
            masks = env.action_masks()
            return len(env.step((rng.random(masks.shape, np.float32) * masks).argmax(axis=1))[1])

        def train(model=model) -> int:
            model.learn(16 * 1024, reset_num_timesteps=False)
            return 16 * 1024

        report(f"HoldemVecEnv / MaskablePPO, {seats} seats, {opponents}", compare(step, train, rounds=5))


def cuda(args) -> None:
    for seats in (2, 6):
        runs = workloads.batch_loop(seats, 65_536, "cuda"), workloads.batch_loop(seats)
        report(f"batch loop, GPU / one CPU thread, {seats} seats", compare(*runs))
        runs = workloads.simulate(seats, 2**25, device="cuda"), workloads.simulate(seats)
        report(f"simulate, GPU / one CPU thread, {seats} seats", compare(*runs))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (envs, branching, threads, cards, replay, sb3, cuda)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: the first five)")
    parser.add_argument("--hands", type=Path, help="a .phhs file for `replay` (default: simulated hands)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    print(f"{'per second':64} {'first':>14} {'second':>13} {'ratio':>8} (quartiles)")
    for name in arguments.parts or list(parts)[:5]:
        parts[name](arguments)
