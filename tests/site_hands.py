"""Made-up hands in the text of PokerStars and GGPoker, which several test files share."""

from decimal import Decimal

import poker_engine as pe
from poker_engine.hand.state import uncalled_bet

CASH = """\
PokerStars Hand #1001:  Hold'em No Limit ($0.05/$0.10 USD) - 2020/01/02 3:04:05 ET
Table 'Test One' 6-max Seat #2 is the button
Seat 2: player_a ($10 in chips)
Seat 3: player_b ($4.50 in chips)
Seat 4: player_idle ($7 in chips) is sitting out
Seat 6: player_c ($12.25 in chips)
player_b: posts small blind $0.05
player_c: posts big blind $0.10
*** HOLE CARDS ***
Dealt to player_a [Ah Ad]
player_a: raises $0.20 to $0.30
player_b: folds
player_idle said, "player_c: folds"
player_c: calls $0.20
*** FLOP *** [2c 7d 9h]
player_c: checks
player_a: bets $0.50
player_new joins the table at seat #1
player_c: calls $0.50
*** TURN *** [2c 7d 9h] [Js]
player_c: checks
player_a: checks
*** RIVER *** [2c 7d 9h Js] [3s]
player_c: bets $1
player_a: calls $1
*** SHOW DOWN ***
player_c: shows [Kh Kd] (a pair of Kings)
player_a: shows [Ah Ad] (a pair of Aces)
player_a collected $3.50 from pot
*** SUMMARY ***
Total pot $3.65 | Rake $0.15
Board [2c 7d 9h Js 3s]
Seat 2: player_a (button) showed [Ah Ad] and won ($3.50) with a pair of Aces
Seat 3: player_b (small blind) folded before Flop
Seat 6: player_c (big blind) showed [Kh Kd] and lost with a pair of Kings
"""

RUN_TWICE = """\
Poker Hand #RC2002: Hold'em No Limit ($0.5/$1) - 2024/05/06 07:08:09
Table 'TestTwo' 6-max Seat #1 is the button
Seat 1: Hero ($50 in chips)
Seat 2: player_b ($100 in chips)
Seat 3: player_c ($80 in chips)
Cash Drop to Pot : total $10.01
player_b: posts small blind $0.5
player_c: posts big blind $1
*** HOLE CARDS ***
Dealt to Hero [Ah Ad]
Dealt to player_b
Dealt to player_c
Hero: raises $49 to $50 and is all-in
player_b: folds
player_c: calls $49
Hero: shows [Ah Ad]
player_c: shows [Kh Kd]
*** FIRST FLOP *** [2c 7d 9h]
*** FIRST TURN *** [2c 7d 9h] [Js]
*** FIRST RIVER *** [2c 7d 9h Js] [3s]
*** SECOND FLOP *** [Kc 4d 8h]
*** SECOND TURN *** [Kc 4d 8h] [Qs]
*** SECOND RIVER *** [Kc 4d 8h Qs] [5s]
*** FIRST SHOWDOWN ***
Hero collected $53.26 from pot
*** SECOND SHOWDOWN ***
player_c collected $53.25 from pot
*** SUMMARY ***
Total pot $110.51 | Rake $3 | Jackpot $1 | Bingo $0 | Fortune $0 | Tax $0
Hand was run two times
"""

_POSTS = {pe.PostKind.SMALL_BLIND: "small blind", pe.PostKind.BIG_BLIND: "big blind"}


def money(text):
    return list(map(Decimal, text.split()))


def tournament_text(state, number=1, game="Hold'em No Limit"):
    """A finished hand as PokerStars would write it: with what short stacks paid, not what they owed."""
    config, behind, bets, board = state.config, state.starting_stacks, [0] * state.num_seats, []
    stakes = (
        (config.small_blind, config.big_blind) if "No" in game else (config.big_blind, 2 * config.big_blind)
    )
    lines = [
        f"PokerStars Hand #{number}: Tournament #9, $1+$0.10 USD {game}"
        f" - Level I ({stakes[0]:,}/{stakes[1]:,}) - 2020/01/02 3:04:05 ET",
        f"Table '9 1' 10-max Seat #{state.button + 1} is the button",
        *(f"Seat {seat + 1}: player_{seat} ({stack:,} in chips)" for seat, stack in enumerate(behind)),
    ]

    def spends(seat, words, chips, shown=None):
        behind[seat] -= chips
        lines.append(f"player_{seat}: {words} {shown or chips:,}" + " and is all-in" * (not behind[seat]))

    def cards(values):
        return f"[{pe.cards_str(values)}]"

    for event in pe.events(state):
        if isinstance(event, pe.Posted) and (chips := min(event.amount, behind[event.seat])):
            spends(event.seat, f"posts {_POSTS.get(event.kind, 'the ante')}", chips)
            bets[event.seat] += chips * (event.kind in _POSTS)
        elif isinstance(event, pe.StreetDealt):
            lines.append(f"*** {event.street.name} *** {cards(board) if board else ''} {cards(event.cards)}")
            board, bets = [*board, *event.cards], [0] * state.num_seats
        elif isinstance(event, pe.Acted) and event.kind is pe.Kind.RAISE:
            words = f"raises {event.amount - max(bets):,} to" if any(bets) or not board else "bets"
            spends(event.seat, words, event.amount - bets[event.seat], event.amount)
            bets[event.seat] = event.amount
        elif isinstance(event, pe.Acted) and event.kind is pe.Kind.CALL:
            spends(event.seat, "calls", event.amount)
            bets[event.seat] += event.amount
        elif isinstance(event, pe.Acted):
            lines.append(f"player_{event.seat}: {event.kind.name.lower()}s")
    won, (seat, returned) = pe.payouts(state), uncalled_bet(state) or (0, 0)
    won[seat] -= returned
    lines += [f"Uncalled bet ({returned:,}) returned to player_{seat}"] * bool(returned)
    for seat in range(state.num_seats):
        if state.outcome is pe.Outcome.SHOWDOWN and not (state.out[seat] or state.folded[seat]):
            lines.append(f"player_{seat}: shows {cards(state.hole(seat))}")
        lines += [f"player_{seat} collected {won[seat]:,} from pot"] * bool(won[seat])
    return "\n".join([*lines, "*** SUMMARY ***", f"Total pot {sum(won):,} | Rake 0", "", ""])
