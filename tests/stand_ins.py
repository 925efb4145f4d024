"""Stand-ins for an ACPC dealer and for Slumbot, on 127.0.0.1.

Their rules are OpenSpiel's `universal_poker`, which wraps the ACPC's own code and shares none with ours.
"""

import contextlib
import json
import random
import re
import socket
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from acpc_games import game_text

FOLD, CALL = 0, 1


def universal_poker(text):
    import pyspiel

    betting, parameters = text.split()[1], dict(re.findall(r"(\w+) = (.*)", text))
    counts = {key: int(parameters[key]) for key in parameters if key[:3] == "num" and key != "numBoardCards"}
    endless = {"stack": " ".join(["1000000"] * counts["numPlayers"])}
    whole_game = {"betting": betting, "bettingAbstraction": "fullgame" if betting == "nolimit" else "fcpa"}
    return pyspiel.load_game("universal_poker", endless | parameters | counts | whole_game)


def at_random(legal, generator):
    """Mostly calls and small raises, so that hands reach every street, and now and then an all-in."""
    luck = generator.random()
    if luck < 0.12 and legal[0] == FOLD:
        return FOLD
    if luck < 0.65 or legal[-1] == CALL:
        return CALL
    return legal[-1] if luck > 0.98 else generator.choice(legal[legal.index(CALL) + 1 : 400])


class Hand:
    """One hand of `universal_poker`. A raise is the mover's total for the whole hand."""

    def __init__(self, game, seed, strategy=at_random):
        self.state, self.strategy = game.new_initial_state(), strategy
        self.deck, self.generator = random.Random(f"deck {seed}"), random.Random(seed)
        self.play()

    def play(self, *actions):
        for action in actions:
            self.state.apply_action(action)
        while self.state.is_chance_node():
            self.state.apply_action(self.deck.choice(self.state.legal_actions()))
        self.over, self.to_act = self.state.is_terminal(), self.state.current_player()
        self.betting, cards = re.search(r"STATE:0:(\S*?):([^:\s]*)", str(self.state)).groups()
        holes, *self.rounds = cards.split("/")
        self.holes = holes.split("|")

    def play_for_the_server(self):
        self.play(self.strategy(self.state.legal_actions(), self.generator))

    def live(self):
        history = self.state.full_history()
        folded = {move.player for move in history if move.player >= 0 and move.action == FOLD}
        return set(range(len(self.holes))) - folded


def top_of_the_deck(cards, ranks, suits):
    """`universal_poker` keeps the lowest ranks and first suits of a small deck, and the dealer the others."""
    low, high = "23456789TJQKA"[:ranks] + "cdhs"[:suits], "23456789TJQKA"[-ranks:] + "cdhs"[-suits:]
    return cards.translate(str.maketrans(low, high))


class Dealer:
    """Deals the hands `numbers` to one client, and plays the other seats. `results` are the client's.

    `garble(dealer, line)` may replace what is sent, and hangs up by returning None.
    """

    def __init__(self, numbers, text=None, seed=0, strategy=at_random, garble=lambda _, line: line):
        self.game, self.numbers = universal_poker(text or game_text()), numbers
        self.seed, self.strategy, self.garble = seed, strategy, garble
        self.results, self.decisions, self.faults, self.hand = [], 0, [], None
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(60)
        self.address = self.listener.getsockname()
        self.thread = threading.Thread(target=self.serve, daemon=True)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.listener.close()
        assert not self.faults

    def serve(self):
        try:
            with self.listener.accept()[0] as self.connection, self.connection.makefile("rb") as self.stream:
                self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                assert self.stream.readline() == b"VERSION:2.0.0\r\n"
                self.connection.sendall(b"# a comment\r\n")
                for number in self.numbers:
                    self.deal(number)
        except (OSError, EOFError):
            pass
        except Exception as fault:
            self.faults.append(fault)

    def show(self, number, position):
        hand, parameters = self.hand, self.game.get_parameters()
        shown = {position} | (hand.live() if hand.over and len(hand.live()) > 1 else set())
        holes = "|".join(cards * (seat in shown) for seat, cards in enumerate(hand.holes))
        cards = top_of_the_deck(
            "/".join([holes, *hand.rounds]), parameters["numRanks"], parameters["numSuits"]
        )
        line = f"MATCHSTATE:{position}:{number}:{hand.betting}:{cards}"
        if (sent := self.garble(self, line + "\r\n")) is None:
            raise EOFError
        self.connection.sendall(sent.encode())
        return line

    def deal(self, number):
        self.hand = hand = Hand(self.game, f"{self.seed} {number}", self.strategy)
        position = -number % self.game.num_players()
        while line := self.show(number, position):
            if hand.over:
                self.results.append(hand.state.returns()[position])
                return
            if hand.to_act != position:
                hand.play_for_the_server()
                continue
            if not (answer := self.stream.readline().decode()):
                raise EOFError
            move = re.fullmatch(re.escape(line) + r":(f|c|r\d*)\r\n", answer)[1]
            action = int(move[1:]) if move[1:] else "fcr".index(move)
            assert action in hand.state.legal_actions(), answer
            self.decisions += 1
            hand.play(action)


def street_notation(betting):
    """An ACPC betting string as Slumbot writes it, with the chips that each had put in before this street."""
    streets, earlier, level = [], 0, 100
    for number, street in enumerate(betting.split("/")):
        earlier, owes, moves = level * (number > 0), number == 0, ""
        for move in re.findall(r"r\d+|.", street):
            if move[0] == "r":
                level = int(move[1:])
            moves += f"b{level - earlier}" if move[0] == "r" else "k" if move == "c" and not owes else move
            owes = move[0] == "r"
        streets.append(moves)
    return "/".join(streets), earlier


class Slumbot:
    """Slumbot's API at `url`. `results` has the client's winnings, and `requests` each path and body.

    `garble(server, path, reply)` may replace a reply, or give a status and bytes, or None to hang up.
    With `new_tokens`, each token serves for only that many requests.
    """

    def __init__(self, seed=0, strategy=at_random, garble=lambda server, path, reply: reply, new_tokens=None):
        self.game, self.seed, self.strategy = universal_poker(game_text()), seed, strategy
        self.garble, self.new_tokens, self.token, self.tokens = garble, new_tokens, None, []
        self.results, self.baselines, self.requests, self.dealt, self.decisions = [], [], [], 0, 0
        server = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                path = self.path.removeprefix("/api/")
                server.requests.append((path, body))
                reply = server.garble(server, path, server.answer(path, body))
                if reply is None:
                    self.close_connection = True
                    return
                status, data, *headers = (
                    reply if isinstance(reply, tuple) else (200, json.dumps(reply).encode())
                )
                self.send_response(status)
                for header in (("Content-Length", len(data)), *headers):
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.handle_error = lambda *_: None  # a client that hangs up is no fault of the server's
        self.url = f"http://127.0.0.1:{self.http.server_port}/api/"

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()

    def answer(self, path, body):
        if body.get("token", self.token) != self.token:
            return {"error_msg": f"Unknown token {body['token']}"}
        if path == "login" and body["password"] != "sesame":
            return {"error_msg": f"Wrong password {body['password']}"}
        reply = {"login": lambda _: {}, "new_hand": self.new_hand, "act": self.act}[path](body)
        if "token" not in body or (self.new_tokens and len(self.requests) % self.new_tokens == 0):
            self.token = reply["token"] = str(uuid.uuid4())
            self.tokens.append(self.token)
        return reply

    def new_hand(self, _):
        self.hand, self.position = Hand(self.game, f"{self.seed} {self.dealt}", self.strategy), self.dealt % 2
        self.dealt += 1
        return self.reply("")

    def act(self, body):
        (before, earlier), move = street_notation(self.hand.betting), body["incr"]
        legal = self.hand.state.legal_actions()
        action = earlier + int(move[1:]) if move[0] == "b" else FOLD if move == "f" else CALL
        if action not in legal or move == ("k" if legal[0] == FOLD else "c"):
            return {"old_action": before, "error_msg": "Illegal move"}
        self.decisions += 1
        self.hand.play(action)
        return self.reply(before)

    def reply(self, before):
        hand = self.hand
        while not hand.over and hand.to_act != self.position:
            hand.play_for_the_server()
        reply = {
            "old_action": before,
            "action": street_notation(hand.betting)[0],
            "client_pos": self.position,
            "hole_cards": re.findall("..", hand.holes[self.position]),
            "board": re.findall("..", "".join(hand.rounds)),
        }
        if not hand.over:
            return reply
        self.results.append(won := int(hand.state.returns()[self.position]))
        self.baselines.append(baseline := won - hand.generator.randrange(-300, 301, 50))
        theirs = re.findall("..", hand.holes[1 - self.position])
        return reply | {"winnings": won, "baseline_winnings": baseline, "bot_hole_cards": theirs}
