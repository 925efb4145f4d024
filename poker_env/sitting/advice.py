"""What the solver, or else a policy, would do in the person's place. It sees only what they see."""

from collections.abc import Sequence
from functools import cached_property

import poker_engine as pe
from poker_agents import TrainedAgent
from poker_agents.adapter import Adapter, adapt, built_in
from poker_agents.adapter.base import NOT_COMPILED
from poker_agents.menu_agent import MenuPolicy
from poker_engine.rules.records import Array
from poker_engine.tables.tables import FIRST_ROW, Tables
from poker_env.display.narration import Narrator
from poker_env.display.scene import unit_of
from poker_env.grading.grades import equilibrium
from poker_env.sitting.verdicts import Turn, Verdict

_LEAST_SHARE = 0.01
SOLVED_VARIANTS = ("kuhn", "leduc")


class Equilibrium(MenuPolicy):
    """The opponent and the adviser of a game that is small enough to solve when it is first asked."""

    name, stateless = "solver", True

    def __init__(self, variant: str) -> None:
        super().__init__()
        self._variant = variant

    @built_in
    def action_probabilities(self, observations: Array, action_masks: Array) -> Array:
        return equilibrium(self._variant).action_probabilities(observations, action_masks)

    def _probabilities_at(self, tables: Tables, rows: Array) -> Array:
        return equilibrium(self._variant)._probabilities_at(tables, rows)


class Adviser:
    def __init__(self, options: pe.TableOptions, opponents: Sequence[Adapter]) -> None:
        self._options, self._opponents = options, opponents
        self.caveat = "The solver plays for chips, and ignores the prizes." * bool(options.prizes)

    @cached_property
    def policy(self) -> Adapter | None:
        """An opponent is asked only if it remembers nothing, as the question shows it the person's cards."""
        if self._options.variant == "no-limit":
            return adapt(TrainedAgent(), self._options)
        if self._options.variant in SOLVED_VARIANTS:
            return adapt(Equilibrium(self._options.variant), self._options)
        for each in self._opponents:
            if each.stateless and each.states_strategy and each.batched and each.bot == NOT_COMPILED:
                return each
        return None

    def choices(self, state: pe.State) -> dict[pe.Action, float]:
        assert self.policy is not None
        shares = self.policy.probabilities(self.policy.tables([state]), FIRST_ROW)[0].tolist()
        return {action: shares[index] for index, action in self.policy.menu(state).items()}

    def hint(self, turn: Turn) -> str:
        """The solver's choices with their values or, where it has none, the policy's."""
        state, said, verdict = turn.state, Narrator([]).choice, turn.verdict()
        if isinstance(verdict, Verdict):
            unit = unit_of(state.config)
            rows = zip(verdict.chances, verdict.values, verdict.actions, strict=True)
            parts = [
                f"{said(action, state)} ({chance:.0%}, {value:+z,.2f} {unit})"
                for chance, value, action in sorted(rows, key=lambda row: -row[0])
            ]
            return f"solver would: {', '.join(parts)}. {self.caveat}".rstrip()
        if self.policy is None:
            return f"In {self._options.variant}, a hint needs an opponent that poker train has made."
        likeliest = sorted(self.choices(state).items(), key=lambda choice: -choice[1])
        parts = [f"{said(a, state)} ({share:.0%})" for a, share in likeliest if share >= _LEAST_SHARE]
        misses = self.policy.untrained(state)
        doubt = f"It was not trained for {', or '.join(misses)}. " * bool(misses)
        return f"{self.policy.name} would: {', '.join(parts)}. {doubt}{verdict}"
