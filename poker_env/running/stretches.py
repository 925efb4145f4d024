"""One job of `simulate`: some tables, each of which plays a stretch of the run's hands."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.adapter.base import NOT_COMPILED
from poker_engine.compiled.jit import kernel
from poker_engine.rules.records import HAND_OVER, Array, settings_in, table_at
from poker_engine.rules.table import next_hand
from poker_engine.tables.options import TableOptions
from poker_engine.tables.settings import settings_of
from poker_engine.tables.tables import Tables
from poker_env.running.bot_play import expect_hands
from poker_env.running.lineup import Lineup
from poker_env.running.recording import hand_texts

if TYPE_CHECKING:
    from poker_env.histories.writer import HistoryWriter

GAME_HANDS = 4096  # where stacks carry over, a table plays this many hands, and then finishes its game
BLOCKS = 256  # at most; the intervals come from the spread between blocks of hands


class Job(NamedTuple):
    tables: range  #: their places in the run
    hands: int  #: the most that each plays
    live: bool  #: whether each hand goes straight to the history


class Stretches(NamedTuple):
    """What a job played, with a row for each table. A stretch is made of pieces that are independent."""

    piece_chips: Array  #: `[tables, pieces, players]`
    piece_hands: Array  #: `[tables, pieces]`
    decisions: Array
    wins: Array  #: `[tables, players]`
    prizes: Array  #: likewise
    finished: Array  #: whether it played its share of the hands, and saw its last game out
    texts: list[list[bytes]]  #: its hands, for the history

    @property
    def hands(self) -> Array:
        hands: Array = self.piece_hands.sum(axis=1)
        return hands

    def first(self, tables: int) -> "Stretches":
        return Stretches._make(field[:tables] for field in self)


@kernel
def _deal_on(tables: Array, settings: Array, rows: Array) -> None:
    for row in rows:
        next_hand(table_at(tables, row), settings_in(settings))


@dataclass
class Simulator:
    """Plays any job of a run of `hands` hands."""

    agents: list[Adapter]
    names: list[str]
    options: TableOptions
    hands: int
    seed: int
    device: str
    writer: "HistoryWriter | None"

    def __post_init__(self) -> None:
        options = self.options
        self.bots = [agent.bot for agent in self.agents]
        self.stateless = all(agent.stateless for agent in self.agents)
        watched = options.check_invariants or self.writer or any(agent.has_hooks for agent in self.agents)
        self.compiled = NOT_COMPILED not in self.bots and not watched
        #: Whether it plays games that can end.
        self.has_games = options.episode == "game" and bool(options.max_hands or not options.rebuy)
        #: How many hands in a row depend on each other.
        self.linked_hands = 1 if options.hands_stand_alone else GAME_HANDS
        if options.episode == "session" and options.max_hands:
            self.linked_hands = options.max_hands

    def __call__(self, job: Job) -> Stretches:
        places, players = np.arange(job.tables.start, job.tables.stop), self.options.num_players
        tables = Tables(len(places), self.options)
        texts: list[list[bytes]] = [[] for _ in places] if self.writer else []
        if self.compiled:
            expect_hands(tables, self.hands, self.bots)
        if self.options.hands_stand_alone:  # any row can deal any hand of table 0
            tables.seed(self.seed, numbers=0, first_hands=places * job.hands)
        else:
            tables.seed(self.seed, numbers=places)

        def record(rows: Array) -> None:
            finished = hand_texts(tables, rows, self.names)
            if job.live and self.writer:
                self.writer.append(finished)
            else:
                for row, text in zip(rows.tolist(), finished, strict=True):
                    texts[row].append(text)

        if self.writer:
            tables.listeners.append(record)
        lineup = Lineup(tables, self.agents, new_opponents=False)
        if self.has_games:
            chips, hands = self._play_games(lineup, job.hands)
        else:
            chips = np.zeros((len(places), 1, players), np.int64)
            hands = np.minimum(self.hands - places * job.hands, job.hands)[:, None]
            self._play(lineup, hands[:, 0], chips[:, 0])
        finished = (tables.status != HAND_OVER) & (hands.sum(axis=1) >= GAME_HANDS)
        decisions = tables.records["decisions"].copy()
        wins, prizes = tables.tally("wins"), tables.tally("prize_money")
        return Stretches(chips, hands, decisions, wins, prizes, finished, texts)

    def _play_games(self, lineup: Lineup, limit: int) -> tuple[Array, Array]:
        """Each piece is whole games: one, or as many as it takes to fill a block."""
        tables, pieces, piece = lineup.tables, [], -(-self.hands // BLOCKS)
        tables.shape = tuple(fixed for fixed in tables.shape if fixed[0] != "one_episode")
        played = np.zeros(len(tables), np.int64)
        while (share := min(limit, GAME_HANDS) - played).max() > 0:
            chips = np.zeros((len(tables), self.options.num_players), np.int64)
            tables.settings = settings_of(self.options)
            self._play(lineup, share.clip(0, piece), chips)
            tables.settings = settings_of(self.options, one_episode=True)
            self._play(lineup, (limit - tables.records["hand_number"]) * (tables.status == HAND_OVER), chips)
            before, played = played, tables.records["hand_number"].astype(np.int64)
            pieces.append((chips, played - before))
        chips, hands = (np.stack(each, axis=1) for each in zip(*pieces, strict=True))
        return chips, hands

    def _play(self, lineup: Lineup, hands: Array, chips: Array) -> None:
        """Each table plays up to this many more hands, and its row of `chips` gains the results."""
        tables, rows = lineup.tables, np.flatnonzero(hands)
        tables.records["hands_left"] = hands
        tables.mark_verified()
        if self.device == "cuda" and len(rows):
            from poker_env.cuda.simulation import play_on_gpu

            playing, won = tables.take(rows), chips[rows]
            play_on_gpu(playing, self.bots, won)
            tables.data[rows], chips[rows] = playing.data, won
        elif len(rows):
            if self.has_games:
                tables.change(_deal_on, rows)
            else:
                tables.start_episodes(rows)
            lineup.run(rows, chips)
