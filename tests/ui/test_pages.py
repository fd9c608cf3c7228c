"""The pages without a browser: bad input, corrections and empty states."""

from unittest.mock import Mock

import networkx as nx
import pytest
import streamlit as st
from page_driver import click_button, find_widget, get_text

import graphedit_core as ge
from graphedit_core import formats
from graphedit_core.errors import InputError
from graphedit_core.formats.samples import SAMPLES
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.ui.edit_page import panels
from graphedit_core.ui.open_page import library
from graphedit_core.ui.widgets import nodes


@pytest.fixture
def app(new_app):
    return new_app().run()


def upload_text(app, name, text):
    app.file_uploader[0].upload(name, text.encode()).run()


def open_edge_list(app, text):
    upload_text(app, "edges.csv", text)
    find_widget(app.button, "Open this network").click().run()
    app.switch_page("pages/edit.py").run()
    return app.session_state["workspace"]


@pytest.mark.parametrize("page", ["edit", "repair", "query", "values", "synthesize", "model", "download"])
def test_a_page_with_nothing_open_says_what_to_do(app, page):
    assert app.switch_page(f"pages/{page}.py").run().subheader[0].value == "No network is open yet"


def test_a_broken_file_is_named_and_never_replaces_the_open_network(app):
    workspace = open_edge_list(app, "source,target\na,b\n")
    app.switch_page("pages/open.py").run()
    upload_text(app, "nothing.csv", "")
    assert "empty" in get_text(app)
    assert app.session_state["workspace"] is workspace
    assert len(workspace.network.edges) == 1


def test_the_columns_and_the_direction_can_be_corrected(app):
    upload_text(app, "calls.csv", "source,target,via\na,b,x\na,b,y\nb,b,z\n")
    assert "1 parallel edge 1 self-loop" in get_text(app)
    find_widget(app.selectbox, "Target column").select("via").run()
    find_widget(app.toggle, "Edges have a direction").set_value(True).run()
    assert "5 nodes 3 directed edges 2 components" in get_text(app)


def test_the_page_asks_when_a_file_is_ambiguous(app):
    upload_text(app, "odd.csv", "one,two\na,b\nb,c\n")
    assert "could be a header" in get_text(app)
    assert "Open this network" not in [button.label for button in app.button]
    find_widget(app.selectbox, "Your answer").select(0).run()
    assert app.session_state["upload"].project.original.edges["target"].tolist() == ["two", "b", "c"]


def test_pasted_text_opens(app):
    app.text_area[0].set_value("Ana, Bo\nBo, Cy\nCy, Ana")
    find_widget(app.button, "Read this text").click().run()
    assert "3 nodes 3 edges" in get_text(app)


def test_a_complete_egonet_and_an_isolated_node_get_plain_messages(app):
    workspace = open_edge_list(app, "source,target\na,b\nb,c\nc,a\nd,d\n")
    click_button(app, "Find missing edges")
    assert "already" in get_text(app)
    find_widget(app.selectbox, "Centre node").select("d").run()
    click_button(app, "Find false edges")
    assert "d has no neighbours, so there is no egonet to edit" in get_text(app)
    assert not workspace.project.reviews


def test_a_fit_survives_a_page_change_and_is_used_by_the_next_edit(app):
    find_widget(app.button, SAMPLES["social"].title).click().run()
    workspace = app.session_state["workspace"]
    workspace.update_view_state(seconds=2)
    find_widget(app.switch_page("pages/model.py").run().button, "Fit to this network").click().run()
    app.switch_page("pages/edit.py").run()
    click_button(app, "Find false edges")
    click_button(app, "Find missing edges")
    assert workspace.project.reviews["edit"].provenance.model == workspace.get_model("expand").name


def test_the_size_cap_says_how_many_nodes_it_leaves_out(app):
    open_edge_list(app, "source,target\n" + "".join(f"hub,n{leaf}\n" for leaf in range(130)))
    assert "leaves out 31 more" in get_text(app)


def test_a_lossy_format_says_what_it_loses(app):
    find_widget(app.button, SAMPLES["social"].title).click().run()
    app.switch_page("pages/download.py").run()
    assert "holds everything" in get_text(app)
    find_widget(app.selectbox, "Format").select("csv").run()
    assert formats.losses(app.session_state["workspace"].network, "csv")[0] in get_text(app)


def test_the_town_has_values_to_fill_and_to_flag_and_each_search_keeps_its_list(app):
    find_widget(app.button, SAMPLES["social"].title).click().run()
    app.switch_page("pages/values.py").run()
    click_button(app, "Fill 12 missing values")
    click_button(app, "Flag wrong values")
    assert find_widget(app.selectbox, "Open list").value == "values-2"
    click_button(app, "Flag wrong values")  # replaces its own list, not the other
    assert len(app.session_state["workspace"].get_pending_changes("values-2")) >= 3
    app.switch_page("pages/download.py").run()
    assert "12 suggestions ticked on the Values page" in get_text(app)


def test_twin_caption_mentions_guidance_only_if_used(app):
    find_widget(app.button, SAMPLES["karate"].title).click().run()
    workspace = app.session_state["workspace"]
    workspace.update_view_state(**{"synthesis-mode": "twin", "twin-private": False})
    app.switch_page("pages/synthesize.py").run()
    click_button(app, "Make a twin")
    assert "by the shipped model, which was steered" in get_text(app)
    workspace.set_model(["generate"], ge.fit(workspace.network, "generate", backbone="edge", steps=1).to_bytes())
    click_button(app, "Make a twin")
    assert "by the fitted model." in get_text(app)


def test_search_prefers_an_id_then_a_label_then_a_part():
    graph = nx.Graph([("1", "2"), ("2", "3")])
    nx.set_node_attributes(graph, {"1": "2", "2": "Anabel (x)", "3": "Ana"}, "name")
    network = Network.from_networkx(graph)
    assert [nodes.find_node(network, query) for query in ("2", " ana ", "L (X")] == ["2", "3", "2"]
    with pytest.raises(InputError, match="'Bo'"):
        nodes.find_node(network, "Bo")


def test_statistics_agree_with_networkx():
    graph = nx.karate_club_graph()
    statistics = panels.format_statistics(Network.from_networkx(graph), list(graph))
    assert statistics["Triangles"] == "45"
    assert statistics["Maximum degree"] == "17"
    assert statistics["Mean clustering"] == f"{nx.average_clustering(graph):.3f}"
    assert statistics["Density"] == f"{nx.density(graph):.3f}"


def test_visitors_who_open_one_sample_have_separate_caches():
    first, second = (library.load_sample_project("karate").original for _ in range(2))
    key = CacheKey[str]("owner")
    first.get_cached(key, lambda: "first")
    assert second.get_cached(key, lambda: "second") == "second"


def test_an_assumed_encoding_can_be_corrected(app):
    app.file_uploader[0].upload("pl.csv", "source,target\nŁukasz,Ewa\n".encode("cp1250")).run()
    assert "read as Windows-1252" in get_text(app)
    find_widget(app.selectbox, "Encoding").select("cp1250").run()
    assert list(app.session_state["upload"].project.original.ids) == ["Łukasz", "Ewa"]


def test_job_result_survives_interrupted_collection(app, monkeypatch):
    workspace = open_edge_list(app, "source,target\na,b\nb,c\nc,d\n")
    begin_review = workspace.begin_review

    def interrupt(*args, **options):
        monkeypatch.setattr(workspace, "begin_review", begin_review)
        st.rerun()

    monkeypatch.setattr(workspace, "begin_review", interrupt)
    click_button(app, "Find missing edges")
    assert workspace.begin_review is begin_review
    assert len(workspace.get_pending_changes("edit"))


def test_cancelling_a_twin_after_its_fit_keeps_no_model(app, monkeypatch):
    workspace = open_edge_list(app, "source,target\na,b\nb,c\nc,d\n")
    monkeypatch.setattr(ge, "fit", Mock(return_value=ge.Model.load_pretrained()))
    monkeypatch.setattr(ge, "twin", Mock(side_effect=ge.Cancelled))
    workspace.update_view_state(**{"synthesis-mode": "twin", "twin-private": False})
    click_button(app.switch_page("pages/synthesize.py").run(), "Fit first")
    assert ge.twin.called
    assert workspace.get_model("generate") is None
