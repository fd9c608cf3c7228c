"""Reads a network directory: edges.csv.gz, about.json and, optionally, nodes.csv.gz."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

import graphedit_core as ge


def read_network(directory: Path) -> tuple[ge.Network, dict[str, Any]]:
    """Return the network in canonical node order, and the content of about.json."""
    about = json.loads((directory / "about.json").read_text())
    node_path = directory / "nodes.csv.gz"
    nodes = pd.read_csv(node_path) if node_path.exists() else None
    return ge.Network(nodes, pd.read_csv(directory / "edges.csv.gz"), about["directed"]).sort_by_id(), about
