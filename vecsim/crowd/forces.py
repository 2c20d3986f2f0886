"""One step of the social force model of Helbing, Farkas and Vicsek (2000), with a robot."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd.bodies import (
    KEEP_OFF_M,
    NOWHERE,
    ROBOT_ID,
    Records,
    Singles,
    compiled,
    heading,
    nearest_on_robot,
    nearest_on_wall,
    normal_forces,
    quick_exp,
    single,
)


@compiled
def drive(bodies: Records, count: int, model: Any, headings: NDArray[np.float32]) -> None:
    for i in range(count):
        body = bodies[i]
        heading_x, heading_y = heading(body, model, headings)
        body.ax, body.ay = (
            heading_x * body.speed / model.relaxation,
            heading_y * body.speed / model.relaxation,
        )


@compiled
def stable_steps(deepest: float, model: Any, tick_s: float) -> int:
    """Enough steps for the fastest vibration of someone wedged among six, all as deep as the deepest."""
    spring = model.stiffness + model.repulsion / model.range * quick_exp(single(deepest / model.range))
    angular_frequency = math.sqrt(6 * spring / model.mass)
    return math.ceil(tick_s * max(1 / model.time_step, angular_frequency / 1.8) - 1e-9)


@compiled
def place_ghosts(
    bodies: Records, links: Records, ghosts: int, robot: Any, walls: Records, step_s: float
) -> None:
    """Put each ghost at its nearest point, and set the robot's velocity."""
    to_x, to_y = robot.goal_x - robot.x, robot.goal_y - robot.y
    halted, pushed = False, -1
    for k in range(ghosts):
        body, ghost = bodies[links[k].first], bodies[links[k].second]
        if ghost.id == ROBOT_ID:
            ghost.x, ghost.y = nearest_on_robot(robot, body)
            ghost.vx, ghost.vy, ghost.radius = robot.vx, robot.vy, 0.0
            x, y = body.x - ghost.x, body.y - ghost.y
            if x * to_x + y * to_y > 1e-9 and x * x + y * y < body.radius**2:
                pushed = body.id
                halted |= x * x + y * y < (body.radius - robot.halt_overlap) ** 2
        else:
            wall = walls[-1 - ghost.id]
            ghost.x, ghost.y, along = nearest_on_wall(wall, body)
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
def accelerate(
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

    xs, ys, overlaps, pushes = normal_forces(bodies, links, linked, scratch, model)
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
def move(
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
            own_step = (abs(robot.vx) + abs(robot.vy)) * step_s if ghost.id == ROBOT_ID else 0.0
            allowed = max(distance - max(ghost.radius, 0.0) - KEEP_OFF_M - own_step, 0.0) * distance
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
