"""Selecting a categorical node column."""

from typing import Any

import streamlit as st

from graphedit_core.network.columns import get_category_columns
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import is_marker
from graphedit_core.ui import session
from graphedit_core.ui.drawing.colours import get_default_color_column


def get_selectable_columns(network: Network) -> list[str]:
    """Return the categorical node columns other than the markers of imputed values."""
    return [column for column in get_category_columns(network) if not is_marker(column)]


def show_column_picker(label: str, **widget_options: Any) -> str:
    """Return the selected column. The open network must have at least one selectable column."""
    network = session.current().network
    columns = get_selectable_columns(network)
    binding = session.remembered("values-column", get_default_color_column(network))
    if st.session_state[binding["key"]] not in columns:
        st.session_state[binding["key"]] = columns[0]
    return st.selectbox(label, columns, **binding, **widget_options)
