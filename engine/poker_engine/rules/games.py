"""Games and tournaments: who is out and in which place, the levels of the blinds, and the prizes."""

from typing import Any

from poker_engine.compiled.bits import at_most_one, first, has, i64
from poker_engine.compiled.intrinsics import each, pick, popcount
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.icm import icm_equities, shared_prize, values_by_seat
from poker_engine.rules.pots import chips_of
from poker_engine.rules.records import (
    CHIPS,
    EPISODE_OVER,
    HAND_OVER,
    ICM,
    TRUNCATED,
    Hand,
    Settings,
    Table,
    episode_of,
    last_hand_of,
    seat_of,
    tally_of,
)


@rule
def has_busted(table: Table, settings: Settings, seat: int) -> bool:
    """Whether a seat is out of a game. One that is all-in is not, until the hand is over."""
    hand = table.hand
    if not settings.game or settings.rebuy:
        return False
    return not has(hand.seated, seat) or (hand.to_act < 0 and chips_of(hand, seat) == 0)


@rule
def level_of(table: Table, settings: Settings) -> tuple[int, int]:
    """The level from 0, and the hands left at it with this one. The last level lasts, and has 0 left."""
    level, played = divmod(i64(episode_of(table).clock), settings.level_hands)
    return min(level, settings.last_level), (settings.level_hands - played) * (level < settings.last_level)


@rule
def _survivors(hand: Hand) -> int:
    seats = 0
    for seat in each(hand.seated):
        seats |= (chips_of(hand, seat) > 0) << seat
    return seats


@rule
def _finish_of(hand: Hand, survivors: int, seat: int) -> tuple[int, int]:
    """For a seat that the hand has busted: how many finish above it, and how many level, itself included.

    Of two who bust together, the one who began the hand with more chips places higher.
    """
    ahead, equals, chips = i64(popcount(survivors)), 0, seat_of(hand, seat).committed
    for other in each(hand.seated & ~survivors):
        ahead += seat_of(hand, other).committed > chips
        equals += seat_of(hand, other).committed == chips
    return ahead, equals


@routine
def equities_after(hand: Hand, settings: Settings, equities: Any) -> None:
    """Fill `equities` for the seats of a finished hand: by ICM, or with the prize of one that it busted."""
    survivors, stacks = _survivors(hand), values_by_seat()
    for seat in each(survivors):
        stacks[seat] = chips_of(hand, seat)
    icm_equities(stacks, survivors, settings.prizes, equities)
    for seat in each(hand.seated & ~survivors):
        ahead, equals = _finish_of(hand, survivors, seat)
        equities[seat] = shared_prize(settings.prizes, ahead, equals)


@routine
def _pay_prizes(table: Table, settings: Settings, leaving: int) -> None:
    """Pay the seats whose game this hand has ended, and work out each seat's reward for the hand."""
    hand, game, stacks, equities = table.hand, episode_of(table), values_by_seat(), values_by_seat()
    if table.episode_hands == 1 and settings.reward != CHIPS:
        for seat in each(hand.seated):
            stacks[seat] = seat_of(hand, seat).stack + seat_of(hand, seat).committed
        icm_equities(stacks, i64(hand.seated), settings.prizes, equities)
        for seat in each(hand.seated):
            game.equity[seat] = equities[seat]
    rewarded = i64(hand.seated) if settings.reward == ICM else leaving
    if rewarded:
        equities_after(hand, settings, equities)
    for seat in each(hand.seated & ~rewarded):
        game.reward[seat] = 0.0
    for seat in each(rewarded):
        game.reward[seat], game.equity[seat] = equities[seat] - game.equity[seat], equities[seat]
        game.prize_money[table.player[seat]] += equities[seat] * has(leaving, seat)


@routine
def close_game_hand(table: Table, settings: Settings) -> int:
    """Hand out places and prizes, and return the table's status. At the end, each chip leader wins."""
    hand, game, everyone = table.hand, episode_of(table), first(table.hand.num_seats)
    for seat in each(everyone & ~hand.seated):
        game.hands_missed[table.player[seat]] += 1
    if table.episode_hands == 1:  # a seat that began without chips is last
        for seat in each(everyone):
            game.place[seat] = 0 if has(hand.seated, seat) else popcount(hand.seated) + 1
    survivors = everyone if settings.rebuy else _survivors(hand)
    for seat in each(hand.seated & ~survivors):
        game.place[seat] = _finish_of(hand, survivors, seat)[0] + 1

    won = at_most_one(survivors)
    over = won or table.episode_hands == settings.max_hands
    if settings.has_prizes:
        _pay_prizes(table, settings, i64(hand.seated) if over else hand.seated & ~survivors)
    if not over:
        return HAND_OVER
    most = 0
    for seat in each(survivors):
        most = max(most, chips_of(hand, seat))
    for seat in each(survivors):
        tally_of(table, table.player[seat]).wins += chips_of(hand, seat) == most
        game.place[seat] = won
    return EPISODE_OVER if won else TRUNCATED


@rule
def write_standings(table: Table, settings: Settings, ended: bool, stacks: Any, places: Any) -> None:
    """Each seat's chips and place after the latest finished hand, in this game or in one that `ended`."""
    hand, game = last_hand_of(table) if ended else table.hand, episode_of(table)
    decided = pick(ended, -1, ~i64(hand.seated))
    for seat in each(first(settings.num_players)):  # a hand in play began with what the one before it left
        mine = seat_of(hand, seat)
        stacks[seat] = mine.stack + pick(ended, mine.payout, mine.committed)
        places[seat] = game.place[seat] * has(decided, seat)
