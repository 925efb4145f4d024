"""Real hands as training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

import poker_engine as pe
from poker_engine.hand.recording import play_event
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.tables.options import DEFAULT_BET_SIZES, TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.validation import PathLike, flag, whole
from poker_env.histories.playing import ReplayedHand
from poker_env.histories.replaying import read_hands


@dataclass(frozen=True, slots=True)
class Dataset:
    """One row a decision, in the layout and the menu of an env with `options`."""

    observations: Array  #: float32 `[n, d]`
    action_masks: Array  #: int8 `[n, a]`
    actions: Array  #: int64 `[n]`: the unmasked menu action nearest to the real one
    rewards: Array  #: float32 `[n]`: what the player won or lost in the whole hand, in big blinds
    hands: Array  #: int64 `[n]`: the hand's place in the file, from 0
    seats: Array  #: int64 `[n]`: 0 for p1, and so on
    options: TableOptions
    skipped: int  #: hands left out as bad or incomplete

    def __len__(self) -> int:
        return len(self.actions)


def _decisions(hand: ReplayedHand, final: pe.State) -> list[tuple[pe.State, pe.Acted]]:
    """The record before each action whose player's cards, and board, the file gives."""
    log = pe.events(final)
    opening = sum(isinstance(event, pe.Started | pe.Posted | pe.Dealt) for event in log)
    state, decisions = pe.replay(log[:opening]), []
    for acted in final.history:
        if hand.known_cards.issuperset(state.hole(acted.seat) + state.board):
            decisions.append((state.copy(), acted))
        play_event(state, acted)
    return decisions


def load_dataset(
    path: PathLike,
    *,
    num_players: int | None = None,
    bet_sizes: Sequence[float] = DEFAULT_BET_SIZES,
    max_hands: int | None = None,
    skip_bad: bool = False,
) -> Dataset:
    """Every decision in a PHH file that was made with known cards, in a hand with a known result.

    `num_players` defaults to the file's largest table; a smaller table gets empty seats. A bad hand
    raises `ValueError`, unless `skip_bad` is set.
    """
    most = MAX_SEATS if num_players is None else TableOptions(num_players).num_players
    bet_sizes, skip_bad = TableOptions(bet_sizes=bet_sizes).bet_sizes, flag("skip_bad", skip_bad)
    limit = None if max_hands is None else whole("max_hands", max_hands, 1)
    records, rows, rewards = [], [], []
    largest, skipped = 2, 0
    for place, hand in enumerate(islice(read_hands(path), limit)):
        if hand.error and not skip_bad:
            raise ValueError(f"{path}, hand {hand.name}: {hand.error}")
        final = hand.state
        if final is None or hand.finishing_stacks is None:
            skipped += 1
            continue
        if final.num_seats > most:
            raise ValueError(
                f"{path}, hand {hand.name} has {final.num_seats} players, above num_players={most}"
            )
        largest = max(largest, final.num_seats)
        net = [float(won * hand.scale) / final.config.big_blind for won in hand.net or ()]
        for record, acted in _decisions(hand, final):
            records.append(record)
            rows.append((acted.kind, acted.amount, place, acted.seat))
            rewards.append(net[acted.seat])

    options = TableOptions(num_players or largest, bet_sizes=bet_sizes)
    columns, tables = np.array(rows, np.int64).reshape(-1, 4), Tables.holding(records, options)
    actions = tables.nearest(tables.all_rows(), columns[:, :2].copy())
    observations, masks = tables.observe(tables.all_rows())
    hands, seats = columns[:, 2].copy(), columns[:, 3].copy()
    return Dataset(
        observations, masks, actions, np.array(rewards, np.float32), hands, seats, options, skipped
    )
