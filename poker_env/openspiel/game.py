"""A table as a `pyspiel.Game`: OpenSpiel's interface around a `Node`, and what its players observe."""

import json
import math
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyspiel

import poker_engine as pe
from poker_engine.rules.records import Array
from poker_engine.tables.tables import require_a_decision
from poker_env.openspiel.nodes import Node

_LONGEST = 2**28  # stands for no bound on an episode's length; OpenSpiel adds such bounds as 32-bit numbers
_MOST_DRAWS = 256  # chance nodes in a hand: 25 cards, and at most 8 for each stack and for the seating
_TYPE = pyspiel.GameType(
    short_name="poker_env",
    long_name="poker-env",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=10,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    # A game's parameters must survive being written as `name(key=value,...)`, so ours are quoted JSON.
    parameter_specification={"options": quote("{}")},
)


def _game_info(options: pe.TableOptions) -> Any:
    """The bounds that OpenSpiel asks for. They are safe, and not always tight."""
    rules, seats = options.config.rules, options.num_players
    stack = options.stack_range[1] if options.stack_range else max(options.smallest_stacks)
    stays_level = options.episode == "hand" or (options.episode == "session" and not options.rebuy)
    loss, raises = stack, sum(rules.caps) or stack // options.big_blind
    if rules.fixed_limit and stays_level:
        bets = sum(bet * cap for bet, cap in zip(rules.bets, rules.caps, strict=True)) + rules.blinds
        loss = min(stack, options.ante + options.big_blind_ante + bets * options.big_blind)
    hands = 1 if options.episode == "hand" else options.max_hands or _LONGEST
    loss *= hands if options.episode == "session" or options.rebuy else 1
    # Each raise, all-in or round has a turn for all. OpenSpiel takes this to bound the chance nodes too.
    moves = max(seats * (raises + seats + len(rules.board_sizes)), 0 if rules.stakes else _MOST_DRAWS)
    return pyspiel.GameInfo(
        num_distinct_actions=options.num_actions,
        max_chance_outcomes=len(rules.deck),
        num_players=seats,
        min_utility=-loss / options.big_blind,
        max_utility=(seats - 1) * loss / options.big_blind,
        utility_sum=0.0,
        max_game_length=min(hands * moves, _LONGEST) if stays_level else _LONGEST,
    )


class PokerGame(pyspiel.Game):  # type: ignore[misc]
    """Make one with `load`. `options` has its `TableOptions`."""

    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        parameters = {**_TYPE.parameter_specification, **(parameters or {})}
        keywords = json.loads(unquote(parameters["options"]))
        self.tokens = pe.Tokens(keywords.pop("length", None))
        self.options = options = pe.TableOptions(**keywords)
        require_a_decision(options)
        if options.episode == "game" and options.rebuy and options.max_hands is None:
            raise ValueError("a game with rebuy never ends: give it max_hands")
        super().__init__(_TYPE, _game_info(options), parameters)
        self._root = Node.root(options)

    def __reduce__(self) -> tuple[Any, ...]:
        return PokerGame, (self.get_parameters(),)

    def new_initial_state(self) -> "PokerState":
        return PokerState(self, self._root)

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        if isinstance(kind, dict):  # how OpenSpiel asks for the default kind
            kind, parameters = None, kind
        if parameters:
            raise ValueError(f"this game's observers take no parameters, got {parameters}")
        return _Observer(self, kind or pyspiel.IIGObservationType(perfect_recall=False))


class PokerState(pyspiel.State):  # type: ignore[misc]
    """An action is an index of the table's menu. Returns are in big blinds."""

    def __init__(self, game: PokerGame, node: Node) -> None:
        super().__init__(game)
        self.node = node

    def current_player(self) -> Any:
        node = self.node
        if node.hand is None or node.is_chance:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if node.over else node.players[node.hand.to_act]

    def is_terminal(self) -> bool:
        return self.node.over

    def returns(self) -> list[float]:
        return [chips * self.node.over / self.node.options.big_blind for chips in self.node.won]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chances()

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.node.menu)

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        node = self.node
        if player != pyspiel.PlayerId.CHANCE:
            return str(node.menu.get(action) or node.options.action_names[action])
        if node.hand is None:
            return f"draw from {node.parts()[action][0]} to {node.parts()[action][-1]}"
        return f"deal {pe.card_str(node.options.config.rules.deck[action])}"

    def resample_from_infostate(self, player: int, sampler: Any) -> "PokerState":
        """A state that `player` cannot tell from this one. `sampler()` gives a number from 0 to 1."""
        generator = np.random.default_rng(int(sampler() * 2**53))
        hidden = self.node.resampled(self.node.players.index(player), generator)
        history, state = self.history(), self.get_game().new_initial_state()
        start = len(history) - self.node.moves_since_the_deal
        history[start : start + len(hidden)] = hidden
        for action in history:
            state.apply_action(action)
        return state  # type: ignore[no-any-return]

    def __str__(self) -> str:
        return self.node.view(tuple(range(len(self.node.players))))


class _Observer:
    """With perfect recall the tensor is our tokens, and without it our flat vector. Both are of this hand.

    A network takes the tensor as it is, so cards and actions are one-hot, and amounts are log(1 + bb).
    At a chance node it is zeros. An observer of other than one player's cards has only strings.
    """

    def __init__(self, game: PokerGame, kind: Any) -> None:
        options, rules = game.options, game.options.config.rules
        self._tokens = game.tokens if kind.perfect_recall else None
        self._private, self._public = kind.private_info, kind.public_info
        seats, rounds = options.num_players, len(rules.board_sizes)
        length = game.tokens.length_at(options.layout)
        shapes: dict[str, tuple[int, ...]] = {"flat": (pe.ObservationLayout(seats, variant=rules.name).size,)}
        if kind.perfect_recall:
            shapes = {
                "position": (seats,),
                "cards": (rounds, len(rules.deck)),  # the hole cards, and then each round's new board cards
                "stacks": (seats,),
                "posted": (seats,),
                "figures": (len(pe.Tokens.figures),),
                "actions": (length, rounds + seats + len(pe.Kind)),
                "amounts": (length,),
            }
        if not (self._public and self._private == pyspiel.PrivateInfoType.SINGLE_PLAYER):
            shapes = {}
        ends = np.cumsum([0, *map(math.prod, shapes.values())])
        self.tensor = np.zeros(ends[-1], np.float32)
        self.dict: dict[str, Array] = {
            name: self.tensor[start:end].reshape(shape)
            for (name, shape), start, end in zip(shapes.items(), ends, ends[1:], strict=False)
        }
        self._places = {card + 1: place for place, card in enumerate(rules.deck)}
        board = np.searchsorted(rules.board_sizes, range(1, 6)).clip(options.config.first_street)
        self._rounds = [0, 0, *board.tolist()]  # of each card of the tokens

    def set_from(self, state: PokerState, player: int) -> None:
        self.tensor.fill(0)
        node = state.node
        if node.hand is None or node.is_chance or not self.dict:
            return
        if self._tokens is None:
            self.tensor[:] = pe.observe(node.hand, node.players.index(player))
            return
        tokens, pieces = pe.observe(node.hand, node.players.index(player), self._tokens), self.dict
        pieces["position"][tokens["position"]] = 1
        for street, card in zip(self._rounds, tokens["cards"].tolist(), strict=True):
            if card:
                pieces["cards"][street, self._places[card]] = 1
        for name in ("stacks", "posted", "figures", "amounts"):
            np.log1p(tokens[name], out=pieces[name])
        rounds, seats = len(pieces["cards"]), len(node.players)
        for row, token in zip(pieces["actions"], tokens["actions"].tolist(), strict=True):
            if token:
                street, position, kind = pe.Tokens.split(token)
                row[street] = row[rounds + position] = row[rounds + seats + kind] = 1

    def string_from(self, state: PokerState, player: int) -> str:
        node, kinds = state.node, pyspiel.PrivateInfoType
        everyone, own = tuple(range(len(node.players))), (node.players.index(player),)
        seats = {kinds.NONE: (), kinds.SINGLE_PLAYER: own, kinds.ALL_PLAYERS: everyone}[self._private]
        hands = [*node.earlier_hands, node] if self._tokens else [node]
        return "\n".join(hand.view(seats) if self._public else hand.holdings(seats) for hand in hands)


pyspiel.register_game(_TYPE, PokerGame)


def load(*, length: int | None = None, **options: Any) -> PokerGame:
    """One episode at a table as a `pyspiel.Game`, with chance nodes. Keywords are table options.

    An action is an index of the table's menu, and returns are in big blinds. In a single hand between equal
    stacks, player 0 is on the button's left, as in OpenSpiel's own Kuhn and Leduc. `length` is how many
    actions the information state's tensor has room for, as in `Tokens`.

    >>> state = load(variant="kuhn").new_initial_state().child(2).child(0).child(2)
    >>> state.information_state_string(), state.legal_actions()
    ('seat 1 has Js; raise to 1', [0, 1])
    """
    table, default = pe.TableOptions.from_keywords(options), pe.TableOptions().as_dict()
    table.require_zero_sum("OpenSpiel's game")
    keywords = {name: value for name, value in table.as_dict().items() if value != default.get(name)}
    keywords |= {} if length is None else {"length": pe.Tokens(length).length}
    return PokerGame({"options": quote(json.dumps(keywords, separators=(",", ":")))})
