"""The setting `draw_tables`: many kinds of table, so that one policy learns them all."""

from dataclasses import replace

import numpy as np

from poker_agents.trained_for import TrainedFor
from poker_engine import TableOptions


def drawn_ranges(options: TableOptions) -> TrainedFor:
    """The bounds of what `drawn_table` draws."""
    low, high = (chips / options.big_blind for chips in options.stack_range or (0, 500 * options.big_blind))
    straddle = 2 * (options.num_players > 2 and not options.config.rules.fixed_limit)
    return TrainedFor((2, options.num_players), (max(low, 2), max(high, 2)), (0, 0.5), (0, 1), (0, straddle))


def drawn_table(options: TableOptions, rng: np.random.Generator) -> TableOptions:
    """A kind of table within `drawn_ranges`, where those that people play most come up most.

    docs/leagues.md gives the shares.
    """
    ranges, big_blind, most = drawn_ranges(options), options.big_blind, options.num_players
    seats = (2, 2, 2, 2, min(6, most), min(6, most), *rng.integers(2, most + 1, 2).tolist())[rng.integers(8)]
    anywhere = rng.uniform(*np.sqrt(ranges.stacks)) ** 2, np.exp(rng.uniform(*np.log(ranges.stacks)))
    depth = (100, 100, 100, 200, *anywhere, *anywhere)[rng.integers(8)]
    shortest, deepest = (round(bound * big_blind) for bound in ranges.stacks)
    stack, antes = min(max(round(depth * big_blind), shortest), deepest), rng.integers(6)
    return replace(
        options,
        num_players=seats,
        stack=stack,
        stack_range=(max(shortest, stack // 8), stack) if rng.random() < 1 / 4 else None,
        ante=max(round(rng.uniform(0.05, ranges.ante[1]) * big_blind), 1) * int(antes == 0),
        big_blind_ante=big_blind * int(antes == 1),
        straddle=int(ranges.straddle[1]) * big_blind * (seats > 2 and rng.random() < 1 / 10),
    )
