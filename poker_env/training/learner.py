"""The seam for algorithms: what the run loop asks of a `Learner`, and the `Setup` that it gives one."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from poker_agents.neural.inputs import Inputs
from poker_agents.neural.modules import Factory, as_tensors, load_weights, make_module
from poker_agents.neural.network import distinct_rows
from poker_agents.neural.torch_networks import MLP
from poker_engine import Hands, TableOptions
from poker_engine.memory import require_memory
from poker_engine.rules.records import Array
from poker_engine.tables.hands import tables_of
from poker_env.envs.rollouts import Rollouts, without_self
from poker_env.training.config import TrainConfig
from poker_env.training.drawn_tables import drawn_table
from poker_env.training.networks import Critic
from poker_env.training.parallel import Processes, Threads, threads_for
from poker_env.training.settings import values_of

Losses = dict[str, float]
_MASKED_LOGIT = -1e9
_BFLOAT16_ROWS = 64
_WORTH_MERGING = 0.95  # the share of the rows that are distinct


@dataclass(frozen=True, kw_only=True)
class Abilities:
    """What an algorithm can do, as its class attribute `abilities`. A run refuses to ask it for more."""

    opponents: bool = True  #: learns `against` other agents, as it does by playing at `Setup.rollouts`
    long_episodes: bool = True  #: learns from games and sessions, likewise
    any_start: bool = True  #: can `start_from` any policy, and not only from a whole run of its own
    draw_tables: bool = False  #: plays at tables from `Setup.draw_table`
    torchrun: bool = False  #: shares out its work, and averages its gradients, through `Setup.processes`
    #: Trains the network `recurrent`, whose module has `memories()` to play and `with_memories` to learn.
    memory: bool = False
    network: str | None = None  #: the only one that it trains


class Learner(Protocol):
    """An algorithm. The run loop owns the budget, the seeds, saving, resuming, measuring and logging.

    The class may also have `abilities`, and a dataclass `Settings` of plain values. If that has a method
    `filled_in(setup)`, the run uses and stores what it returns, so a default can depend on the table.
    """

    #: All that it needs to go on, by name: modules, optimisers, tensors, arrays, numbers, objects with a flat
    #: `state_dict`, and lists and dicts of those. Resuming restores each in place, and a number in the dict.
    #: Numbers and arrays may be added as the run goes, and a list may gain modules like its last or the
    #: policy. The name `"policy"` is only for a module of the policy's shape. Nothing is pickled.
    state: dict[str, Any]

    def __init__(self, setup: "Setup") -> None: ...

    def step(self, update: int, progress: float) -> tuple[int, Mapping[str, Any]]:
        """Play and learn. Returns the decisions played by all processes, and numbers to log, by name.

        `update` counts the run's steps from 1, and `progress` is the share of its budget that is spent.
        The run ends if the policy's weights, or a `gradient_norm` among those numbers, are not finite.
        """

    def policy(self) -> nn.Module:
        """The module to deliver: a `setup.network(num_actions)` or a copy of one. Its outputs are logits."""


class Setup:
    """All that a learner is made from.

    Here an observation is always one float32 row, so that a learner can index and store it without knowing
    its kind. `tensor` turns such rows into what the network takes.
    """

    def __init__(
        self,
        config: TrainConfig,
        settings: Any,
        inputs: Inputs,
        rng: np.random.Generator,
        factory: Factory | None = None,
        opponents: Any = None,
        processes: Processes | None = None,
    ) -> None:
        self.config = config  #: the run's settings
        self.settings = settings  #: the algorithm's own
        self.options: TableOptions = inputs.options  #: the run's table
        self.rng = rng  #: seeded for this run and process, as is torch's generator
        #: The agent or `Pool` that the run is `against`, or None in self-play.
        self.opponents = opponents
        #: Under torchrun: `count`, `share(total)`, `total(number)`, `least(number)` and `mean(tensors)`.
        self.processes = processes or Processes()
        self.device = self.processes.device(config.device)  #: where the networks are
        self.started_from = False  #: whether the run has a `start_from`
        self.remembers = inputs.remembers  #: whether the network has a memory
        self.width = inputs.width  #: the values in one observation
        self._inputs, self._factory, self._cleanup = inputs, factory, ExitStack()
        self._modules: weakref.WeakSet[nn.Module] = weakref.WeakSet()
        self._first_weights: Mapping[str, Array] | None = None
        self._made_rollouts = False

    @property
    def plays_itself(self) -> bool:
        """Whether the policy is ever its own opponent."""
        return without_self(self.opponents)[1] > 0

    def rollouts(self, tables: int = 256, **options: Any) -> Rollouts:
        """`Rollouts` with the run's table, observation and opponents. Other keywords go to it."""
        self._made_rollouts = True
        usual = {"opponents": self.opponents, "seed": int(self.rng.integers(2**63))}
        return Rollouts(tables, observation=self._inputs, **self.options.as_dict() | usual | options)

    def draw_table(self, rng: np.random.Generator | None = None) -> TableOptions:
        """The run's table; or with `draw_tables`, a new kind each time."""
        return drawn_table(self.options, rng or self.rng) if self.config.draw_tables else self.options

    def observe(self, hands: Hands) -> Array:
        """The run's observations of unfinished hands, for an algorithm that walks the tree itself."""
        return self._inputs.rows_at(tables_of(hands), np.arange(len(hands)))

    def _module(self, hidden: Sequence[int], outputs: int) -> nn.Module:
        if ours := self._inputs.architecture:
            module: nn.Module = ours.in_torch([self.width, *hidden, outputs]).to(self.device)
            return module
        assert self._factory is not None
        module = make_module(self._factory, self._inputs, outputs, self.device)
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise ValueError(f"the network {self._inputs.network} has no parameters to learn")
        if module in self._modules:
            raise ValueError(f"the factory {self._inputs.network} must make a new module at each call")
        self._modules.add(module)
        return module.train()

    def network(self, outputs: int) -> nn.Module:
        """A new module of the run's architecture, on the device, from observations to `[n, outputs]`.

        With `start_from`, each one with an output for each action that `__init__` makes begins as that
        policy.
        """
        module = self._module(self.config.hidden, outputs)
        if self._first_weights is not None and outputs == self.options.num_actions:
            load_weights(module, "policy", self._first_weights)
        return module

    def critic(self, hidden: Sequence[int], extras: int, outputs: int = 1) -> nn.Module:
        """A new module from observations and so many `extras`, such as hidden cards, to `[n, outputs]`."""
        if self._inputs.architecture and self._inputs.is_vector:
            return MLP([self.width + extras, *hidden, outputs]).to(self.device)
        *below, top = hidden or (1,)
        return Critic(self._module(below, top), top, extras, outputs).to(self.device)

    def tensor(self, array: Any) -> Any:
        """On the device: observations as the network takes them, or any other array as a tensor."""
        array = np.asarray(array)
        observed = array.dtype == np.float32 and array.shape[1:] == (self.width,)
        return as_tensors(self._inputs.arrays(array) if observed else array, self.device)

    def forward(
        self, module: nn.Module, observations: Array, extras: Array | None = None, *, bfloat16: bool = False
    ) -> Tensor:
        """A module's float32 outputs. Equal rows are merged, so Leduc costs about as much as a table.

        The module is in training mode exactly when gradients are taken. `extras` are for a `critic`.
        """
        if module.training != torch.is_grad_enabled():
            module.train(torch.is_grad_enabled())
        rows = observations if extras is None else np.hstack([observations, extras])
        rows = np.ascontiguousarray(rows, np.float32)
        firsts, places = distinct_rows(rows)
        merges = bfloat16 or len(firsts) < _WORTH_MERGING * len(rows)
        if bfloat16:  # torch prepares each new shape at great cost, so keep to a few
            firsts = np.resize(firsts, len(firsts) + -len(firsts) % _BFLOAT16_ROWS)
        rows = rows.take(firsts, axis=0) if merges else rows
        given = self._apart(rows) if isinstance(module, Critic) else [self._inputs.arrays(rows)]
        with torch.autocast(self.device.type, torch.bfloat16) if bfloat16 else nullcontext():
            outputs: Tensor = module(*(as_tensors(each, self.device) for each in given)).float()
        return outputs.index_select(0, as_tensors(places, self.device)) if merges else outputs

    def _apart(self, rows: Array) -> list[Any]:
        return [self._inputs.arrays(np.ascontiguousarray(rows[:, : self.width])), rows[:, self.width :]]

    def log_policy(
        self, module: nn.Module, observations: Any, masks: Array, *, bfloat16: bool = False
    ) -> Tensor:
        """The logarithm of each action's probability, `[n, actions]`, by `forward`. A masked one has -1e9.

        A tensor goes to the module as it is, and keeps its gradients.
        """
        forward = partial(self.forward, module, bfloat16=bfloat16)
        logits: Tensor = module(observations) if isinstance(observations, Tensor) else forward(observations)
        return logits.masked_fill(as_tensors(masks == 0, self.device), _MASKED_LOGIT).log_softmax(dim=1)

    @torch.no_grad()
    def probabilities(
        self, module: nn.Module, observations: Array, masks: Array, *, bfloat16: bool = False
    ) -> Array:
        """The probabilities in numpy: `partial(setup.probabilities, module)` is a policy for `collect`."""
        return self.log_policy(module, observations, masks, bfloat16=bfloat16).exp().cpu().numpy()

    def threads(self, most: int) -> Threads:
        """Up to `most` of the run's threads, as their `count` and `map(work, parts)`. Torch keeps the rest.

        A GPU gets one, and so does a user's network, which need not be thread-safe.
        """
        shared = self._inputs.architecture and self.device.type == "cpu"
        return self._cleanup.enter_context(threads_for(None, most if shared else 1))

    def network_bytes(self, rows: int) -> int:
        """A low estimate of the memory that training one network on this many rows at a time takes."""
        widths = (self.width, *self.config.hidden, self.options.num_actions)
        weights = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
        # Each weight has a gradient and two moments, and saving copies all but the gradient twice.
        return 4 * (10 * weights + rows * sum(widths)) * (self.device.type == "cpu")

    def require_memory(self, size: int) -> None:
        """Refuse the run, naming its sizes, unless so many bytes are free."""
        require_memory(size, f"training with {self._sizes()}")

    def _sizes(self) -> str:
        numbers = {name: x for name, x in values_of(self.settings).items() if type(x) is int and x > 100}
        return ", ".join(f"{name}={x}" for name, x in ({"hidden": self.config.hidden} | numbers).items())
