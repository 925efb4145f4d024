"""`Node`: one point of a solved game, with each hand's range, strategy, values and equity there."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from poker_agents import notebook
from poker_agents.human import HELP_WORDS, QUIT_WORDS, parse_command
from poker_engine.cards.text import as_cards, card_str, cards_str
from poker_engine.hand.state import State, legal_actions
from poker_engine.observations.views import simulation_data
from poker_engine.rules.records import Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.solver.all_ins import win_chances
from poker_engine.solver.boards import Board, deck_of
from poker_engine.solver.game import Game
from poker_engine.solver.profile import Profile
from poker_engine.solver.showdowns import Runouts, unblocked
from poker_engine.solver.tree import Decision
from poker_engine.tables.spot import Spot
from poker_engine.terms import Action, Kind
from poker_engine.validation import ordered

#: Actions between commas, as they are typed in `poker play`, or a sequence of such words or of `Action`s.
TypedLine: TypeAlias = str | Sequence[str | Action]
Cards: TypeAlias = str | Sequence[int]


def split_line(line: TypedLine) -> list[str | Action]:
    if isinstance(line, str):  # a comma between digits is part of a number
        return [word for word in map(str.strip, re.split(r";|,(?!\d{3}\b)|(?<!\d),", line)) if word]
    words = ordered("a line", line)
    if not all(isinstance(word, str | Action) for word in words):
        raise TypeError(f"a line is text such as 'check, bet 50%', or a sequence of Actions, got {line!r}")
    return words


def typed_action(word: str | Action, state: State) -> Action:
    """The action that one word of a line means in a state."""
    if isinstance(word, Action):
        return word
    if word.lower() in (*HELP_WORDS, *QUIT_WORDS):
        raise ValueError("it is no action")
    return parse_command(word, legal_actions(state), simulation_data(state))


def action_name(action: Action, state: State) -> str:
    """An action as players say it: a street's first raise is a bet."""
    return f"bet {action.amount}" if action.kind is Kind.RAISE and not state.current_bet else str(action)


class Step(NamedTuple):
    depth: int
    decision: Decision
    choice: int  #: among the decision's actions


def follow(game: Game, line: TypedLine) -> tuple[list[Step], int, int]:
    """The steps of a line through a game's tree, and the round and the row where it ends."""
    steps: list[Step] = []
    depth = row = 0
    for number, word in enumerate(split_line(line), 1):
        betting, problem = game.rounds[depth], f"the line has {str(word)!r} as action {number}"
        if (decision := betting.decision_at.get(row)) is None:
            stopped = betting.rows[row].state.to_act >= 0
            raise ValueError(f"{problem}, after {'the depth limit' if stopped else 'the betting is over'}")
        actions = list(decision.menu.values())
        names = ", ".join(action_name(action, decision.state) for action in actions)
        try:
            action = typed_action(word, decision.state)
        except ValueError as error:
            raise ValueError(f"{problem}: {error} The tree has {names}.") from None
        if action not in actions:
            name = action_name(action, decision.state)
            raise ValueError(f"{problem}, and {name} is not in the tree: there it has {names}")
        steps.append(Step(depth, decision, actions.index(action)))
        row = decision.first_child + steps[-1].choice
        if row in betting.exit_at and betting.rows[row].state.to_act >= 0:
            depth, row = depth + 1, betting.exit_at[row]
    return steps, depth, row


def later_cards(game: Game, cards: Cards) -> list[int]:
    """Cards that can follow a game's first board."""
    later = list(as_cards("cards", cards))
    for card in later:
        if card in game.root.cards:
            raise ValueError(f"{card_str(card)} is on the board already: give only the cards that come later")
        if card not in game.deck.cards:
            raise ValueError(f"{card_str(card)} is not in this game's deck")
    return later


def _ratio(top: Array, bottom: Array) -> Array:
    """`top / bottom`, or 0 where `bottom` is 0."""
    ratio: Array = top / np.where(bottom > 0, bottom, np.inf) + 0.0  # the sum clears a minus zero
    return ratio


def equities(variant: str, board: Sequence[int], ranges: Array) -> Array:
    """`[2, holdings]`: each one's share of the pot against the other range, if the hand is checked down."""
    if VARIANTS[variant].board_sizes[-1] - len(board) == 5:
        wins = win_chances()
        facing, margins = unblocked(deck_of(variant), ranges[::-1]), ranges[::-1] @ (wins.T - wins)
    else:
        runouts = Runouts(variant, board)
        facing, margins = runouts.unblocked(ranges[::-1]), runouts.margins(ranges[::-1])
    return _ratio((facing + margins) / 2, facing).clip(0, 1)


class Node:
    """One point of a solved game. `Solution.at` makes it, and each array is worked out when first read.

    Hands are in the order of `HOLE_PAIRS`, or in Kuhn and Leduc of the deck, and those that the board blocks
    have zeros. Player 0 is the seat to act where the solved game starts. Values are in big blinds, or antes,
    and count the whole hand, as `Solution.values` does.
    """

    def __init__(self, profile: Profile, line: TypedLine = "", cards: Cards = "") -> None:
        game = profile.game
        self._steps, depth, row = follow(game, line)
        self._profile, self._later = profile, later_cards(game, cards)
        #: The board's cards, in the order that they came.
        self.board = (*game.root.cards, *self._later)
        while (shown := game.rounds[depth].board_size) < len(self.board) and depth + 1 < len(game.boards):
            if row not in game.rounds[depth].exit_at:
                break
            depth, row = depth + 1, game.rounds[depth].exit_at[row]  # the board is run out after an all-in
        if shown != len(self.board):
            raise ValueError(
                f"the line reaches a board of {shown} cards, so it needs {shown - len(game.root.cards)} in "
                f"cards=, got {len(self._later)}"
            )
        self._depth, self._row = depth, row
        self._entry = game.rounds[depth].rows[row].entry
        #: The betting here. Its cards are stand-ins.
        self.state = game.rounds[depth].rows[row].state
        self._decision = game.rounds[depth].decision_at.get(row)
        #: Who is to act, 0 or 1. It is None where the betting is over, and at a depth limit.
        self.player = None if self._decision is None else self._decision.player
        #: What that player may do, in the order of the columns of `strategy`.
        self.actions = [] if self._decision is None else list(self._decision.menu.values())
        #: The actions that led here.
        self.line = [list(decision.menu.values())[choice] for _, decision, choice in self._steps]
        #: Every chip that has been put in, this street's bets included.
        self.pot = self.state.pot

    def __repr__(self) -> str:
        names = ", ".join(action_name(action, self.state) for action in self.actions)
        turn = "nobody to act" if self.player is None else f"player {self.player} to act: {names}"
        return f"<Node: board {cards_str(self.board) or '-'}, pot {self.pot}, {turn}>"

    def _repr_html_(self) -> str:
        title = notebook.paragraph(repr(self).strip("<>"))
        if (player := self.player) is None:
            return title
        actions = {action_name(action, self.state): action.kind for action in self.actions}
        hands = self._profile.game.deck.holdings
        return title + notebook.grid(actions, hands, self.strategy, self.weights[player], self.ranges[player])

    def at(self, line: TypedLine = "", cards: Cards = "") -> "Node":
        """The node after more actions and more cards."""
        return Node(self._profile, [*self.line, *split_line(line)], [*self._later, *as_cards("cards", cards)])

    def decisions(self) -> Iterator["Node"]:
        """This decision, and each that can follow it on the same street."""
        if self._decision:
            yield self
            for action in self.actions:
                if (child := self.state.child(action)).to_act >= 0 and child.street is self.state.street:
                    yield from self.at([action]).decisions()

    def _stored(self, depth: int) -> tuple[Board, Array]:
        """The board that was solved for this one in a round, and the hand here for each hand there."""
        game = self._profile.game
        board, order = game.root.find(self._later[: game.rounds[depth].board_size - len(game.root.cards)])
        return board, game.deck.moved[order]

    def _chances(self, depth: int, decision: Decision) -> Array:
        board, hands = self._stored(depth)
        chances = np.empty((len(decision.menu), len(hands)))
        chances[:, hands] = self._profile.chances(board, decision)
        return chances

    @cached_property
    def _possible(self) -> Array:
        return self._profile.game.deck.possible(self.board)

    @cached_property
    def _reach(self) -> Array:
        """`[2, player, hand]`: the reach at the start of this round, and here."""
        reach = np.array([self._profile.game.weights * self._possible] * 2)
        for depth, decision, choice in self._steps:
            reach[int(depth == self._depth) :, decision.player] *= self._chances(depth, decision)[choice]
        return reach

    @cached_property
    def _facing(self) -> Array:
        """`[player, hand]`: the other's reach that can be dealt beside it."""
        facing: Array = unblocked(self._profile.game.deck, self._reach[1])[::-1] * self._possible
        return facing

    def _values(self, player: int, first: int, count: int) -> Array:
        """`[row, hand]`, for some rows at which the other's range is as it is here."""
        board, hands = self._stored(self._depth)
        entering, rows = self._reach[0, 1 - player][hands], slice(first, first + count)
        summed = np.empty((count, len(hands)))
        summed[:, hands] = self._profile.values(player, board, self._entry, entering, rows)
        return _ratio(summed, self._facing[player] * self.state.config.big_blind)

    @cached_property
    def reach(self) -> Array:
        """float64 `[2, 1326]`: each hand's starting weight, at most 1, times its chance of the line."""
        reach: Array = self._reach[1].copy()
        return reach

    @cached_property
    def ranges(self) -> Array:
        """`reach`, with rows that sum to 1. A player who never plays the line has zeros."""
        return _ratio(self._reach[1], self._reach[1].sum(axis=1, keepdims=True))

    @cached_property
    def weights(self) -> Array:
        """float64 `[2, 1326]`: how often each hand is held here, which also counts the other's blockers.

        Means are taken with these: `(weights * values).sum(axis=1)` at the root is `Solution.values`.
        """
        held = self._reach[1] * self._facing
        return _ratio(held, held.sum(axis=1, keepdims=True))

    @cached_property
    def strategy(self) -> Array:
        """float64 `[1326, actions]`: each action's chance. A hand outside the range checks or calls."""
        if self._decision is None:
            return np.zeros((len(self._possible), 0))
        chances = self._chances(self._depth, self._decision)
        passive = [action.kind in (Kind.CHECK, Kind.CALL) for action in self.actions]
        chances[np.argmax(passive)] += ~chances.any(axis=0)
        return np.ascontiguousarray((chances * self._possible).T)

    @cached_property
    def values(self) -> Array:
        """float64 `[2, 1326]`: what each player expects with each hand, against the other's range.

        A hand outside the solved range gets what it would win by playing as well as it can from here. One
        that no hand of the other range can be dealt beside gets 0.
        """
        return np.concatenate([self._values(player, self._row, 1) for player in (0, 1)])

    @cached_property
    def action_values(self) -> Array:
        """float64 `[1326, actions]`: the `values` of the player to act, after each action."""
        if self._decision is None:
            return np.zeros((len(self._possible), 0))
        return self._values(self._decision.player, self._decision.first_child, len(self.actions)).T.copy()

    @cached_property
    def equities(self) -> Array:
        """float64 `[2, 1326]`: each hand's share of the pot against the other's range, with no more bets."""
        return equities(self.state.config.variant, self.board, self._reach[1])

    def spot(self) -> Spot:
        """At the start of a street: the `Spot` from there on, with these ranges."""
        if len(self.board) < 3:
            raise ValueError("a Spot is a flop, turn or river of hold'em, which this game does not have")
        state, players = self.state, self._profile.game.players
        acted = any(each.street is state.street for each in state.history)
        if self._row != self._entry or state.to_act < 0 or acted:
            raise ValueError("a Spot starts at the first decision of a street, and this node is not one")
        if not (most := self._reach[1].max(axis=1, keepdims=True)).all():
            raise ValueError(f"player {most.argmin()} never plays this line, so it has no range here")
        ranges = (self._reach[1] / most)[[players.first, 1 - players.first]]
        return Spot(self.board, ranges, self.pot, min(state.stacks[seat] for seat in players.seats))
