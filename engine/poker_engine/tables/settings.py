"""`TableOptions` as the record that the rules read."""

import functools
import math
from fractions import Fraction

import numpy as np

from poker_engine.compiled.known import Known
from poker_engine.rules.decks import running_sums
from poker_engine.rules.records import CHIPS, ICM, PRIZE, SETTINGS, SHAPE_OF_RULES, SHAPE_OF_TABLE, Array
from poker_engine.rules.variants import structure_of
from poker_engine.tables.options import TableOptions
from poker_engine.terms import rake_fields

_LARGEST_DENOMINATOR = 10**6  # times the largest pot this is under 2**64, which keeps the rounding exact


@functools.lru_cache(maxsize=256)
def settings_of(
    options: TableOptions, one_episode: bool = False, has_learner: bool = False, rewards: bool = False
) -> Array:
    """The bytes of one `Settings`, which are shared and must not be changed."""
    settings = np.zeros(1, SETTINGS)
    record, config = settings[0], options.config
    for name in ("small_blind", "big_blind", "ante", "big_blind_ante", "straddle"):
        record[name] = getattr(config, name)
    for name in ("num_players", "add_blind", "rebuy", "shuffle_seats", "push_fold"):
        record[name] = getattr(options, name)
    record["structure"] = structure_of(config.variant, config.first_street)[0]
    record["game"], record["session"] = options.episode == "game", options.episode == "session"
    record["one_episode"], record["has_learner"] = one_episode, has_learner
    record["max_hands"] = options.max_hands or 0
    record["stack"][: options.num_players] = options.smallest_stacks
    record["stack_spread"] = options.stack_range[1] - options.stack_range[0] if options.stack_range else 0
    starts = {name: part.start for name, part in options.layout.fields.items()}
    record["game_at"], record["tournament_at"] = starts.get("out", 0), starts.get("prizes", 0)
    record["session_at"] = starts.get("session_progress", 0)
    record["limit_at"] = starts.get("turn_card", starts.get("turns", 0))

    record["rake_share"], record["rake_cap"] = rake_fields(config)
    record["reward"] = {"icm": ICM, "prize": PRIZE}.get(options.reward or "", CHIPS) if rewards else CHIPS
    record["reward_unit"] = options.reward_unit if rewards else options.big_blind
    record["has_prizes"], record["prize_pool"] = bool(options.prizes), sum(options.prizes) or 1
    record["prizes"][: len(options.prizes)] = options.prizes
    levels = options.levels or [(config.small_blind, config.big_blind, config.ante)]
    record["has_levels"], record["level_hands"] = bool(options.levels), options.level_hands or 1
    record["levels"][: len(levels)], record["last_level"] = levels, len(levels) - 1

    record["num_sizes"] = len(options.bet_sizes)
    record["sizes_ascend"] = list(options.bet_sizes) == sorted(options.bet_sizes)
    for i, size in enumerate(options.bet_sizes):
        # As fractions, 0.29 of 100 chips is 29 and a third of 30 is 10, which floats would round down.
        whole_pots, rest = divmod(Fraction(size).limit_denominator(_LARGEST_DENOMINATOR), 1)
        record["size_whole"][i], record["size_fraction"][i] = whole_pots, math.ceil(rest * 2**64)

    if spot := options.spot:
        record["spot"] = True
        record["spot_board"][: len(spot.board)] = spot.board
        record["spot_ranges"] = [running_sums(weights) for weights in (*spot.weights, spot.first_chances)]
    return settings.view(np.uint8)


def shape_of(settings: Array) -> Known:
    """What is the same in every hand that tables with these settings deal for themselves, chips aside."""
    record = settings.view(SETTINGS)[0]
    shape, seats = [(name, int(record[name])) for name in SHAPE_OF_TABLE], int(record["num_players"])
    shape += [(name, int(record["structure"][name])) for name in SHAPE_OF_RULES]
    everyone = [] if record["game"] else [("seated", 2**seats - 1)]
    return (*shape, ("num_seats", seats), *everyone)
