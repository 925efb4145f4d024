"""Asking any agent what it would do in many hands at once, such as one decision with every holding."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from poker_agents.abilities import acts_in_batches, agent_menu
from poker_agents.bots.agents import NOT_COMPILED, bot_choices, strategy_of
from poker_agents.bots.strategies import RANDOM
from poker_agents.calling import ask_batch, ask_each, call, checked_probabilities
from poker_engine.branching import menu
from poker_engine.cards.evaluator import card_set
from poker_engine.hand.state import State
from poker_engine.rules.records import Array
from poker_engine.solver.boards import all_holdings, card_sets
from poker_engine.tables.hands import Hands, tables_of
from poker_engine.tables.options import TableOptions
from poker_engine.tables.tables import Tables
from poker_engine.terms import Action
from poker_engine.validation import whole

_ENOUGH_TO_SHOW_MIXING = 500  # rows that got the same answer twice


def table_menu(options: TableOptions) -> Callable[[State], Mapping[int, Action]]:
    """What a table with these options offers in any state."""
    sizes, push_fold = tuple(options.bet_sizes), options.push_fold
    return lambda state: menu(state, sizes, push_fold=push_fold)


class Asker:
    """Reads an agent's strategy at a table: exactly if the agent states it, otherwise from `samples` choices.

    An agent with a memory answers as if each decision were the first that it met.
    """

    def __init__(self, agent: Any, options: TableOptions, samples: int = 16) -> None:
        self.agent, self.samples = agent, whole("samples", samples, 1)
        #: The table, with the agent's own bet sizes if it has any.
        self.options = agent_menu(agent, options)
        rules = options.config.rules
        #: The rows of `probabilities`: `HOLE_PAIRS`, or in Kuhn and Leduc the cards of the deck.
        self.holdings = all_holdings(rules.deck, rules.hole_cards)
        self._sets = card_sets(self.holdings)
        self._bot, self._by_range = strategy_of(agent), hasattr(agent, "range_probabilities")
        self._states_them = (
            hasattr(agent, "action_probabilities")
            and acts_in_batches(agent)
            and not hasattr(agent, "act_tables")
        )
        #: Whether the agent states its probabilities.
        self.exact = self._by_range or self._states_them or self._bot == RANDOM
        #: Whether it can only be asked through `act`, and so may choose what is not on the menu.
        self.one_by_one = not (self.exact or self._bot != NOT_COMPILED or acts_in_batches(agent))
        #: Whether an agent that is sampled has given two answers to one question.
        self.mixed = False

    def menu(self, state: State) -> dict[int, Action]:
        """The agent's unmasked actions."""
        return menu(state, self.options.bet_sizes, push_fold=self.options.push_fold)

    def hands(self, states: Sequence[State]) -> Hands:
        """Copies of unfinished hands, with the agent's menu."""
        return Hands(Tables.holding(states, self.options))

    def nearest(self, state: State, action: Action) -> int:
        """The index of the unmasked action that is closest to any action."""
        return int(self.hands([state]).nearest([action])[0])

    def starting_range(self, state: State, seat: int) -> Array:
        """The weight of each holding when a seat is dealt in: that of a spot's range, or else 1."""
        spot = self.options.spot
        return spot.weights[int(seat == state.button)] if spot else np.ones(len(self.holdings))

    def probabilities(self, state: State) -> Array:
        """float64 `[holding, menu index]` for the seat to act. A holding that the board blocks gets zeros."""
        if state.to_act < 0:
            raise ValueError("the hand is over, so no seat is to act")
        if self._by_range:
            stated: Array = call(self.agent, "range_probabilities", state, self.options)
            return stated
        possible = np.flatnonzero(self._sets & np.uint64(card_set(state.board)) == 0)
        probabilities = np.zeros((len(self.holdings), self.options.num_actions))
        probabilities[possible] = self.rows_with(self.hands([state]), np.zeros_like(possible), possible)
        return probabilities

    def dealt(self, hands: Hands, rows: Array, holdings: Array, board: Sequence[int] = ()) -> Hands:
        """Copies of some rows, each with one of `self.holdings`, and all with this start of a board."""
        return hands[rows].with_cards(
            self.holdings[holdings], np.tile(np.array(board, np.uint8), (len(rows), 1))
        )

    def rows_with(self, hands: Hands, rows: Array, holdings: Array, board: Sequence[int] = ()) -> Array:
        """`rows(dealt(...))`. Where observations are enough, it copies no hand for each row."""
        if self._by_range or not self._states_them:
            return self.rows(self.dealt(hands, rows, holdings, board))
        tables = tables_of(hands).with_cards(rows, self.holdings[holdings], board)
        return checked_probabilities(self.agent, *tables.observe(tables.all_rows()))

    def rows(self, hands: Hands) -> Array:
        """`[row, menu index]` for the seat to act in each of some unfinished hands with the agent's menu."""
        tables = tables_of(hands)
        if self._by_range:
            return self._rows_by_range(hands)
        if self._states_them:
            return checked_probabilities(self.agent, *tables.observe(tables.all_rows()))
        if self.exact:
            masks = hands.action_mask()
            even: Array = masks / masks.sum(axis=1, keepdims=True)
            return even
        if self._bot == NOT_COMPILED:
            answers = [tables.nearest(tables.all_rows(), actions) for actions in self.actions(hands)]
        else:
            answers = self._bot_answers(hands)
        shares = np.zeros((len(hands), self.options.num_actions))
        for indices in answers:
            shares[tables.all_rows(), indices] += 1
        return shares / len(answers)

    def actions(self, hands: Hands) -> list[Array]:
        """Samples of exactly what the agent plays. Each has a row of kind and amount for each hand."""
        tables = tables_of(hands)
        rows = tables.all_rows()
        if acts_in_batches(self.agent):
            return self._repeated(
                lambda: ask_batch(self.agent, tables, rows, lambda: (rows.copy(), rows >= 0))
            )
        return self._repeated(lambda: ask_each(self.agent, tables, rows))

    def _repeated(self, ask: Callable[[], Array]) -> list[Array]:
        answers = [ask()]
        while len(answers) < self.samples:
            answers.append(ask())
            mixed = any(not np.array_equal(answer, answers[0]) for answer in answers[1:])
            self.mixed |= mixed
            if not mixed and len(answers[0]) >= _ENOUGH_TO_SHOW_MIXING:
                break
        return answers

    def _bot_answers(self, hands: Hands) -> list[Array]:
        tables = tables_of(hands)
        rows = tables.all_rows()
        tables.seed_agents(hands.info_keys())  # so that an answer does not depend on its batch
        return self._repeated(lambda: bot_choices(tables, rows, self._bot))

    def _rows_by_range(self, hands: Hands) -> Array:
        """Rows that differ only in the hole cards share one question."""
        places = {frozenset(cards): place for place, cards in enumerate(self.holdings.tolist())}
        answers: dict[Any, Array] = {}
        probabilities = np.empty((len(hands), self.options.num_actions))
        for row in range(len(hands)):
            state = hands.state(row)
            public = state.button, tuple(state.starting_stacks), tuple(state.board), state.history
            if public not in answers:
                answers[public] = self.probabilities(state)
            probabilities[row] = answers[public][places[frozenset(state.hole(state.to_act))]]
        return probabilities
