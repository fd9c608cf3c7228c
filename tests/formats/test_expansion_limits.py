"""A small file that describes a huge input is refused by name. benchmarks/read_limits.py measures the cost."""

import gzip

import pytest
import read_limits

from graphedit_core import InputError
from graphedit_core.formats import ReadLimits, open_files, sources

OVERSIZED_FILES = {
    "three.zip": lambda: read_limits.build_zip(
        {f"{name}.csv.gz": read_limits.build_repeated_stream(gzip.compress, 4) for name in "abc"}
    ),
    "repeated.ods": lambda: read_limits.build_ods(1_000_000, 2),
    "text.ods": lambda: read_limits.build_ods(5_000, 2, "a" * 30_000),
    "distant.xlsx": lambda: read_limits.build_distant_edge_xlsx(9_999, 999),
    "text.xlsx": lambda: read_limits.build_xlsx(dict.fromkeys(((row, 2) for row in range(4_000)), "a" * 30_000)),
    "keys.json": lambda: read_limits.build_sparse_json(13_000),
    "wide.csv": lambda: read_limits.build_wide_csv(19_000),
    "declared.net": lambda: b"*Vertices 20000000\n",
    "declared.mtx": lambda: read_limits.build_matrix_market(20_000_000),
    "declared.dl": lambda: b"dl n=100000\ndata:\n0 1\n",
    "text.parquet": lambda: read_limits.build_dictionary_parquet(10_000, 10_000),
    "nested.dot": lambda: b"graph " + b"{" * 41 + b"a -- b" + b"}" * 41,
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_oversized_input_is_refused_with_the_name_of_the_limit(name):
    with pytest.raises(InputError, match=r"exceeds the limit of [0-9,]+ .*\(max_\w+\)\.$"):
        open_files([(name, OVERSIZED_FILES[name]())])


def test_max_expansion_scales_the_bounds():
    files = [("a.net", b"*Vertices 30000\n")]
    with pytest.raises(InputError, match="20,000 declared nodes"):
        open_files(files, limits=ReadLimits(max_expansion=1))
    assert len(open_files(files, limits=ReadLimits(max_expansion=2)).network.ids) == 30_000


def test_adjlist_with_a_hub_is_not_limited_by_columns():
    text = " ".join(map(str, range(30_001))) + "\n1 2\n"
    assert len(open_files([("a.adjlist", text.encode())]).network.edges) == 30_001


def test_memory_error_is_not_reported_as_damage(monkeypatch):
    def raise_memory_error(*_):
        raise MemoryError

    monkeypatch.setattr(sources, "decode_text", raise_memory_error)
    with pytest.raises(InputError, match="not enough memory"):
        open_files([("a.csv", b"a,b\n")])
