"""The CUDA path: on a GPU where there is one, and in numba's simulator everywhere."""

import dataclasses
from importlib.util import find_spec
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import poker_env
from poker_env.cuda import require_cuda
from support import run_python

OPTIONS = [{}, {"episode": "game", "max_hands": 3, "shuffle_seats": True, "stack_range": (30, 300)}]
BOTS = ["random", "tight", "maniac", "equity"]
SIMULATED = numba.config.ENABLE_CUDASIM


def missing():
    try:
        require_cuda()
    except ValueError as error:
        return str(error)


on_device = pytest.mark.skipif(missing() is not None, reason=f"{missing()}")


def to_host(step):
    return [getattr(step, field.name).copy_to_host() for field in dataclasses.fields(step)]


@on_device
@pytest.mark.parametrize("options", OPTIONS)
def test_on_device_a_batch_equals_the_cpus(options):
    count = 3 if SIMULATED else 5000
    cpu, gpu = (
        poker_env.BatchEnv(count, seed=2, num_players=4, device=d, **options) for d in ("cpu", "cuda")
    )
    steps = cpu.reset(), gpu.reset()
    for _ in range(30):
        assert all(map(np.array_equal, dataclasses.astuple(steps[0]), to_host(steps[1])))
        steps = cpu.step(cpu.actions(BOTS)), gpu.step(gpu.actions(BOTS))


@on_device
@pytest.mark.parametrize("options", OPTIONS)
def test_on_device_simulate_equals_the_cpus(options):
    hands = 300 if SIMULATED else 100_000
    assert poker_env.simulate(BOTS, hands, seed=2, device="cuda", **options) == poker_env.simulate(
        BOTS, hands, seed=2, **options
    )


@on_device
def test_on_device_a_bad_action_changes_nothing():
    from numba import cuda

    cpu, gpu = (poker_env.BatchEnv(2, seed=2, strict=True, device=device) for device in ("cpu", "cuda"))
    cpu.reset()
    gpu.reset()
    for actions, cause in (
        ([1, 9], "outside"),
        ([1, 3], "masked at table 1"),
        ([1.0, 1.0], "integers"),
        ([1], "shape"),
    ):
        with pytest.raises((ValueError, TypeError), match=cause):
            gpu.step(cuda.to_device(np.array(actions)))
    assert np.array_equal(gpu.step([1, 1]).observation.copy_to_host(), cpu.step([1, 1]).observation)


@on_device
@pytest.mark.skipif(SIMULATED, reason="torch cannot share the simulator's memory")
def test_torch_shares_memory_on_its_own_stream():
    torch = pytest.importorskip("torch")
    cpu, gpu = (poker_env.BatchEnv(4096, seed=2, device=device) for device in ("cpu", "cuda"))
    with torch.cuda.stream(torch.cuda.Stream()):
        cpu.reset()
        observation = torch.as_tensor(gpu.reset().observation, device="cuda")
        gpu.step(torch.ones(4096, dtype=torch.int64, device="cuda"))
        assert np.array_equal(observation.cpu().numpy(), cpu.step([1] * 4096).observation)


@pytest.mark.slow
def test_the_simulator_runs_the_device_tests():
    done = run_python("-m", "pytest", __file__, "-q", "-k", "on_device", env={"NUMBA_ENABLE_CUDASIM": "1"})
    assert "5 passed" in done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("numba_cuda") or SIMULATED, reason="needs the extra 'cuda', but no GPU")
def test_every_kernel_compiles_to_ptx(monkeypatch):
    from numba import cuda, types
    from numba.cuda import dispatcher

    from poker_engine.rules.records import SETTINGS, TABLE
    from poker_env.cuda import kernels

    monkeypatch.setattr(dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=(9, 0)))
    tables, settings, ints = numba.from_dtype(TABLE)[::1], numba.from_dtype(SETTINGS)[::1], types.int64[::1]
    floats = types.float32[::1, :]
    outputs = floats, types.int8[::1, :], ints, floats, types.boolean[:, ::1]
    for kernel, signature in (
        (kernels.seed_tables, (tables, settings, types.uint64)),
        (kernels.start_episodes, (tables, settings, *outputs)),
        (kernels.check_actions, (tables, ints, types.int64, types.boolean, ints)),
        (kernels.step, (tables, settings, ints, *outputs)),
        (kernels.choose, (tables, settings, ints, ints)),
        (kernels.play_rows, (tables, settings, ints, ints, types.int64[:, ::1])),
    ):
        assert ".target sm_90" in cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))[0]


@pytest.mark.skipif(missing() is None, reason="there is a GPU")
def test_without_a_gpu_the_error_says_what_is_missing():
    for call in (
        lambda: poker_env.BatchEnv(4, device="cuda"),
        lambda: poker_env.simulate(BOTS, device="cuda"),
    ):
        with pytest.raises(ValueError, match="needs an NVIDIA GPU"):
            call()
