"""Starting an episode from a given state, or from the cards, button and stacks that a reset names."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from poker_engine.cards.text import cards_str, shuffled_deck
from poker_engine.hand.dealing import known_cards, make_deck, new_hand
from poker_engine.hand.state import State, is_terminal
from poker_engine.rules.decks import HOLE_PAIRS
from poker_engine.rules.records import Array
from poker_engine.tables import kernels
from poker_engine.tables.options import TableOptions
from poker_engine.tables.spot import Spot
from poker_engine.tables.tables import Tables, no_decision
from poker_engine.terms import TableConfig
from poker_engine.validation import hint_for, instance, ordered, seating

SETUP_NAMES = ("deck", "button", "stacks", "hole", "board", "state")


def setup_in(options: Mapping[str, Any] | None, *also_known: str) -> dict[str, Any]:
    """The part of a reset's options that sets up the hand. PettingZoo allows no error for another key."""
    if options is None:
        return {}
    instance("options", options, Mapping)
    known = (*SETUP_NAMES, *also_known)
    for name in options:
        if name not in known:
            hint = hint_for(name, known)
            warnings.warn(f"the reset option {name!r} is unknown, and was ignored: {hint}", stacklevel=3)
    return {name: options[name] for name in SETUP_NAMES if options.get(name) is not None}


def require_same_table(state: Any, config: TableConfig, options: TableOptions, name: str) -> None:
    instance(name, state, State)
    if state.num_seats != options.num_players:
        raise ValueError(
            f"{name} has {state.num_seats} seats, but the table has num_players={options.num_players}"
        )
    if state.to_act < 0 and not is_terminal(state):
        raise ValueError(f"the cards of {name} have not been dealt")
    if state.config is config:
        return
    at_a_level = (state.config.small_blind, state.config.big_blind, state.config.ante) in options.levels
    may_have_risen = ["small_blind", "big_blind"] if at_a_level or options.add_blind else []
    may_have_risen += ["ante"] if at_a_level else []
    for field in fields(config):
        theirs, ours = getattr(state.config, field.name), getattr(config, field.name)
        if field.compare and theirs != ours and field.name not in may_have_risen:
            raise ValueError(f"{name} is of a different table: its {field.name} is {theirs!r}, not {ours!r}")
    if options.spot and tuple(state.board[: len(options.spot.board)]) != options.spot.board:
        raise ValueError(f"{name} does not have the spot's board, {cards_str(options.spot.board)}")


def _fill_spot(spot: Spot, hole: list[list[int] | None], board: list[int], button: int, seed: int) -> None:
    """Draw the unknown hands from their ranges."""
    generator = np.random.default_rng(seed)
    for place, seat in enumerate((1 - button, button)):
        if hole[seat] is None:
            weights = spot.first_chances if hole[1 - seat] is None else spot.weights[place]
            weights = weights * ~np.isin(HOLE_PAIRS, [*board, *(hole[1 - seat] or ())]).any(axis=1)
            if not weights.any():
                raise ValueError(f"the cards given leave no hand in the range of seat {seat}")
            hole[seat] = generator.choice(HOLE_PAIRS, p=weights / weights.sum()).tolist()


def _deck(options: TableOptions, setup: Mapping[str, Any], stacks: list[int], button: int, seed: int) -> Any:
    if "deck" in setup:
        if setup.keys() & {"hole", "board"}:
            raise ValueError("a deck decides every card, so it cannot be given with hole or board")
        return setup["deck"]
    if not (options.spot or setup.keys() & {"hole", "board"}):
        return shuffled_deck(seed)
    given = setup.get("hole", [None] * len(stacks))
    hole, board = known_cards(given, setup.get("board"), options.config.rules)
    if len(hole) != len(stacks):
        raise ValueError(f"hole has {len(hole)} hands for num_players={len(stacks)}")
    for seat, chips in enumerate(stacks):
        if hole[seat] and not chips:
            raise ValueError(f"seat {seat} has no chips, so it cannot be given cards")
        hole[seat] = (hole[seat] or None) if chips else []
    if options.spot:
        board = board or list(options.spot.board)
        _fill_spot(options.spot, hole, board, button, seed)
    return make_deck(hole, board, button, seed, variant=options.variant)


def _first_hand(tables: Tables, row: int, setup: Mapping[str, Any]) -> State:
    options, players = tables.options, tables.options.num_players
    seed = int(tables.call(kernels.seat_for_episode, row))
    if "state" in setup:
        if len(setup) > 1:
            raise ValueError("a state decides everything about its hand, so it takes no other option")
        state: State = setup["state"]
        require_same_table(state, options.config, options, "the state")
        if is_terminal(state):
            raise ValueError("the state's hand is over, and an episode must start with a decision")
        return state
    if "stacks" in setup and (options.spot or options.config.rules.stakes):
        raise ValueError(f"stacks does not apply to {'a spot' if options.spot else options.variant}")
    hand = tables.hands[row]
    stacks, button = setup.get("stacks", hand["seats"]["stack"].tolist()), setup.get("button")
    if button is None:
        with_chips = {seat for seat, chips in enumerate(ordered("stacks", stacks)) if chips != 0}
        order = np.roll(np.arange(players), -int(hand["button"])).tolist()
        button = next((seat for seat in order if seat in with_chips), 0)
    stacks, button = seating(stacks, button)
    if len(stacks) != players:
        raise ValueError(f"stacks has {len(stacks)} values for num_players={players}")
    deck = _deck(options, setup, stacks, button, seed)
    state = options.new_hand(button, deck) if options.spot else new_hand(options.config, stacks, button, deck)
    if is_terminal(state):
        raise no_decision(stacks)
    return state


def _reseed(tables: Tables, rows: Array, seed: int | Sequence[int | None] | None) -> None:
    if isinstance(seed, int):
        tables.seed(seed)
    elif seed is not None and (seeded := [row for row in rows.tolist() if seed[row] is not None]):
        tables.seed(np.array([seed[row] for row in seeded], np.uint64), rows=np.array(seeded), numbers=0)


def restart(
    tables: Tables,
    rows: Array,
    seed: int | Sequence[int | None] | None = None,
    setups: Mapping[int, Mapping[str, Any]] | None = None,
) -> None:
    """Start an episode at these tables, with a setup for some rows. Bad input changes nothing.

    One seed starts every table over. With a seed for each table, each is table 0 of its own seed.
    """
    setups = {row: setup for row, setup in (setups or {}).items() if setup}
    trial = tables.take(tables.all_rows()) if setups else tables
    _reseed(trial, rows, seed)
    trial.start_episodes(np.setdiff1d(rows, list(setups)) if setups else rows)
    if setups:
        states = [_first_hand(trial, row, setup) for row, setup in setups.items()]
        for row, state in zip(setups, states, strict=True):
            if trial.has_learner and state.out[trial.players[row].argmin()]:
                raise ValueError(f"the learner needs chips, got stacks {state.starting_stacks}")
        trial.put(np.array(list(setups)), states)
        tables.replace_with(trial)
