"""The baseline bots, compiled. Each returns an unmasked menu action and reads no card but its own."""

from typing import Any

from poker_agents.reading import chen_score, longest_suit, rank_set, straight_outs
from poker_engine.compiled.bits import has, i64, member, next_seat, u64
from poker_engine.compiled.generator import draw
from poker_engine.compiled.intrinsics import each, popcount
from poker_engine.compiled.jit import routine, rule
from poker_engine.rules.betting import call_cost
from poker_engine.rules.decks import draw_cards
from poker_engine.rules.menu import menu_action, nearest_index, stand_in
from poker_engine.rules.pots import board_cards, hole_cards
from poker_engine.rules.records import (
    CALL,
    FLOP,
    PREFLOP,
    RAISE,
    Hand,
    Settings,
    Table,
    cards_at_showdown,
    cards_on_board,
    seat_of,
)
from poker_engine.rules.strength import PAIR, STRAIGHT, TWO_PAIR, strength, top_rank
from poker_engine.rules.variants import VARIANTS
from poker_engine.terms import MAX_TABLE_CHIPS

RANDOM, CALLER, FOLDER, MANIAC, TIGHT, EQUITY, STYLED = range(7)
EQUITY_SAMPLES = 200
NOTHING, DRAW, WEAK_PAIR, TOP_PAIR, MONSTER = range(5)


def require_holdem(name: str, variant: str) -> None:
    if VARIANTS[variant].hole_cards != 2:
        raise ValueError(f"the bot {name!r} judges hold'em hands, so it cannot play {variant}")


@rule
def _random(table: Table) -> int:
    table.generator, skip = draw(table.generator, i64(popcount(table.menu)))
    index: int = member(table.menu, skip)
    return index


@rule
def calling_index(table: Table, settings: Settings) -> int:
    return nearest_index(table.hand, settings, table.menu, CALL, 0)


@routine
def raising_index(table: Table, settings: Settings, share: float, even_all_in: bool) -> int:
    """The raise nearest this share of the pot. Unless `even_all_in`, one that is far larger is a call."""
    hand = table.hand
    wanted = hand.current_bet + i64(min(share * (hand.pot + call_cost(hand)), MAX_TABLE_CHIPS))
    index = nearest_index(hand, settings, table.menu, RAISE, wanted)
    if not even_all_in and menu_action(hand, settings, index)[1] > 4 * max(wanted, hand.big_blind):
        return calling_index(table, settings)
    return index


@rule
def _pot_odds(hand: Hand) -> float:
    """The share of the pot that a call must win, if everyone in the hand stays."""
    cost = call_cost(hand)
    reach, pot = seat_of(hand, hand.to_act).committed + cost, cost
    for seat in each(hand.seated):
        theirs = seat_of(hand, seat)
        owed = min(hand.current_bet - theirs.bet, theirs.stack)
        pot += min(theirs.committed + (owed if has(hand.live, seat) and seat != hand.to_act else 0), reach)
    return float(cost / max(pot, 1))


@rule
def _tight_preflop(table: Table, settings: Settings) -> int:
    hand, seat = table.hand, i64(table.hand.to_act)
    mine = seat_of(hand, seat)
    one, two = i64(mine.hole[0]), i64(mine.hole[1])
    score = chen_score(max(one, two) >> 2, min(one, two) >> 2, one & 3 == two & 3)

    # Position: each player still to speak, up to the big blind, asks for a better hand.
    behind, other = 0, seat
    while other != hand.big_blind_seat and behind < 5:
        other = next_seat(hand.seated, other)
        behind += 1
    heads_up = popcount(hand.seated) == 2
    opening = 3.0 if heads_up else 4.0 + 0.8 * behind
    price = min(hand.current_bet, mine.bet + mine.stack) / hand.big_blind

    if price <= 1:
        to_raise = to_call = opening + 3 * (behind == 0)
    elif price <= 5:
        to_raise, to_call = 11.0 - 2 * heads_up, opening + 1.5
    elif price <= 20:
        to_raise, to_call = 13.0 - 2 * heads_up, 9.0 - 2 * heads_up
    else:
        to_raise, to_call = 14.0, 10.0 - heads_up
    if score >= to_raise:
        return raising_index(table, settings, 0.75, score >= 12)
    return calling_index(table, settings) if score >= to_call else stand_in(table.menu)


@rule
def grade(hand: Hand) -> int:
    """What the hole cards add to the board."""
    hole, board = hole_cards(hand, hand.to_act), board_cards(hand, cards_on_board(hand))
    mine, shared = strength(hole | board), strength(board)
    category, on_board = mine >> 20, shared >> 20
    if category > on_board:
        if category >= STRAIGHT or (category >= TWO_PAIR and (on_board < PAIR or category > TWO_PAIR)):
            return MONSTER
        own = rank_set(hole)
        paired = own if popcount(own) == 1 else own & rank_set(board)
        return TOP_PAIR if top_rank(paired) >= top_rank(rank_set(board)) else WEAK_PAIR
    if category >= STRAIGHT:
        return TOP_PAIR if mine > shared else WEAK_PAIR
    drawing = longest_suit(hole, board)[0] == 4 or straight_outs(hole, board) >= 2
    return DRAW if drawing and hand.street != hand.structure.last_street else NOTHING


@routine
def _tight(table: Table, settings: Settings) -> int:
    hand = table.hand
    if hand.street == PREFLOP:
        return _tight_preflop(table, settings)
    made = grade(hand)
    if made == MONSTER:
        return raising_index(table, settings, 0.75, True)
    if not call_cost(hand):
        in_position = next_seat(hand.active, hand.button) != hand.to_act
        bluffs = popcount(hand.live) == 2 and (made == DRAW or (hand.street == FLOP and in_position))
        if made == TOP_PAIR or bluffs:
            return raising_index(table, settings, 0.75 if made == TOP_PAIR else 0.5, False)
    elif made == TOP_PAIR or (made > NOTHING and _pot_odds(hand) <= (0.3 if made == DRAW else 0.34)):
        return calling_index(table, settings)
    return stand_in(table.menu)


@rule
def _equity_against_random(hand: Hand, opponents: int, state: Any) -> tuple[Any, float]:
    shown = cards_on_board(hand)
    hole, board = hole_cards(hand, hand.to_act), board_cards(hand, shown)
    total = 0.0
    for _ in range(EQUITY_SAMPLES):
        state, runout = draw_cards(state, hole | board, cards_at_showdown(hand) - shown)
        used, full = hole | board | runout, board | runout
        mine, winners = strength(hole | full), 1
        for _ in range(opponents):
            state, cards = draw_cards(state, used, 2)
            used |= cards
            theirs = strength(cards | full)
            winners += theirs == mine
            if theirs > mine:
                break
        else:
            total += 1 / winners
    return state, total / EQUITY_SAMPLES


@routine
def _equity(table: Table, settings: Settings) -> int:
    hand = table.hand
    opponents = i64(popcount(hand.live)) - 1
    table.generator, equity = _equity_against_random(hand, opponents, u64(table.generator))
    fair = 1 / (opponents + 1)
    edge = (equity - fair) / (1 - fair)  # 0 for an average hand, 1 for the nuts
    raised = hand.current_bet > (hand.big_blind if hand.street == PREFLOP else 0)
    if edge >= (0.55 if raised else 0.2):
        return raising_index(table, settings, 1.0 if edge >= 0.55 else 0.75, edge >= 0.55)
    if call_cost(hand) and equity >= _pot_odds(hand):
        return calling_index(table, settings)
    return stand_in(table.menu)


@rule
def simple_bot_action(bot: int, table: Table, settings: Settings) -> int:
    """The choice of a bot up to MANIAC, none of which looks at a card."""
    if bot == RANDOM:
        return _random(table)
    if bot == MANIAC:
        return raising_index(table, settings, 1.0, True)
    return calling_index(table, settings) if bot == CALLER else stand_in(table.menu)


@rule
def bot_action(bot: int, table: Table, settings: Settings) -> int:
    if bot <= MANIAC:
        return simple_bot_action(bot, table, settings)
    return _tight(table, settings) if bot == TIGHT else _equity(table, settings)
