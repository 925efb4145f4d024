"""Opponents with styles that a player would recognise: drawn from a seed, or scripted to exploit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_agents.bots.styled import StyledBot
from poker_engine.solver.bet_tree import ALL_IN
from poker_engine.validation import choice, seed_value, whole

_SPLITS = ("train", "test")
_MOST = 10_000


def _chances(low: Sequence[float], high: Sequence[float], share: float) -> tuple[float, ...]:
    return tuple(round(a + share * (b - a), 2) for a, b in zip(low, high, strict=True))


def _drawn(seed: int, number: int) -> StyledBot:
    """Looseness and aggression give the habits, and then one quirk bends some of them."""
    rng = np.random.default_rng([seed, number])
    loose, aggressive, strong = rng.random(3).tolist()
    plays, size = 0.3 + 0.6 * loose, round(float(rng.uniform(0.4, 1)), 2)
    shares = {
        "opens": plays * (0.2 + 0.8 * aggressive),
        "limps": plays,
        "reraises": 0.03 + 0.3 * plays * aggressive,
        "defends": 0.8 * plays,
        "jams": 0.02 + 0.06 * loose * aggressive,
        "calls_jams": 0.05 + 0.15 * loose,
    }
    habits: dict[str, Any] = {name: round(share, 3) for name, share in shares.items()} | {
        "bets": _chances((0.02, 0.1, 0.05, 0.4, 0.6), (0.45, 0.85, 0.5, 0.95, 1), aggressive),
        "raises": _chances((0, 0, 0, 0.02, 0.3), (0.08, 0.35, 0.08, 0.35, 0.9), aggressive),
        "calls": _chances((0.02, 0.7, 0.6, 1, 1), (0.3, 1, 1, 1, 1), loose),
        "calls_large": _chances((0, 0.2, 0.15, 0.8, 1), (0.08, 0.7, 0.7, 1, 1), loose),
        "preflop_size": round(float(rng.uniform(0.5, 1)), 2),
        "value_size": size,
        "bluff_size": size,
    }

    def towards(name: str, extreme: Sequence[float]) -> dict[str, Any]:
        return {name: _chances(habits[name], extreme, 0.6 + 0.4 * strong)}

    large, small = round(1.3 + strong, 2), round(0.35 - 0.15 * strong, 2)
    quirks = {
        "regular": {},
        "bluffer": towards("bets", (1, 1, 0.6, 1, 1)) | towards("raises", (0.4, 0.6, 0.1, 0.3, 0.8)),
        "straight shooter": towards("bets", (0, 0, 0, 1, 1)) | towards("raises", (0, 0, 0, 0, 1)),
        "station": towards("calls", (0.9, 1, 1, 1, 1)) | towards("calls_large", (0.6, 1, 1, 1, 1)),
        "folder": towards("calls", (0, 0, 0, 0.7, 1)) | towards("calls_large", (0, 0, 0, 0.2, 1)),
        "trapper": towards("bets", (0.4, 0.5, 0.4, 0.2, 0)) | towards("raises", (0, 0.1, 0, 0.3, 1)),
        "overbettor": {"value_size": large, "bluff_size": large},
        "small bettor": {"preflop_size": small, "value_size": small, "bluff_size": small},
        "big bluffer": {"value_size": small, "bluff_size": large},
        "small bluffer": {"value_size": large, "bluff_size": small},
    }
    quirk = list(quirks)[rng.integers(len(quirks))]
    style = f"{'loose' if loose > 0.5 else 'tight'}-{'aggressive' if aggressive > 0.5 else 'passive'}"
    return StyledBot(f"{style} {quirk} {number}", **habits | quirks[quirk])


def population(count: int, *, seed: int = 0, split: str = "train") -> list[StyledBot]:
    """Up to 10,000 opponents: loose or tight, passive or aggressive, and each with a quirk.

    The splits `"train"` and `"test"` are drawn alike, and share no member. A larger `count` adds members.

    >>> len({bot.name for split in ("train", "test") for bot in population(3, seed=1, split=split)})
    6
    """
    choice("split", split, *_SPLITS)
    count, seed = whole("count", count, 1, _MOST), seed_value(seed)
    return [_drawn(seed, 1 + _SPLITS.index(split) + len(_SPLITS) * place) for place in range(count)]


def _exploiter(name: str, opens: float, *, size: float | str = 0.66, **changes: Any) -> StyledBot:
    """But for its one idea, it plays only what it holds. Its sizes need not be on the table's menu."""
    habits: dict[str, Any] = {"reraises": 0.04, "limps": 0.15, "calls_jams": 0.05, "preflop_size": 0.75}
    habits |= {"bets": (0, 0, 0, 1, 1), "raises": (0, 0, 0, 0, 1), "value_size": size, "bluff_size": size}
    habits |= {"calls": (0, 0, 1, 1, 1), "calls_large": (0, 0, 0, 1, 1)} | changes
    sizes = sorted(each for each in {habits["preflop_size"], size} if not isinstance(each, str))
    return StyledBot(name, opens=opens, defends=habits["limps"], caution=0, bet_sizes=sizes, **habits)


def _shover(name: str, opens: float, reraises: float) -> StyledBot:
    return _exploiter(
        name, opens, size=ALL_IN, preflop_size=ALL_IN, limps=0, reraises=reraises, jams=reraises
    )


def exploiters() -> list[StyledBot]:
    """Thirteen scripted players, each of which tries one way to beat an agent: the gauntlet."""
    always = (1,) * 5
    return [
        _exploiter("steals", 1),
        _exploiter("steals with a minimum raise", 1, preflop_size=0.01, size=0.33),
        _exploiter("steals and barrels", 1, bets=always),
        _exploiter("3-bets any two", 0.25, reraises=1, preflop_size=1),
        _exploiter("3-bets and barrels", 0.5, reraises=0.4, preflop_size=1, bets=always, size=0.5),
        _exploiter("tiny bets", 0.6, limps=0.4, bets=always, size=0.1, preflop_size=0.4),
        _exploiter("huge bluffs", 0.4, limps=0.4, bets=always, size=4),
        _exploiter("huge value bets", 0.15, limps=0.25, bets=(0, 0, 0, 0, 1), size=4),
        _exploiter("raises every bet", 0.3, limps=0.5, raises=always, size=0.75),
        _exploiter("limps and stabs", 0, limps=1, bets=always, size=0.5),
        _shover("shoves any two", 1, 1),
        _shover("shoves the best 30%", 0.3, 0.15),
        _shover("shoves the best 5%", 0.05, 0.05),
    ]
