import ast
import subprocess
import sys

import pytest

from graphedit_core.errors import InputError
from graphedit_core.paths import APP_PATH
from graphedit_core.ui.launch import build_server_flags


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "example.org"])
def test_only_a_public_server_leaves_loopback(host):
    with pytest.raises(InputError, match="--public"):
        build_server_flags(host, 8501, public=False)


def test_a_private_server_answers_only_to_its_own_names():
    hosts = [flag.split("=")[1] for flag in build_server_flags("::1", None, public=False) if "allowedHosts" in flag]
    assert hosts == ["127.0.0.1", "::1", "localhost"]


def test_a_public_server_takes_small_uploads():
    assert "--server.maxUploadSize=20" in build_server_flags("127.0.0.1", 8501, public=True)


def test_the_open_and_edit_pages_do_not_import_torch():
    pages = [APP_PATH.parent / "pages" / f"{name}.py" for name in ("open", "edit")]
    statements = [statement for page in pages for statement in ast.parse(page.read_text()).body]
    imports = [ast.unparse(statement) for statement in statements if isinstance(statement, ast.ImportFrom)]
    script = "\n".join([*imports, "import sys", "print('torch' in sys.modules)"])
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
