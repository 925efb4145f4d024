"""`poker chart`."""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator

import numpy as np

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_agents.loading import make_agent, seat
from poker_agents.ranges import Line, reach, starting_range
from poker_agents.solving.nodes import Node, action_name, equities, split_line, typed_action
from poker_agents.solving.solution import Solution
from poker_engine.observations.text import positions
from poker_engine.rules.records import Array
from poker_engine.solver.boards import deck_of
from poker_engine.solver.showdowns import unblocked
from poker_engine.tables.tables import require_a_decision
from poker_env.cli.common import print_json, print_table, seated_table
from poker_env.display.grid import WIDTH, Grid, Heatmap, range_text
from poker_env.display.plots import check_plot_path
from poker_env.display.text import printable, unit_in_words
from poker_env.evaluation.strategy import solved_table

_SAMPLES = 16  # for each hand, of an agent that states no strategy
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
    given = seated_table(flags)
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
        return (number for number, position in names.items() if wanted in position.split(" and "))

    names = positions(pe.simulation_data(state))
    for number in seats(name):
        return number
    known = [short for short in ("utg", "utg+1", "utg+2", "utg+3", *_SHORT_NAMES) if list(seats(short))]
    raise ValueError(f"this table has no seat {name!r}: it has {', '.join(dict.fromkeys(known))}")


def _typed(word: str | pe.Action, state: pe.State, table: pe.TableOptions) -> pe.Action:
    action = typed_action(word, state)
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

    for word in split_line(args.line):
        try:
            action = _typed(word, states[-1], table)
        except ValueError as error:
            raise ValueError(f"--line has {word!r} as action {len(actions) + 1}: {error}") from None
        play(action, "--line")
    wanted = _seat_named(args.seat, states[0]) if args.seat else states[-1].to_act
    while states[-1].to_act != wanted:
        if states[-1].folded[wanted] or states[-1].all_in[wanted]:
            raise ValueError(f"after this line, the seat {args.seat!r} has no more decisions")
        passive = pe.Kind.CHECK if pe.legal_actions(states[-1]).can_check else pe.Kind.FOLD
        play(pe.Action(passive), f"without a call or a raise in --line, folding to {args.seat!r}")
    if len(board) != len(states[-1].board):
        raise ValueError(
            f"the line reaches a board of {len(states[-1].board)} cards, and {len(board)} were given: "
            f"change --line or {'--runout' if table.spot else '--board'}"
        )
    return Line(states, actions)


def _said(line: Line) -> str:
    return ", ".join(map(action_name, line.actions, line.states))


class _Decision:
    """What an agent holds and does at the end of a line. For a solution, `line` is the one in its tree."""

    def __init__(self, agent: Adapter, typed: Line) -> None:
        self.agent, self.typed, self.line = agent, typed, typed
        self.node: Node | None = None
        if isinstance(agent.agent, Solution):
            self.node, states = agent.agent.nearest(typed.now), typed.states[:1]
            for action in self.node.line:
                states.append(states[-1].child(action))
            self.line = Line(states, self.node.line)
        self.state = state = self.line.now
        self.strategy, self.menu = agent.strategy(state), agent.menu(state)
        self.possible = agent.possible(state.board)
        #: `[seat, hand]`: each hand's starting weight times its chance of playing the line.
        self.ranges = np.array([reach(agent, self.line, number) for number in range(state.num_seats)])
        if self.node and len(self.possible) < len(pe.HOLE_PAIRS):  # it may have been solved with `ranges=`
            starts, first = agent.agent.at().ranges, typed.states[0].to_act
            self.ranges *= (starts / starts.max(axis=1, keepdims=True))[[first, 1 - first]]
        self.reach = self.ranges[state.to_act]
        #: The hands to draw: those that play the line, or else all.
        self.shown = self.reach if self.reach.any() else 1.0 * self.possible
        # A hand is held less often when the others' ranges need its cards. Heads-up, this is exact.
        others = [row / row.sum() for row in np.delete(self.ranges, state.to_act, axis=0) if row.any()]
        free = unblocked(deck_of(state.config.variant), np.reshape(others, (-1, len(self.possible))))
        held = self.shown * free.prod(axis=0)
        self.weights = held / held.sum() if held.any() else self.shown / self.shown.sum()

    def title(self, name: str) -> str:
        state = self.state
        position = positions(pe.simulation_data(state))[state.to_act]
        where = f"on {pe.cards_str(state.board)}" if state.board else "before any board card"
        lines = [f"{printable(name)}, as {position}, {where}, with a pot of {state.pot:,}"]
        if self.line.actions != self.typed.actions:
            lines.append(f"The line {_said(self.typed)} is not in its tree. Shown is the nearest that is:")
        if state.history:
            share = self.reach.sum() / (starting_range(self.agent.table, state, state.to_act) @ self.possible)
            part = f" ({100 * share:.3g}% of its hands)" if 0 < share < 1 else ""
            lines.append(f"After {_said(self.line)}{part}")
        if not self.reach.any():
            lines.append("It never plays this line, so every hand is shown")
        if misses := self.agent.untrained(state):
            lines.append(f"It was not trained for {', or '.join(misses)}")
        return "\n".join(lines)

    def numbers(self, show: str) -> tuple[Array, str]:
        """A number for each hand, and what they mean."""
        state = self.state
        if show == "range":
            return 100 * self.shown / self.shown.max(), "The range, in percent of its likeliest hand"
        if show == "ev":
            if self.node is None or self.node.player is None:
                raise ValueError("--show ev needs a solution: save one with poker solve --out FILE")
            values = self.node.values[self.node.player]
            unit = unit_in_words(state.config.variant)
            return values, f"Values in {unit}, with a mean of {self.weights @ values:+.2f}"
        live = np.flatnonzero(~np.logical_or(state.folded, state.out))
        if len(live) != 2:
            raise ValueError(f"--show equity needs two players left in the hand, and it has {len(live)}")
        if not self.ranges[other := live.sum() - state.to_act].any():
            raise ValueError(
                "the other player never plays this line, so there is no range to have equity against"
            )
        shares = 100 * equities(state.config.variant, state.board, self.ranges[[state.to_act, other]])[0]
        return shares, f"Equity in percent, with a mean of {self.weights @ shares:.1f}"

    def chart(self, show: str, numbers: Array | None) -> Grid | Heatmap:
        if numbers is not None:
            weights = 1.0 * self.possible if show == "range" else self.weights
            return Heatmap(numbers, weights, self.shown, self.possible)
        names = [""] * self.agent.options.num_actions
        for index, action in self.menu.items():
            names[index] = action_name(action, self.state)
        return Grid(self.strategy, names, self.weights, self.shown)


def _print_json(args: Namespace, decision: _Decision, numbers: Array | None) -> None:
    strategy = decision.strategy[:, list(decision.menu)]
    result = {
        "agent": args.agent,
        "line": list(map(str, decision.line.actions)),
        "actions": list(map(str, decision.menu.values())),
        "hands": [pe.cards_str(cards) for cards in decision.agent.holdings.tolist()],
        "strategy": strategy.tolist(),
        "reach": decision.reach.tolist(),
        "weights": decision.weights.tolist(),
        "shares": (decision.weights @ strategy).tolist(),
    }
    if numbers is not None and args.show != "range":
        result[args.show] = (numbers / 100 if args.show == "equity" else numbers).tolist()
    if args.range:
        result["range"] = range_text(decision.reach, decision.possible)
    print_json(result)


def _print_cards(decision: _Decision, show: str, numbers: Array | None) -> None:
    """Kuhn and Leduc have a row for each card."""
    names = [action_name(action, decision.state) for action in decision.menu.values()]
    rows = []
    for hand in np.flatnonzero(decision.shown):
        chances = [f"{decision.strategy[hand, index]:.1%}" for index in decision.menu]
        card = pe.card_str(int(decision.agent.holdings[hand, 0]))
        rows.append([card, *(chances if numbers is None else [f"{numbers[hand]:.2f}"])])
    print_table(["card", *(names if numbers is None else [show])], rows)


def run_chart(args: Namespace) -> None:
    agent = make_agent(args.agent)
    table = _table(args, agent)
    one_card = table.config.rules.hole_cards == 1
    if one_card and (args.plot or args.range):
        flag = "--plot draws the grid of" if args.plot else "--range writes"
        raise ValueError(f"{flag} hold'em hands, which {table.variant} does not have")
    if args.plot:
        check_plot_path(args.plot)
    decision = _Decision(seat(agent, table, _SAMPLES), _line(args, table))
    if args.range and not decision.reach.any():
        raise ValueError("it never plays this line, so its range is empty")
    title, numbers, chart = decision.title(args.agent), None, None
    if args.show != "strategy":
        numbers, meaning = decision.numbers(args.show)
        title += f"\n{meaning}"
    if not one_card:
        chart = decision.chart(args.show, numbers)
        if args.plot:
            chart.plot(args.plot, title)

    if args.json:
        _print_json(args, decision, numbers)
    elif args.range:
        if decision.line.actions != decision.typed.actions:
            print(title, file=sys.stderr)
        print(range_text(decision.reach, decision.possible))
    else:
        print(*(textwrap.fill(line, WIDTH) for line in title.splitlines()), "", sep="\n")
        if chart:
            chart.show()
        else:
            _print_cards(decision, args.show, numbers)
        if decision.agent.mixed:
            print(f"It mixes without stating how, so each hand was sampled {_SAMPLES} times.")
