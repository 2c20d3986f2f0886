import json

import networkx as nx
import pytest

from vecsim.errors import InputError
from vecsim.readers.topologies import normalise, read_topology


def described(graph):
    names = dict(graph.nodes(data="name"))
    edges = [(sorted([names[u], names[v]]), sorted(data.items())) for u, v, data in graph.edges(data=True)]
    return [data for _, data in graph.nodes(data=True)], sorted(edges)


@pytest.mark.parametrize("name", ["Cogentco", "Geant2012"])
def test_real_gml_and_graphml_agree(data, name):
    gml, graphml = (read_topology(data / f"topologies/{name}.{suffix}") for suffix in ("gml", "graphml"))
    assert described(gml) == described(graphml)
    assert len(set(dict(gml.nodes(data="name")).values())) == len(gml)


def test_what_networkx_writes_is_read_back(write):
    graph = nx.MultiGraph()
    graph.add_node("Zürich", lon=8.54, lat=47.37)
    graph.add_node('b "2"', x=100.0, y=-5.0)
    graph.add_edge("Zürich", 'b "2"', bandwidth_mbps=100, delay="2 ms")
    graph.add_edge("Zürich", 'b "2"', LinkSpeed="2.5", LinkSpeedUnits="G")
    ends = ["Zürich", 'b "2"']
    expected = (
        [{"name": "Zürich", "longitude": 8.54, "latitude": 47.37}, {"name": 'b "2"', "x": 100, "y": -5}],
        [(ends, [("bandwidth_bps", 1e8), ("delay_s", 0.002)]), (ends, [("bandwidth_bps", 2.5e9)])],
    )
    assert described(normalise(graph)) == expected
    documents = [json.dumps(nx.node_link_data(graph, edges=edges)) for edges in ("links", "edges")]
    for text in ("\n".join(nx.generate_gml(graph)), "\n".join(nx.generate_graphml(graph)), *documents):
        assert described(read_topology(write(text))) == expected


def test_gml_as_people_write_it(write):
    graph = read_topology(
        write(
            '# by hand\nCreator "me"\ngraph [ capacity_unit "Gbps"\n'
            'node [ id 5 label "Köln #1" graphics [ x 1 y 2 ] ] node [ id 2 pos 3 pos 4 ]\n'
            "edge [ source 5 target 2 LinkSpeedRaw 1e9 ] edge [ source 2 target 5 capacity 10 ] ]"
        )
    )
    assert list(graph.nodes(data=True)) == [
        (5, {"name": "Köln #1", "x": 1, "y": 2}),
        (2, {"name": "2", "x": 3, "y": 4}),
    ]
    assert list(nx.get_edge_attributes(graph, "bandwidth_bps").values()) == [1e9, 1e10]


def test_graphml_with_defaults_and_no_namespace(write):
    key = '<key id="d" for="edge" attr.name="delay_ms" attr.type="double"><default>2</default></key>'
    text = f'<graphml>{key}<graph><node id="b"/><node id="a"/><edge source="a" target="b"/></graph></graphml>'
    assert list(read_topology(write(text)).edges(data="delay_s")) == [("b", "a", 0.002)]


def test_d3_links_by_place(write):
    graph = read_topology(
        write('{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}')
    )
    assert described(graph)[1] == [(["a", "b"], [])]


def test_a_unit_is_never_guessed():
    graph = normalise(nx.Graph([(0, 1, {"bandwidth": 100, "latency": 3})]))
    assert graph.edges[0, 1, 0] == {}
    assert [repair.split("'")[2] for repair in graph.graph["repairs"]] == ["bandwidth", "latency"]


def test_opposite_edges_are_one_link():
    graph = normalise(nx.DiGraph([(0, 1, {"bandwidth_bps": 5}), (1, 0, {"bandwidth_bps": 3})]))
    assert list(graph.edges(data="bandwidth_bps")) == [(0, 1, 3)]


GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>{}</graph></graphml>'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph [ node [ id 0 ] node [ id 0 ] ]", "two nodes have the id 0"),
        ("graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "ends at 1"),
        ("graph [ node [ id 0 ]", "cut short"),
        ("graph [\nnode [ id 0 Latitude 47,3 ] ]", "line 2: not valid GML at '47,3'"),
        ("graph [ node [ id 0 Latitude 116.4 Longitude 39.9 ] ]", "swapped"),
        ('graph [ node [ id 0 ] edge [ source 0 target 0 delay "3 Mbps" ] ]', "unit of data rate"),
        ("graph [ node [ id 0 ] edge [ source 0 target 0 bandwidth_bps -1 ] ]", "above 0"),
        ("graph [ " + "a [ " * 99, "nested"),
        (GRAPHML.format('<node id="a"/><edge source="a" target="b"/>'), "ends at no node"),
        ('<!DOCTYPE graphml [<!ENTITY a "b">]>' + GRAPHML.format(""), "entities"),
        ('{"nodes": [{"id": {}}], "links": []}', "has no 'id'"),
        ('{"nodes": [1], "links": [],}', "not valid JSON"),
        ("[" * 100_000, "nested"),
        ("source,target\n1,2\n", "no topology"),
    ],
    ids=range(14),
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_topology(write(text))
