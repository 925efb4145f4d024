"""Whole hands between compiled bots, as the CPU and the GPU both run them."""

from typing import Any

from poker_agents.bots.strategies import bot_action
from poker_engine.compiled.intrinsics import each
from poker_engine.compiled.jit import rule
from poker_engine.rules.pots import net_chips
from poker_engine.rules.records import PLAYING, Settings, Table
from poker_engine.rules.table import next_hand, play_index


@rule
def play_hands(table: Table, settings: Settings, bots: Any, hands: int, totals: Any) -> None:
    """`totals` gains each player's winnings, and last the number of decisions."""
    hand, players = table.hand, settings.num_players
    for _ in range(hands):
        next_hand(table, settings)
        while table.status == PLAYING:
            play_index(table, settings, bot_action(bots[table.player[hand.to_act & 15]], table, settings))
        for seat in each(hand.seated):
            totals[table.player[seat]] += net_chips(hand, seat)
        totals[players] += hand.num_actions
