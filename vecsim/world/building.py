"""A world's state at time 0, from its settings."""

import math

import numpy as np

from vecsim.model.energy import compute_j
from vecsim.model.streams import Streams
from vecsim.model.utility import GUIDANCES, Scale
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.world import computers, coverage
from vecsim.world.airlink import radio_of, rate_range_bps
from vecsim.world.backhaul import Routes
from vecsim.world.content import Clips
from vecsim.world.layout import Layout
from vecsim.world.mobility import DRIVE_ON_S
from vecsim.world.state import (
    BAND,
    CHANNEL,
    HANDOVER,
    HEAPS,
    HOLDING,
    PERIOD,
    POINT,
    RSU,
    SERVICE,
    SHARED,
    STATION,
    TRIP,
    WAYPOINT,
    State,
)
from vecsim.world.transfers import CACHE_POLICIES, STATIC
from vecsim.world.workload import most_steps, popularity

TIMELINE_PERIODS = 240


def build_state(
    settings: OffloadingSettings, layout: Layout, routes: Routes, clips: Clips, streams: Streams
) -> State:
    decisions, faults, utility = settings.decisions, settings.faults, settings.utility
    assert utility.energy_reference and utility.content_reference, "settings must be prepared"
    state = State(
        warmup_s=settings.warmup,
        duration_s=layout.duration_s,
        salt=streams("radio").integers(2**63),
        clip_cycles=clips.cycles,
        links=routes.links,
        last_link=routes.last_link,
        links_queue=settings.backhaul.queue,
        returns_wait=bool(faults) or settings.backhaul.queue,
        links_fail=_may_fail(settings, "link"),
        retries=faults.retries if faults else 0,
        scale=Scale(*utility.weights, utility.energy_reference, utility.content_reference),
        guidance=GUIDANCES.index(settings.guidance),
        decision_s=decisions.time,
        interval_s=decisions.interval,
        max_energy_j=decisions.max_energy or math.inf,
        regional=decisions.scope == "region",
        due=np.zeros(routes.rsus + 1),
        rsu_varies=bool(faults and faults.retries) or _may_fail(settings, "rsu"),
    )
    _add_places(state, layout)
    if state.retries or settings.vehicles.v2v:
        state.top_speed = layout.tracks.top_speed
    _add_radio(state, settings)
    _add_computers(state, settings, layout, routes, clips, streams)
    _add_stations(state, settings)
    _add_services(state, settings, streams)
    return state


def has_stations(settings: OffloadingSettings) -> bool:
    """Whether a task's time on some band or computer depends on the tasks that come after it."""
    ordered = any(group.section.discipline != "planned" for group in computers.groups(settings, 0, 0))
    return ordered or _band_waits(settings)


def has_events(settings: OffloadingSettings) -> bool:
    """Whether something happens between decisions that another part of the world must hear of at once."""
    return bool(
        most_steps(settings)
        or _band_waits(settings)
        or settings.backhaul.queue
        or settings.faults
        or settings.decisions.state_age
    )


def _band_waits(settings: OffloadingSettings) -> bool:
    """Whether uploads do not simply follow each other in the order of their placing."""
    radio = settings.radio
    overtaken = radio.sharing == "fifo" and radio.handover.interruption > 0
    return radio.sharing == "equal" or bool(radio.slices) or overtaken


def _may_fail(settings: OffloadingSettings, what: str) -> bool:
    faults = settings.faults
    return bool(
        faults and (getattr(faults, f"{what}s") or any(getattr(o, what) is not None for o in faults.schedule))
    )


def records(dtype: np.dtype, count: int | tuple[int, ...], **fields: object) -> np.ndarray:
    rows = np.zeros(count, dtype)
    for name, values in fields.items():
        rows[name] = values
    return rows


def _add_places(state: State, layout: Layout) -> None:
    tracks, count = layout.tracks, len(layout.rsus)
    state.waypoints = records(WAYPOINT, len(tracks.time_s), time=tracks.time_s, x=tracks.x_m, y=tracks.y_m)
    ends = {"first": tracks.first[:-1], "last": tracks.first[1:] - 1, "vehicle": tracks.vehicle}
    state.trips = records(TRIP, len(tracks.vehicle), start=layout.start_s, end=layout.end_s, **ends)
    x_m, y_m = np.vstack([layout.rsus, [0, 0]]).T
    state.rsus = records(RSU, count + 1, x=x_m, y=y_m, fails_at=np.inf, first_waiting=-1)
    by_x = np.argsort(x_m[:count], kind="stable")
    state.rsus_by_x = records(POINT, count, x=x_m[by_x], y=y_m[by_x], index=by_x)


def _add_radio(state: State, settings: OffloadingSettings) -> None:
    given = settings.radio
    state.radio, state.radius_m = radio_of(settings)
    state.best_rate_bps = rate_range_bps(state.radio, state.radius_m)[1]
    state.max_loss, state.retransmissions = given.max_loss, given.retransmissions
    state.slices = len(settings.tasks) if given.slices else 1
    state.shares_band = given.sharing != "none"
    state.band_waits = _band_waits(settings)
    state.channels = records(
        CHANNEL, len(state.rsus) * state.slices, share=1 / state.slices, cache_priority=1
    )
    if v2v := settings.vehicles.v2v:
        state.v2v_range_m, state.neighbours = v2v.range, np.zeros(v2v.neighbours, POINT)
    if given.handover.hysteresis or given.handover.interruption:
        state.hysteresis = 10 ** (given.handover.hysteresis / (10 * state.radio.exponent))
        state.interruption_s = given.handover.interruption
        trace, until_s = state.bind(coverage.trace_handovers), state.duration_s + DRIVE_ON_S
        state.handovers = np.zeros(trace(until_s), HANDOVER)  # the first pass only counts
        trace(until_s)


def _add_computers(
    state: State, settings: OffloadingSettings, layout: Layout, routes: Routes, clips: Clips, streams: Streams
) -> None:
    groups = list(computers.groups(settings, routes.rsus, layout.vehicles))
    arrivals_wait = state.band_waits or state.links_queue or state.links_fail
    rows, state.speeds = computers.build(groups, clips, streams, arrivals_wait)
    state.top_hz = (rows["lane_hz"] * state.speeds[rows["first_speed"]]).max()
    clouds, servers = len(settings.cloud), routes.rsus + len(settings.cloud)
    rows["node"][:servers] = [*range(routes.rsus), *range(routes.nodes, routes.nodes + clouds)]
    state.computers, state.listed = rows, np.zeros(len(rows))
    state.first_vehicle = servers if settings.vehicles.computer else -1
    state.reach = np.hstack([routes.nearest, np.tile(np.arange(routes.rsus, servers), (routes.rsus, 1))])
    state.booked, state.pending, state.expected = np.zeros((3, (rows["lanes"] + rows["rooms"]).sum()))
    state.seen = state.expected
    state.period_s = settings.timeline_step or layout.duration_s / TIMELINE_PERIODS
    periods = math.ceil(layout.duration_s / state.period_s - 1e-9)
    state.periods = np.zeros((servers, periods), PERIOD)

    own = rows[servers:]
    _, firsts, alike = np.unique(
        own[["frequency", "capacitance", "detector"]], return_index=True, return_inverse=True
    )
    state.best_vehicles = own[firsts]
    for name in ("lane_hz", "content_per_bit"):
        np.maximum.at(state.best_vehicles[name], alike, own[name])
    slowest = state.speeds[rows["first_speed"] + rows["speeds"] - 1]
    state.least_j_per_cycle = compute_j(1.0, rows["capacitance"], rows["frequency"], slowest).min()
    state.most_content_per_bit = rows["content_per_bit"].max()


def _add_stations(state: State, settings: OffloadingSettings) -> None:
    if not has_stations(settings):
        return
    rows, state.alarms = state.computers, has_events(settings)
    idle = {"leaves": np.inf, "alarm": np.inf}
    drops = (rows["order"] == SHARED) & (rows["drop_expired"] > 0)
    own = records(STATION, len(rows), order=rows["order"], lanes=rows["lanes"], drops=drops, speed=1, **idle)
    admits, shares = np.inf if settings.radio.sharing == "equal" else 1, state.channels["share"]
    bands = records(STATION, len(shares), order=BAND, lanes=1, admits=admits, speed=shares, **idle)
    state.stations = np.concatenate([own, bands], dtype=STATION)
    state.heaps = HEAPS * len(state.stations)
    state.branches = np.full(state.heaps, -1)


def _add_services(state: State, settings: OffloadingSettings, streams: Streams) -> None:
    cache, backhaul, servers = settings.servers.cache, settings.backhaul, len(state.rsus) - 1
    bits, kinds, demands = [], [], []
    for number, (name, kind) in enumerate(settings.tasks.items()):
        if kind.service:
            bits += kind.service.size.sample(streams("services", name), kind.service.count).tolist()
            kinds += [number] * kind.service.count
            rate = (kind.rate or 1.0) * kind.burst.mean * kind.factors.mean(state.duration_s)
            demands += (rate * popularity(kind.service)).tolist()
    if not cache or not bits:
        return
    fetch_s = backhaul.delay + np.array(bits) / backhaul.bandwidth
    state.services = records(SERVICE, len(bits), bits=bits, kind=kinds, fetch_s=fetch_s)
    state.holdings = records(HOLDING, (servers, len(bits)), ready=np.inf)
    state.cache_policy, state.cache_bits = CACHE_POLICIES.index(cache.policy), cache.storage
    state.computers["cache_free"] = free = cache.storage
    if state.cache_policy == STATIC:  # the services that are asked for most for their size
        for service in np.argsort(-np.divide(demands, bits), kind="stable"):
            if bits[service] <= free:
                state.holdings["ready"][:, service] = 0
                free -= bits[service]
