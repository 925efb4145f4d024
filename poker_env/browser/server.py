"""A page's server. It listens on loopback, and answers only its own page, at an address that holds a secret.

Connections have threads of their own, but all poker is played on the thread that calls `run`. So an agent is
asked from one thread, Ctrl-C stops it, and its error ends the command.
"""

import errno
import os
import queue
import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from werkzeug import Request, Response, exceptions, serving

from poker_engine.validation import whole
from poker_env.browser.page import Data, Route, to_json

_LOOPBACK = "127.0.0.1"
_LONGEST_REQUEST = 2**14
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Handler(serving.WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, *_: Any) -> None:
        """Each request has the secret in it."""


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, whole("the port", port, 0, 65_535)))
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        cause = "is in use" if in_use else f"is refused ({os.strerror(error.errno or 0)})"
        raise OSError(f"port {port} {cause}: give another --port, or none for a free one") from None


class Server:
    """It takes its port at once, or a free one for 0, and answers from `run` on."""

    def __init__(self, port: int = 0) -> None:
        self._socket, self._secret = _listen(port), secrets.token_urlsafe(24)
        self._host = f"{_LOOPBACK}:{self._socket.getsockname()[1]}".removesuffix(":80")
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._sent = threading.Event()  # whether the latest reply has gone out
        self.address = f"http://{self._host}/{self._secret}/"

    def run(self, page: Callable[[], str], routes: Mapping[str, Route]) -> None:
        """Answer until `stop`. `page` is called on other threads, so a reload never waits for an agent."""
        self._page, self._routes = page, routes
        application = Request.application(self._answer)
        http = serving.make_server(
            _LOOPBACK, 0, application, threaded=True, request_handler=_Handler, fd=self._socket.fileno()
        )
        threading.Thread(target=http.serve_forever, args=(0.1,), daemon=True).start()
        try:
            while True:
                with suppress(queue.Empty):  # on some systems, an endless wait cannot be interrupted
                    if (job := self._jobs.get(timeout=0.2)) is None:
                        self._sent.wait(1)
                        return
                    job()
        finally:
            http.shutdown()

    def stop(self) -> None:
        self._jobs.put(None)

    def close(self) -> None:
        self._socket.close()

    def _answer(self, request: Request) -> Response:
        secret, _, name = request.path[1:].partition("/")
        # A browser names the origin of every POST, but not of a page that is opened by its address.
        origin = request.headers.get("Origin", f"http://{self._host}" if request.method == "GET" else "")
        is_ours = request.headers.get("Host") == self._host and origin == f"http://{self._host}"
        if not (is_ours and secrets.compare_digest(secret.encode(), self._secret.encode())):
            raise exceptions.Forbidden("Open the whole address that the poker command printed.")
        if request.method == "GET" and request.path == f"/{secret}/":
            return Response(self._page(), headers=_HEADERS, mimetype="text/html")
        if request.method != "POST" or name not in self._routes:
            raise exceptions.NotFound
        request.max_content_length = _LONGEST_REQUEST
        form, reply = request.form.to_dict(), Future[Data]()
        self._sent = sent = threading.Event()
        self._jobs.put(lambda: reply.set_result(self._routes[name](form)))
        response = Response(to_json(reply.result()), headers=_HEADERS, mimetype="application/json")
        response.call_on_close(sent.set)
        return response
