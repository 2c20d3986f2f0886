"""Vehicles' movements, as positions that are functions of time."""

from dataclasses import dataclass

import numpy as np

from vecsim.model.arrays import Floats, Ints


@dataclass(frozen=True)
class Tracks:
    """Trips of straight legs between waypoints. A vehicle exists only during its trips.

    Trip k has the waypoints `first[k]` to `first[k + 1] - 1`: at least one, in rising time.
    """

    time_s: Floats  # [waypoints]
    x_m: Floats  # [waypoints]
    y_m: Floats  # [waypoints]
    first: Ints  # [trips + 1]
    vehicle: Ints  # [trips] 0, 1, 2...; a vehicle that leaves and returns has several trips

    @property
    def top_speed(self) -> float:
        seconds = np.diff(self.time_s)
        seconds[self.first[1:-1] - 1] = np.inf  # from one trip to the next
        metres = np.hypot(np.diff(self.x_m), np.diff(self.y_m))
        return float((metres / np.maximum(seconds, 1e-9)).max(initial=0))
