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
from vecsim.world.coverage import position, serving
from vecsim.world.stages import cycles_on
from vecsim.world.state import WHOLE, Row, State

FIRST_STEPS, LATER_STEPS = 60, 2
SAMPLE_TASKS = 2048


class Bound:
    """Summed block by block, each with prices of its own that start from the last block's."""

    def __init__(self, state: State) -> None:
        self.state, self.total = state, 0.0
        self.lanes = state.computers["lanes"][: len(state.periods)]
        state.prices, state.demand_s = np.zeros(len(self.lanes)), np.zeros(len(self.lanes))
        self.steps, self.signs = np.zeros(0), np.zeros(len(self.lanes))
        self.charged: list[tuple[float, np.ndarray]] = []  # until when earlier blocks' prices stand
        self._find_rsus, self._surplus = state.bind(find_rsus), state.bind(surplus)

    def add(self, tasks: np.ndarray) -> None:
        """Count in the block on the agenda, whose records are `tasks` with their decision times."""
        state, first = self.state, int(np.searchsorted(tasks["created"], self.state.warmup_s))
        stop, deadlines = len(tasks), tasks["deadline"][first:]
        if first == stop:
            return
        self._find_rsus(first, stop)
        start_s, timed = tasks["decided"][first], deadlines[np.isfinite(deadlines)]
        end_s = max(start_s, timed.max(initial=start_s) + SLACK_S)
        if len(timed):
            self._fit(first, stop, self.lanes * (end_s - start_s + SLACK_S))
        self.total += self._surplus(first, stop, 1) + self._charge(start_s, end_s, state.prices.copy())

    def _fit(self, first: int, stop: int, capacity_s: np.ndarray) -> None:
        """Raise the price of a server that is asked for more than it has, with steps that adapt (Rprop)."""
        state, fresh = self.state, not len(self.steps)
        stride = max(1, (stop - first) // max(SAMPLE_TASKS, 20 * len(self.lanes)))
        if fresh:
            worth = self._surplus(first, stop, stride)
            self.steps = np.full(len(self.lanes), 0.2 * worth / max(state.demand_s.sum(), SLACK_S))
        best, best_prices = math.inf, state.prices.copy()
        for _ in range(FIRST_STEPS if fresh else LATER_STEPS):
            dual = stride * self._surplus(first, stop, stride) + state.prices @ capacity_s
            if dual < best:
                best, best_prices = dual, state.prices.copy()
            excess = np.clip(stride * state.demand_s / capacity_s - 1, -1, 1)
            excess[(excess < 0) & (state.prices == 0)] = 0
            if not excess.any():
                break
            agreement = np.sign(excess) * self.signs
            self.steps *= np.where(agreement > 0, 1.2, np.where(agreement < 0, 0.6, 1.0))
            self.signs = np.sign(excess)
            state.prices[:] = np.maximum(0, state.prices + self.steps * self.signs)
        if fresh:
            state.prices[:] = best_prices

    def _charge(self, start_s: float, end_s: float, prices: np.ndarray) -> float:
        """What these prices add to the worth of the servers' seconds. Where blocks overlap, the higher stands."""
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
        x, y = position(w, np.int64(task.trip), task.decided)
        task.rsu = serving(w, np.int64(task.trip), x, y, task.decided)[0]


def surplus(w: State, first: int, stop: int, stride: int) -> float:
    """The sum over tasks of the best utility less price, if each were alone. Fills in `w.demand_s`."""
    for server in range(len(w.demand_s)):
        w.demand_s[server] = 0.0
    total = 0.0
    for k in range(first, stop, stride):
        task = w.tasks[w.agenda[k]]
        if task.status == WHOLE:
            total += _best_in_steps(w, task)
            continue
        best, chosen, chosen_s = 0.0, -1, 0.0
        choices = len(w.prices) if w.any_server else w.reach.shape[1] if task.rsu >= 0 else 0
        for choice in range(choices):
            server = choice if w.any_server else np.int64(w.reach[task.rsu, choice])
            price = w.prices[server] if task.deadline < math.inf else 0.0
            net, seconds = _best_speed(w, task, w.computers[server], price, task.size / w.best_rate_bps)
            if net > best:
                best, chosen, chosen_s = net, server, seconds
        for vehicle in range(len(w.best_vehicles)):
            net = _best_speed(w, task, w.best_vehicles[vehicle], 0.0, 0.0)[0]
            if net > best:
                best, chosen = net, -1
        total += best
        if chosen >= 0 and task.deadline < math.inf:
            w.demand_s[chosen] += chosen_s
    return total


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
