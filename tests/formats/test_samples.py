import io
import shutil
import ssl
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from graphedit_core import InputError
from graphedit_core.formats import sample_downloads
from graphedit_core.formats.samples import DOWNLOAD_URLS, SAMPLES, load_sample


@pytest.mark.parametrize("key", [key for key, sample in SAMPLES.items() if not sample.requires_download])
def test_offline_samples_are_connected_with_string_ids(key):
    network = load_sample(key)
    assert len(network.ids) == {"social": 480, "karate": 34, "les-miserables": 77, "ba-shapes": 700}[key]
    assert network.ids.dtype == "str"
    assert nx.is_connected(network.to_networkx())


def test_social_sample_has_clustering_communities_and_homophily():
    network = load_sample("social")
    graph = network.to_networkx()
    assert nx.transitivity(graph) > 0.25
    districts = network.nodes["district"].fillna("blank")
    assert nx.community.modularity(graph, map(set, districts.groupby(districts).groups.values())) > 0.5
    assert nx.attribute_assortativity_coefficient(graph, "hobby") > 0.3
    assert nx.numeric_assortativity_coefficient(graph, "age") > 0.3


def build_attributed_archive(name):
    features = io.BytesIO()
    buffer = io.BytesIO()
    sparse.save_npz(features, sparse.csr_matrix(np.array([[0, 1], [1, 1], [0, 0]])))
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"{name}.attr/attrs.npz", features.getvalue())
        archive.writestr(f"{name}.attr/edgelist.txt", "0 1\n1 0\n1 2\n")
        archive.writestr(f"{name}.attr/labels.txt", "0 1\n1 2\n2 1\n")
    return buffer.getvalue()


def build_polblogs_archive():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, data in {"adjacency.tsv": b"0\t1\t1\n1\t2\t1\n", "labels.tsv": b"0\n1\n0\n"}.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@contextmanager
def serve_content(content, *, status=200, tls_context=None):
    """Yield the URL of a local server that responds with `content`, or never responds if that is None."""
    is_closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if content is None:
                is_closing.wait()
                return
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{'https' if tls_context else 'http'}://127.0.0.1:{server.server_port}/"
        finally:
            is_closing.set()
            server.shutdown()


@pytest.fixture
def load_from_url(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def load_downloaded_sample(key, url):
        monkeypatch.setitem(DOWNLOAD_URLS, key, url)
        return load_sample(key, cache_directory=tmp_path)

    return load_downloaded_sample


@pytest.mark.parametrize(
    ("key", "archive_bytes", "expected_attributes"),
    [
        ("cora", build_attributed_archive("cora"), {"topic": "topic 2", "word_1": True, "word_0": True}),
        (
            "blogcatalog",
            build_attributed_archive("blogcatalog"),
            {"category": "category 2", "keyword_1": True, "keyword_0": True},
        ),
        ("polblogs", build_polblogs_archive(), {"leaning": "conservative"}),
    ],
    ids=["cora", "blogcatalog", "polblogs"],
)
def test_online_sample_is_retried_after_failure_and_then_cached(
    key, archive_bytes, expected_attributes, load_from_url, get_edge_rows
):
    for content, status in ((archive_bytes, 404), (archive_bytes[:-9], 200), (b"<html>Sign in</html>", 200)):
        with serve_content(content, status=status) as url, pytest.raises(InputError, match="could not be downloaded"):
            load_from_url(key, url)
    for content in (archive_bytes, b""):
        with serve_content(content) as url:
            network = load_from_url(key, url)
        assert get_edge_rows(network) == [("0", "1"), ("1", "2")]
        assert network.nodes.loc["1"].to_dict() == expected_attributes


def test_unresponsive_server_causes_a_timeout(load_from_url, monkeypatch):
    monkeypatch.setattr(sample_downloads, "TIMEOUT_SECONDS", 0.1)
    with serve_content(None) as url, pytest.raises(InputError, match="Timeout"):
        load_from_url("polblogs", url)


@pytest.mark.skipif(shutil.which("openssl") is None, reason="needs openssl to create a certificate")
def test_untrusted_certificate_is_rejected(load_from_url, tmp_path):
    certificate_path = tmp_path / "certificate.pem"
    key_path = tmp_path / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*command, "-keyout", key_path, "-out", certificate_path], check=True, capture_output=True)
    tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls_context.load_cert_chain(certificate_path, key_path)
    server = serve_content(build_polblogs_archive(), tls_context=tls_context)
    with server as url, pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
        load_from_url("polblogs", url)
