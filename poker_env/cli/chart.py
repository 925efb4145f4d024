"""`poker chart`."""

import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import poker_engine as pe
from poker_agents.human import HELP_WORDS, QUIT_WORDS, parse_command
from poker_agents.loading import make_agent
from poker_agents.search.asking import Asker
from poker_agents.search.line import Line
from poker_engine.observations.text import positions
from poker_engine.rules.records import Array
from poker_engine.tables.tables import require_a_decision
from poker_env.cli.common import print_json, print_table, seat_count, table_options
from poker_env.display.grid import Grid
from poker_env.display.plots import check_plot_path
from poker_env.display.text import printable
from poker_env.evaluation.strategy import solved_table
from poker_env.running.seating import seat_agents

_SHORT_NAMES = {
    "utg": "under the gun",
    "lj": "lojack",
    "hj": "hijack",
    "co": "cutoff",
    "btn": "button",
    "sb": "small blind",
    "bb": "big blind",
    "first": "first to act",
}


def _table(args: Namespace, agent: object) -> pe.TableOptions:
    """Here `--board` makes a spot only with `--pot`. A solution brings its own table."""
    flags = Namespace(**vars(args) | {"board": args.board if args.pot or args.ranges else None})
    given = table_options(flags) | {"num_players": seat_count(args, 2)}
    if (own := solved_table(agent)) and args.stack is None:
        given.pop("stack", None)  # a default, which the solution's own replaces
    table = pe.TableOptions.from_keywords(own | given)
    if table.stack_range:
        raise ValueError("a chart is for one stack, so give --stack and not --stack-range")
    require_a_decision(table)
    return table


def _board(args: Namespace, table: pe.TableOptions) -> list[int]:
    if args.runout and not table.spot:
        raise ValueError("--runout is for a spot; without one, give all the cards in --board")
    first = pe.parse_cards(args.board) if args.board else table.spot.board if table.spot else ()
    return [*first, *pe.parse_cards(args.runout)]


def _seat_named(name: str, state: pe.State) -> int:
    def seats(name: str) -> Iterator[int]:
        short, plus, place = name.lower().partition("+")
        wanted = _SHORT_NAMES.get(short, short) + (f" plus {place}" if plus else "")
        return (seat for seat, position in names.items() if wanted in position.split(" and "))

    names = positions(pe.simulation_data(state))
    for seat in seats(name):
        return seat
    known = [short for short in ("utg", "utg+1", "utg+2", "utg+3", *_SHORT_NAMES) if list(seats(short))]
    raise ValueError(f"this table has no seat {name!r}: it has {', '.join(dict.fromkeys(known))}")


def _typed(word: str, state: pe.State, table: pe.TableOptions) -> pe.Action:
    if word.lower() in (*HELP_WORDS, *QUIT_WORDS):
        raise ValueError("it is no action")
    action = parse_command(word, pe.legal_actions(state), pe.simulation_data(state))
    if table.push_fold and action not in pe.menu(state, push_fold=True).values():
        raise ValueError("At this table you must fold or go all-in.")
    return action


def _line(args: Namespace, table: pe.TableOptions) -> Line:
    """The hand up to the decision that the flags ask about."""
    board = _board(args, table)
    deck = pe.make_deck([None] * table.num_players, board, seed=0, variant=table.variant)
    states, actions = [table.new_hand(deck=deck)], []

    def play(action: pe.Action, cause: str) -> None:
        states.append(states[-1].child(action))
        actions.append(action)
        if states[-1].to_act < 0:
            raise ValueError(f"{cause} ends the hand, so there is no decision to chart")

    # A comma between digits is part of a number.
    for word in filter(None, map(str.strip, re.split(r";|,(?!\d{3}\b)|(?<!\d),", args.line))):
        try:
            action = _typed(word, states[-1], table)
        except ValueError as error:
            raise ValueError(f"--line has {word!r} as action {len(actions) + 1}: {error}") from None
        play(action, "--line")
    seat = _seat_named(args.seat, states[0]) if args.seat else states[-1].to_act
    while states[-1].to_act != seat:
        if states[-1].folded[seat] or states[-1].all_in[seat]:
            raise ValueError(f"after this line, the seat {args.seat!r} has no more decisions")
        passive = pe.Kind.CHECK if pe.legal_actions(states[-1]).can_check else pe.Kind.FOLD
        play(pe.Action(passive), f"without a call or a raise in --line, folding to {args.seat!r}")
    if len(board) != len(states[-1].board):
        raise ValueError(
            f"the line reaches a board of {len(states[-1].board)} cards, and {len(board)} were given: "
            f"change --line or {'--runout' if table.spot else '--board'}"
        )
    return Line(states, actions)


def _reach(asker: Asker, line: Line) -> Array:
    """How often each holding of the seat to act plays the line."""
    seat = line.now.to_act
    weights = asker.starting_range(line.now, seat) * ~np.isin(asker.holdings, line.now.board).any(axis=1)
    for state, action in zip(line.states, line.actions, strict=False):
        if state.to_act == seat:
            weights = weights * asker.probabilities(state)[:, asker.nearest(state, action)]
    return weights


def _title(agent: str, state: pe.State, reached: bool) -> str:
    position = positions(pe.simulation_data(state))[state.to_act]
    where = f"on {pe.cards_str(state.board)}" if state.board else "before any board card"
    lines = [f"{printable(agent)}, as {position}, {where}, with a pot of {state.pot:,}"]
    if state.history:
        lines.append("After " + ", ".join(str(acted.action) for acted in state.history))
    if not reached:
        lines.append("It never plays this line, so every hand is shown")
    return "\n".join(lines)


def run_chart(args: Namespace) -> None:
    agent = make_agent(args.agent)
    table = _table(args, agent)
    one_card = table.config.rules.hole_cards == 1
    if args.plot:
        if one_card:
            raise ValueError(f"--plot draws the grid of hold'em hands, which {table.variant} does not have")
        check_plot_path(Path(args.plot))
    line, asker = _line(args, table), Asker(seat_agents([agent], table)[0], table)
    chances, reach, menu = asker.probabilities(line.now), _reach(asker, line), asker.menu(line.now)
    weights = reach if reach.any() else chances.sum(axis=1)
    names = [str(menu[index]) if index in menu else "" for index in range(asker.options.num_actions)]
    title = _title(args.agent, line.now, bool(reach.any()))
    hands = [pe.cards_str(cards) for cards in asker.holdings.tolist()]
    if args.plot:
        Grid(chances, names, weights).plot(args.plot, title)
    if args.json:
        shown = chances[:, list(menu)]
        result = {"agent": args.agent, "actions": [names[index] for index in menu], "hands": hands}
        print_json(
            result,
            strategy=shown.tolist(),
            reach=reach.tolist(),
            shares=(weights @ shown / weights.sum()).tolist(),
        )
        return
    print(f"{title}\n")
    if one_card:
        rows = [[hands[i], *[f"{chances[i, index]:.1%}" for index in menu]] for i in np.flatnonzero(weights)]
        print_table(["card", *[names[index] for index in menu]], rows)
    else:
        Grid(chances, names, weights).show()
    if asker.mixed:
        print(f"\nIt mixes its actions without stating how, so each hand was sampled {asker.samples} times.")
