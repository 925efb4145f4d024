"""Matches, and the measures of an agent."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import poker_agents
import poker_engine as pe
import poker_env
from catalogue.common import RIVER, TREE, Caller, Setup, call, job, measure, networks, new_path
from timing import Work


def match(agents: Callable[[], list], hands: int, *files: str, **more) -> Setup:
    def setup() -> Work:
        seated = agents()

        def work() -> int:
            with tempfile.TemporaryDirectory(dir=".") as folder:
                paths = {kind: Path(folder, f"{kind}.phhs") for kind in files}
                return poker_env.match(seated, hands, seed=1, threads=1, **paths, **more).hands

        return work

    return setup


def bots() -> list:
    return ["tight", "tight"]


def pool(*members, weights=None) -> Callable[[], list]:
    return lambda: [poker_env.Pool(["tight", "call", *members], weights), "tight"]


alone, one = ("the match alone", match(bots, 200_000)), {"seed": 1, "threads": 1}
job("match, bots, 100 hands", match(bots, 100))
job(
    "match, bots, hands",
    alone[1],
    ("simulate", measure("simulate", bots(), 200_000, units=200_000, **one)),
    headline=True,
)
job("match, bots with a history, hands", match(bots, 20_000, "history"), alone, headline=True)
job(
    "simulate, bots with a history, hands",
    call(lambda: poker_env.simulate(bots(), 20_000, history=new_path("hands.phhs"), **one), 20_000),
    alone,
)
job("match, bots with a journal, hands", match(bots, 200_000, "journal"), alone)
job("match, bots with a journal and a history, hands", match(bots, 20_000, "journal", "history"), alone)
job(
    "match, a pool of bots with 1% of an act agent, hands",
    match(pool(Caller(), weights=[50, 49, 1]), 20_000),
    ("the bots alone", match(pool(), 200_000)),
    headline=True,
)
job("match, an act agent, hands", match(lambda: [Caller(), "tight"], 500), headline=True)
job("match, a network, hands", match(lambda: networks(2), 8192), headline=True)
job("match, trained, hands", match(lambda: ["trained", "tight"], 8192))
job("match, trained with AIVAT, hands", match(lambda: ["trained", "tight"], 16, aivat=True))
job("match, a search against trained, hands", match(lambda: ["trained+search", "trained"], 60))
job(
    "round_robin, 5 bots, hands",
    measure("round_robin", ["tight", "call", "fold", "maniac", "random"], 20_000, units=200_000, **one),
    alone,
)
SPIN = {"stack": 500, "prizes": (3,), "levels": [(10, 20), (25, 50), (100, 200)], "level_hands": 6}
job(
    "match, tournaments of bots, games",
    measure("match", ["tight"] * 3, games=3000, units=3000, **SPIN, **one),
)
job("adaptation, bots, hands", measure("adaptation", "tight", bots(), 2000, units=200_000, **one), alone)
job("local_best_response, trained, hands", measure("local_best_response", "trained", 16, units=16, **one))
job("exploitability, Leduc, calls", measure("exploitability", "random", variant="leduc"))
job("exploitability, trained on a river, calls", measure("exploitability", "trained", spot=RIVER, tree=TREE))
job(
    "exploitability, flop hold'em, flops",
    measure("exploitability", "tight", variant="flop", flops=34, units=34, seed=1),
)
job("push_fold_exploitability, calls", measure("push_fold_exploitability", "trained"))
job("river_exploitability, spots", measure("river_exploitability", "trained", spots=4, units=4, seed=1))
job(
    "search_gain, spots",
    measure("search_gain", "trained+search(streets=['river'])", spots=2, units=2, seed=1),
)
opened = pe.TableOptions().new_hand().child(pe.Action(pe.Kind.RAISE, 30))
job("strategy, calls", measure("strategy", "trained", opened))
job("ranges, calls", measure("ranges", "trained", opened))
spin = {"num_players": 3, "episode": "game", "stack": 500, "prizes": (100,), "add_blind": 5}
job(
    "match, tournaments, games",
    measure("match", ["tight", "maniac", "call"], games=3000, units=3000, **spin, **one),
)
job(
    "adaptation, tight against a population, hands",
    call(lambda: poker_env.adaptation("tight", poker_agents.population(20, seed=1), 2000, **one), 200_000),
    alone,
)
