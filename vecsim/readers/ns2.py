"""ns-2 movement scripts. They are Tcl, but are only read, never run."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vecsim.errors import InputError
from vecsim.model.tracks import Tracks
from vecsim.readers.files import MB, Location, lines
from vecsim.readers.trips import Samples, Trace

MAX_BYTES = 2000 * MB
JUMP_MPS = 1e4  # generators place and remove nodes by moves at speeds such as 1e9 m/s
_SETDEST, _SET_X, _SET_Y, _SET_Z, _ON, _OFF = range(6)
_VERBS = {"x_": _SET_X, "y_": _SET_Y, "z_": _SET_Z, "on": _ON, "start": _ON, "off": _OFF, "stop": _OFF}
_COMMAND = re.compile(
    r"""(?:\$ns_?\s+at\s+(?P<time>[^\s"]+)\s+(?:(?P<quote>["{])\s*)?)?\\?\$(?:node_?|g)\((?P<node>\d{1,18})\)\s+
    (?:setdest\s+(?P<x>\S+)\s+(?P<y>\S+)\s+(?P<speed>[^\s"}]+)|set\s+(?P<axis>[XYZ]_)\s+(?P<value>[^\s"}]+)
    |switch\s+(?P<switch>ON|OFF)|(?P<activity>start|stop))(?(quote)\s*["}])""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_ABOUT_MOVEMENT = re.compile(r"setdest|\b[XY]_|\bswitch\b", re.IGNORECASE)


@dataclass
class _Node:
    x_m: float = 0.0  # where it starts; the origin, unless the script says otherwise
    y_m: float = 0.0
    commands: array = field(default_factory=lambda: array("d"))  # time, verb and three arguments each

    def in_time_order(self) -> np.ndarray:
        commands = np.asarray(self.commands).reshape(-1, 5)
        return commands[np.argsort(commands[:, 0], kind="stable")]


def read_ns2(path: Location) -> Trace | Samples:
    nodes, repairs = _parse(path)
    names = [str(number) for number in sorted(nodes)]
    starts = [(node.x_m, node.y_m) for _, node in sorted(nodes.items())]
    scripts = [nodes.pop(number).in_time_order() for number in sorted(nodes)]
    if _is_sampled(starts, scripts):
        vehicle = np.repeat(np.arange(len(names)), list(map(len, scripts)))
        time_s, x, y = (np.concatenate([script[:, k] for script in scripts]) for k in (0, 2, 3))
        return Samples(names, vehicle, time_s, x, y, degrees=False, stepped=True, repairs=repairs)
    moves = [int(np.sum(script[:, 1] == _SETDEST)) for script in scripts]
    last_command_s = max((script[-1, 0] for script in scripts if len(script)), default=0.0)
    trips = [(k, *trip) for k, script in enumerate(scripts) for trip in _follow(*starts[k], script)]
    end_s = max([last_command_s] + [points[-1, 0] for _, points, _ in trips])
    kept = []
    for vehicle_number, points, still_on in trips:
        if still_on and points[-1, 0] < end_s:
            points = np.vstack([points, [end_s, *points[-1, 1:]]])
        if len(points) > 1 or still_on:
            kept.append((vehicle_number, points))
    if not kept:
        raise InputError(f"{path}: has no node that is placed and switched on")
    time_s, x, y = (np.concatenate([points[:, k] for _, points in kept]) for k in range(3))
    first = np.cumsum([0] + [len(points) for _, points in kept])
    tracks = Tracks(time_s, x, y, first, np.array([number for number, _ in kept]))
    # A generator stops giving commands at its end time. With one move a node there is no such time.
    duration_s = last_command_s if max(moves) > 1 and last_command_s > 0 else end_s
    return Trace(tracks, names, sum(moves), float(duration_s), 0.0, repairs=repairs)


def _parse(path: Location) -> tuple[dict[int, _Node], list[str]]:
    nodes: dict[int, _Node] = defaultdict(_Node)
    others = []
    for number, line in enumerate(lines(path, MAX_BYTES), start=1):
        for statement in line.partition("#")[0].split(";"):
            statement = statement.strip()
            try:
                if command := _COMMAND.fullmatch(statement):
                    _add(nodes[int(command["node"])], command)
                elif _ABOUT_MOVEMENT.search(statement) or statement.count('"') % 2:
                    raise ValueError('expected the likes of $ns_ at 2.5 "$node_(0) setdest 100 200 13.9"')
                elif statement and "god_" not in statement:
                    others.append(number)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: cannot read '{statement[:80]}': {error}") from None
    skipped = [
        f"Passed over statements that move no node: {len(others):,}, from line {n}." for n in others[:1]
    ]
    return nodes, skipped


def _add(node: _Node, command: re.Match[str]) -> None:
    time, _, _, x, y, speed, axis, value, switch, activity = command.groups()
    time_s = _number(time) if time else 0.0
    if time_s < 0:
        raise ValueError("the time is negative")
    if speed:
        if (speed_mps := _number(speed)) < 0:
            raise ValueError("the speed is negative")
        node.commands.extend((time_s, _SETDEST, _number(x), _number(y), speed_mps))
        return
    verb, place_m = _VERBS[(axis or switch or activity).lower()], _number(value) if value else 0.0
    if verb == _SET_X and not time:
        node.x_m = place_m
    elif verb == _SET_Y and not time:
        node.y_m = place_m
    elif verb != _SET_Z:
        node.commands.extend((time_s, verb, place_m, 0.0, 0.0))


def _number(text: str) -> float:
    try:
        if abs(value := float(text)) < 1e15:
            return value
    except ValueError:
        pass
    raise ValueError(f"'{text[:30]}' is not a number of a sensible size")


def _is_sampled(starts: list[tuple[float, float]], scripts: list[np.ndarray]) -> bool:
    """Whether SUMO's traceExporter wrote this: a setdest to where each vehicle is, at each step of its life.

    Followed as commands, these would lag a step, and leave vehicles parked before and after their trips.
    """
    for start, script in zip(starts, scripts, strict=True):
        if not len(script) or (script[:, 1] != _SETDEST).any() or tuple(script[0, 2:4]) != start:
            return False
    steps_s = np.concatenate([[], *(np.diff(script[:, 0]) for script in scripts)])
    return len(steps_s) >= 10 and bool(
        np.isclose(steps_s, np.median(steps_s)).mean() > 0.9 and steps_s.min() > 0
    )


def _follow(x: float, y: float, script: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
    """One node's trips, as rows of time, x and y, and whether the node is still on after each."""
    switches = script[script[:, 1] >= _ON, 1]
    on = not len(switches) or switches[0] == _OFF
    now, points = 0.0, [(0.0, x, y)]
    goal: tuple[float, float, float] | None = None  # the time and place of arrival
    for time_s, verb, a, b, speed_mps in script.tolist():
        if goal and goal[0] <= time_s:
            if goal[0] > points[-1][0]:
                points.append(goal)
            (_, x, y), goal = goal, None
        elif goal:
            share = (time_s - now) / (goal[0] - now)
            x, y = x + share * (goal[1] - x), y + share * (goal[2] - y)
        now = time_s
        if now > points[-1][0]:
            points.append((now, x, y))
        if verb == _SETDEST and speed_mps < JUMP_MPS:
            travel_s = math.hypot(a - x, b - y) / speed_mps if speed_mps > 0 else math.inf
            goal = (now + travel_s, a, b) if travel_s < 1e9 else None
        elif verb != (_ON if on else _OFF):
            if on:
                yield np.array(points), False
            if verb >= _ON:
                on = not on
            else:
                goal = None
                x, y = (a, b) if verb == _SETDEST else (a, y) if verb == _SET_X else (x, a)
            points = [(now, x, y)]
    if on:
        yield np.array([*points, goal] if goal and goal[0] > now else points), True
