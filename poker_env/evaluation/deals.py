"""Playing the deals of a match. A deal is a hand, a session or a run of a game, once for each rotation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from poker_agents.abilities import concurrency, is_stateless
from poker_agents.bots.agents import NOT_COMPILED, strategy_of
from poker_agents.protocol import Agent
from poker_engine.rules.records import Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_env.evaluation.aivat import take_off_luck
from poker_env.evaluation.duplicates import Recollection, casts_for
from poker_env.running.lineup import Lineup
from poker_env.running.recording import record_hands
from poker_env.running.seating import tables_at_once
from poker_env.running.style import NUM_COUNTS, blank_styles

_HANDS_OF_GAMES = 200  # where stacks carry over and there is no max_hands, a deal is a run of this many hands
_TABLES = 4096
# Bots play a hand sooner than a table can be set up, so each of their tables plays several deals in a row.
_BOT_TABLES, _IN_A_ROW = 512, 32
_AIVAT_TABLES = 16  # a hand then takes milliseconds, and progress is only seen between jobs
_OTHER_DEALS = 2**40  # added to a table's number for each rotation that must not be a duplicate


def told_apart(names: Sequence[str]) -> list[str]:
    """The names, with each that repeats given its place in the list."""
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


class Played(NamedTuple):
    results: Array  #: `[deals, agents]`, in big blinds a hand
    styles: Array  #: `[agents, NUM_COUNTS]`
    dealt_in: Array  #: `[agents]`, in hands


@dataclass
class DealPlayer:
    agents: list[Agent]
    names: list[str]
    options: TableOptions
    seed: int
    rotations: int
    all_in_ev: bool
    writer: Any = None
    aivat: bool = False

    def __post_init__(self) -> None:
        options = self.options
        self.hands_a_deal = 1 if options.hands_stand_alone else options.max_hands or _HANDS_OF_GAMES
        self.stateless = all(is_stateless(agent) for agent in self.agents)
        most = _TABLES if self.hands_a_deal == 1 else _TABLES // 8
        if self.aivat:
            most = _AIVAT_TABLES if self.hands_a_deal == 1 else self.rotations
            most *= max([concurrency(agent) for agent in self.agents])
        #: How many deals are played side by side.
        self.width = tables_at_once(self.agents, most // self.rotations)
        only_bots = all(strategy_of(agent) != NOT_COMPILED for agent in self.agents)
        watched = self.aivat or self.writer or options.check_invariants
        self._in_a_row = 1
        if only_bots and self.stateless and options.hands_stand_alone and not watched:
            self._in_a_row, self.width = _IN_A_ROW, _BOT_TABLES // self.rotations * _IN_A_ROW
        self._casts = None if self.stateless else casts_for(self.agents, self.rotations)

    def __call__(self, deals: range) -> Played:
        whole = len(deals) - len(deals) % self._in_a_row
        pieces = [deals[start : min(start + self.width, whole)] for start in range(0, whole, self.width)]
        parts = [self._rotate(piece) for piece in (*pieces, deals[whole:]) if piece]
        results, styles, dealt_in = zip(*parts, strict=True)
        return Played(np.concatenate(results), np.sum(styles, axis=0), np.sum(dealt_in, axis=0))

    def _rotate(self, deals: range) -> Played:
        if self.stateless:
            return self._play(deals, range(self.rotations), self.agents, True)
        idle = [Recollection(cast) for cast in self._casts[1:]] if self._casts else []
        parts = []
        for rotation in range(self.rotations):
            if rotation and self._casts and idle[rotation - 1].has_changed():
                self._casts = None
            cast = self._casts[rotation] if self._casts else self.agents
            parts.append(self._play(deals, range(rotation, rotation + 1), cast, self._casts is not None))
        return Played(*(np.sum(column, axis=0) for column in zip(*parts, strict=True)))

    def _play(self, deals: range, rotations: range, agents: Sequence[Agent], duplicate: bool) -> Played:
        """These rotations' share of the results."""
        players = self.options.num_players
        in_a_row = 1 if len(deals) % self._in_a_row else self._in_a_row
        firsts = np.arange(deals.start, deals.stop, in_a_row)
        deal, rotation = np.repeat(firsts, len(rotations)), np.tile(rotations, len(firsts))
        tables, apart = Tables(len(deal), self.options), 0 if duplicate else rotation * _OTHER_DEALS
        numbers, first_hands = (apart, deal) if self.options.hands_stand_alone else (apart + deal, 0)
        hands = in_a_row * self.hands_a_deal
        tables.seed(
            self.seed, numbers=numbers, first_hands=first_hands, generator_streams=rotation, hands=hands
        )
        lineup = Lineup(tables, agents, new_opponents=False)
        seating = lineup.seating.reshape(len(firsts), len(rotations), players)
        seating[:] = np.add.outer(rotations, range(players)) % players
        names = told_apart(self.names)
        record_hands(tables, self.writer, lambda row: [names[index] for index in lineup.seating[row]])

        chips = np.zeros((len(deal), in_a_row, players) if in_a_row > 1 else (len(deal), players))
        styles = blank_styles(len(deal), players)
        if self.aivat:
            take_off_luck(tables, agents, lineup.seating, chips)
        tables.start_episodes(tables.all_rows())
        lineup.run(tables.all_rows(), chips, all_in_ev=self.all_in_ev and not self.aivat, styles=styles)

        def by_agent(values: Array, axis: int) -> Array:
            """Sums over the rotations, in each of which agent `(player + rotation) % players` is `player`."""
            grouped = values.reshape(len(firsts), len(rotations), *values.shape[1:])
            total: Array = np.sum([np.roll(grouped[:, i], turn, axis) for i, turn in enumerate(rotations)], 0)
            return total

        by_deal = by_agent(chips.reshape(-1, in_a_row, players), 2).reshape(-1, players)
        missed = by_agent(tables.tally("hands_missed"), 1).sum(axis=0)
        return Played(
            by_deal / (self.rotations * self.hands_a_deal * self.options.big_blind),
            by_agent(styles, 1).sum(axis=0)[:, :NUM_COUNTS],
            len(deal) * hands - missed,
        )
