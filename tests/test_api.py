import json
import re
from pathlib import Path

import pytest

import vecsim
from vecsim.errors import require
from vecsim.scenario.loading import shipped

TINY = Path(__file__).parent / "experiment/tiny.yaml"


def test_every_public_name_is_there_and_no_package_hides_it():
    assert all(callable(getattr(vecsim, name)) for name in vecsim.__all__)
    assert not {path.stem for path in Path(vecsim.__file__).parent.iterdir()} & set(vecsim.__all__)
    assert not hasattr(vecsim, "nothing")


@pytest.mark.parametrize("name", shipped())
def test_a_new_scenario_is_the_shipped_one_from_another_place(name, tmp_path):
    file = vecsim.new(tmp_path / "deep" / "highway.yaml", name)
    assert vecsim.load(file).points == vecsim.load(name).points
    assert re.findall("#.*", file.read_text()) == re.findall("#.*", shipped()[name].read_text())


def test_sweeps_and_overrides_are_dictionaries():
    scenario = vecsim.load(TINY, {"tasks.job.rate": "2/s"}, sweep={"servers.threads": range(1, 4)})
    assert [point.values for point in scenario.points] == [{"servers.threads": n} for n in (1, 2, 3)]
    assert scenario.settings.tasks["job"].rate == 2
    assert list(vecsim.load(scenario, sweep={"seed": [1]}).points[0].values) == ["seed"]
    assert vecsim.load(scenario, sweep={}).points[0].values == {}


def test_a_baseline_that_is_not_run_is_dropped():
    scenario = vecsim.load(TINY, {"baseline": "local"})
    assert vecsim.load(scenario, schedulers="random").settings.baseline is None
    assert vecsim.load(scenario, schedulers=["random", "local"]).settings.baseline == "local"


def test_every_public_name_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8")
    assert [name for name in vecsim.__all__ if not re.search(rf"`(vecsim\.)?{name}\b", manual)] == []


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        ({"url": "file:///v", "dir_info": {"editable": True}}, '-e ".[learn]" in the vecsim checkout'),
        ({"url": "file:///v.whl", "archive_info": {}}, '"vecsim[learn] @ file:///v.whl"'),
        (
            {"url": "file:///v", "vcs_info": {"vcs": "git", "commit_id": "c0"}},
            '"vecsim[learn] @ git+file:///v@c0"',
        ),
    ],
)
def test_a_missing_extra_is_installed_from_where_vecsim_came(origin, command, tmp_path, monkeypatch):
    (tmp_path / "vecsim-0.dist-info").mkdir()
    (tmp_path / "vecsim-0.dist-info/direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(vecsim.InputError) as error:
        require("not_installed", "learn")
    assert str(error.value).endswith(f"pip install {command}")


def test_an_option_of_solve_needs_its_value():
    with pytest.raises(vecsim.InputError, match="an option and its value"):
        vecsim.solve("problem.json", "mcts", ["budget"])
