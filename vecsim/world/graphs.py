"""Tasks made of steps. Each step is placed like a task, once its inputs are done."""

from dataclasses import dataclass, field

import numpy as np

from vecsim.model.outcome import Outcome
from vecsim.model.problem import SLACK_S, Place
from vecsim.model.utility import utility
from vecsim.scenario.tasks import Data, TaskType
from vecsim.world.events import Served
from vecsim.world.slots import Slots
from vecsim.world.state import CLOSED, FREE, STAMPS
from vecsim.world.workload import BLANK

_INHERITED = ("number", "kind", "trip", "importance", "content", "priority", "deadline", "service")
_OF_LAST_STEP = ("x", "y", "rsu", "channel", "computer", "place", "lane", "speed")


class Graph:
    """The steps of one task type, numbered so that each comes after those that it waits for."""

    def __init__(self, kind: TaskType) -> None:
        steps = kind.graph
        number = {name: k for k, name in enumerate(steps)}
        self.shares = [step.work / sum(each.work for each in steps.values()) for step in steps.values()]
        self.inputs = [step.input or (None if step.after else Data(share=1.0)) for step in steps.values()]
        self.after = [{number[name]: data for name, data in step.after.items()} for step in steps.values()]
        self.before = [
            [k for k, after in enumerate(self.after) if step in after] for step in range(len(steps))
        ]
        self.ends = self.before.count([])
        self.ahead = list(self.shares)
        """The most work on a path from each step on, itself included."""
        for step in reversed(range(len(steps))):
            self.ahead[step] += max((self.ahead[k] for k in self.before[step]), default=0.0)


@dataclass(slots=True)
class _Progress:
    graph: Graph
    running: int = 0
    content_per_bit: float = 0.0
    nodes: dict[int, int] = field(default_factory=dict)  # of the steps done: where, or -1 on the vehicle
    stages: dict[int, list[float]] = field(default_factory=dict)  # of each step: on the path that held it up
    failed: bool = False


class Graphs:
    def __init__(self, slots: Slots, graphs: dict[int, Graph], submit: Served) -> None:
        self.slots, self.state, self.task, self.graphs, self.submit = (
            slots,
            slots.state,
            slots.field,
            graphs,
            submit,
        )
        self.progress: dict[int, _Progress] = {}

    def start(self, job: int) -> list[int]:
        """The slots of the steps of a new task that wait for no other."""
        graph = self.graphs[self.task["kind"][job]]
        self.progress[job] = _Progress(graph)
        sources = (step for step, after in enumerate(graph.after) if not after)
        return [self._release(job, step, [0.0] * 6, self.task["created"][job]) for step in sources]

    def _release(self, job: int, step: int, stages: list[float], time: float) -> int:
        task, progress, slot = self.task, self.progress[job], int(self.slots.fill(BLANK)[0])
        graph, size = progress.graph, task["size"][job]
        for name in _INHERITED:
            task[name][slot] = task[name][job]
        on_vehicle = [data for data in [graph.inputs[step]] if data]
        for before, data in graph.after[step].items():
            if progress.nodes[before] < 0:
                on_vehicle.append(data)
            else:
                self.state.inputs[slot, task["inputs"][slot]] = (
                    data.share * size + data.bits,
                    progress.nodes[before],
                )
                task["inputs"][slot] += 1
        task["job"][slot], task["step"][slot], task["created"][slot] = job, step, time
        task["uploads"][slot] = bool(on_vehicle)
        task["size"][slot] = float(sum(data.share * size + data.bits for data in on_vehicle))
        task["share"][slot], task["cycles"][slot] = (
            graph.shares[step],
            graph.shares[step] * task["cycles"][job],
        )
        task["result"][slot] = -1.0 if graph.before[step] else task["result"][job] / graph.ends
        left_s = max(task["deadline"][job] - time, SLACK_S)
        task["due"][slot] = time + left_s * graph.shares[step] / graph.ahead[step]
        progress.running += 1
        progress.stages[step] = stages
        return slot

    def step_ended(self, slot: int, time: float) -> None:
        task = self.task
        job, step, ended = task["job"][slot], task["step"][slot], task["ended"][slot]
        progress, stamps = self.progress[job], [min(task[stamp][slot], ended) for stamp in STAMPS]
        graph, outcome = progress.graph, task["outcome"][slot]
        stages = [
            s + end - start for s, start, end in zip(progress.stages[step], stamps, stamps[1:], strict=False)
        ]
        progress.running -= 1
        task["status"][slot] = FREE
        for name in ("energy_vehicle", "energy_infrastructure"):
            task[name][job] += task[name][slot]
        if not progress.failed:  # the task's record is that of the path to its last step, or first failure
            progress.failed = outcome > Outcome.LATE
            task["outcome"][job] = outcome
            for name in _OF_LAST_STEP:
                task[name][job] = task[name][slot]
            for stamp, after_s in zip(STAMPS[1:], np.cumsum(stages).tolist(), strict=True):
                task[stamp][job] = task["created"][job] + after_s
        if not progress.failed:
            node, content_per_bit = self.state.computers[["node", "content_per_bit"]].item(
                task["computer"][slot]
            )
            progress.nodes[step] = -1 if task["place"][slot] == Place.LOCAL else node
            progress.content_per_bit += graph.shares[step] * content_per_bit
            task["quality"][job] += graph.shares[step] * task["quality"][slot]
            for following in graph.before[step]:
                if all(before in progress.nodes for before in graph.after[following]):
                    self.submit(self._release(job, following, stages, ended), time)
        if not progress.running:
            self._close(job)

    def _close(self, job: int) -> None:
        task, progress = self.task, self.progress.pop(job)
        if task["outcome"][job] == Outcome.ON_TIME:
            joules = task["energy_vehicle"][job] + task["energy_infrastructure"][job]
            earned = task["utility"][job] = utility(
                self.state.scale, joules, task["content"][job] * progress.content_per_bit
            )
            self.state.earned += earned
            self.state.channels["utility"][task["channel"][job]] += earned
        task["status"][job] = CLOSED
