"""One table, played an action at a time: a person in seat 0, and agents in the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_engine.hand.state import refusal
from poker_engine.rules.records import EPISODE_OVER
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_env.running.lineup import LEARNER, Lineup
from poker_env.running.recording import open_history, record_hands


def is_cash_game(options: pe.TableOptions) -> bool:
    """Whether a sitting with these options has stacks that carry over, and rebuys."""
    fixed_stacks = options.push_fold or options.stack_range or options.spot or options.config.rules.stakes
    deep_enough = min(options.smallest_stacks) > options.most_forced
    return options.rebuy or (options.episode == "hand" and deep_enough and not fixed_stacks)


class LiveTable:
    """`names` are by seat, for the history. The first hand is dealt at once."""

    def __init__(
        self,
        options: pe.TableOptions,
        opponents: Sequence[Adapter],
        seed: int,
        history: str | None = None,
        names: Sequence[str] = (),
    ) -> None:
        table = replace(options, rebuy=is_cash_game(options))
        self._tables = Tables(1, table, one_episode=options.episode != "hand")
        record_hands(self._tables, open_history(history, options), names)
        self._lineup = Lineup(self._tables, opponents)
        self._lineup.seating[:] = [LEARNER, *range(len(opponents))]
        self._tables.seed(seed)
        self._tables.start_episodes(FIRST_ROW)

    def state(self) -> pe.State:
        return self._tables.state(0)

    def views(self) -> tuple[pe.PlayerData, pe.SimulationData, pe.LegalActions]:
        """What an agent in the person's seat would be given."""
        return self._tables.player_data(0, 0), self._tables.simulation_data(0), self._tables.legal_actions(0)

    def standings(self) -> tuple[list[int], list[float]]:
        """In a freezeout, by seat: its place, or 0 until that is decided, and the prize money paid to it."""
        return self._tables.places(FIRST_ROW)[0].tolist(), self._tables.tally("prize_money")[0].tolist()

    def top_up(self) -> None:
        """Deal the new hand again with the same cards, and with the person's stack back at the buy-in."""
        state, options = self.state(), self._tables.options
        started, stacks = pe.events(state)[0], state.starting_stacks
        assert isinstance(started, pe.Started) and not state.history
        stacks[0] = max(stacks[0], options.smallest_stacks[0])
        holes = [state.hole(each) for each in range(state.num_seats)]
        deck = pe.make_deck(holes, started.board, state.button, 0, variant=options.variant)
        self._tables.put(FIRST_ROW, [pe.new_hand(state.config, stacks, state.button, deck)])

    def play(self, action: pe.Action) -> None:
        """Play an action for the seat to act. An illegal one raises, and changes nothing."""
        if not (legal := self._tables.legal_actions(0)).allows(action):
            raise refusal(action, self.state().to_act, legal)
        self._tables.play_actions(FIRST_ROW, np.array([[action.kind, action.amount]], np.int64))

    def ask_opponent(self) -> None:
        self._lineup.play_turn(0)

    def settle(self) -> bool:
        """Record the finished hand and deal the next. Returns False at the end of a game or session."""
        options = self._tables.options
        status = self._tables.settle(FIRST_ROW, np.zeros((1, options.num_players)), once=True)[0]
        return options.episode == "hand" or status < EPISODE_OVER
