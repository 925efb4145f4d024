"""A heads-up round robin, and the ratings that Nash averaging gives its agents."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from inspect import signature
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from poker_agents import notebook
from poker_agents.adapter import agent_name, is_stateless
from poker_agents.loading import AgentSpec, make_agent
from poker_engine.rules.records import Array
from poker_engine.validation import PathLike, ordered, seed_or_entropy, whole
from poker_env.display.plots import check_plot_path, plotting
from poker_env.display.text import printable
from poker_env.evaluation.deals import told_apart
from poker_env.evaluation.matches import MatchResult, match
from poker_env.running.cluster import cluster
from poker_env.running.intervals import quiet_intervals, warn_caller
from poker_env.running.lineup import table_for
from poker_env.running.stopping import attaching_partial_result

_MATCH_KEYWORDS = frozenset(signature(match).parameters)
_MOST_AGENTS = 500  # which make 124,750 matches
_MOST_LABELLED = 20  # with more agents, a plot grows no larger, and its cells have no numbers
_EQUAL_CONTRAST = 0.18  # the luminance on which white text and black text read equally well


def _luminance(colours: Any) -> Any:
    """How bright each sRGB colour looks, from 0 to 1."""
    return colours[..., :3] ** 2.2 @ (0.2126, 0.7152, 0.0722)


def max_entropy_nash(payoffs: Array) -> Array:
    """The equilibrium of most entropy of a symmetric zero-sum game, given as an antisymmetric `[n, n]`.

    It is the limit of `p = softmax(payoffs @ p / temperature)` as the temperature falls to 0, which Newton's
    method follows in small steps.
    """
    scaled, identity = payoffs / (np.abs(payoffs).max() or 1), np.eye(len(payoffs))
    values = np.zeros(len(payoffs))  # what each wins against p

    def solve_for(values: Array, temperature: float) -> tuple[Array, Array]:
        """The softmax, and how far `values` is from the payoffs against it."""
        weights = np.exp((values - values.max()) / temperature)
        weights /= weights.sum()
        return weights, values - scaled @ weights

    for temperature in np.geomspace(10, 1e-9, 100).repeat(8):
        weights, errors = solve_for(values, temperature)
        slopes = scaled @ (np.diag(weights) - np.outer(weights, weights)) / temperature
        step, error = np.linalg.solve(identity - slopes, errors), np.linalg.norm(errors)
        while step.any() and np.linalg.norm(solve_for(values - step, temperature)[1]) > error + 1e-12:
            step /= 2  # a whole step may overshoot where the mixture gains a member
        values -= step
    weights[weights < 1e-6] = 0
    mixture: Array = weights / weights.sum()
    return mixture


@dataclass(frozen=True, slots=True)
class RoundRobin:
    """`bb_per_100[a][b]` is what agent a won from agent b. Styles are averaged over an agent's matches."""

    agents: list[str]  #: their names, in the order of every other list
    bb_per_100: list[list[float]]
    ci95: list[list[float]]  #: `[a][b]`: the half-width of the 95% interval, in bb/100
    vpip: list[float]  #: as in `MatchResult`, like `pfr` and `aggression`
    pfr: list[float]
    aggression: list[float]
    hands: int  #: in each match
    seed: int  #: which repeats the round robin
    warning: str | None = None  #: which matches may have too narrow an interval, and why
    failures: list[int] = field(default_factory=list)  #: each agent's, summed over its matches
    #: `[a][b]`: whether that match repeated its cards, as in `MatchResult.duplicate`
    duplicate: list[list[bool]] = field(default_factory=list)
    #: The mixture of the agents that none of them beats; of several, that of most entropy (Balduzzi and
    #: others, 2018). It is empty, as `ratings` is, until every pair has played.
    nash_weights: list[float] = field(init=False)
    #: Each agent's bb/100 against that mixture: 0 for its members, and less for the others. Unlike a mean
    #: over the opponents, it does not change when weak agents or copies are added. Under a rake, both take
    #: what a pair loses to the house as shared equally, and leave it out.
    ratings: list[float] = field(init=False)

    def __post_init__(self) -> None:
        rates = np.array(self.bb_per_100, float, ndmin=2)
        rates = (rates - rates.T) / 2
        complete = rates.size > 0 and np.isfinite(rates).all()
        weights = max_entropy_nash(rates) if complete else np.zeros(0)
        object.__setattr__(self, "nash_weights", weights.tolist())
        object.__setattr__(self, "ratings", (rates @ weights).tolist() if complete else [])

    def _repr_html_(self) -> str:
        names = told_apart(self.agents)
        columns = {"": names}
        for b, name in enumerate(names):
            rates = notebook.rates(*np.array([self.bb_per_100, self.ci95])[:, :, b])
            columns[f"against {name}"] = [*rates[:b], "", *rates[b + 1 :]]
        columns |= {"Nash rating": [f"{rating:+z,.1f}" for rating in self.ratings]} if self.ratings else {}
        caption = f"bb/100 won by each row, with 95% intervals, over {self.hands:,} hands a pair"
        return notebook.table(caption, columns) + notebook.paragraph(self.warning)

    def plot(self, path: PathLike) -> None:
        """Save the results as a heat map, in the format that the file's suffix names."""
        check_plot_path(path)
        from matplotlib.colors import SymLogNorm

        count, rates = len(self.agents), np.array(self.bb_per_100)
        side = min(count, _MOST_LABELLED)
        with plotting(path, (2 + 1.1 * side, 1.5 + 0.6 * side)) as figure:
            axes = figure.subplots()
            most = 4 * max(np.nanmax(np.abs(rates)), 100)
            cells = axes.imshow(
                rates, cmap="RdBu", norm=SymLogNorm(100, vmin=-most, vmax=most), aspect="auto"
            )
            dark = _luminance(cells.to_rgba(rates)) < _EQUAL_CONTRAST
            for row, column in np.argwhere(~np.eye(count, dtype=bool) & np.isfinite(rates) & (count == side)):
                text = f"{rates[row, column]:+.0f}\n±{self.ci95[row][column]:.0f}"
                colour = "white" if dark[row, column] else "black"
                axes.text(column, row, text, ha="center", va="center", fontsize=9, color=colour)
            names = told_apart([printable(name) for name in self.agents])
            axes.set_xticks(range(count), names, rotation=30, ha="right", rotation_mode="anchor")
            axes.set_yticks(range(count), names)
            axes.set_title(
                f"bb/100 won by each row, with 95% intervals\n{self.hands:,} hands a pair", fontsize=10
            )


def _tabulate(names: list[str], seed: int, results: dict[tuple[int, int], MatchResult]) -> RoundRobin:
    """A pair that has not played has NaN."""
    count = len(names)
    rates, intervals = np.where(np.eye(count), 0, np.full((2, 1, 1), np.nan))
    styles, matches, failures = np.zeros((3, count)), np.zeros(count), np.zeros(count, np.int64)
    duplicate = np.zeros((count, count), bool)
    for (a, b), result in results.items():
        duplicate[[a, b], [b, a]] = result.duplicate
        rates[[a, b], [b, a]], intervals[[a, b], [b, a]] = result.bb_per_100, result.ci95
        styles[:, [a, b]] += result.vpip, result.pfr, result.aggression
        matches[[a, b]] += 1
        failures[[a, b]] += result.failures
    vpip, pfr, aggression = (styles / np.maximum(matches, 1)).tolist()

    warning, labels = None, told_apart(names)
    if doubted := [pair for pair, result in results.items() if result.warning]:
        pairs = "; ".join(f"{labels[a]} against {labels[b]}" for a, b in doubted)
        warning = f"{results[doubted[0]].warning} (Doubtful: {pairs}.)"
    hands = next(iter(results.values())).hands
    return RoundRobin(
        names,
        rates.tolist(),
        intervals.tolist(),
        vpip,
        pfr,
        aggression,
        hands,
        seed,
        warning,
        failures.tolist(),
        duplicate.tolist(),
    )


def round_robin(
    agents: Sequence[AgentSpec],
    hands: int = 100_000,
    *,
    seed: int | None = None,
    ray: str | bool | None = None,
    journal: PathLike | None = None,
    **options: Any,
) -> RoundRobin:
    """A heads-up `match` between every pair of agents. Keywords go to `match`.

    Pairs of stateless agents all get the same deals. An agent that may have a memory never meets a deal that
    it, or another such agent, has played in an earlier match.

    After Ctrl-C or an error, the exception's `partial_result` has the matches that were finished, or None.
    A pair that has not finished has NaN there.
    `journal` is a folder in which each pair keeps its finished deals, so that the same call carries on from
    there. It needs a `seed`.
    """
    specs = ordered("agents", agents)
    if "games" in options:
        raise ValueError("a round robin compares bb/100 over hands, so it takes no games")
    if journal is not None and seed is None:
        raise ValueError(
            "a round robin with a journal needs a seed, so that it can carry on with the same deals"
        )
    count, seed = whole("the number of agents", len(specs), 2, _MOST_AGENTS), seed_or_entropy(seed)
    players, names = [make_agent(spec) for spec in specs], [agent_name(spec) for spec in specs]
    for player in players:  # an agent that refuses the table should not wait for the others' matches
        table_for([player, player], {name: options[name] for name in options.keys() - _MATCH_KEYWORDS})
    if journal is not None:
        Path(journal).mkdir(parents=True, exist_ok=True)
    unseen, other_seeds = seed, np.random.default_rng(seed)
    results: dict[tuple[int, int], MatchResult] = {}
    so_far = attaching_partial_result(lambda _: _tabulate(names, seed, results) if results else None)
    with so_far, cluster(ray), quiet_intervals():
        for a, b in combinations(range(count), 2):
            deals = seed
            if not (is_stateless(players[a]) and is_stateless(players[b])):
                deals, unseen = unseen, int(other_seeds.integers(2**63))
            own = None if journal is None else Path(journal) / f"{a}-{b}.jsonl"
            pair = [players[a], players[b]]
            results[a, b] = match(pair, hands, seed=deals, ray=ray, journal=own, **options)
    result = _tabulate(names, seed, results)
    warn_caller(result.warning)
    return result
