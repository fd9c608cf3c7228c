"""Download buttons. A file is built in the script run that its click starts, and so from the saved state.

`st.download_button` is not used: its bytes are those of an earlier run, and Streamlit deletes a deferred file after two
script runs in any tab. The file travels over the session's WebSocket instead (see `assets/download.js`).
"""

import logging
import secrets
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from graphedit_core import formats
from graphedit_core.errors import GraphEditError
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.ui import session, text
from graphedit_core.ui.drawing.assets import read_assets

CHUNK_BYTES = 16 * 2**20  # well below Streamlit's `server.maxMessageSize`
_REQUEST_KEY = "download-request"
_COMPONENT_KEY = "download-transfer"
_LOSSES_KEY = CacheKey[list[str]]("format losses", max_entries=len(formats.OUTPUT_FORMATS))


@dataclass
class Transfer:
    """A file that the browser has not yet received in full."""

    filename: str
    data: bytes
    offset: int = 0  # the number of bytes that the browser has acknowledged
    transfer_id: str = field(default_factory=lambda: secrets.token_hex(8))


def show_download_button(
    label: str,
    build_file: Callable[[], bytes],
    stem: str,
    suffix: str,
    *,
    primary: bool = False,
    disabled: bool = False,
    key: str | None = None,
) -> None:
    """Show a button that saves the result of `build_file`. `key` is needed if the page repeats `label`."""
    key = f"download-{key or label}"
    # The request outlives a script run that the next click interrupts, which the button's own value does not.
    is_clicked = st.button(
        label,
        icon=":material/download:",
        type="primary" if primary else "secondary",
        disabled=disabled,
        key=key,
        on_click=lambda: st.session_state.update({_REQUEST_KEY: key}),
    )
    if disabled or not (is_clicked or st.session_state.get(_REQUEST_KEY) == key):
        return
    with _isolate_errors(), st.spinner("Preparing the file"):
        transfer = Transfer(formats.make_safe_filename(stem, suffix), build_file())
        _get_transfers().append(transfer)
        st.session_state.pop(_REQUEST_KEY, None)


def show_network_download(
    network: Network, stem: str, *, label: str = "Download the network", disabled: bool = False
) -> None:
    """Show the format selector, what the selected format would lose, and the download button."""
    suffix = st.selectbox(
        "Format",
        formats.OUTPUT_FORMATS,
        format_func=lambda suffix: formats.OUTPUT_FORMATS[suffix].label,
        label_visibility="collapsed",
        **session.remembered("format", next(iter(formats.OUTPUT_FORMATS))),
    )
    with _isolate_errors():
        if losses := network.get_cached(_LOSSES_KEY, lambda: formats.losses(network, suffix), suffix):
            text.show_notice(" ".join(losses), "warning")
        else:
            text.show_caption("This format holds everything in the network.")
    serialize = partial(formats.serialize_network, network, suffix)
    show_download_button(label, serialize, stem, suffix, primary=True, disabled=disabled)


def send_pending_files() -> None:
    """Send the next chunk of the oldest transfer. Call it once in each script run, after the page."""
    st.session_state.pop(_REQUEST_KEY, None)  # a request whose button is gone must not run later
    transfers = _get_transfers()
    if not transfers:
        return
    transfer = transfers[0]
    end = min(transfer.offset + CHUNK_BYTES, len(transfer.data))

    def acknowledge_chunk() -> None:
        if st.session_state[_COMPONENT_KEY]["received"] != {"id": transfer.transfer_id, "end": end}:
            return
        transfer.offset = end
        if end == len(transfer.data):
            transfers[:] = [other for other in transfers if other is not transfer]

    chunk = {
        "id": transfer.transfer_id,
        "filename": transfer.filename,
        "offset": transfer.offset,
        "end": end,
        "size": len(transfer.data),
        "base64": b64encode(transfer.data[transfer.offset : end]).decode(),
    }
    mount = st.components.v2.component("graphedit_download", js=read_assets("download.js"))
    mount(data=chunk, key=_COMPONENT_KEY, on_received_change=acknowledge_chunk)


def _get_transfers() -> list[Transfer]:
    return st.session_state.setdefault("download-transfers", [])


@contextmanager
def _isolate_errors() -> Iterator[None]:
    """Show an error in place, so that the rest of the page is still rendered."""
    try:
        yield
    except GraphEditError as error:
        text.show_notice(f"This file cannot be made. {error}", "error")
    except Exception:
        logging.getLogger(__name__).exception("A download failed")
        text.show_notice("This file could not be made. The server's log says why.", "error")
