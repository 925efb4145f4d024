"""Playing a written hand through the engine. Nothing is repaired: what does not fit is reported."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

import poker_engine as pe
from poker_engine.cards.text import ALL_CARDS, distinct
from poker_engine.hand.dealing import dealt_hand
from poker_engine.hand.state import apply as play
from poker_engine.hand.state import complete_bet, turn
from poker_engine.rules.records import Array
from poker_env.histories.actions import CALL, CHECK, FOLD, PLAYERS, Amount, Move, cards_text
from poker_env.histories.phh import SiteRecord, Written
from poker_env.histories.showdown import Showdown, agrees_after_rake


def _news(written: Written, move: Move, held: list[int]) -> list[int]:
    """The cards of a deal or a show that are news about a player who is known to hold `held`."""
    if not 1 <= len(move.cards) <= 2:
        raise ValueError(f"a player has two cards, got {len(move.cards)}")
    new = [card for card in move.cards if card is not None]
    if held and move.verb == "sm":
        new = [card for card in distinct("the hand", new) if card not in held]
    if len(held) + len(new) > 2:
        raise ValueError(f"{written.label(move.seat)} already holds {pe.cards_str(held)}")
    return new


def _deck(written: Written) -> tuple[Array, frozenset[int]]:
    """A deck that deals this hand, with stand-ins for the cards that the file lacks; and those it gives."""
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
                new = _news(written, move, holes[move.seat])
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
    return np.array(dealt, np.uint8), frozenset(known)


def deal(written: Written) -> tuple[pe.State, frozenset[int]]:
    """The state before anyone acts, and the cards that the file gives.

    The rules have no house, so what a site adds to the pot is lent to the button to post as a dead ante.
    """
    deck, known = _deck(written)
    stacks, posts, site = written.stacks, written.posts, written.site
    if site and site.cap:
        stacks = [min(stack, written.chips(site.cap)) for stack in stacks]
    if site and site.added:
        added = written.chips(site.added)
        stacks = [*stacks[:-1], stacks[-1] + added]
        posts = (pe.Posted(len(stacks) - 1, pe.PostKind.DEAD_ANTE, added), *posts)
    return dealt_hand(written.config, stacks, len(stacks) - 1, deck, posts), known


@dataclass
class ReplayedHand:
    """One hand of a file. Exactly one of `finishing_stacks`, `incomplete` and `error` is set.

    Lists have an entry for each player, from the left of the button, which is PHH's order. Amounts are in the
    file's units, as `int` or `Decimal`.

    Attributes:
        name: The hand's header in a `.phhs` file, or its number at its site or in its log.
        finishing_stacks: By the rules, so before a site's rake.
        incomplete: Why the file does not settle the result.
        error: The action and the cause.
        net: What each player won or lost, even where the stacks are unknown.
        recorded_stacks: The file's own `finishing_stacks`, or what the site paid.
        players: The names.
        notes: House rules that were accepted, and whatever else a reader should know.
        state: The hand as far as it could be played. Unknown cards have stand-ins; unknown stacks are huge.
        opening: The same hand before anyone acts.
        known_cards: The cards that the file gives.
        open_seats: The seats whose cards it gives however the hand goes, and not just for a showdown.
        unknown_stacks: The seats whose stacks the file does not give.
        board_size: How many board cards the file deals.
        scale: The state's chips to one of the file's units: 100 for a hand in dollars and cents.
        as_recorded: Whether the two lists of stacks agree, allowing for a site's rake, cash-outs and
            insurance; None without both.
        rake: All that a site says it took from the pot, or what a raked table's rules took.
        added: What a site put into the pot, which `state` has as a dead ante of the button.
        hero: The seat of the player whom a site wrote the file for.
        path: The file.
        fields: The hand as PHH; empty for a variant that PHH lacks.
    """

    name: str
    finishing_stacks: list[Amount] | None = None
    incomplete: str | None = None
    error: str | None = None
    net: list[Amount] | None = None
    recorded_stacks: list[Amount] | None = None
    players: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    state: pe.State | None = None
    known_cards: frozenset[int] = frozenset()
    unknown_stacks: list[int] = field(default_factory=list)
    board_size: int = 0
    scale: int = 1
    as_recorded: bool | None = None
    rake: Amount | None = None
    added: Amount = 0
    hero: int | None = None
    path: Path | None = None
    fields: dict[str, Any] = field(default_factory=dict, repr=False)
    opening: pe.State | None = field(default=None, repr=False)
    open_seats: list[int] = field(default_factory=list, repr=False)

    def amount(self, chips: int) -> Amount:
        """Chips of `state` in the file's units."""
        return chips if self.scale == 1 else Decimal(chips).scaleb(1 - len(str(self.scale)))


class _Replay:
    def __init__(self, written: Written, hand: ReplayedHand) -> None:
        self.written, self.hand, self.label = written, hand, written.label
        self.state, hand.known_cards = deal(written)
        hand.state, hand.opening = self.state, self.state.copy()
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
        if size == state.config.rules.board_sizes[state.street]:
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
        elif self.hand.board_size != state.config.rules.board_sizes[street]:
            missing = state.street.name.lower()
            raise ValueError(f"{self.label(move.seat)} acted, but the {missing} has not been dealt")
        elif move.seat != to_act:
            raise ValueError(f"{self.label(move.seat)} acted when it was {self.label(to_act)}'s turn")
        elif move.verb == "cbr":
            self._raise(move, cost, low, high)
        else:
            play(state, FOLD if move.verb == "f" else CALL if cost else CHECK)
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
        elif self.written.is_site_text and not high and self._amounts_to_a_call(move.seat, total):
            play(state, CALL if cost else CHECK)
            self.written.fields["actions"][move.number - 1] = f"{PLAYERS[move.seat]} cc"
            self.hand.notes.append(f"{player}'s raise asks no more of anyone, so it is played as a call")
        elif self.written.site and complete_bet(state, total):
            self.hand.notes.append(f"{player} raises an all-in below one bet, as only the site's rules allow")
        elif high:
            limit, bound = ("smallest raise is to", low) if total < low else ("all-in is", high)
            limit = "only raise in limit hold'em is to" if state.config.variant == "limit" else limit
            raise ValueError(f"{player} cannot raise to {move.amount}: the {limit} {self.hand.amount(bound)}")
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
        is_same_street = size == state.config.rules.board_sizes[street]
        is_due = self.written.site or (is_same_street and not acted and not self.had_idle_turn)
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
    for words, changes in (("cashes out", site.cash_outs), ("insures an all-in", site.insurance)):
        for player, change in zip(players, changes, strict=True):
            if change:
                yield f"{player} {words}, which changes what the site pays by {change:+}"


def _open_seats(written: Written) -> list[int]:
    site = written.site
    if site and (site.hero is not None or site.is_observed):
        return [] if site.hero is None else [site.hero]
    face_down = {move.seat for move in written.moves if move.verb == "dh" and None in move.cards}
    return [seat for seat in range(len(written.stacks)) if seat not in face_down]


def play_out(written: Written, hand: ReplayedHand) -> None:
    """Fill in `hand`. A move that does not fit raises `ValueError`, and leaves what was learnt before it."""
    hand.players, hand.recorded_stacks, hand.notes = written.players, written.recorded, written.notes
    hand.scale, hand.unknown_stacks, hand.fields = written.scale, written.unknown_stacks, written.fields
    if site := written.site:
        hand.rake, hand.added, hand.hero = site.rake, site.added, site.hero
        hand.notes += _site_notes(site, written.players)
    hand.open_seats, replay = _open_seats(written), _Replay(written, hand)
    for move in written.moves:
        try:
            replay.follow(move)
        except ValueError as error:
            raise move.fault(error) from None
    if 0 < hand.board_size < 3:
        raise written.moves[-1].fault(f"the flop has three cards, got {hand.board_size}")
    hand.incomplete = replay.why_unsettled()
    if hand.incomplete:
        return
    hand.state, net = replay.showdown.pay(replay.state)
    hand.net = list(map(hand.amount, net))
    if written.config.rake:
        hand.rake = hand.amount(hand.state.rake)
    if written.unknown_stacks:
        hand.incomplete = "the starting stacks are unknown"
        return
    stacks = [hand.amount(stack + won) for stack, won in zip(written.stacks, net, strict=True)]
    hand.finishing_stacks = stacks
    if written.recorded is not None:
        hand.as_recorded = stacks == written.recorded or agrees_after_rake(written, hand.state, stacks)


def known_decisions(hand: ReplayedHand, seats: Container[int]) -> Iterator[tuple[pe.State, pe.Acted]]:
    """The state before each action of these seats, where the file gives their cards and the board."""
    if hand.state is None or hand.opening is None:
        return
    state, known, board = hand.opening.copy(), hand.known_cards, hand.state.board
    seats = {seat for seat in range(state.num_seats) if seat in seats and known.issuperset(state.hole(seat))}
    board_is_known = [known.issuperset(board[:size]) for size in state.config.rules.board_sizes]
    for acted in hand.state.history:
        if acted.kind is pe.Kind.RAISE and not pe.legal_actions(state).allows(acted.action):
            state = state.copy()  # a site's house rule, so no choice that these rules offer
            complete_bet(state, acted.amount)
            continue
        if acted.seat in seats and board_is_known[acted.street]:
            yield state, acted
        state = state.child(acted.action)
