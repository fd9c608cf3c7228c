"""CPU time and peak memory of small files that describe very large inputs, each read under a 2 GB address-space cap.

python benchmarks/read_limits.py [NAME ...]

Linux only. The exit status is 1 if a case crashes, runs out of memory or exceeds 10 CPU seconds.
"""

import argparse
import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

MAX_CPU_SECONDS = 10
EDGE_LIST = b"source,target\n" + b"".join(b"%d,%d\n" % (index, index * 7 % 1000) for index in range(1000))
READER_SCRIPT = """
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from graphedit_core import InputError
from graphedit_core.formats import open_paths
try:
    network = open_paths(sys.argv[1]).network
    outcome = f"Read: {len(network.ids):,} nodes, {len(network.edges):,} edges"
except InputError as error:
    outcome = str(error).partition(": ")[2].replace("The input exceeds the limit of", "Refused:")
peak_kilobytes = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
print(json.dumps([outcome, time.process_time(), peak_kilobytes * 1024]))
"""


def build_zip(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def build_repeated_stream(compress: Callable[[bytes], bytes], megabytes: int) -> bytes:
    """Concatenate compressed streams of 1 MB each, which all three formats allow."""
    return compress(b"a,b\n" * 250_000) * megabytes


def build_ods(row_count: int, column_count: int, text: str = "a") -> bytes:
    cell = f'<table:table-cell table:number-columns-repeated="{column_count}" office:value-type="string">'
    row = f'<table:table-row table:number-rows-repeated="{row_count}">{cell}<text:p>{text}</text:p></table:table-cell>'
    table = f'<table:table table:name="a">{row}</table:table-row></table:table>'
    members = {
        "mimetype": b"application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": b"<manifest:manifest/>",
        "content.xml": f"<office:spreadsheet>{table}</office:spreadsheet>".encode(),
    }
    return build_zip(members)


def build_xlsx(cells: dict[tuple[int, int], str]) -> bytes:
    """Return a sheet with one edge, followed by `cells`."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["source", "target"])
        sheet.write_row(1, 0, ["a", "b"])
        for position, text in cells.items():
            sheet.write(*position, text)
    return buffer.getvalue()


def build_distant_edge_xlsx(row_index: int, column_index: int) -> bytes:
    return build_xlsx({(row_index, 0): "b", (row_index, 1): "c", (row_index, column_index): "x"})


def build_sparse_json(key_count: int) -> bytes:
    return json.dumps({"nodes": [{"id": index, f"k{index}": 1} for index in range(key_count)], "links": []}).encode()


def build_wide_csv(column_count: int, value: str = "1") -> bytes:
    header = ",".join(["source", "target", *(f"c{index}" for index in range(column_count - 2))])
    values = f",{value}" * (column_count - 2)
    return f"{header}\na,b{values}\nb,c{values}\n".encode()


def build_dictionary_parquet(row_count: int, text_length: int) -> bytes:
    column = pa.DictionaryArray.from_arrays(np.zeros(row_count, np.int32), ["a" * text_length])
    buffer = io.BytesIO()
    pq.write_table(pa.table({"source": column, "target": column}), buffer, compression="zstd", store_schema=False)
    return buffer.getvalue()


def build_matrix_market(node_count: int) -> bytes:
    return b"%%%%MatrixMarket matrix coordinate pattern general\n%d %d 1\n1 2\n" % (node_count, node_count)


def build_dot(edge_count: int) -> bytes:
    return b"digraph {\n" + b"".join(b"%d -> %d;\n" % (index, index + 1) for index in range(edge_count)) + b"}"


# Each input over a limit is followed by one just under it.
CASES: dict[str, tuple[str, Callable[[], bytes]]] = {
    "plain.csv.gz": ("1,000 edges in gzip", lambda: gzip.compress(EDGE_LIST)),
    "plain.csv.bz2": ("1,000 edges in bzip2", lambda: bz2.compress(EDGE_LIST)),
    "plain.csv.xz": ("1,000 edges in xz", lambda: lzma.compress(EDGE_LIST)),
    "bomb.csv.gz": ("3 GB in gzip", lambda: build_repeated_stream(gzip.compress, 3000)),
    "bomb.csv.bz2": ("3 GB in bzip2", lambda: build_repeated_stream(bz2.compress, 3000)),
    "bomb.csv.xz": ("3 GB in xz", lambda: build_repeated_stream(lzma.compress, 3000)),
    "three.zip": (
        "Zip of three gzip files of 1.5 GB",
        lambda: build_zip({f"{name}.csv.gz": build_repeated_stream(gzip.compress, 1500) for name in "abc"}),
    ),
    "under.csv.gz": ("10 MB in gzip", lambda: build_repeated_stream(gzip.compress, 10)),
    "repeated.ods": ("ODS, 1M x 90 repeated cells", lambda: build_ods(1_000_000, 90)),
    "text.ods": ("ODS, 30 KB of text in 1M cells", lambda: build_ods(500_000, 2, "a" * 30_000)),
    "under.ods": ("ODS, 500,000 x 2 repeated cells", lambda: build_ods(500_000, 2)),
    "distant.xlsx": ("XLSX, a cell at row 1M, column 49", lambda: build_distant_edge_xlsx(999_999, 48)),
    "under.xlsx": ("XLSX, a cell at row 1M, column 5", lambda: build_distant_edge_xlsx(999_999, 4)),
    "text.xlsx": (
        "XLSX, 30 KB of text in 100,000 cells",
        lambda: build_xlsx(dict.fromkeys(((index // 2 + 2, index % 2) for index in range(100_000)), "a" * 30_000)),
    ),
    "keys.json": ("JSON, 13,000 distinct keys", lambda: build_sparse_json(13_000)),
    "under.json": ("JSON, 1,999 distinct keys", lambda: build_sparse_json(1_999)),
    "wide.csv": ("CSV, 3 rows of 19,000 columns", lambda: build_wide_csv(19_000)),
    "under.csv": ("CSV, 3 rows of 2,000 columns", lambda: build_wide_csv(2_000, "0.50")),
    "declared.net": ("Pajek, 20M declared nodes", lambda: b"*Vertices 20000000\n*Edges\n1 2\n"),
    "under.net": ("Pajek, 2M declared nodes", lambda: b"*Vertices 2000000\n*Edges\n1 2\n"),
    "declared.mtx": ("Matrix Market, 20M declared nodes", lambda: build_matrix_market(20_000_000)),
    "under.mtx": ("Matrix Market, 2M declared nodes", lambda: build_matrix_market(2_000_000)),
    "declared.dl": ("DL, 20M declared nodes", lambda: b"dl n=20000000 format=edgelist1\ndata:\n1 2\n"),
    "rows.parquet": ("Parquet, 50M equal rows", lambda: build_dictionary_parquet(50_000_000, 1)),
    "text.parquet": ("Parquet, 10 KB of text in 2M cells", lambda: build_dictionary_parquet(1_000_000, 10_000)),
    "under.parquet": ("Parquet, 5M equal rows", lambda: build_dictionary_parquet(5_000_000, 10)),
    "nested.dot": ("DOT, 40 nested subgraphs", lambda: b"graph " + b"{" * 41 + b"a -- b" + b"}" * 41),
    "under.dot": ("DOT, 2,990 edges", lambda: build_dot(2_990)),
}


def measure_case(path: Path) -> tuple[str, float, int]:
    """Return the outcome, the CPU seconds and the peak resident bytes of reading `path` in a new process."""
    process = subprocess.run([sys.executable, "-c", READER_SCRIPT, path], capture_output=True, text=True, check=False)
    if process.returncode:
        return f"Crashed with status {process.returncode}: {process.stderr.strip()[-100:]!r}", 0.0, 0
    outcome, cpu_seconds, peak_bytes = json.loads(process.stdout)
    return outcome, cpu_seconds, peak_bytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), help=f"cases to run: {', '.join(CASES)}")
    failure_count = 0
    names = parser.parse_args().names
    print("| Input | File size (KB) | Result | CPU seconds | Peak memory (MB) |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        for name in names:
            description, build_file = CASES[name]
            path = Path(directory, name)
            byte_count = path.write_bytes(build_file())
            outcome, cpu_seconds, peak_bytes = measure_case(path)
            if cpu_seconds > MAX_CPU_SECONDS or not outcome.startswith(("Read", "Refused")):
                failure_count += 1
            cells = [description, f"{byte_count / 1e3:,.1f}", outcome, f"{cpu_seconds:.1f}", f"{peak_bytes / 1e6:.0f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
