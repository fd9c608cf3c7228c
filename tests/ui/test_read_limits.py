import gzip
from dataclasses import replace
from types import SimpleNamespace

import pytest

from graphedit_core.ui import session
from graphedit_core.ui.open_page.upload import Upload
from graphedit_core.workspace.limits import PUBLIC_LIMITS

TWO_MEGABYTE_CSV = b"source,target\n" + b"a" * 2**21 + b",b\n"


@pytest.fixture
def read_upload(monkeypatch):
    def read_with_small_limit(*, is_public):
        store = SimpleNamespace(limits=replace(PUBLIC_LIMITS, unpacked_megabytes=1))
        monkeypatch.setattr(session, "get_store", lambda: store)
        monkeypatch.setattr(session, "is_public", lambda: is_public)
        upload = Upload(("id",), [("edges.csv.gz", gzip.compress(TWO_MEGABYTE_CSV))])
        upload.read()
        return upload

    return read_with_small_limit


def test_public_server_passes_its_limits_to_the_reader(read_upload):
    assert "1,048,576 bytes when unpacked" in str(read_upload(is_public=True).error)


def test_private_server_uses_the_default_limits(read_upload):
    assert read_upload(is_public=False).error is None
