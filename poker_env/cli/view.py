"""`poker view`, and what it shares with `poker play --browser`."""

import os
import sys
import threading
import webbrowser
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from itertools import chain, starmap
from pathlib import Path
from typing import TYPE_CHECKING

from poker_agents.files import check_output, kind_of
from poker_agents.solving.solution import Solution
from poker_env.browser.explorer import Explorer
from poker_env.browser.page import Page, Route
from poker_env.browser.viewing import describe, view
from poker_env.cli.common import progress_bar
from poker_env.display.text import printable
from poker_env.extras import require
from poker_env.histories.files import total_size
from poker_env.histories.replaying import replay_text, unparsed_hands

if TYPE_CHECKING:
    from poker_env.browser.server import Server


def open_server(args: Namespace, purpose: str) -> "closing[Server]":
    """It takes the port before any long work, which a port in use would waste."""
    require("werkzeug", "web", purpose)
    from poker_env.browser.server import Server

    return closing(Server(args.port or 0))


def serve(server: "Server", args: Namespace, page: Callable[[], str], routes: Mapping[str, Route]) -> None:
    print(f"Open {server.address}\nCtrl-C stops the server.", flush=True)
    # With no screen, Linux would start a text browser in this terminal.
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if has_screen and not args.no_open:
        threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run(page, routes)


def _page(args: Namespace, solution: Solution | None) -> Page:
    if solution:
        return view(solution)
    size = sum(total_size(Path(file)) for file in args.files)
    reading = 10 if args.worst else 0.1  # as a multiple of the drawing: the worst are found while reading
    with progress_bar(reading + 1, "making the page") as advance:
        texts = (unparsed_hands(file, lambda read: advance(reading * read / size)) for file in args.files)
        hands = starmap(replay_text, chain.from_iterable(texts))
        page = view(hands, args.agent, player=args.player, worst=args.worst, progress=advance)
    for note in page.notes:
        print(printable(note))
    return page


def _solution(args: Namespace) -> Solution | None:
    for path in filter(Path.is_file, map(Path, args.files)):
        if path.suffix == ".safetensors" or kind_of(path) == "solution":
            if len(args.files) > 1 or (args.agent, args.player, args.worst) != (None, None, None):
                raise ValueError("a solution is viewed alone: no other file, --agent, --player or --worst")
            return Solution.load(path)
    return None


def run_view(args: Namespace) -> None:
    if args.out:
        if args.port is not None:
            raise ValueError("--out writes a file that needs no server, so it takes no --port")
        check_output(args.out, "web page")
        _page(args, _solution(args)).save(args.out)
        print(printable(f"Saved {args.out}"))
        return
    with open_server(args, "poker view without --out") as server:
        if solution := _solution(args):
            explorer = Explorer(solution.at(), describe(solution))
            print("Valuing the solution's first street...", file=sys.stderr)
            explorer.prepare()
            page, routes = explorer.page(served=True), {"node": explorer.node, "summary": explorer.summary}
        else:
            page, routes = _page(args, None), {}
        serve(server, args, lambda: page.html, routes)
