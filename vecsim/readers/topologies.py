"""Backhaul networks, from GML, GraphML, node-link JSON or NetworkX."""

import io
import json
import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from vecsim.errors import InputError
from vecsim.model.units import parse
from vecsim.readers.files import MB, Location, open_bytes, open_text, xml_elements
from vecsim.readers.formats import format_of
from vecsim.readers.gml import parse_gml
from vecsim.readers.projection import check_degrees, on_earth
from vecsim.readers.scales import scale_of
from vecsim.readers.spelling import distinct, key, unit_after

MAX_BYTES = 50 * MB
Attributes = Mapping[Any, Any]
Nodes = list[tuple[Hashable, Attributes]]
Edges = list[tuple[Hashable, Hashable, Attributes]]

_LINK_NAMES = {
    "bandwidth_bps": ("data rate", "bandwidth capacity datarate bitrate linkspeed speed bw rate"),
    "delay_s": ("time", "propagationdelay delay latency"),
}


def read_topology(path: Location) -> nx.MultiGraph:
    """The network in a file, in the form that `normalise` describes."""
    readers = {"gml": _read_gml, "graphml": _read_graphml, "json": _read_node_link}
    if (found := format_of(path)) not in readers:
        raise InputError(f"{path}: this is not GML, GraphML or node-link JSON, so it is no topology")
    return readers[found](path)


def normalise(graph: nx.Graph, source: object = "the graph") -> nx.MultiGraph:
    """A new undirected graph, with the same nodes in the same order and only these attributes.

    Nodes have a `name` of their own and, where known, `longitude` and `latitude` or `x` and `y`. Edges have
    `bandwidth_bps` and `delay_s` where known. The graph has `repairs`: sentences on what was left out.
    """
    if not isinstance(graph, nx.Graph):
        raise InputError(f"{source}: expected a NetworkX graph, not {type(graph).__name__}")
    return _build(
        source, list(graph.nodes(data=True)), list(graph.edges(data=True)), graph.graph, graph.is_directed()
    )


def _read_gml(path: Location) -> nx.MultiGraph:
    with open_text(path, MAX_BYTES) as stream:
        graphs = [value for name, value in parse_gml(path, stream.read()) if key(name) == "graph"]
    if len(graphs) != 1 or not isinstance(graphs[0], list):
        raise InputError(f"{path}: must hold one graph, not {len(graphs)}")
    nodes, edges = (
        [_flattened(value) for name, value in graphs[0] if key(name) == part and isinstance(value, list)]
        for part in ("node", "edge")
    )
    return _from_records(path, nodes, edges, dict(graphs[0]))


def _flattened(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """NetworkX writes a list as a repeated key. Drawing programs keep x and y in `graphics`."""
    record = dict(pairs)
    if isinstance(record.get("graphics"), list):
        record = {name: value for name, value in record["graphics"] if name in ("x", "y")} | record
    return record | {"pos": [value for name, value in pairs if name == "pos"]}


def _read_graphml(path: Location) -> nx.MultiGraph:
    tags = [tag for tag, _ in xml_elements(path, MAX_BYTES)]  # also refuses entities and deep nesting
    try:
        with open_bytes(path, MAX_BYTES) as stream:
            graph = nx.read_graphml(io.BytesIO(stream.read()), force_multigraph=True)
    except (nx.NetworkXError, ParseError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not valid GraphML: {error}") from None
    if (len(graph), graph.number_of_edges()) != (tags.count("node"), tags.count("edge")):
        raise InputError(f"{path}: an id is used twice, an edge ends at no node, or there are several graphs")
    nodes = [(node, graph.graph["node_default"] | data) for node, data in graph.nodes(data=True)]
    edges = [(u, v, graph.graph["edge_default"] | data) for u, v, data in graph.edges(data=True)]
    return _build(path, nodes, edges, graph.graph, graph.is_directed())


def _read_node_link(path: Location) -> nx.MultiGraph:
    data = read_json(path)
    if not is_node_link(data):
        raise InputError(f"{path}: node-link JSON needs a list of 'nodes', and one of 'edges' or 'links'")
    nodes = [node if isinstance(node, dict) else {"id": node} for node in data["nodes"]]
    edges = data.get("edges", data.get("links"))
    if not isinstance(edges, list) or not all(isinstance(edge, dict) for edge in edges):
        raise InputError(f"{path}: needs 'edges' or 'links': a list of objects with a source and a target")
    if not any("id" in node for node in nodes):  # D3 refers to nodes by name, or by their place in the list
        by_name = any(isinstance(edge.get("source"), str) for edge in edges)
        nodes = [node | {"id": node.get("name") if by_name else k} for k, node in enumerate(nodes)]
    return _from_records(
        path, nodes, edges, data | (data["graph"] if isinstance(data.get("graph"), dict) else {})
    )


def read_json(path: Location) -> Any:
    with open_text(path, MAX_BYTES) as stream:
        text = stream.read()
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: the JSON is nested too deeply") from None


def is_node_link(data: object) -> bool:
    return isinstance(data, dict) and isinstance(data.get("nodes"), list)


def _from_records(path: Location, nodes: list[dict], edges: list[dict], about: Attributes) -> nx.MultiGraph:
    def node_id(record: dict, role: str) -> Hashable:
        value = record.get(role)
        if isinstance(value, list) and all(isinstance(part, int | float | str) for part in value):
            return tuple(value)  # as NetworkX writes the nodes of a grid
        if not isinstance(value, int | float | str):
            raise InputError(f"{path}: {str(record)[:80]} has no '{role}'")
        return value

    return _build(
        path,
        [(node_id(node, "id"), node) for node in nodes],
        [(node_id(edge, "source"), node_id(edge, "target"), edge) for edge in edges],
        about,
        about.get("directed") in (1, "true"),
    )


def _build(source: object, nodes: Nodes, edges: Edges, about: Attributes, directed: bool) -> nx.MultiGraph:
    if not nodes:
        raise InputError(f"{source}: has no nodes")
    graph = nx.MultiGraph()
    records = [{key(str(name)): value for name, value in data.items()} for _, data in nodes]
    labels = (_first(record, "name label") for record in records)
    names = distinct(
        [str(node if label is None else label) for (node, _), label in zip(nodes, labels, strict=True)]
    )
    for (node, _), name, record in zip(nodes, names, records, strict=True):
        if node in graph:
            raise InputError(f"{source}: two nodes have the id {node!r}")
        graph.add_node(node, name=name, **_position(f"{source}, node {name}", record))
    _check_positions(source, graph)
    links = _Links(about)
    unpaired: dict[tuple[Hashable, Hashable], list[dict[str, float]]] = {}
    for u, v, data in edges:
        for end in (u, v):
            if end not in graph:
                raise InputError(f"{source}: an edge ends at {end!r}, which is not the id of a node")
        try:
            link = links.read(data)
        except ValueError as error:
            raise InputError(f"{source}, edge from {u} to {v}: {error}") from None
        if directed and unpaired.get((v, u)):  # the way back: one link, as good as the worse way
            there = unpaired[v, u].pop()
            for name, value in link.items():
                there[name] = (max if name == "delay_s" else min)(value, there.get(name, value))
        else:
            unpaired.setdefault((u, v), []).append(graph.edges[u, v, graph.add_edge(u, v, **link)])
    graph.graph["repairs"] = [
        f"The edges' '{name}' has no unit and is not used; give one, "
        "as in bandwidth_Mbps, delay_ms or '10 Gbit/s'."
        for name in sorted(links.without_unit)
    ]
    return graph


def _first(record: Attributes, names: str) -> Any:
    return next((record[name] for name in names.split() if str(record.get(name, "")).strip()), None)


def _position(where: str, record: Attributes) -> dict[str, float]:
    place = _first(record, "pos position")
    x, y = (
        place[:2] if isinstance(place, list | tuple | np.ndarray) and len(place) in (2, 3) else (None, None)
    )
    for position in (
        {"longitude": _first(record, "longitude lon lng long"), "latitude": _first(record, "latitude lat")},
        {"x": _first(record, "xm x"), "y": _first(record, "ym y")},
        {"x": x, "y": y},
    ):
        if all(value is not None for value in position.values()):
            try:
                numbers = {name: float(value) for name, value in position.items()}
            except (TypeError, ValueError, OverflowError):
                raise InputError(f"{where}: the position {str(position)[:80]} is not two numbers") from None
            if all(map(math.isfinite, numbers.values())):
                return numbers
    return {}


def _check_positions(source: object, graph: nx.MultiGraph) -> None:
    placed = [data for _, data in graph.nodes(data=True) if "latitude" in data]
    if placed:
        longitude, latitude = (
            np.array([data[axis] for data in placed]) for axis in ("longitude", "latitude")
        )
        check_degrees(source, longitude, latitude)
        if not (valid := on_earth(longitude, latitude)).all():
            name = placed[valid.argmin()]["name"]
            raise InputError(
                f"{source}, node {name}: is not on Earth; are its latitude and longitude swapped?"
            )


class _Links:
    """Reads edges' attributes. A unit comes from the name, the value, or the likes of capacity_unit."""

    def __init__(self, about: Attributes) -> None:
        self.about = {key(str(name)): value for name, value in about.items()}
        self.without_unit: set[str] = set()
        self.meanings: dict[str, list[tuple[str, str]]] = {}

    def read(self, data: Attributes) -> dict[str, float]:
        record = {key(str(name)): value for name, value in data.items()}
        link: dict[str, float] = {}
        bare = {}
        # The Topology Zoo's LinkSpeedRaw is in bit/s, and goes before its rounded LinkSpeed.
        items: Iterable[tuple[Any, Any]] = [("bandwidth_bps", record.get("linkspeedraw")), *data.items()]
        for name, value in items:
            for field, unit in self._meaning(str(name)):
                if field in link or value is None or str(value).strip().casefold() in ("", "nan"):
                    continue
                try:
                    number = float(value)
                except (TypeError, ValueError, OverflowError):
                    link[field] = parse(value, _LINK_NAMES[field][0])
                    continue
                if scale := scale_of(unit or self._stated_unit(key(name), record), _LINK_NAMES[field][0]):
                    link[field] = number * scale
                else:
                    bare[field] = name
        self.without_unit.update(name for field, name in bare.items() if field not in link)
        if not (0 < link.get("bandwidth_bps", 1) < math.inf and 0 <= link.get("delay_s", 0) < math.inf):
            raise ValueError(f"the bandwidth must be above 0 and the delay at least 0, not {link}")
        return link

    def _meaning(self, name: str) -> list[tuple[str, str]]:
        if name not in self.meanings:
            self.meanings[name] = [
                (field, unit)
                for field, (kind, stems) in _LINK_NAMES.items()
                for stem in stems.split()
                if (unit := unit_after(name, stem)) is not None and (not unit or scale_of(unit, kind))
            ]
        return self.meanings[name]

    def _stated_unit(self, name: str, record: Attributes) -> str:
        unit = str(_first({**self.about, **record}, f"{name}unit {name}units") or "")
        return f"{unit}bps" if name == "linkspeed" and len(unit) == 1 else unit
