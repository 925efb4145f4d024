"""Driving a sitting from the keyboard: each moment goes to the front, and typed lines come back."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator
from functools import partial

import poker_engine as pe
from poker_agents.human import QUIT_WORDS, Human, Quit
from poker_env.display.scene import position_labels
from poker_env.display.screen import Frame
from poker_env.sitting.sitting import Phase, Sitting
from poker_env.terminal.commands import Commands
from poker_env.terminal.front import Front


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


def _opening(sitting: Sitting) -> str:
    state, names = sitting.state, sitting.narrator.names
    stacks, labels = zip(names, state.starting_stacks, strict=True), position_labels(state)
    prizes = f"{sitting.at_stake}\n" * bool(sitting.options.prizes)
    return (
        f"{sitting.title}, button: {names[state.button]}\n"
        f"{prizes}Stacks: {', '.join(f'{name} {chips:,}' for name, chips in stacks if chips)}\n"
        f"Positions: {', '.join(f'{names[seat]} {label}' for seat, label in labels.items())}\n"
        f"Your cards: {pe.cards_str(state.hole(0))}"
    )


def play_in_terminal(sitting: Sitting, front: Front, confirm_folds: bool) -> None:
    """Play until the person leaves, or there are no more hands."""
    commands, ledger = Commands(sitting), sitting.ledger

    def converse(read: Callable[[str], str]) -> str:
        """Answer commands until a line is none of them. `read` shows an answer and returns the next line."""
        line = read("")
        while (answer := commands.answer(line)) is not None:
            line = read(answer)
        return line

    def show() -> None:
        frame = Frame(sitting.title, sitting.scene, sitting.at_stake, ledger.report())
        front.show(frame, sitting.pause)

    person = Human(lambda situation, problem: converse(partial(front.ask, situation, problem)), confirm_folds)
    with contextlib.suppress(Quit):
        while True:
            front.start_hand(_opening(sitting))
            show()
            while sitting.phase not in (Phase.RESULT, Phase.OVER):
                if sitting.phase is Phase.YOUR_TURN:
                    sitting.act(person.act(*sitting.table.views()))
                elif sitting.phase is Phase.OPPONENT:
                    with _every_second(partial(front.thinking, ledger.names[sitting.state.to_act])):
                        sitting.advance()
                else:
                    sitting.advance()
                show()
            front.end_hand("\n".join(sitting.news))
            more = sitting.phase is Phase.RESULT
            if converse(partial(front.ask_to_go_on, more)).strip().lower() in QUIT_WORDS or not more:
                return
            sitting.advance()
