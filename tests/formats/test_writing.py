import csv
import io
import os
import zipfile

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.formats import losses, make_safe_filename, open_files, serialize_network, serialize_table_to_csv

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "'=1"]
SAFE_VALUES = ["@ana", "-3", "-1.5e3", "-", "a=b", "'tis"]


def build_star_network(values, **options):
    return ge.Network(None, pd.DataFrame({"source": values, "target": "hub"}), **options)


def test_csv_escapes_formulas_and_preserves_safe_values():
    table = pd.DataFrame({"=name": FORMULAS + SAFE_VALUES, "change": -1})
    cells = list(csv.reader(io.StringIO(serialize_table_to_csv(table).decode())))
    assert [row[0] for row in cells] == ["'=name", *(f"'{text}" for text in FORMULAS), *SAFE_VALUES]
    assert cells[1][1] == "-1"


def test_workbook_has_no_formulas_or_links():
    workbook = zipfile.ZipFile(
        io.BytesIO(serialize_network(build_star_network([*FORMULAS, "{=A1}", "http://a.example"]), "xlsx"))
    )
    sheets = b"".join(workbook.read(name) for name in workbook.namelist() if "worksheets" in name)
    assert b't="s"' in sheets
    assert b"<f" not in sheets
    assert b"hyperlink" not in sheets


@pytest.mark.parametrize("name", ["a.csv", "a.CSV.gz", "a.parquet"])
@pytest.mark.parametrize("direction", [None, True, [True, False]])
def test_edge_lists_preserve_ids_values_and_direction(name, direction, tmp_path, assert_networks_equal):
    edges = pd.DataFrame({"source": ["007", "=é"], "target": ["NA", "a,b"], "weight": [1.0, 2.0], "n": [1, 2]})
    network = ge.Network(
        None, edges.assign(directed=direction) if isinstance(direction, list) else edges, bool(direction)
    )
    assert losses(network, name) == []
    ge.write(network, tmp_path / name)
    assert_networks_equal(ge.read(tmp_path / name), network)


def test_losses_describe_unsupported_data():
    edges = pd.DataFrame({"source": ["a"], "target": ["b"], "zip code": ["12"], "ok": [True]})
    network = ge.Network(pd.DataFrame({"age": [1]}, index=["alone"]), edges)
    assert all(losses(network, suffix) == [] for suffix in ("graphml", "gexf", "json", "xlsx", "zip"))
    for suffix, fragments in {
        "csv": ["'age'", "1 node without an edge", "'zip code'"],
        "parquet": ["'age'", "1 node without an edge"],
        "gml": ["label", "'zip code' as 'zip_code'", "true and false"],
    }.items():
        for fragment, message in zip(fragments, losses(network, suffix), strict=True):
            assert fragment in message


def test_string_over_excel_cell_limit_raises_input_error():
    network = build_star_network(["x" * 40_000])
    assert "32,767" in losses(network, "xlsx")[0]
    with pytest.raises(ge.InputError, match="32,767"):
        serialize_network(network, "xlsx")
    assert open_files([("a.zip", serialize_network(network, "zip"))]).network.ids[0] == "x" * 40_000


def test_failed_write_preserves_existing_file_and_removes_temporary_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(ge.InputError, match="already exists"):
        ge.write(build_star_network(["a"]), path, overwrite=False)
    with pytest.raises(ge.InputError, match="suffix"):
        ge.write(build_star_network(["a"]), tmp_path / "a.png")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(ge.InputError, match="No space"):
        ge.write(build_star_network(["a"]), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("../../x", "x.csv"),
        ('a"\r\nb', "a_b.csv"),
        ("", "network.csv"),
        ("CON", "_CON.csv"),
        ("森" * 99, "森" * 40 + ".csv"),
    ],
)
def test_file_names_are_safe(stem, name):
    assert make_safe_filename(stem, "csv") == name


def test_write_accepts_networkx_graph(tmp_path):
    graph = nx.DiGraph([("a", "b", {"weight": 2.5})], name="Rivers")
    graph.add_node("isolated", age=3)
    ge.write(graph, tmp_path / "a.graphml")
    assert nx.utils.graphs_equal(ge.read(tmp_path / "a.graphml").to_networkx(), graph)
    assert "'age'" in losses(graph, "csv")[0]


def test_write_accepts_edge_dataframe(tmp_path):
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [1.5, 2.0]})
    ge.write(edges, tmp_path / "a.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), edges)


def test_write_accepts_pyg_data(tmp_path):
    import torch
    from torch_geometric.data import Data

    data = Data(edge_index=torch.tensor([[0, 1], [1, 2]]), x=torch.tensor([[0.5], [1.5], [2.5]]))
    ge.write(data, tmp_path / "a.json")
    actual = ge.read(tmp_path / "a.json").to_pyg()
    assert torch.equal(actual.edge_index, data.edge_index)
    assert torch.equal(actual.x, data.x)


def test_write_rejects_other_types_before_creating_a_file(tmp_path):
    with pytest.raises(ge.InputError, match="not list"):
        ge.write([("a", "b")], tmp_path / "a.csv")
    assert list(tmp_path.iterdir()) == []
