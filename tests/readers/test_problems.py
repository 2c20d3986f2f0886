import json
from dataclasses import fields

import numpy as np
import pytest

from vecsim.errors import InputError
from vecsim.readers import problems
from vecsim.readers.problems import read_problem, write_problem
from vecsim.scenario.settings import Method
from vecsim.schedulers.solving import solve
from vecsim.schedulers.synthetic import random_problem

GOOD = {
    "deadline": [1, None],
    "lane_free": [0.5],
    "lane": [0, 0],
    "ready": [[0, None], [0, 0]],
    "duration": [[0.4, None], [1, 2]],
    "back": [[0.1, None], [0, 0]],
    "value": [[2, None], [1, 3]],
}


def read(tmp_path, content):
    text = content if isinstance(content, str) else json.dumps(content)
    (tmp_path / "p.json").write_text(text, "utf-8")
    return read_problem(tmp_path / "p.json")


def test_null_forbids_an_option_and_lifts_a_deadline(tmp_path):
    problem = read(tmp_path, "\ufeff" + json.dumps(GOOD | {"note": "kept by its author"}, indent=2))
    assert problem.allowed.tolist() == [[True, False], [True, True]]
    plan = solve(problem, Method(name="mcts", label="mcts"))
    assert (plan["option"], plan["value"]) == ([0, 1], 5)


def test_a_problem_without_tasks_has_the_empty_plan(tmp_path):
    problem = read(tmp_path, {key: [] for key in GOOD})
    assert solve(problem, Method(name="mcts", label="mcts"))["option"] == []


def test_every_field_comes_back_exactly(tmp_path):
    problem = random_problem(np.random.default_rng(0), 7, 3)
    problem.deadline[0], problem.value[1, 0], problem.now, problem.own[:] = np.inf, -np.inf, 3.5, 9
    write_problem(problem, tmp_path / "p.json")
    again = read_problem(tmp_path / "p.json")
    for field in fields(problem):
        np.testing.assert_array_equal(getattr(again, field.name), getattr(problem, field.name), strict=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('{"deadline": [1,', "line 1, column 17: not JSON"),
        ("[" * 100_000, "nested"),
        ("[1]", "expected an object"),
        ('{"lane": [], "lane": []}', "'lane' is given twice"),
        ({"option": [1], "value": 2}, "looks like a plan"),
        (GOOD | {"format_version": 2}, "format version 2"),
        (GOOD | {"deadline": 1}, "deadline must be a list, not 1"),
        (GOOD | {"deadline": ["1 s", 2]}, r'deadline\[0\] must be a number, not "1 s"'),
        (GOOD | {"deadline": [float("nan"), 2]}, r"deadline\[0\] .* not null or NaN"),
        (GOOD | {"deadline": [1]}, "value has 2 entries, and needs 1: one for each task"),
        (GOOD | {"lane_free": [-1]}, r"lane_free\[0\] must be a number from 0"),
        (GOOD | {"lane_free": []}, "lane_free lists none"),
        (GOOD | {"lane": [0, 1]}, r"lane\[1\] must be a whole number from 0 to 0, not 1"),
        (GOOD | {"lane": [0, True]}, "not true"),
        (GOOD | {"ready": [[0, 0], [0]]}, r"ready\[1\] has 1 entries, and needs 2: one for each option"),
        (GOOD | {"duration": [[None, 1], [1, 1]]}, r"duration\[0\]\[0\] .* not null"),
        (GOOD | {"back": [[0, 0], [0, -1]]}, r"back\[1\]\[1\] .* not -1"),
        (GOOD | {"value": [[1, 10**400], [1, 1]]}, r"value\[0\]\[1\] .* not inf"),
        (GOOD | {"server": [0, -3]}, r"server\[1\]"),
    ],
    ids=lambda item: str(item)[-30:],
)
def test_each_malformation_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=f"p.json.*{message}"):
        read(tmp_path, content)


def test_a_problem_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "MAX_CELLS", 3)
    with pytest.raises(InputError, match="more than 3 tasks times options"):
        read(tmp_path, GOOD)
