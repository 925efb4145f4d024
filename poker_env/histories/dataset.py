"""Real hands as training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

import poker_engine as pe
from poker_engine.rules.records import MAX_SEATS, Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.tables.options import DEFAULT_BET_SIZES, TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.validation import PathLike, choice, flag, instance, whole
from poker_env.histories.playing import known_decisions
from poker_env.histories.replaying import read_hands


@dataclass(frozen=True, slots=True)
class Dataset:
    """One row a decision, in the layout and the menu of an env with `options`."""

    observations: Array  #: float32 `[n, d]`
    action_masks: Array  #: int8 `[n, a]`
    actions: Array  #: int64 `[n]`: the unmasked menu action nearest to the real one
    rewards: Array  #: float32 `[n]`: what the player won or lost in the whole hand, in big blinds
    hands: Array  #: int64 `[n]`: the hand's place among those read, from 0
    seats: Array  #: int64 `[n]`: 0 for p1, and so on
    options: TableOptions
    skipped: int  #: hands left out as bad, incomplete or of another variant

    def __len__(self) -> int:
        return len(self.actions)


def load_dataset(
    path: PathLike,
    *,
    num_players: int | None = None,
    bet_sizes: Sequence[float] = DEFAULT_BET_SIZES,
    max_hands: int | None = None,
    skip_bad: bool = False,
    variant: str | None = None,
    player: str | None = None,
) -> Dataset:
    """Every decision that was made with known cards in a hand with a known result, from a file or a folder.

    `num_players` defaults to the largest table; a smaller table gets empty seats. A bad hand raises
    `ValueError`, unless `skip_bad` is set. `variant` and `player` keep only those hands and that player.
    """
    most = MAX_SEATS if num_players is None else TableOptions(num_players).num_players
    bet_sizes, skip_bad = TableOptions(bet_sizes=bet_sizes).bet_sizes, flag("skip_bad", skip_bad)
    limit = None if max_hands is None else whole("max_hands", max_hands, 1)
    choice("variant", variant, None, *VARIANTS)
    if player is not None:
        instance("player", player, str)
    states, actions, rows, rewards = [], [], [], []
    largest, skipped, kept, is_seated = 2, 0, variant, player is None
    for place, hand in enumerate(islice(read_hands(path), limit)):
        where, final = f"{hand.path}, hand {hand.name}", hand.state
        if hand.error and not skip_bad:
            raise ValueError(f"{where}: {hand.error}")
        if final is None or hand.finishing_stacks is None or variant not in (None, final.config.variant):
            skipped += 1
            continue
        kept = kept or final.config.variant
        if final.config.variant != kept:
            raise ValueError(
                f"{where} is {final.config.variant}, after {kept} hands: choose one with variant="
            )
        if final.num_seats > most:
            raise ValueError(f"{where} has {final.num_seats} players, above num_players={most}")
        largest, is_seated = max(largest, final.num_seats), is_seated or player in hand.players
        net = [float(won * hand.scale) / final.config.big_blind for won in hand.net or ()]
        seats = [seat for seat, name in enumerate(hand.players) if player in (None, name)]
        for state, acted in known_decisions(hand, seats):
            states.append(state)
            actions.append(acted.action)
            rows.append((place, acted.seat))
            rewards.append(net[acted.seat])
    if not is_seated:
        raise ValueError(f"{path} has no settled hand with a player named {player!r}")

    options = TableOptions(num_players or largest, bet_sizes=bet_sizes, variant=kept or "no-limit")
    hands = pe.Hands(Tables.holding(states, options))  # `Hands.of` would insist on one size and stake
    places, seats_ = np.array(rows, np.int64).reshape(-1, 2).T.copy()
    return Dataset(
        hands.observation(),
        hands.action_mask(),
        hands.nearest(actions),
        np.array(rewards, np.float32),
        places,
        seats_,
        options,
        skipped,
    )
