"""Running on Ray. The mocked tests show that a local cluster is safe to start, so the real one needs them."""

import ipaddress
import os
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

import poker_env
from poker_env.running.cluster import cluster
from support import CALL, CHECK

ray = pytest.importorskip("ray")


def what_a_local_start_would_do(name=True):
    """Ray's own answers, asked at the moment when `ray.init` would run. Nothing is started."""
    from ray._common.usage import usage_lib
    from ray._private import services

    seen = {}

    def init(**arguments):
        with patch.object(usage_lib, "get_cloud_from_metadata_requests") as metadata:
            usage_lib.get_cluster_config_to_report(os.path.expanduser("~/ray_bootstrap_config.yaml"))
        seen.update(
            address=services.resolve_ip_for_localhost(arguments["_node_ip_address"]),
            asks_metadata=metadata.called,
            reports_usage=usage_lib.usage_stats_enabled(),
            children_may_leave_loopback=os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] != "0",
            uses_real_home=Path.home() == home,
        )

    home = Path.home()
    outward = patch.object(services, "node_ip_address_from_perspective", return_value="192.0.2.1")
    with patch.object(ray, "init", init), outward, cluster(name):
        pass
    return seen


def is_confined(seen):
    return ipaddress.ip_address(seen.pop("address")).is_loopback and not any(seen.values())


@pytest.mark.parametrize("name", [True, "local"])
def test_a_local_cluster_would_keep_to_this_machine_and_leave_the_environment_alone(name):
    before = dict(os.environ)
    assert is_confined(what_a_local_start_would_do(name))
    assert dict(os.environ) == before


def test_a_ray_that_would_leave_loopback_is_not_started():
    outward = patch.object(ray.util, "get_node_ip_address", return_value="192.0.2.1")
    with patch.object(ray, "init") as init, outward, pytest.raises(ConnectionError, match="not started"):
        poker_env.simulate(["call", "call"], 1, ray=True)
    init.assert_not_called()


@pytest.fixture(scope="module")
def local_cluster():
    assert is_confined(what_a_local_start_would_do())
    with cluster(True):
        yield


@pytest.mark.slow
def test_a_local_ray_cluster_gives_the_same_results(local_cluster, tmp_path):
    class Checker:
        def act(self, player_data, simulation_data, legal_actions):
            assert os.path.expanduser("~") == home
            return CHECK if legal_actions.can_check else CALL

    home = os.path.expanduser("~")
    for play, agents, hands in (  # here first, so that no worker has to compile
        (poker_env.match, ["tight", "random"], 33_000),
        (poker_env.simulate, ["tight", "random"], 530_000),
        (poker_env.match, [Checker(), "tight"], 80),
    ):
        assert play(agents, hands, seed=1) == play(agents, hands, seed=1, ray=True)
    for on_ray in (False, True):
        poker_env.match(["tight", "random"], 10, seed=1, ray=on_ray, history=tmp_path / f"{on_ray}.phhs")
    assert (tmp_path / "True.phhs").read_bytes() == (tmp_path / "False.phhs").read_bytes()

    me = psutil.Process()
    sockets = [socket for process in (me, *me.children(True)) for socket in process.net_connections()]
    addresses = {end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end}
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.mark.slow
def test_an_agent_from_the_users_own_folder_may_write_to_its_arrays(local_cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here_helper.py").write_text("def choose(count):\n    return [1] * count\n")
    (tmp_path / "only_here.py").write_text(
        "import numpy, only_here_helper\n"
        "class Counter:\n"
        "    def __init__(self):\n"
        "        self.counts = numpy.zeros(1000)\n"
        "    def act_batch(self, observations, masks):\n"
        "        self.counts += 1\n"
        "        return only_here_helper.choose(len(masks))\n"
    )
    monkeypatch.chdir(tmp_path)
    agents = ["only_here:Counter", "tight"]
    assert poker_env.match(agents, 100, seed=1, ray=True) == poker_env.match(agents, 100, seed=1)
