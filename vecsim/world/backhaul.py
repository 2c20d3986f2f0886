"""The backhaul as a NetworkX graph, and its shortest paths as tables. RSU i is node i."""

import itertools

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from vecsim.errors import InputError, SettingError
from vecsim.model.arrays import Floats
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.world.layout import Layout, to_metres
from vecsim.world.state import LINK

MAX_NODES = 6_000
PACKET_BITS = 12_000  # paths are the quickest for one packet


class Routes:
    """Directed links, and the last link of the shortest path from every node to every other.

    The clouds are the last nodes. Each has a link to every RSU, which carries no one else's traffic.
    """

    def __init__(self, settings: OffloadingSettings, layout: Layout) -> None:
        self.graph = graph_of(settings, layout)
        self.nodes, self.rsus, self.places = len(self.graph), len(layout.rsus), layout.rsus @ (1, 1j)
        self.edges = sorted((min(a, b), max(a, b)) for a, b in self.graph.edges)
        wires = [
            (a, b, *(self.graph[a][b][key] for key in ("delay_s", "bandwidth_bps"))) for a, b in self.edges
        ]
        for node, cloud in enumerate(settings.cloud, self.nodes):
            wires += [(rsu, node, cloud.delay, cloud.bandwidth) for rsu in range(self.rsus)]
        # Link 2k runs along wire k, and link 2k + 1 back.
        source, target, delay_s, bandwidth_bps = np.repeat(np.reshape(wires, (-1, 4)), 2, axis=0).T
        source[1::2], target[1::2] = target[::2], source[::2]
        self.links = np.zeros(len(source), LINK)
        self.links["source"], self.links["target"], self.links["fails_at"] = source, target, np.inf
        self.links["delay"], self.links["per_bit"] = delay_s, 1 / bandwidth_bps
        self.last_link = np.full((self.nodes + len(settings.cloud),) * 2, -1, np.int32)
        to_clouds = np.arange(2 * len(self.edges), len(source))
        self.last_link[self.links["source"][to_clouds], self.links["target"][to_clouds]] = to_clouds
        self.last_link[self.nodes :, self.nodes :] = self.last_link[0, self.nodes :]  # by way of RSU 0
        self.nearest = np.empty((self.rsus, min(self.rsus, settings.decisions.reach)), np.int32)
        self.reroute(-np.inf, self.nearest)

    def reroute(self, now: float, nearest: np.ndarray | None = None) -> None:
        """Find the paths over the links that work now, and if asked each RSU's nearest, itself first."""
        working = np.flatnonzero(self.links["fails_at"][: 2 * len(self.edges)] > now)
        links, shape = self.links[working], (self.nodes, self.nodes)
        ends = (links["source"], links["target"])
        seconds = csr_array((links["delay"] + PACKET_BITS * links["per_bit"], ends), shape)
        number = np.full(shape, -1, np.int32)
        number[ends] = working
        for sources in np.array_split(np.arange(self.rsus), self.rsus // 256 + 1):  # to bound the memory
            lengths, before = dijkstra(seconds, indices=sources, return_predecessors=True)
            last = number[np.maximum(before, 0), np.arange(self.nodes)]
            self.last_link[sources, : self.nodes] = np.where(before >= 0, last, -1)
            if nearest is not None:
                # In a star all paths tie, and by number alone every RSU would have the same neighbours.
                apart_m = np.abs(self.places[sources, None] - self.places)
                ranks = np.lexsort([apart_m.astype(np.float32), lengths[:, : self.rsus].astype(np.float32)])
                nearest[sources] = ranks[:, : nearest.shape[1]]

    def path(self, source: int, target: int) -> list[int] | None:
        """The links from one node to another, the last one first. None if there is no way."""
        links = []
        while target != source:
            if (link := self.last_link.item(source, target)) < 0:
                return None
            links.append(link)
            target = self.links["source"].item(link)
        return links


def graph_of(settings: OffloadingSettings, layout: Layout) -> nx.Graph:
    """Nodes are numbered from 0, and every edge has `delay_s` and `bandwidth_bps`."""
    backhaul, count = settings.backhaul, len(layout.rsus)
    if backhaul.file or backhaul.graph:
        graph = _given(settings, layout)
    elif backhaul.topology == "mesh":
        graph = _mesh(layout.rsus)
    elif backhaul.topology == "star":
        graph = nx.star_graph([count, *range(count)])
    elif backhaul.topology == "full":
        graph = nx.complete_graph(count)
    else:
        graph = nx.cycle_graph(count) if backhaul.topology == "ring" and count > 2 else nx.path_graph(count)
    for *_, wire in graph.edges(data=True):
        wire.setdefault("delay_s", backhaul.delay)
        wire.setdefault("bandwidth_bps", backhaul.bandwidth)
    return graph


def _mesh(rsus: Floats) -> nx.Graph:
    """Gabriel's graph: two RSUs are linked if no third is in the circle between them. A grid gives itself."""
    from scipy.spatial import KDTree

    graph, tree = nx.empty_graph(len(rsus)), KDTree(rsus)
    near = tree.query(rsus, range(1, min(9, len(rsus)) + 1))[1]
    a, b = np.repeat(np.arange(len(rsus)), near.shape[1]), near.ravel()
    radius_m = np.linalg.norm(rsus[a] - rsus[b], axis=1) / 2
    inside = tree.query_ball_point((rsus[a] + rsus[b]) / 2, radius_m * (1 + 1e-9), return_length=True)
    graph.add_edges_from(np.column_stack([a, b])[(a != b) & (inside <= 2)].tolist())
    while len(parts := sorted(nx.connected_components(graph), key=len)) > 1:
        for part in parts[:-1]:
            own, others = np.array(sorted(part)), np.setdiff1d(np.arange(len(rsus)), list(part))
            gaps, closest = KDTree(rsus[own]).query(rsus[others])
            graph.add_edge(int(own[closest[gaps.argmin()]]), int(others[gaps.argmin()]))
    return graph


def _given(settings: OffloadingSettings, layout: Layout) -> nx.Graph:
    from scipy.spatial import KDTree

    from vecsim.readers.topologies import normalise, read_topology

    backhaul = settings.backhaul
    key, count = "backhaul.file" if backhaul.file else "backhaul.graph", len(layout.rsus)
    if backhaul.file:
        given = read_topology(backhaul.file)
    else:
        try:
            data = backhaul.graph or {}
            given = normalise(nx.node_link_graph(data, edges="links" if "links" in data else "edges"))
        except InputError as error:
            raise SettingError(key, str(error)) from None
        except (KeyError, TypeError, AttributeError, ValueError):
            raise SettingError(
                key, "expected {nodes: [{id: a}, ...], edges: [{source: a, target: b}, ...]}"
            ) from None
    if len(given) + count * (backhaul.attach == "nearest") > MAX_NODES:
        raise SettingError(key, f"the backhaul may have at most {MAX_NODES:,} nodes, RSUs included")
    if backhaul.attach == "order" and len(given) < count:
        raise SettingError(
            key, f"has {len(given)} nodes for {count} RSUs; add 'attach: nearest' or more nodes"
        )
    number = dict(zip(given, itertools.count(count if backhaul.attach == "nearest" else 0), strict=False))
    graph = nx.empty_graph(max(number.values()) + 1)
    graph.graph["repairs"] = given.graph.get("repairs", [])
    for a, b, wire in given.edges(data=True):
        delay_s, bandwidth_bps = (
            wire.get("delay_s", backhaul.delay),
            wire.get("bandwidth_bps", backhaul.bandwidth),
        )
        if parallel := graph.get_edge_data(number[a], number[b]):
            delay_s, bandwidth_bps = (
                min(delay_s, parallel["delay_s"]),
                bandwidth_bps + parallel["bandwidth_bps"],
            )
        if a != b:
            graph.add_edge(number[a], number[b], delay_s=delay_s, bandwidth_bps=bandwidth_bps)
    if backhaul.attach == "nearest":
        placed = _places(given, settings, layout)
        nodes = [number[node] for node in placed]
        graph.add_edges_from(enumerate(nodes[k] for k in KDTree(list(placed.values())).query(layout.rsus)[1]))
    if apart := set(range(count)) - nx.node_connected_component(graph, 0):
        raise SettingError(key, f"has no path from RSU 0 to RSU {min(apart)}")
    return graph


def _places(
    graph: nx.Graph, settings: OffloadingSettings, layout: Layout
) -> dict[object, tuple[float, float]]:
    places = {}
    for node, facts in graph.nodes(data=True):
        if layout.projection and "longitude" in facts:
            places[node] = tuple(
                to_metres(settings, layout.projection, [facts["longitude"]], [facts["latitude"]])[0]
            )
        elif not layout.projection and "x" in facts:
            places[node] = (facts["x"], facts["y"])
    if not places:
        wanted = "longitude and latitude" if layout.projection else "x and y in metres"
        raise SettingError("backhaul.attach", f"nearest needs nodes with {wanted}, as the RSUs have")
    return places
