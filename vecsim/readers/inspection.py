"""What kind of file a user has brought, and what is understood of it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from vecsim.errors import InputError, suggest
from vecsim.readers.files import Location
from vecsim.readers.formats import format_of
from vecsim.readers.projection import Coordinates
from vecsim.readers.spelling import DateOrder

if TYPE_CHECKING:
    from vecsim.readers.tables import Columns

Facts = dict[str, Any]
KINDS = ("trace", "sites", "topology", "meter", "tasks", "hardware", "problem")


def inspect(
    path: Location,
    kind: str | None = None,
    columns: "Columns | None" = None,
    coordinates: Coordinates = "auto",
    dates: DateOrder = "auto",
) -> Facts:
    """Facts about a file, as plain data for JSON. Readers are imported only as they are needed.

    `repairs` lists what was left out or mended, and `needs` what a scenario must say to use the file.
    """
    kind = kind or _recognise(path, columns or {})
    match kind:
        case "trace" | "sites":
            facts = _placed(path, kind, columns, coordinates, dates)
        case "topology":
            facts = _topology(path)
        case "meter":
            facts = _meter(path, columns or {}, dates)
        case "tasks":
            facts = _tasks(path, columns, dates)
        case "hardware":
            facts = _hardware(path)
        case "problem":
            facts = _problem(path)
        case _:
            raise InputError(f"unknown kind of file '{kind}'; {suggest(kind, KINDS)}")
    return {"kind": kind, "format": format_of(path)} | facts


def _recognise(path: Location, columns: "Columns") -> str:
    found = format_of(path)
    if found == "json":
        from vecsim.readers.problems import REQUIRED
        from vecsim.readers.topologies import is_node_link, read_json

        data = read_json(path)
        if is_node_link(data):
            return "topology"
        if isinstance(data, dict) and data.keys() & REQUIRED:
            return "problem"
        raise InputError(
            f"{path}: this JSON is not a node-link topology or a decision problem; "
            "traces, sites and meters are read from CSV or Parquet"
        )
    if found == "table":
        return _recognise_table(path, columns)
    return "topology" if found in ("gml", "graphml") else "trace"


def _recognise_table(path: Location, columns: "Columns") -> str:
    from vecsim.readers import hardware, positions, sites, tables, task_logs, times, trace_tables

    table = tables.read_table(path)
    if "value" in columns:
        return "meter"
    if all(hardware.hardware_columns(table)):
        return "hardware"
    if trace_tables.is_porto(table):
        return "trace"
    if sites.is_opencellid(table) or "name" in columns:
        return "sites"
    chosen = table.by_hand(columns, columns)
    time = chosen.get("time") or times.find_time(table)
    place = positions.find_place(table, chosen, time)
    task_roles = chosen.keys() - {"time", "vehicle", *positions.POSITION_ROLES}
    if time and (task_roles or task_logs.describes_tasks(table)):
        return "tasks"
    if place is not None and (table.has_header or chosen):
        # Lists of sites have dates too: of a licence, or of the last report.
        vehicle = table.find(trace_tables.VEHICLE_NAMES)
        recurs = vehicle is not None and len(set(table.sample[vehicle])) < len(table.sample[vehicle])
        listed = sites.has_site_names(table, loosely=vehicle is None) and not recurs
        moving = time and [table.kinds[j] for j in time] != ["date"] and not listed
        return "trace" if moving or "vehicle" in chosen else "sites"
    if place is not None and not time:
        return "trace" if min(place.columns) > 1 and "number" in table.kinds[:2] else "sites"
    if place is not None and positions.look_like_fixes(table, place):
        return "trace"
    if time:
        only_who = len(table.names) == 2 and table.find(trace_tables.VEHICLE_NAMES) is not None
        return "tasks" if only_who else "meter"
    raise table.error(
        "is a table with no column of times and no pair of coordinates that is known by its name; "
        f"it has {', '.join(name[:40] for name in table.names[:30])}"
    )


def _placed(
    path: Location, kind: str, columns: "Columns | None", coordinates: Coordinates, dates: DateOrder
) -> Facts:
    """A trace or sites. Their counts hold even if the file leaves the meaning of its coordinates open."""
    from vecsim.readers.projection import OpenCoordinatesError

    try:
        return (
            _trace(path, columns, coordinates, dates)
            if kind == "trace"
            else _sites(path, columns, coordinates)
        )
    except OpenCoordinatesError as error:
        facts = _placed(path, kind, {**(columns or {}), **error.columns}, error.coordinates, dates)
        counts = ("vehicles", "samples", "duration_s", "sites")
        return {name: facts[name] for name in counts if name in facts} | {"needs": str(error)}


def _span(values: np.ndarray) -> list[float]:
    return [float(f"{extreme:.10g}") for extreme in (np.nanmin(values), np.nanmax(values))]


def _start(start_s: float) -> Facts:
    dated = 1e8 < start_s < 1e11
    return {"start": str(np.datetime64(round(start_s), "s"))} if dated else {"start_s": start_s}


def _trace(path: Location, columns: "Columns | None", coordinates: Coordinates, dates: DateOrder) -> Facts:
    from vecsim.readers.traces import read_trace

    trace = read_trace(path, columns, coordinates, dates=dates)
    tracks = trace.tracks
    starts_s, ends_s = np.sort(tracks.time_s[tracks.first[:-1]]), np.sort(tracks.time_s[tracks.first[1:] - 1])
    present = np.searchsorted(starts_s, starts_s, "right") - np.searchsorted(ends_s, starts_s, "left")
    facts = {
        "vehicles": len(trace.names),
        "samples": trace.samples,
        "duration_s": trace.duration_s,
        **_start(trace.start_s),
        "trips": len(tracks.vehicle),
        "peak_vehicles": min(int(present.max()), len(trace.names)),
        "coordinates": "degrees" if trace.projection else "metres",
        "x_m": np.round(_span(tracks.x_m), 1).tolist(),
        "y_m": np.round(_span(tracks.y_m), 1).tolist(),
    }
    if trace.projection:
        facts |= {
            "centre_longitude": trace.projection.longitude,
            "centre_latitude": trace.projection.latitude,
        }
    return facts | {"repairs": trace.repairs}


def _sites(path: Location, columns: "Columns | None", coordinates: Coordinates) -> Facts:
    from vecsim.readers.sites import read_sites

    sites = read_sites(path, columns, coordinates)
    x, y = ("longitude", "latitude") if sites.degrees else ("x_m", "y_m")
    return {
        "sites": len(sites.x),
        "coordinates": "degrees" if sites.degrees else "metres",
        x: _span(sites.x),
        y: _span(sites.y),
        "first_names": sites.names[:3],
    }


def _topology(path: Location) -> Facts:
    import networkx as nx

    from vecsim.readers.topologies import read_topology

    graph = read_topology(path)
    return {
        "nodes": len(graph),
        "edges": graph.number_of_edges(),
        "linked_pairs": nx.Graph(graph).number_of_edges(),
        "connected": nx.is_connected(graph),
        "nodes_with_position": sum("x" in data or "longitude" in data for _, data in graph.nodes(data=True)),
        "edges_with_bandwidth": len(nx.get_edge_attributes(graph, "bandwidth_bps")),
        "edges_with_delay": len(nx.get_edge_attributes(graph, "delay_s")),
        "repairs": graph.graph["repairs"],
    }


def _meter(path: Location, columns: "Columns", dates: DateOrder) -> Facts:
    from vecsim.readers.meters import SeveralLoadsError, read_meter

    for role in columns.keys() - {"time", "value"}:
        raise InputError(
            f"{path}: '{role}' is not a role of a meter's column; {suggest(role, ['time', 'value'])}"
        )
    try:
        meter = read_meter(path, columns.get("time"), columns.get("value"), dates)
        load = {
            "value": meter.name,
            "range": _span(meter.values),
            "missing": int(np.isnan(meter.values).sum()),
            "extras": list(meter.extras),
        }
    except SeveralLoadsError as error:
        meter = read_meter(path, columns.get("time"), error.number, dates)
        load = {"columns": [meter.name, *meter.extras], "needs": str(error)}
    times = {"step_s": meter.step_s, "start": str(meter.times[0]), "end": str(meter.times[-1])}
    return {"readings": meter.readings, **times, **load, "repairs": meter.repairs}


def _tasks(path: Location, columns: "Columns | None", dates: DateOrder) -> Facts:
    from vecsim.readers.task_logs import read_task_log

    log = read_task_log(path, columns, dates)
    facts = {"tasks": len(log.time_s), "duration_s": round(float(log.time_s[-1]), 6), **_start(log.start_s)}
    if log.vehicle is not None:
        facts["vehicles"] = len(set(log.vehicle))
    fields = ("size_bit", "cycles", "deadline_s", "importance", "result_bit")
    return facts | {name: _span(getattr(log, name)) for name in fields if getattr(log, name) is not None}


def _hardware(path: Location) -> Facts:
    from vecsim.readers.hardware import read_hardware

    features, accuracy = read_hardware(path)
    spans = map(_span, [*features.T, accuracy])
    names = ("off_chip_bandwidth", "area_efficiency", "throughput", "accuracy")
    return {"designs": len(accuracy), **dict(zip(names, spans, strict=True))}


def _problem(path: Location) -> Facts:
    from vecsim.readers.problems import read_problem

    problem = read_problem(path)
    return {"tasks": len(problem.deadline), "lanes": len(problem.lane_free), "options": len(problem.lane)}
