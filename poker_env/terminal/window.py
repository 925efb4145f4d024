"""A full-screen window with one line to type in, where a key counts only once its prompt is on the screen.

prompt_toolkit runs on a thread of its own. The game stays on the main thread, where Ctrl-C can stop an agent.
"""

import _thread
import asyncio
import io
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any, TypeAlias

from prompt_toolkit import Application, layout
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout.processors import AfterInput, BeforeInput
from prompt_toolkit.output import create_output

from poker_agents.human import QUIT_WORDS, Quit
from poker_env.display.felt import Row

#: From a width, a height and how far the person has scrolled, to the rows and how far they could scroll.
Painter: TypeAlias = Callable[[int, int, int], tuple[list[Row], int]]

# A prompt waits until no key has come for this many seconds, so that it never takes the end of a burst.
_QUIET, _QUIET_IN_MID_LINE = 0.25, 1.0
_POLL = 0.05
_SCROLLS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


@dataclass
class _Question:
    painter: Painter
    tip: str
    reply: asyncio.Future[str]
    drawn: bool = False


def _suspend() -> None:
    if sys.platform != "win32":
        os.kill(0, signal.SIGTSTP)  # the whole job, as Ctrl-Z does
        time.sleep(0.2)  # until the main thread has the signal, this one would take the terminal back


class Window:
    def __init__(self) -> None:
        #: Shown in the empty line while nothing is being asked.
        self.status = ""
        self._painter: Painter = lambda width, height, scroll: ([], 0)
        self._question: _Question | None = None
        self._scroll = 0
        self._last_key = self._last_interrupt = -math.inf
        self._resized = self._spoilt = self._leaving = False
        self._line = Buffer(multiline=False)
        margins = [BeforeInput(self._marker), AfterInput(self._tip, "dim")]
        parts = [
            layout.Window(layout.FormattedTextControl(self._paint), height=lambda: self._size()[1]),
            layout.Window(layout.BufferControl(self._line, margins), height=1),
        ]
        self._app: Application[None] = Application(
            layout.Layout(layout.HSplit(parts)),
            key_bindings=self._keys(),
            full_screen=True,
            output=create_output(sys.stdout),
            before_render=self._before_render,
            after_render=self._after_render,
        )
        self._app.key_processor.before_key_press += self._note_key

    @contextmanager
    def opened(self) -> Iterator[None]:
        """What agents print meanwhile would spoil the screen, so it is held until the window closes."""
        held, started = (io.StringIO(), io.StringIO()), threading.Event()

        def start() -> None:
            self._loop = asyncio.get_running_loop()
            self._loop.set_exception_handler(lambda _, fault: self._close(fault.get("exception")))
            started.set()

        def stop() -> None:
            self._last_interrupt = math.inf
            started.wait()
            if not self._running.done():
                self._loop.call_soon_threadsafe(self._close)

        with ExitStack() as stack:
            stack.callback(self._tidy_up, *held)
            stack.enter_context(redirect_stdout(held[0]))
            stack.enter_context(redirect_stderr(held[1]))
            for name, handler in (("SIGWINCH", self._note_resize), ("SIGTERM", signal.default_int_handler)):
                if number := getattr(signal, name, None):
                    stack.callback(signal.signal, number, signal.signal(number, handler))
            pool = stack.enter_context(ThreadPoolExecutor(1))
            self._running = pool.submit(
                self._app.run, start, set_exception_handler=False, handle_sigint=False
            )
            self._running.add_done_callback(lambda _: started.set())
            stack.callback(stop)
            started.wait()
            yield

    def _note_resize(self, *_: Any) -> None:
        self._resized = True
        self._redraw()

    def _tidy_up(self, printed: io.StringIO, warned: io.StringIO) -> None:
        if self._resized:  # some terminals spill a resized window into the shell's screen behind it
            self._wipe()
            self._app.output.flush()
        sys.stdout.write(printed.getvalue())
        sys.stderr.write(warned.getvalue())

    def _wipe(self) -> None:
        self._app.output.erase_screen()
        self._app.output.cursor_goto(0, 0)

    def show(self, painter: Painter, seconds: float = 0) -> None:
        self._painter, self._scroll = painter, 0
        self.refresh()
        self._wait(Future(), seconds)

    def refresh(self) -> None:
        self._app.invalidate()

    def read_line(self, painter: Painter, tip: str, not_before: float = 0) -> str:
        """Show a prompt, no sooner than the monotonic time `not_before`, and return what is typed."""
        self._wait(Future(), max(not_before - time.monotonic(), 0))
        reply = asyncio.run_coroutine_threadsafe(self._ask(painter, tip), self._loop)
        self._wait(reply, math.inf)
        return reply.result()

    def _wait(self, reply: Future[Any], seconds: float) -> None:
        """Wait in short spells, because on some systems a long one cannot be interrupted."""
        end = time.monotonic() + seconds
        while True:
            if self._running.done():
                self._running.result()  # raises whatever ended it
            if self._leaving or self._running.done():
                raise Quit
            if reply.done() or time.monotonic() >= end:
                return
            wait([reply], min(end - time.monotonic(), _POLL))

    # The rest runs on the window's thread.

    async def _ask(self, painter: Painter, tip: str) -> str:
        while time.monotonic() - self._last_key < (_QUIET_IN_MID_LINE if self._line.text else _QUIET):
            await asyncio.sleep(_POLL)
        self._line.reset()
        question = _Question(painter, tip, self._loop.create_future())
        self._question, self._scroll, self.status = question, 0, ""
        self.refresh()
        return await question.reply

    def _close(self, fault: BaseException | None = None) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit(exception=fault) if fault else self._app.exit()

    def _size(self) -> tuple[int, int]:
        """The room above the typed line, less the last column: some terminals wrap when that fills."""
        size = self._app.output.get_size()
        return max(size.columns - 1, 1), max(size.rows - 1, 1)

    def _paint(self) -> StyleAndTextTuples:
        painter = self._question.painter if self._question else self._painter
        rows, self._scroll = painter(*self._size(), self._scroll)
        return [piece for row in rows for piece in (*row, ("", "\n"))]

    def _marker(self) -> str:
        return " > " if self._question else "   "

    def _tip(self) -> str:
        return "" if self._line.text else self._question.tip if self._question else self.status

    def _redraw(self, *_: Any) -> None:
        self._spoilt = True
        self.refresh()

    def _before_render(self, app: Application[None]) -> None:
        if self._spoilt:  # a terminal moves text and cursor as it likes when it is resized
            self._spoilt = False
            self._wipe()
            app.renderer.reset(leave_alternate_screen=False)

    def _after_render(self, _: Any) -> None:
        if self._question:
            self._question.drawn = True

    def _note_key(self, _: Any) -> None:
        self._last_key = time.monotonic()

    def _enter(self, _: KeyPressEvent) -> None:
        line, question = self._line.text, self._question
        self._line.reset()
        if question and question.drawn:
            self._question = None
            question.reply.set_result(line)
        elif line.strip().lower() in QUIT_WORDS:
            self._leaving = True
        else:
            self.status = "That came before the prompt, so it was ignored."

    def _interrupt(self, _: KeyPressEvent) -> None:
        if time.monotonic() - self._last_interrupt > 1:  # a second one would cut the tidying up short
            self._last_interrupt = time.monotonic()
            if sys.platform == "win32":
                _thread.interrupt_main()
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        self._leaving = True

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        keys.add("enter")(self._enter)
        keys.add("c-c")(self._interrupt)
        keys.add("c-d", filter=Condition(lambda: not self._line.text))(self._interrupt)
        keys.add("c-l")(self._redraw)
        keys.add("c-z")(lambda _: run_in_terminal(_suspend))
        keys.add(Keys.BracketedPaste)(lambda event: self._line.insert_text(" ".join(event.data.split())))

        def scroll(event: KeyPressEvent) -> None:
            self._scroll += _SCROLLS[event.key_sequence[0].key]

        for key in _SCROLLS:
            keys.add(key)(scroll)
        return keys
