"""All-in equity of hands and ranges, exact or by Monte Carlo."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from poker_engine.cards.enumeration import HOLDING_CARDS, HOLDINGS, distinct_runouts, suit_symmetries
from poker_engine.cards.evaluator import card_set
from poker_engine.cards.ranges import Range, range_weights
from poker_engine.cards.showdowns import (
    NUM_TOTALS,
    SHARE,
    SQUARES,
    TIES,
    TRIALS,
    WINS,
    Holdings,
    enumerate_showdowns,
    sample_showdowns,
)
from poker_engine.cards.sweep import sweep_showdowns, sweep_work
from poker_engine.cards.text import as_cards, cards_str, distinct
from poker_engine.rules.decks import WHOLE_POT
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.validation import flag, ordered, seed_value, whole

DEFAULT_SAMPLES = 1_000_000
_QUICK_WORK = 6e9  # hands compared: a few seconds
_MOST_WORK = 1e12
_MOST_DEALS = 20_000_000
#: A seed's samples depend on the order of a range's hands, which is by the higher card and then the lower.
_DRAWING_ORDER = np.lexsort(HOLDING_CARDS.T[::-1])


@dataclass(frozen=True, slots=True)
class Equity:
    """Results by hand. `equity` is the share of the pot; `wins` and `ties` count out of `trials`.

    The counts are ints, unless weighted ranges were enumerated: a deal then counts for its weight.
    """

    equity: list[float]
    wins: list[float]
    ties: list[float]
    trials: float
    exact: bool
    ci95: list[float]  # half-widths; zero when exact


def _range_of(hand: Range, taken: int) -> tuple[Holdings, bool]:
    """A hand's holdings that avoid the board and the dead cards, and whether it is any two cards."""
    weights = range_weights(hand)
    rows = _DRAWING_ORDER[weights[_DRAWING_ORDER] > 0]
    cards, left = Holdings(HOLDINGS[rows], weights[rows]).without(taken)
    if not len(cards):
        name = cards_str(HOLDING_CARDS[rows[0]]) if len(rows) == 1 else "every hand of a range"
        name = hand if isinstance(hand, str) else name
        raise ValueError(f"{name} needs a card that is on the board or dead")
    return Holdings(cards, left / left.max()), bool(weights.min() == weights.max())


def _deals(ranges: list[Holdings], most: float) -> Array | None:
    """Every way to give each player a holding, as indices into the joined ranges; None if too many."""
    deals, used, offset = np.zeros((1, 0), np.int16), np.zeros(1, np.uint64), 0
    for holdings, _ in ranges:
        if len(used) * len(holdings) > min(most, _MOST_DEALS):
            return None
        rows, picks = np.nonzero(used[:, None] & holdings == 0)
        deals = np.column_stack([deals[rows], (picks + offset).astype(np.int16)])
        used, offset = used[rows] | holdings[picks], offset + len(holdings)
    return deals


def equity(
    hands: Sequence[Range],
    board: str | Sequence[int] = "",
    dead: str | Sequence[int] = "",
    *,
    exact: bool | None = None,
    samples: int | None = None,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> Equity:
    """The all-in equity of 2 to 10 hands or ranges, which may be weighted: see `range_weights`.

    It is exact where there are few enough showdowns, and otherwise comes from a million samples.
    `exact=True` insists on enumeration; `samples` or `exact=False` asks for Monte Carlo.
    `progress` is called many times a second, with the share of the work done since its last call.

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
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function, got {progress!r}")
    ranges, any_two = map(list, zip(*(_range_of(hand, taken) for hand in hands), strict=True))
    fixed = [int(holdings[0]) for holdings, _ in ranges if len(holdings) == 1]
    if sum(fixed).bit_count() != 2 * len(fixed):
        distinct("the hands", [card for cards in fixed for card in range(52) if cards & card_set([card])])
    used = taken | sum(fixed)

    totals, job = np.zeros((players, NUM_TOTALS)), None
    if exact or (exact is None and samples is None):
        job = _exact_job(ranges, shown, used, bool(exact), totals)
        if exact and job is None:
            raise ValueError("these ranges are too wide to enumerate: ask for samples instead")
    for share in job or sample_showdowns(ranges, any_two, card_set(shown), used, trials, seed, totals):
        if progress:
            progress(share)
    return _result(totals, job is not None, job is not None and any(hands.weighted for hands in ranges))


def _exact_job(
    ranges: list[Holdings], board: list[int], used: int, insist: bool, totals: Array
) -> Iterator[float] | None:
    """The quicker way to fill `totals` exactly, or None if the problem is too large."""
    shown, missing, sizes = card_set(board), 5 - len(board), [len(hands.cards) for hands in ranges]
    cards, weights = zip(*ranges, strict=True)
    symmetries = suit_symmetries([*cards, np.array([shown]), np.array([used])], weights)
    num_boards = comb(52 - used.bit_count(), missing) / len(symmetries)
    if not insist:
        most = min(_QUICK_WORK / num_boards / len(ranges), _MOST_DEALS)
        start = _deals(ranges[:-1], most)
        if start is None or len(start) * sizes[-1] > most:
            return None

    widest = sizes.index(max(sizes))
    others = ranges[:widest] + ranges[widest + 1 :]
    deals = _deals(others, _MOST_WORK / num_boards)
    sweep = False
    if deals is not None:
        work_by_hand = len(deals) * sizes[widest] * len(ranges)
        sweep = sweep_work(sizes, len(deals)) < min(work_by_hand, _MOST_WORK / num_boards)
    if not sweep:
        deals = _deals(ranges, _MOST_WORK / num_boards / len(ranges))
    if deals is None:
        return None
    runouts, repeats = distinct_runouts(used, missing, symmetries)
    boards = runouts | np.uint64(shown)
    if sweep:
        return sweep_showdowns(ranges, widest, used, deals, boards, repeats, totals)
    return enumerate_showdowns(ranges, deals, boards, repeats, totals)


def _result(totals: Array, exact: bool, weighted: bool) -> Equity:
    trials = totals[0, TRIALS]
    if not trials:
        raise ValueError("these hands need the same cards, so they cannot be dealt together")
    share = totals[:, SHARE] / (trials * WHOLE_POT)
    variance = np.maximum(totals[:, SQUARES] / (trials * WHOLE_POT**2) - share**2, 0)
    ci95 = np.zeros(len(share)) if exact else 1.96 * np.sqrt(variance / trials)
    wins, ties, counted = totals[:, [WINS, TIES, TRIALS]].T.astype(float if weighted else np.int64).tolist()
    return Equity(share.tolist(), wins, ties, counted[0], exact, ci95.tolist())
