"""The command `serve`, which starts the app."""

from argparse import Namespace

from graphedit_core.cli.arguments import Subparsers, add_command, add_device_option
from graphedit_core.runtime.device_setting import set_device_setting


def register_commands(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "serve", _run_serve, "start the app")
    parser.add_argument("--host", default="localhost", help="the address to listen on; a non-local one needs --public")
    parser.add_argument("--port", type=int, help="default: 8501 or, without --public, the next free port")
    parser.add_argument("--public", action="store_true", help="give each visitor a private, size-limited workspace")
    add_device_option(parser)


def _run_serve(options: Namespace) -> None:
    from graphedit_core.ui.launch import launch

    if options.device:
        from graphedit_core.runtime.devices import select_device

        set_device_setting(str(select_device(options.device)))
    launch(host=options.host, port=options.port, public=options.public)
