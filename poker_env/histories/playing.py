"""Playing a written hand through the engine. Nothing is repaired: what does not fit is reported."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import poker_engine as pe
from poker_engine.hand.state import apply as play
from poker_engine.hand.state import turn
from poker_env.histories.dealing import deal
from poker_env.histories.fields import SiteRecord, Written
from poker_env.histories.moves import PLAYERS, Amount, Move, cards_text
from poker_env.histories.settling import Showdown, agrees_after_rake

_FOLD, _CHECK, _CALL = (pe.Action(kind) for kind in (pe.Kind.FOLD, pe.Kind.CHECK, pe.Kind.CALL))


@dataclass
class ReplayedHand:
    """One hand of a file. Exactly one of `finishing_stacks`, `incomplete` and `error` is set.

    Lists run from the left of the button, which is PHH's order, and amounts are in the file's units.
    """

    name: str
    finishing_stacks: list[Amount] | None = None  #: by the rules, so before rake
    incomplete: str | None = None  #: why the file does not settle the result
    error: str | None = None  #: the action and the cause
    net: list[Amount] | None = None  #: what each player won or lost, even where the stacks are unknown
    recorded_stacks: list[Amount] | None = None  #: the file's own `finishing_stacks`, or what the site paid
    players: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  #: house-rule differences that were accepted
    #: The hand as far as it could be played. Unknown cards have stand-ins, and unknown stacks are huge.
    state: pe.State | None = None
    known_cards: frozenset[int] = frozenset()
    unknown_stacks: list[int] = field(default_factory=list)  #: the seats whose stacks the file does not give
    board_size: int = 0  #: how many board cards the file deals
    scale: int = 1  #: the state's chips to one of the file's units
    #: Whether the two lists of stacks agree, allowing for a site's rake and cash-outs; None without both.
    as_recorded: bool | None = None
    rake: Amount | None = None  #: all that a site says it took from the pot
    added: Amount = 0  #: what a site put into the pot, which `state` has as a dead ante of the button
    hero: int | None = None  #: the seat of the player whom a site wrote the file for
    path: Path | None = None  #: the file
    fields: dict[str, Any] = field(default_factory=dict, repr=False)  #: the hand as PHH

    def amount(self, chips: int) -> Amount:
        """Chips of `state` in the file's units."""
        return chips if self.scale == 1 else Decimal(chips).scaleb(1 - len(str(self.scale)))


class _Replay:
    def __init__(self, written: Written, hand: ReplayedHand) -> None:
        self.written, self.hand, self.label = written, hand, written.label
        self.state, hand.known_cards = deal(written)
        hand.state = self.state
        self.owed_cards = dict.fromkeys(range(len(written.stacks)), 2)
        self.showdown = Showdown(written, hand.known_cards)
        self.had_idle_turn = False

    def follow(self, move: Move) -> None:
        if move.verb == "dh":
            left = self.owed_cards.pop(move.seat, 0) - len(move.cards)
            if left < 0:
                raise ValueError(f"{self.label(move.seat)} has already been dealt in")
            if left:
                self.owed_cards[move.seat] = left
        elif self.owed_cards:
            raise ValueError(f"{self.label(min(self.owed_cards))} has not been dealt cards")
        elif move.verb == "db":
            self._deal_board(move)
        elif move.verb not in ("sm", "muck"):
            self._act(move)
        elif self.state.to_act >= 0:
            raise ValueError(f"the betting is not over: it is {self.label(self.state.to_act)}'s turn")
        else:
            self.showdown.follow(move)

    def _deal_board(self, move: Move) -> None:
        state, size = self.state, self.hand.board_size
        if size == self.state.config.rules.board_sizes[state.street]:
            over = state.to_act < 0
            raise ValueError("the hand is over" if over else f"it is {self.label(state.to_act)}'s turn")
        if not size < size + len(move.cards) <= max(size + 1, 3):
            wanted, got = ("three cards", size) if size < 3 else ("one card", 0)
            raise ValueError(f"this street has {wanted}, got {got + len(move.cards)}")
        self.hand.board_size += len(move.cards)

    def _act(self, move: Move) -> None:
        state, (to_act, street, cost, low, high) = self.state, turn(self.state)
        if to_act < 0:
            self._take_idle_turn(move)
        elif self.hand.board_size != self.state.config.rules.board_sizes[street]:
            missing = state.street.name.lower()
            raise ValueError(f"{self.label(move.seat)} acted, but the {missing} has not been dealt")
        elif move.seat != to_act:
            raise ValueError(f"{self.label(move.seat)} acted when it was {self.label(to_act)}'s turn")
        elif move.verb == "cbr":
            self._raise(move, cost, low, high)
        else:
            play(state, _FOLD if move.verb == "f" else _CALL if cost else _CHECK)
            if move.paid is not None:
                self._check_price(move.seat, move.paid, cost)

    def _check_price(self, seat: int, paid: Amount, cost: int) -> None:
        # Against a short blind that is all-in, a site may take the whole blind and hand the rest back.
        price = self.hand.amount(cost)
        if paid < price or (paid > price and (self.state.to_act >= 0 or self.state.all_in[seat])):
            raise ValueError(f"it costs {self.label(seat)} {price} to stay in, not {paid}")

    def _raise(self, move: Move, cost: int, low: int, high: int) -> None:
        state, total, player = self.state, self.written.chips(move.amount), self.label(move.seat)
        if high and low <= total <= high:
            play(state, pe.Action(pe.Kind.RAISE, total))
        elif high:
            limit, bound = ("smallest raise is to", low) if total < low else ("all-in is", high)
            limit = "only raise in limit hold'em is to" if state.config.variant == "limit" else limit
            raise ValueError(f"{player} cannot raise to {move.amount}: the {limit} {self.hand.amount(bound)}")
        elif self.written.is_site_text and self._amounts_to_a_call(move.seat, total):
            play(state, _CALL if cost else _CHECK)
            self.written.fields["actions"][move.number - 1] = f"{PLAYERS[move.seat]} cc"
            self.hand.notes.append(f"{player}'s raise asks no more of anyone, so it is played as a call")
        else:
            cap = state.config.rules.caps[state.street] if state.config.variant == "limit" else None
            rule = f"; this street of limit hold'em takes at most {cap} bets and raises" if cap else ""
            raise ValueError(f"{player} may not raise here{rule}")

    def _amounts_to_a_call(self, seat: int, total: int) -> bool:
        """Sites allow a raise that nobody has the chips to call, or an all-in just above a short blind."""
        state = self.state
        seats = zip(state.stacks, state.bets, state.folded, strict=True)
        reach = [0 if folded else stack + bet for stack, bet, folded in seats]
        own = reach.pop(seat)
        return own >= total > state.current_bet >= max(reach) or own == total <= state.current_bet

    def _take_idle_turn(self, move: Move) -> None:
        """PokerKit and some sites give a turn to the only player with chips, who owes nothing."""
        state, size, player = self.state, self.hand.board_size, self.label(move.seat)
        has_chips = not state.folded[move.seat] and not state.all_in[move.seat]
        street = state.history[-1].street if state.history else state.config.first_street
        acted = any(acted.seat == move.seat and acted.street == street for acted in state.history)
        is_due = self.written.site or not (
            self.had_idle_turn or acted or size != self.state.config.rules.board_sizes[street]
        )
        if not (move.verb != "cbr" and has_chips and state.outcome is pe.Outcome.SHOWDOWN and is_due):
            raise ValueError(f"{player} acted, but the betting is over")
        if move.verb == "f":
            self.showdown.muck(move.seat)
        self.had_idle_turn = True
        verb = "folds" if move.verb == "f" else "checks"
        self.hand.notes.append(
            f"{player} {verb} with nobody left to bet against; these rules give no such turn"
        )

    def why_unsettled(self) -> str | None:
        if self.owed_cards:
            return f"the actions stop before {self.label(min(self.owed_cards))} is dealt cards"
        if self.state.to_act >= 0:
            return f"the actions stop before the hand ends, with {self.label(self.state.to_act)} to act"
        return self.showdown.why_unsettled(self.state, self.hand.board_size)


def _site_notes(site: SiteRecord, players: list[str]) -> Iterator[str]:
    if site.cap:
        yield f"the table's cap is {site.cap}, so nobody plays with more"
    if site.added:
        yield f"the site adds {site.added} to the pot"
    for board in site.other_boards:
        yield f"the board is also run as {cards_text(board)}, for an equal share of each pot"
    for player, change in zip(players, site.cash_outs, strict=True):
        if change:
            yield f"{player} cashes out, which changes what the site pays by {change:+}"


def play_out(written: Written, hand: ReplayedHand) -> None:
    """Fill in `hand`. A move that does not fit raises `ValueError`, and leaves what was learnt before it."""
    hand.players, hand.recorded_stacks, hand.notes = written.players, written.recorded, written.notes
    hand.scale, hand.unknown_stacks, hand.fields = written.scale, written.unknown_stacks, written.fields
    if site := written.site:
        hand.rake, hand.added, hand.hero = site.rake, site.added, site.hero
        hand.notes += _site_notes(site, written.players)
    replay = _Replay(written, hand)
    for move in written.moves:
        try:
            replay.follow(move)
        except ValueError as error:
            raise move.fault(error) from None
    if 0 < hand.board_size < 3:
        raise written.moves[-1].fault(ValueError(f"the flop has three cards, got {hand.board_size}"))
    hand.incomplete = replay.why_unsettled()
    if hand.incomplete:
        return
    hand.state, net = replay.showdown.pay(replay.state)
    hand.net = list(map(hand.amount, net))
    if written.unknown_stacks:
        hand.incomplete = "the starting stacks are unknown"
        return
    stacks = [hand.amount(stack + won) for stack, won in zip(written.stacks, net, strict=True)]
    hand.finishing_stacks = stacks
    if written.recorded is not None:
        hand.as_recorded = stacks == written.recorded or agrees_after_rake(written, hand.state, stacks)
