"""95% intervals of win rates, and when not to trust them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions

_SMALL_SAMPLE_T = (12.706, 4.303, 3.182, 2.776)  # Student's 97.5% point at 1 to 4 degrees of freedom
_DOUBT = "too few large pots to tell, so the interval may be too narrow: {}. Play more hands."
_FEWEST_DECISIVE_DEALS = 8
_TOLERATED = 0.01  # big blinds a hand: an interval need not allow for less than 1 bb/100


class FewLargePotsWarning(UserWarning):
    """A match was too short for its interval to be trusted. The result's `warning` has the same text.

    Either one lost stack would move a result by more than its interval's half-width, and by more than
    1 bb/100, or the variance rests on fewer than about eight deals.
    """


@contextmanager
def quiet_intervals() -> Iterator[None]:
    """For a caller that passes a result's `warning` on in its own way."""
    with warnings.catch_warnings(action="ignore", category=FewLargePotsWarning):
        yield


def warn_caller(warning: str | None) -> None:
    """Give a result's `warning` to the code that called the function that calls this."""
    if warning:
        warnings.warn(warning, FewLargePotsWarning, stacklevel=3)


def t_975(freedom: int) -> float:
    if freedom <= len(_SMALL_SAMPLE_T):
        return _SMALL_SAMPLE_T[freedom - 1]
    return 1.95996 + 2.3723 / freedom + 2.8225 / freedom**2 + 2.556 / freedom**3  # Cornish-Fisher


def ratio_half_width(totals: Array, sizes: Array) -> Array:
    """The half-width for `totals.sum(axis=0) / sizes.sum()`, such as chips a hand, over independent rows."""
    errors = totals - np.multiply.outer(sizes, totals.sum(axis=0) / sizes.sum())
    width: Array = t_975(len(sizes) - 1) * errors.std(axis=0, ddof=1) * len(sizes) ** 0.5 / sizes.sum()
    return width


def largest_loss(options: TableOptions) -> float:
    """The most that a seat can lose to one opponent in a first hand, in big blinds."""
    chips = options.stack_range[1] if options.stack_range else sorted(options.smallest_stacks)[-2]
    rules = options.config.rules
    if rules.fixed_limit:
        bets = sum(bet * cap for bet, cap in zip(rules.bets, rules.caps, strict=True))
        chips = min(chips, options.most_forced + bets * options.big_blind)
    return chips / options.big_blind


def missing_stack(options: TableOptions, hands: int, half_width: float) -> str | None:
    """A warning if one more large pot could outweigh an interval, which is in big blinds a hand."""
    one_stack = largest_loss(options) / hands
    if one_stack <= max(half_width, _TOLERATED):
        return None
    return _DOUBT.format(f"one lost stack would move a result by {100 * one_stack:,.1f} bb/100")


@kernel
def _add_powers(results: Array, sums: Array) -> None:
    """One by one, so that the size of the jobs cannot matter."""
    for agent in range(results.shape[1]):
        first, second, third, fourth = sums[0, agent], sums[1, agent], sums[2, agent], sums[3, agent]
        for result in results[:, agent]:
            square = result * result
            first, second = first + result, second + square
            third, fourth = third + square * result, fourth + square * square
        sums[0, agent], sums[1, agent], sums[2, agent], sums[3, agent] = first, second, third, fourth


class Moments:
    """The sums of the first four powers of each agent's results, over independent deals."""

    def __init__(self, agents: int) -> None:
        self.count, self._sums = 0, np.zeros((4, agents))

    def add(self, results: Array) -> None:
        _add_powers(np.ascontiguousarray(results, np.float64), self._sums)
        self.count += len(results)

    @property
    def mean(self) -> Array:
        mean: Array = self._sums[0] / (self.count or np.nan)
        return mean

    @property
    def _spread(self) -> Array:
        spread: Array = np.maximum(self._sums[1] / self.count - self.mean**2, 0)
        return spread

    @property
    def half_width(self) -> Array:
        if self.count < 2:
            return np.full(self._sums.shape[1], np.nan)
        width: Array = t_975(self.count - 1) * np.sqrt(self._spread / (self.count - 1))
        return width

    def win_rates(self) -> tuple[list[float], list[float]]:
        """Each agent's bb/100, and the half-width of its interval. What too few deals leave open is NaN."""
        return (100 * self.mean).tolist(), (100 * self.half_width).tolist()

    def decisive_deals(self) -> Array:
        """About how many deals the variance rests on: all if they are alike, 1 if one dwarfs the rest."""
        mean, (_, second, third, fourth) = self.mean, self._sums / self.count
        central = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
        varies = self._spread > 1e-6 * second  # below this, rounding is all that is left
        return np.where(varies, self.count * self._spread**2 / np.where(varies, central, 1), self.count)

    def doubt(self, hands: int, options: TableOptions) -> str | None:
        """Why the intervals may be too narrow, if they may."""
        if reason := missing_stack(options, hands, self.half_width.min()):
            return reason
        if self.decisive_deals().min() < _FEWEST_DECISIVE_DEALS:
            return _DOUBT.format("a handful of deals decide the result")
        return None
