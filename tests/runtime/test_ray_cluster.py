import socket
import sys

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.subgraphs import windows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Ray has no clusters on Windows")


@pytest.fixture(scope="module")
def client_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(client_port):
    """A head without CPUs and two workers, on loopback only."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        import ray
        from ray.cluster_utils import Cluster

        # The head's API server asks cloud metadata addresses where it runs, even with usage statistics off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        ray_cluster = Cluster(enable_token_auth=False)
        loopback_options = {"node_ip_address": "127.0.0.1"}
        health_check_config = {
            "health_check_initial_delay_ms": 0,
            "health_check_period_ms": 1000,
            "health_check_failure_threshold": 3,
        }
        try:
            ray_cluster.add_node(
                num_cpus=0,
                include_dashboard=False,
                no_monitor=True,
                ray_client_server_port=client_port,
                _system_config=health_check_config,
                **loopback_options,
            )
            for _ in range(2):
                ray_cluster.add_node(num_cpus=1, **loopback_options)
            yield ray_cluster
        finally:
            ray.shutdown()
            ray_cluster.shutdown()


def assert_suggestions_close(first, second):
    """Sums round differently with another number of threads, which may swap near ties."""
    tables = (edit.suggestions.head(300).set_index(["source", "target"]).sort_index() for edit in (first, second))
    pd.testing.assert_frame_equal(*tables, atol=1e-4)


def test_cluster_and_local_synthesis_are_identical(cluster, planted_partition_network):
    conditions = [ge.Condition("block", "<", 8), ge.Condition("degree", ">", 8)]
    local, remote = (
        ge.synthesize(planted_partition_network, conditions, count=6, steps=4, device="cpu", ray=address).combined
        for address in (None, cluster.address)
    )
    assert remote.edges.equals(local.edges)
    assert remote.nodes.equals(local.nodes)


def test_cluster_matches_local_scores_after_a_worker_dies(cluster, monkeypatch):
    monkeypatch.setattr(
        windows.ContextGraph, "partition_nodes", lambda graph, **_: windows.partition_graph(graph.adjacency, 40)
    )
    network = ge.Network.from_networkx(nx.powerlaw_cluster_graph(520, 3, 0.7, seed=0))
    assert_suggestions_close(
        ge.denoise(network, samples=0, device="cpu"), ge.denoise(network, samples=0, ray=cluster.address)
    )

    def kill_worker(update):
        if update.message.startswith("Scored part 2 "):
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    distributed_edit = ge.expand(network, samples=0, ray=cluster.address, progress=kill_worker)
    assert len(cluster.worker_nodes) == 1
    assert_suggestions_close(ge.expand(network, samples=0, device="cpu"), distributed_edit)


def test_ray_client_matches_local_scores(cluster, client_port, planted_partition_network):
    import ray

    ray.shutdown()
    remote_edit = ge.expand(planted_partition_network, samples=0, ray=f"ray://127.0.0.1:{client_port}")
    assert ray.util.client.ray.is_connected()
    assert_suggestions_close(ge.expand(planted_partition_network, samples=0, device="cpu"), remote_edit)


def test_missing_ray_error_names_the_extra(planted_partition_network, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ge.InputError, match="'ray' extra"):
        ge.expand(planted_partition_network, ray="127.0.0.1:6379")
