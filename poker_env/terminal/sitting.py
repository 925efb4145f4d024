"""One sitting: the person in seat 0 plays hand after hand at one table, and each moment goes to the front."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_agents.human import QUIT_WORDS, Human, Quit
from poker_agents.protocol import Agent
from poker_engine.rules.records import EPISODE_OVER
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_env.display.narration import Narrator
from poker_env.display.scene import Scene, closing_scenes, position_labels, scene_of
from poker_env.display.screen import Frame
from poker_env.running.lineup import Lineup
from poker_env.running.recording import open_history, record_hands
from poker_env.terminal.advice import Adviser
from poker_env.terminal.commands import Commands, FinishedHand, Ledger
from poker_env.terminal.front import Front


def rebuys(options: pe.TableOptions) -> bool:
    """Whether a sitting with these options is a cash game, where stacks carry over."""
    fixed_stacks = options.push_fold or options.stack_range or options.spot or options.config.rules.stakes
    deep_enough = min(options.smallest_stacks) > options.most_forced
    return options.rebuy or (options.episode == "hand" and deep_enough and not fixed_stacks)


class LiveTable:
    """`agents` and `names` are by seat. The first hand is dealt at once."""

    def __init__(
        self,
        options: pe.TableOptions,
        agents: Sequence[Adapter | Agent],
        seed: int,
        history: str | None = None,
        names: Sequence[str] = (),
    ) -> None:
        self._tables = Tables(1, replace(options, rebuy=rebuys(options)))
        record_hands(self._tables, open_history(history, options), lambda _: names)
        self._lineup = Lineup(self._tables, agents)
        self._tables.seed(seed)
        self._tables.start_episodes(FIRST_ROW)

    def state(self) -> pe.State:
        return self._tables.state(0)

    def top_up(self, seat: int) -> None:
        """Deal the new hand again with the same cards, and with this seat's stack back at the buy-in."""
        state, options = self.state(), self._tables.options
        started, stacks = pe.events(state)[0], state.starting_stacks
        assert isinstance(started, pe.Started) and not state.history
        stacks[seat] = max(stacks[seat], options.smallest_stacks[seat])
        holes = [state.hole(each) for each in range(state.num_seats)]
        deck = pe.make_deck(holes, started.board, state.button, 0, variant=options.variant)
        self._tables.put(FIRST_ROW, [pe.new_hand(state.config, stacks, state.button, deck)])

    def play_turn(self) -> None:
        self._lineup.play_turn(0)

    def settle(self) -> bool:
        """Record the finished hand and deal the next. Returns False at the end of a game or session."""
        options = self._tables.options
        status = self._tables.settle(FIRST_ROW, np.zeros((1, options.num_players)), once=True)[0]
        return options.episode == "hand" or status < EPISODE_OVER


# In units of an opponent's pause.
_BEATS_ONCE_FOLDED, _BEATS_OF_A_RUNOUT = 0.25, 3


def _stakes(config: pe.TableConfig) -> str:
    if config.first_street > pe.Street.PREFLOP:
        return f"a {config.first_street.name.lower()} spot"
    blinds = f"blinds {config.small_blind:,}/{config.big_blind:,}"
    parts = {
        config.variant: config.variant != "no-limit",
        blinds if config.rules.blinds else f"ante {config.ante:,}": True,
        f"straddle {config.straddle:,}": config.straddle,
    }
    return ", ".join(part for part, applies in parts.items() if applies)


@contextlib.contextmanager
def _every_second(tell: Callable[[int], object]) -> Iterator[None]:
    """While the block runs, another thread tells how many whole seconds it has taken."""
    done = threading.Event()

    def count() -> None:
        for seconds in itertools.count(1):
            if done.wait(1):
                return
            tell(seconds)

    clock = threading.Thread(target=count, daemon=True)
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()


class Sitting:
    _front: Front

    def __init__(
        self,
        options: pe.TableOptions,
        opponents: Sequence[Adapter],
        names: Sequence[str],
        seed: int,
        history: str | None,
        at_keyboard: bool,
    ) -> None:
        self._options, self._names, self._seed = options, names, seed
        self._table = LiveTable(options, [Human(self._ask, at_keyboard), *opponents], seed, history, names)
        self._ledger = Ledger(names, "bb" if options.config.rules.blinds else "antes")
        self._commands = Commands(options, self._ledger, Adviser(options, opponents), history)
        self._commands.buy_in = options.smallest_stacks[0] if rebuys(options) else None
        self._freezeout = options.episode == "game" and not options.rebuy
        self._over = False

    def play(self, front: Front, hands: int | None) -> None:
        """Play until the person leaves, the game ends, or `hands` are over."""
        self._front = front
        with contextlib.suppress(Quit):
            while self._play_hand(hands):
                pass

    def summary(self) -> list[str]:
        lines = [*self._ledger.report(), ""]
        if self._freezeout and self._ledger.hands:
            lines.append(self._ledger.place(self._over))
        return [*lines, f"Seed: {self._seed}. Pass --seed {self._seed} to be dealt the same cards."]

    def _play_hand(self, last: int | None) -> bool:
        """Returns whether there is another hand to play."""
        if self._commands.wants_rebuy:
            self._commands.wants_rebuy = False
            self._table.top_up(0)
        front, state, number = self._front, self._table.state(), len(self._ledger.hands) + 1
        title = f"Hand {number}, {_stakes(state.config)}"
        frame = self._frame(title, scene_of(state, self._names))
        front.start_hand(self._opening(title, state))
        turns = []
        while not pe.is_terminal(state):
            beats = 0 if state.to_act == 0 else _BEATS_ONCE_FOLDED if state.folded[0] else 1
            front.show(replace(frame, scene=scene_of(state, self._names)), beats)
            if state.to_act == 0:
                turns.append(state)
                self._table.play_turn()
            else:
                with _every_second(partial(front.thinking, self._names[state.to_act])):
                    self._table.play_turn()
            state = self._table.state()

        # The hand counts before it is shown, so that leaving during a runout changes no result.
        hand = FinishedHand(state)
        goes_on = self._table.settle()
        self._ledger.hands.append(hand)
        self._commands.last_turns = turns
        self._over = not goes_on or (self._freezeout and not hand.chips[0])
        *runout, result = closing_scenes(state, self._names)
        for scene in runout:
            front.show(replace(frame, scene=scene), _BEATS_OF_A_RUNOUT)
        front.show(self._frame(title, result))
        front.end_hand("\n".join(self._news(hand)))

        more = not self._over and number != last
        line = self._converse(lambda answer: front.ask_to_go_on(more, answer), None)
        return more and line.strip().lower() not in QUIT_WORDS

    def _frame(self, title: str, scene: Scene) -> Frame:
        return Frame(title, scene, f"Your total: {self._ledger.total(0):+,}", self._ledger.report())

    def _opening(self, title: str, state: pe.State) -> str:
        stacks, labels = zip(self._names, state.starting_stacks, strict=True), position_labels(state)
        return (
            f"{title}, button: {self._names[state.button]}\n"
            f"Stacks: {', '.join(f'{name} {chips:,}' for name, chips in stacks if chips)}\n"
            f"Positions: {', '.join(f'{self._names[seat]} {label}' for seat, label in labels.items())}\n"
            f"Your cards: {pe.cards_str(state.hole(0))}"
        )

    def _news(self, hand: FinishedHand) -> list[str]:
        news, narrator = [f"Your net for this hand: {hand.net[0]:+,}."], Narrator(self._names)
        if self._over and not self._freezeout:
            news.append(f"The {self._options.episode} is over.")
        elif self._over:
            news.append("You win the game!" if hand.chips[0] == max(hand.chips) else "The game is over.")
        elif self._freezeout:
            busted = [seat for seat, net in enumerate(hand.net) if net and not hand.chips[seat]]
            news += [f"{self._names[seat]} is out." for seat in busted]
        elif rebuys(self._options):
            for seat, chips in enumerate(self._table.state().starting_stacks):
                if chips > hand.chips[seat]:
                    news.append(f"{narrator.does(seat, 'rebuy')} to {chips:,}.")
        return news

    def _ask(self, situation: str, problem: str) -> str:
        return self._converse(lambda answer: self._front.ask(situation, problem, answer), self._table.state())

    def _converse(self, read: Callable[[str], str], turn: pe.State | None) -> str:
        """Answer commands until a line is none of them. `read` shows an answer and returns the next line."""
        line = read("")
        while (answer := self._commands.answer(line, turn)) is not None:
            line = read(answer)
        return line
