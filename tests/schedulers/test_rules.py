from collections import Counter

import numpy as np
import pytest

from tests.world.worlds import QUEUE, at, tasks_of

WORLD = {
    "rsus.count": 3,
    "vehicles": {"mobility": {"at": [["1 km", "0 m"]]}, "computer": {"frequency": "1 GHz"}},
    "servers": {"threads": 2, "frequency": ["4 GHz", "1 GHz", "2 GHz"], "speeds": [0.5, 1]},
    "cloud": {"frequency": "1 GHz"},
    "decisions.interval": "1 s",
}


def placed(name, burst, **changes):
    return tasks_of(QUEUE, at(0) | WORLD | {"schedulers": [name], "tasks.job.burst": burst, **changes})


@pytest.mark.parametrize(
    ("name", "servers"),
    [
        ("local", [4] * 6),
        ("nearest", [1] * 6),
        ("cloud", [3] * 6),
        ("round-robin", [0, 1, 2, 3, 4, 0]),
        ("earliest-finish", [0, 0, 2, 2, 0, 0]),
    ],
)
def test_each_rule_takes_its_computer_at_full_speed(name, servers):
    tasks = placed(name, 6, **{"servers.frequency": ["4 GHz", "1 GHz", "2.1 GHz"]})
    assert tasks.server.tolist() == servers
    assert (tasks.speed == 1).all()


def test_a_rule_takes_the_earliest_lane_in_deadline_order_and_ignores_lateness():
    tasks = placed("nearest", 6, **{"tasks.job.deadline": {"uniform": ["1 ms", "2 ms"]}})
    assert tasks.sort_values("deadline_s").finish_s.tolist() == [1, 1, 2, 2, 3, 3]
    assert (tasks.outcome == "late").all()


def test_earliest_finish_rejects_what_would_be_late():
    tasks = placed("earliest-finish", 5, **{"tasks.job.deadline": "0.3 s"})
    assert Counter(tasks.outcome) == {"on_time": 2, "rejected": 3}


def test_random_is_even_over_computers_however_many_lanes_they_have():
    assert np.bincount(placed("random", 2000).server).tolist() == pytest.approx([400] * 5, abs=60)


def test_a_rule_falls_back_where_its_computer_is_missing_or_full():
    assert placed("cloud", 1, cloud=None).server.tolist() == [0]
    full = {"servers.queue_limit": 0, "decisions.interval": "0 s"}
    assert placed("nearest", 7, **full).server.tolist() == [1, 1, 0, 0, 2, 2, 4]
