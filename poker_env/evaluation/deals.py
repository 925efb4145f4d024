"""Playing a match's deals. A deal is a hand, a session, a game or a run of hands, once for each rotation."""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from poker_agents.adapter import Adapter
from poker_agents.adapter.base import NOT_COMPILED
from poker_engine.rules.records import PLAYING, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_env.evaluation import games
from poker_env.evaluation.aivat import take_off_luck
from poker_env.running.bot_play import expect_hands
from poker_env.running.jobs import in_jobs
from poker_env.running.lineup import Lineup, players_of, tables_at_once
from poker_env.running.recording import hand_texts
from poker_env.running.style import NUM_COUNTS, blank_styles

_HANDS_OF_GAMES = 200  # where stacks carry over and there is no max_hands, a deal is a run of this many hands
_TABLES = 4096
# Bots play a hand sooner than a table can be set up, so each of their tables plays several deals in a row.
_BOT_TABLES, _IN_A_ROW = 512, 32
_AIVAT_TABLES = 16  # a hand then takes milliseconds, and progress is only seen between jobs
# A rotation that must not be a duplicate starts this many hands later. Any number of seats divides it, so the
# button is where it was, and the rotations still cancel the luck of position.
_OTHER_DEALS = 2520 * 2**40


def told_apart(names: Sequence[str]) -> list[str]:
    """The names, with each that repeats given its place in the list."""
    counts = Counter(names)
    return [f"{name} ({place})" if counts[name] > 1 else name for place, name in enumerate(names, 1)]


class Played(NamedTuple):
    """Some finished deals."""

    deals: Array  #: their numbers, ascending
    #: `[deals, agents]`, in big blinds a hand; or for whole games, `[deals, agents * columns]`
    results: Array
    styles: Array  #: `[agents, NUM_COUNTS]`
    dealt_in: Array  #: `[agents]`, in hands
    hands: Sequence[list[bytes]] = ()  #: for a history: the text of each hand of each deal


def _copies(agents: list[Adapter]) -> list[Adapter]:
    """Agents that share no memory in their attributes with these, or else these themselves."""
    shared = {id(member.agent): member.agent for member in players_of(agents) if member.stateless}
    try:
        return copy.deepcopy(agents, shared)
    except Exception:  # such as for a lock or a connection. The caller has vouched for the agents.
        return agents


@dataclass
class DealPlayer:
    """Plays any range of a match's deals. With `duplicate`, the rotations of a deal have the same cards."""

    agents: list[Adapter]
    names: list[str]
    options: TableOptions
    seed: int
    rotations: int
    duplicate: bool
    all_in_ev: bool
    aivat: bool = False
    whole_games: bool = False  #: whether a deal is one game, played to its end
    records: bool = False  #: whether to keep the hands for a history
    #: If it is set, it is given each deal as soon as that is over.
    report: Callable[[Played], object] | None = None
    hands: int = 0  #: in the whole match

    def __post_init__(self) -> None:
        options, agents = self.options, self.agents
        self.hands_a_deal = 1 if options.hands_stand_alone else options.max_hands or _HANDS_OF_GAMES
        if self.whole_games:
            self.hands_a_deal = options.max_hands or games.LONGEST_GAME  # at most
        #: How many hands a deal is, or how many games.
        self.progress_a_deal = self.rotations * (1 if self.whole_games else self.hands_a_deal)
        #: How many numbers a deal's results have.
        self.columns = len(agents) * (games.PLACES + len(agents) if self.whole_games else 1)
        self.stateless = all(agent.stateless for agent in agents)
        concurrency = max(agent.concurrency for agent in agents)
        most = _TABLES if self.hands_a_deal == 1 else _TABLES // (32 if self.records else 8)
        if self.aivat:
            most = (_AIVAT_TABLES if self.hands_a_deal == 1 else self.rotations) * concurrency
        #: How many deals are played side by side.
        self.width, self._in_a_row = tables_at_once(agents, most // self.rotations), 1
        self.only_bots = all(agent.bot != NOT_COMPILED for agent in agents)
        watched = self.aivat or self.records or options.check_invariants
        if self.only_bots and self.stateless and options.hands_stand_alone and not watched:
            self._in_a_row, self.width = _IN_A_ROW, _BOT_TABLES // self.rotations * _IN_A_ROW

        # The rotations that are played together, and by whom. An agent that met the same cards again would
        # know its opponent's, so where deals repeat, each rotation has its own copy of one that may remember.
        self._turns = [(range(self.rotations), agents)]
        if not self.stateless and not self.duplicate and concurrency > 1 and self.width >= self.rotations:
            self.width //= self.rotations
        elif not self.stateless:
            self._turns = [
                (range(turn, turn + 1), _copies(agents) if turn and self.duplicate else agents)
                for turn in range(self.rotations)
            ]

    def __call__(self, deals: range) -> list[Played]:
        """The deals that did not go to `report`."""
        whole = len(deals) - len(deals) % self._in_a_row
        unreported: list[Played] = []
        for piece in filter(None, (*in_jobs(deals[:whole], self.width), deals[whole:])):
            in_a_row = 1 if len(piece) % self._in_a_row else self._in_a_row
            batch = _Batch(self, piece, in_a_row, self.report or unreported.append)
            for rotations, agents in self._turns:
                batch.play(rotations, agents)
        return unreported


class _Turn(NamedTuple):
    """Some rotations of a batch's deals. Each field has a row for each rotation of each deal."""

    rotations: range
    tables: Tables
    chips: Array
    styles: Array
    hands: list[list[bytes]]
    first_hands: Array


class _Batch:
    """Deals that are played side by side. Each table plays one rotation of `in_a_row` of them."""

    def __init__(
        self, match: DealPlayer, deals: range, in_a_row: int, report: Callable[[Played], object]
    ) -> None:
        self._match, self._in_a_row, self._report = match, in_a_row, report
        self._firsts = np.arange(deals.start, deals.stop, in_a_row)
        self._reported = np.zeros(len(self._firsts), bool)
        self._turns: list[_Turn] = []

    def play(self, rotations: range, agents: Sequence[Adapter]) -> None:
        match, firsts, in_a_row = self._match, self._firsts, self._in_a_row
        options, players = match.options, match.options.num_players
        deal, rotation = np.repeat(firsts, len(rotations)), np.tile(rotations, len(firsts))
        tables = Tables(len(deal), options, one_episode=match.whole_games)
        apart = rotation * (0 if match.duplicate else _OTHER_DEALS)
        numbers, first_hands = (0, apart + deal) if options.hands_stand_alone else (deal, apart)
        hands = in_a_row * match.hands_a_deal
        tables.seed(
            match.seed, numbers=numbers, first_hands=first_hands, generator_streams=rotation, hands=hands
        )
        if in_a_row > 1:
            expect_hands(tables, match.hands)
        lineup = Lineup(tables, agents, new_opponents=False)
        seating = lineup.seating.reshape(len(firsts), len(rotations), players)
        seating[:] = np.add.outer(rotations, range(players)) % players
        chips = np.zeros((len(deal), in_a_row, players) if in_a_row > 1 else (len(deal), players))
        styles = blank_styles(len(deal), players)
        texts: list[list[bytes]] = [[] for _ in deal] if match.records else []
        self._turns.append(_Turn(rotations, tables, chips, styles, texts, first_hands))

        def record(rows: Array) -> None:
            finished = hand_texts(tables, rows, told_apart(match.names), lineup.seating)
            for row, text in zip(rows.tolist(), finished, strict=True):
                texts[row].append(text)

        def report_finished(_: object = None) -> None:
            playing = (tables.status == PLAYING) | tables.records["unsettled"]
            self._finish(~playing.reshape(len(firsts), -1).any(axis=1))

        if match.records:
            tables.listeners.append(record)
        if match.aivat:
            take_off_luck(tables, agents, lineup.seating, chips)
        last = rotations.stop == match.rotations
        tables.start_episodes(tables.all_rows())
        lineup.run(
            tables.all_rows(),
            chips,
            all_in_ev=match.all_in_ev and not match.aivat,
            styles=styles,
            after_settling=report_finished if last and match.report else None,
        )
        if last:
            report_finished()

    def _finish(self, over: Array) -> None:
        """Report those of these deals that have not been yet."""
        match, in_a_row, players = self._match, self._in_a_row, self._match.options.num_players
        if not len(places := np.flatnonzero(over & ~self._reported)):
            return
        results, styles, dealt_in = 0, 0, np.zeros(players, np.int64)

        def by_agent(rotations: range, values: Array, axis: int) -> Any:
            """Sums over the rotations, in each of which agent `(player + rotation) % players` is `player`."""
            grouped = values.reshape(len(places), len(rotations), *values.shape[1:])
            first, *others = (
                grouped[:, i].take(np.arange(players) - turn, axis) if turn else grouped[:, i]
                for i, turn in enumerate(rotations)
            )
            return sum(others, first)

        hands: list[list[bytes]] = [[] for _ in places] if match.records else []
        for rotations, tables, chips, their_styles, texts, first_hands in self._turns:
            rows = np.arange(len(tables)).reshape(len(over), -1)[places]
            chosen = slice(None) if len(places) == len(over) else rows.ravel()
            if match.whole_games:
                dealt = (tables.records["hand_number"] - first_hands)[chosen]
                results += by_agent(rotations, games.outcomes(tables, rows.ravel(), chips[chosen], dealt), 1)
                dealt_in += dealt.sum()
            else:
                results += by_agent(rotations, chips[chosen].reshape(-1, in_a_row, players), 2)
                dealt_in += rows.size * in_a_row * match.hands_a_deal
            if match.options.episode == "game":
                dealt_in -= by_agent(rotations, tables.tally("hands_missed")[chosen], 1).sum(axis=0)
            styles += by_agent(rotations, their_styles[chosen], 1).sum(axis=0)[:, :NUM_COUNTS]
            for turn in rows.T.tolist() if hands else ():
                for deal, row in zip(hands, turn, strict=True):
                    deal += texts[row]
        deals = np.add.outer(self._firsts[places], range(in_a_row)).ravel()
        unit = 1 if match.whole_games else match.rotations * match.hands_a_deal * match.options.big_blind
        self._reported[places] = True
        by_deal = np.divide(results, unit).reshape(len(deals), -1)
        self._report(Played(deals, by_deal, np.asarray(styles), dealt_in, hands))
