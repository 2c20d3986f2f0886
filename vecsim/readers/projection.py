"""Longitude and latitude: telling them from metres, and projecting them to metres."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from vecsim.errors import InputError, suggest
from vecsim.model.arrays import Floats

Coordinates = Literal["auto", "metres", "degrees"]


class OpenCoordinatesError(InputError):
    """A file does not show what its coordinates mean. The error carries one way to read them."""

    def __init__(self, message: str, coordinates: Coordinates = "metres", **columns: str) -> None:
        super().__init__(message)
        self.coordinates, self.columns = coordinates, columns


@dataclass(frozen=True)
class Projection:
    """A stereographic map of WGS 84, with x east and y north of its centre.

    Lengths are true to 0.01% within 100 km of the centre, and to 1% within 1,200 km.
    """

    longitude: float
    latitude: float

    @classmethod
    def around(cls, longitude: ArrayLike, latitude: ArrayLike) -> "Projection":
        # A median is not moved by stray fixes, and stays among the points at the 180th meridian.
        return cls(
            *(
                float(np.nanquantile(np.asarray(axis, float), 0.5, method="lower"))
                for axis in (longitude, latitude)
            )
        )

    def to_metres(self, longitude: ArrayLike, latitude: ArrayLike) -> tuple[Floats, Floats]:
        import pyproj

        project = pyproj.Proj(proj="stere", lon_0=self.longitude, lat_0=self.latitude, ellps="WGS84")
        x_m, y_m = project(np.asarray(longitude, float), np.asarray(latitude, float))
        return np.asarray(x_m), np.asarray(y_m)


def stated_degrees(coordinates: Coordinates) -> bool | None:
    if coordinates not in get_args(Coordinates):
        raise InputError(
            f"coordinates: unknown kind '{coordinates}'; {suggest(coordinates, get_args(Coordinates))}"
        )
    return None if coordinates == "auto" else coordinates == "degrees"


def on_earth(longitude: Floats, latitude: Floats) -> np.ndarray:
    return (np.abs(longitude) <= 180) & (np.abs(latitude) <= 90)


def are_degrees(source: object, x: Floats, y: Floats, speed: float | None = None) -> bool:
    """Whether points called just x and y are in degrees. `speed` is a typical one, in their unit a second."""
    if np.mean(on_earth(x, y) | on_earth(y, x)) < 0.9:
        return False
    if speed is not None:
        return speed < 0.01  # a crawl in metres, and three times the speed of sound in degrees
    points = np.array([x, y])
    spread = np.ptp(points, axis=1).max()
    if np.allclose(points, points.round(2), rtol=0, atol=1e-9) and not 0 < spread < 1:
        return False
    if spread < 2:
        return True
    raise OpenCoordinatesError(
        f"{source}: x and y may be metres or degrees; set coordinates: metres or coordinates: degrees"
    )


def check_degrees(source: object, longitude: Floats, latitude: Floats) -> None:
    """Refuse points that are mostly not on Earth, or that are so only in the wrong places."""
    valid = on_earth(longitude, latitude)
    if valid.mean() < 0.9:
        k = valid.argmin()
        swapped = on_earth(latitude, longitude).mean() >= 0.9
        cause = (
            "latitude and longitude seem to be swapped" if swapped else "are these metres, or scaled degrees?"
        )
        raise InputError(
            f"{source}: longitude {longitude[k]:g}, latitude {latitude[k]:g} is not on Earth; {cause}"
        )
    # No road lies this far south or north, but New York, Lima and Delhi do when they are swapped.
    polar = (latitude < -60) | (latitude > 79)
    if polar.mean() > 0.9 and np.abs(longitude[valid]).max() <= 72:
        raise InputError(
            f"{source}: longitude {longitude[0]:g}, latitude {latitude[0]:g} is in polar ice; "
            "latitude and longitude seem to be swapped"
        )
