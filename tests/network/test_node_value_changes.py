import pandas as pd
import pytest

import graphedit_core as ge

LARGE_ID = 2**60 + 1


@pytest.fixture
def network():
    columns = {
        "team": pd.array(["a", None, "b"], "str"),
        "rank": [1, 2, 3],
        "senior": [True, False, True],
        "site": pd.Categorical(["x", "y", "x"]),
    }
    return ge.Network(pd.DataFrame(columns, [0, 1, LARGE_ID]), pd.DataFrame({"source": [0], "target": [1]}))


def build_value_changes(*rows):
    return pd.DataFrame(rows, columns=["node", "column", "value"]).assign(action="set")


def test_set_changes_only_its_cells_and_keeps_dtypes(network):
    changed = network.apply(
        build_value_changes((1, "team", "b"), (0, "rank", 7), (1, "senior", True), (LARGE_ID, "site", "new"))
    )
    assert changed.nodes.to_dict("list") == {
        "team": ["a", "b", "b"],
        "rank": [7, 2, 3],
        "senior": [True] * 3,
        "site": ["x", "y", "new"],
    }
    assert changed.nodes.dtypes.map(str).equals(network.nodes.dtypes.map(str))
    assert changed.edges.equals(network.edges)
    assert network.nodes["rank"].tolist() == [1, 2, 3]


def test_last_row_takes_precedence_and_a_missing_value_clears_the_cell(network):
    ranks = network.apply(build_value_changes((0, "rank", 5), (0, "rank", 6), (1, "rank", None))).nodes["rank"]
    assert ranks.tolist() == [6, pd.NA, 3]


def test_one_table_can_change_values_and_edges(network):
    edges = pd.DataFrame({"source": [1, 0], "target": [LARGE_ID, 1], "action": ["add", "remove"]})
    changed = network.apply(pd.concat([build_value_changes((1, "team", "b")).astype(object), edges.astype(object)]))
    assert changed.nodes.loc[1, "team"] == "b"
    assert changed.edges[["source", "target"]].to_numpy().tolist() == [[1, LARGE_ID]]
    assert pd.api.types.is_integer_dtype(changed.edges["source"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (build_value_changes((9, "team", "a")), "no node 9"),
        (build_value_changes((0, "colour", "a")), "no node column 'colour'"),
        (build_value_changes((0, "rank", "high")), "does not fit"),
        (build_value_changes((0, "rank", 1.5)), "does not fit"),
        (build_value_changes((0, "senior", "no")), "does not fit"),
        (build_value_changes((0, "team", "a")).drop(columns="value"), "no 'value' column"),
    ],
)
def test_invalid_value_changes_raise(network, changes, message):
    with pytest.raises(ge.InputError, match=message):
        network.apply(changes)
