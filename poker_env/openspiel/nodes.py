"""An episode as an extensive-form game: whatever a table would draw from its seed is a chance node.

The betting, the pots and what happens between hands are all the engine's. A card that chance has not dealt
yet has a stand-in, which nothing here shows.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

import poker_engine as pe
from poker_engine.hand.recording import deal_order
from poker_engine.rules.records import HAND_OVER, Array
from poker_engine.tables.tables import FIRST_ROW, Tables

#: CFR walks the same tree in every iteration. This keeps the whole of Leduc's.
_remembered = lru_cache(maxsize=2**14)


def draws_the_button(options: pe.TableOptions) -> bool:
    """In a single hand between equal seats it is on the last seat, so that a player is a position."""
    return options.episode != "hand" or len(set(options.smallest_stacks)) > 1


def _stack_draws(options: pe.TableOptions) -> tuple[range, ...]:
    if options.stack_range is None:
        return ()
    return (range(options.stack_range[0], options.stack_range[1] + 1),) * options.num_players


def _permutation(number: int, size: int) -> tuple[int, ...]:
    """The ordering of `range(size)` that has this place among them all."""
    left, order = list(range(size)), []
    while left:
        number, place = divmod(number, len(left))
        order.append(left.pop(place))
    return tuple(order)


@dataclass(frozen=True, eq=False)
class Node:
    """A point of an episode. It never changes, so OpenSpiel's many copies of a state share it.

    Before each hand chance draws what the options leave open: the seating, the button and the stacks. Then it
    deals one card at a time, and an outcome is that card's place in the variant's deck.
    """

    options: pe.TableOptions
    players: tuple[int, ...]  #: who is in each seat
    won: tuple[int, ...]  #: each player's chips from the hands that are over
    earlier_hands: tuple["Node", ...] = ()  #: the last node of each
    to_draw: tuple[range, ...] = ()  #: the numbers still to be drawn before the hand, each with equal chances
    drawn: tuple[int, ...] = ()
    hand: pe.State | None = None  #: None until those are drawn
    cards: tuple[int, ...] = ()  #: those dealt so far, in the order of a deck
    table: Tables | None = None  #: in a game or a session, the table as this hand began
    over: bool = False

    @classmethod
    def root(cls, options: pe.TableOptions) -> Self:
        seats = options.num_players
        seatings = range(math.factorial(seats) if options.shuffle_seats else 1)
        buttons = range(0 if draws_the_button(options) else seats - 1, seats)
        to_draw = (seatings, buttons, *_stack_draws(options))
        return cls(options, tuple(range(seats)), (0,) * seats, (), to_draw)._after_a_draw()

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @cached_property
    def holders(self) -> list[int]:
        """The seat that gets each hole card, in the order of the deal."""
        assert self.hand is not None
        return [seat for seat in deal_order(self.hand) for _ in range(self.options.config.rules.hole_cards)]

    @cached_property
    def is_chance(self) -> bool:
        return self.hand is None or len(self.cards) < len(self.holders) + len(self.hand.board)

    @cached_property
    def menu(self) -> dict[int, pe.Action]:
        """The unmasked actions of the seat to act, by menu index."""
        if self.hand is None or self.is_chance:
            return {}
        return pe.menu(self.hand, self.options.bet_sizes, push_fold=self.options.push_fold)

    def hole(self, seat: int) -> list[int]:
        return sorted(card for card, holder in zip(self.cards, self.holders, strict=False) if holder == seat)

    @property
    def board(self) -> tuple[int, ...]:
        return self.cards[len(self.holders) :]

    def parts(self) -> list[range]:
        """The outcomes of the next draw. A wide range is narrowed in steps, each of at most a deck's size."""
        numbers = self.to_draw[0]
        step = -(-len(numbers) // len(self.options.config.rules.deck))
        return [numbers[start : start + step] for start in range(0, len(numbers), step)]

    def chances(self) -> list[tuple[int, float]]:
        """The outcomes of a chance node, with their probabilities."""
        if self.hand is None:
            return [(outcome, len(part) / len(self.to_draw[0])) for outcome, part in enumerate(self.parts())]
        if self.options.spot and len(self.cards) < len(self.holders):
            weights = self._weights_in_a_spot(self.options.spot)
            return [(card, share) for card, share in enumerate((weights / weights.sum()).tolist()) if share]
        deck = self.options.config.rules.deck
        share = 1 / (len(deck) - len(self.cards))
        return [(outcome, share) for outcome, card in enumerate(deck) if card not in self.cards]

    def _weights_in_a_spot(self, spot: pe.Spot) -> Array:
        """For each card, the weight of the holdings that it would begin or complete."""
        weights, pairs = spot.first_chances, pe.HOLE_PAIRS
        if len(self.cards) >= 2:
            weights = spot.left_by(1, self.cards[:2])
        if len(self.cards) % 2:
            weights = weights * (pairs == self.cards[-1]).any(axis=1)
        by_card = np.bincount(pairs.ravel(), weights.repeat(2), 52)
        by_card[list(self.cards)] = 0
        return by_card

    @_remembered
    def child(self, action: int) -> Self:
        """The node after a chance outcome or a menu action."""
        deck = self.options.config.rules.deck
        if self.hand is None:
            if 0 <= action < len(parts := self.parts()):
                return replace(self, to_draw=(parts[action], *self.to_draw[1:]))._after_a_draw()
        elif self.is_chance:
            if 0 <= action < len(deck) and deck[action] not in self.cards:
                return self._with_card(deck[action])._after_a_move()
        elif action in self.menu:
            return replace(self, hand=self.hand.child(self.menu[action]))._after_a_move()
        legal = [outcome for outcome, _ in self.chances()] if self.is_chance else list(self.menu)
        raise ValueError(f"action {action} is not legal here; the legal actions are {legal}")

    def _after_a_draw(self) -> Self:
        node = self
        while node.to_draw and len(node.to_draw[0]) == 1:
            node = replace(node, to_draw=node.to_draw[1:], drawn=(*node.drawn, node.to_draw[0][0]))
        return node if node.to_draw else node._with_a_hand()

    def _with_a_hand(self) -> Self:
        options, players, table, stacks = self.options, self.players, self.table, self.drawn
        if table is None:
            seating, button, stacks = self.drawn[0], self.drawn[1], self.drawn[2:]
            players, hand = _permutation(seating, options.num_players), options.new_hand(button)
        else:
            hand = table.state(0)
        if stacks:
            hand = pe.new_hand(hand.config, stacks, hand.button, options.config.rules.deck)
        if table is None and options.episode != "hand":
            table = Tables.holding([hand], options)
        return replace(self, players=players, drawn=(), hand=hand, table=table)

    def _with_card(self, card: int) -> Self:
        assert self.hand is not None
        cards, hand, spot = (*self.cards, card), self.hand, self.options.spot
        if spot and len(cards) == len(self.holders):
            cards += spot.board
        if len(cards) == len(self.holders) + len(hand.board):
            deck = [*cards, *(other for other in self.options.config.rules.deck if other not in cards)]
            history, hand = hand.history, pe.new_hand(hand.config, hand.starting_stacks, hand.button, deck)
            for acted in history:
                pe.apply(hand, acted.action)
        return replace(self, cards=cards, hand=hand)

    def _after_a_move(self) -> Self:
        """Once a hand is over and its cards are dealt, pay it, and go on to the next if there is one."""
        hand = self.hand
        if hand is None or hand.to_act >= 0 or self.is_chance:
            return self
        won = list(self.won)
        for player, paid, committed in zip(self.players, pe.payouts(hand), hand.committed, strict=True):
            won[player] += paid - committed
        if self.table is None:
            return replace(self, won=tuple(won), over=True)
        table = self.table.take(FIRST_ROW)
        table.finish(FIRST_ROW, [hand])
        if table.status[0] != HAND_OVER:
            return replace(self, won=tuple(won), over=True)
        table.settle(FIRST_ROW, np.zeros((1, len(won))), once=True)
        last: Node = replace(self, earlier_hands=(), table=None)
        earlier = (*self.earlier_hands, last)
        to_draw = _stack_draws(self.options) if self.options.episode == "session" else ()
        node = type(self)(self.options, self.players, tuple(won), earlier, to_draw, table=table)
        return node._after_a_draw()

    @property
    def moves_since_the_deal(self) -> int:
        """The chance outcomes and actions from this hand's first card on."""
        given = len(self.options.spot.board) if self.options.spot and self.board else 0
        return len(self.cards) - given + len(self.hand.history) if self.hand else 0

    def resampled(self, seat: int, generator: np.random.Generator) -> list[int]:
        """The outcomes that deal this hand's hole cards, with those that a seat cannot see drawn anew."""
        if self.hand is None or self.is_chance or self.over:
            raise ValueError("only a state in which a player is to act can be resampled")
        deck, seen = self.options.config.rules.deck, [*self.hole(seat), *self.board]
        unseen = generator.permutation([card for card in deck if card not in seen]).tolist()
        if self.options.spot:
            weights = self.options.spot.left_by(int(seat != self.hand.button), seen)
            unseen = generator.choice(pe.HOLE_PAIRS, p=weights / weights.sum()).tolist()
        dealt = zip(self.cards, self.holders, strict=False)
        return [deck.index(card if holder == seat else unseen.pop()) for card, holder in dealt]

    def holdings(self, seats: tuple[int, ...]) -> str:
        return "; ".join(f"seat {seat} has {pe.cards_str(self.hole(seat))}" for seat in seats if self.hand)

    @_remembered
    def view(self, seats: tuple[int, ...]) -> str:
        """This hand as all see it, with the cards of these seats. Cards that come together are sorted."""
        hand = self.hand
        if hand is None:
            return f"drawn {list(self.drawn)}, drawing from {self.to_draw[0].start} to {self.to_draw[0][-1]}"
        if hand.outcome is pe.Outcome.SHOWDOWN and not self.is_chance:
            seats = tuple(seat for seat, folded in enumerate(hand.folded) if seat in seats or not folded)
        parts = [f"seating {list(self.players)}"] if self.options.shuffle_seats else []
        if draws_the_button(self.options) or self.options.stack_range:
            parts.append(f"button {hand.button}, stacks {hand.starting_stacks}")
        parts += [self.holdings(seats)] if seats else []
        sizes, history, shown = self.options.config.rules.board_sizes, hand.history, 0
        for street in range(hand.config.first_street, hand.street + 1):
            cards, shown = sorted(self.board[shown : sizes[street]]), sizes[street]
            parts += [f"board {pe.cards_str(cards)}"] if cards else []
            parts += [str(acted.action) for acted in history if acted.street == street]
        return "; ".join(parts)
