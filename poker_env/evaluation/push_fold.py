"""The exact exploitability of a policy in heads-up push/fold."""

import functools
from dataclasses import dataclass, replace
from itertools import permutations
from math import comb
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents.loading import AgentSpec, agent_name
from poker_engine.cards.enumeration import HOLDINGS, distinct_runouts, rank_on_boards, suit_symmetries
from poker_engine.compiled.bits import u32
from poker_engine.compiled.jit import kernel
from poker_engine.hand.transitions import with_ranking
from poker_engine.rules.menu import MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.threads import run_split, thread_count
from poker_env.evaluation.probing import Probe, menu_actions
from poker_env.running.seating import table_for

_BLOCK = 512
_SAMPLES = 16  # choices a holding, for an agent that does not state its probabilities


@dataclass(frozen=True, slots=True)
class PushFoldResult:
    """Values are in big blinds a hand; `jam` and `call` are shares of the 1,326 starting hands."""

    agent: str
    exploitability: float  #: what a best response wins, averaged over the two seats
    jam: float
    call: float
    small_blind_value: float  #: when the agent plays itself


@kernel
def _count_wins(
    holdings: Array, boards: Array, weight: int, ranks: Array, limits: Array, wins: Array
) -> None:
    for start in range(0, len(boards), _BLOCK):
        block = boards[start : start + _BLOCK]
        rank_on_boards(holdings, block, ranks)
        # A holding that clashes with a board neither wins nor loses on it.
        for holding in range(len(holdings)):
            for i in range(len(block)):
                limits[holding, i] = ranks[holding, i] if ranks[holding, i] else u32(0xFFFFFFFF)
        for tile in range(0, len(holdings), 8):  # eight rows of `ranks` stay in the first-level cache
            for theirs in range(len(holdings)):
                limit = limits[theirs]
                for mine in range(tile, min(tile + 8, len(holdings))):
                    rank, count = ranks[mine], u32(0)
                    for i in range(len(block)):
                        count = u32(count + (rank[i] > limit[i]))
                    wins[mine, theirs] += weight * count


@functools.cache
def win_chances() -> Array:
    """`[a, b]` is the chance that holding a beats holding b outright, over every board. It takes seconds."""
    boards, weights = distinct_runouts(0, 5, suit_symmetries([]))

    def count(start: int, stop: int) -> Array:
        wins = np.zeros((len(HOLDINGS), len(HOLDINGS)), np.int64)
        ranks, limits = np.empty((2, len(HOLDINGS), _BLOCK), np.uint32)
        for weight in np.unique(weights).tolist():
            _count_wins(
                HOLDINGS, boards[start:stop][weights[start:stop] == weight], weight, ranks, limits, wins
            )
        return wins

    wins = np.sum(run_split(count, len(boards), min(thread_count(None), 8), pieces=1), axis=0)
    # Each board stood for all of its suit permutations, so the counts are averaged over those.
    lanes, order = HOLDINGS.astype("<u8").view("<u2").reshape(-1, 4), np.argsort(HOLDINGS)
    total = np.zeros_like(wins)
    for suits in permutations(range(4)):
        moved = np.ascontiguousarray(lanes[:, suits]).view("<u8").ravel()
        index = order[np.searchsorted(HOLDINGS, moved, sorter=order)]
        total += wins[np.ix_(index, index)]
    chances: Array = total * (HOLDINGS[:, None] & HOLDINGS == 0) / (24 * comb(48, 5))
    return chances


def _after(state: pe.State, action: pe.Action) -> pe.State:
    after = state.copy()
    pe.apply(after, action)
    return after


def _analyse(state: pe.State, probe: Probe) -> list[float]:
    """Exploitability, jam, call and the small blind's value, with the values in chips."""
    seat = state.to_act

    def result(finished: pe.State) -> float:
        return pe.payouts(finished)[seat] - finished.committed[seat]

    if not pe.legal_actions(state).can_raise:
        raise ValueError("push/fold needs stacks that are deep enough to raise")
    facing = _after(state, menu_actions(state, probe.menu)[probe.menu.num_actions - 1])
    showdown = _after(facing, pe.Action(pe.Kind.CALL))
    folded, stolen = (result(_after(spot, pe.Action(pe.Kind.FOLD))) for spot in (state, facing))
    win, tie, loss = (result(with_ranking(showdown, {seat: mine, 1 - seat: 1})) for mine in (2, 1, 0))
    jam, call = (1 - probe.probabilities(spot)[:, MENU_FOLD].astype(np.float64) for spot in (state, facing))

    wins = win_chances()
    chance = (HOLDINGS[:, None] & HOLDINGS == 0) / (comb(52, 2) * comb(50, 2))
    # What a call changes for the small blind, compared with a fold, weighted by the chance of the deal.
    swing = chance * (tie + wins * (win - tie) + wins.T * (loss - tie) - stolen)
    jam_gain = (stolen - folded) / len(HOLDINGS) + swing @ call
    best_small_blind = folded + np.maximum(jam_gain, 0).sum()
    worst_small_blind = folded + (stolen - folded) * jam.mean() + np.minimum(jam @ swing, 0).sum()
    return [(best_small_blind - worst_small_blind) / 2, jam.mean(), call.mean(), folded + jam @ jam_gain]


def push_fold_exploitability(agent: AgentSpec, **options: Any) -> PushFoldResult:
    """How far an agent is from equilibrium when the small blind must jam or fold, over every deal and board.

    Keywords are those of `TableOptions`; the default `stack` here is 10 big blinds. An agent without
    `action_probabilities` is asked 16 times a holding, which is exact only if it is deterministic.
    """
    defaults = {"stack": 10 * options.get("big_blind", pe.TableOptions.big_blind), "push_fold": True}
    (seated, _), table = table_for([agent, "call"], defaults | options)
    if table.stack_range or table.episode != "hand" or not table.push_fold:
        raise ValueError('exact exploitability needs push_fold, fixed stacks and episode="hand"')
    probe = Probe(seated, replace(table, check_invariants=False), _SAMPLES)
    spots = [pe.new_hand(table.config, table.smallest_stacks, button, range(52)) for button in (0, 1)]
    gap, jam, call, value = np.mean([_analyse(spot, probe) for spot in spots], axis=0).tolist()
    return PushFoldResult(agent_name(agent), gap / table.big_blind, jam, call, value / table.big_blind)
