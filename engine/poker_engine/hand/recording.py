"""A hand as a list of events, and the replay that turns such a list back into a state.

Nothing is recorded while a hand is played: its events are read off the state when asked for.
"""

from collections.abc import Iterable

import numpy as np

from poker_engine.cards.text import as_cards, cards_str, distinct
from poker_engine.compiled.jit import quick_kernel
from poker_engine.hand.events import Acted, Dealt, Ended, Event, Posted, PotAwarded, Started, StreetDealt
from poker_engine.hand.state import State, apply, blank_state, is_terminal, members, payouts, pots
from poker_engine.rules.dealing import open_betting, open_hand, post, post_forced_bets
from poker_engine.rules.records import MAX_SEATS, NO_CARD, Array, hand_in
from poker_engine.terms import MAX_TABLE_CHIPS, STREETS, PostKind, Street, TableConfig
from poker_engine.validation import instance, ordered, seating, whole


@quick_kernel
def _open_hand(record: bytearray) -> None:
    open_hand(hand_in(record))


@quick_kernel
def _post(record: bytearray, seat: int, kind: int, amount: int) -> None:
    post(hand_in(record), seat, kind, amount, None)


@quick_kernel
def _log_forced_bets(record: bytearray, ante: int, big_blind_ante: int, straddle: int, log: Array) -> None:
    post_forced_bets(hand_in(record), ante, big_blind_ante, straddle, log)


@quick_kernel
def _open_betting(record: bytearray) -> None:
    open_betting(hand_in(record))


def opened_state(config: TableConfig, stacks: list[int], button: int) -> State:
    whole(f"the number of seats in {config.variant}", len(stacks), 2, config.rules.most_seats)
    state = blank_state(config, stacks, button)
    _open_hand(state._record)
    state._posts = ()
    return state


def standard_posts(config: TableConfig, stacks: list[int], button: int) -> list[Posted]:
    log = np.full((MAX_SEATS + 4, 3), -1)
    state = opened_state(config, stacks, button)
    _log_forced_bets(state._record, config.ante, config.big_blind_ante, config.straddle, log)
    return [Posted(seat, PostKind(kind), amount) for seat, kind, amount in log.tolist() if seat >= 0]


def deal_order(state: State) -> list[int]:
    """The seats that are dealt in, from the left of the button."""
    button = state.button
    return sorted(members(state._number("seated")), key=lambda seat: seat <= button)


def _street_dealt(state: State, street: Street) -> StreetDealt:
    sizes = state.config.rules.board_sizes
    return StreetDealt(street, tuple(state.board[sizes[street - 1] : sizes[street]]))


def _results(state: State) -> list[Event]:
    if not is_terminal(state):
        return []
    awards = [
        PotAwarded(i, pot.amount, pot.winners, tuple(pot.shares[seat] for seat in pot.winners))
        for i, pot in enumerate(pots(state))
    ]
    return [*awards, Ended(tuple(payouts(state)))]


def events(state: State) -> list[Event]:
    """Everything that has happened in a hand, hidden cards included."""
    instance("state", state, State)
    stacks, button = state.starting_stacks, state.button
    board = state._header["board"][: state.config.rules.board_sizes[-1]].tolist()
    log: list[Event] = [Started(state.config, tuple(stacks), button, tuple(board))]
    log += standard_posts(state.config, stacks, button) if state._posts is None else state._posts
    log += [Dealt(seat, tuple(cards)) for seat in deal_order(state) if (cards := state.hole(seat))]
    history = state.history
    for street in STREETS[: state.street + 1]:
        if street:
            log.append(_street_dealt(state, street))
        log += [acted for acted in history if acted.street is street]
    return log + _results(state)


def _cards_of(config: TableConfig, name: str, cards: object) -> list[int]:
    checked = as_cards(name, cards)
    if foreign := set(checked).difference(config.rules.deck):
        raise ValueError(f"{cards_str(foreign)} is not in the deck of {config.variant}")
    return checked


def _start(event: Started) -> State:
    instance("config", event.config, TableConfig)
    stacks, button = seating(event.stacks, event.button, MAX_TABLE_CHIPS)
    whole("the chips at the table", sum(stacks), 0, MAX_TABLE_CHIPS)
    board, size = _cards_of(event.config, "the board", event.board), event.config.rules.board_sizes[-1]
    if len(board) != size:
        count = "five" if size == 5 else size
        raise ValueError(f"a Started event has all {count} board cards, got {len(board)}")
    state = opened_state(event.config, stacks, button)
    state._header["board"] = board + [NO_CARD] * (5 - size)
    return state


def _dealt_in(state: State, seat: int) -> int:
    seat = whole("seat", seat, 0, state.num_seats - 1)
    if not state._number("seated") >> seat & 1:
        raise ValueError(f"seat {seat} has no chips and is not in the hand")
    return seat


def play_posted(state: State, event: Posted) -> None:
    instance("a forced bet", event, Posted)
    seat = _dealt_in(state, event.seat)
    kind = whole("the kind of a forced bet", event.kind, 0, len(PostKind) - 1)
    amount = whole("the amount of a forced bet", event.amount, 0, 3 * MAX_TABLE_CHIPS)
    if state._posts is None or min(state._by_seat("hole")) != NO_CARD:
        raise ValueError("forced bets are posted before the cards are dealt")
    _post(state._record, seat, kind, amount)
    state._posts += (Posted(seat, PostKind(kind), amount),)


def _play_dealt(state: State, event: Dealt) -> None:
    seat, cards = _dealt_in(state, event.seat), _cards_of(state.config, "the hole cards", event.cards)
    count = state.config.rules.hole_cards
    if len(cards) != count or state.hole(seat):
        raise ValueError(f"seat {seat} is dealt {'two cards' if count == 2 else 'one card'}, once")
    hand, holes = state._header, state._seats["hole"]
    dealt = [card for card in holes[:, :count].ravel().tolist() if card != NO_CARD] + cards
    distinct("the deal", dealt + [card for card in hand["board"].tolist() if card != NO_CARD])
    holes[seat] = cards
    if len(dealt) == count * int(hand["seated"]).bit_count():
        _open_betting(state._record)


def play_event(state: State, event: Event) -> None:
    """Play one event. Streets and results follow from the actions, so those are only verified."""
    if isinstance(event, Posted):
        play_posted(state, event)
    elif isinstance(event, Dealt):
        _play_dealt(state, event)
    elif isinstance(event, Acted):
        if state.to_act >= 0 and (event.seat, event.street) != (state.to_act, state.street):
            raise ValueError(f"it is seat {state.to_act}'s turn on the {state.street.name.lower()}")
        before = state._number("pot")
        apply(state, event.action)
        if not event.action.amount and event.amount != state._number("pot") - before:
            raise ValueError(f"that action costs {state._number('pot') - before}")
    elif isinstance(event, StreetDealt):
        if event not in [_street_dealt(state, street) for street in STREETS[1 : state.street + 1]]:
            raise ValueError("the hand has not dealt that street with those cards")
    elif isinstance(event, PotAwarded | Ended):
        if event not in _results(state):
            raise ValueError("the hand did not end that way")
    else:
        raise TypeError("expected an event that can follow Started")


def replay(events: Iterable[Event]) -> State:
    """The state that these events lead to. Any prefix of a hand's events gives the state at that point."""
    log = ordered("events", events)
    if not log or not isinstance(log[0], Started):
        raise ValueError("a hand's events begin with Started")
    state = _start(log[0])
    for number, event in enumerate(log[1:], 1):
        try:
            play_event(state, event)
        except (TypeError, ValueError) as error:
            raise type(error)(f"event {number}, {event!r}: {error}") from None
    return state
