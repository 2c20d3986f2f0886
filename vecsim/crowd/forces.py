"""The social force model of Helbing, Farkas and Vicsek (2000) with a robot, compiled.

Time passes in ticks of a few steps. A tick sorts people into cells, sums the weak forces of distant
neighbours once, and links the pairs that may come close. Its steps then work on the links alone. A wall or
the robot takes part in a link as a ghost: an immovable body at its point nearest to the person.

It is all one file because Numba's cache does not notice edits to functions in others.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Records = NDArray[Any]
Singles = NDArray[np.float32]
single = np.float32


def _record(floats: str, **others: str) -> np.dtype[Any]:
    return np.dtype([*((name, "f8") for name in floats.split()), *others.items()], align=True)


# `ax, ay` is the acceleration that is held for a tick, `load` the time integral of body forces, and
# `mobility` 1 / mass. A ghost has `id` -1 - its wall's row, or ROBOT_ID. `exit` is -1 until one is crossed.
BODY = _record("x y vx vy radius mobility ax ay speed load", id="i4", exit="i4")
# A segment from (x, y) to (x + dx, y + dy), `radius` thick. `before_x, before_y` is the direction of the
# segment that ends where it starts, and `joined` says that another starts where it ends. An exit has the room
# on its left.
WALL = _record("x y dx dy radius before_x before_y", joined="?", exit="i4")
ROBOT = _record("x y vx vy goal_x goal_y half speed halt_overlap halted_s", present="?")
# `next` and `end` are rows of the arrivals.
INLET = _record("", next="i8", end="i8")
# `friction` is the force along the tangent that was found last.
LINK = _record("friction", first="u4", second="u4")
CONTACTS = 8
MEMORY = _record("", count="u4", partners=f"({CONTACTS},)i4", frictions=f"({CONTACTS},)f4")
MODEL = _record(
    "repulsion range stiffness friction mass relaxation time_step top_speed largest_radius "
    "x y width height route_cell wall_cell"
)

ROBOT_ID = np.iinfo(np.int32).min
STEPS_PER_TICK, LONGEST_TICK_S = 5, 0.05
# Gaps in units of the range B. At NEAR the repulsion is 2% of its value at contact, and at FAR below 0.1%.
NEAR, FAR = 4.0, 7.0
LEAST_NEAR_M = 0.25
KEEP_OFF_M = 0.01  # no centre comes closer to a wall than this, whatever the force
NOWHERE = -1e3  # the radius of a ghost that exerts no force

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz", "nnan"}}
# The parts are cached within `advance`, and without their wrappers for Python they compile sooner.
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled = njit(**_OPTIONS, **_UNWRAPPED)


@njit(cache=True, **_OPTIONS)
def advance(
    start_s: float,
    span_s: float,
    people: Records,
    count: int,
    arrivals: Records,
    due_s: NDArray[np.float64],
    inlets: Records,
    robots: Records,
    models: Records,
    walls: Records,
    wall_starts: NDArray[np.int32],
    wall_rows: NDArray[np.int32],
    headings: NDArray[np.float32],
    memories: Records,
    left_s: NDArray[np.float64],
    left_by: NDArray[np.int32],
) -> int:
    """Move the first `count` of `people` on by `span_s`, in place. Returns how many are then in the room."""
    model, robot = models[0], robots[0]
    ticks = math.ceil(span_s / min(STEPS_PER_TICK * model.time_step, LONGEST_TICK_S) - 1e-9)
    tick_s = span_s / ticks
    room = 8 * count + 64  # for links, and so for ghosts
    bodies, links, touching = np.empty(0, BODY), np.empty(0, LINK), np.empty(0, np.uint32)
    scratch = np.empty((4, 0), single)
    for tick in range(ticks):
        now_s = start_s + tick * tick_s
        count = _admit(now_s, people, count, arrivals, due_s, inlets, robot, model, headings)
        while True:
            if len(links) < room or len(bodies) < count + room:
                bodies, links = np.empty(count + room + 16, BODY), np.empty(room, LINK)
                touching, scratch = np.empty(room, np.uint32), np.empty((4, room), single)
            cell_starts, columns = _sort(people, count, bodies, model, tick_s)
            _drive(bodies, count, model, headings)
            ghosts = _link_walls(bodies, count, links, robot, model, walls, wall_starts, wall_rows, tick_s)
            linked = _link_people(bodies, links, ghosts, cell_starts, columns, model, tick_s)
            if linked < room:
                break
            room = 2 * linked
        linked, deepest = _settle_distant(bodies, links, ghosts, linked, scratch, model, tick_s)
        _recall(bodies, links, linked, memories)

        steps = _stable_steps(deepest, model, tick_s)
        for _ in range(steps):
            _place_ghosts(bodies, links, ghosts, robot, walls, tick_s / steps)
            _accelerate(bodies, count, links, linked, scratch, touching, model, tick_s / steps)
            _move(bodies, count, links, ghosts, robot, model, walls, tick_s / steps)

        _remember(bodies, count, links, linked, memories)
        for k in range(linked):
            load = model.stiffness * max(scratch[2, k], 0.0) * tick_s
            bodies[links[k].first].load += load
            bodies[links[k].second].load += load
        stayed = 0
        for i in range(count):
            if bodies[i].exit < 0:
                people[stayed] = bodies[i]
                stayed += 1
            else:
                left_s[bodies[i].id], left_by[bodies[i].id] = now_s + tick_s, bodies[i].exit
        count = stayed
    return count


@compiled
def _admit(
    now_s: float,
    people: Records,
    count: int,
    arrivals: Records,
    due_s: NDArray[np.float64],
    inlets: Records,
    robot: Any,
    model: Any,
    headings: NDArray[np.float32],
) -> int:
    """Let in the first in line at each inlet where there is space."""
    for inlet in inlets:
        if inlet.next == inlet.end or due_s[inlet.next] > now_s + 1e-9:
            continue
        new = arrivals[inlet.next]
        x, y = _nearest_on_robot(robot, new)
        free = not robot.present or (new.x - x) ** 2 + (new.y - y) ** 2 >= new.radius**2
        for i in range(count):
            free &= (new.x - people[i].x) ** 2 + (new.y - people[i].y) ** 2 >= (
                new.radius + people[i].radius
            ) ** 2
        if free:
            heading_x, heading_y = _heading(new, model, headings)
            new.vx, new.vy = new.speed * heading_x, new.speed * heading_y
            people[count] = new
            count += 1
            inlet.next += 1
    return count


@compiled
def _sort(people: Records, count: int, bodies: Records, model: Any, tick_s: float) -> tuple[Any, int]:
    """Copy people into `bodies` cell by cell. An empty border of cells spares the tests for edges."""
    fastest = 0.0
    for i in range(count):
        fastest = max(fastest, people[i].vx ** 2 + people[i].vy ** 2)
    side = 2 * model.largest_radius + max(FAR * model.range, _near(model) + 2 * math.sqrt(fastest) * tick_s)
    side = max(side, math.sqrt(model.width * model.height / (8 * count + 64)))  # few people need few cells
    columns = int(model.width / side) + 3
    starts = np.zeros(columns * (int(model.height / side) + 3) + 2, np.uint32)
    cells = np.empty(count, np.uint32)
    for i in range(count):
        cells[i] = int((people[i].y - model.y) / side) * columns + int((people[i].x - model.x) / side) + 1
        starts[cells[i] + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(count):
        bodies[starts[cells[i] + 1]] = people[i]
        starts[cells[i] + 1] += 1
    return starts, columns


@compiled
def _drive(bodies: Records, count: int, model: Any, headings: NDArray[np.float32]) -> None:
    for i in range(count):
        body = bodies[i]
        heading_x, heading_y = _heading(body, model, headings)
        body.ax, body.ay = (
            heading_x * body.speed / model.relaxation,
            heading_y * body.speed / model.relaxation,
        )


@compiled
def _link_walls(
    bodies: Records,
    count: int,
    links: Records,
    robot: Any,
    model: Any,
    walls: Records,
    wall_starts: NDArray[np.int32],
    wall_rows: NDArray[np.int32],
    tick_s: float,
) -> int:
    """Link everyone to a ghost of each wall, exit and robot in reach. Counts on past the end of `links`."""
    ghosts = 0
    columns = int(model.width / model.wall_cell) + 1
    for i in range(count):
        body = bodies[i]
        reach = body.radius + max(FAR * model.range, _near(model) + model.top_speed * tick_s)
        cell = int((body.y - model.y) / model.wall_cell) * columns + int((body.x - model.x) / model.wall_cell)
        for k in range(wall_starts[cell] - robot.present, wall_starts[cell + 1]):
            if k < wall_starts[cell]:
                x, y = _nearest_on_robot(robot, body)
                name, thickness = ROBOT_ID, 0.0
            else:
                x, y, _ = _nearest_on_wall(walls[wall_rows[k]], body)
                name, thickness = -1 - wall_rows[k], walls[wall_rows[k]].radius
            if (body.x - x) ** 2 + (body.y - y) ** 2 < (reach + thickness) ** 2:
                if ghosts < len(links):
                    links[ghosts].first, links[ghosts].second = i, count + ghosts
                    ghost = bodies[count + ghosts]
                    ghost.id, ghost.mobility, ghost.load = name, 0.0, 0.0
                    ghost.x, ghost.y, ghost.vx, ghost.vy, ghost.radius = x, y, 0.0, 0.0, thickness
                ghosts += 1
    return ghosts


@compiled
def _link_people(
    bodies: Records, links: Records, linked: int, starts: Any, columns: int, model: Any, tick_s: float
) -> int:
    """Link the pairs that are or will be in range in this tick. Counts on past the end of `links`."""
    reach, last = max(_near(model), FAR * model.range), np.uint64(len(links) - 1)
    size = np.uint64(linked)
    for cell in range(1, len(starts) - columns - 3):
        for i in range(starts[cell], starts[cell + 1]):
            body = bodies[np.uint32(i)]
            x, y, own_reach = body.x, body.y, body.radius + reach
            vx, vy = body.vx, body.vy
            # The rest of this row of cells, then the row above.
            for low, high in (
                (np.uint32(i + 1), starts[cell + 2]),
                (starts[cell + columns - 1], starts[cell + columns + 2]),
            ):
                for j in range(low, high):
                    other = bodies[np.uint32(j)]
                    now_x, now_y = x - other.x, y - other.y
                    later_x, later_y = now_x + (vx - other.vx) * tick_s, now_y + (vy - other.vy) * tick_s
                    least = min(now_x * now_x + now_y * now_y, later_x * later_x + later_y * later_y)
                    # A branch here would be a coin toss to the processor: write always, and keep or not.
                    link = links[min(size, last)]
                    link.first, link.second = i, j
                    size += np.uint64(least < (own_reach + other.radius) ** 2)
    return int(np.int64(size))


@compiled
def _settle_distant(
    bodies: Records, links: Records, ghosts: int, linked: int, scratch: Singles, model: Any, tick_s: float
) -> tuple[int, float]:
    """Drop the links of people who stay far apart in this tick, adding their repulsion to `ax, ay`.

    Returns the number of links that are left, and the deepest overlap.
    """
    xs, ys, overlaps, pushes = _normal_forces(bodies, links, linked, scratch, model)
    near, kept, deepest = _near(model), np.uint64(ghosts), 0.0
    for k in range(np.uint64(ghosts), np.uint64(linked)):
        first, second = bodies[links[k].first], bodies[links[k].second]
        closing = max((second.vx - first.vx) * xs[k] + (second.vy - first.vy) * ys[k], 0.0)
        close = overlaps[k] + closing * tick_s > -near
        push = np.float64(not close) * pushes[k] * first.mobility
        first.ax, first.ay = first.ax + push * xs[k], first.ay + push * ys[k]
        second.ax, second.ay = second.ax - push * xs[k], second.ay - push * ys[k]
        links[kept] = links[k]
        kept += np.uint64(close)
        deepest = max(deepest, overlaps[k])
    return int(np.int64(kept)), deepest


@compiled
def _stable_steps(deepest: float, model: Any, tick_s: float) -> int:
    """Enough steps for the fastest vibration of someone wedged among six, all as deep as the deepest."""
    spring = model.stiffness + model.repulsion / model.range * _exp(single(deepest / model.range))
    angular_frequency = math.sqrt(6 * spring / model.mass)
    return math.ceil(tick_s * max(1 / model.time_step, angular_frequency / 1.8) - 1e-9)


@compiled
def _place_ghosts(
    bodies: Records, links: Records, ghosts: int, robot: Any, walls: Records, step_s: float
) -> None:
    """Put each ghost at its nearest point, and set the robot's velocity."""
    to_x, to_y = robot.goal_x - robot.x, robot.goal_y - robot.y
    halted, pushed = False, -1
    for k in range(ghosts):
        body, ghost = bodies[links[k].first], bodies[links[k].second]
        if ghost.id == ROBOT_ID:
            ghost.x, ghost.y = _nearest_on_robot(robot, body)
            ghost.vx, ghost.vy, ghost.radius = robot.vx, robot.vy, 0.0
            x, y = body.x - ghost.x, body.y - ghost.y
            if x * to_x + y * to_y > 1e-9 and x * x + y * y < body.radius**2:
                pushed = body.id
                halted |= x * x + y * y < (body.radius - robot.halt_overlap) ** 2
        else:
            wall = walls[-1 - ghost.id]
            ghost.x, ghost.y, along = _nearest_on_wall(wall, body)
            # Where two segments meet, the corner pushes once, and not at all if either is nearer.
            behind = (body.x - wall.x) * wall.before_x + (body.y - wall.y) * wall.before_y < 0
            silent = wall.exit >= 0 or (along >= 1 and wall.joined) or (along <= 0 and behind)
            ghost.radius = NOWHERE if silent else wall.radius
            if body.id == pushed and not silent:  # someone with their back to a wall is not pushed at all
                x, y = body.x - ghost.x, body.y - ghost.y
                halted |= x * to_x + y * to_y < -1e-9 and x * x + y * y < (body.radius + wall.radius) ** 2
    pace = 0.0 if halted else min(robot.speed / (math.sqrt(to_x**2 + to_y**2) + 1e-12), 1 / step_s)
    robot.vx, robot.vy = pace * to_x, pace * to_y
    robot.halted_s += halted * step_s


@compiled
def _accelerate(
    bodies: Records,
    count: int,
    links: Records,
    linked: int,
    scratch: Singles,
    touching: Any,
    model: Any,
    step_s: float,
) -> None:
    """One step of all forces on the velocities.

    Friction is far too stiff for an explicit step. Each contact starts from its force of the step before and
    is then corrected in turn (Gauss-Seidel), so a slowly creeping jam meets the exact friction at any step.
    """
    kept = math.exp(-step_s / model.relaxation)
    gained = (1 - kept) * model.relaxation
    for i in range(count):
        body = bodies[i]
        body.vx, body.vy = kept * body.vx + gained * body.ax, kept * body.vy + gained * body.ay

    xs, ys, overlaps, pushes = _normal_forces(bodies, links, linked, scratch, model)
    contacts = np.uint64(0)
    for k in range(linked):
        link = links[k]
        link.friction *= overlaps[k] > 0
        push, rub = pushes[k] * step_s, link.friction * step_s
        _kick(bodies[link.first], bodies[link.second], push * xs[k] - rub * ys[k], push * ys[k] + rub * xs[k])
        touching[contacts] = k
        contacts += np.uint64(overlaps[k] > 0)

    # Contacts that follow each other share a body. Taking every fourth lets the processor overlap them.
    grip = model.friction
    for offset in range(4):
        for turn in range(offset, np.int64(contacts), 4):
            k = touching[np.uint64(turn)]
            link, drag = links[k], grip * overlaps[k]
            first, second = bodies[link.first], bodies[link.second]
            share = 1 / (1 + drag * step_s * (first.mobility + second.mobility))
            sliding = (second.vy - first.vy) * xs[k] - (second.vx - first.vx) * ys[k]
            change = (drag * sliding - link.friction) * share
            link.friction += change
            _kick(first, second, -change * step_s * ys[k], change * step_s * xs[k])


@compiled
def _normal_forces(
    bodies: Records, links: Records, linked: int, scratch: Singles, model: Any
) -> tuple[Singles, Singles, Singles, Singles]:
    """Each link's unit normal, overlap and force. Gathering first lets the costly loop run on vectors."""
    xs, ys, overlaps, pushes = scratch[0], scratch[1], scratch[2], scratch[3]
    for k in range(linked):
        first, second = bodies[links[k].first], bodies[links[k].second]
        xs[k], ys[k], overlaps[k] = first.x - second.x, first.y - second.y, first.radius + second.radius
    repulsion, per_range, stiffness = (
        single(model.repulsion),
        single(1 / model.range),
        single(model.stiffness),
    )
    for k in range(linked):
        distance = np.sqrt(xs[k] * xs[k] + ys[k] * ys[k]) + single(1e-9)
        overlap = overlaps[k] - distance
        xs[k], ys[k], overlaps[k] = xs[k] / distance, ys[k] / distance, overlap
        pushes[k] = repulsion * _exp(overlap * per_range) + stiffness * max(overlap, single(0))
    return xs, ys, overlaps, pushes


@compiled
def _move(
    bodies: Records,
    count: int,
    links: Records,
    ghosts: int,
    robot: Any,
    model: Any,
    walls: Records,
    step_s: float,
) -> None:
    """One step of the positions. The top speed and the stop before a wall make crossing one impossible."""
    for i in range(count):
        body = bodies[i]
        if body.vx**2 + body.vy**2 > model.top_speed**2:
            _slow(body, model.top_speed / math.sqrt(body.vx**2 + body.vy**2))
    for k in range(ghosts):
        body, ghost = bodies[links[k].first], bodies[links[k].second]
        if ghost.id == ROBOT_ID or walls[-1 - ghost.id].exit < 0:
            x, y = body.x - ghost.x, body.y - ghost.y
            distance = math.sqrt(x * x + y * y)
            approach = -(body.vx * x + body.vy * y) * step_s
            allowed = max(distance - max(ghost.radius, 0.0) - KEEP_OFF_M, 0.0) * distance
            if approach > allowed:
                _slow(body, allowed / approach)
    for k in range(ghosts):
        body, ghost = bodies[links[k].first], bodies[links[k].second]
        if (
            ghost.id != ROBOT_ID
            and walls[-1 - ghost.id].exit >= 0
            and _crosses(body, walls[-1 - ghost.id], step_s)
        ):
            body.exit = walls[-1 - ghost.id].exit
    for i in range(count):
        bodies[i].x += bodies[i].vx * step_s
        bodies[i].y += bodies[i].vy * step_s
    robot.x += robot.vx * step_s
    robot.y += robot.vy * step_s


@compiled
def _remember(bodies: Records, count: int, links: Records, linked: int, memories: Records) -> None:
    """Keep each contact's friction under the higher id of the two, since links last only a tick."""
    for i in range(count):
        memories[np.uint32(bodies[i].id)].count = 0
    for k in range(linked):
        one, other = bodies[links[k].first].id, bodies[links[k].second].id
        memory = memories[np.uint32(max(one, other))]
        memory.partners[memory.count], memory.frictions[memory.count] = min(one, other), links[k].friction
        memory.count += np.uint32((links[k].friction != 0) & (memory.count < CONTACTS - 1))


@compiled
def _recall(bodies: Records, links: Records, linked: int, memories: Records) -> None:
    for k in range(linked):
        one, other = bodies[links[k].first].id, bodies[links[k].second].id
        memory, friction = memories[np.uint32(max(one, other))], 0.0
        for slot in range(memory.count):
            friction += memory.frictions[slot] * (memory.partners[slot] == min(one, other))
        links[k].friction = friction


@compiled
def _kick(first: Any, second: Any, impulse_x: float, impulse_y: float) -> None:
    first.vx += impulse_x * first.mobility
    first.vy += impulse_y * first.mobility
    second.vx -= impulse_x * second.mobility
    second.vy -= impulse_y * second.mobility


@compiled
def _slow(body: Any, share: float) -> None:
    body.vx *= share
    body.vy *= share


@compiled
def _crosses(body: Any, door: Any, step_s: float) -> bool:
    x, y = body.x - door.x, body.y - door.y
    inside, inwards = door.dx * y - door.dy * x, door.dx * body.vy - door.dy * body.vx
    if inside < -1e-9 or inwards >= 0 or inside + inwards * step_s > 1e-9:
        return False
    along = (x - body.vx * inside / inwards) * door.dx + (y - body.vy * inside / inwards) * door.dy
    return 0 <= along <= door.dx**2 + door.dy**2


@compiled
def _nearest_on_wall(wall: Any, body: Any) -> tuple[float, float, float]:
    """The nearest point, and how far along the segment it is, from 0 to 1."""
    along = ((body.x - wall.x) * wall.dx + (body.y - wall.y) * wall.dy) / (wall.dx**2 + wall.dy**2 + 1e-18)
    along = min(max(along, 0.0), 1.0)
    return wall.x + along * wall.dx, wall.y + along * wall.dy, along


@compiled
def _nearest_on_robot(robot: Any, body: Any) -> tuple[float, float]:
    x = min(max(body.x, robot.x - robot.half), robot.x + robot.half)
    return x, min(max(body.y, robot.y - robot.half), robot.y + robot.half)


@compiled
def _heading(body: Any, model: Any, headings: NDArray[np.float32]) -> tuple[float, float]:
    row, column = int((body.y - model.y) / model.route_cell), int((body.x - model.x) / model.route_cell)
    return headings[row, column, 0], headings[row, column, 1]


@compiled
def _near(model: Any) -> float:
    return max(NEAR * model.range, LEAST_NEAR_M)


@compiled
def _exp(x: Any) -> Any:
    """exp(x) to 0.03% from -8 to 8, several times faster than the C library's. Constant beyond 24."""
    x = min(max(x, single(-24)), single(24)) * single(1 / 32)
    x = single(1) + x * (single(1) + x * (single(1 / 2) + x * (single(1 / 6) + x * single(1 / 24))))
    x *= x
    x *= x
    x *= x
    x *= x
    return x * x
