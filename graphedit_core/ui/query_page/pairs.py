"""Scoring pairs that the user uploads or pastes."""

from functools import partial

import pandas as pd
import streamlit as st

import graphedit_core as ge
from graphedit_core import formats
from graphedit_core.formats.files import InMemoryFile
from graphedit_core.formats.pair_files import read_pair_file
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.progress import ProgressCallback
from graphedit_core.ui import downloads, jobs, session, text
from graphedit_core.ui.staleness import Staleness
from graphedit_core.ui.widgets import review_jobs
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.model_keys import SCORE_TASK, get_task_model_keys
from graphedit_core.workspace.revisions import MODEL_INPUT, NETWORK_INPUT

JOB_NAME = "pairs"  # also the name of the stored result
MAX_PAIR_COUNT = 1_000_000
MAX_EXPLAINED_PAIR_COUNT = 2000
MAX_SHOWN_ROW_COUNT = 10_000
_MODEL_KEYS = get_task_model_keys(SCORE_TASK, {})


def show_pair_inputs(*, busy: bool) -> None:
    with st.form("pairs", border=False):
        st.text_area("Paste pairs, one in each line", placeholder="source,target", height=150, key="pairs-text")
        st.file_uploader(
            "Or drop a table of pairs",
            max_upload_size=session.get_store().limits.upload_megabytes,
            help="CSV, Excel or Parquet. A file takes precedence over pasted text.",
            key="pairs-file",
        )
        st.form_submit_button("Score these pairs", type="primary", disabled=busy, on_click=_submit_pairs)
    text.show_caption(
        "Each pair gets the probability that the true network has that edge, whether it is observed or not. "
        f"The error rates are estimated. Up to {MAX_EXPLAINED_PAIR_COUNT:,} pairs also get a reason."
    )


def show_scores() -> None:
    workspace = session.current()
    result = workspace.results.load_result(JOB_NAME, workspace.project)
    if result is None:
        text.show_caption("The probabilities appear here, in the order of your pairs.")
        return
    table, notes = result.value
    current = {
        NETWORK_INPUT: workspace.project.network_revision,
        MODEL_INPUT: workspace.get_model_revision(_MODEL_KEYS),
    }
    staleness = Staleness(JOB_NAME, result.revisions, current)
    staleness.show_notice("Score the pairs again.")
    for note in notes:
        text.show_notice(note)
    columns = [*ENDPOINT_COLUMNS, "source_label", "target_label", "observed", "probability", "explanation"]
    shown = table.filter(columns).head(MAX_SHOWN_ROW_COUNT).astype(dict.fromkeys(ENDPOINT_COLUMNS, "str"))
    probability_column = st.column_config.ProgressColumn(min_value=0, max_value=1, format="percent")
    st.dataframe(shown, hide_index=True, column_config={"probability": probability_column}, alt="The scored pairs")
    if len(shown) < len(table):
        text.show_caption(f"These are the first {len(shown):,} of {len(table):,} pairs. The download has all.")
    serialize = partial(formats.serialize_table_to_csv, table)
    stem = f"{workspace.project.name} pairs"
    downloads.show_download_button("Download the table", serialize, stem, ".csv", disabled=staleness.is_disabled)


@session.action
def _submit_pairs() -> None:
    upload = st.session_state["pairs-file"]
    pasted_text = st.session_state["pairs-text"]
    if upload is None and not pasted_text.strip():
        raise ge.InputError("Paste some pairs, or drop a file.")
    file = formats.wrap_pasted_text(pasted_text) if upload is None else InMemoryFile(upload.name, upload.getvalue())
    pair_file = read_pair_file(file, session.current().network, limits=session.get_read_limits())
    if not 0 < len(pair_file.pairs) <= MAX_PAIR_COUNT:
        raise ge.InputError(f"Give from 1 to {MAX_PAIR_COUNT:,} pairs, not {len(pair_file.pairs):,}.")
    _start_scoring(pair_file.pairs, pair_file.notes)


def _start_scoring(pairs: pd.DataFrame, notes: list[str]) -> None:
    workspace = session.current()
    source = workspace.get_snapshot()

    def run_scoring(progress: ProgressCallback) -> None:
        revisions = {MODEL_INPUT: workspace.get_model_revision(_MODEL_KEYS)}
        model, model_notes = review_jobs.select_model(workspace, Provenance(title="", task=SCORE_TASK))
        run_query = ge.explain_pairs if len(pairs) <= MAX_EXPLAINED_PAIR_COUNT else ge.score_pairs
        table = _add_labels(source.network, run_query(source.network, pairs, model=model, progress=progress))
        workspace.results.save_result(JOB_NAME, (table, [*notes, *model_notes]), source, revisions)

    restart = partial(_start_scoring, pairs, notes)
    jobs.start(
        JOB_NAME, run_scoring, title="Scoring the pairs", restart=restart, queue_name=jobs.select_queue(source.network)
    )


def _add_labels(network: Network, table: pd.DataFrame) -> pd.DataFrame:
    """Append the display names of the endpoints, if any differs from its id."""
    labels = {
        f"{name}_label": network.display_names.array[network.get_node_indices(table[name])] for name in ENDPOINT_COLUMNS
    }
    has_labels = any((table[name].astype("str") != labels[f"{name}_label"]).any() for name in ENDPOINT_COLUMNS)
    return table.assign(**labels) if has_labels else table
