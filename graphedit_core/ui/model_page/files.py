"""The workspace's fitted models: listing, saving, loading and discarding them."""

from typing import Any

import streamlit as st

import graphedit_core as ge
from graphedit_core.network.columns import get_node_column
from graphedit_core.ui import downloads, session, text
from graphedit_core.ui.widgets import conditions, fitting
from graphedit_core.workspace.model_keys import MODEL_KEYS, get_supported_model_keys
from graphedit_core.workspace.revisions import get_network_fingerprint

SUFFIX = ".safetensors"


def show_model_list() -> None:
    workspace = session.current()
    model_files = workspace.get_model_files()
    for data, model_keys in _group_model_keys(model_files).items():
        with st.container(border=True, gap="xsmall"):
            _show_model(data, model_keys)
    if len(model_files) < len(MODEL_KEYS):
        subject = "Every other task" if model_files else "Every task"
        text.show_caption(f"{subject} uses the shipped model, which adapts to your network by itself.")
    for data, model_keys in _group_model_keys(workspace.get_previous_model_files()).items():
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
            text.show_caption(f"The earlier model for {fitting.describe_model_keys(model_keys)} is kept.")
            set_model = session.action(workspace.set_model)
            st.button("Restore", key=f"restore-{model_keys[0]}", on_click=set_model, args=[model_keys, data])


def show_model_uploader() -> None:
    """Show which tasks an uploaded model serves, and which models it would replace, before it is used."""
    workspace = session.current()
    upload_count = st.session_state.get("model-upload-count", 0)
    upload = st.file_uploader(
        "Load a model file",
        type=SUFFIX,
        key=f"model-upload-{upload_count}",
        max_upload_size=workspace.store.limits.upload_megabytes,
    )
    if upload is None:
        return
    data = upload.getvalue()
    try:
        metadata = ge.Model.from_bytes(data).record
        model_keys = get_supported_model_keys(metadata)
        for column in metadata.get("columns", ()):
            get_node_column(workspace.network, column)
    except ge.InputError as error:
        text.show_notice(f"{upload.name} cannot be used. {error}", "error")
        return

    @session.action
    def use_model() -> None:
        workspace.set_model(model_keys, data)
        st.session_state["model-upload-count"] = upload_count + 1  # a new widget key clears the uploader

    replaced = fitting.describe_replaced_models(model_keys)
    text.show_notice(f"{upload.name} is for {fitting.describe_model_keys(model_keys)}. {replaced}")
    st.button("Use this model", type="primary", on_click=use_model)


def _group_model_keys(model_files: dict[str, bytes]) -> dict[bytes, list[str]]:
    keys_by_file: dict[bytes, list[str]] = {}
    for model_key in MODEL_KEYS:
        if model_key in model_files:
            keys_by_file.setdefault(model_files[model_key], []).append(model_key)
    return keys_by_file


def _show_model(data: bytes, model_keys: list[str]) -> None:
    workspace = session.current()
    st.markdown(f"**For {fitting.describe_model_keys(model_keys)}**")
    try:
        model = workspace.get_model(model_keys[0])
        _show_metadata(model.record if model else {})
    except ge.InputError as error:  # a damaged model from a project file must still get its Discard button
        text.show_notice(str(error), "error")
    with st.container(horizontal=True, gap="xsmall"):
        stem = f"{workspace.project.name} {' '.join(model_keys)}"
        downloads.show_download_button("Save the model", lambda: data, stem, SUFFIX, key=model_keys[0])
        set_model = session.action(workspace.set_model)
        st.button("Discard", key=f"discard-{model_keys[0]}", on_click=set_model, args=[model_keys, None])


def _show_metadata(metadata: dict[str, Any]) -> None:
    if metadata.get("conditions") and not fitting.matches_conditions(metadata, conditions.get_valid_conditions()):
        text.show_notice("Not in use: it was fitted for other conditions than those now set.", "warning")
    fingerprint = metadata.get("network_fingerprint")
    is_fitted_here = fingerprint == get_network_fingerprint(session.current().project.original)
    if not is_fitted_here:
        origin = "It was fitted to another network." if fingerprint else "Its file does not say which network it fits."
        text.show_notice(f"{origin} Test it to see how it does on this one.")
    if config := metadata.get("design"):
        options = ", ".join(f"{name} {config.get(name)}" for name in ("sampler", "subsample", "context"))
        text.show_notice(f"{metadata['name']}: {options}.")
    if metadata.get("improved"):
        reduction = 1 - metadata["held_out_loss"]["after"] / metadata["held_out_loss"]["before"]
        amount = f"{reduction:.1%}" if reduction >= 0.001 else "less than 0.1%"
        edges = "this network's held-out edges" if is_fitted_here else "the held-out edges of its own network"
        text.show_notice(f"On {edges}, its loss is {amount} below that of the starting weights.")
    for note in metadata.get("notes", ()):
        text.show_notice(str(note), "warning")
    caption = f"{text.format_count(metadata.get('steps', 0), 'step')} in {metadata.get('seconds', 0):,.0f} s."
    if columns := metadata.get("columns"):
        caption += f" Evidence: {', '.join(map(str, columns))}."
    text.show_caption(caption)
