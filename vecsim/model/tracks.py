"""Vehicles' movements, as positions that are functions of time."""

from dataclasses import dataclass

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
