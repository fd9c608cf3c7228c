"""Network files that release aeca2b0 wrote are read without loss, through their schema. See create_fixtures.py."""

from pathlib import Path

import pandas as pd
import pytest

import graphedit_core as ge

FILE_DIRECTORY = Path(__file__).parent / "files"
SUFFIXES = ["zip", "xlsx", "graphml", "gexf", "gml", "json"]


def build_typed_network():
    """Return a network that only the schema restores: integer ids, categories, dates, lists and missing values."""
    nodes = pd.DataFrame(
        {
            "rank": pd.Categorical(["low", "high", None, "low"], categories=["low", "high"], ordered=True),
            "joined": pd.to_datetime(["2020-01-31", "2021-06-01", None, "2019-12-24"]),
            "visit count": pd.array([2**60 + 1, None, 0, 7], dtype="Int64"),
            "tags": [["a", "b"], [], ["c"], ["d"]],
            "note": pd.array(["007", "", "Zoë\x1b", None], dtype="str"),
        },
        index=[10, 20, 30, 40],
    )
    edges = pd.DataFrame(
        {
            "source": [10, 10, 20, 30],
            "target": [20, 20, 10, 30],
            "weight": [0.5, 1.5, float("nan"), 4.0],
            "confirmed": [True, False, True, False],
        }
    )
    return ge.Network(nodes, edges, directed=True, attributes={"title": "Typed", "years": [2019, 2021]})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_network_file_is_read_without_loss(suffix):
    expected = build_typed_network()
    actual = ge.read(FILE_DIRECTORY / "networks" / f"typed.{suffix}")
    pd.testing.assert_frame_equal(actual.nodes, expected.nodes)
    pd.testing.assert_frame_equal(actual.edges, expected.edges)
    assert actual.directed
    assert actual.attributes == expected.attributes
