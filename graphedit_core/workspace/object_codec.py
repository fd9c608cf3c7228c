"""Serialization of results and job requests: a ZIP archive of one JSON document and the tables that it refers to.

Only the server writes these parts. They are never read from a project file, since they name classes and functions.
"""

import json
import zipfile
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import partial
from importlib import import_module
from inspect import isfunction
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.formats.snapshot import dump_network, dump_table, load_network, load_table
from graphedit_core.formats.tagged_json import decode_value, encode_value
from graphedit_core.network.network import Network

_DOCUMENT_MEMBER = "object.json"
_PACKAGE_PREFIX = "graphedit_core."
Node = list[Any]  # [tag, content]


def dump_object(value: Any, source: Network | None = None) -> bytes:
    """Encode `value`. The network `source` and its sorted copy are stored as references."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_DOCUMENT_MEMBER, json.dumps(_Encoder(archive, source).encode(value)))
    return buffer.getvalue()


def load_object(data: bytes, source: Network | None = None) -> Any:
    """Decode the result of `dump_object`. `source` must equal the network that it was given."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return _Decoder(archive, source).decode(json.loads(archive.read(_DOCUMENT_MEMBER)))


class _Encoder:
    def __init__(self, archive: zipfile.ZipFile, source: Network | None) -> None:
        self._archive = archive
        self._source = source

    def encode(self, value: Any) -> Node:
        match value:
            case Network() if value is self._source:
                return ["source", None]
            case Network() if self._source is not None and value is self._source.sort_by_id():
                return ["sorted_source", None]
            case Network():
                return ["network", self._add_member(dump_network(value))]
            case pd.DataFrame():
                return ["table", self._add_member(dump_table(value))]
            case pd.Series():
                return ["series", self.encode([value.to_frame(0), value.name])]
            case pd.Index():
                return ["index", self.encode(pd.DataFrame(index=value))]
            case np.ndarray():
                return ["array", self.encode([value.ravel().tolist(), value.dtype.str, value.shape])]
            case csr_array():
                return ["sparse", self.encode([(value.data, value.indices, value.indptr), value.shape])]
            case list():
                return ["list", [self.encode(item) for item in value]]
            case tuple():
                return ["tuple", self.encode(list(value))]
            case dict():
                return ["dict", self.encode(list(value.items()))]
            case partial():
                return ["partial", self.encode([value.func, value.args, value.keywords])]
            case _ if isfunction(value):
                return ["function", _get_qualified_name(value)]
            case _ if is_dataclass(value):
                arguments = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
                return ["dataclass", self.encode([_get_qualified_name(type(value)), arguments])]
        return ["scalar", encode_value(value)]

    def _add_member(self, data: bytes) -> str:
        name = str(len(self._archive.filelist))
        self._archive.writestr(name, data)
        return name


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile, source: Network | None) -> None:
        self._archive = archive
        self._source = source

    def decode(self, node: Node) -> Any:
        tag, content = node
        match tag:
            case "scalar":
                return decode_value(content)
            case "source":
                return self._source
            case "sorted_source" if self._source is not None:
                return self._source.sort_by_id()
            case "network":
                return load_network(self._archive.read(content))
            case "table":
                return load_table(self._archive.read(content))
            case "function":
                return _import_attribute(content)
            case "list":
                return [self.decode(item) for item in content]
        return _build_composite(tag, self.decode(content))


def _build_composite(tag: str, items: Any) -> Any:
    match tag:
        case "series":
            table, name = items
            return table[0].rename(name)
        case "index":
            return items.index
        case "array":
            values, dtype, shape = items
            return np.array(values, dtype).reshape(shape)
        case "sparse":
            arrays, shape = items
            return csr_array(arrays, shape=shape)
        case "tuple":
            return tuple(items)
        case "dict":
            return dict(items)
        case "partial":
            function, args, keywords = items
            return partial(function, *args, **keywords)
        case "dataclass":
            class_name, arguments = items
            return _import_attribute(class_name)(**arguments)
    raise ValueError(f"The tag {tag!r} is unknown.")


def _get_qualified_name(definition: Callable[..., Any]) -> str:
    name = f"{definition.__module__}:{definition.__qualname__}"
    if _import_attribute(name) is not definition:
        raise ValueError(f"{name} is not a module-level definition.")
    return name


def _import_attribute(qualified_name: str) -> Any:
    module_name, attribute_name = qualified_name.split(":")
    if not module_name.startswith(_PACKAGE_PREFIX):
        raise ValueError(f"{qualified_name} is not defined in GraphEdit.")
    return getattr(import_module(module_name), attribute_name)
