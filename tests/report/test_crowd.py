import numpy as np
import pytest
from PIL import Image

import vecsim
from vecsim.report import crowd, style


def test_figures_show_the_runs(tmp_path):
    results = vecsim.run(
        "evacuation",
        {"replications": 2},
        schedulers=["none", "parked", "dqn"],
        out=tmp_path,
        jobs=1,
        figures=False,
    )
    with style.theme():
        figures = dict(crowd.figures(results))
    assert list(figures) == ["over-time", "parked-map", "learning", "paths"]
    ends = [line.get_ydata()[-1] for line in figures["over-time"].axes[0].lines]
    assert ends == pytest.approx(results.summary["evacuated"].tolist())
    assert np.size(figures["parked-map"].axes[0].collections[0].get_array()) == 12 * 18


def test_a_room_that_empties_without_a_robot_is_drawn_and_animated(tmp_path):
    changes = {"replications": 2, "room.inlets": [], "people.count": 20}
    results = vecsim.run(
        "evacuation", changes, schedulers=["none"], out=tmp_path / "run", jobs=1, figures=False
    )
    with style.theme():
        (line,) = dict(crowd.figures(results))["over-time"].axes[0].lines
    assert line.get_ydata()[-1] == 20
    ((path, _),) = crowd.extras(results, tmp_path)
    with Image.open(path) as animation:
        assert animation.n_frames > 2


def test_a_run_that_ends_between_two_moments_leaves_no_dip_in_the_force_of_the_others(tmp_path):
    changes = {"replications": 6, "room.inlets": [], "duration": "2000 s"}  # a moment every 5 s
    results = vecsim.run("evacuation", changes, schedulers=["none"], out=tmp_path, jobs=1, figures=False)
    with style.theme():
        (line,) = dict(crowd.figures(results))["over-time"].axes[1].lines
    runs = [run for _, run in results.table("timeline").groupby("replication")]
    for time_s, force_kn in line.get_xydata():
        # A row has the peak since the row before.
        forces_n = [run["force_n"][run["time_s"] >= time_s].head(1).sum() for run in runs]
        assert force_kn == pytest.approx(np.mean(forces_n) / 1e3)
