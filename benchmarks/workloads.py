"""Uniform random play at stack 200, blinds 1/2 and half-pot and pot raises, in poker-env and in its peers.

Each decision fetches an observation and a mask. Dealing, resets and rewards are inside the timing.
"""

import random

import numpy as np

import poker_env
from timing import Work

TABLE = {"stack": 200, "small_blind": 1, "big_blind": 2, "bet_sizes": (0.5, 1.0)}


def aec_loop(env) -> Work:
    rand = random.Random(0).random

    def work() -> int:
        decisions = 0
        for _ in range(10):
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                    continue
                legal = observation["action_mask"].nonzero()[0]
                env.step(int(legal[int(rand() * len(legal))]))
                decisions += 1
        return decisions

    return work


def our_aec(seats: int) -> Work:
    return aec_loop(poker_env.env(num_players=seats, **TABLE))


def pettingzoo_aec(seats: int) -> Work:
    import pettingzoo

    env = pettingzoo.make("aec", "classic/texas_holdem_no_limit-v6", num_players=seats)
    env.reset(seed=0)  # once only: a seeded reset rebuilds the RLCard game
    env.unwrapped.env.game.init_chips = [200] * seats  # it has no argument for the stack
    return aec_loop(env)


def openspiel_game(seats: int):
    import pyspiel

    settings = {
        "betting": "nolimit",
        "bettingAbstraction": "fchpa",
        "numPlayers": seats,
        "numRounds": 4,
        "blind": "2 1" if seats == 2 else "1 2" + " 0" * (seats - 2),
        "firstPlayer": "2 1 1 1" if seats == 2 else "3 1 1 1",
        "numSuits": 4,
        "numRanks": 13,
        "numHoleCards": 2,
        "numBoardCards": "0 3 1 1",
        "stack": " ".join(["200"] * seats),
    }
    return pyspiel.load_game("universal_poker", settings)


def openspiel(seats: int, count_hands: bool = False) -> Work:
    game, rand = openspiel_game(seats), random.Random(0).random

    def work() -> int:
        decisions = 0
        for _ in range(50):
            state, deck = game.new_initial_state(), list(range(52))  # cheaper than chance_outcomes()
            while (player := state.current_player()) >= -1:
                if player == -1:
                    state.apply_action(deck.pop(int(rand() * len(deck))))
                    continue
                state.observation_tensor(player)
                legal = [action for action, ok in enumerate(state.legal_actions_mask(player)) if ok]
                state.apply_action(legal[int(rand() * len(legal))])
                decisions += 1
            state.returns()
        return 50 if count_hands else decisions

    return work


def batch_step(seats: int, tables: int = 1024, threads: int = 1, **more) -> Work:
    """`step` alone: the random actions are drawn once, and replayed on the same deals."""
    batch = poker_env.BatchEnv(tables, num_players=seats, seed=1, threads=threads, **TABLE, **more)
    batch.reset()
    script = []
    for _ in range(int(np.clip(2**22 // tables, 40, 400))):
        script.append(batch.actions("random"))
        batch.step(script[-1])

    def work() -> int:
        batch.reset(seed=1)
        for actions in script:
            batch.step(actions)
        return tables * len(script)

    return work


def batch_loop(seats: int, tables: int = 1024, device: str = "cpu", threads: int = 1, **more) -> Work:
    """`step`, and drawing the random actions."""
    batch = poker_env.BatchEnv(
        tables, num_players=seats, seed=1, threads=threads, device=device, **TABLE, **more
    )
    batch.reset()

    def work() -> int:
        for _ in range(50):
            batch.step(batch.actions("random"))
        return 50 * tables

    return work


def simulate(seats: int, hands: int = 200_000, threads: int = 1, device: str = "cpu") -> Work:
    return lambda: (
        poker_env.simulate(["random"] * seats, hands, threads=threads, device=device, **TABLE).hands
    )
