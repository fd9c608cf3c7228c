"""Download and parsing of the public sample networks, from the addresses that PyTorch Geometric's loaders use.

Those loaders disable TLS verification and have no timeout, so they are not called.
"""

import gzip
import io
import tarfile
import zipfile
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from graphedit_core.network.adjacency import build_simple_adjacency, get_edge_pairs

TIMEOUT_SECONDS = 30.0  # to connect, and between received bytes
_FEATURE_COUNT = 40  # number of binary features kept, by descending frequency


def download_archive(url: str) -> dict[str, bytes]:
    """Return the members of a zip or tar archive by base name. Both formats' checksums detect a corrupt transfer."""
    import requests

    response = requests.get(url, timeout=TIMEOUT_SECONDS)
    response.raise_for_status()
    if response.content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
            return {PurePosixPath(name).name: archive.read(name) for name in archive.namelist()}
    with tarfile.open(fileobj=io.BytesIO(gzip.decompress(response.content))) as tar:
        return {PurePosixPath(member.name).name: stream.read() for member in tar if (stream := tar.extractfile(member))}


def parse_attributed_graph(members: dict[str, bytes], label: str, feature: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the node table and the (edge_count, 2) undirected edges of an archive of `AttributedGraphDataset`."""
    from scipy.sparse import load_npz

    feature_mask = load_npz(io.BytesIO(members["attrs.npz"])).tocsc() > 0
    frequencies = np.asarray(feature_mask.sum(axis=0)).ravel()
    classes = [line.split()[1] for line in members["labels.txt"].decode().splitlines()]
    columns = {label: [f"{label} {int(class_number)}" for class_number in classes]}
    for index in np.argsort(-frequencies, kind="stable")[:_FEATURE_COUNT]:
        columns[f"{feature}_{index}"] = feature_mask[:, [index]].toarray().ravel()
    pairs = pd.read_csv(io.BytesIO(members["edgelist.txt"]), header=None, sep=None, engine="python").to_numpy()
    return pd.DataFrame(columns), get_edge_pairs(build_simple_adjacency(pairs, len(classes)))


def parse_polblogs(members: dict[str, bytes]) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the node table and the (edge_count, 2) directed edges."""
    pairs = pd.read_csv(io.BytesIO(members["adjacency.tsv"]), header=None, sep="\t", usecols=[0, 1]).to_numpy()
    classes = pd.read_csv(io.BytesIO(members["labels.tsv"]), header=None, sep="\t").to_numpy().ravel()
    return pd.DataFrame({"leaning": np.array(["liberal", "conservative"])[classes]}), pairs
