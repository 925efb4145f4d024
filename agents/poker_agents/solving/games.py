"""From a table's options, or from a hand, to the game that the solver walks."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from poker_agents.ranges import table_menu
from poker_engine.cards.ranges import range_weights
from poker_engine.hand.dealing import make_deck, new_hand
from poker_engine.hand.state import State, legal_actions
from poker_engine.rules.records import Array
from poker_engine.solver.bet_tree import BetTree, street_named
from poker_engine.solver.boards import deck_of
from poker_engine.solver.game import Game
from poker_engine.solver.tree import Limit, Menu, Players
from poker_engine.tables.options import TableOptions
from poker_engine.terms import STREETS, Action, Street, TableConfig
from poker_engine.validation import flag, instance, ordered

#: The options that decide which game is played. The others only say how a table runs it.
GAME_OPTIONS = (
    "variant", "spot", "push_fold", "num_players", "bet_sizes", "small_blind", "big_blind", "ante",
    "big_blind_ante", "stack_range", "stack", "rake", "rake_cap",
)  # fmt: skip
_PUSH_FOLD_STACK = 10  # big blinds
_TOO_MANY_FLOPS = (
    'there are too many flops to solve: stop before them, with until="flop", deal=False and leaf_values'
)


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
    return options


def with_tree(keywords: Mapping[str, Any], tree: BetTree | None) -> Mapping[str, Any]:
    """Table options with the menu that a tree needs."""
    if tree is None:
        return keywords
    instance("tree", tree, BetTree)
    if "bet_sizes" in keywords:
        raise ValueError("give a tree or bet_sizes, not both")
    if keywords.get("spot") is None:
        raise ValueError("a tree is for a spot or a state: the other games fix their own bets")
    return {**keywords, "bet_sizes": tree.bet_sizes}


def table_of(state: State, keywords: Mapping[str, Any], tree: BetTree | None) -> TableOptions:
    """A table that could have dealt a hand. The hand fixes all of its options but `bet_sizes`."""
    instance("state", state, State)
    if others := keywords.keys() - {"bet_sizes"}:
        raise ValueError(f"a state brings its own table, so {min(others)} does not apply")
    config, shared = state.config, {each.name for each in fields(TableOptions)}
    if tree is not None:
        keywords = {"bet_sizes": with_tree({**keywords, "spot": True}, tree)["bet_sizes"]}
    known = {each.name: getattr(config, each.name) for each in fields(TableConfig) if each.name in shared}
    if config.spot:
        known |= {"ante": 0, "big_blind_ante": 0}
    elif not config.rules.stakes:
        known |= {"num_players": state.num_seats, "stack": [max(each, 1) for each in state.starting_stacks]}
    return TableOptions(**known, **({} if config.rules.fixed_limit else keywords))


def street_start(board: Sequence[int], pot: int, stack: int, stakes: TableConfig) -> State:
    """The first decision of a flop, turn or river, as in a `Spot`. The hole cards are stand-ins."""
    half, odd = divmod(pot, 2)
    config = replace(stakes, ante=half, big_blind_ante=odd, first_street=STREETS[len(board) - 2])
    return new_hand(config, [stack + half, stack + half + odd], 0, make_deck([None, None], board, 0, 0))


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


def checked_weights(
    name: str, given: Any, shape: tuple[int, ...], meaning: str, blank_rows: bool = False
) -> Array:
    """A float64 array of this shape, with nothing negative or not finite, but for any `blank_rows` of NaN."""
    try:
        weights = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be an array of numbers with shape {shape}: {meaning}") from None
    if weights.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {weights.shape}: {meaning}")
    blank = np.isnan(weights).all(axis=-1, keepdims=True) & blank_rows
    if not (np.isfinite(weights) & (weights >= 0) | blank).all():
        raise ValueError(f"{name} must be finite and not negative" + ", or NaN in a whole row" * blank_rows)
    return weights


def depth_limit(root: State, until: Any, deal: bool, push_fold: bool = False) -> Limit | None:
    if until is None:
        return None
    if not (later := () if push_fold else STREETS[root.street + 1 : len(root.config.rules.board_sizes)]):
        raise ValueError("this game has no later street with betting, so there is none to stop at")
    return Limit(street_named("until", until, later), flag("deal", deal))


def players_ranges(state: State, ranges: Any) -> Array:
    """From a range for each seat to `[2, holdings]`: that of the seat to act, and then its opponent's."""
    seats, size = Players(state).seats, len(deck_of(state.config.variant).holdings)
    if ranges is None:
        if state.history:
            raise ValueError("after an action, a state needs ranges: poker_env.ranges gives a policy's")
        spot = state.config.spot
        return np.array(
            [spot.weights[int(seat == state.button)] if spot else np.ones(size) for seat in seats]
        )
    if len(rows := ordered("ranges", ranges)) != state.num_seats:
        raise ValueError(f"ranges must have one for each of the {state.num_seats} seats, got {len(rows)}")
    given = (range_weights(rows[seat]) if isinstance(rows[seat], str) else rows[seat] for seat in seats)
    names = (f"the range of seat {seat}" for seat in seats)
    return np.array(
        [
            checked_weights(name, row, (size,), "a weight for each hand")
            for name, row in zip(names, given, strict=True)
        ]
    )


def game_from(root: State, weights: Array | None, menu: Menu, limit: Limit | None, **settings: bool) -> Game:
    """The game from any decision with two players left. Settings go to `Game`."""
    if (
        root.config.rules.hole_cards == 1
        or root.street > Street.PREFLOP
        or (limit and limit[:2] == (Street.FLOP, False))
    ):
        return Game(root, weights, menu, limit=limit, **settings)

    def before_the_flop(state: State) -> Mapping[int, Action]:
        if state.street > Street.PREFLOP:
            raise ValueError(_TOO_MANY_FLOPS)
        return menu(state)

    if limit:
        raise ValueError(_TOO_MANY_FLOPS)
    return Game(root, weights, before_the_flop, limit=None, **settings)


def solvable_game(
    options: TableOptions, tree: BetTree | None, ranges: Any, until: Any, deal: bool, **settings: bool
) -> Game:
    """The game at a table, if a `Solution` can hold its strategy. Settings go to `Game`."""
    rules, weights = options.config.rules, options.spot.weights if options.spot else None
    if not (options.spot or options.push_fold or rules.hole_cards == 1):
        raise ValueError(f"{options.variant} is too large to solve")
    if len(set(options.smallest_stacks)) > 1:
        raise ValueError("solving push/fold needs equal stacks: only the shorter one matters, so give that")
    if ranges is not None:
        if rules.hole_cards != 1:
            raise ValueError(
                "ranges= is for a state, kuhn and leduc: a spot has its own, and push/fold has none"
            )
        weights = checked_weights(
            "ranges", ranges, (2, len(rules.deck)), "each player's weight for each card"
        )
    root = first_decision(options)
    limit = depth_limit(root, until, deal, options.push_fold)
    return Game(root, weights, menu_of(options, tree), limit=limit, **settings)
