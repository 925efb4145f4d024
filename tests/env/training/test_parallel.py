import sys

import numpy as np
import pytest

from poker_agents import Checkpoint
from support import run_python

pytest.importorskip("torch")

# torchrun's store listens on every interface, whatever its address, unless it is handed a bound socket.
LAUNCHER = """
import functools, socket, sys
from torch.distributed import TCPStore, run
from torch.distributed.elastic.rendezvous import static_tcp_rendezvous

listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
static_tcp_rendezvous.TCPStore = functools.partial(TCPStore, master_listen_fd=listener.detach())
socket.getfqdn = lambda name="": "localhost"
run.main([
    "--nnodes=1", "--nproc-per-node=2", "--rdzv-backend=static", f"--rdzv-endpoint=127.0.0.1:{port}",
    "--local-addr=127.0.0.1", *sys.argv[1:],
])
"""
WORKER = """
import os, sys
from unittest.mock import patch
import numpy as np, torch, torch.distributed as dist
from poker_env.cli import main
from poker_env.training import parallel
from poker_env.training.ppo import learner as ppo

update, folder, rank = ppo.PPO.learn, sys.argv[1], os.environ["RANK"]

def watched(learner, batch, progress):
    losses = update(learner, batch, progress)
    weights = {"policy.weight": learner.actor.weight.data}
    weights |= {"critic.trunk.weight": learner.critic.trunk.weight.data}
    np.savez(f"{folder}/{rank}.npz", seen=batch.observations[: learner.shares[0][0].num_tables], **weights)
    return losses

def make(space, outputs):
    layer = torch.nn.Linear(space.shape[0], outputs)
    layer.weight.data = torch.tensor(np.random.normal(0, 0.01, layer.weight.shape), dtype=torch.float32)
    return layer

ppo.PPO.learn = watched
flags = f"train --out {folder}/run --steps 1000 --tables 65 --rollout 4 --hidden 16"
flags += " --minibatch 32 --eval-hands 0 --network __main__:make"
# A GPU is visible, but this run is on the CPU, and this build of torch has no NCCL.
with patch("torch.cuda.is_available", lambda: True), parallel.joined() as processes:
    assert processes.least(int(rank)) == 0
    assert processes.cpu_group._get_backend(torch.device("cpu")).options._timeout.days >= 1

    # Now there is a caller's default group, which may be one that takes no CPU tensors.
    def only_ours(name):
        real = getattr(dist.ProcessGroup, name)

        def method(group, *arguments):
            assert group is not dist.group.WORLD
            return real(group, *arguments)

        return method

    methods = {name: only_ours(name) for name in ("allreduce", "broadcast")}
    with patch.multiple(dist.ProcessGroup, **methods), patch("torch.cuda.is_available", lambda: False):
        assert main(flags.split()) == 0
        assert main(flags.split()) == 2  # only the first process looks at the folder, and both are told
        # Only the first machine has the folder.
        run = f"{folder}/{'run' if rank == '0' else 'nothing'}"
        assert main(["train", "--resume", run, "--network", "__main__:make"]) == 0
        assert main(["train", "--out", f"{folder}/other", "--algorithm", "nfsp"]) == 2
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named for Linux")
def test_two_processes_play_different_tables_and_learn_one_policy_whatever_draws_its_weights(tmp_path):
    (tmp_path / "worker.py").write_text(WORKER)
    done = run_python("-c", LAUNCHER, tmp_path / "worker.py", tmp_path, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert done.stdout.count("Saved") == 2 and done.stderr.count("already holds a run") == 2
    assert done.stderr.count("nfsp trains in one process") == 2

    first, second = (np.load(tmp_path / f"{rank}.npz") for rank in (0, 1))
    assert (len(first["seen"]), len(second["seen"])) == (33, 32)
    assert not np.array_equal(first["seen"][:32], second["seen"])
    saved = Checkpoint.load(tmp_path / "run/resume.safetensors")
    assert (
        1000 <= saved.training["steps"] < 1500
        and saved.training["updates"] <= 4
        and saved.tensors["adam.0.step"] > 16
    )
    for name in ("policy.weight", "critic.trunk.weight"):
        assert np.array_equal(first[name], second[name]) and np.array_equal(first[name], saved.tensors[name])
    assert len(list((tmp_path / "run").glob("events.*"))) == 2
