"""The batch as pure functions, for JAX (the extra `jax`). They call the kernels of `BatchEnv`, on the CPU."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from poker_engine.observations.layout import ObservationLayout
from poker_engine.observations.observers import Observer, ObserverSpec, Tokens, arrays_of, observer_of
from poker_engine.rules.records import Array
from poker_engine.tables.actions import as_indices, refuse_masked
from poker_engine.tables.hands import tables_of
from poker_engine.tables.options import TableOptions
from poker_engine.tables.rows import FIRST_SLOTS, RowFormat
from poker_engine.tables.stepping import NUM_FLAGS, Stepper, output_fields
from poker_engine.tables.tables import checked_all_in_ev, require_a_decision
from poker_engine.threads import thread_count
from poker_engine.validation import instance, seed_value, whole
from poker_env.envs.batch import BatchEnv
from poker_env.envs.steps import GameStep, Step, StepFormat
from poker_env.extras import require

require("jax", "jax", "poker_env.jax")
import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax.experimental.buffer_callback import buffer_callback  # noqa: E402

__all__ = ["Env", "EnvState", "make"]

_FLAGS = 3  # their place in `output_fields`

jax.tree_util.register_dataclass(Step)
jax.tree_util.register_dataclass(GameStep)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class EnvState:
    """The tables, as a pytree. Rows may be selected or mixed, but their bytes are the engine's own."""

    tables: jax.Array  #: uint8 `[n, bytes]`
    options: TableOptions = dataclasses.field(metadata={"static": True})


def _slots_for(options: TableOptions, observer: Observer) -> int:
    """Rows cannot grow under JAX, so a long hand keeps only the actions that the observer reads."""
    rules, seats = options.config.rules, options.num_players
    if isinstance(observer, Tokens):
        read = observer.length_at(options.layout)
    elif rules.fixed_limit:  # every action: a round for each bet and for each short all-in
        read = seats * (sum(cap + 1 for cap in rules.caps) + seats)
    else:
        read = options.layout.history_length
    return max(1 << (read - 1).bit_length(), FIRST_SLOTS)


def _on_host(fill: Callable[..., None], results: list[Any], *arguments: Any, in_place: bool = False) -> Any:
    """Call `fill(results, *arguments)` on numpy arrays, each of which has any axes of `vmap` in front.

    With `in_place`, the first result starts as the first argument. XLA copies that only if it is used again.
    """

    def on_buffers(_: Any, out: list[Any], *given: Any) -> None:
        fill(list(map(np.asarray, out)), *map(np.asarray, given))

    def on_copies(*given: Any) -> list[Array]:
        front = given[0].shape[: given[0].ndim - arguments[0].ndim]
        out = [np.empty(front + result.shape, result.dtype) for result in results]
        if in_place:
            out[0][...] = given[0]
        on_buffers(None, out, *given)
        return out

    aliases = {0: 0} if in_place else None
    return jax.lax.platform_dependent(
        *arguments,
        cpu=buffer_callback(on_buffers, results, vmap_method="broadcast_all", input_output_aliases=aliases),
        default=functools.partial(jax.pure_callback, on_copies, results, vmap_method="broadcast_all"),
    )


def _seed_words(seed: Any) -> Any:
    """uint32 `[2]`, the higher first, as in a key."""
    if not isinstance(seed, jax.Array | np.ndarray):
        return np.array(divmod(seed_value(seed), 2**32), np.uint32)
    if jnp.issubdtype(seed.dtype, jax.dtypes.prng_key) and not seed.shape:
        return jax.random.key_data(seed)[-2:]
    if seed.shape == (2,) and seed.dtype == np.uint32:
        return seed
    if seed.shape or not jnp.issubdtype(seed.dtype, jnp.integer):
        raise TypeError(f"seed must be a whole number or one key, got {seed.dtype} of shape {seed.shape}")
    return jnp.stack([seed >> 32 if seed.dtype.itemsize == 8 else seed * 0, seed]).astype(jnp.uint32)


class Env:
    """A batch of tables whose `reset` and `step` are pure. Make one with `make`."""

    def __init__(
        self, num_tables: int, observer: Observer, all_in_ev: bool, threads: int | None, options: TableOptions
    ) -> None:
        self.num_tables = whole("num_tables", num_tables, 1, 2**31 - 1)
        self.options, self._observer, self._threads = options, observer, thread_count(threads)
        require_a_decision(options)
        if options.check_invariants:
            raise ValueError("check_invariants needs a BatchEnv")
        most = options.num_players * max(options.stack_range or options.smallest_stacks)
        if options.episode == "game" and most > np.iinfo(jax.dtypes.canonicalize_dtype(np.int64)).max:
            raise ValueError(f"step.stacks cannot hold {most:,} chips in int32: turn jax_enable_x64 on")
        self._format = RowFormat.of(options, _slots_for(options, observer))
        all_in = checked_all_in_ev(all_in_ev, options)
        self._stepper = functools.cache(lambda count: Stepper(count, options, observer, all_in))

        shapes: list[Any] = [((self.num_tables, self._format.dtype.itemsize), np.uint8)]
        shapes += output_fields(options, observer, self.num_tables)
        shapes[1 + _FLAGS] = (self.num_tables, NUM_FLAGS), np.bool_  # the tables come first, as vmap needs
        result: Any = jax.ShapeDtypeStruct
        results = [result(shape, jax.dtypes.canonicalize_dtype(kind)) for shape, kind in shapes]
        self._state_shape, self._steps = results[0].shape, StepFormat(options, observer)
        self._reset = self._compiled(self._fill_reset, results, in_place=False)
        self._step = self._compiled(self._fill_step, results, in_place=True)

    def _compiled(
        self, fill: Callable[..., None], results: list[Any], in_place: bool
    ) -> Callable[..., tuple[EnvState, Step]]:
        def run(*arguments: Any) -> tuple[EnvState, Step]:
            tables, *arrays = _on_host(fill, results, *arguments, in_place=in_place)
            arrays[_FLAGS] = arrays[_FLAGS].T
            return EnvState(tables, self.options), self._steps.step_of(arrays, jnp.asarray)

        return jax.jit(run)

    @property
    def num_players(self) -> int:
        return self.options.num_players

    @property
    def num_actions(self) -> int:
        return self.options.num_actions

    @property
    def layout(self) -> ObservationLayout:
        return self.options.layout

    def reset(self, seed: int | jax.Array) -> tuple[EnvState, Step]:
        """Deal what a `BatchEnv` deals with this seed. It may be a whole number or a key, traced or not."""
        return self._reset(_seed_words(seed))

    def step(self, state: EnvState, actions: Any) -> tuple[EnvState, Step]:
        """Play a menu action at every table, and leave `state` as it was.

        A masked action checks or folds, and shows in `step.masked`. One that is outside the menu, or masked
        under `strict=True`, fails the computation with a message that names it.
        """
        instance("state", state, EnvState)
        tables, actions = state.tables, jnp.asarray(actions)
        if (state.options, tables.shape) != (self.options, self._state_shape) or tables.dtype != np.uint8:
            raise ValueError("the state is of an env with other tables, options or observations")
        if not jnp.issubdtype(actions.dtype, jnp.integer):
            raise TypeError(f"actions must be integers, got dtype {actions.dtype}")
        if actions.shape != (self.num_tables,):
            raise ValueError(f"actions must have shape ({self.num_tables},), got {actions.shape}")
        return self._step(tables, actions)

    def _fill_reset(self, results: list[Array], seeds: Array) -> None:
        batch = BatchEnv(self.num_tables, observation=self._observer, copy=False, **self.options.as_dict())
        for index in np.ndindex(seeds.shape[:-1]):
            high, low = seeds[index].tolist()
            step, tables = batch.reset(high << 32 | low), tables_of(batch.hands())
            tables.widen(self._format.slots - 1)
            stacks, seen = getattr(step, "stacks", 0), arrays_of(step.observation)
            started = tables.data, step.action_mask, step.seat, 0, False, stacks, 0, *seen
            for result, values in zip(results, started, strict=True):
                result[index] = values

    def _fill_step(self, results: list[Array], _: Array, actions: Array) -> None:
        count, axes, options = actions.size, actions.ndim, self.options
        if axes > 1:
            results = [result.reshape(count, *result.shape[axes:]) for result in results]
        data, masks, seats, rewards, flags, stacks, *rest = results
        indices = as_indices(actions.ravel(), count, options.num_actions)
        records = np.ndarray(count, self._format.dtype, data)
        if np.count_nonzero(records["hand"]["num_seats"] != options.num_players):
            raise ValueError("the state did not come from reset or step")
        if options.strict:
            refuse_masked(options, np.arange(count), indices, records["menu"])
        # Three arrays are written aside: JAX has no int64 by default, and its flags lie the other way.
        wide_seats, wide_stacks = np.empty(count, np.int64), np.empty(stacks.shape, np.int64)
        by_flag = np.empty((NUM_FLAGS, count), np.bool_)
        outputs = masks, wide_seats, rewards, by_flag, wide_stacks, *rest
        self._stepper(count).step(data, indices, outputs, self._threads)
        seats[:], stacks[:], flags.T[:] = wide_seats, wide_stacks, by_flag


def make(
    num_tables: int,
    *,
    observation: ObserverSpec = "flat",
    all_in_ev: bool = False,
    threads: int | None = None,
    **options: Any,
) -> Env:
    """An env for `jit`, `lax.scan` and `vmap` that equals a `BatchEnv` with these arguments, step for step.

    Its steps are pytrees of JAX arrays, in which int64 is int32 unless `jax_enable_x64` is on.

    >>> env = make(8, variant="kuhn")
    >>> state, step = env.reset(1)
    >>> state, step = env.step(state, jnp.ones(8, int))
    >>> step.rewards.shape
    (8, 2)
    """
    return Env(num_tables, observer_of(observation), all_in_ev, threads, TableOptions.from_keywords(options))
