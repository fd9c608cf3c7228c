"""The reasons for the suggestions of a repair."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.network.changes import ADD, REMOVE
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback
from graphedit_core.runtime.devices import DeviceLike
from graphedit_core.tasks.queries import MAX_EXPLAINED_PAIRS, answer_pairs

_RATE_PARAMETERS = {ADD: "missing_rate", REMOVE: "false_rate"}


def explain_changes(
    network: Network,
    changes: pd.DataFrame,
    repair_options: Mapping[str, Any],
    *,
    cold_start: bool = False,
    model: Model | None = None,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Return the `reason`, `explanation` and facts of the first `MAX_EXPLAINED_PAIRS` rows, with their index.

    Args:
        repair_options: The arguments of the repair that suggested `changes`. Its rates and `noise` are used.
        cold_start: Whether `changes` are the recommendations for nodes without edges.
    """
    changes = changes.head(MAX_EXPLAINED_PAIRS)
    noise = repair_options.get("noise", "random")
    tables = []
    for action, rows in changes.groupby("action"):
        rate = repair_options.get(_RATE_PARAMETERS[action], repair_options.get("rate", "auto"))
        table = answer_pairs(
            network, rows, rate, noise, model, device, progress, explain=True, cold_start=cold_start, allows_shift=True
        )
        tables.append(table.loc[:, "reason":].set_axis(rows.index))
    return pd.concat(tables).loc[changes.index] if tables else pd.DataFrame(columns=["reason", "explanation"])
