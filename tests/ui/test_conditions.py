"""The Synthesize page without a browser: building conditions, and keeping a fitted model."""

import networkx as nx
import pytest
from page_driver import click_button, find_widget, get_html

from graphedit_core.formats import serialize_network
from graphedit_core.network.network import Network
from graphedit_core.training import condition_classifiers


@pytest.fixture
def app(new_app):
    """On a network with no attributes."""
    app = new_app().run()
    app.file_uploader[0].upload(
        "caves.csv", serialize_network(Network.from_networkx(nx.caveman_graph(3, 5)), "csv")
    ).run()
    find_widget(app.button, "Open this network").click().run()
    return app.switch_page("pages/synthesize.py").run()


def test_conditions_that_cannot_run_say_why(app):
    assert "<td>Meet both</td><td>5</td>" in get_html(app)
    find_widget(app.selectbox, "First condition").select("community").run()
    find_widget(app.selectbox, "Value 1").select("2").run()
    assert "exclude each other" in get_html(app)
    assert find_widget(app.button, "Synthesize").disabled

    find_widget(app.selectbox, "Operator 1").select("in").run()
    find_widget(app.multiselect, "Value 1").select("1").run()
    assert "<td>Meet the first</td><td>10</td>" in get_html(app)
    find_widget(app.multiselect, "Value 1").set_value([]).run()
    assert "Give each condition a value" in get_html(app)

    find_widget(app.selectbox, "Operator 1").select(">").run()
    find_widget(app.text_input, "Value 1").input("many").run()
    assert "holds numbers" in get_html(app)


def test_a_fit_serves_its_own_conditions_and_no_other_task(app):
    find_widget(app.number_input, "Seconds to fit").set_value(1).run()
    click_button(app, "Fit first")
    assert "from the fitted model" in get_html(app)
    assert app.session_state["workspace"].get_model_files().keys() == {"synthesize"}

    find_widget(app.selectbox, "Value 2").select("2").run()
    click_button(app, "Synthesize")
    assert "from the shipped model" in get_html(app)


def test_trained_classifier_is_a_setting(app, monkeypatch):
    monkeypatch.setattr(condition_classifiers, "CONFIG", condition_classifiers.ClassifierTrainingConfig(step_count=2))
    find_widget(app.radio, "Classifier").set_value("trained").run()
    click_button(app, "Synthesize")
    assert "both conditions, trained classifier" in get_html(app)
