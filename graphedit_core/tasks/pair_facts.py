"""The facts behind an explanation, and its strongest reason in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.evidence.features.node_features import dot_rows
from graphedit_core.evidence.features.registry import STRUCTURE, TARGETED, get_column_group_name
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.arcs import count_stored_arcs
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns
from graphedit_core.network.roles.cells import read_node_columns
from graphedit_core.network.two_mode import get_two_mode_sides

EARTH_RADIUS_KM = 6371.0
MAX_LISTED_NEIGHBORS = 3
MAX_LISTED_WORDS = 5
_EDGE_EVIDENCE_PHRASES = {
    "weights": "the weights of the two nodes' edges",
    "repeated rows": "how often the two nodes' edges repeat",
    "time": "the times of the two nodes' edges",
}


def collect_facts(network: Network, links: np.ndarray) -> pd.DataFrame:
    """Return one row for each of the (link_count, 2) node indices. `explain_pairs` documents the columns."""
    source, target = links.T
    adjacency = network.adjacency
    # A neighbor of low degree says the most about a pair, so those are listed first.
    shared_neighbors = csr_array(adjacency[source].multiply(adjacency[target]))
    shared_neighbors.data = 1 / get_degrees(adjacency)[shared_neighbors.indices]
    facts: dict[str, Any] = {
        "shared neighbors": np.diff(shared_neighbors.indptr).astype(int),
        "shared neighbor names": _join_top_labels(shared_neighbors, network.display_names.array, MAX_LISTED_NEIGHBORS),
    }
    if network.directed:
        facts["has reverse arc"] = count_stored_arcs(network, links[:, ::-1]) > 0
    columns = get_encoded_columns(network)
    for name, points in columns.coordinates.items():
        distances = np.linalg.norm(points[source] - points[target], axis=1)
        if name in columns.spherical_coordinates:
            facts[f"distance in {name} (km)"] = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(distances / 2, 1))
        else:
            facts[f"distance in {name}"] = distances
    for name, vectors in columns.vectors.items():
        facts[f"similarity of {name}"] = dot_rows(vectors, source, target)
        if name in columns.vocabularies:
            products = csr_array(vectors[source].multiply(vectors[target]))
            facts[f"shared words of {name}"] = _join_top_labels(products, columns.vocabularies[name], MAX_LISTED_WORDS)
    return pd.DataFrame(facts)


def describe_reasons(network: Network, links: np.ndarray, table: pd.DataFrame) -> list[str]:
    """Put each row's `reason` in words. `table` has the contributions and the facts of `links`."""
    phrases = pd.Series("", index=table.index, dtype=object)
    is_supporting = pd.Series(False, index=table.index)
    for reason, rows in table.groupby("reason"):
        is_supporting[rows.index] = rows[reason] > 0
        phrases[rows.index] = _describe_evidence(network, str(reason), links[rows.index], rows.to_dict("records"))
    return [
        f"{'For' if supports else 'Against'} the edge: {phrase}"
        for supports, phrase in zip(is_supporting, phrases, strict=True)
    ]


def _describe_evidence(network: Network, reason: str, links: np.ndarray, rows: list[dict[Any, Any]]) -> list[str]:
    if reason == STRUCTURE:
        degrees = get_degrees(network.adjacency)[links].tolist()
        is_two_mode = get_two_mode_sides(network) is not None
        return [
            _describe_structure(row, *pair, is_two_mode=is_two_mode) for row, pair in zip(rows, degrees, strict=True)
        ]
    if reason == TARGETED:
        return [
            f"it {'differs from' if row[TARGETED] > 0 else 'resembles'} the links of an attack or spam" for row in rows
        ]
    if reason == "direction":
        return [_describe_direction(row) for row in rows]
    if reason in _EDGE_EVIDENCE_PHRASES:
        return [_EDGE_EVIDENCE_PHRASES[reason]] * len(rows)
    name = reason.removeprefix(get_column_group_name(""))
    columns = get_encoded_columns(network)
    if name in columns.coordinates:
        return [_describe_distance(row, name) for row in rows]
    if name in columns.vectors:
        return [_describe_similarity(row, name) for row in rows]
    values = read_node_columns(network)[name].values.iloc[links.ravel()].to_numpy(object, na_value=None)
    return [_describe_values(name, *pair) for pair in values.reshape(-1, 2)]


def _describe_structure(row: Mapping[str, Any], source_degree: int, target_degree: int, *, is_two_mode: bool) -> str:
    """The ends of a two-mode edge never share a neighbor, so that is no reason against one."""
    shared_count = row["shared neighbors"]
    is_supporting = row[STRUCTURE] > 0
    degrees = f"(degrees {source_degree:,} and {target_degree:,})"
    if not shared_count:
        return f"{'the structure around them' if is_supporting or is_two_mode else 'no shared neighbor'} {degrees}"
    shared = f"{shared_count:,} shared neighbor{'s' if shared_count > 1 else ''}"
    if not is_supporting:
        return f"only {shared} {degrees}"
    names = row["shared neighbor names"] + (", …" if shared_count > MAX_LISTED_NEIGHBORS else "")
    return f"{shared} ({names})"


def _describe_direction(row: Mapping[str, Any]) -> str:

    if row["has reverse arc"]:
        return "the reverse arc exists"
    if row["direction"] > 0:
        return "the directions of the two nodes' arcs"
    return "no reverse arc, and the directions of the two nodes' arcs"


def _describe_distance(row: Mapping[str, Any], name: str) -> str:
    is_spherical = f"distance in {name} (km)" in row
    distance = row[f"distance in {name} (km)" if is_spherical else f"distance in {name}"]
    if np.isnan(distance):
        return f"a node has no {name}"
    return f"{_format_value(distance)} km apart" if is_spherical else f"{_format_value(distance)} apart in {name}"


def _describe_similarity(row: Mapping[str, Any], name: str) -> str:
    words = row.get(f"shared words of {name}")
    if words == "":
        return f"nothing shared in {name}"
    if words and row[get_column_group_name(name)] > 0:
        return f"both have {words} in {name}"
    return f"a similarity of {row[f'similarity of {name}']:.2f} in {name}"


def _describe_values(name: str, source_value: Any, target_value: Any) -> str:
    if source_value is not None and str(source_value) == str(target_value):
        return f"same {name} ({_format_value(source_value)})"
    return f"{name} is {_format_value(source_value)} and {_format_value(target_value)}"


def _format_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "blank" if value is None else str(value)


def _join_top_labels(matrix: csr_array, labels: Any, max_count: int) -> list[str]:
    """Return, for each row, the `labels` of its largest stored entries as one comma-separated text."""
    matrix = matrix.sorted_indices()
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-matrix.data, rows))
    order = order[np.arange(len(rows)) - matrix.indptr[rows] < max_count]
    row_labels: list[list[str]] = [[] for _ in range(matrix.shape[0])]
    for row, label in zip(rows[order].tolist(), labels[matrix.indices[order]], strict=True):
        row_labels[row].append(label)
    return [", ".join(items) for items in row_labels]
