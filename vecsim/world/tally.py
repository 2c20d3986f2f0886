"""The sums over a run's tasks from which its row and small tables are made."""

import math
from collections import Counter

import numpy as np

from vecsim.model.arrays import Table
from vecsim.model.outcome import OUTCOMES, STAGES, Outcome
from vecsim.world.records import PLACES, Columns, Histogram, finished
from vecsim.world.reports import locate
from vecsim.world.world import World

MAP_SQUARES = 80  # along the longer side
REPLAY_VEHICLES, REPLAY_FRAMES = 300, 240


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


class Tally:
    def __init__(self, world: World, detailed: bool) -> None:
        """A detailed one also has the tables for the map and the replay."""
        self.world, self.state, self.detailed = world, world.state, detailed
        self.sums: Counter[str] = Counter()
        self.latency = Histogram()
        self.outcomes = np.zeros(len(OUTCOMES), np.int64)
        self.by_vehicle = np.zeros((3, world.layout.vehicles))  # tasks, those on time, utility
        self.by_server = np.zeros(len(self.state.periods), np.int64)
        self.by_quarter = np.zeros((2, 4))  # tasks, and the time that they waited
        places = [
            np.append(world.layout.rsus[:, k], axis)
            for k, axis in enumerate((world.layout.tracks.x_m, world.layout.tracks.y_m))
        ]
        self.corner = np.array([axis.min() for axis in places])
        self.square_m = max(1.0, *(np.ptp(axis) for axis in places)) / (MAP_SQUARES - 1)
        self.by_square = np.zeros(MAP_SQUARES**2 * len(OUTCOMES) if detailed else 0, np.int64)

    def add(self, tasks: Columns) -> None:
        state, outcome, done = self.state, tasks["outcome"], finished(tasks)
        on_time = outcome == Outcome.ON_TIME
        self.outcomes += np.bincount(outcome, minlength=len(OUTCOMES))
        self.latency.add(tasks["latency_s"][done])
        sums = {
            name: tasks[name].sum()
            for name in ("energy_vehicle_j", "energy_infrastructure_j", "utility", "importance")
        }
        sums |= {f"{stage}_s": (tasks[f"{stage}_s"] * done).sum() for stage in STAGES}
        sums["seen"] = (tasks["importance"] * tasks["quality"] * on_time).sum()
        if (clips := self.world.clips).classes:
            filmed = tasks["clip"] >= 0
            detectors = state.computers["detector"][tasks["server"][filmed & on_time]]
            sums["people"] = clips.people[tasks["clip"][filmed]].sum()
            sums["found"] = clips.found[tasks["clip"][filmed & on_time], detectors].sum()
        self.sums.update(sums)
        for row, weights in zip(self.by_vehicle, (None, on_time, tasks["utility"]), strict=True):
            row += np.bincount(tasks["vehicle"], weights, len(row))
        servers = len(self.by_server)
        self.by_server += np.bincount(np.minimum(tasks["server"], servers) + 1, minlength=servers + 2)[1:-1]
        elapsed = (tasks["created_s"] - state.warmup_s) / (state.duration_s - state.warmup_s)
        quarter = np.minimum(4 * elapsed, 3).astype(np.int64)
        for row, weights in zip(self.by_quarter, (None, tasks["latency_s"]), strict=True):
            row += np.bincount(quarter, weights, 4)
        if self.detailed:
            column, row = (
                ((tasks[axis] - low) / self.square_m + 0.5).astype(np.int64)
                for axis, low in zip(("x_m", "y_m"), self.corner, strict=True)
            )
            squares = np.clip(column, 0, MAP_SQUARES - 1) * MAP_SQUARES + np.clip(row, 0, MAP_SQUARES - 1)
            self.by_square += np.bincount(squares * len(OUTCOMES) + outcome, minlength=len(self.by_square))

    def row(self) -> dict[str, float]:
        state, sums, bound = self.state, self.sums, self.world.bound
        tasks, on_time, done = (
            int(self.outcomes.sum()),
            self.outcomes[0],
            self.outcomes[: Outcome.LATE + 1].sum(),
        )
        joules = sums["energy_vehicle_j"] + sums["energy_infrastructure_j"]
        made, in_time = self.by_vehicle[:2, self.by_vehicle[0] > 0]
        shares, servers = in_time / made, self.servers()
        edge = slice(self.world.routes.rsus)
        found, there = ("found", "people") if self.world.clips.classes else ("seen", "importance")
        return {
            "tasks": tasks,
            "on_time": _ratio(on_time, tasks),
            "finished": _ratio(done, tasks),
            "latency_mean_s": _ratio(sum(sums[f"{stage}_s"] for stage in STAGES), done),
            "latency_p95_s": self.latency.percentile(95),
            "latency_p99_s": self.latency.percentile(99),
            "energy_j": _ratio(joules, tasks),
            "energy_per_on_time_j": _ratio(joules, on_time),
            "utility": _ratio(sums["utility"], tasks),
            "utility_bound": _ratio(bound.total, tasks) if bound else math.nan,
            "accuracy": _ratio(sums[found], sums[there]),
            **{
                f"{name}_count" if name == "on_time" else name: int(n)
                for name, n in zip(OUTCOMES, self.outcomes, strict=True)
            },
            **{f"{stage}_s": _ratio(sums[f"{stage}_s"], done) for stage in STAGES},
            **{name: _ratio(sums[name], tasks) for name in ("energy_vehicle_j", "energy_infrastructure_j")},
            "idle_energy_j": float(servers["idle_energy_j"].sum()),
            "utilisation": float(np.average(servers["utilisation"][edge], weights=servers["lanes"][edge])),
            "fairness": _ratio(shares.sum() ** 2, len(shares) * (shares**2).sum()),
            **({"cache_hits": _ratio(state.hits, state.requests)} if state.holdings.size else {}),
            "energy_reference_j": state.scale.energy_reference_j,
            "content_reference": state.scale.content_reference,
        }

    def queues_grow(self) -> bool:
        """Whether latency rose from each quarter of the run to the next, to twice and by 1% of its length."""
        tasks, seconds = self.by_quarter
        if tasks.min() < 10:
            return False
        mean_s = seconds / tasks
        least_s = max(mean_s[0], 0.01 * (self.state.duration_s - self.state.warmup_s))
        return bool((np.diff(mean_s) > 0).all() and mean_s[-1] - mean_s[0] > least_s)

    def servers(self) -> dict[str, np.ndarray]:
        state, count = self.state, len(self.by_server)
        rows, span_s = state.computers[:count], state.duration_s - state.warmup_s
        utilisation = rows["busy_s"] / (rows["lanes"] * span_s)
        (down_s,) = _down_s(self.world, np.array([state.warmup_s, state.duration_s]))
        x_m, y_m = np.vstack([self.world.layout.rsus, np.full((count - self.world.routes.rsus, 2), np.nan)]).T
        return {
            "server": np.arange(count),
            "place": np.take(PLACES, rows["place"]),
            "x_m": x_m,
            "y_m": y_m,
            "lanes": rows["lanes"].copy(),
            "quality": rows["quality"].copy(),
            "tasks": self.by_server,
            "utilisation": utilisation,
            "idle_energy_j": rows["idle_power"] * np.maximum(0, (1 - utilisation) * span_s - down_s),
        }

    def tables(self) -> dict[str, Table]:
        tables: dict[str, Table] = {"latency": self.latency.table(), "servers": self.servers()}
        if self.detailed:
            vehicles = np.flatnonzero(self.by_vehicle[0])
            made, on_time, utility = self.by_vehicle[:, vehicles]
            tables["vehicles"] = {
                "vehicle": vehicles,
                "tasks": made.astype(int),
                "on_time": on_time.astype(int),
                "utility": utility / made,
            }
            squares = np.flatnonzero(self.by_square)
            column, row, outcome = np.unravel_index(squares, (MAP_SQUARES, MAP_SQUARES, len(OUTCOMES)))
            x_m, y_m = self.corner[:, None] + self.square_m * np.array([column, row])
            tables["map"] = {
                "x_m": x_m,
                "y_m": y_m,
                "outcome": np.take(OUTCOMES, outcome),
                "tasks": self.by_square[squares],
            }
            tables |= {
                "timeline": _timeline(self.world),
                "tracks": _tracks(self.world),
                **_network(self.world),
            }
        return tables


def _down_s(world: World, times: np.ndarray) -> np.ndarray:
    """[span between two times, server] for how long it is down."""
    down_s = np.zeros((len(times) - 1, len(world.state.periods)))
    for outage in world.outages:
        if outage.what == "server":
            down_s[:, outage.number] += np.diff(times.clip(outage.start_s, outage.end_s))
    return down_s


def _timeline(world: World) -> Table:
    state = world.state
    periods, (servers, count) = state.periods.T, state.periods.shape
    starts = np.arange(count) * state.period_s
    length_s = np.diff(starts, append=state.duration_s)[:, None]
    rows = state.computers[:servers]
    utilisation = periods["busy_s"] / (length_s * rows["lanes"])
    down_s = _down_s(world, np.append(starts, state.duration_s))
    idle_j = rows["idle_power"] * np.maximum(0, (1 - utilisation) * length_s - down_s)
    return {
        "time_s": starts.repeat(servers),
        "server": np.tile(np.arange(servers), count),
        "utilisation": utilisation.ravel(),
        "queue": (periods["waiting_s"] / length_s).ravel(),
        "energy_j": (periods["energy_j"] + idle_j).ravel(),
        "tasks": periods["tasks"].ravel().astype(np.int64),
    }


def _tracks(world: World) -> Table:
    """Every so-manyth vehicle, so that the same ones are seen from frame to frame."""
    state, layout, periods = world.state, world.layout, world.state.periods.shape[1]
    times = np.arange(0, periods, math.ceil(periods / REPLAY_FRAMES)) * state.period_s
    every = max(1, math.ceil(layout.mean_vehicles / REPLAY_VEHICLES))
    shown = np.flatnonzero(layout.tracks.vehicle % every == 0)
    frame, trip = np.nonzero(
        (layout.start_s[shown] <= times[:, None]) & (times[:, None] <= layout.end_s[shown])
    )
    points = locate(state, shown[trip], times[frame])
    return {
        "time_s": times[frame],
        "vehicle": layout.tracks.vehicle[shown[trip]],
        "x_m": points["x"],
        "y_m": points["y"],
    }


def _network(world: World) -> dict[str, Table]:
    rsus, state = world.layout.rsus, world.state
    edges = np.array([edge for edge in world.routes.edges if max(edge) < len(rsus)], int).reshape(-1, 2)
    down = [outage for outage in world.outages if outage.what != "link"]
    return {
        "rsus": {
            "rsu": np.arange(len(rsus)),
            "x_m": rsus[:, 0],
            "y_m": rsus[:, 1],
            "radius_m": np.full(len(rsus), state.radius_m),
        },
        "links": dict(zip(("x0_m", "y0_m", "x1_m", "y1_m"), rsus[edges].reshape(-1, 4).T, strict=True)),
        "outages": {
            "rsu": np.array([outage.number for outage in down], int),
            "what": np.array([outage.what for outage in down], str),
            "start_s": np.array([outage.start_s for outage in down], float),
            "end_s": np.array([min(outage.end_s, state.duration_s) for outage in down], float),
        },
    }
