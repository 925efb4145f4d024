"""`leaks`: street by street, what an agent's decisions cost, and what a best response wins from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from poker_agents import notebook
from poker_agents.adapter import Adapter, agent_name, sample_rows
from poker_agents.loading import AgentSpec, seat
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.tree import live_seats
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_engine.terms import Action, Street
from poker_engine.validation import PathLike, choice, ordered, seed_or_entropy, whole
from poker_env.display.plots import plotting
from poker_env.evaluation.spots import NeverReached, measure_spots
from poker_env.evaluation.street_response import street_exploitability
from poker_env.grading.grades import Grade, Grader, NotGraded, graded_streets
from poker_env.running.jobs import stop_if_abandoned

_DEALS_OF_A_FAST_AGENT = 8  # in each seat of a spot, as the solves then take far longer than its answers


@dataclass(frozen=True, slots=True)
class Rate:
    """Big blinds in 100 hands that are dealt, whether or not they reach the street."""

    bb_per_100: float
    ci95: float  #: the half-width of its 95% interval

    def __str__(self) -> str:
        return f"{self.bb_per_100:z,.1f} ± {self.ci95:,.1f}"


@dataclass(frozen=True, slots=True)
class Leak:
    """One street."""

    cost: Rate  #: what its decisions give up against an equilibrium
    #: What a best response wins from its play of this street alone. It is None for an agent that states no
    #: strategy or never gets there against itself, and with rake or more than two seats.
    exploitability: Rate | None
    decisions: int  #: how many it was asked for the cost


@dataclass(frozen=True, eq=False)
class Leaks(Mapping[str, Leak]):
    """A `Leak` for the name of each street."""

    agent: str  #: its name
    streets: dict[str, Leak]
    spots: int  #: on each street
    seed: int  #: repeats the run

    def __getitem__(self, street: str) -> Leak:
        return self.streets[street]

    def __iter__(self) -> Iterator[str]:
        return iter(self.streets)

    def __len__(self) -> int:
        return len(self.streets)

    @property
    def cost(self) -> Rate:
        """Over all of these streets."""
        rates, widths = np.transpose([(leak.cost.bb_per_100, leak.cost.ci95) for leak in self.values()])
        return Rate(float(rates.sum()), float(np.linalg.norm(widths)))

    def columns(self) -> dict[str, list[str]]:
        """The report as text, by heading."""
        counts = [leak.decisions for leak in self.values()]
        return {
            "street": [*self, "all"],
            "cost, bb/100": [*(str(leak.cost) for leak in self.values()), str(self.cost)],
            "a best response wins, bb/100": [
                *(str(leak.exploitability or "-") for leak in self.values()),
                "",
            ],
            "decisions": [f"{count:,}" for count in (*counts, sum(counts))],
        }

    def _repr_html_(self) -> str:
        return notebook.table(f"The leaks of {self.agent}, with 95% intervals", self.columns())

    def plot(self, path: PathLike) -> None:
        """Save both measures as bars, with their intervals. It needs the extra `plot`."""
        with plotting(path, (6, 3.6)) as figure:
            axes = figure.add_subplot(title=self.agent, ylabel="bb/100, with 95% intervals")
            measures = {"its decisions cost": "cost", "a best response wins": "exploitability"}
            for number, (label, name) in enumerate(measures.items()):
                rates = [(x, rate) for x, leak in enumerate(self.values()) if (rate := getattr(leak, name))]
                if rates:
                    places, heights, widths = np.transpose([(x, r.bb_per_100, r.ci95) for x, r in rates])
                    axes.bar(places + 0.4 * number - 0.2, heights, 0.38, yerr=widths, capsize=3, label=label)
            axes.set_xticks(range(len(self)), list(self))
            axes.spines[["top", "right"]].set_visible(False)
            axes.legend(frameon=False)


def _dealt_anew(
    root: State, ranges: Array, policy: Adapter, generator: np.random.Generator
) -> dict[int, int]:
    """A holding from each player's range, by seat, such that the two share no card."""
    one, other = live_seats(root)
    while True:
        places = sample_rows(ranges[[one, other]], generator.random(2))
        if len(set(cards := policy.holdings[places].ravel().tolist())) == len(cards):
            return {one: int(places[0]), other: int(places[1])}


def _play_street(
    agent: Adapter, grader: Grader, root: State, its_seat: int, held: dict[int, int], rng: np.random.Generator
) -> list[float]:
    """The cost of each of the agent's decisions on a street, against an opponent that plays the solve."""
    state, costs = root, []
    while state.to_act >= 0 and state.street is root.street:
        stop_if_abandoned()
        prices, place = grader.prices(state, seat=its_seat), held[state.to_act]
        if state.to_act == its_seat:
            tables = Tables.holding([state], agent.options).with_cards(FIRST_ROW, agent.holdings[[place]])
            tables.seed_agents(rng.bit_generator.random_raw())
            action = Action(*agent.sample(tables, FIRST_ROW)[0][0].tolist())
            costs.append(Grade.of(tables.state(0), prices).cost(action))
        else:
            action = prices.actions[int(sample_rows(prices.chances[[place]], rng.random(1))[0])]
        state = state.child(action)
    return costs


def _street_cost(
    agent: Adapter, grader: Grader, street: Street, deals: int, measure: Callable[..., Any]
) -> tuple[Rate, int]:
    """The agent takes over from the grader's policy, in each of the two seats that are left."""
    table, asked = grader.table, list[int]()

    def chips_at(root: State, ranges: Array, rng: np.random.Generator) -> float:
        costs = [
            cost
            for held in [_dealt_anew(root, ranges, grader.policy, rng) for _ in range(deals)]
            for its_seat in held
            for cost in _play_street(agent, grader, root, its_seat, held, rng)
        ]
        asked.append(len(costs))
        return sum(costs) * table.big_blind / (deals * table.num_players)

    found = measure(grader.policy, street, chips_at)
    return Rate(found.bb_per_100, found.ci95), sum(asked)


def grading_table(measure: str, options: Mapping[str, Any]) -> TableOptions:
    table = TableOptions.from_keywords(options)
    if table.episode != "hand" or table.rebuy:
        raise ValueError(f'{measure} deals single hands, so it needs episode="hand" and no rebuy')
    if not graded_streets(table):
        raise NotGraded(f"no round of {table.variant} can be graded with rake")
    return table


def chosen_streets(grader: Grader, names: Sequence[str]) -> list[Street]:
    graded = {street.name.lower(): street for street in grader.streets}
    for name in names:
        choice("a street that can be graded at this table", name, *graded)
    return [street for name, street in graded.items() if name in names]


def leaks(
    agent: AgentSpec,
    spots: int = 200,
    *,
    seed: int | None = None,
    streets: Sequence[str] | None = None,
    deals: int | None = None,
    exploitability: bool = True,
    policy: AgentSpec = "trained",
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
    **options: Any,
) -> Leaks:
    """Where an agent gives chips away, on `spots` spots of each street with two players left.

    For the cost, `policy` plays up to the street and the agent takes over, so one `seed` gives every agent
    the same spots. In each seat of a spot it plays `deals` holdings: by default 8 if it states its strategy,
    and otherwise 1. It is asked once for each decision. The best response has the spots and the ranges of the
    agent's own play, and is left out with `exploitability=False`.

    `streets` are by default the flop, turn and river, or what else the table can grade. `progress` is given
    each share of the work as it is done. Other keywords are table options.
    """
    table, seed, spots = grading_table("leaks", options), seed_or_entropy(seed), whole("spots", spots, 2)
    seated, grader = seat(agent, table, samples=1), Grader(table, policy)
    deals = whole(
        "deals",
        (_DEALS_OF_A_FAST_AGENT if seated.states_strategy else 1) if deals is None else deals,
        1,
        10_000,
    )
    chosen = grader.streets[-3:] if streets is None else chosen_streets(grader, ordered("streets", streets))
    if not chosen:
        raise ValueError("streets is empty: name at least one")
    responds = exploitability and seated.states_strategy and table.num_players == 2 and not table.rake
    share = 1 / (spots * len(chosen) * (1 + responds))
    threads = threads if seated.stateless else seated.concurrency
    settings: dict[str, Any] = {
        "spots": spots,
        "seed": seed,
        "threads": threads,
        "progress": progress and (lambda _: progress(share)),
    }

    found = {}
    for street in chosen:
        cost, decisions = _street_cost(seated, grader, street, deals, partial(measure_spots, **settings))
        try:
            won = (
                street_exploitability(seated, street, grader.method(street), **settings) if responds else None
            )
        except NeverReached:
            won = None
        found[street.name.lower()] = Leak(cost, won and Rate(won.bb_per_100, won.ci95), decisions)
    return Leaks(agent_name(agent), found, spots, seed)
