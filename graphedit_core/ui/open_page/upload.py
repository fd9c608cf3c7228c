"""Reading uploaded files or pasted text, with controls to correct ambiguous or wrongly inferred options."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from graphedit_core import formats
from graphedit_core.errors import InputError
from graphedit_core.formats.options import ENCODING_LABELS
from graphedit_core.network.network import Network
from graphedit_core.network.summary import summarize_network
from graphedit_core.ui import session, text
from graphedit_core.workspace.limits import MEGABYTE
from graphedit_core.workspace.project import PROJECT_SUFFIX, Project, load_project
from graphedit_core.workspace.roles import replace_role_overrides
from graphedit_core.workspace.sources import NetworkSource

_NODE_PREVIEW_ROW_COUNT = 100
_NODE_PREVIEW_COLUMN_COUNT = 50


@dataclass
class Upload:
    """Files, the user's reader options, and the result of reading the files with those options."""

    content_key: tuple[str, ...]
    files: list[tuple[str, bytes]]
    options: dict[str, Any] = field(default_factory=dict)
    project: Project | None = None
    notes: list[str] = field(default_factory=list)
    preview: formats.TablePreview | None = None
    error: InputError | None = None
    assumed_encoding: str | None = None
    network: Network | None = None  # of `project`, with its steps applied
    role_overrides: dict[str, Any] = field(default_factory=dict)
    node_table_columns: list[str] = field(default_factory=list)  # kept after an error, to select another id column
    node_id_column: str | None = None

    def read(self, **corrections: Any) -> None:
        self.options = {name: value for name, value in (self.options | corrections).items() if value is not None}
        self.project = None
        self.network = None
        self.notes = []
        self.error = None
        self.assumed_encoding = None
        limits = session.get_store().limits
        try:
            if sum(len(data) for _, data in self.files) > limits.upload_megabytes * MEGABYTE:
                raise InputError(f"This server takes up to {limits.upload_megabytes:,} MB of files at a time.")
            project = (
                self._read_project_file(limits.unpacked_megabytes) if self.is_project else self._read_network_files()
            )
            limits.check_network_size(project.original)
        except InputError as error:
            self.error = error
            return
        self.project = project
        self.network = project.build_network()
        if self.role_overrides:
            try:
                self.set_roles(self.role_overrides)
            except InputError as error:
                self.role_overrides = {}
                self.notes.append(f"The column roles were inferred again. {error}")

    def set_roles(self, overrides: dict[str, Any]) -> None:
        """Replace the column role overrides. Raises `InputError` if one is invalid."""
        if self.project:
            self.project = replace(self.project, original=replace_role_overrides(self.project.original, overrides))
            self.network = self.project.build_network()
            self.role_overrides = overrides

    @property
    def is_project(self) -> bool:
        return any(name.lower().endswith(PROJECT_SUFFIX) for name, _ in self.files)

    def rename(self, name: str) -> None:
        if self.project and name.strip():
            self.project = replace(self.project, name=name.strip())

    def _read_project_file(self, unpacked_megabytes: int) -> Project:
        if len(self.files) > 1:
            raise InputError("A project file opens on its own. Remove the other files.")
        return load_project(self.files[0][1], unpacked_megabytes=unpacked_megabytes)

    def _read_network_files(self) -> Project:
        self.preview = None
        opened = formats.open_files(
            self.files,
            on_preview=lambda preview: setattr(self, "preview", preview),
            limits=session.get_read_limits(),
            **self.options,
        )
        self.notes = list(opened.notes)
        self.assumed_encoding = opened.assumed_encoding
        self.node_table_columns = opened.node_table_columns
        self.node_id_column = opened.node_id_column
        if opened.unlisted_ids:
            examples = ", ".join(map(str, opened.unlisted_ids[:5]))
            self.notes.append(
                f"Ids missing from the node table, and kept: {len(opened.unlisted_ids):,}, such as {examples}."
            )
        filenames = [name for name, _ in self.files if name != formats.wrap_pasted_text("").name]
        source = NetworkSource(filenames=filenames, options=self.options)
        return Project(name=opened.name.split(".")[0] or "network", original=opened.network, source=source)


def show_upload_controls() -> Upload | None:
    """Show the file uploader and the text area, and return their upload. Files are read once, not on each rerun."""
    files = st.file_uploader(
        "Drop a network file, an edge table with its node table, or a project file",
        accept_multiple_files=True,
        max_upload_size=session.get_store().limits.upload_megabytes,
        help="CSV, TSV, Excel, GraphML, GEXF, GML, Pajek, DOT, GDF, DL, Matrix Market, JSON or Parquet, also zipped.",
    )
    pasted = ""
    if not files:
        with st.expander("Or paste a list of edges", icon=":material/content_paste:"), st.form("paste", border=False):
            pasted = st.text_area("Edges", placeholder="Ana, Bo\nBo, Cy\nCy, Ana", label_visibility="collapsed")
            st.form_submit_button("Read this text")
    content_key = tuple(file.file_id for file in files) or (pasted,)
    if not files and not pasted.strip():
        st.session_state.pop("upload", None)
    elif "upload" not in st.session_state or st.session_state["upload"].content_key != content_key:
        upload = Upload(
            content_key, [(file.name, file.getvalue()) for file in files] or [formats.wrap_pasted_text(pasted)]
        )
        with st.spinner("Reading"):
            upload.read()
        st.session_state["upload"] = upload
    return st.session_state.get("upload")


def show_reader_options(upload: Upload) -> None:
    def bind_option(option: str, value: Any, *, key: str = "", **other_options: Any) -> dict[str, Any]:
        key = key or f"option-{option}"
        st.session_state[key] = value
        return {"key": key, "on_change": lambda: upload.read(**{option: st.session_state[key]}, **other_options)}

    if isinstance(error := upload.error, formats.AmbiguousInput):
        text.show_notice(error.question, "warning")
        binding = bind_option(error.option, None, key="answer")
        st.selectbox("Your answer", error.choices, index=None, format_func=error.choices.__getitem__, **binding)
    elif error:
        text.show_notice(str(error), "error")

    if encoding := upload.options.get("encoding", upload.assumed_encoding):
        st.selectbox(
            "Encoding", ENCODING_LABELS, format_func=ENCODING_LABELS.__getitem__, **bind_option("encoding", encoding)
        )
    if preview := upload.preview:
        with st.container(horizontal=True):
            help_text = "The line that holds the column names, or 0 if there is none."
            st.number_input(
                "Header line", 0, help=help_text, **bind_option("header", preview.header, source=None, target=None)
            )
            source = preview.source
            target = preview.target
            st.selectbox("Source column", preview.columns, index=None, **bind_option("source", source, target=target))
            st.selectbox("Target column", preview.columns, index=None, **bind_option("target", target, source=source))
    if upload.project and not upload.is_project:
        st.toggle("Edges have a direction", **bind_option("directed", upload.project.original.directed))
    if preview:
        st.dataframe(preview.rows, height=min(35 * len(preview.rows) + 38, 250), alt="The first rows of the edge table")
    if upload.node_table_columns:
        binding = bind_option("node_id", upload.options.get("node_id", upload.node_id_column))
        st.selectbox("Id column of the node table", upload.node_table_columns, index=None, **binding)
    if upload.network:
        show_node_table(upload.network)
    if upload.options:
        st.button("Forget my corrections", type="tertiary", on_click=upload.read, kwargs=dict.fromkeys(upload.options))


def show_node_table(network: Network) -> None:
    """Show the first rows and columns of the node table, if it has any columns."""
    nodes = network.nodes
    if nodes.columns.empty:
        return
    text.show_caption(
        f"The node table: {text.format_count(len(nodes), 'row')}, {text.format_count(nodes.shape[1], 'column')}."
    )
    rows = nodes.iloc[:_NODE_PREVIEW_ROW_COUNT, :_NODE_PREVIEW_COLUMN_COUNT]
    # As text, because Arrow rejects a column of mixed types.
    rows = rows.astype(object).map(str, na_action="ignore").rename(index=str, columns=str).rename_axis("id")
    rows = rows.loc[:, ~rows.columns.duplicated()]
    st.dataframe(rows, height=min(35 * len(rows) + 38, 215), placeholder="", alt="The first rows of the node table")


def show_open_controls(upload: Upload, name: str, on_open: Callable[[], None]) -> None:
    st.session_state["name"] = name
    with st.container(horizontal=True, wrap=False):
        st.text_input(
            "Name",
            key="name",
            on_change=lambda: upload.rename(st.session_state["name"]),
            icon=":material/edit:",
            label_visibility="collapsed",
        )
        if st.button("Open this network", type="primary", icon=":material/arrow_forward:"):
            on_open()


def show_network_summary(network: Network) -> None:
    summary = summarize_network(network)
    text.show_counts(
        {
            "node": summary.nodes,
            "directed edge" if summary.directed else "edge": summary.edges,
            "component": summary.components,
            "isolated node": summary.isolated_nodes,
            "parallel edge": summary.parallel_edges,
            "self-loop": summary.self_loops,
        }
    )
