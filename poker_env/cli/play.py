"""`poker play`: a person in seat 0, against any agents."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents.human import Human, Quit
from poker_agents.loading import make_agent
from poker_agents.menu_agent import MenuAgent
from poker_agents.neural.sb3_policy import SB3Agent
from poker_agents.protocol import Agent
from poker_engine.rules.records import EPISODE_OVER, MAX_CHIPS, MAX_SEATS, PLAYING, TRUNCATED
from poker_engine.tables.options import TableOptions
from poker_engine.validation import whole
from poker_env.cli.common import fill_seats, table_options
from poker_env.display.fronts import Front, choose_front
from poker_env.display.narration import YOU, printable
from poker_env.display.screen import Scene
from poker_env.running.dealer import Dealer, acts_in_batches, seat_agents
from poker_env.running.tables import FIRST_ROW, Tables, seed_or_entropy


def _table(args: Namespace) -> tuple[list[str], TableOptions]:
    """The opponents and the options. An SB3 model fits one table only, so that table is the default."""
    specs = [part for spec in args.opponents or ["trained"] for part in _split(spec)]
    options: dict[str, Any] = table_options(args)
    bots = len(specs) if len(specs) > 1 else 1 if args.push_fold else 5
    for agent in map(make_agent, set(specs)):
        if isinstance(agent, SB3Agent):
            bots = agent.options.num_players - 1
            options = {"bet_sizes": agent.options.bet_sizes, "episode": agent.options.episode, **options}
    if args.bots is not None:
        bots = whole("--bots", args.bots, 1, MAX_SEATS - 1)
    return fill_seats(specs, bots, "--bots"), TableOptions.from_keywords({**options, "num_players": bots + 1})


def _split(spec: str) -> list[str]:
    return (
        [spec]
        if Path(spec).is_file()
        else [part.strip() for part in spec.split(",") if part.strip()] or [spec]
    )


def _names(specs: list[str]) -> list[str]:
    stems = [
        printable(Path(spec).stem.rpartition(":")[2]).encode("ascii", "replace").decode() for spec in specs
    ]
    return [YOU, *(f"{stem} {seat}" for seat, stem in enumerate(stems, 1))]


@dataclass
class _Sitting:
    dealer: Dealer
    names: list[str]
    front: Front
    hands: int = 0

    def __post_init__(self) -> None:
        self.tables, self.options = self.dealer.tables, self.dealer.tables.options
        self.totals = np.zeros(len(self.names), np.int64)
        self.stacks: list[int] | None = None  # what a cash game carries into the next hand

    def _show(self, number: int) -> None:
        state = self.tables.state(0)
        title = f"Hand {number}, blinds {state.config.small_blind:,}/{state.config.big_blind:,}"
        self.front.show(Scene(state, self.names, title, f"Your total: {self.totals[0]:+,}"))

    def play_hand(self) -> bool:
        """Returns whether there is another hand to play."""
        tables, number = self.tables, self.hands + 1
        if self.stacks is None:
            tables.deal(FIRST_ROW)
        else:
            tables.set_up(None, {"stacks": self.stacks})
        while tables.status[0] == PLAYING:
            self._show(number)
            self.dealer.play_turn(0)
        tables.record(FIRST_ROW, lambda _: self.names)
        result = tables.results(FIRST_ROW)[0]
        self.hands, self.totals = number, self.totals + result
        self._show(number)

        news = [f"Your net for this hand: {result[0]:+,}."]
        chips = list(tables.simulation_data(0).game_data.chips)
        over = self.options.episode == "game" and (
            tables.status[0] in (EPISODE_OVER, TRUNCATED) or not chips[0]
        )
        if over:
            news.append("You win the game!" if chips[0] == max(chips) else "The game is over.")
        elif self.options.episode == "hand" and not (self.options.push_fold or self.options.stack_range):
            news += self._rebuy(chips)
        self.front.end_hand(news)
        return not over

    def _rebuy(self, chips: list[int]) -> list[str]:
        options, news = self.options, []
        for seat, buy_in in enumerate(options.smallest_stacks):
            if chips[seat] <= options.big_blind + options.ante and chips[seat] < buy_in:
                chips[seat] = buy_in
                news.append(f"{self.names[seat]} {'rebuys' if seat else 'rebuy'} to {buy_in:,}.")
        self.stacks = [min(stack, MAX_CHIPS) for stack in chips]
        return news


def _warm_up(opponents: list[Agent], options: TableOptions) -> None:
    """Play a little in private, so that any compiling happens before the table is drawn, not in mid-hand."""
    tables = Tables(1, options)
    tables.seed(0)
    tables.deal(FIRST_ROW)
    tables.set_up(None, {})
    ours = [agent for agent in opponents if isinstance(agent, MenuAgent) and acts_in_batches(agent)]
    for agent in {type(agent): agent for agent in ours}.values():
        Dealer(tables, [agent]).play_turn(0)
        tables.set_up(None, {})
    tables.player_data(0, 0)
    pe.legal_actions(pe.replay(pe.events(tables.state(0))))
    pe.pots(tables.state(0))
    tables.legal_actions(0)
    tables.play_actions(FIRST_ROW, np.array([[pe.Kind.FOLD, 0]], np.int64))


def run_play(args: Namespace) -> None:
    specs, options = _table(args)
    limit = None if args.hands is None else whole("--hands", args.hands, 1)
    if not 0 <= args.delay <= 60:
        raise ValueError(f"--delay must be from 0 to 60 seconds, got {args.delay}")
    seed, opponents = seed_or_entropy(args.seed), seat_agents(specs, options)
    tables = Tables(1, options, args.history)
    tables.seed(seed)
    _warm_up(opponents, options)
    front = choose_front(args.delay)
    dealer = Dealer(tables, [Human(front.ask), *opponents])
    dealer.seating[:] = np.arange(options.num_players)
    sitting = _Sitting(dealer, _names(specs), front)
    try:
        while sitting.play_hand() and sitting.hands != limit:
            pass
    except (Quit, EOFError, KeyboardInterrupt):
        pass
    print(f"\nTotals after {sitting.hands:,} finished hand{'s' * (sitting.hands != 1)}:")
    for name, chips in zip(sitting.names, sitting.totals.tolist(), strict=True):
        print(
            f"  {name:{max(map(len, sitting.names))}} {chips:+9,} chips {chips / options.big_blind:+9,.1f} bb"
        )
