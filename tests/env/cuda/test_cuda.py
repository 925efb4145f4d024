"""The CUDA path: on a GPU where there is one, and in numba's simulator everywhere."""

import sys
import warnings
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import numba
import numpy as np
import pytest

import poker_engine as pe
import poker_env
from poker_engine.observations.observers import arrays_of
from poker_env.cuda import require_cuda
from poker_env.envs.steps import arrays_in
from support import ROOT, SPOT, run_python, unavailable

TOURNAMENT = {
    "num_players": 4,
    "episode": "game",
    "max_hands": 3,
    "shuffle_seats": True,
    "stack_range": (30, 300),
}
TOURNAMENT |= {"prizes": (5, 3, 2), "levels": [(5, 10), (10, 20, 2)], "level_hands": 1}
OPTIONS = [
    {"num_players": 4, "rake": 0.05, "rake_cap": 30},
    TOURNAMENT,
    {"num_players": 4, "variant": "limit", "episode": "session", "max_hands": 3},
    {"num_players": 2, "variant": "leduc"},
    {"num_players": 2, "spot": SPOT},
]
BOTS = ["random", "tight", "maniac", "equity"]
SIMULATED = numba.config.ENABLE_CUDASIM


def missing():
    try:
        require_cuda()
    except ValueError as error:
        return str(error)


on_device = pytest.mark.skipif(missing() is not None, reason=f"{missing()}")


def bots(options):
    return BOTS if options["num_players"] == 4 else ["random", "maniac"]


@on_device
@pytest.mark.parametrize("options", OPTIONS)
def test_on_device_a_batch_equals_the_cpus(options):
    count, seen = 3 if SIMULATED else 5000, pe.Tokens(last_hand=True) if options is TOURNAMENT else "flat"
    cpu, gpu = (
        poker_env.BatchEnv(count, seed=2, device=d, observation=seen, **options) for d in ("cpu", "cuda")
    )
    kept = [(cpu.reset(), gpu.reset())]
    for _ in range(20):
        kept.append((cpu.step(cpu.actions(bots(options))), gpu.step(gpu.actions(bots(options)))))
    for wanted, found in kept:
        assert all(map(np.array_equal, arrays_in(wanted), [each.copy_to_host() for each in arrays_in(found)]))


@on_device
@pytest.mark.parametrize("options", OPTIONS)
def test_on_device_simulate_equals_the_cpus(options):
    hands = 60 if SIMULATED else 100_000
    assert poker_env.simulate(bots(options), hands, seed=2, device="cuda", **options) == poker_env.simulate(
        bots(options), hands, seed=2, **options
    )


@on_device
@pytest.mark.parametrize("observation", ["flat", pe.Tokens(length=20)], ids=str)
def test_on_device_a_long_hand_is_seen_as_on_the_cpu(observation):
    options = {"observation": observation, "bet_sizes": (0.001,), "stack": 10**6, "seed": 2}
    cpu, gpu = (poker_env.BatchEnv(2, device=device, copy=False, **options) for device in ("cpu", "cuda"))
    steps = cpu.reset(), gpu.reset()
    for turn in range(40):
        wanted, found = (arrays_of(step.observation) for step in steps)
        assert all(
            np.array_equal(one, other.copy_to_host()) for one, other in zip(wanted, found, strict=True)
        )
        steps = [batch.step([2, 1 + turn % 2 * (turn % 8 > 1)]) for batch in (cpu, gpu)]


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
    cpu, gpu = (poker_env.BatchEnv(4096, seed=2, device=device, copy=False) for device in ("cpu", "cuda"))
    with torch.cuda.stream(torch.cuda.Stream()):
        cpu.reset()
        observation = torch.as_tensor(gpu.reset().observation, device="cuda")
        gpu.step(torch.ones(4096, dtype=torch.int64, device="cuda"))
        assert np.array_equal(observation.cpu().numpy(), cpu.step([1] * 4096).observation)


@pytest.mark.slow
def test_the_simulator_runs_the_device_tests():
    done = run_python("-m", "pytest", __file__, "-q", "-k", "on_device", env={"NUMBA_ENABLE_CUDASIM": "1"})
    assert "13 passed" in done.stdout


@pytest.mark.slow
def test_every_kernel_compiles_to_ptx_and_is_cached(tmp_path):
    if not find_spec("numba_cuda"):
        unavailable("it needs the extra 'cuda', though no GPU")
    script, env = (
        ROOT / "tests" / "compile_for_gpu.py",
        {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_ENABLE_CUDASIM": "0"},
    )
    assert [run_python(script, env=env).stdout for _ in range(2)] == ["0\n", "8\n"]


@pytest.fixture
def driver(monkeypatch):
    """Stands in for numba-cuda and for torch, which is on GPU 1 and on its stream 77."""
    pytest.importorskip("numba_cuda")
    from poker_env.cuda import batch, devices, kernels, simulation

    cuda, torch = MagicMock(), MagicMock()
    torch.cuda.current_device.return_value, torch.cuda.current_stream.return_value.cuda_stream = 1, 77
    cuda.external_stream.side_effect = lambda handle: MagicMock(handle=handle)
    for module in (batch, devices, simulation):
        monkeypatch.setattr(module, "cuda", cuda)
    monkeypatch.setattr("poker_env.cuda.require_cuda", lambda: None)
    monkeypatch.setattr(kernels, "launch", cuda.launch)
    monkeypatch.setitem(sys.modules, "torch", torch)
    return SimpleNamespace(cuda=cuda, torch=torch)


def test_outputs_name_the_stream_that_the_kernels_ran_on(driver):
    gpu = poker_env.BatchEnv(2, device="cuda")
    first = gpu.reset().observation.stream
    assert first.handle == 77
    driver.torch.cuda.current_stream.return_value.cuda_stream = 0
    step, default = gpu.step([1, 1]), driver.cuda.legacy_default_stream.return_value
    assert step.observation.stream is step.done.stream is driver.cuda.launch.call_args.args[2] is default
    first.synchronize.assert_called_once()
    assert all(call.kwargs["stream"] in (first, default) for call in driver.cuda.to_device.call_args_list)


def test_a_batch_stays_on_the_gpu_that_it_was_made_on(driver):
    gpu = poker_env.BatchEnv(2, device="cuda")
    driver.torch.cuda.current_device.return_value = 0
    gpu.reset()
    assert {call.args for call in driver.cuda.gpus.__getitem__.call_args_list} == {(1,)}
    with pytest.raises(ValueError, match="on GPU 0, and this batch is on GPU 1"):
        gpu.step(SimpleNamespace(__cuda_array_interface__={}, device=SimpleNamespace(index=0)))


def test_simulate_fills_a_gpu(driver):
    driver.cuda.to_device.return_value.copy_to_host.side_effect = lambda array, stream: array.fill(0)
    poker_env.simulate(BOTS, 100_000, device="cuda")
    assert driver.cuda.launch.call_args.args[1] == 100_000


def test_a_small_batch_gets_no_performance_warning():
    pytest.importorskip("numba_cuda")
    from numba.cuda import dispatcher

    from poker_env.cuda import kernels

    with warnings.catch_warnings(), patch.object(dispatcher.CUDADispatcher, "call") as call:
        warnings.simplefilter("error")
        kernels.launch(kernels.choose, 64, 0)
    call.assert_called_once()


def test_a_missing_compiler_is_not_blamed_on_the_gpu():
    pytest.importorskip("numba_cuda")
    with patch("numba.cuda.is_available", bool), patch("numba.cuda.cudadrv.nvvm.is_available", bool):
        assert "NVVM, which was not found" in missing()


@pytest.mark.skipif(missing() is None, reason="there is a GPU")
def test_without_a_gpu_the_error_says_what_is_missing():
    for call in (
        lambda: poker_env.BatchEnv(4, device="cuda"),
        lambda: poker_env.simulate(BOTS, device="cuda"),
    ):
        with pytest.raises(ValueError, match="needs an NVIDIA GPU"):
            call()
