"""Where things are in one replication: the vehicles' tracks, and the RSUs among them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vecsim.errors import SettingError
from vecsim.model.arrays import Floats, Ints
from vecsim.model.streams import Streams
from vecsim.model.tracks import Tracks
from vecsim.readers.projection import Projection
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.traffic import MAX_RSUS, Highway, Manhattan, Parked, Ring, Rsus, Trace
from vecsim.world import mobility

ROW_SPACING_M = 1000.0


@dataclass(frozen=True)
class Layout:
    tracks: Tracks
    start_s: Floats  # [trips]
    end_s: Floats  # inf for a vehicle that is still there when its track ends
    rsus: Floats  # [RSUs, 2] metres
    duration_s: float
    projection: Projection | None  # of every longitude and latitude in the scenario

    @property
    def vehicles(self) -> int:
        return int(self.tracks.vehicle.max(initial=-1)) + 1

    @property
    def mean_vehicles(self) -> float:
        spans = np.minimum(self.end_s, self.duration_s) - np.maximum(self.start_s, 0)
        return float(np.maximum(spans, 0).sum() / self.duration_s)

    def present(self, time_s: float) -> Ints:
        """The trips under way at a time."""
        return np.flatnonzero((self.start_s <= time_s) & (time_s <= self.end_s))


def lay_out(settings: OffloadingSettings, streams: Streams) -> Layout:
    moving, duration_s = settings.vehicles.mobility, duration_of(settings)
    if isinstance(moving, Parked):
        rsus, projection = _rsus(settings, None, duration_s)
        tracks = mobility.parked(moving, rsus, settings.rsus.offset, duration_s, streams)
    else:
        tracks = mobility.tracks_of(moving, duration_s, streams)
        # RSUs stand in the same places in every replication.
        same = settings.rsus.placement == "even" or streams.replication == 0
        rsus, projection = _rsus(
            settings,
            tracks if same else mobility.tracks_of(moving, duration_s, Streams(streams.seed)),
            duration_s,
        )
    start_s, end_s = tracks.time_s[tracks.first[:-1]], tracks.time_s[tracks.first[1:] - 1]
    if isinstance(moving, Trace):
        end_s = np.where(end_s >= mobility.trace(moving).duration_s, np.inf, end_s)
    elif not isinstance(moving, Highway):
        end_s = np.full_like(end_s, np.inf)
    return Layout(tracks, start_s, end_s, rsus, duration_s, projection)


def duration_of(settings: OffloadingSettings) -> float:
    moving = settings.vehicles.mobility
    if not isinstance(moving, Trace):
        assert settings.duration is not None
        return settings.duration
    length_s = mobility.trace(moving).duration_s
    # A trace of n steps of a second lasts n - 1 s, and is spoken of as n s long.
    if settings.duration is not None and settings.duration > 1.01 * length_s + 1:
        raise SettingError("duration", f"is longer than the trace's {length_s:g} s; null takes the trace's")
    duration_s = settings.duration or length_s
    if settings.warmup >= duration_s:
        raise SettingError("warmup", f"must be shorter than the trace's {length_s:g} s")
    return duration_s


def sample_traffic(tracks: Tracks, duration_s: float, count: int = 20_000) -> Floats:
    """[count, 2] places, as likely as vehicles are to be there during the run."""
    spans = np.diff(np.clip(tracks.time_s, 0, duration_s))
    spans[tracks.first[1:-1] - 1] = 0  # from one trip to the next
    edges = np.concatenate([[0.0], spans.cumsum()])
    if edges[-1] == 0:
        return np.column_stack([tracks.x_m, tracks.y_m])[:count]
    moments = (np.arange(count) + 0.5) / count * edges[-1]
    leg = np.searchsorted(edges, moments, side="right") - 1
    before_s = moments - edges[leg] + np.maximum(0, -tracks.time_s[leg])
    share = before_s / (tracks.time_s[leg + 1] - tracks.time_s[leg])
    return np.column_stack(
        [axis[leg] + share * (axis[leg + 1] - axis[leg]) for axis in (tracks.x_m, tracks.y_m)]
    )


def _rsus(
    settings: OffloadingSettings, tracks: Tracks | None, duration_s: float
) -> tuple[Floats, Projection | None]:
    rsus, moving = settings.rsus, settings.vehicles.mobility
    projection = mobility.trace(moving).projection if isinstance(moving, Trace) else None
    if rsus.file:
        return _sites(settings, projection)
    if rsus.at:
        places = np.array(rsus.at)
    elif rsus.placement == "density":
        if tracks is None:
            raise SettingError("rsus.placement", "density needs moving vehicles")
        places = _by_density(sample_traffic(tracks, duration_s), rsus.count or 1)
    elif isinstance(moving, Highway):
        along_m = _along(rsus, moving.length)
        places = np.column_stack([along_m, np.full(len(along_m), rsus.offset)])
    elif isinstance(moving, Ring):
        angle = _along(rsus, moving.length) / moving.length * math.tau
        places = (moving.length / math.tau + rsus.offset) * np.column_stack([np.cos(angle), np.sin(angle)])
    elif isinstance(moving, Manhattan):
        places = _grid(rsus, np.zeros(2), np.array(moving.blocks) * moving.block_length)
    elif tracks is not None:
        corners = [np.array([pick(tracks.x_m), pick(tracks.y_m)]) for pick in (np.min, np.max)]
        places = _grid(rsus, *corners)
    elif rsus.count:
        along_m = np.arange(rsus.count, dtype=float) * (rsus.spacing or ROW_SPACING_M)
        places = np.column_stack([along_m, np.full(rsus.count, rsus.offset)])
    else:
        raise SettingError(
            "rsus.count", "is required where vehicles are parked, since there is no road to fill"
        )
    return places, projection


def _limited(count: float) -> int:
    if count > MAX_RSUS:
        raise SettingError("rsus", f"this makes {count:,.0f} RSUs; the limit is {MAX_RSUS:,}")
    return max(1, int(count))


def _along(rsus: Rsus, length_m: float) -> Floats:
    """At half a spacing, then every spacing."""
    spacing_m = rsus.spacing or length_m / (rsus.count or 1)
    count = rsus.count or _limited(length_m / spacing_m + 0.5)
    return (np.arange(count) + 0.5) * spacing_m if count > 1 else np.array([min(spacing_m, length_m) / 2])


def _grid(rsus: Rsus, low: Floats, high: Floats) -> Floats:
    """Rows of RSUs about the middle of an area."""
    width, height = high - low
    if rsus.count:
        rows = int(np.clip(round(math.sqrt(rsus.count * (height + 1) / (width + 1))), 1, rsus.count))
        counts = [len(row) for row in np.array_split(np.arange(rsus.count), rows)]
    else:
        assert rsus.spacing
        columns, rows = np.maximum(1, np.ceil((high - low) / rsus.spacing - 1e-9))
        counts = [int(columns)] * (_limited(columns * rows) // int(columns))
    places = [
        (
            (column - (count - 1) / 2) * (rsus.spacing or width / count),
            (row - (rows - 1) / 2) * (rsus.spacing or height / rows),
        )
        for row, count in enumerate(counts)
        for column in range(count)
    ]
    return np.array(places) + (low + high) / 2


def _by_density(traffic: Floats, count: int) -> Floats:
    """The k-means centres of where vehicles spend their time."""
    from scipy.cluster.vq import kmeans

    if len(np.unique(traffic, axis=0)) < count:
        raise SettingError("rsus.count", "is more than the places that the traffic visits")
    rng = np.random.default_rng(0)
    centres, gaps = [traffic[rng.integers(len(traffic))]], np.full(len(traffic), np.inf)
    while len(centres) < count:  # k-means++: a start from which no centre is left without traffic
        gaps = np.minimum(gaps, ((traffic - centres[-1]) ** 2).sum(axis=1))
        centres.append(traffic[rng.choice(len(traffic), p=gaps / gaps.sum())])
    start = np.array(centres)
    places = kmeans(traffic, start, thresh=0.01)[0]
    places = places if len(places) == count else start
    return places[np.lexsort(places.T[::-1])]


def _sites(settings: OffloadingSettings, projection: Projection | None) -> tuple[Floats, Projection | None]:
    from vecsim.readers.sites import read_sites

    rsus, moving = settings.rsus, settings.vehicles.mobility
    assert rsus.file is not None
    sites = read_sites(rsus.file, rsus.columns, rsus.coordinates)
    _limited(len(sites.x))
    if isinstance(moving, Trace) and sites.degrees != (projection is not None):
        units = ("degrees", "metres") if sites.degrees else ("metres", "degrees")
        problem = "the sites are in {} and the trace in {}, which cannot be laid over each other".format(
            *units
        )
        raise SettingError("rsus.file", f"{problem}; SUMO writes degrees with --fcd-output.geo")
    if not sites.degrees:
        return np.column_stack([sites.x, sites.y]), projection
    projection = projection or Projection.around(sites.x, sites.y)
    return to_metres(settings, projection, sites.x, sites.y), projection


def to_metres(
    settings: OffloadingSettings, projection: Projection, longitude: ArrayLike, latitude: ArrayLike
) -> Floats:
    """[places, 2] on the scenario's map, where made-up roads run through the middle of the sites."""
    moving, middle = settings.vehicles.mobility, np.zeros(2)
    if isinstance(moving, Highway):
        middle[0] = moving.length / 2
    elif isinstance(moving, Manhattan):
        middle += np.array(moving.blocks) * moving.block_length / 2
    return np.column_stack(projection.to_metres(longitude, latitude)) + middle
