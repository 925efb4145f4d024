"""Local best response (Lisy and Bowling, 2017): a lower bound on how exploitable a heads-up policy is."""

from collections import OrderedDict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents.loading import AgentSpec, agent_name
from poker_engine.cards.enumeration import HOLDINGS
from poker_engine.cards.evaluator import card_set
from poker_engine.compiled.bits import f32, u64
from poker_engine.compiled.jit import kernel
from poker_engine.rules.menu import MENU_FOLD
from poker_engine.rules.records import Array
from poker_engine.rules.sampling import draw_cards
from poker_engine.rules.strength import card_bit, strength, strengths
from poker_engine.tables.options import TableOptions
from poker_engine.validation import choice
from poker_env.evaluation.matches import match
from poker_env.evaluation.probing import Probe, menu_actions, nearest_menu_index
from poker_env.running.jobs import Progress
from poker_env.running.seating import table_for

STREET_NAMES = tuple(street.name.lower() for street in pe.Street)
_RUNOUTS = 200  # sampled before the turn; the turn and the river are exact
_SPOTS_KEPT = 1024
_SAMPLING_DOUBT = 0.002  # a holding that one sampled choice rules out may still be the real one


@dataclass(frozen=True, slots=True)
class LBRResult:
    """What LBR won from the agent. A best response wins at least as much."""

    agent: str
    bb_per_100: float
    ci95: float
    hands: int
    first_street: str
    seed: int


@kernel
def _tally_showdowns(
    hole: int, board: int, missing: int, holdings: Array, theirs: Array, won: Array, seen: Array
) -> None:
    """Against each holding: the pots that `hole` wins, and the runouts that they could both see."""
    state, used = u64(hole), u64(hole | board)
    for trial in range(52 if missing == 1 else _RUNOUTS if missing else 1):
        if missing == 1:
            runout = card_bit(trial)
        else:
            state, runout = draw_cards(state, used, missing)
        if runout & used:
            continue
        full = u64(board) | runout
        mine = strength(u64(hole) | full)
        strengths(holdings, full, theirs)
        for i in range(len(holdings)):
            free = holdings[i] & (used | runout) == 0
            won[i] += f32(free) * (f32(mine > theirs[i]) + f32(mine >= theirs[i])) * f32(0.5)
            seen[i] += f32(free)


class _Responder:
    """An ordinary agent, so it is given its own cards and the public data, and never its opponent's cards."""

    name = "lbr"

    def __init__(self, probe: Probe, options: TableOptions, first_street: int) -> None:
        self.probe, self.options, self.first_street = probe, options, first_street
        self._spots: OrderedDict[Any, Array] = OrderedDict()

    def _strategy(self, state: pe.State) -> Array:
        key = (state.button, *state.starting_stacks, tuple(state.board), state.history)
        if key not in self._spots:
            self._spots[key] = self.probe.probabilities(state) + (0 if self.probe.exact else _SAMPLING_DOUBT)
            if len(self._spots) > _SPOTS_KEPT:
                self._spots.popitem(last=False)
        self._spots.move_to_end(key)
        return self._spots[key]

    def _read_hand(self, me: pe.PlayerData, public: pe.SimulationData) -> tuple[pe.State, Array]:
        """The hand so far with stand-in hole cards, and each holding's chance of having played so."""
        deal = public.round_data
        board = list(deal.community_cards)
        spare = [card for card in range(52) if card not in board]
        stacks = np.add(public.game_data.chips, deal.total_bets)
        state = pe.new_hand(self.options.config, stacks, deal.dealer, spare[:4] + board + spare[4:])
        weights = (HOLDINGS & np.uint64(card_set([*board, *me.hole_cards])) == 0).astype(np.float64)
        for acted in deal.history:
            if acted.seat != me.seat:
                weights *= self._strategy(state)[:, nearest_menu_index(state, self.probe.menu, acted.action)]
            pe.apply(state, acted.action)
        return state, weights / max(weights.sum(), 1e-300)

    def act(self, me: pe.PlayerData, public: pe.SimulationData, legal: pe.LegalActions) -> pe.Action:
        deal = public.round_data
        if (
            deal.bet_round < self.first_street
            and (legal.can_call or legal.can_check)
            and not self.options.push_fold
        ):
            return pe.Action(pe.Kind.CALL if legal.can_call else pe.Kind.CHECK)
        state, weights = self._read_hand(me, public)
        won, seen = np.zeros((2, len(HOLDINGS)), np.float32)
        board, theirs = deal.community_cards, np.empty(len(HOLDINGS), np.uint32)
        _tally_showdowns(
            card_set(me.hole_cards), card_set(board), 5 - len(board), HOLDINGS, theirs, won, seen
        )
        equity = won / np.maximum(seen, 1)

        def value(action: pe.Action) -> float:
            """The result of the hand if the opponent folds or calls, and both then check it down."""
            after = state.copy()
            pe.apply(after, action)
            if action.kind is pe.Kind.FOLD:
                return -deal.total_bets[me.seat]
            folds, other = np.zeros(len(HOLDINGS)), 1 - me.seat
            if action.kind is pe.Kind.RAISE:
                folds = self._strategy(after)[:, MENU_FOLD]
                pe.apply(after, pe.Action(pe.Kind.CALL))
            stake = min(after.committed)
            return float(weights @ (folds * deal.total_bets[other] + (1 - folds) * stake * (2 * equity - 1)))

        return max(menu_actions(state, self.options).values(), key=value)


def local_best_response(
    agent: AgentSpec,
    hands: int = 10_000,
    *,
    first_street: str = "turn",
    seed: int | None = None,
    duplicate: bool = True,
    all_in_ev: bool = True,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> LBRResult:
    """Play LBR against a heads-up agent, with the table's menu. Before `first_street` it checks and calls.

    The other arguments are those of `match`.
    """
    choice("first_street", first_street, *STREET_NAMES)
    if options.get("num_players", 2) != 2 or options.get("episode", "hand") != "hand":
        raise ValueError('local best response needs two players and episode="hand"')
    (opponent, _), table = table_for([agent, "call"], options)
    table = replace(table, check_invariants=False)
    responder = _Responder(Probe(opponent, table), table, STREET_NAMES.index(first_street))
    settings: dict[str, Any] = {
        "duplicate": duplicate,
        "all_in_ev": all_in_ev,
        "ray": ray,
        "progress": progress,
    }
    result = match([responder, opponent], hands, seed=seed, **settings, **options)
    return LBRResult(
        agent_name(agent), result.bb_per_100[0], result.ci95[0], result.hands, first_street, result.seed
    )
