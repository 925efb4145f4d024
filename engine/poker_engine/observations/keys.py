"""The key of an information state: a 64-bit hash of all that one seat has seen of a hand."""

from typing import Any

from poker_engine.compiled.bits import first, has, i64, place_from, u64
from poker_engine.compiled.generator import derive, extend_hash
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import rule
from poker_engine.rules.decks import shown_down
from poker_engine.rules.pots import board_cards, hole_cards
from poker_engine.rules.records import Hand, history_slot, seat_of


@rule
def line_hash(hand: Hand) -> Any:
    """A hash of every action. The seats are left out, as they follow from the rest."""
    digest = u64(0)
    for number in range(i64(hand.actions_played)):
        digest = extend_hash(digest, history_slot(hand, number).entry >> 4)
    return digest


@rule
def information_key(hand: Hand, observer: int) -> Any:
    """Seats count from the button, and cards that come together have no order, as in an observation."""
    players, button = i64(hand.num_seats), i64(hand.button)
    rules = hand.structure
    game = rules.fixed_limit | rules.deck_size << 1 | rules.first_street << 7 | rules.last_street << 9
    key = derive(
        line_hash(hand),
        game << 10 | (hand.to_act >= 0) << 8 | players << 4 | place_from(button, observer, players),
    )
    key = derive(derive(derive(key, hand.big_blind), hand.small_blind), hand.current_bet)
    visible = (shown_down(hand) | 1 << observer) & hand.seated
    for place in each(first(players)):
        seat = (button + place) % players
        theirs = seat_of(hand, seat)
        key = derive(derive(derive(key, theirs.stack), theirs.committed), theirs.dead)
        key = derive(derive(key, theirs.bet), hole_cards(hand, seat) if has(visible, seat) else u64(0))
    for street in each(first(hand.street + 1) & ~first(rules.first_street)):
        key = derive(key, board_cards(hand, rules.board[street]))
    return key
