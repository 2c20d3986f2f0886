import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers.inspection import inspect

REAL = {
    "traces/bologna_fcd.xml.gz": {"vehicles": 720, "samples": 92410, "duration_s": 299, "peak_vehicles": 495},
    "traces/bologna_60s_geo.xml.gz": {"vehicles": 148, "samples": 4704, "coordinates": "degrees"},
    "traces/bologna_60s.csv": {"vehicles": 148, "samples": 4704, "duration_s": 59},
    "traces/bologna_60s.parquet": {"vehicles": 148, "samples": 4704, "duration_s": 59},
    "traces/profog_fcd.xml": {"vehicles": 50, "samples": 4298, "peak_vehicles": 7, "x_m": [-1.6, 801.6]},
    "traces/default.ns_movements": {
        "vehicles": 2,
        "samples": 679,
        "duration_s": pytest.approx(99.847, abs=5e-4),
    },
    "traces/low99-ct-unterstrass-1day.filt.7.adj.mob": {"vehicles": 99, "samples": 792, "duration_s": 300.01},
    "traces/liverpool_route14_outbound.csv": {"vehicles": 8, "samples": 1533, "start": "2026-01-26T15:55:12"},
    "sites/site-optus-melbCBD.csv": {"sites": 125, "latitude": [-37.82091, -37.809041]},
    "topologies/Cogentco.gml": {"nodes": 197, "edges": 245, "linked_pairs": 243, "nodes_with_position": 186},
    "topologies/Geant2012.graphml": {"nodes": 40, "edges": 61, "edges_with_bandwidth": 39},
    "meters/DEOK_hourly.csv": {"readings": 57739, "step_s": 3600, "range": [907, 5445]},
    "meters/lbnl_building_kw.csv": {"readings": 5472, "step_s": 900, "missing": 743},
    "meters/lbnl_building_temp.csv": {"readings": 1680, "range": [50.18, 84.7]},
    "meters/smard_lu_2024_complete.csv": {"readings": 35616, "end": "2025-01-05T23:45:00"},
}
SMALL = [
    ("trace", "id,time,lat,lon\na,2024-01-31 10:00:00,47.3,8.5\na,2024-01-31 10:00:09,47.301,8.5\n"),
    ("trace", "7,2024-01-31 10:00:00,47.30001,8.50001\n7,2024-01-31 10:00:10,47.30101,8.50001\n"),
    ("trace", "0.0 a 500.5 7.5\n1.0 a 510.5 7.5\n"),
    ("trace", '<fcd-export><timestep time="0"><vehicle id="a" x="500" y="2"/></timestep></fcd-export>'),
    ("sites", "cell,lon,lat,created\n1,8.5,47.3,1459692000\n2,8.6,47.3,1459692007\n"),
    ("sites", "id,lat,lon,built\n1,47.3,8.5,2020-01-31\n2,47.4,8.5,2021-03-15\n"),
    ("sites", "name,lat,lon,created\nMill,47.3,8.5,1459692000\nQuay,47.4,8.5,1469692000\n"),
    ("trace", "vehicle,time,lat,lon,cell_id\na,0,47.3,8.5,1\na,9,47.301,8.5,2\n"),
    ("trace", "id,elapsed_time,x,y\na,0,500,7\na,1,510,7\n"),
    ("sites", "x,y\n8.5412,47.3765\n13.4051,52.5201\n"),
    ("meter", "Date;Time;Output;Wind\n31.01.2024;00:00;1,5;7\n31.01.2024;01:00;2;3\n"),
    ("meter", "45322,5.1\n45322.04167,6.2\n45322.08333,5.5\n"),
    ("tasks", "time,vehicle,size_kB,deadline\n0.5,a,200,3 ms\n1,b,300,4 ms\n"),
    ("hardware", "bandwidth,area efficiency,throughput,accuracy\n1,2,3,0.5\n"),
    (
        "topology",
        '{"nodes": [{"id": 1, "pos": [1, 2]}], "links": [{"source": 1, "target": 1, "delay_ms": 2}]}',
    ),
    ("topology", "graph [ node [ id 1 lat 47 lon 8 ] edge [ source 1 target 1 LinkSpeedRaw 1e9 ] ]"),
]


@pytest.mark.parametrize("name", REAL)
def test_published_facts_of_real_files(data, name):
    facts = inspect(data / name)
    assert {fact: facts[fact] for fact in REAL[name]} == REAL[name]


@pytest.mark.parametrize(("kind", "text"), SMALL, ids=range(len(SMALL)))
def test_the_kind_is_told_from_the_content(write, kind, text):
    assert json.loads(json.dumps(inspect(write(text)), allow_nan=False))["kind"] == kind


def test_a_file_that_needs_an_option_is_still_counted(write):
    facts = inspect(write(SMALL[1][1]))
    assert (facts["vehicles"], facts["samples"], facts["duration_s"]) == (1, 2, 10)
    assert "columns: {latitude: 3, longitude: 4}" in facts["needs"]
    assert "x_m" not in facts


@settings(max_examples=400)
@given(
    st.sampled_from(SMALL),
    st.integers(0, 110),
    st.integers(0, 12),
    st.text(',;"\n :-./e019[]\0é', max_size=3),
)
def test_an_edited_file_gives_facts_or_a_message(write, sample, place, removed, added):
    path = write(sample[1][:place] + added + sample[1][place + removed :])
    try:
        json.dumps(inspect(path), allow_nan=False)
    except InputError as error:
        assert str(error).startswith(str(path))


def test_other_json_is_not_taken_for_a_faulty_problem(write):
    with pytest.raises(InputError, match="not a node-link topology or a decision problem"):
        inspect(write('{"type": "FeatureCollection", "features": []}'))
