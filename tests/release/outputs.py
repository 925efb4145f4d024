"""What users can see of seeded play and of stored files, as plain data.

Each release ran these functions to fill its folder's `expected.json`, so what they compute must never change.
"""

import hashlib
import tomllib
from dataclasses import asdict

import gymnasium
import numpy as np

import poker_agents
import poker_engine as pe
import poker_env

SPOT = pe.Spot(board="Ks9d5c2h", ranges=("QQ+, AKs:0.5", "99, 76s, KQs"), pot=201, stack=300)
RIVER = pe.Spot(board="Kh8h3h5c2d", ranges=("QQ+, AKs:0.5, 76s", "99, 88, KQs"), pot=200, stack=300)
FLOP = pe.Spot(board="Kh8h3h", ranges=("AA, 76s", "88, KQs"), pot=200, stack=100)
TABLES = {
    "heads-up": {},
    "six with antes": {"num_players": 6, "ante": 1, "big_blind_ante": 10, "stack_range": (30, 2000)},
    "long hands": {"num_players": 3, "bet_sizes": (0.01, 0.02), "stack": 10**6},
    "game": {"num_players": 4, "episode": "game", "add_blind": 5, "max_hands": 9, "shuffle_seats": True},
    "push/fold": {"push_fold": True, "stack": 100},
    "limit": {"variant": "limit", "num_players": 6, "stack_range": (25, 300)},
    "limit game": {"variant": "limit", "num_players": 3, "episode": "game", "stack": 100, "max_hands": 9},
    "flop": {"variant": "flop"},
    "leduc": {"variant": "leduc"},
    "kuhn": {"variant": "kuhn"},
    "spot": {"spot": SPOT},
    "straddled": {"num_players": 10, "straddle": 20, "big_blind_ante": 10, "stack_range": (15, 900)},
    "longer hands": {"num_players": 3, "bet_sizes": (0.001, 0.002), "stack": 10**12},
    "rebuys": {"num_players": 3, "rebuy": True, "stack": 200},
    "session": {"num_players": 4, "episode": "session", "max_hands": 5, "shuffle_seats": True},
    "session with rebuys": {"episode": "session", "max_hands": 4, "rebuy": True},
    "leduc session": {"variant": "leduc", "episode": "session", "max_hands": 3},
    "turn": {"spot": SPOT, "bet_sizes": (1.0,)},
    "river": {"spot": RIVER},
    "flop spot": {"spot": FLOP},
    "pot or all-in": {"bet_sizes": (1.0,)},
}


class Digest:
    def __init__(self):
        self.hash = hashlib.sha256()

    def add(self, *values):
        for value in values:
            self.hash.update(np.asarray(value, np.float32).tobytes())


def some_action(masks, turn):
    """An unmasked action that depends on nothing but the mask and the turn, and is seldom the last."""
    masks = np.atleast_2d(masks)
    numbers = np.arange(masks.size).reshape(masks.shape) + 97 * turn + 1
    liking = (numbers**2 * 7919 % 1009 + 1.0) * masks
    liking[:, [0, -1]] /= 2
    return liking.argmax(axis=1)


def envs_and_bots(options, seed):
    """Digests of all that the three kinds of env show, and the results of bots, at one table."""
    batch, aec, gym = Digest(), Digest(), Digest()
    tables = poker_env.BatchEnv(16, seed=seed, **options)
    step = tables.reset()
    for turn in range(150):
        step = tables.step(some_action(step.action_mask, turn))
        batch.add(step.observation, step.action_mask, step.seat, step.rewards.round(3))
        batch.add(step.done, step.hand_done, step.truncated)

    env = poker_env.env(**options)
    for episode in range(6):
        env.reset(seed=None if episode else seed)
        for turn, agent in enumerate(env.agent_iter()):
            seen, reward, *over, _ = env.last()
            aec.add(int(agent[-1]), seen["observation"], seen["action_mask"], reward, over, env.state())
            env.step(None if any(over) else some_action(seen["action_mask"], turn)[0])

    learner = gymnasium.make("poker_env:Holdem-v0", opponents=poker_env.Pool(["tight", "random"]), **options)
    _, info = learner.reset(seed=seed)
    for turn in range(100):
        seen, reward, *over, info = learner.step(some_action(info["action_mask"], turn)[0])
        gym.add(seen, np.round(reward, 3), over)
        if any(over):
            _, info = learner.reset()

    bots = (["tight", "random", "equity", "maniac"] * 2)[: options.get("num_players", 2)]
    simulated = poker_env.simulate(bots, 300, seed=seed, **options)
    matched = poker_env.match(bots, 300, seed=seed, all_in_ev=False, **options)
    return {
        "batch": batch.hash.hexdigest()[:16],
        "aec": aec.hash.hexdigest()[:16],
        "gym": gym.hash.hexdigest()[:16],
        "simulate": [simulated.decisions, simulated.winnings, simulated.wins],
        "match": np.round([matched.bb_per_100, matched.vpip, matched.pfr, matched.aggression], 5).tolist(),
    }


def deals_and_keys(options, seed):
    """Digests of the deals, observations and info keys of a batch and an AEC env, and the results of bots."""
    batch, aec, keys = Digest(), Digest(), hashlib.sha256()
    tables = poker_env.BatchEnv(16, seed=seed, **options)
    step = tables.reset()
    for turn in range(120):
        step, hands = tables.step(some_action(step.action_mask, turn)), tables.hands()
        batch.add(step.observation, step.action_mask, step.seat, step.rewards.round(3), step.done)
        batch.add(step.hand_done, step.truncated, hands.hole_cards, hands.board)
        keys.update(hands.info_keys().astype("<u8").tobytes())

    env = poker_env.env(**options)
    for episode in range(3):
        env.reset(seed=None if episode else seed)
        for turn, _ in enumerate(env.agent_iter()):
            seen, reward, *over, _ = env.last()
            state, counters = env.hand, env.simulation_data().game_data
            aec.add(seen["observation"], seen["action_mask"], reward, over, counters.wins)
            aec.add(counters.chip_wins, counters.chip_win_amounts, counters.players)
            for seat in range(state.num_seats):
                aec.add(pe.observe(state, seat))
                keys.update(pe.info_key(state, seat).to_bytes(8, "little"))
            env.step(None if any(over) else some_action(seen["action_mask"], turn)[0])

    bots = (["random", "maniac", "call"] * 4)[: options.get("num_players", 2)]
    simulated = poker_env.simulate(bots, 300, seed=seed, **options)
    return {
        "batch": batch.hash.hexdigest()[:16],
        "aec": aec.hash.hexdigest()[:16],
        "keys": keys.hexdigest()[:16],
        "simulate": [simulated.decisions, simulated.winnings, simulated.wins],
    }


def network_inputs(options, seed):
    """Digests of the tokens and of each version of the features, which stored networks read."""
    flat, tokens = (
        poker_env.BatchEnv(16, seed=seed, observation=kind, **options) for kind in ("flat", "tokens")
    )
    step, digests = flat.reset(), {name: Digest() for name in ("tokens", "1", "2", "3")}
    tokens.reset()
    for turn in range(60):
        actions = some_action(step.action_mask, turn)
        step, seen = flat.step(actions), tokens.step(actions).observation
        digests["tokens"].add(*(seen[name] for name in sorted(seen)))
        for version in (1, 2, 3)[: 2 if options.get("variant") in ("kuhn", "leduc") else 3]:
            # In sixty-fourths, off the round values: the last bits of a logarithm differ between machines.
            digests[str(version)].add(
                np.floor(64 * poker_agents.features(step.observation, version=version) + 0.37)
            )
    return {name: digest.hash.hexdigest()[:16] for name, digest in digests.items()}


def make_network(observation_space, outputs):
    """A user's network."""
    from torch import nn

    return nn.Sequential(nn.Linear(observation_space.shape[0], 8), nn.Tanh(), nn.Linear(8, outputs))


def probabilities(path, table=None, observation="flat", network=None):
    """What a stored agent does at a few dozen decisions of a table, or else at two and at six seats."""
    agent, rows = poker_agents.make_agent(f"{network}@{path}" if network else path), []
    if table is None:
        for players in (2, 6):
            tables = poker_env.BatchEnv(32, seed=3, num_players=players)
            step = tables.reset()
            for turn in range(4 * players):
                step = tables.step(np.where(np.arange(32) % 2, 1, some_action(step.action_mask, turn)))
            rows += agent.action_probabilities(step.observation, step.action_mask).tolist()
    else:
        tables = poker_env.BatchEnv(12, seed=3, observation=observation, **TABLES[table])
        step = tables.reset()
        for turn in range(4):
            rows += agent.action_probabilities(step.observation, step.action_mask).tolist()
            step = tables.step(np.where(np.arange(12) % 2, 1, some_action(step.action_mask, turn)))
    return np.round(rows, 6).tolist()


def node(path, line, cards):
    """A stored solution's shares of each action at a decision, and both players' values there."""
    found = poker_agents.make_agent(path).at(line, cards)
    return [*found.weights[found.player] @ found.strategy, *(found.weights * found.values).sum(axis=1)]


def hands(path):
    return [
        [list(map(int, hand.finishing_stacks)), list(hand.players)] for hand in poker_env.read_hands(path)
    ]


def actions(path):
    """Each hand of a history, with its cards."""
    return [" ".join(hand["actions"]) for hand in tomllib.loads(path.read_text("utf-8")).values()]


class Caller:
    """A user's agent, which presses Ctrl-C when it has made so many `decisions`."""

    stateless = True

    def __init__(self):
        self.decisions = -1

    def act(self, player_data, simulation_data, legal_actions):
        if self.decisions == 0:
            raise KeyboardInterrupt
        self.decisions -= 1
        return pe.Action(pe.Kind.CALL if legal_actions.can_call else pe.Kind.CHECK)


def figures(result, names):
    return {name: asdict(result)[name] for name in names.split()}
