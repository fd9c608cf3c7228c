"""Two-mode edge tables whose two node sets are numbered separately, so that user 1 is not movie 1."""

import re

import pandas as pd

from graphedit_core.formats.column_names import (
    ITEM_NOUNS,
    PERSON_NOUNS,
    ROLE_NOUNS,
    are_paired_names,
    get_node_type,
    is_id_name,
    match_endpoint_names,
)
from graphedit_core.formats.options import AmbiguousInput, Diagnostic
from graphedit_core.formats.tabular.neo4j import get_id_space
from graphedit_core.formats.text_columns import find_indices


def separate_node_sets(
    edges: pd.DataFrame, endpoint_names: tuple[str, str], two_mode: bool | None
) -> tuple[pd.DataFrame, list[Diagnostic]]:
    """Prefix the ids with their node type if the endpoint columns are two node sets. `two_mode` overrides detection."""
    if two_mode is None:
        two_mode = _detect_id_collisions(edges, endpoint_names)
    if not two_mode:
        return edges, []
    source_type, target_type = map(get_id_prefix, endpoint_names)
    if source_type == target_type or not (source_type and target_type):
        source_type = "left"
        target_type = "right"
    edges = edges.assign(source=f"{source_type} " + edges["source"], target=f"{target_type} " + edges["target"])
    message = f"The two sides are numbered separately, so their ids begin with {source_type} and {target_type}."
    return edges, [Diagnostic(message, is_warning=False)]


def get_id_prefix(column_name: str) -> str:
    """Return the node type that a column name states, such as "movie" for "movieId", or ""."""
    return get_id_space(column_name) or get_node_type(column_name)


def _detect_id_collisions(edges: pd.DataFrame, endpoint_names: tuple[str, str]) -> bool:
    """Return whether equal ids in the two columns are different nodes. Raise `AmbiguousInput` if that is unclear."""
    node_types = [get_id_prefix(name) for name in endpoint_names]
    if min(map(len, node_types)) < 2 or node_types[0] == node_types[1]:
        return False
    has_id_spaces = all(map(get_id_space, endpoint_names))
    if not has_id_spaces:
        words = set(re.findall(r"\w+", " ".join(node_types)))
        if match_endpoint_names(endpoint_names) or are_paired_names(*endpoint_names) or words & ROLE_NOUNS:
            return False
        if not all(edges[endpoint].dropna().str.fullmatch(r"[0-9]+(\.0)?").all() for endpoint in ("source", "target")):
            return False
    shared_ids = edges["source"][find_indices(edges["source"], edges["target"].dropna()) >= 0]
    if not len(shared_ids):
        return False
    item_count = len(ITEM_NOUNS.intersection(node_types))
    if has_id_spaces or (item_count == 1 and PERSON_NOUNS.intersection(node_types)):
        return True
    if not (item_count or all(map(is_id_name, endpoint_names)) or edges["source"].eq(edges["target"]).any()):
        return False
    first_node, second_node = (f"{node_type} {shared_ids.iloc[0]}" for node_type in node_types)
    raise AmbiguousInput(
        f"The columns {endpoint_names[0]!r} and {endpoint_names[1]!r} share ids, but may be two types of node.",
        "two_mode",
        {True: f"{first_node} and {second_node} are different nodes", False: "They are the same node"},
    )
