"""Stable-Baselines3: a native `VecEnv` that `MaskablePPO` takes as it is. It needs the extra `train`."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from poker_engine.observations.observers import Observation, ObserverSpec, observer_of
from poker_engine.rules.records import Array
from poker_engine.tables.setups import setup_in
from poker_engine.validation import PathLike, ordered, seed_or_entropy, whole
from poker_env.envs.learner import LearnerTables, Opponents
from poker_env.envs.spaces import RENDER_METADATA, check_render_mode, menu_space
from poker_env.extras import require

require("stable_baselines3", "train", "poker_env.sb3")

from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402

__all__ = ["HoldemVecEnv"]


class HoldemVecEnv(VecEnv):
    """`num_envs` tables with one learner each. The arguments are those of `HoldemGymEnv`, and a `seed`.

    Wrap it in `VecMonitor` to have SB3 log episode returns. For tokens, use `MultiInputPolicy`.
    """

    def __init__(
        self,
        num_envs: int,
        *,
        opponents: Opponents = "random",
        seed: int | None = None,
        render_mode: str | None = None,
        history: PathLike | None = None,
        all_in_ev: bool = False,
        observation: ObserverSpec = "flat",
        **options: Any,
    ) -> None:
        self.num_envs = whole("num_envs", num_envs, 1, 2**31 - 1)
        self.render_mode = check_render_mode(render_mode)
        self._next_seed: int | None = seed_or_entropy(seed)
        observer = observer_of(observation)  # SB3 takes no text
        self._learner = LearnerTables(self.num_envs, opponents, history, all_in_ev, options, observer)
        self.options = self._learner.options
        self._rows = np.arange(self.num_envs)
        self._actions: Array | None = None
        self._setups: dict[int, dict[str, Any]] = {}
        super().__init__(self.num_envs, self._learner.observation_space, menu_space(self.options))
        self.metadata = dict(RENDER_METADATA)

    def seed(self, seed: int | None = None) -> Sequence[int]:
        """Set the seed of the next `reset`."""
        self._next_seed = seed = seed_or_entropy(seed)
        return [seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Set up the first hands of the next `reset`: one dict of options for all, or one a table."""
        count = len(self._rows)
        if options is None or isinstance(options, dict):
            setups = [setup_in(options)] * count
        else:
            setups = [setup_in(one) for one in ordered("options", options)]
        if len(setups) != count:
            raise ValueError(f"a list of options needs one for each of {count} tables, got {len(setups)}")
        self._setups = dict(enumerate(copy.deepcopy(setups)))

    def reset(self) -> Observation:
        setups, self._setups = self._setups, {}
        self._learner.reset(self._rows, self._next_seed, setups)
        self._next_seed = None
        self._refresh_reset_infos(self._rows)
        return self._learner.observations(self._rows)

    def _add_opponents(self, rows: Array, infos: list[dict[str, Any]]) -> None:
        for key, values in self._learner.drawn(rows).items():
            for row, value in zip(rows.tolist(), values.tolist(), strict=True):
                infos[row][key] = tuple(value)

    def _refresh_reset_infos(self, rows: Array) -> None:
        for row in rows.tolist():
            self.reset_infos[row] = {}
        self._add_opponents(rows, self.reset_infos)

    def step_async(self, actions: Array) -> None:
        self._learner.require_reset()
        self._actions = self._learner.checked_actions(actions)

    def step_wait(self) -> tuple[Observation, Array, Array, list[dict[str, Any]]]:
        learner, actions, self._actions = self._learner, self._actions, None
        if actions is None:
            raise ValueError("call step_async() first")
        rewards, terminated, truncated, masked = learner.step(self._rows, actions)
        done = terminated | truncated
        ended = self._rows[done]
        infos: list[dict[str, Any]] = [{"masked_action": flag} for flag in masked.tolist()]
        self._add_opponents(self._rows, infos)
        for row, last in zip(ended.tolist(), learner.each_observation(ended), strict=True):
            infos[row]["terminal_observation"], infos[row]["TimeLimit.truncated"] = last, bool(truncated[row])
        learner.reset(ended)
        self._refresh_reset_infos(ended)
        return learner.observations(self._rows), rewards.astype(np.float32), done, infos

    def action_masks(self) -> Array:
        """Which actions are unmasked, as bools `[n, a]`."""
        return self._learner.masks(self._rows)

    def set_opponents(self, opponents: Opponents) -> None:
        """Replace the opponents at every table, from their next decision on."""
        self._learner.set_opponents(opponents)

    def _chosen(self, indices: VecEnvIndices) -> Array:
        return self._rows if indices is None else self._rows[list(self._get_indices(indices))]

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """The tables share one object, so a method other than these two is called once, for all of them."""
        rows = self._chosen(indices)
        if method_name == "action_masks":
            return list(self._learner.masks(rows))
        if method_name == "render":
            return [self._learner.render(row, self.render_mode) for row in rows]
        self._require_all(rows, method_name)
        return [getattr(self, method_name)(*args, **kwargs)] * len(rows)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(self._chosen(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(self._chosen(indices), attr_name)
        if attr_name == "opponents":
            self.set_opponents(value)
        else:
            setattr(self, attr_name, value)

    def _require_all(self, rows: Array, name: str) -> None:
        if len(set(rows.tolist())) != self.num_envs:
            raise ValueError(f"{name} applies to every table, so it takes no indices")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._chosen(indices))

    def get_images(self) -> Sequence[Array | None]:
        return [self._learner.render(row, "rgb_array") for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """Every table tiled into one picture; in the text modes, the first table."""
        mode = mode or self.render_mode
        return super().render(mode) if mode == "rgb_array" else self._learner.render(0, mode)

    def close(self) -> None:
        """There is nothing to release."""
