"""Starting the server."""

import os
import threading
from importlib import import_module
from ipaddress import ip_address

from graphedit_core.errors import InputError
from graphedit_core.paths import APP_PATH
from graphedit_core.workspace.limits import PRIVATE_LIMITS, PUBLIC_LIMITS

PUBLIC_FLAG = "GRAPHEDIT_PUBLIC"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def build_server_flags(host: str, port: int | None, public: bool) -> list[str]:
    if not public and not is_loopback(host):
        raise InputError(f"Listening on {host} lets other people in. Add --public if you mean to.")
    if port is not None and not 0 < port < 2**16:
        raise InputError(f"The port must be from 1 to 65535, not {port}.")
    flags = [
        f"--server.address={host}",
        f"--server.maxUploadSize={(PUBLIC_LIMITS if public else PRIVATE_LIMITS).upload_megabytes}",
    ]
    if port is not None:
        flags.append(f"--server.port={port}")
    if public:
        # Streamlit's welcome message would ask an outside service for this machine's address.
        return [*flags, "--server.allowedHosts=*", "--server.headless=true", "--logger.hideWelcomeMessage=true"]
    return flags + [f"--server.allowedHosts={name}" for name in sorted({"localhost", "127.0.0.1", host})]


def launch(host: str = "127.0.0.1", port: int | None = None, public: bool = False) -> None:
    """Serve the app until interrupted. With no port, the first free one from 8501 is used."""
    if public:
        port = 8501 if port is None else port
    flags = build_server_flags(host, port, public)
    if public:
        os.environ[PUBLIC_FLAG] = "1"
        print(f"GraphEdit is open to visitors on {host}, port {port}.", flush=True)
    from streamlit.web.cli import main

    # The pages' libraries load while the server starts and the browser fetches its scripts.
    threading.Thread(target=import_module, args=["graphedit_core.workspace.workspace"], daemon=True).start()
    main(["run", str(APP_PATH), *flags], prog_name="streamlit", standalone_mode=False)
