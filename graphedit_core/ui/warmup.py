"""Importing torch, loading the weights and running each kernel once in the background, before the first edit."""

import logging
import threading
from concurrent.futures import Future, wait

import streamlit as st

from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.device_setting import get_device_setting

_PRELOAD_DELAY_SECONDS = 0.7  # lets the browser fetch its scripts before the import of torch holds the GIL
_has_warmed_up = threading.Event()  # on any device


def preload_model() -> Future[bool]:
    """Warm up the selected device, once for each device. The future's result is whether that succeeded."""
    return _start_warmup(get_device_setting())


def wait_for_model(preload: Future[bool], progress: ProgressCallback) -> None:
    """Block a job until `preload` is done. The job can be cancelled meanwhile."""
    while not wait([preload], 0.2).done:
        report_progress(progress, 0, "Loading the model, which happens once")


def is_torch_imported() -> bool:
    """Return whether a page can import `runtime.devices` without waiting."""
    return preload_model().done() or _has_warmed_up.is_set()


def describe_device() -> str:
    """Return "" while torch is imported, because no rerun would replace a loading message."""
    if not is_torch_imported():
        return ""
    is_loaded = preload_model()
    if is_loaded.done() and not is_loaded.result():
        return "The model did not load."
    from graphedit_core.runtime import devices

    return f"Device: {devices.describe_device(devices.select_device())}."


@st.cache_resource(show_spinner=False)
def _start_warmup(device: str | None) -> Future[bool]:
    is_loaded: Future[bool] = Future()

    def load_model() -> None:
        try:
            _run_small_edits(device)
            _has_warmed_up.set()
            is_loaded.set_result(True)
        except Exception:
            logging.getLogger(__name__).exception("The model did not load")
            is_loaded.set_result(False)

    timer = threading.Timer(_PRELOAD_DELAY_SECONDS, load_model)
    timer.daemon = False  # a daemon thread that is inside torch when Python exits aborts the process
    timer.start()
    return is_loaded


def _run_small_edits(device: str | None) -> None:
    import networkx as nx

    import graphedit_core as ge

    network = ge.Network.from_networkx(nx.karate_club_graph())
    for edit in (ge.expand, ge.denoise):
        # A given rate skips the estimation, which would delay the first job.
        edit(network, ge.egonet(network, 0), rate=0.1, samples=2, device=device)
