import pandas as pd
import pytest

from graphedit_core.formats import open_files


@pytest.fixture(scope="session")
def open_content():
    """Return a function that reads text or bytes under a file name, with an optional node table."""

    def open_as_files(content, name="edges.csv", nodes=None, **options):
        files = [(name, content)]
        if nodes:
            files.append(("people.csv", nodes))
        return open_files([(name, data.encode() if isinstance(data, str) else data) for name, data in files], **options)

    return open_as_files


@pytest.fixture(scope="session")
def get_edge_rows():
    """Return a function that lists the edges of a read result or a network as tuples, with None for nulls."""

    def convert_edges(result):
        edges = getattr(result, "network", result).edges.astype(object)
        return list(edges.where(edges.notna(), None).itertuples(index=False, name=None))

    return convert_edges


@pytest.fixture(scope="session")
def assert_networks_equal():
    def compare_networks(actual, expected):
        assert actual.directed == expected.directed
        assert actual.attributes == expected.attributes
        pd.testing.assert_frame_equal(actual.nodes, expected.nodes, check_exact=True, check_column_type=False)
        pd.testing.assert_frame_equal(actual.edges, expected.edges, check_exact=True, check_column_type=False)

    return compare_networks
