"""A review's decisions as the `feedback` of a repair."""

import numpy as np
import pandas as pd

from graphedit_core.network.changes import ADD
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.tables import EDGE_ACTIONS, from_columns, get_change_keys, is_covered


def collect_feedback(project: Project, review_name: str, row_count: int | None) -> pd.DataFrame:
    """Return `source`, `target` and `is_edge` for the decided rows among the review's first `row_count`.

    The labels of an earlier round are included for as long as their decisions stand. Rows beyond `row_count` are not:
    the user has not seen them, so their ticks only repeat the model's own scores.
    """
    review = project.reviews[review_name]
    tables = [review.suggestions.iloc[:row_count]]
    if earlier_labels := review.provenance.options.get("feedback"):
        earlier = from_columns(earlier_labels)[ENDPOINT_COLUMNS]
        earlier[DIRECTED_COLUMN] = DIRECTED_COLUMN in review.suggestions
        # A label came from accepting one action on its pair, or from rejecting the other.
        tables += [earlier.assign(action=action) for action in EDGE_ACTIONS]
    rows = pd.concat(tables, ignore_index=True)
    keys = get_change_keys(rows)
    is_accepted = np.array([key in project.accepted[review_name] for key in keys], bool)
    is_rejected = np.array([is_covered(key, project.rejected) for key in keys], bool)
    labels = rows[ENDPOINT_COLUMNS].assign(is_edge=(rows["action"] == ADD) != is_rejected)
    return labels[is_accepted | is_rejected].drop_duplicates(ENDPOINT_COLUMNS).reset_index(drop=True)
