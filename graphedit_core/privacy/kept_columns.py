"""The node columns that a twin copies. They are published without noise, so they must not be derived from the edges."""

import re
from collections.abc import Sequence

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.columns import get_node_column
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import get_imputed_mask, list_attribute_columns
from graphedit_core.privacy.disclosure import count_identified_nodes

MAX_IDENTIFIED_FRACTION = 0.5
# Numeric columns that Gephi, Cytoscape, igraph and networkx compute from the edges, without spaces or punctuation.
_NETWORK_MEASURE_PATTERN = re.compile(
    r"(weighted)?(in|out)?degree|.*centrality|pageranks?|betweenness|closeness|eccentricity|coreness|triangles"
    r"|clustering(coefficient)?|modularityclass|componentnumber|neighborhoodconnectivity"
)


def get_kept_columns(network: Network, names: Sequence[str], *, keep_ids: bool, is_private: bool) -> pd.DataFrame:
    """Return the columns `names`, indexed by node id.

    Raises:
        InputError: If a column is unknown, if `is_private` and it is derived from the edges, or if the columns
            identify most nodes without `keep_ids`.
    """
    get_column = _get_public_column if is_private else get_node_column
    columns = pd.DataFrame({name: get_column(network, name) for name in names}, index=network.ids)
    identified_count = count_identified_nodes(columns)
    if not keep_ids and identified_count > MAX_IDENTIFIED_FRACTION * len(columns):
        raise InputError(
            f"keep_columns {list(names)} identify {identified_count:,} of {len(columns):,} nodes, so new ids would not "
            "hide them. Keep fewer or coarser columns, or set keep_ids=True if the nodes may be identified."
        )
    return columns


def _get_public_column(network: Network, name: str) -> pd.Series:
    """Return a stored column without its imputed values, which were predicted from the edges."""
    stored_names = list_attribute_columns(network)
    if name not in stored_names:
        raise InputError(
            f"A private twin can keep only stored node columns, and {name!r} is not among {stored_names[:12]}. "
            "Columns that are computed from the edges, such as 'degree' and 'community', need epsilon=None."
        )
    column = network.nodes[name]
    normalized_name = re.sub(r"[\W_]", "", str(name).lower())
    if pd.api.types.is_numeric_dtype(column) and _NETWORK_MEASURE_PATTERN.fullmatch(normalized_name):
        raise InputError(
            f"The node column {name!r} is named like a measure of the edges, which a private twin cannot keep. "
            "Rename it if it does not depend on the edges, or pass epsilon=None."
        )
    return column.mask(get_imputed_mask(network.nodes, name))
