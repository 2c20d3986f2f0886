"""Holds the offloading world against queueing theory, Ciw and EdgeCloudSim, and writes docs/validation.md.

    python analysis/validation.py [--seed N] [--out FILE]

Exits with status 1 if a check fails. The page's text is validation-page.md, beside this file.
"""

import argparse
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ciw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, stats

import vecsim

HERE = Path(__file__).parent
REPLICATIONS, WARMUP_S = 10, 500
EXPONENTIAL = {"exponential": 1e9}  # cycles: a second on the servers below, as are the next two on average
CONSTANT = 1e9
TWO_POINT = {"choice": [0.5e9, 3e9], "weights": [4, 1]}
TWO_POINT_SQUARE_S2 = 0.8 * 0.5**2 + 0.2 * 3**2


class Estimate(NamedTuple):
    mean: float
    half_width: float = 0.0  # of its 95% interval

    @classmethod
    def of(cls, replications: ArrayLike) -> "Estimate":
        values = np.asarray(replications, float)
        return cls(values.mean(), stats.sem(values) * stats.t.ppf(0.975, len(values) - 1))

    def __str__(self) -> str:
        return f"{self.mean:.4f} ± {self.half_width:.4f}" if self.half_width else f"{self.mean:.4f}"


class Check(NamedTuple):
    system: str
    measure: str
    ours: Estimate
    truth: Estimate
    tolerance: float | None = 0.02  # None where the models are known to differ

    @property
    def error(self) -> float:
        return self.ours.mean / self.truth.mean - 1

    @property
    def fails(self) -> bool:
        """Also where our interval is too wide to tell."""
        if self.tolerance is None:
            return False
        return not max(abs(self.error), self.ours.half_width / self.ours.mean) <= self.tolerance

    def __str__(self) -> str:
        verdict = "**fails**" if self.fails else "holds" if self.tolerance else "models differ"
        return (
            f"| {self.system} | {self.measure} | {self.ours} | {self.truth} | {self.error:+.2%} | {verdict} |"
        )


class Lab(NamedTuple):
    """Runs scenarios, each into a scratch folder that replaces the last."""

    seed: int
    folders: list[tempfile.TemporaryDirectory]

    def run(self, scenario: str | dict, changes: dict, **options: object) -> vecsim.Results:
        self.folders[:] = [tempfile.TemporaryDirectory(ignore_cleanup_errors=True)]
        changes, out = {"seed": self.seed} | changes, self.folders[0].name
        return vecsim.run(scenario, changes, out=out, jobs=1, figures=False, quiet=True, **options)

    def queue(self, tasks: int, types: dict[str, dict], changes: dict | None = None) -> vecsim.Results:
        """So many tasks in all, from one parked vehicle to one server. Rates are per second."""
        seconds = tasks / REPLICATIONS / sum(kind["rate"] for kind in types.values())
        scenario = {
            "duration": f"{seconds + WARMUP_S} s",
            "warmup": f"{WARMUP_S} s",
            "replications": REPLICATIONS,
            "vehicles": {"mobility": {"model": "parked"}},
            "tasks": {
                name: {"size": "1 Mbit"} | kind | {"rate": f"{kind['rate']}/s"}
                for name, kind in types.items()
            },
            "rsus": {"count": 1},
            "radio": {"model": "ideal"},
            "servers": {"frequency": "1 GHz"},
            "schedulers": ["nearest"],
        }
        return self.run(scenario, changes or {})


def job(rate: float, cycles: object, **more: object) -> dict[str, dict]:
    return {"job": {"rate": rate, "cycles": cycles, **more}}


def latency(system: str, results: vecsim.Results, theory_s: float) -> Check:
    return Check(system, "mean latency, s", Estimate.of(results.runs.latency_mean_s), Estimate(theory_s))


def latency_by(results: vecsim.Results, column: str) -> dict[object, Estimate]:
    """The mean latency of finished tasks for each value of a column of their records."""
    tasks = results.read_tasks([column, "latency_s", "outcome"])
    done = tasks[tasks.outcome.isin(["on_time", "late"])]
    means = done.groupby([column, "replication"], observed=True).latency_s.mean()
    return {value: Estimate.of(group) for value, group in means.groupby(column, observed=True)}


def state_probabilities(rate: float, lanes: int, places: int) -> np.ndarray:
    """Of 0 to `places` tasks in an M/M/c/K queue whose tasks take a second."""
    weights = np.cumprod([1.0, *(rate / min(count, lanes) for count in range(1, places + 1))])
    return weights / weights.sum()


def mmck_latency_s(rate: float, lanes: int, places: int) -> float:
    chances = state_probabilities(rate, lanes, places)
    return chances @ np.arange(places + 1) / (rate * (1 - chances[-1]))


def markov_queues(lab: Lab) -> Iterator[Check]:
    results, system = lab.queue(2_000_000, job(0.6, EXPONENTIAL)), "M/M/1, load 0.6"
    yield latency(system, results, 1 / (1 - 0.6))
    yield Check(
        system, "p95 latency, s", Estimate.of(results.runs.latency_p95_s), Estimate(math.log(20) / 0.4)
    )
    yield Check(system, "utilisation", Estimate.of(results.runs.utilisation), Estimate(0.6))

    results = lab.queue(1_500_000, job(3.2, EXPONENTIAL), {"servers.threads": 4})
    yield latency("M/M/4, load 0.8", results, mmck_latency_s(3.2, 4, places=1000))

    limited = {"servers.threads": 3, "servers.queue_limit": 2, "servers.discipline": "fifo"}
    results, system = lab.queue(600_000, job(3, EXPONENTIAL), limited), "M/M/3/5, load 1"
    blocked = Estimate.of(results.runs.rejected / results.runs.tasks)
    yield Check(system, "share blocked", blocked, Estimate(state_probabilities(3, 3, 5)[-1]))
    yield latency(system, results, mmck_latency_s(3, 3, 5))


def general_queues(lab: Lab) -> Iterator[Check]:
    """By Pollaczek and Khinchine's formula."""
    for system, rate, cycles, square_s2 in (
        ("M/D/1, load 0.7", 0.7, CONSTANT, 1),
        ("M/G/1, load 0.6", 0.6, TWO_POINT, TWO_POINT_SQUARE_S2),
    ):
        yield latency(
            system, lab.queue(1_500_000, job(rate, cycles)), 1 + rate * square_s2 / (2 * (1 - rate))
        )


def processor_sharing(lab: Lab) -> Iterator[Check]:
    """A task of x seconds takes x / (1 - load), whatever the distribution of work."""
    results = lab.queue(800_000, job(0.5, TWO_POINT), {"servers.discipline": "sharing"})
    for cycles, ours in latency_by(results, "cycles").items():
        work_s = cycles / 1e9
        yield Check("M/G/1-PS, load 0.5", f"latency of {work_s:g} s of work, s", ours, Estimate(work_s / 0.5))


def priorities(lab: Lab) -> Iterator[Check]:
    """By Cobham's formula. The work that a task finds in service is rate x E[S²] / 2 = 0.6 s."""
    types = {
        name: {"rate": 0.3, "cycles": EXPONENTIAL, "priority": k} for k, name in enumerate(["low", "high"])
    }
    ours = latency_by(lab.queue(1_200_000, types, {"servers.discipline": "priority"}), "type")
    for name, wait_s in (("high", 0.6 / (1 - 0.3)), ("low", 0.6 / ((1 - 0.3) * (1 - 0.6)))):
        yield Check("M/M/1, two priorities, load 0.6", f"{name} latency, s", ours[name], Estimate(1 + wait_s))


def tandems(lab: Lab) -> Iterator[Check]:
    """The band and then the server. Both networks have product form, so each stage is as if alone."""
    for system, sharing, size, tasks in (
        ("Tandem: M/M/1 band, M/M/1 server", "fifo", {"exponential": "1 Mbit"}, 1_000_000),
        ("Tandem: M/D/1-PS band, M/M/1 server", "equal", "1 Mbit", 500_000),
    ):
        radio = {"model": "fixed", "rate": "1.25 Mbit/s", "sharing": sharing}
        results = lab.queue(tasks, job(0.5, EXPONENTIAL, size=size), {"radio": radio})
        yield latency(system, results, 1 / (1.25 - 0.5) + 1 / (1 - 0.5))


def littles_law(lab: Lab) -> Iterator[Check]:
    """L from the servers' timelines, and λW from the tasks' records of other replications."""
    speeds = {"uniform": ["60 km/h", "140 km/h"]}  # at one speed, each run would keep its own convoys
    changes = {
        "duration": "4030 s",
        "warmup": "30 s",
        "timeline_step": "10 s",
        "replications": 2,
        "vehicles.computer": None,
        "vehicles.mobility": {"model": "ring", "length": "10 km", "count": 100, "speed": speeds},
        "tasks.video.rate": "0.3/s",
        "tasks.video.burst": 1,
        "servers.threads": 5,
        "servers.background_load": 0,
        "servers.discipline": "edf",
        "servers.drop_expired": True,
        "cloud": None,
    }
    seeds = [REPLICATIONS * lab.seed + k for k in range(REPLICATIONS)]
    results = lab.run("highway", changes, schedulers=["nearest"], sweep={"seed": seeds})
    timeline = results.table("timeline").query("time_s >= 30")
    held = (timeline.queue + timeline.utilisation).groupby(timeline.seed).sum() / timeline.time_s.nunique()
    tasks = results.read_tasks(["queue_s", "compute_s"], {"replication": 1})
    stays_s = (tasks.queue_s + tasks.compute_s).groupby(tasks.seed)
    product = stays_s.size() / 4000 * stays_s.mean()
    system = "Little's law: a ring road, ten EDF servers"
    yield Check(system, "tasks at servers, against λW", Estimate.of(held), Estimate.of(product))


def caches(lab: Lab) -> Iterator[Check]:
    """Che: an LRU cache holds what was asked for in the last T requests, T being such that it is full."""
    asked = np.arange(1, 1001) ** -0.8
    asked /= asked.sum()
    window = optimize.brentq(lambda window: -np.expm1(-asked * window).sum() - 100, 1, 1e6)
    types = job(0.5, CONSTANT, service={"size": "1 MB", "count": 1000, "zipf": 0.8})
    ours = Estimate.of(lab.queue(300_000, types, {"servers.cache": {"storage": "100 MB"}}).runs.cache_hits)
    che = Estimate(-asked @ np.expm1(-asked * window))
    yield Check("LRU, 100 of 1,000 services, Zipf 0.8", "hit rate", ours, che)


def against_ciw(lab: Lab) -> Iterator[Check]:
    """Three lanes, four places to wait, and two priorities with lognormal work."""
    classes = {"high": (1.5, 0.6, 0.9), "low": (2.0, 1.4, 1.0)}  # rate, and the work's mean and deviation
    types = {
        name: {"rate": rate, "cycles": {"lognormal": [mean_s * 1e9, sd_s * 1e9]}, "priority": -rank}
        for rank, (name, (rate, mean_s, sd_s)) in enumerate(classes.items())
    }
    servers = {"servers.threads": 3, "servers.queue_limit": 4, "servers.discipline": "priority"}
    results = lab.queue(700_000, types, servers)

    def work(mean_s: float, sd_s: float) -> ciw.dists.Lognormal:
        variance = math.log1p((sd_s / mean_s) ** 2)
        return ciw.dists.Lognormal(math.log(mean_s) - variance / 2, math.sqrt(variance))

    network = ciw.create_network(
        arrival_distributions={name: [ciw.dists.Exponential(rate)] for name, (rate, *_) in classes.items()},
        service_distributions={name: [work(*moments)] for name, (_, *moments) in classes.items()},
        priority_classes={name: rank for rank, name in enumerate(classes)},
        number_of_servers=[3],
        queue_capacities=[4],
    )
    theirs = []
    for replication in range(REPLICATIONS):
        ciw.seed(REPLICATIONS * lab.seed + replication)
        simulation = ciw.Simulation(network)
        simulation.simulate_until_max_time(WARMUP_S + 15_000)
        records = pd.DataFrame(simulation.get_all_records()).query(f"arrival_date >= {WARMUP_S}")
        served = records[records.record_type == "service"]
        latency_s = (served.exit_date - served.arrival_date).groupby(served.customer_class).mean()
        theirs.append({**latency_s, "blocked": 1 - len(served) / len(records)})
    truth, system = pd.DataFrame(theirs), "M/G/3/7, two priorities"
    for name, ours in latency_by(results, "type").items():
        yield Check(system, f"{name} latency, s", ours, Estimate.of(truth[name]))
    blocked = Estimate.of(results.runs.rejected / results.runs.tasks)
    yield Check(system, "share blocked", blocked, Estimate.of(truth.blocked))


def against_edgecloudsim(lab: Lab) -> Iterator[Check]:
    for vehicles, peer in pd.read_csv(HERE / "validation-edgecloudsim.csv").groupby("vehicles"):
        changes = {
            "vehicles.mobility.count": vehicles,
            "duration": f"{peer.minutes.max()} min",
            "replications": 3,
        }
        results, system = lab.run("edgecloudsim", changes), f"{vehicles:,} vehicles"
        ours = latency_by(results, "place") | {"all": Estimate.of(results.runs.latency_mean_s)}
        for place, tasks in (("edge", "on the edge"), ("cloud", "in the cloud"), ("all", "of all tasks")):
            # Its one cellular link is then full, and vecsim has no link that all vehicles share.
            tolerance = None if place != "edge" and peer.failed.mean() > 0.01 else 0.1
            yield Check(
                system, f"service time {tasks}, s", ours[place], Estimate.of(peer[f"{place}_s"]), tolerance
            )


TABLES = {
    "theory": [markov_queues, general_queues, processor_sharing, priorities, tandems, littles_law, caches],
    "ciw": [against_ciw],
    "edgecloudsim": [against_edgecloudsim],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=HERE.parent / "docs/validation.md")
    options = parser.parse_args()
    lab, checks = Lab(options.seed, []), {name: [] for name in TABLES}
    for name, parts in TABLES.items():
        for check in (check for part in parts for check in part(lab)):
            print(check, flush=True)
            checks[name].append(check)
    lab.folders.pop().cleanup()
    judged = [check for table in checks.values() for check in table if check.tolerance]
    failed = sum(check.fails for check in judged)
    page = (HERE / "validation-page.md").read_text(encoding="utf-8")
    tables = {name: "\n".join(map(str, table)) for name, table in checks.items()}
    facts = {
        "held": len(judged) - failed,
        "judged": len(judged),
        "seed": options.seed,
        "version": ciw.__version__,
    }
    options.out.write_text(page.format(**tables, **facts), encoding="utf-8")
    if failed:
        sys.exit(f"{failed} of {len(judged)} checks failed")


if __name__ == "__main__":
    main()
