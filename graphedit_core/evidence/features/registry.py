"""The feature groups that a table has, by the name of their evidence."""

from collections.abc import Callable
from functools import partial

from graphedit_core.evidence.features import edge_features, node_features
from graphedit_core.evidence.features.edge_features import FeatureFn
from graphedit_core.evidence.tables import EdgeTable

STRUCTURE = "structure"
TARGETED = "attack"  # the output of the detector of targeted edges, which has no features
_MIN_REPEATED_FRACTION = 0.01  # of the rows, for repeated rows to count as weights

PrepareFn = Callable[[EdgeTable], FeatureFn]


def select_feature_groups(table: EdgeTable) -> dict[str, PrepareFn]:
    """Return the groups for `table`. Each can be prepared on `table` or on any corruption of it."""
    groups: dict[str, PrepareFn] = {}
    if table.directed:
        groups["direction"] = edge_features.prepare_direction_features
    if table.weights is not None:
        groups["weights"] = partial(edge_features.prepare_weight_features, is_signed=table.is_signed)
    elif len(table.links) <= (1 - _MIN_REPEATED_FRACTION) * len(table.ends):
        groups["repeated rows"] = edge_features.prepare_weight_features
    if table.times is not None:
        groups["time"] = edge_features.prepare_time_features
    columns = table.columns
    for prepare, encoded in (
        (node_features.prepare_category_features, columns.categories),
        (node_features.prepare_number_features, columns.numbers),
        (node_features.prepare_coordinate_features, columns.coordinates),
        (node_features.prepare_vector_features, columns.vectors),
    ):
        for name, values in encoded.items():
            groups[get_column_group_name(name)] = partial(prepare, values)
    return groups


def get_column_group_name(column: str) -> str:
    return f"column {column}"
