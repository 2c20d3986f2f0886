"""Which pairs may touch in a tick. A wall or the robot is a ghost: a fixed body at its nearest point."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd.bodies import (
    CONTACTS,
    FAR,
    ROBOT_ID,
    Records,
    Singles,
    compiled,
    near_m,
    nearest_on_robot,
    nearest_on_wall,
    normal_forces,
)


@compiled
def sort_into_cells(
    people: Records, count: int, bodies: Records, model: Any, tick_s: float
) -> tuple[Any, int]:
    """Copy people into `bodies` cell by cell. An empty border of cells spares the tests for edges."""
    fastest = 0.0
    for i in range(count):
        fastest = max(fastest, people[i].vx ** 2 + people[i].vy ** 2)
    side = 2 * model.largest_radius + max(FAR * model.range, near_m(model) + 2 * math.sqrt(fastest) * tick_s)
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
def link_walls(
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
        reach = body.radius + max(FAR * model.range, near_m(model) + model.top_speed * tick_s)
        cell = int((body.y - model.y) / model.wall_cell) * columns + int((body.x - model.x) / model.wall_cell)
        for k in range(wall_starts[cell] - robot.present, wall_starts[cell + 1]):
            if k < wall_starts[cell]:
                x, y = nearest_on_robot(robot, body)
                name, thickness = ROBOT_ID, 0.0
            else:
                x, y, _ = nearest_on_wall(walls[wall_rows[k]], body)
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
def link_people(
    bodies: Records, links: Records, linked: int, starts: Any, columns: int, model: Any, tick_s: float
) -> int:
    """Link the pairs that are or will be in range in this tick. Counts on past the end of `links`."""
    reach, last = max(near_m(model), FAR * model.range), np.uint64(len(links) - 1)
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
def settle_distant(
    bodies: Records, links: Records, ghosts: int, linked: int, scratch: Singles, model: Any, tick_s: float
) -> tuple[int, float]:
    """Drop the links of people who stay far apart in this tick, adding their repulsion to `ax, ay`.

    Returns the number of links that are left, and the deepest overlap.
    """
    xs, ys, overlaps, pushes = normal_forces(bodies, links, linked, scratch, model)
    near, kept, deepest = near_m(model), np.uint64(ghosts), 0.0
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
def remember(bodies: Records, count: int, links: Records, linked: int, memories: Records) -> None:
    """Keep each contact's friction under the higher id of the two, since links last only a tick."""
    for i in range(count):
        memories[np.uint32(bodies[i].id)].count = 0
    for k in range(linked):
        one, other = bodies[links[k].first].id, bodies[links[k].second].id
        memory = memories[np.uint32(max(one, other))]
        memory.partners[memory.count], memory.frictions[memory.count] = min(one, other), links[k].friction
        memory.count += np.uint32((links[k].friction != 0) & (memory.count < CONTACTS - 1))


@compiled
def recall(bodies: Records, links: Records, linked: int, memories: Records) -> None:
    for k in range(linked):
        one, other = bodies[links[k].first].id, bodies[links[k].second].id
        memory, friction = memories[np.uint32(max(one, other))], 0.0
        for slot in range(memory.count):
            friction += memory.frictions[slot] * (memory.partners[slot] == min(one, other))
        links[k].friction = friction
