import warnings
from io import BytesIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

from graphedit_core.network.columns import get_node_column
from graphedit_core.network.network import Network
from graphedit_core.ui.drawing.colours import CATEGORY_COLORS, GREEN, PLAIN
from graphedit_core.ui.drawing.condition_classes import update_communities
from graphedit_core.ui.drawing.coordinates import compute_coordinate_layout
from graphedit_core.ui.drawing.export import to_png
from graphedit_core.ui.drawing.fonts import DEFAULT_FAMILY, find_font_families
from graphedit_core.ui.drawing.labels import shorten_label
from graphedit_core.ui.drawing.overview import overview
from graphedit_core.ui.drawing.scene import before_and_after, scene
from graphedit_core.ui.model_page.charts import plot_precision_recall

REGION = list("abc")


def build_changes(*rows, **columns):
    return pd.DataFrame(rows, columns=["source", "target", "action"]).assign(**columns)


def get_marks(pane):
    return {(pane["ids"][mark["source"]], pane["ids"][mark["target"]], mark["kind"]) for mark in pane["marks"]}


def count_pixels(picture, color):
    pixels = np.array(Image.open(BytesIO(to_png(picture))).convert("RGB"))
    return (pixels == ImageColor.getrgb(color)).all(axis=2).sum()


@pytest.fixture
def ratings():
    rows = [("a", "b", 1, 5), ("b", "a", 9, 2), ("b", "c", -2, 7), ("b", "c", -2, 3), ("c", "c", 1, 1)]
    return Network(None, pd.DataFrame(rows, columns=["source", "target", "weight", "time"]), directed=True)


@pytest.fixture
def cities():
    nodes = pd.DataFrame(
        {"latitude": [-18, -14, -37, None], "longitude": [178, -172, 175, None]},
        index=["Suva", "Apia", "Auckland", "Ship"],
    )
    return Network(nodes, pd.DataFrame({"source": ["Ship", "Ship", "Suva"], "target": ["Suva", "Apia", "Auckland"]}))


def test_each_arc_has_its_total_weight_and_earliest_time(ratings):
    (pane,) = scene(before_and_after(ratings, ratings, REGION))["panes"]
    assert pane["edges"] == [0, 1, 1, 0, 1, 2]
    assert pane["widths"] == [1.5, 4.5, 3.0]
    assert pane["negativeEdges"] == [2]
    assert pane["times"] == [5, 2, 3]


def test_changes_to_one_arc_of_a_pair_are_marked(ratings):
    edited = ratings.apply(build_changes(("b", "a", "remove"), ("c", "b", "add"), directed=True))
    before, after = scene(before_and_after(ratings, edited, REGION))["panes"]
    assert get_marks(before) == {("b", "a", "removed")}
    assert get_marks(after) == {("c", "b", "added")}


def test_a_pair_removal_marks_exactly_the_stored_arcs(ratings):
    proposed = build_changes(("a", "b", "remove"), ("c", "b", "remove"))
    before, _ = scene(before_and_after(ratings, ratings, REGION, proposed=proposed))["panes"]
    assert get_marks(before) == {("a", "b", "remove"), ("b", "a", "remove"), ("b", "c", "remove")}


def test_tooltips_include_accepted_changes_only(ratings):
    proposed = build_changes(("a", "c", "add"), ("b", "c", "remove"), verdict=["accepted", "open"])
    before, after = scene(before_and_after(ratings, ratings, REGION, proposed=proposed))["panes"]
    assert before["tooltips"][2] == "c\n1 neighbour"
    assert after["tooltips"][2] == "c\n2 neighbours"


def test_an_added_arc_has_an_arrowhead_in_the_png(ratings):
    picture = scene(before_and_after(ratings, ratings.apply(build_changes(("a", "c", "add"))), REGION))
    directed_count = count_pixels(picture, GREEN)
    picture["panes"][1]["directed"] = False
    assert directed_count > count_pixels(picture, GREEN) + 30


def test_positions_outside_the_unit_square_are_drawn(ratings):
    degrees = np.array([[-74, 41], [2, 49], [140, 36]])
    pane = scene(before_and_after(ratings, ratings, REGION, positions=degrees)) | {"classColors": []}
    assert count_pixels(pane, CATEGORY_COLORS[0]) > 100


def test_coordinates_give_a_map_across_the_antimeridian(cities):
    suva, apia, auckland, ship = compute_coordinate_layout(cities, np.arange(4))
    assert auckland[0] < suva[0] < apia[0]
    assert apia[1] < suva[1] < auckland[1]
    assert ship == pytest.approx((suva + apia) / 2)
    assert compute_coordinate_layout(cities.with_roles(nodes=None), np.arange(4)) is None


def test_the_overview_has_north_at_the_top(cities):
    assert np.argsort(overview(cities, PLAIN, use_coordinates=True).scene["y"]).tolist() == [1, 3, 0, 2]


def test_the_overview_omits_later_edges(ratings):
    assert overview(ratings, PLAIN, max_time=2).edge_count == 1
    assert overview(ratings, PLAIN, max_time=3).edge_count == 2


def test_edits_move_only_their_own_nodes_between_communities():
    original = Network.from_networkx(nx.ring_of_cliques(6, 5))
    communities = get_node_column(original, "community")
    additions = [(2, target, "add") for target in range(15, 20)]
    edited = original.apply(build_changes(*additions, (2, 3, "remove"), (2, 4, "remove")))
    expected = communities.copy()
    expected[2] = communities[15]
    assert update_communities(edited, original).tolist() == expected.tolist()


def test_png_labels_fall_back_to_a_font_with_the_glyphs():
    name = "\N{HIRAGANA LETTER NO}"  # matplotlib ships it in STIXGeneral, but not in the default font
    network = Network(None, pd.DataFrame({"source": [name], "target": ["b"]}))
    assert find_font_families(["b"]) == [DEFAULT_FAMILY]
    assert len(find_font_families([name])) == 2
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph .* missing")
        to_png(scene(before_and_after(network, network, [name, "b"])))


def test_shortened_labels_keep_both_ends():
    assert shorten_label("Department of Surgery, ward 12", 15) == "Departm…ward 12"


def test_twelve_methods_have_distinct_lines():
    curves = pd.DataFrame({"method": list("abcdefghijkl"), "recall": 0.5, "precision": 0.5, "suggestions": 1})
    assert len({(trace.line.color, trace.line.dash) for trace in plot_precision_recall(curves).data}) == 12
