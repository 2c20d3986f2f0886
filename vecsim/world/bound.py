"""A bound on the utility that any scheduler can earn, from hindsight.

Relax the run to "each server has so many seconds". For any prices on those seconds, what they are worth
together, plus each task's best utility less what it pays, is at least the optimum. Good prices make it tight.
"""

import math

import numpy as np

from vecsim.model.compiled import formula
from vecsim.model.energy import compute_j, compute_s
from vecsim.model.problem import SLACK_S
from vecsim.model.utility import utility
from vecsim.world.coverage import first_from, position, serving
from vecsim.world.stages import cycles_on
from vecsim.world.state import PRICE, WHOLE, Row, State

SAMPLE_TASKS = 1024  # of a block, or so many for each server if that is more
SAMPLE_TASKS_A_SERVER = 20
FIRST_STEPS = np.geomspace(0.2, 0.002, 40)  # how far one task moves a price, as a share of its utility
LATER_STEPS = FIRST_STEPS[-1:]


class Bound:
    """Summed block by block, each with prices of its own that start from the last block's."""

    def __init__(self, state: State) -> None:
        self.state, self.total = state, 0.0
        self.servers = state.computers[: len(state.periods)]
        self.lanes = self.servers["lanes"]
        state.prices = np.zeros(len(self.lanes), PRICE)
        self.charged: list[tuple[float, np.ndarray]] = []  # until when earlier blocks' prices stand
        self._find_rsus, self._surplus = state.bind(find_rsus), state.bind(surplus)

    def add(self, tasks: np.ndarray) -> None:
        """Count in the block on the agenda, whose records are `tasks` with their decision times."""
        prices, first = self.state.prices, int(np.searchsorted(tasks["created"], self.state.warmup_s))
        stop, deadlines = len(tasks), tasks["deadline"][first:]
        if first == stop:
            return
        self._find_rsus(first, stop)
        start_s, timed = tasks["decided"][first], deadlines[np.isfinite(deadlines)]
        end_s = timed.max(initial=start_s) + SLACK_S
        if len(timed):
            prices["supply_s"] = self.lanes * (end_s - start_s) / (stop - first)
            self._fit(first, stop, tasks["cycles"][first:].mean())
        self.total += self._surplus(first, stop, 1, 0.0) + self._charge(
            start_s, end_s, prices["price"].copy()
        )

    def _fit(self, first: int, stop: int, cycles: float) -> None:
        """Stochastic descent on the dual: each task raises its server's price, and all prices sink."""
        prices, fresh = self.state.prices, not self.state.prices["gain"].any()
        stride = max(1, (stop - first) // max(SAMPLE_TASKS, SAMPLE_TASKS_A_SERVER * len(prices)))
        if fresh and cycles > 0:
            mean_utility = self._surplus(first, stop, 1, 0.0) / (stop - first)
            prices["gain"] = mean_utility * (self.servers["lane_hz"] / cycles) ** 2
        for turn, step in enumerate(FIRST_STEPS if fresh else LATER_STEPS):
            for _ in range(1 + SAMPLE_TASKS // 4 // (stop - first)):  # a few tasks need several looks each
                self._surplus(first + turn % stride, stop, stride, step)

    def _charge(self, start_s: float, end_s: float, prices: np.ndarray) -> float:
        """What these prices add to the worth of the seconds. Where blocks overlap, the higher stands."""
        self.charged = sorted(
            (block for block in self.charged if block[0] > start_s), key=lambda block: -block[0]
        )
        added, standing, until_s = 0.0, np.zeros_like(prices), end_s
        for ends_s, earlier in [*self.charged, (start_s, prices)]:
            if ends_s < until_s:
                added += (until_s - ends_s) * (np.maximum(prices - standing, 0) @ self.lanes)
                until_s = ends_s
            standing = np.maximum(standing, earlier)
        self.charged.append((end_s, prices))
        return added


def find_rsus(w: State, first: int, stop: int) -> None:
    """The RSU that will decide each task of the agenda."""
    for k in range(first, stop):
        task = w.tasks[w.agenda[k]]
        task.x, task.y = position(w, task.trip, task.decided)
        task.rsu = serving(w, task.trip, task.x, task.y, task.decided)[0]


def surplus(w: State, first: int, stop: int, stride: int, step: float) -> float:
    """The sum over tasks of the best utility less price, if each were alone. A step moves the prices."""
    total, unpaid = 0.0, 0
    for k in range(first, stop, stride):
        task = w.tasks[w.agenda[k]]
        unpaid += 1
        if step > 0 and 8 * unpaid >= len(w.prices):
            for each in w.prices:
                each.price = max(0.0, each.price - step * each.gain * each.supply_s * unpaid)
            unpaid = 0
        if task.status == WHOLE:
            total += _best_in_steps(w, task)
            continue
        best, chosen, chosen_s = 0.0, -1, 0.0
        reach, (low, rsus) = w.reach.shape[1], _deciders(w, task)
        everywhere = rsus * reach > len(w.prices)
        for choice in range(len(w.prices) if everywhere else rsus * reach):
            if everywhere:
                server = choice
            elif w.rsu_varies:
                server = w.reach[w.rsus_by_x[low + choice // reach].index, choice % reach]
            else:
                server = w.reach[task.rsu, choice]
            price = w.prices[server].price if task.deadline < math.inf else 0.0
            net, seconds = _best_speed(w, task, w.computers[server], price, task.size / w.best_rate_bps)
            if net > best:
                best, chosen, chosen_s = net, server, seconds
        for vehicle in range(len(w.best_vehicles)):
            net = _best_speed(w, task, w.best_vehicles[vehicle], 0.0, 0.0)[0]
            if net > best:
                best, chosen = net, -1
        total += best
        if chosen >= 0 and task.deadline < math.inf:
            w.prices[chosen].price += step * w.prices[chosen].gain * chosen_s
    return total


@formula
def _deciders(w: State, task: Row) -> tuple[int, int]:
    """The first by x, and the count, of the RSUs that could come to decide a task after a fault."""
    if not w.rsu_varies:
        return 0, int(task.rsu >= 0)
    reach_m = w.radius_m + 1
    if w.retries and w.top_speed > 0:
        reach_m += w.top_speed * max(0.0, task.deadline - task.decided)
    low = first_from(w.rsus_by_x, task.x - reach_m)
    return low, first_from(w.rsus_by_x, task.x + reach_m) - low


@formula
def _best_speed(w: State, task: Row, computer: Row, price: float, airtime_s: float) -> tuple[float, float]:
    cycles, content = cycles_on(w, task, computer), task.content * computer.content_per_bit
    left_s = task.deadline + SLACK_S - task.decided - w.decision_s - airtime_s
    best, best_s = 0.0, 0.0
    for k in range(computer.first_speed, computer.first_speed + computer.speeds):
        seconds = compute_s(cycles, computer.lane_hz, w.speeds[k])
        if seconds > left_s:
            break
        joules = w.radio.power_w * airtime_s + compute_j(
            cycles, computer.capacitance, computer.frequency, w.speeds[k]
        )
        net = utility(w.scale, joules, content) - price * seconds
        if net > best and joules <= w.max_energy_j:
            best, best_s = net, seconds
    return best, best_s


@formula
def _best_in_steps(w: State, task: Row) -> float:
    """Steps may be spread in any way, so grant the least energy and the most content of any computer."""
    return utility(w.scale, task.cycles * w.least_j_per_cycle, task.content * w.most_content_per_bit)
