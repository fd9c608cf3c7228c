"""The JavaScript, CSS and image files that the app sends to the browser."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

ASSET_DIRECTORY = Path(__file__).parents[1] / "assets"
DRAWING_SCRIPTS = ("dom.js", "edges.js", "time_slider.js", "pane.js", "drawing.js")


@cache
def read_assets(*file_names: str) -> str:
    """Return the concatenated text of these files in `ASSET_DIRECTORY`."""
    return "".join((ASSET_DIRECTORY / file_name).read_text("utf-8") for file_name in file_names)


@cache
def read_vis_network_script() -> str:
    """Return the vis-network library that pyvis ships, without importing pyvis, which loads IPython."""
    spec = find_spec("pyvis")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("The drawings need the pyvis package.", name="pyvis")
    return (Path(spec.origin).parent / "lib" / "vis-9.1.2" / "vis-network.min.js").read_text("utf-8")
