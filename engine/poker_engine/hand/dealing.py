"""Dealing a hand: from a deck, from the cards that are known, or anew for what a seat cannot see."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_engine.cards.text import as_cards, as_deck, card_str, distinct, shuffled_deck
from poker_engine.compiled.jit import quick_kernel
from poker_engine.hand.checks import CheckedState
from poker_engine.hand.events import Posted
from poker_engine.hand.recording import deal_order, opened_state, play_posted, standard_posts
from poker_engine.hand.state import State
from poker_engine.rules.dealing import deal_cards, open_betting, post_forced_bets
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array, hand_in
from poker_engine.rules.variants import VARIANTS, Variant
from poker_engine.terms import Outcome, TableConfig
from poker_engine.validation import (
    choice,
    flag,
    instance,
    ordered,
    seating,
    seed_or_entropy,
    seed_value,
    whole,
)


@quick_kernel
def _deal(
    record: bytearray, deck: Array, forced_bets: bool, ante: int, dead_ante: int, straddle: int
) -> None:
    hand = hand_in(record)
    if forced_bets:
        post_forced_bets(hand, ante, dead_ante, straddle, None)
    deal_cards(hand, deck)
    open_betting(hand)


def new_hand(
    config: TableConfig,
    stacks: Sequence[int] | Array,
    button: int,
    deck: Sequence[int] | Array,
    *,
    posts: Sequence[Posted] | None = None,
    check_invariants: bool = False,
) -> State:
    """Post the forced bets and deal. The forced bets alone may finish the hand.

    `posts` replaces the config's forced bets, for late posts and the like: start from `forced_bets`.
    With `check_invariants`, `apply` verifies each transition and undoes one that breaks an invariant.
    """
    instance("config", config, TableConfig)
    state = dealt_hand(config, *seating(stacks, button), as_deck(deck, config.rules.deck), posts)
    return CheckedState.of(state) if flag("check_invariants", check_invariants) else state


def dealt_hand(
    config: TableConfig, stacks: list[int], button: int, deck: Array, posts: Sequence[Posted] | None
) -> State:
    """`new_hand`, for stacks and a deck that are known to be good."""
    state = opened_state(config, stacks, button)
    if posts is None:
        state._posts = None
    else:
        for posted in ordered("posts", posts):
            play_posted(state, posted)
    _deal(state._record, deck, posts is None, config.ante, config.big_blind_ante, config.straddle)
    return state


def forced_bets(config: TableConfig, stacks: Sequence[int] | Array, button: int) -> list[Posted]:
    """The antes and blinds that `config` asks of this table, in the order that they are paid."""
    instance("config", config, TableConfig)
    return standard_posts(config, *seating(stacks, button))


def _others(rules: Variant, known: Sequence[int] | set[int], seed: int) -> list[int]:
    """The rest of a variant's deck, shuffled."""
    left = set(rules.deck).difference(known)
    return [card for card in shuffled_deck(seed).tolist() if card in left]


def known_cards(hole: Any, board: Any, rules: Variant) -> tuple[list[list[int] | None], list[int]]:
    """Hole cards by seat (None where unknown) and the first board cards, checked against a variant."""
    hands = [None if cards is None else as_cards("the hole cards", cards) for cards in ordered("hole", hole)]
    shown = [] if board is None else as_cards("the board", board)
    whole(f"the number of seats in {rules.name}", len(hands), 2, rules.most_seats)
    for seat, cards in enumerate(hands):
        if cards and len(cards) != rules.hole_cards:
            raise ValueError(
                f"in {rules.name} a seat has {rules.hole_cards} hole cards, and seat {seat} has {len(cards)}"
            )
    whole(f"the number of board cards in {rules.name}", len(shown), 0, rules.board_sizes[-1])
    known = [card for cards in (*hands, shown) for card in cards or ()]
    for card in distinct("the hole cards and the board", known):
        if card not in rules.deck:
            raise ValueError(f"{card_str(card)} is not in the deck of {rules.name}")
    return hands, shown


def make_deck(
    hole: Sequence[str | Sequence[int] | None],
    board: str | Sequence[int] | None = "",
    button: int = 0,
    seed: int | None = None,
    *,
    variant: str = "no-limit",
) -> Array:
    """A deck that deals these hole cards, by seat, and starts the board with these. The rest is at random.

    Give None for a seat whose cards are unknown, and "" for one that has no chips and is not dealt in.

    >>> state = new_hand(TableConfig(), [100, 100], 0, make_deck(["AsAh", None], board="Kc7d2h", seed=1))
    >>> state.hole(0)
    [51, 50]
    """
    choice("variant", variant, *VARIANTS)
    rules = VARIANTS[variant]
    hands, shown = known_cards(hole, board, rules)
    left = whole("button", button, 0, len(hands) - 1) + 1
    rest = _others(rules, [card for cards in (*hands, shown) for card in cards or ()], seed_or_entropy(seed))
    deck: list[int] = []
    for cards in hands[left:] + hands[:left]:
        deck += [rest.pop() for _ in range(rules.hole_cards)] if cards is None else cards
    return np.array(deck + shown + rest, np.uint8)


def _from_ranges(state: State, seats: list[int], seen: set[int], seed: int) -> list[int]:
    """In a spot, the cards of the seat that is hidden, if one is."""
    if not seats:
        return []
    weights = state.config.spot.left_by(int(seats[0] == state.button), list(seen))
    if not weights.any():
        raise ValueError(f"the cards in sight leave no hand in the range of seat {seats[0]}")
    hand = np.random.default_rng(seed_value(seed)).choice(HOLE_PAIRS, p=weights / weights.sum())
    return list(hand.tolist())


def resample(state: State, seat: int, seed: int) -> State:
    """A copy in which every card that `seat` cannot see is dealt anew.

    The result depends on the seed and on what the seat can see, never on the cards that it replaces. In
    a hand of a spot, the other seat's cards come from its range.
    """
    instance("state", state, State)
    seat = whole("seat", seat, 0, state.num_seats - 1)
    shown = state.outcome is Outcome.SHOWDOWN
    folded, board, rules = state.folded, state.board, state.config.rules
    holders = [other for other in deal_order(state) if state.hole(other)]
    hidden = [other for other in holders if other != seat and (folded[other] or not shown)]
    seen = {*board, *(card for other in holders if other not in hidden for card in state.hole(other))}
    drawn = _from_ranges(state, hidden, seen, seed) if state.config.spot else []
    unseen = np.array(drawn + _others(rules, seen | set(drawn), seed), np.uint8)

    copy, dealt, size = state.copy(), rules.hole_cards * len(hidden), rules.board_sizes[-1]
    copy._seats["hole"][hidden] = unseen[:dealt].reshape(-1, rules.hole_cards)
    copy._header["board"][len(board) : size] = unseen[dealt:][: size - len(board)]
    copy._cards_changed()
    return copy
