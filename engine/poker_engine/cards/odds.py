"""All-in equity of hands and ranges, exact or by Monte Carlo."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from poker_engine.cards.enumeration import distinct_runouts, suit_symmetries
from poker_engine.cards.evaluator import card_set
from poker_engine.cards.ranges import ALL_HOLDINGS, parse_range
from poker_engine.cards.showdowns import (
    NUM_TOTALS,
    SHARE,
    SQUARES,
    TIES,
    WINS,
    enumerate_showdowns,
    sample_showdowns,
)
from poker_engine.cards.text import as_cards, cards_str, distinct
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.rules.sampling import WHOLE_POT
from poker_engine.validation import flag, ordered, seed_value, whole

DEFAULT_SAMPLES = 1_000_000
_QUICK_WORK = 6e9  # hands compared: a few seconds
_MOST_WORK = 1e12
_MOST_DEALS = 20_000_000


@dataclass(frozen=True, slots=True)
class Equity:
    """Results by hand. `equity` is the share of the pot; `wins` and `ties` count out of `trials`."""

    equity: list[float]
    wins: list[int]
    ties: list[int]
    trials: int
    exact: bool
    ci95: list[float]  # half-widths; zero when exact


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

    totals = np.zeros((players, NUM_TOTALS), np.int64)
    if exact or (exact is None and samples is None):
        most = _MOST_WORK if exact else _QUICK_WORK
        counted = _exact(list(ranges), shown, taken | sum(fixed), most, totals)
        if counted is not None:
            return _result(totals, counted, True)
        if exact:
            raise ValueError("these ranges are too wide to enumerate: ask for samples instead")

    counted = sample_showdowns(
        list(ranges), list(is_random), card_set(shown), taken | sum(fixed), trials, seed, totals
    )
    return _result(totals, counted, False)


def _exact(ranges: list[Array], board: list[int], used: int, most: float, totals: Array) -> int | None:
    """Fill `totals` and return the number of trials, or None if that is more work than `most`."""
    shown, missing = card_set(board), 5 - len(board)
    symmetries = suit_symmetries([*ranges, np.array([shown]), np.array([used])])
    work_per_deal = comb(52 - used.bit_count(), missing) / len(symmetries) * len(ranges)
    deals = _deals(ranges, min(most / work_per_deal, _MOST_DEALS))
    if deals is None:
        return None
    runouts, weights = distinct_runouts(used, missing, symmetries)
    return enumerate_showdowns(np.concatenate(ranges), deals, runouts | np.uint64(shown), weights, totals)


def _result(totals: Array, trials: int, exact: bool) -> Equity:
    if not trials:
        raise ValueError("these hands need the same cards, so they cannot be dealt together")
    share = totals[:, SHARE] / (trials * WHOLE_POT)
    variance = np.maximum(totals[:, SQUARES] / (trials * WHOLE_POT**2) - share**2, 0)
    ci95 = np.zeros(len(share)) if exact else 1.96 * np.sqrt(variance / trials)
    wins, ties = totals[:, WINS].tolist(), totals[:, TIES].tolist()
    return Equity(share.tolist(), wins, ties, trials, exact, ci95.tolist())
