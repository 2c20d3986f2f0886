"""Video tasks through the whole simulator."""

import numpy as np
import pytest
from ruamel.yaml import YAML

import vecsim
from tests.video import films
from vecsim.errors import InputError

PEOPLE = np.array([20, 80, 0, 60])
FOUND = np.array([[20, 20, 0, 20], PEOPLE])
CYCLES = np.array([20 * 1e7, 20 * 5e7])
SCENARIO = """
duration: 20 s
vehicles:
  mobility: {model: highway, length: 2 km, arrival_rate: 0.1/s, speed: 40 km/h}
tasks:
  clips:
    rate: 0.4/s
    deadline: 700 ms
    video:
      file: street.mp4
      annotations: street.txt
      classes:
        small: {model: hog, cycles_per_frame: 1e7}
        strong: {model: detr, cycles_per_frame: 5e7}
rsus: {spacing: 1 km, radius: 550 m}
servers: {frequency: 2.5 GHz, class: [small, strong]}
schedulers: [nearest]
"""


@pytest.fixture
def run(tmp_path, finder):
    films.walkers(tmp_path / "street.mp4", PEOPLE // 20)
    (tmp_path / "street.yaml").write_text(SCENARIO)

    def run(overrides=(), out="out", source="street.yaml", **keys):
        return vecsim.run(tmp_path / source, overrides, out=tmp_path / out, jobs=1, figures=False, **keys)

    return run


def test_accuracy_is_the_people_found_in_clips_on_time(run):
    results = run()
    tasks = results.tasks
    on_time = tasks[tasks["outcome"] == "on_time"]
    assert 0 < len(on_time) < len(tasks)
    assert set(on_time["server"]) == {0, 1}
    found = FOUND[on_time["server"], on_time["clip"]].sum()
    assert results.runs["accuracy"].item() == pytest.approx(found / PEOPLE[tasks["clip"]].sum())


def test_a_task_has_its_clips_size_and_a_server_its_classes_cost_and_quality(run, tmp_path):
    results = run()
    tasks, clips = results.tasks, vecsim.inspect(tmp_path / "street.mp4")["clips"]
    assert tasks["size_bit"].tolist() == [clips[clip]["size_bit"] for clip in tasks["clip"]]
    done = tasks[tasks["outcome"] == "on_time"]
    np.testing.assert_allclose(done["compute_s"], CYCLES[done["server"]] / 2.5e9, rtol=1e-5)
    np.testing.assert_allclose(
        done["energy_infrastructure_j"], 1e-28 * CYCLES[done["server"]] * 2.5e9**2, rtol=1e-5
    )
    assert results.table("servers")["quality"].tolist() == [3 / 8, 1]


def test_cycles_per_bit_takes_the_place_of_the_measured_cost(run):
    done = run({"tasks.clips.cycles_per_bit": 1000}).tasks.query("outcome == 'on_time'")
    assert len(done)
    np.testing.assert_allclose(done["compute_s"], done["size_bit"] * 1000 / 2.5e9, rtol=1e-5)


def test_schedulers_cannot_tell_which_clips_hold_the_people(run, tmp_path):
    # Moving an unseen person to another clip keeps each class's mean quality, which is all that may be seen.
    rows = np.loadtxt(tmp_path / "street.txt", delimiter=",")
    unseen = rows[rows[:, 0] <= 20] * [1, 1, 20, 1, 1, 1, 1, 1, 1]
    for name, shift in ("early.txt", 0), ("late.txt", 40):
        np.savetxt(tmp_path / name, [*rows, *unseen + np.eye(9)[0] * shift], "%d", ",")
    early, late = (
        run({"tasks.clips.video.annotations": str(tmp_path / name)}, name + "-out", schedulers=["greedy"])
        for name in ("early.txt", "late.txt")
    )
    assert early.tasks[["server", "utility"]].equals(late.tasks[["server", "utility"]])
    assert early.runs["accuracy"].item() != late.runs["accuracy"].item()


def test_results_say_when_a_detector_is_the_reference_and_run_again_as_saved(run, tmp_path):
    results = run({"tasks.clips.video.annotations": None})
    assert any("no annotations" in warning for warning in results.warnings)
    saved = YAML(typ="safe").load(results.folder / "scenario.yaml")
    assert saved["tasks"]["clips"]["video"]["file"] == str(tmp_path / "street.mp4")
    again = run(out="again", source=results.folder / "scenario.yaml")
    assert again.runs["accuracy"].item() == results.runs["accuracy"].item()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"servers.class": "strng"}, "did you mean 'strong'"),
        ({"servers.class": None}, "servers.class: is required"),
        ({"servers.class": None, "tasks.clips.video.classes": None}, "cycles_per_bit: is required"),
        ({"tasks.clips.size": "3 Mbit"}, "size"),
        ({"tasks.clips.importance": 0.5}, "importance"),
        ({"servers.quality": 0.5}, "quality"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(run, overrides, message):
    with pytest.raises(InputError, match=message):
        run(overrides)
