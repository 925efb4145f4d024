"""From a table's options to the game that the solver walks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from poker_agents.ranges import table_menu
from poker_engine.hand.state import State, legal_actions
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree, street_named
from poker_engine.solver.game import Game
from poker_engine.solver.tree import Menu
from poker_engine.tables.options import TableOptions
from poker_engine.terms import STREETS
from poker_engine.validation import instance

#: The options that decide which game is played. The others only say how a table runs it.
GAME_OPTIONS = (
    "variant", "spot", "push_fold", "num_players", "bet_sizes", "small_blind", "big_blind", "ante",
    "big_blind_ante", "stack_range", "stack", "rake", "rake_cap",
)  # fmt: skip
_PUSH_FOLD_STACK = 10  # big blinds


def is_small(options: TableOptions) -> bool:
    """Whether a game's whole tree can be walked: Kuhn, Leduc, flop hold'em, a spot or push/fold."""
    return bool(options.spot or options.push_fold or options.variant in ("kuhn", "leduc", "flop"))


def small_table(keywords: Mapping[str, Any], purpose: str, variants: tuple[str, ...]) -> TableOptions:
    """The options of a game that is small enough to walk: one of `variants`, a spot or push/fold."""
    options = TableOptions.from_keywords(keywords)
    if options.push_fold and "stack" not in keywords:
        options = TableOptions.from_keywords({**keywords, "stack": _PUSH_FOLD_STACK * options.big_blind})
    if not is_small(options) or (options.config.rules.fixed_limit and options.variant not in variants):
        raise ValueError(
            f"{options.variant} is too large for {purpose}: "
            f"give a spot, push_fold, or the variant {' or '.join(variants)}"
        )
    if options.stack_range or options.episode != "hand" or options.rebuy:
        raise ValueError(f'{purpose} needs fixed stacks and episode="hand"')
    options.require_zero_sum(purpose)
    return options


def with_tree(keywords: Mapping[str, Any], tree: BetTree | None) -> Mapping[str, Any]:
    """Table options with the menu that a tree needs."""
    if tree is None:
        return keywords
    instance("tree", tree, BetTree)
    if "bet_sizes" in keywords:
        raise ValueError("give a tree or bet_sizes, not both")
    if keywords.get("spot") is None:
        raise ValueError("a tree is for a spot: the other games fix their own bets")
    return {**keywords, "bet_sizes": tree.bet_sizes}


def menu_of(options: TableOptions, tree: BetTree | None) -> Menu:
    """The actions of a tree in a spot, or without a tree all that the table offers."""
    if tree is None:
        return table_menu(options)
    tree.require_bets(options.config.first_street)
    return tree.menu


def first_decision(options: TableOptions, button: int = 0) -> State:
    root = options.new_hand(button)
    if not legal_actions(root).can_raise:
        raise ValueError("push/fold needs stacks that are deep enough to raise")
    return root


def table_game(options: TableOptions, menu: Menu | None = None, button: int = 0, **settings: Any) -> Game:
    """The game at a table, with another `menu` than the table's if one is given. Settings go to `Game`."""
    weights = options.spot.weights if options.spot else None
    return Game(first_decision(options, button), weights, menu or table_menu(options), **settings)


def checked_weights(name: str, given: Any, shape: tuple[int, ...], meaning: str) -> Array:
    """A float64 array of this shape, in which nothing is negative or not finite."""
    try:
        weights = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be an array of numbers with shape {shape}: {meaning}") from None
    if weights.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {weights.shape}: {meaning}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative")
    return weights


def solvable_game(
    options: TableOptions,
    tree: BetTree | None = None,
    ranges: Any = None,
    until: Any = None,
    **settings: bool,
) -> Game:
    """The game that `solve` is asked for, if a `Solution` can hold its strategy. Settings go to `Game`."""
    rules, weights = options.config.rules, options.spot.weights if options.spot else None
    if not (options.spot or options.push_fold or rules.hole_cards == 1):
        raise ValueError(f"{options.variant} is too large to solve")
    if len(set(options.smallest_stacks)) > 1:
        raise ValueError("solving push/fold needs equal stacks: only the shorter one matters, so give that")
    if ranges is not None:
        if rules.hole_cards != 1:
            raise ValueError("ranges= is for kuhn and leduc: a spot has its own, and push/fold has none")
        weights = checked_weights(
            "ranges", ranges, (2, len(rules.deck)), "each player's weight for each card"
        )
    if until is not None:
        later = () if options.push_fold else STREETS[options.config.first_street + 1 : len(rules.board_sizes)]
        if not later:
            raise ValueError("this game has no later street with betting, so there is none to stop at")
        until = street_named("until", until, later)
    return Game(first_decision(options), weights, menu_of(options, tree), until=until, **settings)
