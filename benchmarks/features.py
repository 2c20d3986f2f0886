"""What each feature adds to a task, in a world of the usual size and in one ten times as large.

python benchmarks/features.py [WORD]...      only the rows whose names hold one of the words
"""

import sys
import tempfile
from pathlib import Path

from throughput import bare_timeout_s

import vecsim

SCENARIO = Path(__file__).with_name("throughput.yaml")
MAX_GROWTH = 2
FAILURES = {"up": {"exponential": "10 min"}, "down": "5 s"}
OWN = {"frequency": "1 GHz"}
CHAIN = {"a": {}, "b": {"after": {"a": "50%"}}, "c": {"after": {"b": "10%"}}}
FEATURES = {
    "nothing (`earliest-finish`)": {},
    **{f"`{name}`": {"schedulers": [name]} for name in ("random", "greedy", "priced", "mcts", "dqn")},
    "radio `3gpp`": {"radio": {"model": "3gpp"}},
    "radio `fixed`": {"radio": {"model": "fixed", "rate": "100 Mbit/s"}},
    "handover with hysteresis": {"radio.handover": {"hysteresis": "3 dB", "interruption": "50 ms"}},
    "band shared equally": {"radio.sharing": "equal"},
    "slices of the band": {"radio.slices": {"period": "1 s"}},
    **{
        f"discipline `{name}`": {"servers.discipline": name}
        for name in ("fifo", "edf", "priority", "sharing")
    },
    "queue limit": {"servers.queue_limit": 10},
    "service cache": {
        "servers.cache": {"storage": "100 MB"},
        "tasks.video.service": {"size": "1 MB", "count": 500},
    },
    "queueing links": {"backhaul.queue": True},
    "stale state": {"decisions.state_age": "100 ms"},
    "neighbours' computers": {"vehicles.computer": OWN, "vehicles.v2v": {"range": "150 m"}},
    "server faults, retries": {"faults": {"servers": FAILURES, "retries": 1}},
    "link faults": {"faults": {"links": FAILURES}},
    "a graph of three steps": {"tasks.video.steps": CHAIN},
    "mobility `ring`": {"model": "ring"},
    "mobility `manhattan`": {"model": "manhattan"},
}


def sized(changes: dict, size: int) -> dict:
    """A kilometre of road, or a square kilometre of streets, has an RSU and 100 vehicles."""
    fleet = {"count": 1000 * size, "speed": "40 km/h"}
    roads = {
        "ring": {"length": f"{10 * size} km"},
        "manhattan": {"blocks": [20, 8] if size == 1 else [40, 40]},
    }
    road = {"vehicles.mobility.length": f"{10 * size} km"}
    if "model" in changes:
        changes, road = {}, {"vehicles.mobility": changes | fleet | roads[changes["model"]]}
    return {"duration": f"{400 / size**0.5} s", **road, **changes}


def microseconds(changes: dict) -> float:
    with tempfile.TemporaryDirectory() as out:
        runs = vecsim.run(SCENARIO, changes, out=out, jobs=1, figures=False, quiet=True).runs
        return 1e6 * runs.cpu_s.sum() / runs.tasks.sum()


def main() -> None:
    print(f"A bare SimPy timeout: {bare_timeout_s() * 1e6:.2f} us\n")
    print("| feature | 1,000 vehicles, 10 RSUs | 10,000 vehicles, 100 RSUs |\n|---|---|---|")
    grown = []
    for name, changes in FEATURES.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            usual, large = (microseconds(sized(changes, size)) for size in (1, 10))
            print(f"| {name} | {usual:.1f} | {large:.1f} |", flush=True)
            grown += [name] * int(large > MAX_GROWTH * usual)
    if grown:
        sys.exit(f"a task costs over {MAX_GROWTH} times as much in the large world with: {', '.join(grown)}")


if __name__ == "__main__":
    main()
