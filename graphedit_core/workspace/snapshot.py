"""The state of a workspace at one moment, as the input of a background job."""

from dataclasses import dataclass

from graphedit_core.network.network import Network
from graphedit_core.workspace.project import Project


@dataclass(frozen=True)
class Snapshot:
    project: Project
    network: Network  # the result of `project.build_network`
