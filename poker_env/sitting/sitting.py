"""`Sitting`: a person's game as a series of moments. It never waits, so any front end can drive it."""

from collections.abc import Callable, Sequence
from enum import StrEnum

import poker_engine as pe
from poker_agents.adapter import Adapter
from poker_env.display.narration import Narrator
from poker_env.display.scene import Scene, closing_scenes, scene_of, stakes_of, unit_of
from poker_env.display.text import counted, ordinal
from poker_env.sitting.advice import Adviser
from poker_env.sitting.ledger import FinishedHand, Ledger
from poker_env.sitting.table import LiveTable, is_cash_game
from poker_env.sitting.verdicts import Turn

# In units of an opponent's pause.
_PAUSE_ONCE_FOLDED, _PAUSE_OF_A_RUNOUT = 0.25, 3


class Phase(StrEnum):
    """What a moment waits for. `act` ends the person's turn, and `advance` any other but the last."""

    YOUR_TURN = "your turn"
    OPPONENT = "opponent"
    RUNOUT = "runout"  #: the next street of an all-in
    RESULT = "result"  #: the next deal
    OVER = "over"  #: the result of the last hand


class Sitting:
    """The person has seat 0. `names` are by seat, and `hands` is the most to play.

    `judge_ahead` is given each of the person's turns as it begins, and again once it is played.
    """

    phase: Phase
    #: All that the person may see at this moment.
    scene: Scene

    def __init__(
        self,
        options: pe.TableOptions,
        opponents: Sequence[Adapter],
        names: Sequence[str],
        seed: int,
        history: str | None = None,
        hands: int | None = None,
        judge_ahead: Callable[[Turn], object] | None = None,
    ) -> None:
        self.options, self.history, self._seed, self._most_hands = options, history, seed, hands
        self.table = LiveTable(options, opponents, seed, history, names)
        self.narrator, self.adviser = Narrator(names), Adviser(options, opponents)
        #: The hands whose results have been shown.
        self.ledger = Ledger(names, unit_of(options.config), options.prizes or ())
        self.buy_in = options.smallest_stacks[0] if is_cash_game(options) else None
        #: How many moments there have been, so that a front end can tell a stale request.
        self.moment = 0
        self._freezeout = options.episode == "game" and not options.rebuy
        self._game_over = self._wants_rebuy = False
        self._judge_ahead = judge_ahead or (lambda turn: None)
        self._unshown: FinishedHand | None = None
        self._deal()

    @property
    def pause(self) -> float:
        """For how many of an opponent's pauses to show this moment before `advance`."""
        if self.phase is Phase.OPPONENT:
            return _PAUSE_ONCE_FOLDED if self.state.folded[0] else 1
        return _PAUSE_OF_A_RUNOUT if self.phase is Phase.RUNOUT else 0

    @property
    def turn(self) -> Turn:
        """The person's latest in this hand."""
        return self._turns[-1]

    @property
    def at_stake(self) -> str:
        """A few words to go beside the title."""
        if prizes := self.options.prizes:
            return f"Prizes: {', '.join(f'{prize:,g}' for prize in prizes)}"
        return f"Your total: {self.ledger.chips[0]:+,}"

    def act(self, action: pe.Action) -> None:
        """Play the person's action. One that is illegal or out of turn raises, and changes nothing."""
        if self.phase is not Phase.YOUR_TURN:
            raise ValueError("It is not your turn.")
        self.table.play(action)
        self.turn.played = action
        self._judge_ahead(self.turn)
        self._follow_table()

    def advance(self) -> None:
        """Let one opponent act, show the next street of an all-in, or deal."""
        if self.phase is Phase.OPPONENT:
            self.table.ask_opponent()
            self._follow_table()
        elif self.phase is Phase.RUNOUT:
            self._show_ending()
        elif self.phase is Phase.RESULT:
            self._deal()
        else:
            raise ValueError("There are no more hands." if self.phase is Phase.OVER else "It is your turn.")

    def rebuy(self) -> str:
        """Top the person's stack up at the next deal, if that can be done. Returns what to tell them."""
        if self.buy_in is None:
            return "Only a cash game, where stacks carry over, has rebuys."
        between_hands = self.phase in (Phase.RESULT, Phase.OVER)
        if between_hands and self.ledger.hands[-1].chips[0] >= self.buy_in:
            return f"You already have the buy-in of {self.buy_in:,}, or more."
        self._wants_rebuy = True
        return f"You will start the next hand with {'at least ' * (not between_hands)}{self.buy_in:,}."

    def leave(self) -> list[str]:
        """Count a hand whose betting is over. Returns the person's place in a freezeout, and the seed."""
        self._count_hand()
        place = [self.ledger.place(self._game_over)] if self._freezeout and self.ledger.hands else []
        return [*place, f"Seed: {self._seed}. Pass --seed {self._seed} to be dealt the same cards."]

    def _deal(self) -> None:
        if self._wants_rebuy:
            self._wants_rebuy = False
            self.table.top_up()
        self.number = len(self.ledger.hands) + 1
        self.title = f"Hand {self.number}, {stakes_of(self.table.state().config)}"
        if self.options.levels:
            game = self.table.views()[1].game_data
            left = f" ({counted(game.level_hands_left, 'hand')} left)" * bool(game.level_hands_left)
            self.title += f", level {game.level + 1}{left}"
        #: What the hand came to, once its result is shown.
        self.news: list[str] = []
        self._turns: list[Turn] = []
        self._follow_table()

    def _follow_table(self) -> None:
        #: The hand that is shown, with its hidden cards.
        self.state: pe.State = self.table.state()
        if not pe.is_terminal(self.state):
            phase = Phase.OPPONENT if self.state.to_act else Phase.YOUR_TURN
            if phase is Phase.YOUR_TURN:
                self._turns.append(Turn(self.state, self.options.push_fold))
                self._judge_ahead(self.turn)
            self._show(phase, scene_of(self.state, self.narrator))
            return
        # The hand is settled before it is shown, so that leaving during a runout changes no result.
        goes_on = self.table.settle()
        self._unshown = hand = FinishedHand(self.state, self._turns)
        if self._freezeout:
            hand.places, hand.prizes = self.table.standings()
        self._game_over = not goes_on or (self._freezeout and not hand.chips[0])
        self._ending = closing_scenes(self.state, self.narrator)
        self._show_ending()

    def _show_ending(self) -> None:
        scene = self._ending.pop(0)
        if self._ending:
            self._show(Phase.RUNOUT, scene)
            return
        self._count_hand()
        self.news = self._news(self.ledger.hands[-1])
        self._show(Phase.OVER if self._game_over or self.number == self._most_hands else Phase.RESULT, scene)

    def _show(self, phase: Phase, scene: Scene) -> None:
        self.phase, self.scene, self.moment = phase, scene, self.moment + 1

    def _count_hand(self) -> None:
        if hand := self._unshown:
            self._unshown = None
            self.ledger.add(hand)

    def _news(self, hand: FinishedHand) -> list[str]:
        news = [f"Your net for this hand: {hand.net[0]:+,}."]
        if self._game_over and not self._freezeout:
            news.append(f"The {self.options.episode} is over.")
        elif self._game_over:
            news.append("You win the game!" if hand.chips[0] == max(hand.chips) else "The game is over.")
        elif self._freezeout:
            busted = [seat for seat, net in enumerate(hand.net) if net and not hand.chips[seat]]
            news += [f"{self.narrator.names[seat]} is out, {ordinal(hand.places[seat])}." for seat in busted]
        elif self.buy_in:
            for seat, chips in enumerate(self.table.state().starting_stacks):
                if chips > hand.chips[seat]:
                    news.append(f"{self.narrator.does(seat, 'rebuy')} to {chips:,}.")
        return news
