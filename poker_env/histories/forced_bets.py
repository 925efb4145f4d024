"""PHH's lists of antes and blinds as the engine's posts, and the other way round."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import poker_engine as pe
from poker_engine.rules.records import MAX_CHIPS
from poker_engine.terms import risen_blinds
from poker_env.histories.actions import Amount

#: With uneven antes PHH wants trimming off. This field of our own keeps it on for the part that all owe.
TRIM_COMMON_ANTE = "_trim_common_ante"

_BLINDS = (pe.PostKind.SMALL_BLIND, pe.PostKind.BIG_BLIND, pe.PostKind.STRADDLE)


class Stakes(NamedTuple):
    """What a hand's fields say about its opening, in chips. Heads-up, the lists start at the button."""

    antes: tuple[int, ...]
    blinds: tuple[int, ...]
    big_blind: int
    ante_kind: pe.PostKind
    first_actor: int  # the seat, where the blinds alone leave it open; otherwise -1
    first_street: pe.Street
    variant: str
    rake: float = 0.0
    rake_cap: int | None = None


def _blind_kind(place: int, blinds: tuple[int, ...]) -> pe.PostKind:
    if blinds[place] < 0:
        return pe.PostKind.LIVE_POST
    if place == 0 and len(blinds) > 2 and blinds[0] > blinds[1]:
        return pe.PostKind.STRADDLE if blinds[1] > 0 else pe.PostKind.BIG_BLIND
    return _BLINDS[min(place, 2)]


@functools.lru_cache(64)  # a file has few stakes
def opening(stakes: Stakes) -> tuple[pe.TableConfig, tuple[pe.Posted, ...]]:
    antes, blinds, big_blind = stakes.antes, stakes.blinds, stakes.big_blind
    seats, common = list(range(len(antes))), min(antes)
    if len(seats) == 2:
        seats.reverse()
        if blinds[0] == -blinds[1] < 0:  # equal blinds, as `blind_fields` writes them
            blinds = (blinds[1], blinds[1])
    config = pe.TableConfig(
        ante=min(common, MAX_CHIPS),
        big_blind_ante=min(antes[1] - common, MAX_CHIPS),
        variant=stakes.variant,
        first_street=stakes.first_street,
        rake=stakes.rake,
        rake_cap=stakes.rake_cap,
    )
    small_blind = big_blind // 2 if stakes.first_street else min(max(blinds[0], 0), big_blind)
    config = risen_blinds(config, small_blind, big_blind)

    posts = [pe.Posted(seat, stakes.ante_kind, common) for seat in range(len(seats)) if common]
    # The first turn follows the largest blind.
    for place in sorted(range(len(seats)), key=lambda p: (blinds[p], seats[p] != stakes.first_actor)):
        if blinds[place]:
            posts.append(pe.Posted(seats[place], _blind_kind(place, blinds), abs(blinds[place])))
    extra = zip(seats, antes, strict=True)
    posts += [pe.Posted(seat, pe.PostKind.DEAD_ANTE, ante - common) for seat, ante in extra if ante > common]
    return config, tuple(posts)


def ante_fields(antes: Sequence[Amount], stacks: Sequence[Amount], trimmed: bool = True) -> dict[str, Any]:
    """`trimmed` says that a player who cannot pay the ante that all owe wins only that much of each."""
    even = min(antes) == max(antes)
    fields: dict[str, Any] = {"ante_trimming_status": trimmed and even}
    if trimmed and not even and min(stacks) < min(antes):
        fields[TRIM_COMMON_ANTE] = True
    return {**fields, "antes": list(antes[::-1] if len(antes) == 2 else antes)}


def blind_fields(blinds: Sequence[Amount]) -> dict[str, Any]:
    listed = list(blinds[::-1] if len(blinds) == 2 else blinds)
    if len(listed) == 2 and listed[0] == listed[1]:
        # PokerKit would let the other player open, unless the button's blind is marked as a post.
        listed[0] = -listed[0]
    return {"blinds_or_straddles": listed}


def forced_bet_fields(posts: Sequence[pe.Posted], stacks: dict[int, int]) -> dict[str, Any]:
    """`stacks` has the seats that are dealt in, in PHH's order."""
    antes, blinds, behind = dict.fromkeys(stacks, 0), dict.fromkeys(stacks, 0), dict(stacks)
    everyone_dead = {post.seat for post in posts if post.kind is pe.PostKind.DEAD_ANTE} == set(stacks)
    for post in posts:
        paid = min(post.amount, behind[post.seat])
        behind[post.seat] -= paid
        if post.kind is pe.PostKind.LIVE_POST or post.kind in _BLINDS:
            blinds[post.seat] += post.amount if post.kind in _BLINDS else -post.amount
        elif post.kind is pe.PostKind.ANTE or everyone_dead:
            antes[post.seat] += post.amount
        else:  # as paid, for readers that take a big-blind ante before the blind
            antes[post.seat] += paid
    return {
        **ante_fields(list(antes.values()), list(stacks.values()), trimmed=not everyone_dead),
        **blind_fields(list(blinds.values())),
    }
