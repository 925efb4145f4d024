"""Gymnasium: one learner against agents, as an env and as a native vector env."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from poker_engine.observations.observers import Observation, ObserverSpec
from poker_engine.rules.records import Array
from poker_engine.tables.setups import setup_in
from poker_engine.tables.tables import FIRST_ROW
from poker_engine.validation import PathLike, ordered, seed_or_entropy, whole
from poker_env.envs.learner import LearnerTables, Opponents
from poker_env.envs.spaces import RENDER_METADATA, check_render_mode, menu_space


def _table_seed(learner: LearnerTables, seed: int | None) -> int | None:
    return None if seed is None and learner.started else seed_or_entropy(seed)


class HoldemGymEnv(gymnasium.Env[Observation, Any]):
    """`gymnasium.make("poker_env:Holdem-v0")`. Other keywords are those of `TableOptions`.

    `opponents` is one agent for every other seat, a list with one a seat, or a `Pool`. A hand that is over
    before the learner's turn is an episode of one step, with only check unmasked, so that it counts. With
    `all_in_ev`, the reward of an all-in is its expected value. `observation` is `"flat"` for one float32
    vector, `"tokens"` or a `Tokens` for a dict of arrays, or `"text"`. Rewards are in big blinds.

    With text, `step` also takes a reply. One that is refused checks or folds: `info["masked_action"]` is then
    true, and `info["reply_error"]` has the reason.
    """

    metadata: dict[str, Any] = dict(RENDER_METADATA)  # noqa: RUF012

    def __init__(
        self,
        *,
        opponents: Opponents = "random",
        render_mode: str | None = None,
        history: PathLike | None = None,
        all_in_ev: bool = False,
        observation: ObserverSpec = "flat",
        **options: Any,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._learner = LearnerTables(1, opponents, history, all_in_ev, options, observation)
        self.options = self._learner.options
        self.observation_space, self.action_space = self._learner.observation_space, menu_space(self.options)
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options` may set up the first hand, as in the AEC env."""
        table_seed = _table_seed(self._learner, seed)
        self._learner.reset(FIRST_ROW, table_seed, {0: setup_in(options)})
        super().reset(seed=None if seed is None else table_seed)
        self._over = False
        return self._show(False)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self._learner.require_reset()
        if self._over:
            raise ValueError("the episode is over: call reset()")
        if self._learner.in_text:
            actions = self._learner.checked_actions([action])
        else:
            actions = np.array([whole("action", action, 0, self.options.num_actions - 1)])
        rewards, terminated, truncated, masked = self._learner.step(FIRST_ROW, actions)
        self._over = bool(terminated[0] or truncated[0])
        observation, info = self._show(bool(masked[0]))
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def _show(self, masked: bool) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self.action_masks().astype(np.int8), "masked_action": masked}
        info |= {key: tuple(values[0].tolist()) for key, values in self._learner.drawn(FIRST_ROW).items()}
        if self._learner.in_text:
            info["reply_error"] = self._learner.reply_errors[0] if masked else ""
        return self._learner.each_observation(FIRST_ROW)[0], info

    def action_masks(self) -> Array:
        """Which actions are unmasked, as bools. `info["action_mask"]` has the same as int8."""
        mask: Array = self._learner.masks(FIRST_ROW)[0]
        return mask

    def set_opponents(self, opponents: Opponents) -> None:
        """Replace the opponents, from their next decision on."""
        self._learner.set_opponents(opponents)

    def render(self) -> Any:
        return self._learner.render(0, self.render_mode)


class HoldemVectorEnv(VectorEnv[Observation, Array, Array]):
    """`gymnasium.make_vec("poker_env:Holdem-v0", num_envs)`: the same env, with batched opponents.

    `autoreset_mode` is Gymnasium's next-step (the default), same-step or disabled.
    """

    metadata: dict[str, Any] = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        opponents: Opponents = "random",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        history: PathLike | None = None,
        all_in_ev: bool = False,
        observation: ObserverSpec = "flat",
        **options: Any,
    ) -> None:
        self.num_envs = whole("num_envs", num_envs, 1, 2**31 - 1)
        self.render_mode = check_render_mode(render_mode)
        modes = {mode.value.lower(): mode for mode in AutoresetMode}
        name = str(getattr(autoreset_mode, "value", autoreset_mode)).lower().replace("_", "").replace("-", "")
        if name not in modes:
            raise ValueError(
                f"autoreset_mode must be next-step, same-step or disabled, got {autoreset_mode!r}"
            )
        self.autoreset_mode = modes[name]
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._learner = LearnerTables(self.num_envs, opponents, history, all_in_ev, options, observation)
        self.options = self._learner.options
        self.single_observation_space = self._learner.observation_space
        self.single_action_space = menu_space(self.options)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._rows = np.arange(self.num_envs)
        self._over = np.zeros(self.num_envs, bool)

    def _seeds(self, seed: Any) -> int | list[int | None] | None:
        if isinstance(seed, str) or not hasattr(seed, "__len__"):
            return _table_seed(self._learner, seed)
        seeds = ordered("seed", seed)
        if len(seeds) != len(self._rows):
            raise ValueError(
                f"a list of seeds needs one for each of {len(self._rows)} tables, got {len(seeds)}"
            )
        return [_table_seed(self._learner, one) for one in seeds]

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options={"reset_mask": bools}` resets only some of the tables.

        Other options set up each first hand. With a list of seeds, each table plays what the single env would
        play with its seed.
        """
        setup, seeds, rows = setup_in(options, "reset_mask"), self._seeds(seed), self._rows
        if options and "reset_mask" in options:
            chosen = np.asarray(options["reset_mask"])
            if chosen.dtype != bool or chosen.shape != rows.shape:
                raise ValueError(
                    f"reset_mask must be bools of shape {rows.shape}, got {chosen.dtype} {chosen.shape}"
                )
            if (isinstance(seeds, int) or not self._learner.started) and not chosen.all():
                raise ValueError("the first reset, and any with a single seed, must cover every table")
            rows = rows[chosen]
        self._learner.reset(rows, seeds, dict.fromkeys(rows.tolist(), setup) if setup else None)
        super().reset(seed=seeds if seed is not None and isinstance(seeds, int) else None)
        self._over[rows] = False
        return self._show(np.zeros(len(self._rows), bool), {})

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        learner, count = self._learner, len(self._rows)
        learner.require_reset()
        checked = learner.checked_actions(actions)
        ended, live = self._rows[self._over], self._rows[~self._over]
        if len(ended) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ValueError(f"the episode at table {ended[0]} is over: reset it with a reset_mask")
        rewards, (terminated, truncated, masked) = np.zeros(count), np.zeros((3, count), bool)
        rewards[live], terminated[live], truncated[live], masked[live] = learner.step(live, checked[live])
        self._over = terminated | truncated

        info: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._over.any():
            ended, done, self._over = self._rows[self._over], self._over, np.zeros(count, bool)
            final = np.full(count, None, object)
            for row, observation in zip(ended.tolist(), learner.each_observation(ended), strict=True):
                final[row] = observation
            info["final_obs"], info["_final_obs"] = final, done
            info["final_info"], info["_final_info"] = self._info(masked, done), done.copy()
        if len(ended):
            learner.reset(ended)
        observations, info = self._show(masked, info)
        return observations, rewards, terminated, truncated, info

    def _info(self, masked: Array, present: Array) -> dict[str, Any]:
        """In Gymnasium's vector form: beside each value, whether each table has it."""
        values = {
            "action_mask": (self.action_masks() & present[:, None]).astype(np.int8),
            "masked_action": masked & present,
        }
        values |= self._learner.drawn(self._rows)
        if self._learner.in_text:
            values["reply_error"] = np.where(masked & present, self._learner.reply_errors, "")
        return values | {"_" + key: present.copy() for key in values}

    def _show(self, masked: Array, info: dict[str, Any]) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._learner.observations(self._rows), info | self._info(masked, np.ones(len(masked), bool))

    def action_masks(self) -> Array:
        """Which actions are unmasked, as bools `[n, a]`."""
        return self._learner.masks(self._rows)

    def set_opponents(self, opponents: Opponents) -> None:
        """Replace the opponents at every table, from their next decision on."""
        self._learner.set_opponents(opponents)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._learner.render(row, self.render_mode) for row in self._rows.tolist())
