"""`collect`: agents' play as a data set for offline reinforcement learning."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_agents.adapter import Adapter, sample_rows
from poker_agents.loading import AgentSpec
from poker_agents.text.agent import reply_for
from poker_engine.memory import require_memory
from poker_engine.observations.observers import Tokens, observer_of
from poker_engine.rules.records import PLAYING, Array
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action
from poker_engine.validation import seed_or_entropy, whole
from poker_env.histories.dataset import Dataset
from poker_env.running.descriptions import Descriptions, is_text
from poker_env.running.jobs import Progress
from poker_env.running.lineup import Lineup, players_of, start_sessions, table_for, tables_at_once
from poker_env.running.stretches import GAME_HANDS

_TABLES = 4096
_SEEN = "observations."

#: A data set's arrays by name. The names of the observation's parts start with `_SEEN`.
Columns = dict[str, Array]


def _on_table_menu(agent: Adapter, tables: Tables, rows: Array) -> Array:
    """An agent's probabilities, with each of its own bet sizes counted as the table's nearest."""
    own = agent.probabilities(tables, rows)
    if agent.options.bet_sizes == tables.options.bet_sizes:
        return own
    copies, shares = tables.take(rows, agent.options), np.zeros((len(rows), tables.options.num_actions))
    for index, chances in enumerate(own.T):
        places = np.flatnonzero(chances)
        actions = copies.actions_of(places, np.full(len(places), index))
        shares[places, tables.nearest(rows[places], actions)] += chances[places]
    return shares


def _decide(lineup: Lineup, rows: Array) -> tuple[Array, Array]:
    """A menu action for each of these tables, and the probabilities that it was drawn with."""
    tables = lineup.tables
    actions = np.empty(len(rows), np.int64)
    probabilities = np.empty((len(rows), tables.options.num_actions), np.float32)
    for agent, places, choose in lineup.turns(rows):
        asked = rows[places]
        if agent.states_strategy or agent.stateless:
            probabilities[places] = chances = _on_table_menu(agent, tables, asked)
            actions[places] = sample_rows(chances, tables.uniforms(asked))
        else:  # it may remember what it is asked, so it is asked once
            probabilities[places], actions[places] = np.nan, tables.nearest(asked, choose())
    return actions, probabilities


def _play(lineup: Lineup, counts: Array, observation: str | Tokens) -> list[Columns]:
    """Play `counts[row]` hands at each table. Returns each step's rows, with the hands numbered from 0."""
    tables, rows, steps = lineup.tables, lineup.tables.all_rows(), list[Columns]()
    ends = np.cumsum(counts)
    descriptions = Descriptions(tables) if is_text(observation) else None
    hands = ends - counts  # the one that each table is at
    results = np.zeros((ends[-1], tables.options.num_players), np.int64)
    chips = np.zeros((len(rows), tables.options.num_players), np.int64)
    while len(rows):
        over = rows[tables.status[rows] != PLAYING]
        tables.settle(over, chips, by_player=False, once=True)
        results[hands[over]], chips[over] = chips[over], 0
        hands[over] += 1
        rows = rows[hands[rows] < ends[rows]]
        if len(playing := rows[tables.status[rows] == PLAYING]):
            masks = tables.masks(playing)
            seats = tables.to_act[playing].astype(np.int64)
            actions, probabilities = _decide(lineup, playing)
            step = {"action_masks": masks, "actions": actions, "probabilities": probabilities, "seats": seats}
            step |= {"hands": hands[playing], "players": tables.players[playing, seats].astype(np.int64)}
            if descriptions:
                seen = np.array(descriptions.of(playing, seats), object)
                played = zip(tables.actions_of(playing, actions).tolist(), playing.tolist(), strict=True)
                step["replies"] = np.array(
                    [reply_for(Action(*a), tables.state(row)) for a, row in played], object
                )
            else:
                seen = tables.observations(playing, observation=observation)
            parts = seen if isinstance(seen, dict) else {"": seen}
            steps.append(step | {_SEEN + name: part for name, part in parts.items()})
            tables.play_indices(playing, actions)
    for step in steps:
        won = results[step["hands"], step["seats"]]
        step["rewards"] = (won / tables.options.big_blind).astype(np.float32)
    return steps


class _Rows:
    """The data set so far, in arrays with room to spare. Room that is never written takes no memory."""

    def __init__(self, hands: int) -> None:
        self.hands, self.hands_added, self.count = hands, 0, 0
        self.columns: Columns = {}

    def _make_room(self, needed: int, like: Columns) -> None:
        expected = needed * self.hands // self.hands_added
        require_memory(
            expected * sum(column[:1].nbytes for column in like.values()), f"about {expected:,} rows"
        )
        for name, column in like.items():
            grown = np.empty((expected + (expected - needed) // 4, *column.shape[1:]), column.dtype)
            if self.count:
                grown[: self.count] = self.columns[name][: self.count]
            self.columns[name] = grown

    def add(self, steps: list[Columns], hands: int) -> None:
        """Append the steps of the next `hands` hands, so that each hand's rows follow one another."""
        first_hand, self.hands_added = self.hands_added, self.hands_added + hands
        if not steps:
            return
        lengths = np.bincount(np.concatenate([step["hands"] for step in steps]), minlength=hands)
        places, needed = self.count + np.cumsum(lengths) - lengths, self.count + int(lengths.sum())
        if needed > len(self.columns.get("actions", ())):
            self._make_room(needed, steps[0])
        for step in steps:
            where = places[step["hands"]]
            places[step["hands"]] += 1
            for name, column in step.items():
                self.columns[name][where] = column
        self.columns["hands"][self.count : needed] += first_hand
        self.count = needed

    def dataset(self, options: TableOptions) -> Dataset:
        columns: dict[str, Any] = {name: column[: self.count] for name, column in self.columns.items()}
        columns |= {name: column.tolist() for name, column in columns.items() if column.dtype == object}
        parts = {
            name.removeprefix(_SEEN): columns.pop(name) for name in self.columns if name.startswith(_SEEN)
        }
        return Dataset(observations=parts.get("", parts), options=options, skipped=0, **columns)


def collect(
    agents: Sequence[AgentSpec],
    hands: int,
    *,
    seed: int | None = None,
    observation: str | Tokens = "flat",
    progress: Progress | None = None,
    **options: Any,
) -> Dataset:
    """Play `hands` hands, with one agent a seat, and return every decision as a row of a `Dataset`.

    Each action is on the table's menu, and is drawn with the `probabilities` of its row: an agent's own
    bet sizes count as the nearest. An agent that states no probabilities is sampled 16 times if it is
    `stateless`. If it is not, it is asked once, and its rows' probabilities are NaN.

    `observation` is `"flat"`, `"tokens"`, a `Tokens` or `"text"`. `progress` is given the number of hands
    just finished. Other keywords are those of `TableOptions`. A seed deals what `simulate` deals.

    >>> data = collect(["random", "random"], 100, seed=1, variant="kuhn")
    >>> data.probabilities[0].tolist()
    [0.0, 0.5, 0.5]
    """
    seated, table = table_for(agents, options)
    hands, seed = whole("hands", hands, 1, 2**40), seed_or_entropy(seed)
    if not is_text(observation):
        observer_of(observation, "text")
    if table.episode == "hand":
        start_sessions(seated)
    run = 1 if table.hands_stand_alone else table.max_hands if table.episode == "session" else GAME_HANDS
    assert run is not None
    batch, collected = run * tables_at_once(players_of(seated), _TABLES if run == 1 else 256), _Rows(hands)
    for first in range(0, hands, batch):
        starts = np.arange(first, min(first + batch, hands), run)
        tables, counts = Tables(len(starts), table), np.minimum(hands - starts, run)
        if table.hands_stand_alone:  # any row can deal any hand of table 0
            tables.seed(seed, numbers=0, first_hands=starts, hands=counts)
        else:
            tables.seed(seed, numbers=starts // run, hands=counts)
        tables.start_episodes(tables.all_rows())
        steps = _play(Lineup(tables, seated, new_opponents=False), counts, observation)
        collected.add(steps, int(counts.sum()))
        if progress:
            progress(int(counts.sum()))
    if not collected.count:
        raise ValueError(f"the forced bets ended all {hands:,} hands, so nobody made a decision")
    return collected.dataset(table)
