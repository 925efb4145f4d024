"""`play_acpc`: a client for the dealer of the Annual Computer Poker Competition, protocol 2.0.0."""

import re
import socket
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import poker_engine as pe
from poker_agents.loading import AgentSpec
from poker_engine.validation import PathLike, instance, real, whole
from poker_env.histories.acpc import HEADS_UP, move_text, read_game
from poker_env.histories.actions import CALL
from poker_env.remote.hands import LONGEST_WAIT, SHORTEST_TIMEOUT, RemoteError, SeenHand
from poker_env.remote.matches import RemoteMatch, RemoteResult
from poker_env.running.intervals import warn_caller
from poker_env.running.jobs import Progress

_LONGEST_LINE = 4096  # in bytes, as in the dealer
_MOST_MOVES = 64  # in a round; the dealer allows no raise whose answers might not fit
_STATE = re.compile(r"MATCHSTATE:([0-9]{1,2}):([0-9]{1,20}):([^:]*):([^:]*)")


class _StateLine(NamedTuple):
    position: int
    number: int
    betting: str
    cards: str


def _lines(connection: socket.socket) -> Iterator[str]:
    """The dealer's lines, without comments, until it hangs up. A line that this cuts short is left out."""
    with connection.makefile("rb") as stream:
        while True:
            try:
                line = stream.readline(_LONGEST_LINE + 1)
            except ConnectionError:
                return
            except TimeoutError:
                raise RemoteError(
                    f"the dealer sent nothing for {connection.gettimeout():g} seconds"
                ) from None
            if len(line) > _LONGEST_LINE:
                raise RemoteError(f"the dealer sent a line of more than {_LONGEST_LINE:,} bytes")
            if not line.endswith(b"\n"):
                return
            if (text := line.decode("ascii", "replace").strip()) and text[0] not in "#;":
                yield text


def _send(connection: socket.socket, line: str) -> bool:
    """Returns False if the dealer has hung up."""
    try:
        connection.sendall(f"{line}\r\n".encode())
    except ConnectionError:
        return False
    return True


def _parse(text: str, seats: int) -> _StateLine:
    if not (found := _STATE.fullmatch(text)):
        raise ValueError("it is not a MATCHSTATE line")
    return _StateLine(whole("the position", int(found[1]), 0, seats - 1), int(found[2]), found[3], found[4])


def _as_the_dealer_allows(state: pe.State, action: pe.Action) -> pe.Action:
    moves = sum(acted.street == state.street for acted in state.history)
    return CALL if action.kind is pe.Kind.RAISE and moves + state.num_seats > _MOST_MOVES else action


def _play(match: RemoteMatch, connection: socket.socket, hands: int | None) -> bool:
    """Returns whether the dealer hung up in the middle of a hand."""
    game, last = match.game, None
    before: SeenHand | None = None  # the hand in play, after our move if we have made one
    for text in _lines(connection):
        try:
            line = _parse(text, game.options.num_players)
            holes, board = game.read_cards(line.cards)
            hand = SeenHand(game.hand(line.betting, holes, board), line.position, holes, board)
            if last and (line.number == last.number) != (before is not None):
                raise ValueError(f"hand {last.number} is {'not over' if before else 'over'}")
            if last and before and line.betting == last.betting:
                raise ValueError("nobody has moved since the last line")
            hand.check(before)
        except ValueError as error:
            raise RemoteError(
                f"the dealer's line {text!r:.300} does not fit: {error}. Is its game the one that was given?"
            ) from None
        if before is None:
            match.begin(line.number, f"{line.position} {pe.cards_str(hand.own_cards)}")
        before, last = hand, line
        if hand.is_over:
            match.finish(hand)
            before = None
            if hands is not None and match.hands >= hands:
                break
        elif hand.is_our_turn:
            action = _as_the_dealer_allows(hand.state, match.seat.decide(hand))
            before = hand.after(action)
            if not _send(connection, f"{text}:{move_text(hand.state, action)}"):
                break
    if last is None:
        raise RemoteError("the dealer hung up before it dealt a hand")
    if before is not None:
        match.drop("the dealer hung up")
    return before is not None


def play_acpc(
    agent: AgentSpec,
    host: str,
    port: int,
    game: PathLike | None = None,
    *,
    history: PathLike | None = None,
    aivat: bool = False,
    journal: PathLike | None = None,
    hands: int | None = None,
    seed: int | None = None,
    bet_sizes: Sequence[float] | None = None,
    timeout: float = 660,
    progress: Progress | None = None,
) -> RemoteResult:
    """Take a seat at an ACPC dealer, and play until it hangs up or `hands` hands are finished.

    - `game` is the dealer's game file, which the protocol does not send. By default it is heads-up no-limit
      with blinds of 50 and 100 and 200 big blinds each. A game that our rules cannot play is refused.
    - `history` appends each hand to a `.phhs` file, with `????` for cards that were never shown.
    - `aivat`, heads-up, takes off the luck that can be told without the other's folded cards: that of the
      agent's own cards, and of the board after an all-in.
    - `journal` has each finished hand at once, and the same call carries on from it. With only a `history`, a
      new one is kept beside that. It is carried on only if you name it, as a dealer does not say who plays.
    - `seed` drives the agent's choices, and `bet_sizes` is the menu of an agent that has none of its own.
    - `timeout` is the longest silence, in seconds. The dealer gives a player 600 for a move.
    - `progress` is called with the number of hands just finished.

    A line that is garbled or breaks the rules raises `RemoteError`. After that or Ctrl-C, the exception's
    `partial_result` has the hands that were finished, or None.
    """
    instance("host", host, str)
    if not host:
        raise ValueError("host is empty: give the dealer's name or address")
    port = whole("port", port, 1, 65535)
    timeout = real("timeout in seconds", timeout, SHORTEST_TIMEOUT, LONGEST_WAIT)
    hands = None if hands is None else whole("hands", hands, 1)
    match = RemoteMatch(
        agent,
        HEADS_UP if game is None else read_game(game),
        opponent=f"ACPC dealer at {host}",
        shows_folded_cards=False,
        aivat=aivat,
        seed=seed,
        bet_sizes=bet_sizes,
    )
    with match.playing(hands, history, journal, progress):
        if hands is None or match.hands < hands:
            match.warm_up()
            try:
                connection = socket.create_connection((host, port), timeout)
            except OSError as error:
                raise RemoteError(f"no dealer answers at {host}, port {port}: {error}") from None
            with connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                _send(connection, "VERSION:2.0.0")
                match.cut_short = _play(match, connection, hands)
    result = match.result()
    warn_caller(result.warning)
    return result
