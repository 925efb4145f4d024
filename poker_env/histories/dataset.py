"""Decisions as training data, and hand histories read into that form."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents.text.agent import reply_for
from poker_engine.observations.observers import arrays_of, observer_of
from poker_engine.rules.records import MAX_CHIPS, MAX_SEATS, Array
from poker_engine.rules.variants import VARIANTS
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import DEFAULT_BET_SIZES
from poker_engine.validation import PathLike, choice, flag, instance, whole
from poker_env.histories.playing import known_decisions
from poker_env.histories.replaying import read_hands

_TABLES = 4096
_STAKES = ("small_blind", "big_blind", "ante", "big_blind_ante", "straddle")
_StacksByStakes = dict[tuple[int, ...], list[list[int]]]  # each hand's starting stacks


@dataclass(frozen=True, slots=True)
class Dataset:
    """One row a decision, hand by hand and in the order of play. `load_dataset` and `collect` make one.

    Attributes:
        observations: What the player saw: float32 `[n, d]`, a dict of arrays of `n` rows, or a list of texts.
        action_masks: int8 `[n, a]`, with 1 for each action that the menu offered.
        actions: int64 `[n]`: the menu action. For a hand history, it is the nearest to the real one.
        rewards: float32 `[n]`: what the player won or lost in the whole hand, in big blinds.
        hands: int64 `[n]`: the hand's place among those read or played, from 0.
        seats: int64 `[n]`: the player's seat. For a hand history, 0 is p1, on the left of the button.
        options: The table, whose layout and menu the rows have. For a hand history it has the commonest
            stakes in the files, and the stacks seen at those stakes.
        skipped: Hands left out as bad, incomplete or of another variant.
        probabilities: float32 `[n, a]`: the chance that the agent gave each action. None for a hand history.
        players: int64 `[n]`: the agent's place in the list that `collect` got. None for a hand history.
        other_stakes: How many of the hands were played at other stakes than those of `options`.
        replies: With text, each action as a language model would answer, with its real amount.
    """

    observations: Any
    action_masks: Array
    actions: Array
    rewards: Array
    hands: Array
    seats: Array
    options: TableOptions
    skipped: int
    probabilities: Array | None = None
    players: Array | None = None
    other_stakes: int = 0
    replies: list[str] | None = None

    def __len__(self) -> int:
        return len(self.actions)

    def next_rows(self) -> Array:
        """int64 `[n]`: the row of the same player's next decision in the hand, or -1 after their last.

        A transition leads from a row to its next, and only a player's last earns the hand's reward.
        """
        order, following = np.lexsort((self.seats, self.hands)), np.full(len(self), -1)
        goes_on = (np.diff(self.hands[order]) == 0) & (np.diff(self.seats[order]) == 0)
        following[order[:-1][goes_on]] = order[1:][goes_on]
        return following


def _stakes(state: pe.State) -> tuple[int, ...]:
    """The values of the options `_STAKES`, in the engine's chips."""
    config, posts = state.config, state._posts or ()
    straddle = max((post.amount for post in posts if post.kind is pe.PostKind.STRADDLE), default=0)
    return config.small_blind, config.big_blind, config.ante, config.big_blind_ante, straddle


def _commonest_table(plain: TableOptions, seen: _StacksByStakes) -> tuple[TableOptions, int]:
    """These options with the commonest stakes and their stacks, and the number of other hands."""
    total = sum(map(len, seen.values()))
    for stakes, stacks in sorted(seen.items(), key=lambda entry: -len(entry[1])):
        low, high = min(map(min, stacks)), min(max(map(max, stacks)), MAX_CHIPS)
        table: dict[str, Any] = {"stack": high, "stack_range": (low, high) if low < high else None}
        table |= zip(_STAKES, stakes, strict=True)
        with suppress(ValueError):  # a file can state stakes that no table of ours takes
            return replace(plain, **table), total - len(stacks)
    return plain, total


def _described(state: pe.State) -> str:
    return pe.describe(
        pe.player_data(state, state.to_act), pe.simulation_data(state), pe.legal_actions(state)
    )


def _observe(
    states: list[pe.State], actions: list[pe.Action], options: TableOptions, observation: str | pe.Tokens
) -> tuple[Any, Array, Array]:
    """Observations, masks and menu actions. Tables take more memory than those, so few are made at once."""
    as_text = observation == "text"
    observations = (
        [*map(_described, states)] if as_text else observer_of(observation).empty(options.layout, len(states))
    )
    masks, nearest = np.empty((len(states), options.num_actions), np.int8), np.empty(len(states), np.int64)
    for start in range(0, len(states), _TABLES):
        rows = slice(start, start + _TABLES)
        hands = pe.Hands(Tables.holding(states[rows], options))  # `Hands.of` would insist on one stake
        masks[rows], nearest[rows] = hands.action_mask(), hands.nearest(actions[rows])
        if not as_text:
            parts = arrays_of(hands.observation(observation))
            for array, part in zip(arrays_of(observations), parts, strict=True):
                array[rows] = part
    return observations, masks, nearest


def load_dataset(
    path: PathLike,
    *,
    num_players: int | None = None,
    bet_sizes: Sequence[float] = DEFAULT_BET_SIZES,
    max_hands: int | None = None,
    skip_bad: bool = False,
    variant: str | None = None,
    player: str | None = None,
    observation: str | pe.Tokens = "flat",
    include_shown: bool = False,
) -> Dataset:
    """Every decision that was made with known cards in a hand with a known result, from a file or a folder.

    Args:
        path: The file or the folder.
        num_players: Smaller tables get empty seats up to this size. By default, that of the largest.
        bet_sizes: The menu.
        max_hands: Stop after this many.
        skip_bad: Leave out a bad hand, which otherwise raises `ValueError`.
        variant: Keep only its hands. Layouts differ between variants, so files that mix them need it.
        player: Keep only the decisions of the player with this name.
        observation: `"flat"`, `"tokens"`, a `Tokens` or `"text"`.
        include_shown: Also keep players whose cards are known only because they were shown. Those have
            seldom folded, so a policy that is fitted to them hardly ever would.
    """
    if observation != "text":
        observer_of(observation, "text")
    most = MAX_SEATS if num_players is None else TableOptions(num_players).num_players
    bet_sizes, skip_bad = TableOptions(bet_sizes=bet_sizes).bet_sizes, flag("skip_bad", skip_bad)
    include_shown, has_shown = flag("include_shown", include_shown), False
    limit = None if max_hands is None else whole("max_hands", max_hands, 1)
    choice("variant", variant, None, *VARIANTS)
    if player is not None:
        instance("player", player, str)
    states, actions, rows, rewards = list[pe.State](), [], [], []
    stacks: _StacksByStakes = defaultdict(list)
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
        stacks[_stakes(final)].append(final.starting_stacks)
        net = [float(won * hand.scale) / final.config.big_blind for won in hand.net or ()]
        seats = [seat for seat, name in enumerate(hand.players) if player in (None, name)]
        if not include_shown:
            has_shown = has_shown or (not states and any(known_decisions(hand, seats)))
            seats = [seat for seat in seats if seat in hand.open_seats]
        for state, acted in known_decisions(hand, seats):
            states.append(state)
            actions.append(acted.action)
            rows.append((place, acted.seat))
            rewards.append(net[acted.seat])
    if not is_seated:
        raise ValueError(f"{path} has no settled hand with a player named {player!r}")
    if has_shown and not states:
        raise ValueError(
            f"{path} gives these players' cards only where they were shown, so the rows would have almost"
            " no folds: pass include_shown=True to take them all the same"
        )

    options = TableOptions(num_players or largest, bet_sizes=bet_sizes, variant=kept or "no-limit")
    table, other_stakes = _commonest_table(options, stacks)
    places, seats_ = np.array(rows, np.int64).reshape(-1, 2).T.copy()
    return Dataset(
        *_observe(states, actions, options, observation),
        np.array(rewards, np.float32),
        places,
        seats_,
        table,
        skipped,
        other_stakes=other_stakes,
        replies=[*map(reply_for, actions, states)] if observation == "text" else None,
    )
