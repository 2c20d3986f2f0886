"""The crowd's speed beside JuPedSim's social force model, and its cost from 100 to 10,000 people.

    pip install jupedsim
    python benchmarks/crowd.py

Both get the same room, the same people in the same places, Helbing's constants and steps of 10 ms. JuPedSim
runs without sliding friction, with which it aborts in a jam; vecsim keeps it. The exit status is 1 if
vecsim is less than ten times as fast, or if a person costs twice as much among 10,000 as among 100.
"""

import math
import sys
import time

from vecsim.crowd.episode import Episode
from vecsim.crowd.scene import Scene
from vecsim.model.streams import Streams
from vecsim.scenario.loading import load

STEP_S = 0.01


def hall(people: int, speed: float, duration_s: float) -> Scene:
    """The paper's room without inlets, or several side by side with no walls between."""
    rooms = people // 100
    corners = [(0, 0), (11, 0), (11, 11 * rooms), (0, 11 * rooms)]
    room = {
        "outline": [[f"{x} m", f"{y} m"] for x, y in corners],
        "exits": [{"at": ["11 m", f"{11 * k + 5.5} m"], "width": "1.52 m"} for k in range(rooms)],
        "inlets": [],
    }
    crowd = {"count": people, "speed": f"{speed} m/s"}
    return Scene(load("evacuation", {"room": room, "people": crowd, "duration": f"{duration_s} s"}).settings)


def ours(scene: Scene) -> tuple[float, float, int]:
    """Simulated seconds and person-steps per CPU second, and the people who left."""
    episode, person_s = Episode(scene, Streams(0), None), 0.0
    episode.compile()
    began = time.process_time()
    while not episode.over:
        person_s += len(episode.people) * scene.settings.robot.period
        episode.step()
    spent = time.process_time() - began
    return episode.time_s / spent, person_s / STEP_S / spent, episode.evacuated


def theirs(scene: Scene) -> tuple[float, float, int]:
    import jupedsim
    import shapely

    room, people = scene.settings.room, Episode(scene, Streams(0), None).people
    # Its exits are areas, so each gets a short passage outside the wall.
    spans = [(door.at[1] - door.width / 2, door.at[1] + door.width / 2) for door in room.exits]
    floor = shapely.union_all([shapely.Polygon(room.outline), *(shapely.box(11, a, 12, b) for a, b in spans)])
    simulation = jupedsim.Simulation(model=jupedsim.SocialForceModel(friction=0), geometry=floor, dt=STEP_S)
    stages = [simulation.add_exit_stage(shapely.box(11, low, 12, high)) for low, high in spans]
    journeys = [simulation.add_journey(jupedsim.JourneyDescription([stage])) for stage in stages]
    for person in people:
        door = int(person["y"] // 11)
        simulation.add_agent(
            jupedsim.SocialForceModelAgentParameters(
                position=(person["x"], person["y"]),
                orientation=(1, 0),
                journey_id=journeys[door],
                stage_id=stages[door],
                desired_speed=person["speed"],
                radius=person["radius"],
            )
        )
    began, person_steps = time.process_time(), 0
    while simulation.agent_count() and simulation.elapsed_time() < scene.settings.duration - 1e-9:
        person_steps += 50 * simulation.agent_count()
        simulation.iterate(50)
    spent = time.process_time() - began
    return simulation.elapsed_time() / spent, person_steps / spent, len(people) - simulation.agent_count()


def main() -> int:
    print("people  wanted speed  simulated s per CPU s   million person-steps/s   people out")
    print("                      vecsim JuPedSim  ratio     vecsim  JuPedSim     vecsim JuPedSim")
    least = math.inf
    for people, speed, duration_s in ((100, 1.34, 20), (100, 6, 5), (1000, 1.34, 5), (1000, 6, 3)):
        scene = hall(people, speed, duration_s)
        one, other = max(ours(scene) for _ in range(3)), max(theirs(scene) for _ in range(2))
        least = min(least, one[0] / other[0])
        print(
            f"{people:6} {speed:9} m/s {one[0]:7.0f} {other[0]:8.1f} {one[0] / other[0]:6.1f}"
            f" {one[1] / 1e6:10.1f} {other[1] / 1e6:9.2f} {one[2]:10} {other[2]:8}"
        )

    print("\npeople  ns per person-step  simulated s per CPU s  CPU s to set up")
    costs = []
    for people in (100, 1000, 10_000):
        began = time.process_time()
        scene = hall(people, 6, 10)
        set_up_s = time.process_time() - began
        pace, steps, _ = max(ours(scene) for _ in range(3))
        costs.append(1e9 / steps)
        print(f"{people:6} {costs[-1]:19.0f} {pace:22.1f} {set_up_s:16.2f}")
    return int(least < 10 or costs[-1] > 2 * costs[0])


if __name__ == "__main__":
    sys.exit(main())
