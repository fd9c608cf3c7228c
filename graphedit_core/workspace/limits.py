"""Resource limits of a server."""

from dataclasses import dataclass

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network

MEGABYTE = 2**20


@dataclass(frozen=True, kw_only=True)
class Limits:
    """`None` means unlimited."""

    upload_megabytes: int = 1000
    unpacked_megabytes: int = 2000
    edges: int | None = None  # in one network; also the maximum node count
    fit_seconds: int = 3600
    job_seconds: int | None = None  # the maximum run time of any job
    workspace_megabytes: int | None = None
    disk_megabytes: int | None = None  # all workspaces together
    idle_hours: float | None = None  # a workspace unused for this long is deleted
    queued_jobs: int = 32  # in each queue, including running jobs

    def check_network_size(self, network: Network) -> None:
        if self.edges is not None and max(len(network.edge_index), len(network.ids)) > self.edges:
            raise InputError(f"This server opens networks of up to {self.edges:,} nodes and {self.edges:,} edges.")


PRIVATE_LIMITS = Limits()
PUBLIC_LIMITS = Limits(
    upload_megabytes=20,
    unpacked_megabytes=100,
    edges=500_000,
    fit_seconds=60,
    job_seconds=300,
    workspace_megabytes=50,
    disk_megabytes=2000,
    idle_hours=24,
    queued_jobs=24,
)
