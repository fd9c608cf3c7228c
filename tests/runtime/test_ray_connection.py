"""Connection errors, with `ray.init` mocked and sockets on loopback."""

import socket
from unittest.mock import Mock

import pytest

from graphedit_core.errors import GraphEditError, InputError
from graphedit_core.runtime.cluster import map_on_cluster
from graphedit_core.runtime.devices import CPU

ray = pytest.importorskip("ray")


@pytest.fixture(autouse=True)
def mock_init(monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", Mock())
    return ray.init


@pytest.fixture
def listening_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


def run_on_cluster(address):
    return list(map_on_cluster(abs, [-1], address, CPU))


@pytest.mark.parametrize("prefix", ["", "ray://"])
def test_closed_port_fails_before_ray_retries(mock_init, prefix):
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"No Ray cluster answers.*(refused|timed out)"):
            run_on_cluster(f"{prefix}127.0.0.1:{reserved_socket.getsockname()[1]}")
    mock_init.assert_not_called()


@pytest.mark.parametrize("address", ["", "local", "local://", "ray://", "127.0.0.1", "127.0.0.1:port", ":6379"])
def test_invalid_address_is_refused(mock_init, address):
    with pytest.raises(InputError, match="must be the address of a running cluster"):
        run_on_cluster(address)
    mock_init.assert_not_called()


@pytest.mark.parametrize(
    ("cause", "expected_message"),
    [
        ("Version mismatch: The cluster was started with:\n    Ray: 2.9.0", "started with: Ray: 2.9.0"),
        ("No node info found matching attributes", "No node info found.*use ray://"),
    ],
)
def test_error_has_the_cause_that_ray_wraps(mock_init, listening_address, cause, expected_message):
    mock_init.side_effect = ConnectionError("Failed to connect to Ray cluster")
    mock_init.side_effect.__cause__ = RuntimeError(cause)
    with pytest.raises(InputError, match=expected_message):
        run_on_cluster(listening_address)


def test_client_version_mismatch_is_an_input_error(mock_init, listening_address):
    mock_init.side_effect = RuntimeError("Version mismatch")
    with pytest.raises(InputError, match=r"Version mismatch$"):
        run_on_cluster(f"ray://{listening_address}")


def test_lost_client_connection_is_reported(monkeypatch, listening_address):
    monkeypatch.setattr(ray, "put", Mock(side_effect=ConnectionError("The data channel failed")))
    with pytest.raises(GraphEditError, match="was lost: The data channel failed"):
        run_on_cluster(f"ray://{listening_address}")
