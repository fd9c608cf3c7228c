"""Normalization of the JSON graph dialects to flat node records, edge records and graph attributes."""

import json
from collections import Counter
from typing import Any

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import match_endpoint_names
from graphedit_core.formats.documents.records import Record
from graphedit_core.formats.schema import ID_COLUMN
from graphedit_core.formats.text_columns import format_id

_WRAPPER_KEYS = ("data", "attributes", "metadata", "properties", "position")
_EDGE_LIST_KEYS = ("edges", "links", "relationships")
_NEO4J_TYPES = ("node", "relationship")
_GRAPH_ATTRIBUTE_KEYS = ("graph", "attributes", "data", "metadata")  # networkx, graphology, Cytoscape, JGF
_TITLE_KEYS = ("name", "label", "title", "description")


def find_graph_object(document: Any, directed: bool | None) -> Record:
    """Return the object that contains the nodes and edges, with lowercase keys."""
    if isinstance(document, list):
        if _is_edge_index(document):
            return {"edges": [list(pair) for pair in zip(*document, strict=True)]}
        if document and all(isinstance(item, dict) and item.get("type") in _NEO4J_TYPES for item in document):
            return _convert_neo4j_elements(document)
        is_element_list = all(isinstance(item, dict) and "data" in item for item in document)
        return {"elements" if is_element_list else "edges": document}
    if isinstance(document, dict):
        graph = {key.lower(): value for key, value in document.items()}
        if any(isinstance(graph.get(key), list | dict) for key in ("nodes", "elements", *_EDGE_LIST_KEYS)):
            elements = [graph.get("nodes"), graph.get("rels")]
            if all(isinstance(items, list) for items in elements):  # APOC's jsonFormat "JSON"
                return _convert_neo4j_elements(graph["nodes"] + graph["rels"])
            return graph
        if _is_edge_index(graph.get("edge_index"), min_length=1):
            return {"edges": [list(pair) for pair in zip(*graph["edge_index"], strict=True)]}
        if isinstance(graph.get("graphs"), list):
            if len(graph["graphs"]) != 1:
                raise InputError(f"The JSON contains {len(graph['graphs'])} graphs. Save each in a separate file.")
            return find_graph_object(graph["graphs"][0], directed)
        for key in ("graph", "data", "network"):
            if isinstance(graph.get(key), dict):
                return find_graph_object(graph[key], directed)
        lengths = {len(column) if isinstance(column, list) else 0 for column in document.values()}
        if match_endpoint_names(list(document)) and len(lengths) == 1 and 0 not in lengths:  # one list per column
            return {"edges": [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]}
        if neighbor_graph := _convert_neighbor_mapping(document, directed=directed):
            return neighbor_graph
    raise InputError("The JSON is not a network: it has no list of nodes, edges or links.")


def extract_graph_attributes(graph: Record) -> Record:
    attributes = {key: graph[key] for key in _TITLE_KEYS if isinstance(graph.get(key), str)}
    for key in _GRAPH_ATTRIBUTE_KEYS:
        container = graph.get(key)
        if isinstance(container, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in container):
            container = {format_id(name): value for name, value in container}  # networkx's list of pairs
        if isinstance(container, dict):
            attributes |= container
    return attributes


def extract_records(graph: Record) -> tuple[list[Record], list[Record]]:
    """Return the node records and the edge records."""
    container = graph.get("elements", graph)
    if isinstance(container, list):
        container = _partition_elements(container)
    nodes = container.get("nodes") or container.get("vertices") or []
    if isinstance(nodes, dict):
        nodes = _convert_keyed_records(nodes, "node")
    nodes = [node if isinstance(node, dict) else {ID_COLUMN: node} for node in nodes]
    if "adjacency" in graph:
        edges = _convert_adjacency_data(nodes, graph["adjacency"], directed=graph.get("directed") is True)
    else:
        edges = _extract_edge_records(container)
    if "multigraph" in graph and "elements" not in graph:  # in networkx's dialect, "data" is an ordinary attribute
        return nodes, edges
    return list(map(_flatten_record, nodes)), list(map(_flatten_record, edges))


def _is_edge_index(value: Any, min_length: int = 4) -> bool:
    """Return whether `value` is two equally long lists of ids. By default, shorter lists are two weighted edges."""
    if not (isinstance(value, list) and len(value) == 2 and all(isinstance(row, list) for row in value)):
        return False
    return len(value[0]) == len(value[1]) >= min_length and all(isinstance(item, int | str) for item in value[0])


def _convert_neo4j_elements(elements: list[Record]) -> Record:
    """Convert the output of apoc.export.json, in which a relationship contains its start and end nodes."""
    graph: Record = {"nodes": [], "edges": [], "directed": True}
    for element in elements:
        record = {key: value for key, value in element.items() if key not in ("type", "start", "end")}
        if element.get("type") == "node":
            graph["nodes"].append(record)
        else:
            graph["edges"].append(record | {"source": element.get("start"), "target": element.get("end")})
    return graph


def _convert_neighbor_mapping(document: Record, *, directed: bool | None) -> Record | None:
    """Convert networkx's dict of lists or dict of dicts. Return None unless some name occurs twice."""
    edges = []
    for source, neighbors in document.items():
        if not isinstance(neighbors, list | dict):
            return None
        for entry in neighbors.items() if isinstance(neighbors, dict) else neighbors:
            fields = list(entry) if isinstance(entry, list | tuple) else [entry]
            has_valid_value = all(isinstance(value, dict | int | float) for value in fields[1:])
            if len(fields) not in (1, 2) or not isinstance(fields[0], str | int) or not has_valid_value:
                return None
            edges.append(_convert_record([source, format_id(fields[0]), *fields[1:]], "edge"))
    names = [*document, *(edge["target"] for edge in edges)]
    if len(set(names)) == len(names):
        return None
    # An undirected graph lists each edge under both endpoints.
    edge_counts = Counter(json.dumps(edge, sort_keys=True) for edge in edges)
    reversed_edges = [edge | {"source": edge["target"], "target": edge["source"]} for edge in edges]
    if not directed and edge_counts == Counter(json.dumps(edge, sort_keys=True) for edge in reversed_edges):
        index_by_id = {node_id: index for index, node_id in enumerate(document)}
        edges = [edge for edge in edges if index_by_id[edge["source"]] <= index_by_id[edge["target"]]]
    return {"nodes": list(dict.fromkeys(names)), "edges": edges}


def _partition_elements(elements: list[Any]) -> Record:
    """Split Cytoscape.js's single element list into nodes and edges."""
    container: Record = {"nodes": [], "edges": []}
    for element in elements:
        record = _convert_record(element, "element")
        is_edge = {"source", "target"} <= set(record.get("data", ())) and record.get("group") != "nodes"
        values = {key: value for key, value in record.items() if key != "group"}
        container["edges" if is_edge else "nodes"].append(values)
    return container


def _extract_edge_records(container: Record) -> list[Record]:
    edge_list_keys = [key for key in _EDGE_LIST_KEYS if key in container]
    if not edge_list_keys:
        for key in container:
            if key not in ("nodes", "vertices") and _is_record_list(container[key]):
                raise InputError(f"The JSON has no list of edges or links. If {key!r} is that list, rename it.")
    edges: Any = next((container[key] for key in edge_list_keys if container[key]), [])
    if isinstance(edges, dict):
        return _convert_keyed_records(edges, "edge")
    return [_convert_record(edge, "edge") for edge in edges]


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict | list)


def _convert_keyed_records(values_by_id: Record, element_type: str) -> list[Record]:
    return [{ID_COLUMN: key} | _convert_record(value, element_type) for key, value in values_by_id.items()]


def _convert_record(value: Any, element_type: str) -> Record:
    """Return an object unchanged, and convert an edge given as [source, target, optional weight or attributes]."""
    if isinstance(value, dict):
        return value
    if element_type != "edge" or not isinstance(value, list) or len(value) not in (2, 3):
        raise InputError(f"The JSON value {json.dumps(value)[:40]} is not a valid {element_type}.")
    endpoints = {"source": value[0], "target": value[1]}
    if len(value) == 2:
        return endpoints
    attributes = value[2] if isinstance(value[2], dict) else {"weight": value[2]}
    return attributes | endpoints


def _convert_adjacency_data(nodes: list[Record], adjacency: list[list[Record]], *, directed: bool) -> list[Record]:
    """Convert networkx's adjacency_data, which lists an undirected edge under both endpoints."""
    edges = []
    visited_ids = set()
    for node, neighbors in zip(nodes, adjacency, strict=True):
        for neighbor in neighbors:
            if directed or json.dumps(neighbor[ID_COLUMN]) not in visited_ids:
                attributes = {key: value for key, value in neighbor.items() if key != ID_COLUMN}
                edges.append(attributes | {"source": node[ID_COLUMN], "target": neighbor[ID_COLUMN]})
        visited_ids.add(json.dumps(node[ID_COLUMN]))
    return edges


def _flatten_record(record: Record) -> Record:
    """Move values from wrapper objects such as "data" to the top level, prefixing a key that conflicts."""
    wrapper_keys = [key for key in _WRAPPER_KEYS if isinstance(record.get(key), dict)]
    if not wrapper_keys:
        return record
    flat_record = {key: value for key, value in record.items() if key not in wrapper_keys}
    for wrapper_key in wrapper_keys:
        for key, value in record[wrapper_key].items():
            flat_key = key if flat_record.get(key, value) == value else f"{wrapper_key} {key}"
            flat_record[flat_key] = value
    return flat_record
