"""`vecsim/Offloading-v0`: place the tasks of an offloading scenario, one a step."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from vecsim.errors import InputError, suggest
from vecsim.model.arrays import Ints
from vecsim.model.control import Allocation, Demand
from vecsim.model.problem import REJECT, Problem
from vecsim.model.streams import Streams
from vecsim.scenario.loading import Overrides, load
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.schedulers.observation import Observation, Observer, Shape
from vecsim.schedulers.policy import as_action, as_shape
from vecsim.world import records
from vecsim.world.layout import lay_out
from vecsim.world.study import with_references
from vecsim.world.world import World

if TYPE_CHECKING:
    import pandas as pd

REWARDS = ("earned", "planned")
Info = dict[str, Any]


class OffloadingEnv(gymnasium.Env[Observation, Any]):
    """The world of `vecsim run`, with an agent in the scheduler's place. See docs/gymnasium.md.

    `reset(seed=s)` and the plain resets after it play the replications of `vecsim run --set seed=s` in order.
    `options={"replication": r}` goes to another.
    """

    def __init__(
        self,
        scenario: Any = "highway",
        overrides: Overrides = (),
        reward: str = "earned",
        allow_late: bool = False,
        shape: Shape | tuple[int, int] | None = None,
        control: Callable[[Demand], Allocation] | None = None,
        keep_tasks: bool = False,
        render_mode: None = None,
    ) -> None:
        if reward not in REWARDS:
            raise InputError(f"unknown reward '{reward}'; {suggest(reward, REWARDS)}")
        if render_mode is not None:
            raise TypeError("render_mode must be None: this environment draws nothing")
        self.settings = (
            scenario if isinstance(scenario, OffloadingSettings) else _settings(scenario, overrides)
        )
        if control and not self.settings.radio.slices:
            raise InputError("control sets the shares of radio.slices, and this scenario has none")
        self.shape = shape_of(self.settings) if shape is None else as_shape(shape)
        if allow_late:
            self.shape = self.shape._replace(allow_late=True)
        self.action_space = spaces.Discrete(self.shape.actions)
        self.observation_space = spaces.Box(0, 1, (self.shape.size,), np.float32)
        self._planned, self._control, self._keeps = reward == "planned", control, keep_tasks
        # Tasks at a rate would go on but for the run's duration. Listed ones really end.
        self._endless = any(kind.rate for kind in self.settings.tasks.values())
        self._next: Streams | None = None
        self._actions, self._over = self.shape.actions, True
        self._ended: list[np.ndarray] = []

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        if seed is not None or self._next is None:
            self._next = Streams(int(self.np_random.integers(1 << 62)) if seed is None else seed)
        self.streams = Streams(self._next.seed, (options or {}).get("replication", self._next.replication))
        self._next = Streams(self.streams.seed, self.streams.replication + 1)
        self._ended, self._paid, self._over = [], 0.0, False
        self._world = World(
            self.settings, self.streams, self._ended.append if self._keeps else lambda _: None
        )
        self._observer = Observer(self.shape)
        self._promised: list[float] = []  # the batch's rewards so far
        self._refunds = self._planned and self._world.state.computers["rooms"].any()
        self._idle = not self._next_batch()
        if self._idle:
            self._observer.begin(_no_choice())
        return self._observe()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        if self._over:
            raise gymnasium.error.ResetNeeded("no episode is under way: call reset")
        observer, world = self._observer, self._world
        reward = observer.take(as_action(action, self._actions))
        if self._refunds:
            self._promised.append(reward)
        if self._idle:
            self._over = True
        elif not observer.left:
            world.commit(observer.plan)
            if self._refunds:
                reward -= self._turned_away()
            self._over = not self._next_batch()
        if not self._planned:
            earned = world.state.earned
            reward, self._paid = earned - self._paid, earned
        observation, info = self._observe()
        return observation, reward, self._over and not self._endless, self._over and self._endless, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The actions allowed now, under the name that sb3-contrib looks for."""
        return self._mask.astype(bool)

    @property
    def problem(self) -> Problem:
        """A copy of the batch under way, as a scheduler would get it."""
        return self._observer.problem.copy()

    @property
    def now(self) -> float:
        """The simulated time of the batch under way, in seconds."""
        return self._observer.problem.now

    @property
    def task(self) -> int:
        """The index in `problem` of the task to decide."""
        return self._observer.task

    @property
    def options(self) -> Ints:
        """The option of `problem` that each action takes: -1 for rejecting and for a masked action."""
        return self._observer.options

    def action_for(self, option: int) -> int:
        """The action for the computer and speed of an option of `problem`, or for -1."""
        problem, options = self._observer.problem, self.options
        if option == REJECT:
            return 0
        alike = (problem.server == problem.server[option]) & (problem.speed == problem.speed[option])
        actions = np.flatnonzero(alike[options] & (options != REJECT))
        if not len(actions):
            raise InputError(
                f"no action takes option {option}: it is forbidden, or late, which needs allow_late=True"
            )
        return int(actions[0])

    def tasks(self) -> "pd.DataFrame":
        """The records of the episode that has just ended, as `vecsim run` writes them."""
        if not (self._keeps and self._over and self._ended):
            raise InputError(
                "task records need keep_tasks=True, and an episode that has been played to its end"
            )
        columns = records.task_columns(np.concatenate(self._ended), self._world.state)
        return records.task_table(columns, list(self.settings.tasks)).to_pandas()

    def _turned_away(self) -> float:
        """What was paid for the tasks of the plan just committed that found their computer full."""
        problem, state = self._observer.problem, self._world.state
        order = problem.deadline.argsort(kind="stable")
        limited = state.computers["rooms"][problem.server[self._observer.plan[order]]] > 0
        promised, self._promised = np.array(self._promised), []
        return float(promised[limited & (state.tasks["room"][state.batch[order]] < 0)].sum())

    def _next_batch(self) -> bool:
        world = self._world
        while isinstance(decision := world.next_decision(), Demand):
            if self._control:
                world.allocate(self._control(decision))
        if decision is not None:
            self._observer.begin(decision)
        return decision is not None

    def _observe(self) -> tuple[Observation, Info]:
        observation, self._mask = self._observer.observe()
        return observation, {"action_mask": self._mask}


def shape_of(settings: OffloadingSettings) -> Shape:
    """The most computers that a task can choose from, and the most speeds that one has."""
    vehicles, rsus = settings.vehicles, len(lay_out(settings, Streams(settings.seed)).rsus)
    others = [*settings.cloud, *([vehicles.computer] if vehicles.computer else [])]
    neighbours = vehicles.v2v.neighbours if vehicles.v2v else 0
    speeds = max(len(computer.speeds) for computer in [settings.servers, *others])
    return Shape(min(settings.decisions.reach, rsus) + len(others) + neighbours, speeds)


def _settings(source: Any, overrides: Overrides) -> OffloadingSettings:
    scenario = load(source, overrides)
    if scenario.kind != "offloading":
        raise InputError(
            f"vecsim/Offloading-v0 needs an offloading scenario; {scenario.name} is {scenario.kind}"
        )
    if len(scenario.points) > 1:
        raise InputError(
            f"{scenario.name} has a sweep, and an environment one world: override sweep with None"
        )
    with scenario.located():
        return with_references([scenario.settings])[0]


def _no_choice() -> Problem:
    """The one step of an episode in which no task comes to be decided."""
    zero = np.zeros((1, 1))
    return Problem.bare(zero[0], zero[0], np.zeros(1, np.int64), zero, zero, zero, zero - np.inf)
