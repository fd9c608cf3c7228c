"""The kinds and the encoding of node columns."""

import numpy as np
import pandas as pd
import pytest

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network
from graphedit_core.network.roles import encode_columns, get_encoded_columns, infer_roles

NODE_COUNT = 60
INDICES = np.arange(NODE_COUNT)
FLOATS = np.random.default_rng(0).normal(size=(12, NODE_COUNT))
BITS = np.random.default_rng(1).integers(2, size=(1433, NODE_COUNT))
WORDS = ["graph", "model", "edge", "node", "noise", "deep", "sparse", "random", "walk", "spectral", "flow"]
SENTENCES = [" ".join(np.random.default_rng(seed).choice(WORDS, 6)) for seed in INDICES]
TAGS = [np.random.default_rng(seed).choice(WORDS, 1 + seed % 3, replace=False).tolist() for seed in INDICES]
PERSONS = [f"{WORDS[index % 11]} {WORDS[index // 11]}son".title() for index in INDICES]


def build_network(columns):
    nodes = pd.DataFrame(columns)
    return Network(nodes, pd.DataFrame({"source": nodes.index[:1], "target": nodes.index[-1:]}))


def encode_nodes(columns, kinds=None):
    network = build_network(columns)
    return encode_columns(network, infer_roles(network, {"nodes": kinds}))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("a", ["x", "y", "z"] * 20, "category"),
        ("a", [True, False, None] * 20, "category"),
        ("a", ["yes", "No"] * 30, "category"),
        ("a", INDICES % 7, "category"),
        ("a", ["01002", "94110", "10115"] * 20, "category"),
        ("a", ["Paris, France", "Lyon, France", "Rome, Italy"] * 20, "category"),
        ("a", ["Москва", "東京", "القاهرة"] * 20, "category"),
        ("dept_id", INDICES % 9 * 37, "category"),
        ("age_group", INDICES % 4 * 10, "category"),
        ("department_name", ["Sales", "Legal"] * 30, "category"),
        ("group_size", INDICES % 7, "number"),
        ("Age", INDICES + 18, "number"),
        ("a", INDICES**2, "number"),
        ("a", FLOATS[0], "number"),
        ("a", [*FLOATS[0, 1:].astype(str), "N/A"], "number"),
        ("a", pd.date_range("2020-01-01", periods=NODE_COUNT), "number"),
        ("a", pd.date_range("2020-01-01", periods=NODE_COUNT).strftime("%d/%m/%Y"), "number"),
        ("a", SENTENCES, "text"),
        ("label", SENTENCES, "text"),
        ("a", TAGS, "text"),
        pytest.param("a", [set(tags) for tags in TAGS], "text", id="sets"),
        ("a", [str(tags) for tags in TAGS], "text"),
        ("a", [[index % 5, 7 + index % 3] for index in range(NODE_COUNT)], "text"),
        ("a", [f"{index}号图神经网络研究" for index in INDICES], "text"),
        *[("a", [separator.join(tags) for tags in TAGS], "text") for separator in (", ", ";", "|")],
        ("a", list(FLOATS.T), "block"),
        ("a", [str(row) for row in FLOATS.T.tolist()], "block"),
        ("pos", list(zip(FLOATS[0], FLOATS[1], strict=True)), "coordinate"),
        ("geometry", [f"POINT ({x} {y})" for x, y in FLOATS[:2].T], "coordinate"),
        ("a", ["same"] * NODE_COUNT, "ignore"),
        ("a", [None] * NODE_COUNT, "ignore"),
        ("a", INDICES[::-1] + 1, "ignore"),
        ("a", [f"c{index}" for index in INDICES], "ignore"),
        ("a", [f"ab-{index}-x-{index % 3}" for index in INDICES], "ignore"),
        ("a", [f"https://example.org/wiki/page/{index}" for index in INDICES], "ignore"),
        ("a", [f"user.{index}@example.org" for index in INDICES], "ignore"),
        ("a", PERSONS, "ignore"),
        ("name", [person.replace(" ", ", ") for person in PERSONS], "ignore"),
        ("first_name", ["Ann", "Bo", "Cy"] * 20, "ignore"),
        ("userId", INDICES**2, "ignore"),
        ("graphedit_class", INDICES % 3, "ignore"),
        ("x", FLOATS[0], "number"),
        (3, INDICES % 3, "category"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_column_kind_is_inferred(name, values, expected):
    network = build_network({name: values})
    roles = infer_roles(network)
    assert roles.nodes == {str(name): expected}
    assert infer_roles(network, roles.to_overrides()) == roles


@pytest.mark.parametrize(
    ("names", "dimension"),
    [
        (["X", "Y"], 2),
        (["x", "y", "z"], 3),
        (["posX", "posY"], 2),
        (["x_coord", "y_coord"], 2),
        (["Easting", "Northing"], 2),
        (["pos_0", "pos_1"], 2),
        (["LAT", "LONG"], 3),
        (["stop_lat", "stop_lng"], 3),
        (["homelat", "homelon"], 3),
    ],
)
def test_coordinates_are_grouped_by_name(names, dimension):
    coordinates = encode_nodes(dict(zip(names, FLOATS, strict=False))).coordinates
    assert {label: points.shape for label, points in coordinates.items()} == {", ".join(names): (NODE_COUNT, dimension)}


@pytest.mark.parametrize(
    "columns",
    [
        {"age_x": FLOATS[0], "age_y": FLOATS[1]},
        {"x_0": FLOATS[0], "y_0": FLOATS[1]},
        {"x": FLOATS[0], "y": INDICES % 3},
        {"home_lat": FLOATS[0], "work_lon": FLOATS[1]},
    ],
)
def test_similar_names_are_not_coordinates(columns):
    assert encode_nodes(columns).coordinates == {}


def test_degrees_map_to_the_unit_sphere():
    points = encode_nodes({"lon": [0, 90, 180, -180, 5], "lat": [90, 0, 0, 0, None]}).coordinates["lat, lon"]
    np.testing.assert_allclose(points, [[0, 0, 1], [0, 1, 0], [-1, 0, 0], [-1, 0, 0], [np.nan] * 3], atol=1e-12)


def test_projected_values_under_geographic_names_stay_planar():
    points = encode_nodes({"lat": [5000, 7000], "lon": [300, 900]}).coordinates["lat, lon"]
    np.testing.assert_array_equal(points, [[5000, 300], [7000, 900]])


def test_category_codes_follow_frequency_then_text():
    columns = {"a": ["z", "z", "z", "c", "c", "b", "b", " ", None, "c"], "graphedit_imputed_a": [False] * 9 + [True]}
    assert encode_nodes(columns).categories["a"].tolist() == [0, 0, 0, 2, 2, 1, 1, -1, -1, -1]


def test_node_dates_are_seconds():
    numbers = encode_nodes({"joined": ["1970-01-02", "1970-01-03", ""]}).numbers["joined"]
    np.testing.assert_array_equal(numbers, [86400, 172800, np.nan])


def test_text_is_tf_idf_without_terms_of_one_node():
    matrix = encode_nodes({"a": ["Red fox!", "red FOX den", "red", "owl", None]}, {"a": "text"}).vectors["a"]
    idf = 1 + np.log([6 / 3, 6 / 4])
    both = idf / np.linalg.norm(idf)
    np.testing.assert_allclose(matrix.toarray(), [both, both, [0, 1], [0, 0], [0, 0]], rtol=1e-6)
    assert matrix.dtype == np.float32


@pytest.mark.parametrize(
    "values",
    [
        ["new york; art", "New York", "new jersey|art;law"],
        ["теория графов", "ТЕОРИЯ игр", "история"],
        ["图神经网络", "神经科学", "历史"],
        ["किताब घर", "किताब", "कातिब"],
    ],
)
def test_only_nodes_with_a_shared_term_are_similar(values):
    matrix = encode_nodes({"a": values}, {"a": "text"}).vectors["a"]
    similarity = (matrix @ matrix.T).toarray()
    assert similarity[0, 1] > 0
    assert similarity[1, 2] == 0


@pytest.mark.parametrize("column_count", [8, 1433])
def test_binary_columns_form_one_idf_weighted_block(column_count):
    (matrix,) = encode_nodes({f"{index}word": BITS[index] for index in range(column_count)}).vectors.values()
    weighted = BITS[:column_count].T * (1 + np.log(61 / (1 + BITS[:column_count].sum(axis=1))))
    norms = np.linalg.norm(weighted, axis=1, keepdims=True)
    np.testing.assert_allclose(matrix.toarray(), weighted / np.maximum(norms, 1e-9), rtol=1e-5)


def test_few_binary_columns_are_categories():
    assert list(encode_nodes(dict(zip(WORDS[4:], BITS, strict=False))).categories) == WORDS[4:]


@pytest.mark.parametrize("names", [[f"x_{index}" for index in range(12)], list(range(12))])
def test_an_embedding_block_is_centered(names):
    (matrix,) = encode_nodes(dict(zip(names, FLOATS + 100, strict=True))).vectors.values()
    centered = FLOATS.T - FLOATS.mean(axis=1)
    np.testing.assert_allclose(matrix.toarray(), centered / np.linalg.norm(centered, axis=1, keepdims=True), atol=1e-6)


def test_overrides_change_kinds():
    columns = {"u": FLOATS[0], "v": FLOATS[1], "lat": FLOATS[2], "lon": FLOATS[3], "class": INDICES % 3}
    encoded = encode_nodes(columns, {"u": "coordinate", "v": "coordinate", "lat": "ignore", "class": "number"})
    assert list(encoded.coordinates) == ["u, v"]
    assert list(encoded.numbers) == ["lon", "class"]


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ({"absent": "number"}, "no node attribute column 'absent'"),
        ({"size": "float"}, "Unknown kind 'float'"),
        ({"bio": "number"}, "'bio' cannot be a number"),
        ({"bio": "coordinate"}, "'bio' cannot be a coordinate"),
        ({"bio": "block"}, "'bio' cannot be in a block"),
        ({"size": "coordinate"}, "2 or 3 node columns, not 1"),
        ({"size": "block"}, "at least 2 node columns"),
        ({"graphedit_imputed_size": "category"}, "reserved"),
        (["size"], "must map column names to kinds"),
    ],
)
def test_invalid_overrides_are_refused(kinds, message):
    with pytest.raises(InputError, match=message):
        encode_nodes({"size": FLOATS[0], "bio": SENTENCES, "graphedit_imputed_size": INDICES < 3}, kinds)


def test_row_order_changes_nothing():
    rng = np.random.default_rng(0)
    node_count = 1500
    nodes = pd.DataFrame(rng.normal(size=(node_count, 4))).assign(
        team=np.arange(node_count) % 5,
        bio=[" ".join(rng.choice(WORDS, 6)) for _ in range(node_count)],
    )
    order = rng.permutation(node_count)
    original = encode_nodes(nodes)
    shuffled = encode_nodes(nodes.iloc[order])
    np.testing.assert_array_equal(shuffled.categories["team"], original.categories["team"][order])
    assert len(original.vectors) == 2
    for label, matrix in original.vectors.items():
        np.testing.assert_array_equal(shuffled.vectors[label].toarray(), matrix.toarray()[order])


def test_a_flag_beside_a_mixed_series_is_a_category():
    series = {f"x_{index}": BITS[index] for index in range(8)}
    encoded = encode_nodes({**series, "x_8": FLOATS[0], "flag": BITS[9]})
    assert list(encoded.categories) == ["flag"]
    assert list(encoded.vectors) == ["x_0 to x_8 (9 columns)"]


@pytest.mark.parametrize(("names", "is_blank"), [(["lat", "lon"], True), (["x", "y"], False)])
def test_the_origin_is_a_placeholder_only_in_degrees(names, is_blank):
    points = np.random.default_rng(0).uniform(1, 50, (20, 2))
    points[3] = 0
    edges = pd.DataFrame({"source": range(19), "target": range(1, 20)})
    (encoded,) = get_encoded_columns(Network(pd.DataFrame(points, columns=names), edges)).coordinates.values()
    assert np.isnan(encoded).any(axis=1).tolist() == [is_blank and index == 3 for index in range(20)]
