import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers import trips
from vecsim.readers.projection import Projection
from vecsim.readers.traces import read_trace

GEOD = pyproj.Geod(ellps="WGS84")


def trip_times(trace):
    return [times.tolist() for times in np.split(trace.tracks.time_s, trace.tracks.first[1:-1])]


def test_four_formats_of_one_run_agree(data):
    xml = read_trace(data / "traces/bologna_60s_geo.xml.gz")
    text, parquet = (read_trace(data / f"traces/bologna_60s.{suffix}") for suffix in ("csv", "parquet"))
    whole = read_trace(data / "traces/bologna_fcd.xml.gz")
    assert xml.names == text.names == parquet.names == whole.names[:148]
    assert np.array_equal(text.tracks.x_m, whole.tracks.x_m[whole.tracks.time_s < 60])
    assert np.allclose(text.tracks.y_m, parquet.tracks.y_m, atol=0.006)
    # SUMO's metres are UTM's, whose north is turned, so only distances can agree.
    here, there = (np.hypot(t.x_m - t.x_m[0], t.y_m - t.y_m[0]) for t in (xml.tracks, text.tracks))
    assert np.abs(here - there).max() < 0.5


def test_gaps_in_a_real_log_are_its_trips(data):
    path = data / "traces/liverpool_route14_outbound.csv"
    assert len(read_trace(path).tracks.vehicle) == pd.read_csv(path).trip_id.nunique() == 16
    assert len(read_trace(path, max_gap_s=4000).tracks.vehicle) == 8


@given(st.floats(-180, 180), st.floats(-75, 75), st.floats(0, 360), st.floats(1, 100e3))
def test_projected_lengths_are_geodesic_ones(longitude, latitude, bearing, length_m):
    far = GEOD.fwd(longitude, latitude, bearing, length_m)[:2]
    longitudes, latitudes = [longitude, far[0]], [latitude, far[1]]
    x_m, y_m = Projection.around(longitudes, latitudes).to_metres(longitudes, latitudes)
    assert np.hypot(np.diff(x_m), np.diff(y_m))[0] == pytest.approx(length_m, rel=1e-4)


LOGS = {
    "T-Drive": (116.5, 39.9, "", "7,2008-02-02 15:36:{s:02},{lon},{lat}"),
    "Cabspotting": (-122.4, 37.7, "", "{lat} {lon} 0 12130846{s:02}"),
    "New York": (-73.9, 40.7, "", "cab7,12130846{s:02},{lat},{lon},13.5"),
    "Rome": (12.48, 41.88, "", "156;2014-02-01 00:00:{s:02}.739166+01;POINT({lat} {lon})"),
    "GeoLife": (
        116.3, 39.9, "Geolife trajectory\nWGS 84\nIn feet\n0,2,255,My Track,0,0,2,8421376\n0\n",
        "{lat},{lon},0,492,39744.1201851852,2008-10-23,02:53:{s:02}",
    ),
    "spreadsheet days": (116.5, 39.9, "", "7,{days:.8f},{lon},{lat}"),
    "well-known text": (8.5, 47.3, "unit,epoch,geometry\n", "u1,12130846{s:02},POINT ({lon} {lat})"),
    "words": (8.5, 47.3, "Bus No,GPS Lat,GPS Lng,Date,Time\n", "4,{lat},{lon},31/01/2024,10:00:{s:02}"),
    "x and y": (8.5, 47.3, "t,id,x,y\n", "{s},a,{lon},{lat}"),
    "numbered rows": (8.5, 47.3, "id,time,lat,lon\n", "{s},{s},{lat},{lon}"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LOGS)
def test_layouts_of_gps_logs(write, layout):
    longitude, latitude, header, row = LOGS[layout]
    rows = [
        row.format(s=s, days=39480.5 + s / 86400, lon=f"{longitude + s / 1e4:.5f}", lat=f"{latitude:.5f}")
        for s in (45, 0, 30, 15)
    ]
    trace = read_trace(write(header + "\n".join(rows)))
    assert trip_times(trace) == [pytest.approx([0, 15, 30, 45])]
    east_m = GEOD.inv(longitude, latitude, longitude + 0.0045, latitude)[2]
    assert trace.tracks.x_m[-1] - trace.tracks.x_m[0] == pytest.approx(east_m, rel=1e-4)


def test_porto_polylines(write):
    trace = read_trace(
        write(
            '"TRIP_ID","TAXI_ID","TIMESTAMP","MISSING_DATA","POLYLINE"\n'
            '"1","20000589","1372636858","False","[[-8.618643,41.141412],[-8.618499,41.141376],[-8.62,41.1425]]"\n'
            '"2","20000589","1372636900","False","[]"\n'
            '"3","20000589","1372636958","False","[[-8.639847,41.159826],[-8.640351,41.159871]]"\n'
        )
    )
    assert trip_times(trace) == [[0, 15, 30], [100, 115]]
    assert trace.projection.latitude == 41.1425


@pytest.mark.parametrize(
    "text",
    [
        "time,id,x,y\n0,a,5,7\n2,a,25,7\n",
        "0.0,a,5.10,7.00,9.50\n2.0,a,25.10,7.00,9.50\n",
        "0.00,1,5.10,7.00\n2.00,1,25.10,7.00\n",
        "1,0.0,5.1,7.0\n1,2.0,25.1,7.0\n",
        "Vehicle,Time (ms),X (km),Y (km)\na,0,0.005,0.007\na,2000,0.025,0.007\n",
        "timestep_time;vehicle_id;vehicle_x;vehicle_y\n" + "0.00;;;\n" * 300 + "1.00;a;5;7\n3.00;a;25;7\n",
    ],
    ids=lambda text: text[:20],
)
def test_small_metres_are_not_taken_for_degrees(write, text):
    trace = read_trace(write(text))
    assert trace.projection is None
    assert (len(trace.names), trace.duration_s) == (1, 2)
    assert np.diff(trace.tracks.x_m) == pytest.approx([20])


def test_typed_parquet(tmp_path):
    times = pd.to_datetime(["2024-01-31 11:00:00+01:00", "2024-01-31 11:00:10+01:00"])
    frame = pd.DataFrame(
        {"taxi": pd.Categorical(["a", "a"]), "when": times, "lat": 47.3, "lon": [8.5, 8.501]}
    )
    frame.to_parquet(tmp_path / "fixes")
    trace = read_trace(tmp_path / "fixes")
    assert (trace.names, trace.start_s, trace.duration_s) == (["a"], times[0].timestamp(), 10)


def test_columns_by_hand_settle_what_the_file_leaves_open(write):
    path = write("7,2024-01-31 10:00:00,47.30001,8.50001\n7,2024-01-31 10:00:10,47.30101,8.50001\n")
    with pytest.raises(InputError, match=r"may be the latitude; set columns: \{latitude: 3, longitude: 4\}"):
        read_trace(path)
    assert read_trace(path, {"latitude": 3, "longitude": 4}).projection == Projection(8.50001, 47.30001)


def test_faulty_fixes_are_left_out_and_counted(write):
    rows = [f"a,{t},{116.5 + t / 1e4:.5f},39.9" for t in range(30)]
    rows[5], rows[10], rows[15], rows[20] = "a,5,0,0", "a,10,117.5,39.9", "a,15,255,96", "a,20,,"
    trace = read_trace(write("\n".join(["id,time,lon,lat", *rows, rows[3]])))
    assert trip_times(trace) == [[t for t in range(30) if t not in (5, 10, 15, 20)]]
    assert len(trace.repairs) == 5
    assert trace.samples == 30


def test_absence_and_teleports_split_trips(write):
    rows = [f"{t},a,{10 * t + 5000 * (t > 24)},0" for t in range(30) if t not in (10, 11)]
    trace = read_trace(write("\n".join(["time,id,x,y", *rows])))
    assert [(times[0], times[-1]) for times in trip_times(trace)] == [(0, 9), (12, 24), (25, 29)]


def test_a_slow_reporter_among_quick_ones_keeps_its_trip(write):
    rows = [
        f"{name},{t * step},8.5,47.3"
        for name, step, count in (("a", 5, 50), ("b", 600, 5))
        for t in range(count)
    ]
    assert read_trace(write("\n".join(["id,time,lon,lat", *rows]))).tracks.vehicle.tolist() == [0, 1]


@given(st.sets(st.tuples(st.integers(0, 3), st.integers(0, 40)), min_size=1), st.randoms())
def test_trips_are_the_runs_of_each_vehicles_samples(write, samples, random):
    rows = [f"v{vehicle},{t},{1000 + t},{vehicle}" for vehicle, t in sorted(samples)]
    random.shuffle(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trips, "_BLOCK", 3)
        trace = read_trace(write("\n".join(["vehicle,time,x,y", *rows])), max_gap_s=1)
    found = [
        (int(trace.names[vehicle][1:]), t + trace.start_s)
        for vehicle, times in zip(trace.tracks.vehicle, trip_times(trace), strict=True)
        for t in times
    ]
    assert sorted(found) == sorted(samples)
    assert len(trace.tracks.vehicle) == sum((vehicle, t - 1) not in samples for vehicle, t in samples)
    assert np.array_equal(trace.tracks.x_m, 1000 + trace.start_s + trace.tracks.time_s)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,time,lat,lon\na,0,116.5,39.9\na,9,116.501,39.9\n", "swapped"),
        ("id,time,lat,lon\na,0,-73.9,40.7\na,9,-73.901,40.7\n", "swapped"),
        ("id,time,x,y\na,0,39.9,116.5\na,9,39.9,116.501\n", "swapped"),
        ("id,time,lat,lon\na,0,5300,4100\na,9,5400,4100\n", "are these metres"),
        (
            "who,time,x,y\n" + "".join(f"{k % 2},{k // 2},{k % 2 * 900},0\n" for k in range(20)),
            "two places at once",
        ),
        ("id,time,east,north\na,0,1,2\n", "which column holds the position"),
        ("1,0,500,700\n1,1,510,700\n", "which column holds the time"),
        ("graph [ node [ id 0 ] ]", "this is GML"),
        ("<routes><vehicle id='a'/></routes>", "root <routes>"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_trace(write(text))


def test_xml_is_read_without_the_heavy_libraries(write):
    path = write('<fcd-export><timestep time="0"><vehicle id="a" x="500" y="2"/></timestep></fcd-export>')
    program = (
        "import sys; from vecsim.readers.traces import read_trace; read_trace(sys.argv[1]);"
        "print({'pandas', 'pyarrow', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True).strip() == "set()"


@pytest.mark.parametrize("head", [b"$node_(0) set X_ 1\n", b"time,vehicle,x,y\n1,a,2,3\n"])
def test_a_gzip_bomb_is_refused_before_many_of_its_lines_are_read(write, head):
    faulty_late = head + b"\n" * 200_000 + b"setdest,1,2,3,4,5\n"
    with pytest.raises(InputError, match="expands more than 300 times"):
        read_trace(write(gzip.compress(faulty_late) + 20 * gzip.compress(b"\n" * 10_000_000)))


def test_parquet_that_is_all_repeats_is_refused(tmp_path):
    block = pa.table(dict.fromkeys(("time", "x", "y"), np.zeros(1_000_000, np.int8)))
    with pq.ParquetWriter(tmp_path / "bomb.parquet", block.schema, compression="zstd") as file:
        for _ in range(10):
            file.write_table(block)
    with pytest.raises(InputError, match="expands more than 300 times"):
        read_trace(tmp_path / "bomb.parquet")
