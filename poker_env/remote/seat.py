"""`RemoteSeat`: an agent at a remote table. It is shown just what a player there would see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import poker_engine as pe
from poker_agents.loading import AgentSpec, seat
from poker_engine.rules.menu import MENU_CALL
from poker_engine.rules.records import Array
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_env.evaluation.aivat import Player, luck
from poker_env.histories.acpc import Game
from poker_env.histories.actions import CALL, CHECK
from poker_env.remote.hands import SeenHand

_CHECKED_DOWN = 256  # deals, over which the worth of a holding is averaged


def _stay(legal: pe.LegalActions) -> pe.Action:
    return CHECK if legal.can_check else CALL


class _ActingStandIn:
    def act(self, _own: object, _public: object, legal: pe.LegalActions) -> pe.Action:
        return _stay(legal)

    def end_hand(self, *_: object) -> None:
        pass


@dataclass
class _BatchStandIn:
    observation: object

    def action_probabilities(self, _observations: object, masks: Array) -> Array:
        return masks


class RemoteSeat:
    """Each remote hand is put on a table of ours, where the agent has seat 0 and is asked as in any match."""

    def __init__(self, agent: AgentSpec, options: pe.TableOptions, bet_sizes: Sequence[float] | None) -> None:
        self.options = options if bet_sizes is None else replace(options, bet_sizes=bet_sizes)
        self.agent = self._playing = seat(agent, self.options)
        self._tables, self._has_acted = Tables(1, self.options), False
        self._known = Player.of(self.agent)

    def start_hand(self, seed: int, number: int) -> None:
        """The agent's randomness in a hand follows from the seed and the hand's number."""
        self._tables.seed(seed, first_hands=number % 2**62)
        self._tables.start_episodes(FIRST_ROW)
        self._playing, self._has_acted = self.agent.draw(float(self._tables.uniforms(FIRST_ROW)[0])), False

    def decide(self, hand: SeenHand) -> pe.Action:
        self._tables.put(FIRST_ROW, [hand.from_seat_zero([hand.position])])
        starts, self._has_acted = np.array([not self._has_acted]), True
        chosen = self._playing.choose(self._tables, FIRST_ROW, lambda: (FIRST_ROW.copy(), starts))
        action = pe.Action(*chosen[0].tolist())
        # Our rules allow a fold when checking is free, and neither server does.
        return CHECK if action.kind is pe.Kind.FOLD and pe.legal_actions(hand.state).can_check else action

    def end_hand(self, hand: SeenHand) -> None:
        """Slumbot shows the cards that it folds, but the agent is told only of those at a showdown."""
        if self._playing.has_hooks:
            self._tables.finish(FIRST_ROW, [hand.from_seat_zero([hand.position, *hand.shown_down])])
            self._playing.end_hand(self._tables, 0, 0)

    def rehearse(self, game: Game) -> SeenHand:
        """Play a hand that is checked down, so that its kernels are loaded, and return it.

        Only a built-in agent without a memory is asked. Any other has stand-ins that see what it would.
        """
        cards, seats = game.options.new_hand(), game.options.num_players
        while cards.to_act >= 0:
            cards = cards.child(_stay(pe.legal_actions(cards)))
        holes = [list(cards.hole(seat)) for seat in range(seats)]
        for member in {id(member.agent): member for member in self.agent.members}.values():
            observation = getattr(member.agent, "observation", None) if member.batched else None
            agents: list[Any] = [_ActingStandIn(), _BatchStandIn(observation)]
            if member.stateless and type(member.agent).__module__.startswith("poker_"):
                agents.append(member.agent)
            for agent in agents:
                stand_in = RemoteSeat(agent, self.options, None)
                hand = SeenHand(game.deal(holes, cards.board), 0, holes, cards.board)
                stand_in.start_hand(0, 0)
                while not hand.is_over:
                    if hand.is_our_turn:
                        stand_in.decide(hand)
                    hand = hand.after(_stay(pe.legal_actions(hand.state)))
                stand_in.end_hand(hand)
        return hand

    def luck(self, hand: SeenHand, generator: np.random.Generator) -> float:
        """By AIVAT, the chips that the agent won by luck in a heads-up hand where both hands are known."""
        return luck(hand.from_seat_zero([0, 1]), self.options, [self._known, None], generator)

    def visible_luck(self, hand: SeenHand, generator: np.random.Generator) -> float:
        """The part of that luck which can be told, without bias, when folded cards are never shown.

        Which hands reach a showdown depends on the cards, so AIVAT on just those would be biased. Two terms
        have a mean of zero all the same: what the agent's own cards win if both players only call, and what
        the board after an all-in adds to the expected value.
        """
        finished = hand.from_seat_zero([hand.position, *hand.shown_down])
        tables, expected = Tables(1, self.options), np.zeros((1, 2))
        tables.seed(generator.integers(2**63))
        tables.start_episodes(FIRST_ROW)
        tables.finish(FIRST_ROW, [finished])
        tables.settle(FIRST_ROW, expected, all_in_ev=True)
        from_the_board = pe.payouts(finished)[0] - finished.committed[0] - float(expected[0, 0])

        deck = pe.make_deck([hand.own_cards, None], (), 1, 0, variant=self.options.variant)
        deals = pe.Hands.of([self.options.new_hand(1, deck)])[np.zeros(_CHECKED_DOWN, np.int64)]
        calls = np.full(_CHECKED_DOWN, MENU_CALL)
        if deals.seat[0] != 0:
            deals.apply(calls)
        deals.resample(int(generator.integers(2**63)))
        while not deals.done.all():
            deals.apply(calls)
        return from_the_board + float(deals.rewards[:, 0].mean()) * self.options.big_blind
