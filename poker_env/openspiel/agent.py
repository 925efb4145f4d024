"""An OpenSpiel policy as one of our agents."""

import functools
import math
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents.menu_agent import RecordPolicy
from poker_agents.ranges import nearest
from poker_engine.rules.menu import MENU_CALL
from poker_engine.rules.records import Array
from poker_engine.tables.tables import Tables
from poker_env.openspiel.game import PokerGame, PokerState, load
from poker_env.openspiel.nodes import draws_the_button


@functools.lru_cache(maxsize=16)
def _game_at(options: pe.TableOptions) -> PokerGame:
    return load(**options.single_hands().as_dict())


def _shape(options: pe.TableOptions) -> dict[str, Any]:
    """What makes two tables the same game, whatever a chip is worth."""
    names = "variant", "num_players", "push_fold", "spot", "rebuy"
    shape = {name: getattr(options, name) for name in names}
    forced = "small_blind", "ante", "big_blind_ante", "straddle"
    amounts = {name: [getattr(options, name)] for name in forced}
    amounts |= {"stack": options.smallest_stacks, "stack_range": list(options.stack_range or ())}
    for name, values in amounts.items():
        shape[f"{name} in big blinds"] = [chips / options.big_blind for chips in values]
    return shape


def _scaled(action: pe.Action, scale: float) -> pe.Action:
    return pe.Action(action.kind, round(scale * action.amount))


def _in_the_game(game: PokerGame, hand: pe.State) -> PokerState | None:
    """The game's state that is most like a hand, or None if the betting has left the game's tree.

    It is made of what the seat to act can see, so the policy cannot read a hidden card.
    """
    options, seats, state = game.options, hand.num_seats, game.new_initial_state()
    scale, deck = options.big_blind / hand.config.big_blind, options.config.rules.deck
    turn = 0 if draws_the_button(options) else seats - 1 - hand.button  # added to a seat of `hand`
    seat, stacks = (hand.to_act + turn) % seats, np.roll(hand.starting_stacks, turn).tolist()
    numbers = [0, (hand.button + turn) % seats, *(round(stack * scale) for stack in stacks)]
    while (node := state.node).hand is None:
        wanted = numbers[len(node.drawn)]
        state.apply_action(sum(part.start <= wanted for part in node.parts()[1:]))

    own, board = hand.hole(hand.to_act), hand.board
    unseen = (card for card in deck if card not in own + board)
    mine = iter(own)
    cards = [next(mine if holder == seat else unseen) for holder in node.holders] + board
    moves = iter(hand.history)
    while not state.node.over:
        node = state.node
        if node.is_chance:
            if len(node.cards) == len(cards):
                return None
            state.apply_action(deck.index(cards[len(node.cards)]))
            continue
        acted = next(moves, None)
        due = (acted.seat, acted.street) if acted else (hand.to_act, hand.street)
        if node.hand is None or ((node.hand.to_act - turn) % seats, node.hand.street) != due:
            return None
        if acted is None:
            return state
        index = nearest(_scaled(acted.action, scale), node.menu)
        if node.menu[index].kind is not acted.kind:
            return None
        state.apply_action(index)
    return None


class PolicyAgent(RecordPolicy):
    """Make one with `as_agent`."""

    def __init__(self, policy: Any, game: PokerGame | None) -> None:
        super().__init__()
        self.policy, self.game, self.name = policy, game, type(policy).__name__
        self.bet_sizes = game.options.bet_sizes if game else None

    def check_table(self, options: pe.TableOptions) -> None:
        if options.episode == "game" or options.rebuy:
            raise ValueError("an OpenSpiel policy plays only where the stacks are restored for each hand")
        theirs = _shape(options)
        for name, ours in _shape(self.game.options).items() if self.game else ():
            if theirs[name] != ours:
                raise ValueError(f"{self.name} is for a game whose {name} is {ours}, and not {theirs[name]}")

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        options = tables.options
        game, probabilities = self.game or _game_at(options), np.zeros((len(rows), options.num_actions))
        for chances, hand in zip(probabilities, map(tables.state, rows.tolist()), strict=True):
            if (state := _in_the_game(game, hand)) is None:
                chances[MENU_CALL] = 1
                continue
            menu = pe.menu(hand, options.bet_sizes, push_fold=options.push_fold)
            for index, chance in self._ask(state).items():
                action = _scaled(state.node.menu[index], options.big_blind / game.options.big_blind)
                chances[index if index in menu else nearest(action, menu)] += chance
        return probabilities

    def _ask(self, state: PokerState) -> dict[int, float]:
        stated = self.policy.action_probabilities(state)
        chances = {index: float(stated.get(index, 0)) for index in state.node.menu}
        if not (min(chances.values()) >= 0 and 0 < (total := sum(chances.values())) < math.inf):
            where = state.information_state_string()
            raise ValueError(f"{self.name} has no probabilities for the legal actions at {where!r}: {stated}")
        return {index: chance / total for index, chance in chances.items()}


def as_agent(policy: Any, game: PokerGame | None = None) -> PolicyAgent:
    """An OpenSpiel policy on a game of `load`, as an agent that states its strategy.

    `policy` is anything with OpenSpiel's `action_probabilities(state)`. `game` is its game: by default
    `policy.game`, or, for the policies of OpenSpiel's C++ solvers, the table at which the agent is seated.

    The agent also plays at other stakes with the same depth. It takes a bet that is not on its menu for the
    nearest that is, and checks or calls if the hand then goes on where its game has ended.
    """
    if not callable(getattr(policy, "action_probabilities", None)):
        raise TypeError(
            f"policy must be an OpenSpiel policy, with action_probabilities(state), got {policy!r}"
        )
    game = getattr(policy, "game", None) if game is None else game
    if not isinstance(game, PokerGame | None):
        raise TypeError(f"the policy must be for a game of poker_env.openspiel.load, and not for {game}")
    if game and game.options.episode != "hand":
        raise ValueError(
            f'only a policy for episode="hand" can be an agent, not one for a {game.options.episode}'
        )
    return PolicyAgent(policy, game)
