"""SplitMix64, Lemire's bounded draw and the forward Fisher-Yates shuffle.

A generator is a plain uint64 that the caller holds: each function returns the next state.
"""

from typing import Any

from poker_engine.compiled.bits import i64, u32, u64
from poker_engine.compiled.intrinsics import scratch_cards
from poker_engine.compiled.jit import rule

_GAMMA = u64(0x9E3779B97F4A7C15)


@rule
def mix(z: Any) -> Any:
    """Scramble 64 bits, one to one."""
    z = (z ^ (z >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u64(27))) * u64(0x94D049BB133111EB)
    return z ^ (z >> u64(31))


@rule
def derive(seed: Any, index: int) -> Any:
    """Output number `index` of the generator that starts at `seed`: the seed of a separate stream."""
    return mix(u64(seed) + (u64(index) + u64(1)) * _GAMMA)


@rule
def extend_hash(digest: Any, value: int) -> Any:
    """A cheap running hash of a sequence."""
    product = (u64(digest) ^ u64(value + 1)) * _GAMMA
    return product ^ product >> u64(32)


@rule
def draw_bits(state: Any) -> tuple[Any, Any]:
    state += _GAMMA
    return state, mix(state)


@rule
def draw(state: Any, bound: int) -> tuple[Any, int]:
    """A uniform integer below `bound`, which is under 2**32."""
    state, bits = draw_bits(state)
    product = (bits >> u64(32)) * u64(bound)
    if u64(u32(product)) < u64(bound):  # so rare that the division is best kept behind this test
        while u64(u32(product)) < u64(1 << 32) % u64(bound):
            state, bits = draw_bits(state)
            product = (bits >> u64(32)) * u64(bound)
    return state, i64(product >> u64(32))


@rule
def draw_wide(state: Any, bound: int) -> tuple[Any, int]:
    """An integer below `bound`, for chip counts. Its bias is under bound / 2**64."""
    state, bits = draw_bits(state)
    return state, i64(bits % u64(bound))


@rule
def draw_fraction(state: Any) -> tuple[Any, float]:
    state, bits = draw_bits(state)
    return state, (bits >> u64(11)) * 2.0**-53


@rule
def shuffle_front(cards: Any, size: int, count: int, state: Any) -> Any:
    """Shuffle the first `size` cards far enough to settle the first `count`."""
    # Draws that need no second try are independent, so they are first made side by side, on vectors.
    offsets, doubtful = scratch_cards(), False
    for i in range(count + 7 & ~7):
        bound = u64(max(size - i, 1))
        product = (derive(state, i) >> u64(32)) * bound
        offsets[i] = product >> u64(32)
        doubtful |= u64(u32(product)) < bound
    after = state + u64(count) * _GAMMA
    if doubtful:
        for i in range(count):
            state, offsets[i] = draw(state, size - i)
        after = state
    for i in range(count):
        other = i + offsets[i]
        cards[i], cards[other] = cards[other], cards[i]
    return after
