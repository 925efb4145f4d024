"""From a table's options to the game that the solver walks."""

from collections.abc import Mapping
from typing import Any

from poker_agents.search.asking import table_menu
from poker_engine.hand.state import State, legal_actions
from poker_engine.solver.game import Game
from poker_engine.solver.tree import Menu
from poker_engine.tables.options import TableOptions

#: The options that decide which game is played. The others only say how a table runs it.
GAME_OPTIONS = (
    "variant", "spot", "push_fold", "num_players", "bet_sizes", "small_blind", "big_blind", "ante",
    "big_blind_ante", "stack_range", "stack",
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
    return options


def first_decision(options: TableOptions, button: int = 0) -> State:
    root = options.new_hand(button)
    if not legal_actions(root).can_raise:
        raise ValueError("push/fold needs stacks that are deep enough to raise")
    return root


def table_game(options: TableOptions, menu: Menu | None = None, button: int = 0, **settings: bool) -> Game:
    """The game at a table, with another `menu` than the table's if one is given. Settings go to `Game`."""
    weights = options.spot.weights if options.spot else None
    return Game(first_decision(options, button), weights, menu or table_menu(options), **settings)


def solvable_game(options: TableOptions, solving: bool = True) -> Game:
    """The game at a table, if a `Solution` can hold its strategy."""
    if not (options.spot or options.push_fold or options.config.rules.hole_cards == 1):
        raise ValueError(f"{options.variant} is too large to solve")
    if len(set(options.smallest_stacks)) > 1:
        raise ValueError("solving push/fold needs equal stacks: only the shorter one matters, so give that")
    game = table_game(options, solving=solving)  # a tree that is too large says so first, with its size
    if len(game.boards) > 2:
        raise ValueError("a spot to solve is on the turn or the river: its board has 4 or 5 cards")
    return game
