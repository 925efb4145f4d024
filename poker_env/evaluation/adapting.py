"""`adaptation`: whether an agent wins more as a session against one opponent goes on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, agent_name
from poker_agents.loading import AgentSpec, seat_all
from poker_agents.pool import Pool
from poker_engine.memory import require_memory
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.threads import thread_count
from poker_engine.validation import PathLike, flag, ordered, seed_or_entropy, whole
from poker_env.display.plots import plotting
from poker_env.display.text import printable
from poker_env.evaluation.deals import told_apart
from poker_env.running.intervals import missing_stack, t_975, warn_caller
from poker_env.running.jobs import Progress, in_jobs, playing_jobs
from poker_env.running.lineup import Lineup, tables_at_once
from poker_env.running.stopping import attaching_partial_result

_TABLES = 512
_MOST_POINTS, _MOST_NAMED = 20, 60  # in a plot: of the curve, and of the opponents


@dataclass(frozen=True, slots=True)
class WinRate:
    bb_per_100: float
    ci95: float  #: the half-width of the 95% interval


def _win_rate(sessions: Array, weights: Array) -> WinRate:
    """From `[opponents, sessions]`. Each opponent has its own variance, so the interval is Welch's."""
    count = sessions.shape[1]
    variances = weights**2 * sessions.var(axis=1, ddof=1) / count
    freedom = (count - 1) * variances.sum() ** 2 / (variances**2).sum() if variances.any() else 1
    width = t_975(max(int(freedom + 1e-9), 1)) * variances.sum() ** 0.5
    return WinRate(100 * float(weights @ sessions.mean(axis=1)), 100 * float(width))


@dataclass(frozen=True, slots=True)
class Adaptation:
    """An agent's win rates. Intervals are over sessions, and hold for these opponents and not for all."""

    agent: str
    sessions: int  #: over all the opponents
    seed: int  #: repeats the measure
    overall: WinRate
    by_hand: list[WinRate]  #: in each hand of a session, from the first
    by_opponent: dict[str, WinRate]  #: by name, over whole sessions
    warning: str | None  #: why the intervals may be too narrow, if they may
    #: The big blinds that it won, as `[opponents, sessions, hands]`, and how much each opponent counts.
    results: Array = field(compare=False, repr=False)
    weights: Array = field(compare=False, repr=False)

    def _mean(self, first: int, last: int) -> Array:
        last = whole("the last hand", last, 1, len(self.by_hand))
        mean: Array = self.results[..., whole("the first hand", first, 1, last) - 1 : last].mean(axis=2)
        return mean

    def in_hands(self, first: int, last: int) -> WinRate:
        """The win rate from one hand of a session to another, both included. The first hand is 1."""
        return _win_rate(self._mean(first, last), self.weights)

    def gain(self, early: tuple[int, int], late: tuple[int, int]) -> WinRate:
        """How much more it wins in the `late` hands, such as (51, 100), than in the `early` ones."""
        return _win_rate(self._mean(*late) - self._mean(*early), self.weights)

    def stretches(self, most: int) -> dict[tuple[int, int], WinRate]:
        """`in_hands` for a session that is cut into at most this many equal stretches."""
        hands = range(1, len(self.by_hand) + 1)
        return {(x[0], x[-1]): self.in_hands(x[0], x[-1]) for x in in_jobs(hands, -(-len(hands) // most))}

    def plot(self, path: PathLike) -> None:
        """Save the win rates by hand and by opponent, in the format that the file's suffix names."""
        curve = self.stretches(_MOST_POINTS)
        ranked = sorted(self.by_opponent.items(), key=lambda x: x[1].bb_per_100)
        height = 0.8 + 0.16 * min(len(ranked), _MOST_NAMED)
        with plotting(path, (7, 3.4 + height)) as figure:
            parts: Any = figure.subfigures(2, height_ratios=(3.4, height))
            over, under = (part.subplots() for part in parts)
            rates, widths = np.array([(rate.bb_per_100, rate.ci95) for rate in curve.values()]).T
            middles = np.mean(list(curve), axis=1)
            over.plot(middles, rates, marker=".")
            over.fill_between(middles, rates - widths, rates + widths, alpha=0.2)
            title = f"{printable(self.agent)}: {self.sessions:,} sessions, with 95% intervals"
            over.set(title=title, xlabel="hand of the session", ylabel="bb/100")
            rates, widths = np.array([(rate.bb_per_100, rate.ci95) for _, rate in ranked]).T
            under.errorbar(rates, range(len(ranked)), xerr=widths, fmt=".")
            names = [printable(name) for name, _ in ranked] if len(ranked) <= _MOST_NAMED else []
            under.set_yticks(range(len(names)), names, fontsize=8)
            under.set(xlabel="bb/100 from each opponent", ylim=(-1, len(ranked)))
            for axes in (over, under):
                axes.grid(alpha=0.3)


def _play(seated: list[Adapter], table: TableOptions, seed: int, all_in_ev: bool, sessions: range) -> Array:
    """The first agent's big blinds, as `[sessions, hands]`. The others take turns to fill the other seats."""
    hands, numbers = table.max_hands or 0, np.array(sessions)
    tables, results = Tables(len(sessions), table), np.zeros((len(sessions), hands))
    chips = np.zeros((len(sessions), table.num_players))
    tables.seed(seed, numbers=numbers, hands=hands)
    present, places = np.unique(1 + numbers % (len(seated) - 1), return_inverse=True)
    lineup = Lineup(tables, [seated[0], *(seated[i] for i in present)], new_opponents=False)
    lineup.seating[:, 0], lineup.seating[:, 1:] = 0, 1 + places[:, None]

    def keep(rows: Array) -> None:
        results[rows, hands - 1 - tables.records["hands_left"][rows]] = chips[rows, 0] / table.big_blind
        chips[rows] = 0

    tables.listeners.append(lambda _: None)  # or bots would settle their hands unseen
    tables.start_episodes(tables.all_rows())
    lineup.run(tables.all_rows(), chips, all_in_ev=all_in_ev, after_settling=keep)
    return results


def adaptation(
    agent: AgentSpec,
    opponents: Sequence[AgentSpec] | Pool,
    sessions: int = 200,
    max_hands: int = 100,
    *,
    seed: int | None = None,
    all_in_ev: bool = True,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Adaptation:
    """Play `sessions` sessions of `max_hands` hands, each against one of the opponents in every other seat.

    The sessions are shared out equally, and rounded up so that each opponent has two or more. A `Pool` stands
    for its members, which count by their weights. The agent's memory starts afresh with each session, and no
    cards are dealt twice. The other arguments, and `partial_result`, are as in `match`.

    >>> adaptation("maniac", ["fold"], sessions=20, seed=1).overall
    WinRate(bb_per_100=75.0, ci95=0.0)
    """
    pool = opponents if isinstance(opponents, Pool) else Pool(ordered("opponents", opponents))
    specs = [spec for spec, share in zip(pool.agents, pool.weights, strict=True) if share]
    shares = np.array([share for share in pool.weights if share])
    max_hands = whole("max_hands", max_hands, 1)
    table = TableOptions.from_keywords({"episode": "session", **options, "max_hands": max_hands})
    if table.episode != "session":
        raise ValueError(f'adaptation plays episode="session", got {table.episode!r}')
    count, seed = len(specs), seed_or_entropy(seed)
    sessions = count * max(-(-whole("sessions", sessions, 1, 2**40) // count), 2)
    require_memory(32 * sessions * max_hands, f"keeping the results of {sessions * max_hands:,} hands")
    seated, played = seat_all([agent, *specs], table), list[Array]()

    def result(_: object = None) -> Adaptation | None:
        if (each := sum(map(len, played)) // count) < 2:
            return None
        won = np.concatenate(played)[: each * count].reshape(each, count, -1).swapaxes(0, 1)
        overall, names = _win_rate(won.mean(axis=2), shares), told_apart([agent_name(spec) for spec in specs])
        by_hand = [_win_rate(won[..., hand], shares) for hand in range(max_hands)]
        by_opponent = {name: _win_rate(won[[i]].mean(axis=2), np.ones(1)) for i, name in enumerate(names)}
        doubt = missing_stack(table, won.size, overall.ci95 / 100)
        return Adaptation(
            agent_name(agent), each * count, seed, overall, by_hand, by_opponent, doubt, won, shares
        )

    work = partial(_play, seated, table, seed, flag("all_in_ev", all_in_ev))
    jobs = in_jobs(range(sessions), tables_at_once(seated, _TABLES))
    with (
        attaching_partial_result(result),
        playing_jobs(work, jobs, seated, None, thread_count(threads)) as parts,
    ):
        for part in parts:
            played.append(part)
            if progress:
                progress(part.size)
    measured = result()
    assert measured is not None
    warn_caller(measured.warning)
    return measured
