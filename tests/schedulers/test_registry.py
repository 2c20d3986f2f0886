import importlib
import os
import random
import textwrap
from importlib.metadata import EntryPoint

import numpy as np
import pytest

from vecsim.errors import RunError, SettingError
from vecsim.scenario.settings import Method
from vecsim.schedulers import registry
from vecsim.schedulers.checking import check_scheduler
from vecsim.schedulers.synthetic import sample_problem


def build(name, file=None, **options):
    return registry.build(Method(name=name, label="A", file=file, options=options), np.random.default_rng(0))


def written(folder, body, name="mine.py"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(textwrap.dedent(body))
    return folder / name


def deciding(folder, statement):
    return build("Mine", written(folder, f"class Mine:\n    def decide(self, p):\n        {statement}\n"))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("mtcs", {}, "schedulers.A: unknown scheduler 'mtcs'; did you mean 'mcts'"),
        ("mcts", {"budgt": 3}, "schedulers.A.budgt: unknown key; did you mean 'budget'"),
        ("mcts", {"budget": 0}, "schedulers.A.budget: must be greater than or equal to 1"),
        ("annealing", {"budget": 10**9}, "schedulers.A.budget: must be less"),
        ("greedy", {"foresight": True}, "schedulers.A.foresight: unknown key"),
        ("exact", {"time_limit": 5}, "schedulers.A.time_limit"),
        ("mcts", {"weights": __file__}, "schedulers.A: .* is not a safetensors file"),
    ],
)
def test_bad_names_and_options_are_located(name, options, message):
    with pytest.raises(SettingError, match=message):
        build(name, **options)


def test_the_catalogue_describes_each_scheduler_in_its_own_words():
    lines = registry.catalogue()
    assert lines.keys() >= registry.BUILT_IN.keys() and len(set(lines.values())) == len(lines)


def test_a_users_class_gets_options_a_seed_and_a_problem_of_its_own(tmp_path):
    body = """
        class Mine:
            def __init__(self, answer=0):
                self.answer, self.draw = answer, self.rng.random()
            def decide(self, problem):
                problem.value[:] = 7
                return [self.answer] * len(problem.deadline)
        """
    scheduler, problem = build("Mine", written(tmp_path, body), answer=-1), sample_problem()
    assert scheduler.decide(problem).tolist() == [-1] * 4
    assert (problem.value != 7).all()
    assert scheduler.inner.draw == np.random.default_rng(0).random()
    with pytest.raises(SettingError, match="no option 'anser'; did you mean 'answer'"):
        build("Mine", tmp_path / "mine.py", anser=1)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("1 / 0", "line 3: ZeroDivisionError"),
        ("raise SystemExit(3)", "line 3: SystemExit"),
        ("pass", "line 2.* returned None"),
        ("return [0]", "returned .0.; a plan is one whole number for each task, and there are 4"),
        ("return [0.5] * 4", "whole number"),
        ("return [[0], 1, 2, 3]", "whole number"),
        ("return [True] * 4", "whole number"),
        ("return [-1, 999, 0, 0]", "gave task 1 option 999"),
        ("return [-2] * 4", "gave task 0 option -2"),
        ("return [0] * 4", "gave task 0 option 0, which is forbidden"),
    ],
)
def test_a_users_fault_is_named_with_its_place(tmp_path, statement, message):
    problem = sample_problem()
    problem.value[0, 0] = -np.inf
    with pytest.raises(RunError, match=f"scheduler 'A'.*mine.py.*{message}"):
        deciding(tmp_path, statement).decide(problem)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("class Mine(", "mine.py, line 1"),
        ("\nimport no_such_module", "mine.py, line 2: ModuleNotFoundError"),
        ("class Mime: pass", "no class 'Mine'; did you mean 'Mime'"),
        ("class Mine: pass", "needs a method decide"),
        ("class Mine:\n def __init__(self, k): pass\n def decide(self, p): pass", "missing 1 required"),
    ],
)
def test_a_file_that_cannot_be_used_is_bad_input(tmp_path, body, message):
    with pytest.raises(SettingError, match=message):
        build("Mine", written(tmp_path, body))


@pytest.mark.parametrize(
    ("helper", "at_load", "in_decide"),
    [
        ("beside.py", "from beside import K", "pass"),
        ("beside.py", "", "from beside import K"),
        ("beside.py", "import importlib", "K = importlib.import_module('beside').K"),
        ("bare/deep.py", "from bare import deep", "K = deep.K"),
    ],
)
def test_each_file_runs_with_the_present_text_of_its_helpers(tmp_path, helper, at_load, in_decide):
    def answer(folder):
        return build("Mine", tmp_path / folder / "mine.py").inner.decide(None)

    for folder, k in ("a", 1), ("b", 2):
        written(
            tmp_path / folder, f"{at_load}\nclass Mine:\n def decide(self, p):\n  {in_decide}\n  return K"
        )
        os.utime(written(tmp_path / folder, f"K = {k}", helper), (5.1, 5.1))
        assert answer(folder) == k
    assert [answer("a"), answer("b")] == [1, 2]
    os.utime(written(tmp_path / "a", "K = 3", helper), (5.2, 5.2))  # the same second and size
    assert [answer("a"), answer("b")] == [3, 2]


def test_a_helper_that_the_caller_imported_before_an_edit_is_read_again(tmp_path, monkeypatch):
    written(tmp_path, "K = 1", "early.py")
    monkeypatch.syspath_prepend(tmp_path)
    assert importlib.import_module("early").K == 1
    written(tmp_path, "K = 2", "early.py")
    body = "from early import K\nclass Mine:\n def decide(self, p): return K"
    assert build("Mine", written(tmp_path, body)).inner.decide(None) == 2


def test_an_entry_point_is_found_by_name(tmp_path, monkeypatch):
    written(tmp_path, "class Plug:\n    def decide(self, p): return [-1] * 4", "plug_in.py")
    monkeypatch.syspath_prepend(tmp_path)
    entries = [EntryPoint("Plug", "plug_in:Plug", registry.ENTRY_POINT_GROUP)]
    monkeypatch.setattr(registry, "entry_points", lambda group: entries)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    assert build("plug").decide(sample_problem()).tolist() == [-1] * 4
    assert "plug" in registry.catalogue()


class Careless:
    def decide(self, problem):
        return problem.value.argmax(axis=1)


class Careful:
    def decide(self, problem):
        scores = np.where(problem.allowed, self.rng.random(problem.value.shape), -1)
        return np.where(problem.allowed.any(axis=1), scores.argmax(axis=1), -1)


class Unseeded(Careful):
    def decide(self, problem):
        self.rng = np.random.default_rng(random.getrandbits(64))
        return super().decide(problem)


def test_the_checker_passes_a_sound_class_and_names_the_batch_that_breaks_another():
    check_scheduler(Careful)
    check_scheduler(Careful())
    with pytest.raises(RunError, match=r"forbidden.*the batch"):
        check_scheduler(Careless)
    with pytest.raises(RunError, match="differently under the same seed"):
        check_scheduler(Unseeded)
