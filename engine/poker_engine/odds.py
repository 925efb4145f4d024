"""All-in equity of hands and ranges, exact or by Monte Carlo."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from poker_engine.cards import as_cards, cards_str, distinct
from poker_engine.enumeration import distinct_runouts, rank_on_boards, suit_symmetries
from poker_engine.evaluator import card_set
from poker_engine.jit import kernel
from poker_engine.ranges import ALL_HOLDINGS, parse_range
from poker_engine.rules.bits import f32, u32, u64
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.rules.sampling import WHOLE_POT, draw_cards
from poker_engine.rules.shuffle import draw
from poker_engine.rules.strength import strength
from poker_engine.validation import flag, ordered, seed_value, whole

DEFAULT_SAMPLES = 1_000_000
_QUICK_WORK = 6e9  # hands compared: a few seconds
_MOST_WORK = 1e12
_MOST_DEALS = 20_000_000
_MOST_REDEALS = 20_000_000
_BLOCK = 256
_SHARE, _WINS, _TIES, _SQUARES = range(4)


@dataclass(frozen=True, slots=True)
class Equity:
    """Results by hand. `equity` is the share of the pot; `wins` and `ties` count out of `trials`."""

    equity: list[float]
    wins: list[int]
    ties: list[int]
    trials: int
    exact: bool
    ci95: list[float]  # half-widths; zero when exact


@kernel
def _enumerate(
    holdings: Array, deals: Array, boards: Array, weights: Array, ranks: Array, scratch: Array, totals: Array
) -> int:
    """Each inner loop runs over a block of boards, so that it vectorises."""
    best, winners, counts = scratch[0], scratch[1], scratch[2]
    trials = 0
    for start in range(0, len(boards), _BLOCK):
        block, weight = boards[start : start + _BLOCK], weights[start : start + _BLOCK]
        size = len(block)
        rank_on_boards(holdings, block, ranks)
        for deal in deals:
            for i in range(size):
                best[i], winners[i], counts[i] = 0, 0, weight[i]
            for holding in deal:
                rank = ranks[holding]
                for i in range(size):
                    tied = u32(winners[i] + (rank[i] == best[i]))
                    winners[i] = u32(1) if rank[i] > best[i] else tied
                    best[i] = max(best[i], rank[i])
                    counts[i] = counts[i] if rank[i] else u32(0)
            for player in range(len(deal)):
                rank = ranks[deal[player]]
                share = wins = tops = valid = u32(0)
                for i in range(size):
                    top = counts[i] if rank[i] == best[i] else u32(0)
                    share = u32(share + top * u32(f32(WHOLE_POT) / f32(winners[i])))
                    wins = u32(wins + (top if winners[i] == 1 else u32(0)))
                    tops, valid = u32(tops + top), u32(valid + counts[i])
                totals[player, _SHARE] += share
                totals[player, _WINS] += wins
                totals[player, _TIES] += tops - wins
                trials += valid if player == 0 else 0
    return trials


@kernel
def _sample(
    holdings: Array, ends: Array, known: Array, missing: int, samples: int, dealt: Array, totals: Array
) -> bool:
    """`known` is the board, the cards in use and the seed. An empty range is a random hand."""
    state, players = known[2], len(dealt)
    for _ in range(samples):
        # A clash starts the whole deal again: redrawing only the later hand would favour the earlier.
        used, player, redeals = known[1], 0, 0
        while player < players:
            size = ends[player + 1] - ends[player]
            pick = 0
            if size > 1:
                state, pick = draw(state, size)
            dealt[player] = holdings[ends[player] + pick] if size else u64(0)
            if used & dealt[player]:
                used, player, redeals = known[1], 0, redeals + 1
                if redeals > _MOST_REDEALS:
                    return False
            else:
                used, player = used | dealt[player], player + 1
        state, runout = draw_cards(state, used, missing)
        used |= runout
        best = u64(0)
        for player in range(players):
            cards = dealt[player]
            if not cards:
                state, cards = draw_cards(state, used, 2)
                used |= cards
            dealt[player] = strength(cards | known[0] | runout)
            best = max(best, dealt[player])
        winners = 0
        for player in range(players):
            winners += dealt[player] == best
        share = u32(WHOLE_POT) // u32(winners)
        for player in range(players):
            top = dealt[player] == best
            totals[player, _SHARE] += top * share
            totals[player, _SQUARES] += top * share * share
            totals[player, _WINS] += top & (winners == 1)
            totals[player, _TIES] += top & (winners > 1)
    return True


def _range_of(hand: Any, taken: int) -> tuple[Array, bool]:
    """A hand's holdings that avoid the board and the dead cards, and whether it is any two cards."""
    pairs: Sequence[Sequence[int]] = (
        parse_range(hand) if isinstance(hand, str) else [as_cards("a hand", hand)]
    )
    if len(pairs[0]) != 2:
        raise ValueError(f"a hand has two cards, got {len(pairs[0])}")
    holdings = [cards for pair in pairs if not (cards := card_set(pair)) & taken]
    if not holdings:
        name = hand if isinstance(hand, str) else cards_str(pairs[0])
        raise ValueError(f"{name} needs a card that is on the board or dead")
    return np.array(holdings, np.uint64), len(pairs) == len(ALL_HOLDINGS)


def _deals(ranges: list[Array], most: float) -> Array | None:
    """Every way to give each player a holding, as indices into the joined ranges; None if too many."""
    deals, used, offset = np.zeros((1, 0), np.int32), np.zeros(1, np.uint64), 0
    for holdings in ranges:
        if len(used) * len(holdings) > most:
            return None
        rows, picks = np.nonzero(used[:, None] & holdings == 0)
        deals = np.column_stack([deals[rows], (picks + offset).astype(np.int32)])
        used, offset = used[rows] | holdings[picks], offset + len(holdings)
    return deals


def equity(
    hands: Sequence[str | Sequence[int]],
    board: str | Sequence[int] = "",
    dead: str | Sequence[int] = "",
    *,
    exact: bool | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Equity:
    """The all-in equity of 2 to 10 hands or ranges.

    It is exact where that takes a few seconds at most, and otherwise comes from a million samples.
    `exact=True` insists on enumeration; `samples` or `exact=False` asks for Monte Carlo.

    >>> round(equity(["AdAc", "KhKs"]).equity[0], 4)
    0.8126
    """
    hands = ordered("hands", hands)
    players = whole("the number of hands", len(hands), 2, MAX_SEATS)
    shown, removed = as_cards("the board", board), as_cards("the dead cards", dead)
    if len(shown) not in (0, 3, 4, 5):
        raise ValueError(f"a board has 0, 3, 4 or 5 cards, got {len(shown)}")
    taken = card_set(distinct("the board and the dead cards", shown + removed))
    if 52 - len(removed) < 2 * players + 5:
        raise ValueError(f"with {len(removed)} dead cards, too few are left for {players} hands and a board")
    if exact is not None and flag("exact", exact) and samples is not None:
        raise ValueError("exact equity takes no samples: give one or the other")
    trials = DEFAULT_SAMPLES if samples is None else whole("samples", samples, 1, 10**12)
    seed = seed_value(seed)
    ranges, is_random = zip(*(_range_of(hand, taken) for hand in hands), strict=True)
    fixed = [int(holdings[0]) for holdings in ranges if len(holdings) == 1]
    distinct("the hands", [card for cards in fixed for card in range(52) if cards & card_set([card])])

    totals = np.zeros((players, 4), np.int64)
    if exact or (exact is None and samples is None):
        most = _MOST_WORK if exact else _QUICK_WORK
        counted = _exact(list(ranges), shown, taken | sum(fixed), most, totals)
        if counted is not None:
            return _result(totals, counted, True)
        if exact:
            raise ValueError("these ranges are too wide to enumerate: ask for samples instead")

    narrow = [holdings[: 0 if any_two else None] for holdings, any_two in zip(ranges, is_random, strict=True)]
    ends = np.cumsum([0, *map(len, narrow)])
    known = np.array([card_set(shown), taken, seed], np.uint64)
    dealt = np.zeros(players, np.uint64)
    possible = _sample(np.concatenate(narrow), ends, known, 5 - len(shown), trials, dealt, totals)
    return _result(totals, trials if possible else 0, False)


def _exact(ranges: list[Array], board: list[int], used: int, most: float, totals: Array) -> int | None:
    """Fill `totals` and return the number of trials, or None if that is more work than `most`."""
    shown, missing = card_set(board), 5 - len(board)
    symmetries = suit_symmetries([*ranges, np.array([shown]), np.array([used])])
    work_per_deal = comb(52 - used.bit_count(), missing) / len(symmetries) * len(ranges)
    deals = _deals(ranges, min(most / work_per_deal, _MOST_DEALS))
    if deals is None:
        return None
    runouts, weights = distinct_runouts(used, missing, symmetries)
    holdings = np.concatenate(ranges)
    ranks, scratch = np.empty((len(holdings), _BLOCK), np.uint32), np.empty((3, _BLOCK), np.uint32)
    return _enumerate(holdings, deals, runouts | np.uint64(shown), weights, ranks, scratch, totals)


def _result(totals: Array, trials: int, exact: bool) -> Equity:
    if not trials:
        raise ValueError("these hands need the same cards, so they cannot be dealt together")
    share = totals[:, _SHARE] / (trials * WHOLE_POT)
    variance = np.maximum(totals[:, _SQUARES] / (trials * WHOLE_POT**2) - share**2, 0)
    ci95 = np.zeros(len(share)) if exact else 1.96 * np.sqrt(variance / trials)
    wins, ties = totals[:, _WINS].tolist(), totals[:, _TIES].tolist()
    return Equity(share.tolist(), wins, ties, trials, exact, ci95.tolist())
