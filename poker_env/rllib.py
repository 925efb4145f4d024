"""RLlib: a multi-agent env, and a PPO module that respects the action mask. They need the extra `rllib`."""
# mypy: allow-untyped-calls, allow-subclassing-any

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from poker_engine.rules.menu import MENU_CALL
from poker_engine.validation import instance
from poker_env.envs.aec import HoldemEnv
from poker_env.extras import require

for _module in ("ray", "tree", "torch"):
    require(_module, "rllib", "poker_env.rllib")

from ray.rllib.algorithms.ppo.ppo_catalog import PPOCatalog  # noqa: E402
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule  # noqa: E402
from ray.rllib.core.columns import Columns  # noqa: E402
from ray.rllib.env.multi_agent_env import MultiAgentEnv  # noqa: E402

__all__ = ["HoldemMultiAgentEnv", "MaskedPPOModule"]

ByAgent = dict[Any, Any]
_CHECK_SEED = 42
_MASKED_LOGIT = -1e9  # finite, or the entropy and the KL would multiply zero by infinity


class HoldemMultiAgentEnv(MultiAgentEnv):
    """The AEC env as RLlib's turn-based env. `config` has the keywords of `poker_env.env`.

    RLlib credits a reward only to an action. So a player's rewards wait for its first turn, and a player
    whose episode ends before it had one, as in a walk, gets a turn that changes nothing: its mask offers only
    check or call, and its info has `formality`.
    """

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        instance("config", {} if config is None else config, Mapping)
        self.table = table = HoldemEnv(**(config or {}))
        self.possible_agents = list(table.possible_agents)
        self.agents: list[Any] = self.possible_agents.copy()
        self.observation_spaces = {agent: table.observation_space(agent) for agent in table.possible_agents}
        self.action_spaces = {agent: table.action_space(agent) for agent in table.possible_agents}
        space = self.observation_spaces[self.agents[0]]
        if not isinstance(space, spaces.Dict) or not isinstance(space["observation"], spaces.Box):
            raise ValueError('HoldemMultiAgentEnv takes only observation="flat"')
        self.render_mode = table.render_mode
        self._resets, self._checking = 0, False
        self._asked: list[str] = []  # whose actions the next step needs
        self._acted: set[str] = set()
        self._owed: dict[str, float] = {}
        self._leaving: dict[str, tuple[ByAgent, bool, bool, ByAgent]] = {}  # over, and not yet told so

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Start an episode. `options` are those of the AEC env."""
        # RLlib checks each new env with this reset and one random action. Left in force, that seed would
        # have every copy of the env deal the same cards.
        checked, self._checking = self._checking, (self._resets, seed, options) == (0, _CHECK_SEED, {})
        self.table.reset(seed=secrets.randbits(64) if checked and seed is None else seed, options=options)
        self._resets += 1
        super().reset(seed=seed)
        self.agents = list(self.table.agents)
        self._acted, self._owed, self._leaving = set(), dict.fromkeys(self.agents, 0.0), {}
        observations, _, _, _, infos = self._next_turn()
        return observations, infos

    def step(self, action_dict: ByAgent) -> Any:
        """Play the action of each agent that the last step gave an observation and did not end."""
        if not self._asked:
            raise ValueError("no episode is in play: call reset()")
        if missing := [agent for agent in self._asked if agent not in action_dict]:
            raise ValueError(f"it is the turn of {', '.join(missing)}, but the actions are {action_dict!r}")
        if not self._leaving:
            (agent,) = self._asked
            action = action_dict[agent]
            if self._checking and not self._acted:  # the check's action ignores the mask
                mask = self.table.observe(agent)["action_mask"]
                action = mask.argmax() if action in range(len(mask)) and not mask[action] else action
            self.table.step(action)
        self._acted.update(self._asked)
        return self._next_turn()

    def _next_turn(self) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        table = self.table
        # An agent stays in `agents` for the step that ends it, as RLlib checks that step against the list.
        self.agents = [agent for agent in self.agents if agent in table.agents or agent in self._leaving]
        while table.agents and (table.terminations[who := table.agent_selection] or table.truncations[who]):
            observation, reward, terminated, truncated, info = table.last()
            self._owed[who] += reward
            self._leaving[who] = observation, terminated, truncated, info
            table.step(None)

        self._asked = [agent for agent in self._leaving if agent not in self._acted]
        if self._asked:
            turns = {agent: self._formality(agent) for agent in self._asked}
        else:
            turns, self._leaving = self._leaving, {}
            if table.agents:
                self._asked = [who := table.agent_selection]
                observation, reward, _, _, info = table.last()
                self._owed[who] += reward
                turns[who] = observation, False, False, info

        observations, terminations, truncations, infos = (
            {agent: turn[part] for agent, turn in turns.items()} for part in range(4)
        )
        rewards = {agent: self._owed[agent] for agent in turns if agent in self._acted}
        self._owed.update(dict.fromkeys(rewards, 0.0))
        cut_short = any(truncations.values())
        terminations["__all__"] = not self._asked and not cut_short
        truncations["__all__"] = not self._asked and cut_short
        return observations, rewards, terminations, truncations, infos

    def _formality(self, agent: str) -> tuple[ByAgent, bool, bool, ByAgent]:
        observation, _, _, info = self._leaving[agent]
        mask = np.zeros_like(observation["action_mask"])
        mask[MENU_CALL] = 1
        return {**observation, "action_mask": mask}, False, False, {**info, "formality": True}

    def render(self) -> Any:
        return self.table.render()

    def close(self) -> None:
        self.table.close()


class _FlatCatalog(PPOCatalog):
    """Builds PPO's usual networks for the flat vector alone."""

    def __init__(self, observation_space: spaces.Dict, action_space: Any, model_config_dict: Any) -> None:
        super().__init__(observation_space["observation"], action_space, model_config_dict)


def _without_mask(batch: ByAgent) -> ByAgent:
    return {**batch, Columns.OBS: batch[Columns.OBS]["observation"]}


def _masked(outputs: ByAgent, batch: ByAgent) -> ByAgent:
    logits, mask = outputs[Columns.ACTION_DIST_INPUTS], batch[Columns.OBS]["action_mask"]
    return {**outputs, Columns.ACTION_DIST_INPUTS: logits.masked_fill(mask == 0, _MASKED_LOGIT)}


class MaskedPPOModule(DefaultPPOTorchRLModule):
    """RLlib's default PPO module, with its `model_config`, that gives a masked action no probability."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{**settings, "catalog_class": _FlatCatalog})

    def _forward(self, batch: ByAgent, **more: Any) -> ByAgent:
        return _masked(super()._forward(_without_mask(batch), **more), batch)

    def _forward_train(self, batch: ByAgent, **more: Any) -> ByAgent:
        return _masked(super()._forward_train(_without_mask(batch), **more), batch)

    def compute_values(self, batch: ByAgent, embeddings: Any = None) -> Any:
        return super().compute_values(_without_mask(batch), embeddings)
