from io import BytesIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from scipy.spatial.distance import pdist, squareform

from graphedit_core.network.network import Network
from graphedit_core.ui.drawing.colours import (
    GREEN,
    MISSING_LABEL,
    OTHER_LABEL,
    VERMILION,
    colour_by,
    find_default_color_column,
)
from graphedit_core.ui.drawing.export import to_html, to_png
from graphedit_core.ui.drawing.layout import compute_force_layout, compute_stress_layout
from graphedit_core.ui.drawing.overview import MAX_EDGE_COUNT, overview
from graphedit_core.ui.drawing.scene import before_and_after, scene

MARKUP = '</script><a href="x">$\\frac$'


def build_changes(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "action"])


@pytest.fixture
def square():
    nodes = pd.DataFrame({"name": ["Ana", "Bo", "Cy", MARKUP], "team": ["x", "x", MARKUP, MARKUP]}, index=list("abcd"))
    return Network(nodes, pd.DataFrame({"source": list("abcd"), "target": list("bcda")}), directed=True)


@pytest.fixture
def edited_scene(square):
    edited = square.apply(build_changes(("a", "c", "add"), ("a", "b", "remove")))
    return scene(before_and_after(square, edited, list("abcd"), center="a"), colour_by(square, "team"))


@pytest.mark.parametrize("layout", [compute_stress_layout, compute_force_layout])
def test_layouts_keep_communities_together(layout):
    graph = nx.planted_partition_graph(4, 50, 0.4, 0.01, seed=0)
    distances = squareform(pdist(layout(Network.from_networkx(graph).adjacency))) + np.eye(200)
    assert (distances.argmin(1) // 50 == np.arange(200) // 50).mean() > 0.95


@pytest.mark.parametrize("graph", [nx.empty_graph(1), nx.empty_graph(9), nx.star_graph(40), nx.complete_graph(30)])
@pytest.mark.parametrize("layout", [compute_stress_layout, compute_force_layout])
def test_layouts_separate_structurally_equivalent_nodes(layout, graph):
    positions = layout(Network.from_networkx(graph).adjacency)
    assert positions.min() >= -1e-6
    assert positions.max() <= 1 + 1e-6
    assert pdist(positions).min(initial=1) > 0.005


def test_colors_cover_rare_missing_and_numeric_values():
    nodes = pd.DataFrame({"town": [f"t{row % 11}" for row in range(39)] + [None], "age": [*range(39), None]})
    network = Network(nodes, pd.DataFrame({"source": [0], "target": [1]}))
    towns, ages = (colour_by(network, column).classify(network) for column in ("town", "age"))
    assert len(set(towns)) == 10
    assert {OTHER_LABEL, MISSING_LABEL} <= set(towns)
    assert ages[0] == "0 to 8"
    assert ages[38] == "30 to 38"
    assert ages[39] == MISSING_LABEL
    assert find_default_color_column(network) == "town"


def test_removals_show_before_and_additions_after(edited_scene):
    before, after = edited_scene["panes"]
    assert before["marks"] == [{"kind": "removed", "source": 0, "target": 1}]
    assert after["marks"] == [{"kind": "added", "source": 0, "target": 2}]
    assert edited_scene["linked"]
    assert before["positions"] == after["positions"]


def test_the_after_pane_shows_accepted_changes(square):
    proposed = build_changes(("a", "c", "add"), ("b", "d", "add"), ("c", "d", "remove"))
    proposed["verdict"] = ["accepted", "open", "accepted"]
    before, after = scene(before_and_after(square, square, list("abcd"), proposed=proposed))["panes"]
    assert [mark["kind"] for mark in before["marks"]] == ["remove"]
    assert [mark["kind"] for mark in after["marks"]] == ["add", "suggested", "hidden"]
    assert len(before_and_after(square, square, list("abcd"))) == 1


def test_the_png_shows_both_kinds_of_change_and_a_legend(edited_scene):
    pixels = np.array(Image.open(BytesIO(to_png(edited_scene))).convert("RGB"))
    height, width, _ = pixels.shape
    top = pixels[: int(0.88 * height)]
    legend = pixels[int(0.92 * height) :]

    def contains_color(area, color):
        return (area == ImageColor.getrgb(color)).all(axis=2).any()

    left = top[:, : width // 2]
    right = top[:, width // 2 :]
    assert contains_color(left, VERMILION)
    assert not contains_color(left, GREEN)
    assert not contains_color(right, VERMILION)
    assert contains_color(right, GREEN)
    assert all(
        contains_color(legend, color) for color in (GREEN, VERMILION, *dict(edited_scene["classColors"]).values())
    )


def test_names_cannot_end_a_script_in_the_html(edited_scene):
    page = to_html(edited_scene, MARKUP).decode()
    assert page.count("</script>") == 2
    assert "<a href" not in page


def test_the_overview_caps_edges_and_lists_the_class_of_each_node(square):
    dense = Network.from_networkx(nx.complete_graph(120))
    drawing = overview(dense, colour_by(dense, None))
    assert drawing.node_count == 120
    assert drawing.edge_count == MAX_EDGE_COUNT
    assert len(drawing.scene["edges"]) == 2 * MAX_EDGE_COUNT
    data = overview(square, colour_by(square, "team")).scene
    assert [data["classColors"][index][0] for index in data["classes"]] == square.nodes["team"].tolist()
