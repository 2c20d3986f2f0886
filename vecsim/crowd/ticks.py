"""Moving the crowd on, in ticks of a few steps.

A tick sorts people into cells, sums the weak forces of distant neighbours once, and links the pairs that may
come close. Its steps then work on the links alone.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd.bodies import (
    BODY,
    LINK,
    LONGEST_TICK_S,
    OPTIONS,
    STEPS_PER_TICK,
    Records,
    compiled,
    heading,
    nearest_on_robot,
    single,
)
from vecsim.crowd.forces import accelerate, drive, move, place_ghosts, stable_steps
from vecsim.crowd.links import link_people, link_walls, recall, remember, settle_distant, sort_into_cells
from vecsim.model.compiled import cached


@cached(**OPTIONS)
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
            cell_starts, columns = sort_into_cells(people, count, bodies, model, tick_s)
            drive(bodies, count, model, headings)
            ghosts = link_walls(bodies, count, links, robot, model, walls, wall_starts, wall_rows, tick_s)
            linked = link_people(bodies, links, ghosts, cell_starts, columns, model, tick_s)
            if linked < room:
                break
            room = 2 * linked
        linked, deepest = settle_distant(bodies, links, ghosts, linked, scratch, model, tick_s)
        recall(bodies, links, linked, memories)

        steps = stable_steps(deepest, model, tick_s)
        for _ in range(steps):
            place_ghosts(bodies, links, ghosts, robot, walls, tick_s / steps)
            accelerate(bodies, count, links, linked, scratch, touching, model, tick_s / steps)
            move(bodies, count, links, ghosts, robot, model, walls, tick_s / steps)

        remember(bodies, count, links, linked, memories)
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
        x, y = nearest_on_robot(robot, new)
        free = not robot.present or (new.x - x) ** 2 + (new.y - y) ** 2 >= new.radius**2
        for i in range(count):
            free &= (new.x - people[i].x) ** 2 + (new.y - people[i].y) ** 2 >= (
                new.radius + people[i].radius
            ) ** 2
        if free:
            heading_x, heading_y = heading(new, model, headings)
            new.vx, new.vy = new.speed * heading_x, new.speed * heading_y
            people[count] = new
            count += 1
            inlet.next += 1
    return count
