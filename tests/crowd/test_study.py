import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import vecsim
from vecsim.crowd import study, training
from vecsim.errors import InputError, RunError
from vecsim.scenario.loading import load
from vecsim.study import Job

TINY = {"duration": "5 s", "people.count": 30, "robot.grid": [3, 3], "robot.starts": []}


def runs(controller, count=1, scenario="evacuation", **overrides):
    (settings,) = study.prepare([load(scenario, {"controllers": [controller]} | overrides).settings])
    return [study.run(Job(settings, settings.methods[0], replication)) for replication in range(count)]


def evacuated(done):
    return np.mean([run.row["evacuated"] for run in done])


def test_the_calibrated_room_jams_as_in_the_paper_and_shipped_robots_clear_it():
    none = evacuated(runs("none", 12))
    assert none == pytest.approx(262, abs=25)
    for name in ("parked", "dqn"):
        done = runs(name, 6)
        assert evacuated(done) > 1.3 * none
        assert not done[0].warnings
        assert all(sum(run.row[key] for key in ("evacuated", "inside", "waiting")) == 400 for run in done)


def test_the_shipped_image_network_has_learnt():
    pytest.importorskip("torch")
    done = runs("dqn-cnn", 6)
    assert evacuated(done) > 1.3 * 262
    assert not done[0].warnings


def test_the_room_as_written_does_not_jam():
    assert evacuated(runs("none", 2, "evacuation-paper")) > 390


def test_the_same_job_gives_the_same_run():
    first, second = (runs("random", duration="20 s")[0] for _ in range(2))
    np.testing.assert_equal((first.row, first.tables), (second.row, second.tables))


def test_shipped_weights_run_without_torch(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from vecsim.cli import main; main()"
    arguments = ["run", "evacuation", "--scheduler=dqn", "--set=replications=1", "--no-figures", "--out"]
    subprocess.run([sys.executable, "-c", code, *arguments, tmp_path], check=True)
    assert pd.read_csv(tmp_path / "runs.csv")["evacuated"].item() > 300


def test_weights_for_another_room_come_with_a_warning_and_without_that_rooms_learning_curve():
    (run,) = runs("dqn", **TINY)
    assert "trained on another room" in run.warnings[0]
    assert "learning" not in run.tables


def test_a_crowd_that_cannot_move_comes_with_a_warning():
    door = ["10.5 m", "5.5 m"]
    blocked = {"robot.grid": [1, 1], "robot.starts": [door], "people.count": 5, "people.speed": "1 m/s"}
    assert "nobody had left" in runs("random", duration="40 s", **blocked)[0].warnings[0]


def test_parked_walks_to_its_spot_at_the_robots_speed_and_stays():
    empty = {"people.count": 0, "room.inlets": [{"at": ["9 m", "10 m"], "rate": "1/min"}]}
    (run,) = runs({"name": "parked", "spot": ["8.4 m", "4.15 m"]}, **empty)
    path = np.c_[run.tables["timeline"]["robot_x_m"], run.tables["timeline"]["robot_y_m"]]
    assert np.hypot(*np.diff(path, axis=0).T)[:7] == pytest.approx([0.3] * 5 + [0] * 2, abs=1e-9)
    assert path[-1] == pytest.approx([8.4, 4.15])


def test_parked_works_its_way_through_the_jam_to_the_best_places_of_its_map():
    done = runs("parked", 9)
    best = done[0].tables["parked_map"]["evacuated"].max()
    assert np.median([run.row["evacuated"] for run in done]) > best - 8


@pytest.mark.parametrize(
    "controller",
    [
        {"name": "parked"},
        {"name": "dqn", "training": {"steps": 60, "warm_up": 20}},
        {"name": "dqn-cnn", "pixels": 21, "training": {"steps": 40, "warm_up": 20}},
    ],
)
def test_what_is_trained_runs_in_its_room_and_for_its_controller_alone(tmp_path, controller):
    pytest.importorskip("torch")
    out = tmp_path / "weights"
    vecsim.train("evacuation", controller, out, TINY, quiet=True)
    (run,) = runs({"name": controller["name"], "weights": str(out)}, **TINY)
    assert not run.warnings
    assert {"learning", "parked_map"} & set(run.tables)
    assert list(tmp_path.iterdir()) == [out]
    with pytest.raises(InputError, match=f"weights for the {controller['name']} controller"):
        runs({"name": "parked" if controller["name"] == "dqn" else "dqn", "weights": str(out)})


def test_an_interrupted_training_resumes_for_the_same_set_up_alone(tmp_path, monkeypatch):
    dqn = pytest.importorskip("vecsim.learning.dqn")
    monkeypatch.setitem(dqn.Dqn.train.__kwdefaults__, "checkpoint_every_s", 0)

    def train(name, stop=2.0, **options):
        def progress(share):
            shares.append(share)
            if share >= stop:
                raise KeyboardInterrupt

        controller, shares = {"name": "dqn", "training": {"steps": 60, "warm_up": 20}} | options, []
        settings = load("evacuation", TINY | {"controllers": [controller]}).settings
        with suppress(KeyboardInterrupt):
            training.train(settings, settings.methods[0], tmp_path / name, progress)
        return shares

    whole = train("whole")
    assert train("broken", stop=0.5) == whole[:3]
    assert train("broken", roaming=0) == whole
    assert train("broken") == whole[3:]
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_users_controller_steers_and_its_moves_are_checked(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "class Mine:\n    def __init__(self, move): self.move = move\n"
        "    def decide(self, episode): return self.move\n"
    )
    (run,) = runs({"name": f"{file}:Mine", "move": 0}, duration="1 s", **{"people.count": 1})
    assert run.tables["timeline"]["robot_y_m"] == pytest.approx([3.55, 3.85, 4.15])
    with pytest.raises(RunError, match="returned 7; a move is"):
        runs({"name": f"{file}:Mine", "move": 7})


@pytest.mark.parametrize(
    ("controller", "message"),
    [
        ("parkd", "did you mean 'parked'"),
        ({"name": "parked", "spot": ["1 m", "1 m"]}, "controllers.parked.spot: .* off the robot's grid"),
        ({"name": "dqn", "training": {"step": 5}}, "controllers.dqn.training.step: unknown key"),
    ],
)
def test_a_wrong_controller_is_refused(controller, message):
    with pytest.raises(InputError, match=message):
        runs(controller)
