"""What a policy would do in the person's place. It sees only what they see."""

from collections.abc import Sequence
from functools import cached_property

import poker_engine as pe
from poker_agents import TrainedAgent
from poker_agents.abilities import agent_menu, agent_name, is_stateless
from poker_agents.calling import checked_probabilities
from poker_agents.protocol import Agent
from poker_env.terminal.equilibrium import SOLVED_VARIANTS, Equilibrium

_LEAST_SHARE = 0.01


def _in_words(action: pe.Action, state: pe.State) -> str:
    if action.kind is not pe.Kind.RAISE:
        return action.kind.name.lower()
    if action.amount == state.bets[state.to_act] + state.stacks[state.to_act]:
        return "all-in"
    return f"{'raise to' if state.current_bet else 'bet'} {action.amount:,}"


class Adviser:
    def __init__(self, options: pe.TableOptions, opponents: Sequence[Agent]) -> None:
        self._options, self._opponents = options, opponents

    @cached_property
    def policy(self) -> Agent | None:
        """An opponent is asked only if it remembers nothing, as the question shows it the person's cards."""
        if self._options.variant == "no-limit":
            return TrainedAgent()
        if self._options.variant in SOLVED_VARIANTS:
            return Equilibrium(self._options.variant)
        able = (a for a in self._opponents if is_stateless(a) and hasattr(a, "action_probabilities"))
        return next(able, None)

    def choices(self, state: pe.State) -> dict[pe.Action, float]:
        menu = agent_menu(self.policy, self._options)
        hands = pe.Hands.of([state], **menu.as_dict())
        shares = checked_probabilities(self.policy, hands.observation(), hands.action_mask())[0].tolist()
        actions = pe.menu(state, menu.bet_sizes, push_fold=menu.push_fold)
        return {action: shares[index] for index, action in actions.items()}

    def hint(self, state: pe.State) -> str:
        if self.policy is None:
            return f"In {self._options.variant}, a hint needs an opponent that poker train has made."
        likeliest = sorted(self.choices(state).items(), key=lambda choice: -choice[1])
        parts = [f"{_in_words(a, state)} ({share:.0%})" for a, share in likeliest if share >= _LEAST_SHARE]
        return f"{agent_name(self.policy)} would: {', '.join(parts)}"
