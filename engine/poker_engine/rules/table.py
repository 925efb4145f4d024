"""A table from hand to hand: its deals, the button, the stacks and blinds, and settling a finished hand."""

from typing import Any

from poker_engine.compiled.bits import first, has, i64, next_seat, u64
from poker_engine.compiled.generator import derive, draw, draw_wide, shuffle_front
from poker_engine.compiled.intrinsics import copy_bytes, each, pick, popcount, scratch_array, scratch_cards
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import apply
from poker_engine.rules.dealing import cards_needed, deal_cards, open_betting, open_hand, post_forced_bets
from poker_engine.rules.decks import shuffle_deck, spot_deck
from poker_engine.rules.expectation import left_to_chance, mean_equities, sum_runouts
from poker_engine.rules.games import close_game_hand, has_busted, level_of
from poker_engine.rules.icm import values_by_seat
from poker_engine.rules.menu import menu_action, open_menu, stand_in
from poker_engine.rules.pots import net_chips
from poker_engine.rules.records import (
    CHIPS,
    CONTINUES,
    EPISODE_OVER,
    HAND_OVER,
    MAX_CHIPS,
    MAX_SEATS,
    PLAYING,
    STRUCTURE,
    Hand,
    Settings,
    Table,
    bytes_in_use,
    episode_of,
    last_hand_of,
    seat_of,
    tally_of,
)

# Streams derived from a hand's seed. The deck uses the seed itself, whose first outputs these must avoid.
_RUNOUT_STREAM, _SEATING_STREAM, _AGENTS_STREAM = 999, 1000, 1001
_STRUCTURE_BYTES = STRUCTURE.itemsize


@rule
def start_table(
    table: Table, settings: Settings, slots: int, seed: Any, number: int, first_hand: int
) -> None:
    """Make a row of zeros table `number` of `seed`, about to deal its hand `first_hand`.

    The row has room for `slots` actions.
    """
    players = settings.num_players
    table.key = derive(derive(seed, 0), number)
    table.hand_number = first_hand
    table.status = EPISODE_OVER
    table.hand.num_seats, table.hand.last_slot = players, slots - 1
    table.hand.rake_share, table.hand.rake_cap = settings.rake_share, settings.rake_cap
    copy_bytes(table.hand.structure, settings.structure, _STRUCTURE_BYTES)
    table.hand.button = (draw(derive(table.key, -1), players)[1] + first_hand) % players
    for seat in each(first(players)):
        table.player[seat] = seat


@rule
def runout_seed(table: Table) -> Any:
    """For the expected value of this hand's all-in.

    Duplicates of a deal share it, so that its noise cancels.
    """
    return derive(derive(table.key, table.hand_number - 1), _RUNOUT_STREAM)


@rule
def _fresh_stacks(table: Table, settings: Settings, seed: Any, new_episode: bool) -> None:
    hand, players = table.hand, settings.num_players
    for seat in each(first(players)):
        seat_of(hand, seat).stack = settings.stack[seat]
    if settings.spot:  # the pot's odd chip is a big-blind ante, which the button does not pay
        seat_of(hand, hand.button).stack -= settings.big_blind_ante
    if settings.stack_spread or settings.shuffle_seats:
        state = derive(seed, _SEATING_STREAM)
        for seat in each(first(players)):
            state, extra = draw_wide(state, settings.stack_spread + 1)
            seat_of(hand, seat).stack += extra
        if new_episode and settings.shuffle_seats:
            shuffle_front(table.player, players, players - 1, state)


@rule
def _carry_stacks(hand: Hand, settings: Settings) -> int:
    """Returns the seats that play on. With rebuys, one that cannot cover the forced bets buys in again."""
    seats = 0
    forced = hand.big_blind + settings.ante + settings.big_blind_ante + settings.straddle
    for seat in each(first(hand.num_seats)):
        # A hand that was abandoned gives its chips back.
        mine = seat_of(hand, seat)
        chips = mine.stack + (mine.committed if hand.outcome == CONTINUES else mine.payout)
        if settings.rebuy:
            chips = min(max(chips, settings.stack[seat] * (chips <= forced)), MAX_CHIPS)
        mine.stack = chips
        seats |= (chips > 0) << seat
    return seats


@routine
def _play_on(hand: Hand, settings: Settings) -> None:
    """The stacks, button and blinds of a hand that follows on from the last one."""
    seats = _carry_stacks(hand, settings)
    if popcount(seats) == 2:  # the big blind moves on, so that nobody posts it twice running
        button = next_seat(seats, next_seat(seats, hand.big_blind_seat))
    else:
        button = next_seat(seats, hand.button)
    if button < hand.button and hand.big_blind < MAX_SEATS * MAX_CHIPS:
        hand.small_blind += settings.add_blind
        hand.big_blind += 2 * settings.add_blind
    hand.button = button


@rule
def seat_players(table: Table, settings: Settings) -> Any:
    """Set the next hand's stacks, button and blinds. Returns the seed of its deck."""
    hand, players = table.hand, settings.num_players
    seed = derive(table.key, table.hand_number)
    table.hand_number += 1
    table.generator = derive(seed, _AGENTS_STREAM + table.generator_stream)
    new_episode = table.status != HAND_OVER
    if new_episode:  # only a cash game of single hands carries stacks from one episode into the next
        carries = settings.rebuy and hand.seated != 0 and not (settings.game or settings.session)
    else:
        carries = settings.rebuy or settings.game
    if carries:
        _play_on(hand, settings)
    else:
        hand.small_blind, hand.big_blind, hand.ante = settings.small_blind, settings.big_blind, settings.ante
        hand.button = next_seat(first(players), hand.button)
        _fresh_stacks(table, settings, seed, new_episode)
    table.episode_hands = 1 if new_episode else table.episode_hands + 1
    if new_episode and (settings.game or settings.session):
        last_hand_of(table).outcome, episode_of(table).clock = CONTINUES, 0
    elif settings.has_levels:
        episode_of(table).clock += 1
        level, levels = level_of(table, settings)[0], settings.levels
        hand.small_blind, hand.big_blind, hand.ante = levels[level, 0], levels[level, 1], levels[level, 2]
    return seed


@rule
def close_hand(table: Table, settings: Settings) -> None:
    hand = table.hand
    table.menu, table.unsettled = 0, True
    for seat in each(hand.seated):
        tally, payout = tally_of(table, table.player[seat]), seat_of(hand, seat).payout
        tally.chip_wins += payout > 0
        tally.chip_win_amounts += payout
    if settings.game:
        table.status = close_game_hand(table, settings)
    else:
        goes_on = settings.session and table.episode_hands != settings.max_hands
        table.status = HAND_OVER if goes_on else EPISODE_OVER
    if settings.game or settings.session:
        copy_bytes(last_hand_of(table), hand, bytes_in_use(hand))


@rule
def catch_up(table: Table, settings: Settings) -> None:
    """Bring the menu, the status and the counters in line with a hand that has just changed."""
    if table.hand.outcome == CONTINUES:
        table.status, table.unsettled = PLAYING, False
        table.menu = open_menu(table.hand, settings)
    else:
        close_hand(table, settings)


@rule
def deal_from(table: Table, settings: Settings, deck: Any) -> None:
    """Start an opened hand. Its forced bets alone may finish it."""
    post_forced_bets(table.hand, table.hand.ante, settings.big_blind_ante, settings.straddle, None)
    deal_cards(table.hand, deck)
    open_betting(table.hand)
    catch_up(table, settings)


@rule
def fill_deck(hand: Hand, settings: Settings, deck: Any, seed: Any) -> None:
    """The cards that a seed gives an opened hand."""
    if settings.spot:
        spot_deck(settings, deck, u64(seed))
    else:
        shuffle_deck(hand.structure, deck, seed, cards_needed(hand))


@routine
def next_hand(table: Table, settings: Settings) -> None:
    seed = seat_players(table, settings)
    open_hand(table.hand)
    deck = scratch_cards()
    fill_deck(table.hand, settings, deck, seed)
    deal_from(table, settings, deck)


@rule
def play_action(table: Table, settings: Settings, kind: int, raise_to: int) -> None:
    apply(table.hand, kind, raise_to)
    catch_up(table, settings)


@rule
def action_at(table: Table, settings: Settings, index: int) -> tuple[int, int]:
    """The kind and the amount of a menu action, or of its stand-in if it is masked."""
    return menu_action(table.hand, settings, pick(has(table.menu, index), i64(index), stand_in(table.menu)))


@rule
def play_index(table: Table, settings: Settings, index: int) -> bool:
    """Returns whether the action was masked."""
    masked = has(table.menu, index) == 0
    kind, raise_to = action_at(table, settings, index)
    play_action(table, settings, kind, raise_to)
    return masked


_chips_by_seat = scratch_array("i8", MAX_SEATS)


@rule
def _column(table: Table, seat: int, by_player: bool) -> Any:
    return u64(table.player[seat] if by_player else seat)


@rule
def _add_expected_results(table: Table, settings: Settings, totals: Any, by_player: bool) -> None:
    hand = table.hand
    if settings.reward == CHIPS:
        payouts = _chips_by_seat()
        runouts = sum_runouts(hand, runout_seed(table), payouts)
        for seat in each(hand.seated):
            result = (payouts[seat] - runouts * seat_of(hand, seat).committed) / runouts
            totals[_column(table, seat, by_player)] += result
    else:
        game, means = episode_of(table), values_by_seat()
        mean_equities(hand, settings, runout_seed(table), means)
        for seat in each(hand.seated):
            luck = game.equity[seat] - means[seat]
            totals[_column(table, seat, by_player)] += game.reward[seat] - luck


@rule
def _add_results(
    table: Table, settings: Settings, totals: Any, by_player: bool, all_in_ev: bool | None
) -> None:
    """Add what each seat won or lost to `totals`. With `all_in_ev`, an all-in counts for its expected value.

    None is like False, and leaves that code out of the caller.
    """
    if all_in_ev is not None:  # noqa: SIM102 (numba prunes only this form)
        if all_in_ev and left_to_chance(table.hand):
            _add_expected_results(table, settings, totals, by_player)
            return
    for seat in each(table.hand.seated):
        if settings.reward == CHIPS:
            totals[_column(table, seat, by_player)] += net_chips(table.hand, seat)
        else:
            totals[_column(table, seat, by_player)] += episode_of(table).reward[seat]


@rule
def _deals_on(table: Table, settings: Settings) -> bool:
    if settings.has_learner:
        for seat in each(table.hand.seated):
            if table.player[seat] == 0 and has_busted(table, settings, seat):
                return False
    return table.hands_left != 0 and (table.status == HAND_OVER or not settings.one_episode)


@rule
def settle(table: Table, settings: Settings, totals: Any, by_player: bool, all_in_ev: bool | None) -> int:
    """Settle an unsettled hand, and return the status that it left. The next may be over as it is dealt."""
    status = i64(table.status)
    _add_results(table, settings, totals, by_player, all_in_ev)
    table.unsettled = False
    table.decisions += i64(table.hand.actions_played)
    table.hands_left -= 1
    if _deals_on(table, settings):
        next_hand(table, settings)
    return int(status)


@rule
def settle_all(table: Table, settings: Settings, totals: Any, by_player: bool, all_in_ev: bool | None) -> int:
    """Settle until somebody has a decision or the table stops. Returns the highest status on the way."""
    highest = PLAYING
    while table.unsettled:
        highest = max(highest, settle(table, settings, totals, by_player, all_in_ev))
    return highest
