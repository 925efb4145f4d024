"""Environments and simulation."""

import copy
import functools

import gymnasium
import numpy as np

import poker_agents
import poker_engine as pe
import poker_env
import trees
import workloads
from catalogue.common import (
    JOBS,
    TOKENS,
    Setup,
    bare_loop,
    call,
    job,
    networks,
    views,
)
from timing import Work
from workloads import TABLE, batch_loop, batch_step


def rules(seats: int = 2) -> tuple[str, Setup]:
    def work() -> int:
        return poker_env.simulate(["random"] * seats, 200_000, threads=1, **TABLE).decisions

    return "the rules alone", lambda: work


def state_loop() -> Work:
    options, rng = pe.TableOptions(**TABLE), np.random.default_rng(1)

    def work() -> int:
        state, decisions = options.new_hand(), 0
        while not pe.is_terminal(state):
            pe.observe(state)
            actions = list(pe.menu(state, TABLE["bet_sizes"]).values())
            pe.apply(state, actions[int(rng.random() * len(actions))])
            decisions += 1
        return decisions

    return work


def gym_loop(**more) -> Work:
    env = gymnasium.make("poker_env:Holdem-v0", opponents="tight", **more)
    env.reset(seed=1)

    def work() -> int:
        for _ in range(100):
            if any(env.step("Action: call" if more else 1)[2:4]):
                env.reset()
        return 100

    return work


def vector_loop(tables: int, opponents) -> Work:
    envs = gymnasium.make_vec("poker_env:Holdem-v0", tables, opponents=opponents, autoreset_mode="same-step")
    envs.reset(seed=1)
    calls = np.ones(tables, int)
    return lambda: sum(len(envs.step(calls)[1]) for _ in range(10))


def sb3_loop() -> Work:
    env = poker_env.sb3.HoldemVecEnv(256, opponents="tight", seed=1)
    env.reset()
    return lambda: len(env.step(np.ones(256, int))[1])


def text_batch() -> Work:
    batch = poker_env.BatchEnv(64, observation="text", seed=1)
    batch.reset()
    return lambda: len(batch.step(["The price is good.\nAction: call"] * 64).seat)


def rollouts(tables: int) -> Work:
    source = poker_env.Rollouts(tables, seed=1, **TOKENS, **TABLE)
    return lambda: len(source.collect(lambda _, masks: masks, steps=32).actions)


def jax_scan(tables: int) -> Work:
    import jax

    env = poker_env.jax.make(tables, **TOKENS, **TABLE)

    def advance(carry, chances):
        """A random unmasked action. JAX's generator takes longer than a step, so it draws beforehand."""
        state, step = carry
        return env.step(state, (chances * step.action_mask).argmax(axis=1)), None

    drawn = jax.random.uniform(jax.random.key(1), (200, tables, env.num_actions), minval=1, maxval=2)
    play = jax.jit(lambda start, drawn: jax.lax.scan(advance, start, drawn)[0])
    return call(lambda: jax.block_until_ready(play(env.reset(1), drawn)), 200 * tables)()


def copy_env() -> Work:
    env = poker_env.env()
    env.reset(seed=1)
    return call(lambda: copy.deepcopy(env))()


for seats in (2, 6):
    tokens, at = functools.partial(batch_step, seats, **TOKENS), f"1,024 tables of {seats}, decisions"
    job(f"BatchEnv.step, tokens, {at}", tokens, rules(seats), headline=True)
    overwriting = functools.partial(tokens, copy=False)
    job(f"BatchEnv.step, tokens, copy=False, {at}", overwriting, rules(seats), headline=True, earlier=tokens)
    job(f"BatchEnv.step, flat, {at}", functools.partial(batch_step, seats), rules(seats))
    job(f"BatchEnv with all_in_ev, {at}", functools.partial(batch_loop, seats, all_in_ev=True), rules(seats))
    aec = functools.partial(workloads.our_aec, seats)
    job(
        f"AEC loop, {seats} seats, decisions",
        aec,
        ("a batch of one", functools.partial(batch_step, seats, 1)),
        headline=True,
    )
    simulated = functools.partial(workloads.simulate, seats, 10**6 // seats)
    job(f"simulate, {seats} seats, hands", simulated, headline=seats == 2)
    job(f"Hands.expand, {seats} seats, nodes", functools.partial(trees.hands, seats, "tokens"), rules(seats))
for tables in (16, 65_536):
    job(
        f"BatchEnv.step, tokens, {tables:,} tables, decisions",
        functools.partial(batch_step, 2, tables, **TOKENS),
        rules(),
    )
for tables in (16, 1024):
    for name, setup in {"Rollouts.collect": rollouts, "JAX step under scan": jax_scan}.items():
        floor, at = bare_loop(tables), f"{name}, {tables:,} tables, decisions"
        job(at, functools.partial(setup, tables), floor, headline=tables == 1024, earlier=floor[1])
job(
    "BatchEnv.step, text, 64 tables, decisions",
    text_batch,
    ("describe", lambda: call(functools.partial(pe.describe, *views()))()),
)
job("Gymnasium env, steps", gym_loop, ("the AEC loop", lambda: workloads.our_aec(2)))
job("Gymnasium env, text, steps", lambda: gym_loop(observation="text"), ("the flat env", gym_loop))
for tables in (8, 4096):
    job(
        f"vector env, {tables:,} tables against tight, steps",
        functools.partial(vector_loop, tables, "tight"),
        bare_loop(tables),
    )
job(
    "vector env, 256 tables against a pool of 100 networks, steps",
    lambda: vector_loop(256, poker_env.Pool(networks(100))),
    ("one network", lambda: vector_loop(256, networks(1)[0])),
    headline=True,
)
job("SB3 vector env, 256 tables, steps", sb3_loop, ("Gymnasium's", lambda: vector_loop(256, "tight")))
job("State loop, decisions", state_loop)
job("State walk, nodes", trees.states)
job("copy of the AEC env", copy_env)
job("simulate, 100 hands, calls", call(lambda: poker_env.simulate(["tight", "call"], 100, seed=1)))


kinds = {
    "tournaments": {"episode": "game", "prizes": (65, 35), "add_blind": 1},
    "rake": {"rake": 0.05, "rake_cap": 6},
    "sessions": {"episode": "session"},
}
for name, options in kinds.items():
    plain = "single hands", lambda: batch_loop(6, **TOKENS)
    job(f"BatchEnv loop, {name}, decisions", functools.partial(batch_loop, 6, **TOKENS, **options), plain)
game = functools.partial(batch_step, 6, **TOKENS, episode="game")
levels = [(1, 2, 0), (2, 4, 0), (5, 10, 1)]
job("BatchEnv.step, a plain game, decisions", game, rules(6))
job(
    "BatchEnv.step, a tournament with icm, decisions",
    functools.partial(game, prizes=(65, 35), levels=levels),
    ("a plain game", game),
)
job(
    "BatchEnv loop, the last hand's tokens, decisions",
    lambda: batch_loop(6, episode="session", observation=pe.Tokens(last_hand=True)),
    ("without them", JOBS["BatchEnv loop, sessions, decisions"].setup),
)
job(
    "vector env, 256 tables against a population, steps",
    lambda: vector_loop(256, poker_env.Pool(poker_agents.population(50, seed=1))),
    ("against tight", lambda: vector_loop(256, "tight")),
)
