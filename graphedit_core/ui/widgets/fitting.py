"""What the pages that fit a model share: saving it, the loss chart, and the warning about replaced models."""

from __future__ import annotations

from typing import Any

import pandas as pd
import streamlit as st

import graphedit_core as ge
from graphedit_core.network.conditions import Condition
from graphedit_core.ui import session
from graphedit_core.workspace.jobs import Job
from graphedit_core.workspace.model_keys import MODEL_KEYS
from graphedit_core.workspace.revisions import get_network_fingerprint
from graphedit_core.workspace.tables import to_json
from graphedit_core.workspace.workspace import Workspace


def save_fitted_model(workspace: Workspace, model_keys: list[str], model: ge.Model) -> None:
    """Store `model` with the fingerprint of the workspace's network. It may be called from a job."""
    fingerprint = get_network_fingerprint(workspace.project.original)
    workspace.set_model(model_keys, model.with_metadata(network_fingerprint=fingerprint).to_bytes())


def matches_conditions(metadata: dict[str, Any], conditions: list[Condition] | None) -> bool:
    """Return whether the synthesis model with this record was fitted for `conditions`."""
    return to_json(metadata.get("conditions")) == to_json([condition.key for condition in conditions or ()])


def describe_model_keys(model_keys: list[str]) -> str:
    return " and ".join(MODEL_KEYS[model_key] for model_key in model_keys)


def describe_replaced_models(model_keys: list[str]) -> str:
    """Return a sentence on the fitted models that a new one for `model_keys` would replace, or ""."""
    model_files = session.current().get_model_files()
    replaced_keys = [model_key for model_key in model_keys if model_key in model_files]
    return f"This replaces the model now used for {describe_model_keys(replaced_keys)}." if replaced_keys else ""


def show_loss_chart(job: Job) -> None:
    if losses := list(job.losses):
        fraction, loss = pd.DataFrame(losses).T.to_numpy()
        table = pd.DataFrame({"Per cent done": 100 * fraction, "Loss, smoothed": pd.Series(loss).ewm(span=20).mean()})
        st.line_chart(table[:: len(table) // 300 + 1], x="Per cent done", height=200, alt="The training loss so far")
