"""Generate docs/api.md from the docstrings of the public API. `make docs` runs this script."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from docstring_parser import Docstring, DocstringStyle, parse

import graphedit_core

OUTPUT_PATH = Path(__file__).with_name("api.md")
HEADER = """# API reference

<!-- Generated from docstrings by `make docs`. Do not edit. -->

`ge` is `graphedit_core`, as in `import graphedit_core as ge`. The test suite runs every example."""

# Documented names that `graphedit_core` does not export at its top level.
SUBMODULE_EXPORTS = {
    "graphedit_core.formats": ["open_paths", "open_files", "losses", "dump_network", "AmbiguousInput"],
    "graphedit_core.formats.samples": ["load_sample"],
    "graphedit_core.ui.drawing.colours": ["colour_by"],
    "graphedit_core.ui.drawing.scene": ["before_and_after", "scene"],
    "graphedit_core.ui.drawing.export": ["to_html", "to_png"],
}


def get_public_objects() -> dict[str, Any]:
    """Return the public functions and classes, keyed by the name that a user writes."""
    objects = {f"ge.{name}": getattr(graphedit_core, name) for name in sorted(graphedit_core.__all__)}
    for module_name, names in SUBMODULE_EXPORTS.items():
        for name in names:
            objects[f"{module_name}.{name}"] = resolve_name(f"{module_name}:{name}")
    return objects


def get_public_members(public_class: type) -> dict[str, Any]:
    """Return the public methods and properties that `public_class` itself defines."""
    members = {}
    for name, member in vars(public_class).items():
        is_property = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_property or inspect.isroutine(member)):
            members[name] = getattr(public_class, name)
    return members


def format_signature(name: str, public_object: Any) -> str:
    """Return the call signature without annotations, or "" for a property or a built-in constructor."""
    function = public_object.__init__ if inspect.isclass(public_object) else public_object
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return ""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        # The repr of other defaults can be long, or contain a memory address.
        is_literal = isinstance(parameter.default, str | int | float | tuple | None)
        default = parameter.default if is_literal or parameter.default is parameter.empty else ...
        if parameter.name != "self":
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return f"`{name}{inspect.Signature(parameters)}`".replace("=Ellipsis", "=...")


def format_list(title: str, entries: Sequence[tuple[str | None, str | None]]) -> str:
    """Return (name, description) entries as a titled Markdown list, or "" if there are none."""
    if not entries:
        return ""
    lines = [f"**{title}**", ""]
    for name, description in entries:
        label = f"`{name}`: " if name else ""
        lines.append(f"- {label}{description or ''}".replace("\n", "\n  "))
    return "\n".join(lines)


def format_sections(docstring: Docstring) -> list[str]:
    """Return the Markdown blocks of a parsed Google-style docstring."""
    arguments = [(item.arg_name, item.description) for item in docstring.params if item.args[0] != "attribute"]
    attributes = [(item.arg_name, item.description) for item in docstring.params if item.args[0] == "attribute"]
    return [
        (docstring.description or "").strip(),
        format_list("Arguments", arguments),
        format_list("Attributes", attributes),
        format_list("Returns", [(item.type_name, item.description) for item in docstring.many_returns]),
        format_list("Raises", [(item.type_name, item.description) for item in docstring.raises]),
        *(f"```pycon\n{example.description}\n```" for example in docstring.examples),
    ]


def format_object(name: str, public_object: Any, heading_level: int = 2) -> list[str]:
    """Return the Markdown blocks of a function or property, or of a class and its members."""
    blocks = [f"{'#' * heading_level} `{name}`", format_signature(name, public_object)]
    blocks += format_sections(parse(inspect.getdoc(public_object) or "", DocstringStyle.GOOGLE))
    if inspect.isclass(public_object):
        if "__init__" in vars(public_object):
            blocks += format_sections(parse(public_object.__init__.__doc__ or "", DocstringStyle.GOOGLE))
        for member_name, member in get_public_members(public_object).items():
            blocks += format_object(f"{public_object.__name__}.{member_name}", member, heading_level + 1)
    return blocks


def render_api_reference() -> str:
    """Return the content of docs/api.md."""
    objects = get_public_objects()
    links = [f"[`{name.rpartition('.')[2]}`](#{name.lower().replace('.', '')})" for name in objects]
    blocks = [HEADER, ",\n".join(links)]
    for name, public_object in objects.items():
        blocks += format_object(name, public_object)
    return "\n\n".join(block for block in blocks if block) + "\n"


if __name__ == "__main__":
    OUTPUT_PATH.write_text(render_api_reference(), encoding="utf-8", newline="\n")
