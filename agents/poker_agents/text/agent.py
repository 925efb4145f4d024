"""An agent made of any function from a prompt to a reply."""

import copy
import threading
from collections.abc import Callable
from typing import Any, Self

from poker_agents.adapter.base import MOST_REQUESTS
from poker_agents.text.replies import parse_action
from poker_engine.hand.state import State
from poker_engine.observations.text import describe
from poker_engine.observations.views import PlayerData, SimulationData
from poker_engine.terms import Action, Kind, LegalActions
from poker_engine.validation import whole

_INSTRUCTION = 'Choose one of the legal actions. End your reply with a line that starts with "Action:".'
_QUOTED_CHARACTERS = 200


def first_prompt(
    player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
) -> str:
    return f"{describe(player_data, simulation_data, legal_actions)}\n\n{_INSTRUCTION}"


def reply_for(action: Action, state: State) -> str:
    """The reply that plays an action."""
    opens = action.kind is Kind.RAISE and not state.current_bet
    return f"Action: {f'bet {action.amount}' if opens else action}"


class _Shared:
    """What an agent has in common with its copies, beside `ask`: the limit on requests, and the count."""

    def __init__(self, concurrency: int, failures: int = 0) -> None:
        self.concurrency, self.failures = concurrency, failures
        self.requests, self.counting = threading.Semaphore(concurrency), threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shared, (self.concurrency, self.failures)  # locks cannot be pickled


class TextAgent:
    """Plays by `ask(prompt) -> reply`, such as a call to a language model.

    After a reply that it cannot use, it asks again with the reason, up to `retries` times. Then it checks or
    folds, and adds one to `failures`. A reply of `None` counts as an empty one.

    An exception from `ask` is not caught. `ask` is called from at most `concurrency` threads at once.
    Copies share `ask`, that limit and the count, within one process.
    """

    name = "text"

    def __init__(self, ask: Callable[[str], str | None], retries: int = 2, concurrency: int = 1) -> None:
        if not callable(ask):
            raise TypeError(f"ask must be a function from a prompt to a reply, got {ask!r}")
        self.retries = whole("retries", retries, 0)
        self.ask = ask
        self._shared = _Shared(whole("concurrency", concurrency, 1, MOST_REQUESTS))

    def __fingerprint__(self) -> dict[str, object]:
        return {"ask": self.ask, "retries": self.retries}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        own = {name: value for name, value in vars(self).items() if name not in ("ask", "_shared")}
        vars(twin).update(copy.deepcopy(own, memo))
        return twin

    @property
    def concurrency(self) -> int:
        """How many tables `match` may ask this agent about at once."""
        return self._shared.concurrency

    @property
    def failures(self) -> int:
        """The decisions so far that had no usable reply."""
        return self._shared.failures

    def prompt(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> str:
        """The first prompt of a decision. Override it to add instructions or examples."""
        return first_prompt(player_data, simulation_data, legal_actions)

    def act(
        self, player_data: PlayerData, simulation_data: SimulationData, legal_actions: LegalActions
    ) -> Action:
        """Ask until a reply can be used; failing that, check or fold."""
        prompt, correction = self.prompt(player_data, simulation_data, legal_actions), ""
        for _ in range(1 + self.retries):
            with self._shared.requests:
                reply = self.ask(prompt + correction)
            if not isinstance(reply, str | None):  # chat APIs give None for a refusal or a cut-off reply
                raise TypeError(f"ask must return the reply as a str, got {type(reply).__name__}")
            try:
                return parse_action(reply or "", simulation_data, legal_actions)
            except ValueError as error:
                ending = (reply or "").strip()[-_QUOTED_CHARACTERS:]
                correction = f"\n\nYour last reply ended with {ending!r}. It was refused: {error}. Try again."
        with self._shared.counting:
            self._shared.failures += 1
        return Action(Kind.CHECK if legal_actions.can_check else Kind.FOLD)
