"""Connecting to a Ray cluster, directly or through Ray Client, and mapping a function over items on it."""

import socket
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar
from urllib.parse import urlsplit

import torch

from graphedit_core.errors import GraphEditError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
_CONNECT_TIMEOUT_SECONDS = 10
_CLIENT_PREFIX = "ray://"
_ADDRESS_HINT = "ray must be the address of a running cluster, such as 'head:6379' or 'ray://head:10001'."


def map_on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], address: str, device: torch.device
) -> Iterator[Result]:
    """Put `function` and its closure in the object store once. Ray retries an item whose worker dies."""
    try:
        import ray
    except ImportError as error:
        raise InputError("Running on a cluster needs Ray. Install GraphEdit with its 'ray' extra.") from error
    if address == "" or address.partition("://")[0] == "local":  # Ray would start a cluster, open to the local network
        raise InputError(_ADDRESS_HINT)
    if not ray.is_initialized():
        _connect_to_cluster(address)

    pending = []
    try:
        function_reference = ray.put(function)
        task = ray.remote(num_gpus=1 if device.type == "cuda" else 0)(_call_function)
        pending = [task.remote(function_reference, item) for item in items]
        while pending:
            yield ray.get(pending[0])
            pending.pop(0)
    except ConnectionError as error:
        pending = []  # cancellation needs the connection
        raise GraphEditError(f"The connection to the cluster was lost: {_describe_root_cause(error)}") from error
    except ray.exceptions.RayError as error:
        raise GraphEditError(f"The cluster failed: {str(error).strip().splitlines()[-1]}") from error
    finally:
        for reference in pending:
            ray.cancel(reference)


def _connect_to_cluster(address: str) -> None:
    import ray

    is_client = address.startswith(_CLIENT_PREFIX)
    if is_client or (address != "auto" and "://" not in address):
        _check_port_is_open(address)
    try:
        ray.init(address, logging_level="ERROR", log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        message = f"Could not connect to the Ray cluster at {address!r}: {_describe_root_cause(error)}"
        if not is_client:
            message += " (From a machine that is not a node of the cluster, use ray://HEAD:10001.)"
        raise InputError(message) from error


def _check_port_is_open(address: str) -> None:
    """Fail at once on a wrong address. Ray would retry for a minute or more, and then report a timeout."""
    try:
        url = urlsplit(_CLIENT_PREFIX + address.removeprefix(_CLIENT_PREFIX))
        if not url.hostname or url.port is None:
            raise InputError(_ADDRESS_HINT)
        socket.create_connection((url.hostname, url.port), _CONNECT_TIMEOUT_SECONDS).close()
    except ValueError as error:
        raise InputError(_ADDRESS_HINT) from error
    except OSError as error:
        raise InputError(f"No Ray cluster answers at {address!r}: {error.strerror or error}.") from error


def _describe_root_cause(error: BaseException) -> str:
    """Return the first cause's message on one line. Ray wraps a version mismatch in a generic `ConnectionError`."""
    while error.__cause__ is not None:
        error = error.__cause__
    return " ".join(str(error).split()) or type(error).__name__


def _call_function(function: Callable[[Item], Result], item: Item) -> Result:
    return function(item)
