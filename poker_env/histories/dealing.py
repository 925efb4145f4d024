"""The engine's state at the start of a written hand, with stand-ins for the cards that the file lacks."""

from collections.abc import Sequence

import poker_engine as pe
from poker_engine.cards.text import ALL_CARDS, distinct
from poker_engine.rules.records import MAX_CHIPS
from poker_env.histories.fields import Written
from poker_env.histories.moves import Move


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


def _deck(written: Written) -> tuple[list[int], frozenset[int]]:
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
    return [*dealt, *ALL_CARDS.difference(dealt)], frozenset(known)


def _new_hand(
    config: pe.TableConfig, stacks: list[int], deck: list[int], posts: Sequence[pe.Posted]
) -> pe.State:
    button = len(stacks) - 1
    if max(stacks) <= MAX_CHIPS:
        return pe.new_hand(config, stacks, button, deck, posts=posts)
    # A stack that has grown in a game can be larger than any that a new hand may start with.
    started = pe.Started(config, tuple(stacks), button, tuple(deck[2 * len(stacks) :][:5]))
    holes = [pe.Dealt(seat, tuple(deck[2 * seat : 2 * seat + 2])) for seat in range(len(stacks))]
    return pe.replay([started, *posts, *holes])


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
    return _new_hand(written.config, stacks, deck, posts), known
