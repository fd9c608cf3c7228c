from concurrent.futures import Future

import networkx as nx
import pytest
import torch
from page_driver import get_text

from graphedit_core.runtime.devices import select_device
from graphedit_core.ui import prewarm, session, warmup


@pytest.fixture
def mac_model_page(open_page_with_graph, monkeypatch):
    preload = Future()
    preload.set_result(True)
    monkeypatch.setattr(warmup, "preload_model", lambda: preload)
    monkeypatch.setattr(prewarm, "_adapt_model", lambda *_: None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setenv("GRAPHEDIT_DEVICE", "")
    return open_page_with_graph("model", nx.karate_club_graph())[0]


def test_chosen_device_becomes_the_default_of_tasks(mac_model_page):
    assert mac_model_page.selectbox(key="device").value == "cpu"
    mac_model_page.selectbox(key="device").set_value("mps").run()
    assert select_device().type == "mps"
    assert "Apple" in get_text(mac_model_page)


def test_visitors_cannot_choose_the_device(mac_model_page, monkeypatch):
    monkeypatch.setattr(session, "is_public", lambda: True)
    mac_model_page.run()
    assert not mac_model_page.exception
    assert "The models in use" in str(list(mac_model_page.main))
    assert "Device" not in [selectbox.label for selectbox in mac_model_page.selectbox]
