"""`play_slumbot`: a client for the HTTP API of Slumbot, a heads-up no-limit bot."""

import json
import re
import ssl
from collections.abc import Sequence
from time import sleep
from typing import Any

import truststore
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, InvalidHeader

import poker_engine as pe
from poker_agents.loading import AgentSpec
from poker_engine.validation import PathLike, instance, real, whole
from poker_env import __version__
from poker_env.histories.acpc import HEADS_UP
from poker_env.histories.actions import CALL, CHECK, FOLD
from poker_env.remote.hands import LONGEST_WAIT, SHORTEST_TIMEOUT, RemoteError, SeenHand
from poker_env.remote.matches import RemoteMatch, RemoteResult
from poker_env.running.intervals import warn_caller
from poker_env.running.jobs import Progress

_LONGEST_REPLY = 2**16  # in bytes; a real one has a few hundred
_LARGEST_BASELINE = 40_000  # in chips: it is the difference of two results
_MOST_FAILURES = 5  # in a row, with no hand finished between them
_PAUSE = 0.2  # seconds between hands: it is one person's free server
_THIS_MACHINE = re.compile(r"localhost|127(\.[0-9]+){3}|\[::1\]")
_MOVE = re.compile(r"b[0-9]{1,9}|.", re.DOTALL)
_PLAIN_MOVES = {"f": FOLD, "k": CHECK, "c": CALL}

Reply = dict[str, Any]


class _Failure(Exception):
    """A fault of the line, after which the match may go on with another hand."""

    def __init__(self, reason: str, *, may_have_dealt: bool, wait: float = 0) -> None:
        super().__init__(reason)
        self.may_have_dealt, self.wait = may_have_dealt, wait


class _Session:
    """The requests, and the token that names our session. No message holds the token or the password."""

    def __init__(self, url: str, timeout: float, username: str | None, password: str | None) -> None:
        instance("url", url, str)
        try:
            address = urllib3.util.parse_url(url)
        except HTTPError:
            address = urllib3.util.Url()
        if address.scheme not in ("http", "https") or not address.host:
            raise ValueError("the URL must start with https:// or http://, and name a host")
        if address.auth or address.query or address.fragment:
            raise ValueError("the URL must be the API's base, with no user, password or query in it")
        if (username is None) != (password is None):
            raise ValueError("to log in, give both a username and a password")
        self.host, self.is_local = address.host, bool(_THIS_MACHINE.fullmatch(address.host))
        if password is not None and address.scheme == "http" and not self.is_local:
            raise ValueError("a password is sent only over https://")
        self._base = (address.path or "").rstrip("/")
        self._login = {"username": username, "password": password}
        self._token: str | None = None
        headers = {"Content-Type": "application/json", "User-Agent": f"poker-env/{__version__}"}
        # Without retries, urllib3 sends nothing twice and follows no redirect.
        settings: dict[str, Any] = {"timeout": timeout, "retries": False, "headers": headers}
        if address.scheme == "https":
            # The system's own certificates, of which python.org's builds for macOS would otherwise see none.
            settings["ssl_context"] = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.pool = urllib3.connection_from_url(url, **settings)

    def _quote(self, text: object) -> str:
        """What a server says may repeat what it was sent."""
        quoted = str(text)
        for secret in filter(None, (self._token, self._login["password"])):
            quoted = quoted.replace(secret, "...")
        return f"{quoted!r:.200}"

    def _exchange(self, path: str, body: Reply) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        try:
            response = self.pool.urlopen(
                "POST", f"{self._base}/{path}", json.dumps(body), preload_content=False
            )
            data = response.read(_LONGEST_REPLY + 1, decode_content=False)
        except ConnectTimeoutError as error:  # a refused connection and an unknown name are of this class too
            reason = f"no connection to {self.host} ({error.__cause__})"
            raise _Failure(reason, may_have_dealt=False) from None
        except HTTPError as error:
            for cause in error.args:
                if isinstance(cause, ssl.SSLCertVerificationError):
                    raise _Failure(f"{self.host} is not trusted ({cause})", may_have_dealt=False) from None
            reason = f"the reply to {path} was lost ({self._quote(error)})"
            raise _Failure(reason, may_have_dealt=True) from None
        if len(data) > _LONGEST_REPLY:
            response.close()
            response.release_conn()
            raise _Failure(f"the reply to {path} has over {_LONGEST_REPLY:,} bytes", may_have_dealt=True)
        return response, data

    def _post(self, path: str, **body: Any) -> Reply:
        response, data = self._exchange(path, body | ({"token": self._token} if self._token else {}))
        try:
            reply = json.loads(data)
        except (ValueError, RecursionError):
            reply = None
        complaint = reply.get("error_msg") if isinstance(reply, dict) else None
        if complaint and (path == "login" or (path == "act" and "old_action" in reply)):
            what = "the login" if path == "login" else f"the legal move {body['incr']!r}"
            raise RemoteError(f"Slumbot refused {what}: {self._quote(complaint)}")
        if complaint or response.status != 200:
            said = f": {self._quote(complaint)}" if complaint else ""
            reason = f"{path} got HTTP {response.status}{said}"
            if response.status < 500 and response.status != 429:
                self._token = None  # the session may have expired, so the next hand starts another
            raise _Failure(reason, may_have_dealt=False, wait=_retry_after(response))
        if not isinstance(reply, dict):
            raise _Failure(f"the reply to {path} is not a JSON object", may_have_dealt=True)
        if isinstance(token := reply.pop("token", None), str) and token:
            self._token = token
        return reply

    def log_in(self) -> None:
        """Start a session, if there is a username and no session."""
        if self._token is None and self._login["username"] is not None:
            self._post("login", **self._login)
            if self._token is None:
                raise RemoteError("Slumbot's reply to the login has no token")

    def new_hand(self) -> Reply:
        return self._post("new_hand")

    def act(self, action: pe.Action) -> Reply:
        move = f"b{action.amount}" if action.kind is pe.Kind.RAISE else "fkc"[action.kind]
        return self._post("act", incr=move)


def _retry_after(response: urllib3.BaseHTTPResponse) -> float:
    try:
        return urllib3.Retry().get_retry_after(response) or 0
    except InvalidHeader:
        return 0


def _field(reply: Reply, name: str, *kinds: type) -> Any:
    if type(value := reply.get(name)) not in kinds:
        raise ValueError(f"{name} is {'missing' if value is None else 'of the wrong type'}")
    return value


def _cards(reply: Reply, name: str) -> list[int]:
    return pe.parse_cards(" ".join(map(str, _field(reply, name, list))))


def _play_moves(state: pe.State, moves: str) -> None:
    """Play an action string such as `b200c/kb100`. The slashes at its very end may be left out."""
    slashes = 0
    for move in _MOVE.findall(moves):
        if move == "/" and slashes < state.street:
            slashes += 1
        elif slashes != state.street or (len(move) == 1 and move not in _PLAIN_MOVES):
            raise ValueError(f"{move!r} is out of place")
        else:
            pe.apply(state, _PLAIN_MOVES.get(move) or pe.Action(pe.Kind.RAISE, int(move[1:])))


def read_reply(reply: Reply, before: SeenHand | None = None) -> SeenHand:
    """The hand that a reply shows. It must follow on from `before`, and agree with our rules and result."""
    try:
        position, board = whole("client_pos", _field(reply, "client_pos", int), 0, 1), _cards(reply, "board")
        theirs = _cards(reply, "bot_hole_cards") if reply.get("bot_hole_cards") else None
        holes = [_cards(reply, "hole_cards") or None, theirs][:: -1 if position else 1]
        hand = SeenHand(HEADS_UP.deal(holes, board), position, holes, board)
        _play_moves(hand.state, _field(reply, "action", str))
        if len(board) != len(hand.state.board):
            raise ValueError(f"the board should have {len(hand.state.board)} cards, not {len(board)}")
        hand.check(before)
        if hand.is_over:
            won, ours = _field(reply, "winnings", int, float), HEADS_UP.results(hand.state)[position]
            if won != ours:
                raise ValueError(f"it gives winnings of {won!s:.20}, and our rules give {ours}")
        elif reply.get("winnings") is not None:
            raise ValueError("it gives winnings, but the hand is not over")
        elif not hand.is_our_turn:
            raise ValueError("it stops where Slumbot is to act")
    except ValueError as error:
        raise RemoteError(
            f"Slumbot's reply with action {reply.get('action')!r:.200} does not fit: {error!s:.200}"
        ) from None
    return hand


def _play_hand(match: RemoteMatch, session: _Session) -> None:
    session.log_in()
    match.begin(match.begun)  # before the request, so that a crash cannot hide a hand that was dealt
    try:
        reply = session.new_hand()
    except _Failure as failure:
        if not failure.may_have_dealt:
            match.cancel()
        raise
    hand = read_reply(reply)
    while not hand.is_over:
        action = match.seat.decide(hand)
        reply = session.act(action)
        hand = read_reply(reply, hand.after(action))
    baseline = reply.get("baseline_winnings")
    baseline = baseline if isinstance(baseline, int | float) and not isinstance(baseline, bool) else None
    if baseline and not abs(baseline) <= _LARGEST_BASELINE:
        raise RemoteError(f"Slumbot's baseline_winnings must be within {_LARGEST_BASELINE:,} chips of 0")
    match.finish(hand, baseline)


def _play(match: RemoteMatch, session: _Session, hands: int, pause: float) -> None:
    failures, wait = 0, 0.0
    while match.hands < hands:
        if wait:
            sleep(wait)
        try:
            _play_hand(match, session)
            failures, wait = 0, pause
        except _Failure as failure:
            match.drop(str(failure))
            failures += 1
            if failures == _MOST_FAILURES:
                raise RemoteError(
                    f"stopped after {failures} failures in a row. The last: {failure}"
                ) from None
            wait = max(max(pause, 0.01) * 2 ** (failures + 1), min(failure.wait, 600))


def play_slumbot(
    agent: AgentSpec,
    url: str,
    hands: int,
    *,
    history: PathLike | None = None,
    aivat: bool = False,
    journal: PathLike | None = None,
    seed: int | None = None,
    bet_sizes: Sequence[float] | None = None,
    username: str | None = None,
    password: str | None = None,
    timeout: float = 60,
    pause: float | None = None,
    progress: Progress | None = None,
) -> RemoteResult:
    """Play Slumbot until `hands` hands are finished. `url` is the base of its API, before `new_hand`.

    The game is heads-up no-limit, with blinds of 50 and 100 and 200 big blinds each.

    - `history` appends each hand to a `.phhs` file.
    - `aivat` takes the luck of the cards, and of the agent's choices if it states its strategy, off
      `bb_per_100`. `raw_bb_per_100` is always what was really won.
    - `journal` has each finished hand at once, and the same call carries on from it. With a `history` and no
      `journal`, one is kept beside the history, and is carried on only while its match is unfinished.
    - `seed` drives the agent's choices, and `bet_sizes` is the menu of an agent that has none of its own.
    - `username` and `password` are needed only for the site's leaderboard.
    - `timeout` is the longest wait for the server, and `pause` the rest between hands, in seconds. By default
      the pause is 0.2, or 0 for a server on this machine.
    - `progress` is called with the number of hands just finished.

    A move whose reply is lost is not sent again: the hand is counted in `dropped`. Five failures in a row, a
    refused move, or a reply that contradicts our rules raise `RemoteError`. After that or Ctrl-C, the
    exception's `partial_result` has the hands that were finished, or None.
    """
    session = _Session(
        url, real("timeout in seconds", timeout, SHORTEST_TIMEOUT, LONGEST_WAIT), username, password
    )
    hands = whole("hands", hands, 1)
    pause = (
        (0 if session.is_local else _PAUSE)
        if pause is None
        else real("pause in seconds", pause, 0, LONGEST_WAIT)
    )
    match = RemoteMatch(
        agent,
        HEADS_UP,
        opponent=f"Slumbot at {session.host}",
        address=url.rstrip("/"),
        shows_folded_cards=True,
        aivat=aivat,
        seed=seed,
        bet_sizes=bet_sizes,
    )
    with session.pool, match.playing(hands, history, journal, progress):
        _play(match, session, hands, pause)
    result = match.result()
    warn_caller(result.warning)
    return result
