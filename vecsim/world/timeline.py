"""Each server's load and energy over time. Compiled."""

from vecsim.model.compiled import formula
from vecsim.world.state import State


@formula
def count_arrival(w: State, server: int, time: float) -> None:
    if server < len(w.periods) and time / w.period_s < w.periods.shape[1]:
        w.periods[server, int(time / w.period_s)].tasks += 1


@formula
def occupy(
    w: State, server: int, start: float, stop: float, busy: float, waiting: float, watts: float
) -> None:
    """Add a span in which so many lanes are busy, so many tasks wait, and so much power is drawn."""
    if server >= len(w.periods) or stop <= start:
        return
    w.computers[server].busy_s += busy * max(0.0, min(stop, w.duration_s) - max(start, w.warmup_s))
    periods = w.periods.shape[1]
    for k in range(int(min(start / w.period_s, periods)), int(min(stop / w.period_s + 1, periods))):
        seconds = max(0.0, min(stop, (k + 1) * w.period_s, w.duration_s) - max(start, k * w.period_s))
        period = w.periods[server, k]
        period.busy_s += busy * seconds
        period.waiting_s += waiting * seconds
        period.energy_j += watts * seconds
