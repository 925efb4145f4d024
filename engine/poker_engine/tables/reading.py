"""`TableReader`: what can be learned from many tables without playing at them."""

import numpy as np

from poker_engine.hand.events import Posted
from poker_engine.hand.state import State
from poker_engine.observations.observers import TO_ACT, Observation, ObserverSpec, observer_of
from poker_engine.observations.views import PlayerData, SimulationData, Surroundings, player_data, public_view
from poker_engine.rules.records import CONTINUES, EPISODE, EPISODE_OVER, NO_CARD, PLAYING, TALLY, Array
from poker_engine.tables import kernels
from poker_engine.tables.options import TableOptions
from poker_engine.tables.storage import TableStorage
from poker_engine.terms import NO_ACTIONS, LegalActions, legal_from, risen_blinds


class TableReader(TableStorage):
    def __init__(self, count: int, options: TableOptions, settings: Array) -> None:
        super().__init__(count, options, settings)
        self.config = options.config
        #: For a row whose hand has forced bets of its own: that hand's number, and those bets.
        self._posts: dict[int, tuple[int, tuple[Posted, ...]]] = {}

    def tally(self, name: str) -> Array:
        """`[tables, players]`: one of the counters. All are int64 but `prize_money`."""
        players = self.options.num_players
        if name in (TALLY.names or ()):
            counts: Array = self.records["tally"][name]
        else:
            games = self.records["episode"] if self.format.has_episode else np.zeros(len(self), EPISODE)
            counts = games[name][:, :players]
        return counts.astype(np.float64 if name == "prize_money" else np.int64)

    def places(self, rows: Array) -> Array:
        """int8 `[rows, seats]`, in a game: 1 for the winner, and 0 until a seat's place is decided."""
        begun = self.records["last_hand"]["outcome"][rows] != CONTINUES
        places: Array = self.records["episode"]["place"][rows, : self.options.num_players] * begun[:, None]
        return places.astype(np.int8)

    def observations(
        self, rows: Array, seats: Array = TO_ACT, observation: ObserverSpec = "flat"
    ) -> Observation:
        """New observations for these seats, by default those to act: all zeros where there is none."""
        observer, layout = observer_of(observation), self.options.layout
        out = observer.empty(layout, len(rows))
        self.call(observer.write, layout, rows, seats, out)
        return out

    def masks(self, rows: Array, seats: Array = TO_ACT) -> Array:
        """int8 `[rows, actions]`, likewise."""
        masks = np.empty((len(rows), self.options.num_actions), np.int8)
        self.call(kernels.write_masks, rows, seats, masks)
        return masks

    def observe(self, rows: Array, observation: ObserverSpec = "flat") -> tuple[Observation, Array]:
        """`observations` and `masks` together, for the seats to act."""
        return self.observations(rows, TO_ACT, observation), self.masks(rows)

    def actions_of(self, rows: Array, indices: Array) -> Array:
        """Menu actions as rows of kind and amount."""
        actions = np.zeros((len(rows), 2), np.int64)
        self.call(kernels.actions_of, rows, indices, actions)
        return actions

    def nearest(self, rows: Array, actions: Array) -> Array:
        """The unmasked menu actions that are closest to rows of kind and amount; -1 where a hand is over."""
        indices = np.full(len(rows), -1)
        self.call(kernels.nearest_indices, rows, actions, indices)
        return indices

    def busted(self, rows: Array) -> Array:
        """`[rows, seats]`: who is out of a game."""
        out = np.empty((len(rows), self.options.num_players), np.bool_)
        self.call(kernels.find_busted, rows, out)
        return out

    def episodes(self, rows: Array) -> Array:
        """A number for each table that changes with each of its episodes."""
        numbers: Array = self.records["hand_number"][rows] - self.records["episode_hands"][rows]
        return numbers

    def state(self, row: int) -> State:
        """A copy of one table's hand."""
        with self.lock:
            state = State(self.format.read_hand(self.data, row), self.config, None)
        if row in self._posts and self._posts[row][0] == self.records["hand_number"][row]:
            state._posts = self._posts[row][1]
        stakes = state._number("small_blind"), state._number("big_blind"), state._number("ante")
        if stakes != (self.config.small_blind, self.config.big_blind, self.config.ante):
            state._config = risen_blinds(self.config, *stakes)
        return state

    def line_keys(self, rows: Array) -> Array:
        """uint64 `[rows]`: a hash of every action of the hand, and of nothing else."""
        keys = np.empty(len(rows), np.uint64)
        self.call(kernels.write_line_keys, rows, keys)
        return keys

    def boards(self, rows: Array) -> Array:
        """uint8 `[rows, 5]`, in the order dealt, with NO_CARD for the cards that are not showing."""
        shown = np.take(self.options.config.rules.board_sizes, self.hands["street"][rows])
        return np.where(np.arange(5) < shown[:, None], self.hands["board"][rows], np.uint8(NO_CARD))

    def seen_cards(self, rows: Array) -> tuple[Array, Array]:
        """The cards of the seat to act, uint8 `[rows, hole cards]`, and `boards`."""
        holes = self.hands["seats"]["hole"][rows, self.to_act[rows], : self.options.config.rules.hole_cards]
        return holes, self.boards(rows)

    def legal_actions(self, row: int) -> LegalActions:
        return legal_from(*self.call(kernels.offered, row)) if self.status[row] == PLAYING else NO_ACTIONS

    def player_data(self, row: int, seat: int) -> PlayerData:
        return player_data(self.state(row), seat)

    def simulation_data(self, row: int) -> SimulationData:
        options, players = self.options, self.players[row].tolist()
        tallies = self.records["tally"][row].tolist()
        amounts, chip_wins, wins = zip(*[tallies[player] for player in players], strict=True)
        around = Surroundings(players, wins, chip_wins, amounts, tuple(options.bet_sizes), options.add_blind)
        if options.episode == "game":
            level, left = self.call(kernels.level_at, row) if options.levels else (0, 0)
            places = tuple(self.places(np.array([row]))[0].tolist())
            standing = {"places": places, "level": level, "level_hands_left": left}
            tournament = standing | {"prizes": options.prizes, "levels": options.levels}
            around = around._replace(game_won=self.status[row] == EPISODE_OVER, tournament=tournament)
        return public_view(self.state(row), around)
