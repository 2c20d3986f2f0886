"""The evacuation study, as the runner sees it."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vecsim.crowd.episode import Episode
from vecsim.crowd.floor import CELL_M
from vecsim.crowd.geometry import place
from vecsim.crowd.recording import Recording
from vecsim.crowd.registry import BUILT_IN, build
from vecsim.crowd.scene import Scene
from vecsim.scenario.crowd import CrowdSettings
from vecsim.study import Job, Metric, Run

METHOD = "controller"
METRICS = (
    Metric("evacuated", "Evacuated", "people", "higher"),
    Metric("time_inside_s", "Mean time inside", "s", "lower"),
    Metric("peak_force_n", "Peak contact force", "N", "lower"),
)
STUCK_S = 30.0


def scene_of(settings: CrowdSettings) -> Scene:
    """The latest few scenes are kept, since every run of a point shares one."""
    return _scene(settings.model_copy(update={"controllers": ()}))


_scene = lru_cache(maxsize=4)(Scene)


def catalogue() -> dict[str, dict[str, str]]:
    return {"Controllers": {name: (cls.__doc__ or "").splitlines()[0] for name, cls in BUILT_IN.items()}}


def prepare(points: Sequence[CrowdSettings]) -> list[CrowdSettings]:
    for settings in points:
        scene = scene_of(settings)
        for method in settings.methods:
            build(method, scene, np.random.default_rng(0))
    return list(points)


def describe(settings: CrowdSettings) -> dict[str, str]:
    scene, room = scene_of(settings), settings.room
    area_m2 = np.count_nonzero(scene.floor.clearance) * CELL_M**2
    rate = sum(inlet.rate for inlet in room.inlets)
    facts = {
        "floor": f"{area_m2:,.0f} m2, with {sum(door.width for door in room.exits):.3g} m of exits",
        "people": f"{settings.people.count:,} at the start, and {rate:.3g} more a second",
    }
    if any(method.name != "none" for method in settings.methods):
        facts["robot starts"] = ", ".join(place(scene.grid.position(node)) for node in scene.grid.starts)
    return facts


def warm_up(job: Job) -> None:
    scene = scene_of(job.settings)
    controller = build(job.method, scene, job.streams("controller"))
    Episode(scene, job.streams, None).compile()
    controller.warm_up()


def run(job: Job) -> Run:
    scene = scene_of(job.settings)
    controller = build(job.method, scene, job.streams("controller"))
    episode = Episode(scene, job.streams, scene.start(job.replication) if controller.has_robot else None)
    recording = Recording(episode, pictures=job.replication == 0)
    while not episode.over:
        episode.step(controller.decide(episode))
        recording.note()

    row = {
        "evacuated": episode.evacuated,
        "time_inside_s": episode.time_inside_s,
        "peak_force_n": recording.peak_force_n,
        "emptied_s": float(episode.left_s.max()) if episode.empty else math.nan,
        "people": len(episode.left_s),
        "inside": len(episode.people),
        "waiting": episode.waiting,
        "robot_halted_s": float(episode.robot["halted_s"]),
    }
    warnings = controller.warnings
    last_out_s = episode.left_s[episode.left_by >= 0].max(initial=0)
    if episode.time_s - last_out_s > STUCK_S and len(episode.people):
        warnings.append(
            f"people were still inside at the end, though nobody had left for {STUCK_S:g} s: "
            "they are wedged in a passage, behind the robot or still on their way; see the animation"
        )
    tables = recording.tables() | (controller.tables() if job.replication == 0 else {})
    return Run(row, tables, tuple(warnings))
