import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from vecsim.errors import InputError
from vecsim.readers.traces import read_trace, referenced_files

FILES = {
    "run.sumocfg": """<configuration>
        <input><net-file value="grid.net.xml"/><additional-files value="more/all.add.xml"/></input>
        <end value="20"/><tripinfo-output value="trips.xml"/><log value="log.txt"/>
        <gui-settings-file value="absent.xml"/>
    </configuration>""",
    "more/all.add.xml": """<additional>
        <e1Detector id="d" lane="A0B0_0" pos="20" period="5" file="counts.xml"/><include href="cars.xml"/>
    </additional>""",
    "more/cars.xml": """<additional>
        <route id="r" edges="A0B0 B0B1"/>
        <vehicle id="a" route="r" depart="2"/><vehicle id="b" route="r" depart="6"/>
    </additional>""",
}


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "my city"
    (folder / "more").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "grid.net.xml").write_text("<net/>")
    return folder / "run.sumocfg"


@pytest.fixture
def home(config):
    home = Path(pytest.importorskip("sumo", reason="needs the sumo extra").SUMO_HOME)
    grid = ["--grid", "--grid.number=2", "--grid.length=300", "-o", config.with_name("grid.net.xml")]
    subprocess.run([home / "bin/netgenerate", *grid], check=True, capture_output=True)
    return home


def test_inputs_are_found_through_includes(config):
    assert [path.name for path in referenced_files(config)] == ["grid.net.xml", "all.add.xml", "cars.xml"]
    config.with_name("grid.net.xml").unlink()
    with pytest.raises(InputError, match=r"grid\.net\.xml, which does not exist"):
        referenced_files(config)


def test_sumo_runs_once_for_each_content_and_writes_nothing_beside_it(config, home, monkeypatch):
    before = sorted(config.parent.rglob("*"))
    trace = read_trace(config)
    assert (trace.names, trace.samples, trace.start_s) == (["a", "b"], 18 + 14, 2)
    assert sorted(config.parent.rglob("*")) == before
    with monkeypatch.context() as patch:
        patch.delattr(subprocess, "run")
        assert read_trace(config).samples == 32
    (config.parent / "more/cars.xml").write_text(FILES["more/cars.xml"].replace('"6"', '"7"'))
    assert read_trace(config).samples == 31


def test_sumos_own_error_is_passed_on(config, home):
    (config.parent / "more/cars.xml").write_text(FILES["more/cars.xml"].replace("B0B1", "nowhere"))
    with pytest.raises(InputError, match=r"SUMO stopped: Error.*nowhere"):
        read_trace(config)


def test_every_export_of_one_run_is_the_same_trace(config, home):
    folder, expected = config.parent, read_trace(config).tracks
    sumo = [home / "bin/sumo", "-n", "grid.net.xml", "-a", "more/cars.xml", "-e", "20", "-X", "never"]
    exports = {"a.xml": [], "b.xml": ["-H"], "c.csv": [], "d.csv": ["-H"], "e.parquet": []}
    for name, options in exports.items():
        subprocess.run([*sumo, *options, "--fcd-output", name], cwd=folder, check=True, capture_output=True)
    exporter = [
        sys.executable,
        home / "tools/traceExporter.py",
        "-i",
        "a.xml",
        "--ns2mobility-output",
        "f.tcl",
    ]
    subprocess.run([*exporter, "--shift", "0"], cwd=folder, check=True, capture_output=True)
    for name in [*exports, "f.tcl"]:
        tracks = read_trace(folder / name).tracks
        assert np.array_equal(tracks.time_s, expected.time_s), name
        assert np.allclose(tracks.x_m, expected.x_m, atol=0.006), name


def test_without_sumo_the_extra_is_named(config, monkeypatch):
    monkeypatch.setitem(sys.modules, "sumo", None)
    with pytest.raises(InputError, match="'sumo' extra"):
        read_trace(config)
