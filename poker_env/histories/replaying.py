"""Playing written hands through the engine. Nothing is repaired: what does not fit is reported."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import poker_engine as pe
from poker_engine.cards.text import ALL_CARDS, distinct
from poker_engine.hand.transitions import play, turn, with_ranking
from poker_engine.rules.records import cards_shown
from poker_env.histories.documents import Document, read_documents
from poker_env.histories.fields import Amount, Cards, Move, Written, read_fields
from poker_env.running.tables import PathLike

_FOLD, _CHECK, _CALL = (pe.Action(kind) for kind in (pe.Kind.FOLD, pe.Kind.CHECK, pe.Kind.CALL))


@dataclass
class ReplayedHand:
    """One hand of a file. Exactly one of `finishing_stacks`, `incomplete` and `error` is set.

    Lists are in the file's player order, and amounts are in the file's units.
    """

    name: str
    finishing_stacks: list[Amount] | None = None
    incomplete: str | None = None  #: why the file does not settle the result
    error: str | None = None  #: the action and the cause
    net: list[Amount] | None = None  #: what each player won or lost, even where the stacks are unknown
    recorded_stacks: list[Amount] | None = None  #: the file's own `finishing_stacks`
    players: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  #: house-rule differences that were accepted
    #: The hand as far as it could be played. Unknown cards have stand-ins, and unknown stacks are huge.
    state: pe.State | None = None
    known_cards: frozenset[int] = frozenset()
    unknown_stacks: list[int] = field(default_factory=list)  #: the seats whose stacks the file does not give
    board_size: int = 0  #: how many board cards the file deals
    scale: int = 1  #: the state's chips to one of the file's units

    def amount(self, chips: int) -> Amount:
        """Chips of `state` in the file's units."""
        return chips if self.scale == 1 else Decimal(chips).scaleb(1 - len(str(self.scale)))


def _merge(seat: int, known: list[int], cards: Cards) -> list[int]:
    """The cards that are news about a player who is known to hold `known`."""
    if len(cards) != 2:
        raise ValueError(f"a player has two cards, got {len(cards)}")
    given = [card for card in cards if card is not None]
    if not known:
        return given
    new = [card for card in distinct("the hand", given) if card not in known]
    if len(known) + len(new) > 2:
        raise ValueError(f"p{seat + 1} already holds {pe.cards_str(known)}")
    return new


def _deck(written: Written) -> tuple[list[int], frozenset[int]]:
    """A deck that deals the file's cards, with spare cards where it gives none; and the known cards."""
    holes: list[list[int]] = [[] for _ in written.stacks]
    board: list[int | None] = []
    known: set[int] = set()
    for move in written.moves:
        if not (move.cards or move.verb == "dh"):
            continue
        try:
            if move.verb == "db":
                board += move.cards
                new = [card for card in move.cards if card is not None]
            else:
                new = _merge(move.seat, holes[move.seat], move.cards)
                holes[move.seat] += new
            for card in new:
                if card in known:
                    raise ValueError(f"duplicate card {pe.card_str(card)} in this hand")
                known.add(card)
        except ValueError as error:
            raise move.fault(error) from None
    spare = sorted(ALL_CARDS - known, reverse=True)
    places = [card for hole in holes for card in [*hole, None, None][:2]] + [*board, *[None] * 5][:5]
    dealt = [spare.pop() if card is None else card for card in places]
    return [*dealt, *ALL_CARDS.difference(dealt)], frozenset(known)


class _Replay:
    def __init__(self, written: Written, hand: ReplayedHand) -> None:
        self.written, self.hand = written, hand
        deck, hand.known_cards = _deck(written)
        stacks = written.stacks
        self.state = hand.state = pe.new_hand(
            written.config, stacks, len(stacks) - 1, deck, posts=written.posts
        )
        self.undealt = list(range(len(stacks)))
        self.mucked: list[int] = []
        self.shown: set[int] = set()
        self.hidden: set[int] = set()  # stayed in without showing

    def follow(self, move: Move) -> None:
        if move.verb == "dh":
            if move.seat not in self.undealt:
                raise ValueError(f"{move.player} has already been dealt in")
            self.undealt.remove(move.seat)
        elif self.undealt:
            raise ValueError(f"p{self.undealt[0] + 1} has not been dealt cards")
        elif move.verb == "db":
            self._deal_board(move)
        elif move.verb in ("sm", "muck"):
            self._show(move)
        else:
            self._act(move)

    def _deal_board(self, move: Move) -> None:
        state, size = self.state, self.hand.board_size
        if size == cards_shown(state.street):
            raise ValueError(f"it is p{state.to_act + 1}'s turn" if state.to_act >= 0 else "the hand is over")
        if len(move.cards) != (1 if size else 3):
            raise ValueError(
                f"this street has {'one card' if size else 'three cards'}, got {len(move.cards)}"
            )
        self.hand.board_size += len(move.cards)

    def _show(self, move: Move) -> None:
        if self.state.to_act >= 0:
            raise ValueError(f"the betting is not over: it is p{self.state.to_act + 1}'s turn")
        if move.verb == "sm":
            (self.hidden if None in move.cards else self.shown).add(move.seat)
        elif move.seat not in self.mucked:
            self.mucked.append(move.seat)

    def _act(self, move: Move) -> None:
        state, (to_act, street, cost, low, high) = self.state, turn(self.state)
        if to_act < 0:
            if not self._is_idle_check(move):
                raise ValueError(f"{move.player} acted, but the betting is over")
            self.hand.notes.append(
                f"{move.player} checks with nobody left to bet against; these rules give no such turn"
            )
        elif self.hand.board_size != cards_shown(street):
            raise ValueError(f"{move.player} acted, but the {state.street.name.lower()} has not been dealt")
        elif move.seat != to_act:
            raise ValueError(f"{move.player} acted when it was p{to_act + 1}'s turn")
        elif move.verb != "cbr":
            play(state, _FOLD if move.verb == "f" else _CALL if cost else _CHECK)
        elif not high:
            raise ValueError(f"{move.player} may not raise here")
        elif low <= (total := int(move.amount * self.written.scale)) <= high:
            play(state, pe.Action(pe.Kind.RAISE, total))
        else:
            limit, bound = ("smallest raise is to", low) if total < low else ("all-in is", high)
            raise ValueError(
                f"{move.player} cannot raise to {move.amount}: the {limit} {self.hand.amount(bound)}"
            )

    def _is_idle_check(self, move: Move) -> bool:
        """PokerKit asks the only player with chips to check, and writes that check down."""
        state = self.state
        has_chips = not state.folded[move.seat] and not state.all_in[move.seat]
        acted = any(
            a.seat == move.seat and cards_shown(a.street) == self.hand.board_size for a in state.history
        )
        waiting = state.outcome is pe.Outcome.SHOWDOWN and self.hand.board_size < 5 and not self.hand.notes
        return move.verb == "cc" and has_chips and waiting and not acted

    def settle(self) -> str | None:
        """Pay the pots, or return why the file does not say who gets them."""
        state, known = self.state, self.hand.known_cards
        if self.undealt:
            return f"the actions stop before p{self.undealt[0] + 1} is dealt cards"
        if state.outcome is pe.Outcome.UNCONTESTED:
            return None
        if state.to_act >= 0:
            return f"the actions stop before the hand ends, with p{state.to_act + 1} to act"
        unknown = {seat for seat in range(state.num_seats) if not known.issuperset(state.hole(seat))}
        for pot in pe.pots(state):
            left = set(pot.contenders).difference(self.mucked)
            if len(left) < 2:
                continue
            if self.hand.board_size < 5:
                return "the actions stop before the whole board is dealt"
            if not known.issuperset(state.board):
                return "a card of the board is unknown"
            # A player who chose not to show loses to any hand that was shown.
            if left & unknown and not (left & unknown <= self.hidden and left & self.shown - unknown):
                needed = ", ".join(f"p{seat + 1}" for seat in sorted(left & unknown))
                return f"the showdown needs the cards of {needed}"
        # Any real strength is far above these. A pot that everyone mucks goes to the last to do so.
        ranking = dict.fromkeys(unknown, 100) | {seat: order for order, seat in enumerate(self.mucked)}
        self.state = self.hand.state = with_ranking(state, ranking) if ranking else state
        return None


def _play_out(written: Written, hand: ReplayedHand) -> None:
    replay = _Replay(written, hand)
    for move in written.moves:
        try:
            replay.follow(move)
        except ValueError as error:
            raise move.fault(error) from None
    hand.incomplete = replay.settle()
    if hand.incomplete:
        return
    net = [won - spent for won, spent in zip(pe.payouts(replay.state), replay.state.committed, strict=True)]
    hand.net = list(map(hand.amount, net))
    if written.unknown_stacks:
        hand.incomplete = "the starting stacks are unknown"
    else:
        hand.finishing_stacks = list(map(hand.amount, map(operator.add, written.stacks, net)))


def replay_document(document: Document) -> ReplayedHand:
    hand = ReplayedHand(document.name)
    try:
        written = read_fields(document.fields())
        hand.players, hand.recorded_stacks = written.players, written.recorded
        hand.scale, hand.unknown_stacks = written.scale, written.unknown_stacks
        _play_out(written, hand)
    except ValueError as error:
        hand.error = str(error)
    return hand


def read_hands(path: PathLike) -> Iterator[ReplayedHand]:
    """Replay each hand of a `.phh` or `.phhs` file in turn. A bad hand has `error` set; the rest go on."""
    return map(replay_document, read_documents(Path(path)))
