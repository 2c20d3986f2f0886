"""What can be told of a scenario before it runs: its load, its references, and whether it makes sense."""

from dataclasses import dataclass

import numpy as np

from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.model.energy import compute_j
from vecsim.model.streams import Streams
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.traffic import Trace
from vecsim.world import arrivals, computers, faults, workload
from vecsim.world.airlink import radio_of, rate_range_bps
from vecsim.world.backhaul import Routes
from vecsim.world.content import Clips
from vecsim.world.layout import Layout, lay_out, sample_traffic, to_metres

MAX_TASKS = 1_000_000_000
MAX_TASKS_AT_ONCE = 2_000_000
MAX_ROWS = 20_000_000
MAX_LINKS = 200_000
FARTHEST_M = 1e6  # even a radio without a limit is not meant to reach further


@dataclass(frozen=True)
class Need:
    """What one task type asks for in a run: its expected tasks, and their mean and largest figures."""

    tasks: float
    mean_bit: float
    mean_cycles: float
    largest_bit: float
    largest_cycles: float
    largest_content: float


class Outlook:
    """Of a scenario's first replication. Making one raises what a run would raise as it starts."""

    def __init__(self, settings: OffloadingSettings) -> None:
        self.settings, self.streams = settings, Streams(settings.seed)
        self.layout, self.clips = lay_out(settings, self.streams), Clips(settings)
        self.radio, self.radius_m = radio_of(settings)
        if isinstance(settings.vehicles.mobility, Trace) or settings.rsus.file or settings.rsus.at:
            _check_coverage(settings, self.layout, self.radius_m)
        # Enough vehicles for every turn of their lists, whatever the first replication has.
        self.groups = list(computers.groups(settings, len(self.layout.rsus), 60))
        self.best, self.speeds = computers.build(self.groups, self.clips, None)
        self.slots_each = 1 + workload.most_steps(settings)
        self.needs = [self._need(name) for name in settings.tasks]
        self.tasks = sum(need.tasks for need in self.needs)
        self._check_limits()
        if settings.faults or settings.backhaul.file or settings.backhaul.graph:
            routes = Routes(settings, self.layout)
            if settings.faults:
                faults.outages(settings.faults, routes, self.layout.duration_s, self.streams)

    def _check_limits(self) -> None:
        settings, duration_s, rsus = self.settings, self.layout.duration_s, len(self.layout.rsus)
        slices, step_s = settings.radio.slices, settings.timeline_step
        services = sum(kind.service.count for kind in settings.tasks.values() if kind.service)
        at_once = self.tasks * min(1, settings.decisions.interval / duration_s) * self.slots_each
        for key, what, count, limit in (
            ("tasks", "tasks in a run", self.tasks, MAX_TASKS),
            ("decisions.interval", "tasks and steps that wait for one decision", at_once, MAX_TASKS_AT_ONCE),
            ("radio.slices.period", "periods", duration_s / slices.period if slices else 0, MAX_ROWS),
            ("timeline_step", "rows", rsus * duration_s / step_s if step_s else 0, MAX_ROWS),
            ("servers.cache", "pairs of server and service", rsus * services, MAX_ROWS),
            ("backhaul.topology", "links", rsus**2 / 2 * (settings.backhaul.topology == "full"), MAX_LINKS),
        ):
            if count > limit:
                raise SettingError(key, f"this makes about {count:.3g} {what}; the limit is {limit:,}")

    def references(self) -> tuple[float, float]:
        """The most energy that a task can take, and the most content that one can give."""
        best, given = self.best, self.settings.radio
        fastest = self.speeds[best["first_speed"]]
        per_cycle_j = compute_j(1.0, best["capacitance"], best["frequency"], fastest).max()
        per_bit_j = (
            self.radio.power_w * (1 + given.retransmissions) / rate_range_bps(self.radio, self.radius_m)[0]
        )
        energy_j = max(
            need.largest_cycles * per_cycle_j + need.largest_bit * per_bit_j for need in self.needs
        )
        content = best["content_per_bit"].max() * max(need.largest_content for need in self.needs)
        return float(energy_j) or 1.0, float(content) or 1.0

    def describe(self) -> dict[str, str]:
        layout, rsus = self.layout, len(self.layout.rsus)
        servers = computers.build(self.groups[: 1 + len(self.settings.cloud)], self.clips, self.streams)[0]
        capacity = servers["lanes"] * servers["lane_hz"] * layout.duration_s
        cycles = sum(need.tasks * need.mean_cycles for need in self.needs)
        load = f"{cycles / capacity[:rsus].sum():.0%} of the edge servers at full speed"
        if self.settings.cloud:
            load += f", {cycles / capacity.sum():.0%} with the clouds"
        reach = "no limit to their range" if self.radius_m == np.inf else f"radius {self.radius_m:.0f} m"
        gaps_m = _gaps_m(sample_traffic(layout.tracks, layout.duration_s), layout.rsus)
        covered = np.mean(gaps_m <= self.radius_m) if len(gaps_m) else 1.0
        facts = {
            "duration": f"{layout.duration_s:g} s, of which {self.settings.warmup:g} s are warm-up",
            "vehicles": f"{layout.mean_vehicles:,.0f} at a time, {layout.vehicles:,} in all",
            "RSUs": f"{rsus:,}, {reach}, covering {covered:.0%} of the traffic",
            "tasks": f"about {self.tasks:,.0f} a run, {self.tasks / layout.duration_s:,.4g} a second",
            "offered load": load,
        }
        edge_bps = rate_range_bps(self.radio, self.radius_m)[0]
        if edge_bps < np.inf:
            bits = sum(need.tasks * need.mean_bit for need in self.needs)
            share = bits / (edge_bps * rsus * layout.duration_s)
            facts["radio load"] = f"{share:.0%} of a cell's band at its edge's {edge_bps / 1e6:.3g} Mbit/s"
        return facts

    def _need(self, name: str) -> Need:
        settings, layout = self.settings, self.layout
        kind, columns, table = (
            settings.tasks[name],
            workload.log_columns(name, settings),
            self.clips.tables.get(name),
        )
        if kind.log:
            tasks = float(len(arrivals.logged(name, settings, layout, self.streams)[0]))
        elif kind.at:
            if max(kind.at) >= layout.duration_s:
                raise SettingError(
                    ("tasks", name, "at"), f"must be before the run ends at {layout.duration_s:g} s"
                )
            bursts = [len(layout.present(time_s)) * kind.burst.mean for time_s in kind.at]
            if max(bursts) * self.slots_each > MAX_TASKS_AT_ONCE:
                raise SettingError(
                    ("tasks", name, "burst"), f"makes more than {MAX_TASKS_AT_ONCE:,} tasks and steps at once"
                )
            tasks = sum(bursts)
        else:
            tasks = arrivals.intensity(kind, layout).total * kind.burst.mean
        if table is not None:
            columns = {"size": table.size_bit, "importance": table.importance}
            if not (kind.cycles or kind.cycles_per_bit):
                columns["cycles"] = table.cycles

        def figures(key: str) -> np.ndarray:
            given = columns.get(key)
            drawn = getattr(kind, key)
            return np.array([drawn.mean, drawn.largest] if given is None else [given.mean(), given.max()])

        size = figures("size")
        cycles = figures("cycles") if kind.cycles or "cycles" in columns else size * figures("cycles_per_bit")
        content = size[1] * figures("importance")[1]
        if "size" in columns and "importance" in columns:
            content = (columns["size"] * columns["importance"]).max()
        return Need(tasks, size[0], cycles[0], size[1], cycles[1], content)


def _gaps_m(places: Floats, others: Floats) -> Floats:
    """From each place to the nearest of the others."""
    from scipy.spatial import KDTree

    return KDTree(others).query(places)[0]


def _check_coverage(settings: OffloadingSettings, layout: Layout, radius_m: float) -> None:
    """Where no traffic is ever in range of an RSU, raises with the likely cause."""
    traffic = sample_traffic(layout.tracks, layout.duration_s)
    if not len(traffic) or (least_m := _gaps_m(traffic, layout.rsus).min()) <= min(radius_m, FARTHEST_M):
        return
    cause = "widen rsus.radius, or move the RSUs"
    if settings.rsus.file and layout.projection:
        from vecsim.readers.sites import read_sites

        sites = read_sites(settings.rsus.file, settings.rsus.columns, settings.rsus.coordinates)
        swapped = to_metres(settings, layout.projection, sites.y, np.clip(sites.x, -90, 90))
        if _gaps_m(np.nan_to_num(swapped, posinf=1e12, neginf=-1e12), traffic).min() < least_m / 10:
            cause = "latitude and longitude seem to be swapped in one file; name them with 'columns'"
        elif least_m > 50_000:
            cause = "the sites and the trace seem to be of different places"
    elif _gaps_m(layout.rsus[:, ::-1], traffic).min() < least_m / 10:
        cause = "x and y seem to be swapped"
    elif least_m > 20 * radius_m:
        cause = "the RSUs and the vehicles seem to have different origins or units"
    low, high = traffic.min(axis=0), traffic.max(axis=0)
    raise SettingError(
        "rsus",
        f"no vehicle ever enters coverage: the nearest comes within {least_m:,.0f} m of an RSU, and the "
        f"traffic spans x {low[0]:.0f} to {high[0]:.0f} m, y {low[1]:.0f} to {high[1]:.0f} m; {cause}",
    )
