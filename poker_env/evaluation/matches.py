"""`match`: win rates with honest intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from poker_agents.loading import AgentSpec, agent_name
from poker_agents.protocol import Agent
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.validation import flag, whole
from poker_env.evaluation import style
from poker_env.running.dealer import Dealer, acts_in_batches
from poker_env.running.jobs import Progress, run_jobs, set_table
from poker_env.running.tables import Tables, seed_or_entropy

_HANDS_OF_GAMES = 200  # with episode="game" and no max_hands, one deal is a run of this many hands
_SMALL_SAMPLE_T = (12.706, 4.303, 3.182, 2.776)  # Student's 97.5% point at 1 to 4 degrees of freedom


@dataclass(frozen=True, slots=True)
class MatchResult:
    """Each list has one value an agent, in the order that they were given."""

    agents: list[str]
    bb_per_100: list[float]
    ci95: list[float]  #: the half-width of the 95% interval
    vpip: list[float]  #: the share of hands in which it called or raised before the flop
    pfr: list[float]  #: the share of hands in which it raised before the flop
    aggression: list[float]  #: after the flop, bets and raises as a share of bets, raises, calls and folds
    hands: int
    deals: int  #: the independent samples that the intervals are computed over
    seed: int


@dataclass
class _Match:
    agents: list[Agent]
    options: TableOptions
    seed: int
    rotations: int
    hands_a_deal: int
    all_in_ev: bool

    @property
    def batched(self) -> bool:
        return all(map(acts_in_batches, self.agents))

    def __call__(self, deals: range) -> tuple[Array, Array]:
        """Play these deals to the end. Returns big blinds a hand as `[deals, agents]`, and style counts."""
        players = self.options.num_players
        deal, rotation = np.divmod(np.arange(len(deals) * self.rotations), self.rotations)
        tables = Tables(len(deal), self.options)
        if self.options.episode == "game":
            tables.seed(self.seed, numbers=deals.start + deal, luck_streams=rotation)
        else:
            tables.seed(self.seed, numbers=0, first_hands=deals.start + deal, luck_streams=rotation)
        dealer = Dealer(tables, self.agents)
        dealer.seating[:] = (np.arange(players) + rotation[:, None]) % players

        chips, counts = np.zeros((len(deal), players)), np.zeros((players, style.NUM_COUNTS), np.int64)
        # An agent that is asked one decision at a time may have a memory, so it gets one hand at a time too.
        for rows in [tables.all_rows()] if self.batched else tables.all_rows()[:, None]:
            for _ in range(self.hands_a_deal):
                tables.deal(rows)
                dealer.run(rows)
                agent_in_seat = dealer.seating[rows[:, None], tables.players[rows]]
                chips[rows[:, None], agent_in_seat] += tables.results(rows, self.all_in_ev)
                np.add.at(counts, agent_in_seat, style.count_style(tables, rows))
        by_deal = chips.reshape(len(deals), self.rotations, players).mean(axis=1)
        return by_deal / (self.hands_a_deal * self.options.big_blind), counts


def _t_975(freedom: int) -> float:
    if freedom <= len(_SMALL_SAMPLE_T):
        return _SMALL_SAMPLE_T[freedom - 1]
    return 1.95996 + 2.3723 / freedom + 2.8225 / freedom**2 + 2.556 / freedom**3  # Cornish-Fisher


def match(
    agents: Sequence[AgentSpec],
    hands: int = 100_000,
    *,
    seed: int | None = None,
    duplicate: bool = True,
    all_in_ev: bool = True,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> MatchResult:
    """Measure 2 to 10 agents at one table, over `hands` hands rounded up to whole deals (two at least).

    With `duplicate`, each deal is played once for each rotation of the agents round the seats. With
    `all_in_ev`, an all-in is paid its expected value. Both narrow the intervals, and neither adds bias.
    `ray` is a cluster's address, or True for a local one. Other keywords are those of `TableOptions`.

    >>> match(["maniac", "fold"], hands=1000, seed=1).bb_per_100
    [75.0, -75.0]
    """
    seated, table = set_table(agents, options)
    hands, seed, players = whole("hands", hands, 1, 2**62), seed_or_entropy(seed), table.num_players
    rotations = players if flag("duplicate", duplicate) else 1
    hands_a_deal = table.max_hands or _HANDS_OF_GAMES if table.episode == "game" else 1
    run = _Match(seated, table, seed, rotations, hands_a_deal, flag("all_in_ev", all_in_ev))

    deals = max(-(-hands // (rotations * hands_a_deal)), 2)
    size = max((4096 if run.batched else 64) // rotations, 1)
    jobs = (range(first, min(first + size, deals)) for first in range(0, deals, size))
    total, squares = np.zeros(players), np.zeros(players)
    counts = np.zeros((players, style.NUM_COUNTS), np.int64)
    for results, styles in run_jobs(run, jobs, ray):
        total, squares, counts = (
            total + results.sum(axis=0),
            squares + (results**2).sum(axis=0),
            counts + styles,
        )
        if progress:
            progress(len(results) * rotations * hands_a_deal)

    mean = total / deals
    variance = np.maximum(squares / deals - mean**2, 0) * deals / (deals - 1)

    def share(part: int, whole: int) -> list[float]:
        shares: list[float] = (counts[:, part] / np.maximum(counts[:, whole], 1)).tolist()
        return shares

    return MatchResult(
        agents=list(map(agent_name, agents)),
        bb_per_100=(100 * mean).tolist(),
        ci95=(100 * _t_975(deals - 1) * np.sqrt(variance / deals)).tolist(),
        vpip=share(style.PLAYED, style.DEALT_IN),
        pfr=share(style.RAISED_PREFLOP, style.DEALT_IN),
        aggression=share(style.POSTFLOP_RAISES, style.POSTFLOP_CHOICES),
        hands=deals * rotations * hands_a_deal,
        deals=deals,
        seed=seed,
    )
