"""The records of the crowd's compiled code, and the geometry and normal force between two bodies."""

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

OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz", "nnan"}}
# The parts are cached within `advance`, and without their wrappers for Python they compile sooner.
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled = njit(**OPTIONS, **_UNWRAPPED)


@compiled
def nearest_on_wall(wall: Any, body: Any) -> tuple[float, float, float]:
    """The nearest point, and how far along the segment it is, from 0 to 1."""
    along = ((body.x - wall.x) * wall.dx + (body.y - wall.y) * wall.dy) / (wall.dx**2 + wall.dy**2 + 1e-18)
    along = min(max(along, 0.0), 1.0)
    return wall.x + along * wall.dx, wall.y + along * wall.dy, along


@compiled
def nearest_on_robot(robot: Any, body: Any) -> tuple[float, float]:
    x = min(max(body.x, robot.x - robot.half), robot.x + robot.half)
    return x, min(max(body.y, robot.y - robot.half), robot.y + robot.half)


@compiled
def heading(body: Any, model: Any, headings: NDArray[np.float32]) -> tuple[float, float]:
    row, column = int((body.y - model.y) / model.route_cell), int((body.x - model.x) / model.route_cell)
    return headings[row, column, 0], headings[row, column, 1]


@compiled
def near_m(model: Any) -> float:
    return max(NEAR * model.range, LEAST_NEAR_M)


@compiled
def quick_exp(x: Any) -> Any:
    """exp(x) to 0.03% from -8 to 8, several times faster than the C library's. Constant beyond 24."""
    x = min(max(x, single(-24)), single(24)) * single(1 / 32)
    x = single(1) + x * (single(1) + x * (single(1 / 2) + x * (single(1 / 6) + x * single(1 / 24))))
    x *= x
    x *= x
    x *= x
    x *= x
    return x * x


@compiled
def normal_forces(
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
        pushes[k] = repulsion * quick_exp(overlap * per_range) + stiffness * max(overlap, single(0))
    return xs, ys, overlaps, pushes
