"""Dealing a hand, acting in it, and dealing its hidden cards anew."""

from collections.abc import Sequence

import numpy as np

from poker_engine.cards.text import as_deck, shuffled_deck
from poker_engine.compiled.jit import kernel
from poker_engine.hand.checks import broken_invariants, rejection
from poker_engine.hand.events import Posted
from poker_engine.hand.recording import deal_order, events, fold_posted, opened_state, replay, standard_posts
from poker_engine.hand.state import State
from poker_engine.hand.transitions import play
from poker_engine.rules.dealing import deal_cards, open_betting, post_forced_bets
from poker_engine.rules.invariants import REPLAY
from poker_engine.rules.records import Array
from poker_engine.terms import Action, Outcome, TableConfig
from poker_engine.validation import flag, instance, ordered, seating, whole


@kernel
def _deal(hands: Array, deck: Array, forced_bets: bool, ante: int, big_blind_ante: int) -> None:
    if forced_bets:
        post_forced_bets(hands[0], ante, big_blind_ante, None)
    deal_cards(hands[0], deck)
    open_betting(hands[0])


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

    `posts` replaces the config's forced bets, for straddles and the like: start from `forced_bets`.
    With `check_invariants`, `apply` verifies each transition and undoes one that breaks an invariant.
    """
    instance("config", config, TableConfig)
    state = opened_state(config, *seating(stacks, button))
    cards = as_deck(deck)
    if posts is None:
        state._posts = None
    else:
        for posted in ordered("posts", posts):
            fold_posted(state, posted)
    _deal(state._hands, cards, posts is None, config.ante, config.big_blind_ante)
    if flag("check_invariants", check_invariants):
        state._journal = tuple(events(state))
    return state


def forced_bets(config: TableConfig, stacks: Sequence[int] | Array, button: int) -> list[Posted]:
    """The antes and blinds that `config` asks of this table, in the order that they are paid."""
    instance("config", config, TableConfig)
    return standard_posts(config, *seating(stacks, button))


def apply(state: State, action: Action) -> None:
    """Play an action for the seat to act, in place. An illegal one raises and changes nothing."""
    instance("state", state, State)
    instance("action", action, Action)
    if state._journal is None:
        play(state, action)
        return

    good = replay(state._journal)
    # A corrupt record must not reach the rules, so the state is verified on the way in as well.
    bits = broken_invariants(state._hands) or (state != good) << REPLAY
    if not bits:
        play(state, action)
        journal = (*state._journal, state.history[-1])
        bits = broken_invariants(state._hands) or (state != replay(journal)) << REPLAY
    if bits:
        state._hands[:], state._earlier = good._hands, good._earlier
        raise rejection(bits)
    state._journal = journal


def resample(state: State, seat: int, seed: int) -> State:
    """A copy in which every card that `seat` cannot see is dealt anew.

    The result depends on the seed and on what the seat can see, never on the cards that it replaces.
    """
    instance("state", state, State)
    seat = whole("seat", seat, 0, state.num_seats - 1)
    shown = state.outcome is Outcome.SHOWDOWN
    folded, board = state.folded, state.board
    holders = [other for other in deal_order(state) if state.hole(other)]
    hidden = [other for other in holders if other != seat and (folded[other] or not shown)]
    seen = {*board, *(card for other in holders if other not in hidden for card in state.hole(other))}
    unseen = np.array([card for card in shuffled_deck(seed).tolist() if card not in seen], np.uint8)

    copy = state.copy()
    hand = copy._hands[0]
    hand["hole"][hidden] = unseen[: 2 * len(hidden)].reshape(-1, 2)
    hand["board"][len(board) :] = unseen[2 * len(hidden) :][: 5 - len(board)]
    if copy._journal is not None:
        copy._journal = tuple(events(copy))
    return copy
