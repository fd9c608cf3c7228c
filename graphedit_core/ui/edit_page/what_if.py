"""Giving the center node another value, and reviewing its regenerated edges."""

from collections.abc import Hashable
from dataclasses import replace

import pandas as pd
import streamlit as st

import graphedit_core as ge
from graphedit_core.network.changes import ADD, SET
from graphedit_core.network.columns import mask_blank_values
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.ui import session
from graphedit_core.ui.focus import REVIEW_NAME, Focus
from graphedit_core.ui.widgets import columns, nodes, review_jobs
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.tables import get_change_keys

TASK = "what_if"  # also the key of the popover
SAMPLE_COUNT = 3  # each sample adds nodes to the drawing


def show_what_if_menu(focus: Focus, *, busy: bool) -> None:
    network = session.current().network
    if not columns.get_selectable_columns(network):
        return
    help_text = "Style transfer: changes one of this node's values, and regenerates its links to fit."
    with st.popover("What if this node were different?", help=help_text, width="stretch", key=TASK, on_change="rerun"):
        column = columns.show_column_picker("Column")
        values = mask_blank_values(network.nodes[column])
        other_counts = values[~values.isin(values.iloc[network.get_node_indices([focus.center])])].value_counts()
        value = st.selectbox("New value", other_counts.index[other_counts > 0].tolist())
        st.button(
            "Regenerate its links", type="primary", disabled=busy, on_click=_start_what_if, args=[focus, column, value]
        )


@session.action
def _start_what_if(focus: Focus, column: str, value: Hashable) -> None:
    st.session_state[TASK] = False  # closes the popover
    workspace = session.current()
    network = workspace.network
    node = focus.center
    origin = Provenance(
        title=f"What if {nodes.get_label(network, node)} had {column} {value}",
        task=TASK,
        egonet=focus.egonet_arguments,
        options={"node": node, "column": column, "value": value, "samples": SAMPLE_COUNT},
    )

    # Clears an earlier rejection of this value, because its edges must not be applied without it.
    value_change = pd.DataFrame({"action": [SET], "node": [node], "column": [column], "value": [value]}, dtype=object)
    workspace.record_decisions(REVIEW_NAME, dict.fromkeys(get_change_keys(value_change), "open"))
    review_jobs.start_review_job(
        REVIEW_NAME, REVIEW_NAME, origin, title="Regenerating the node's links", postprocess=_list_sampled_changes
    )
    session.update_view(whole=False, tab="Review", colour=str(column))


def _list_sampled_changes(network: Network, review: Review) -> Review:
    node = review.provenance.options["node"]
    column = review.provenance.options["column"]
    suggestions = _merge_samples(review)
    is_value_change = suggestions["action"] == SET
    (current_value,) = mask_blank_values(network.nodes[column]).iloc[network.get_node_indices([node])].tolist()
    current_values = pd.Series([current_value] * len(suggestions), dtype=object).where(is_value_change, None)
    endpoints = suggestions.loc[~is_value_change, ENDPOINT_COLUMNS].to_numpy().ravel().tolist()
    evidence = _describe_changes(network, node, column, suggestions)
    return replace(
        review,
        suggestions=suggestions.assign(evidence=evidence, current=current_values),
        region=list(dict.fromkeys([*ge.egonet(network, **review.provenance.egonet or {}), *endpoints])),
    )


def _merge_samples(review: Review) -> pd.DataFrame:
    """Return the union of the samples with probabilities: the first sample's changes, then the others."""
    probabilities = dict(zip(get_change_keys(review.suggestions), review.suggestions["probability"], strict=True))
    table = pd.concat(review.samples).set_axis([key for sample in review.samples for key in get_change_keys(sample)])
    table = table[~table.index.duplicated()]
    table = table.assign(
        probability=[probabilities.get(key, 0.0) for key in table.index],
        in_first_sample=table.index.isin(get_change_keys(review.samples[0])),
    )
    table = table.sort_values(["in_first_sample", "probability"], ascending=False, kind="stable")
    return table.drop(columns="in_first_sample").reset_index(drop=True)


def _describe_changes(network: Network, node: Hashable, column: str, changes: pd.DataFrame) -> list[str]:
    values = network.nodes[column].astype(object).fillna("no value")

    def describe_change(action: str, source: Hashable, target: Hashable) -> str:
        if action == SET:
            return f"Replaces {values.loc[[node]].iloc[0]}"
        neighbor_value = values.loc[[target if source == node else source]].iloc[0]
        return f"{'Gains' if action == ADD else 'Loses'} a link ({column}: {neighbor_value})"

    return [describe_change(*row) for row in changes[["action", *ENDPOINT_COLUMNS]].itertuples(index=False)]
