"""SUMO's floating car data (FCD) in XML."""

import os
import re
from array import array
from xml.parsers import expat

import numpy as np

from vecsim.errors import InputError
from vecsim.readers.files import MB, Location, check_nesting, open_bytes, parse_xml
from vecsim.readers.trips import Samples

MAX_BYTES = 20_000 * MB
_WORTH_COMPILING = 20 * MB  # expat reads this much in the time that Numba takes to start


def read_fcd(path: Location) -> Samples:
    if _is_large(path):
        from vecsim.readers.fcd_scanner import scan_fcd

        if samples := scan_fcd(path, MAX_BYTES):
            return samples
    return parse_fcd(path)


def _is_large(path: Location) -> bool:
    if os.path.getsize(path) > _WORTH_COMPILING:
        return True
    with open_bytes(path, MAX_BYTES) as stream:
        return len(stream.read(_WORTH_COMPILING)) == _WORTH_COMPILING


def _seconds(text: str) -> float:
    """Seconds, or the [days:]hours:minutes:seconds of --human-readable-time."""
    parts = text.split(":")
    if len(parts) not in (1, 3, 4):
        raise ValueError(text)
    return sum(float(part) * scale for part, scale in zip(parts[::-1], (1, 60, 3600, 86400), strict=False))


def parse_fcd(path: Location) -> Samples:
    """Any well-formed FCD. Persons and containers are not vehicles, and are passed over."""
    numbers: dict[str, int] = {}
    vehicle, time_s, x, y = array("i"), array("d"), array("d"), array("d")
    times: list[float | None] = [None]  # of each open element, if it is a timestep
    parser = expat.ParserCreate()

    def start(name: str, attributes: dict[str, str]) -> None:
        tag, now = name.rpartition(":")[2], times[-1]
        try:
            times.append(_seconds(attributes["time"]) if tag == "timestep" else None)
            if tag != "vehicle":
                check_nesting(path, len(times) - 1)
            elif now is None:
                raise InputError(f"{path}, line {parser.CurrentLineNumber}: <vehicle> is not in a <timestep>")
            else:
                x.append(float(attributes["x"]))
                y.append(float(attributes["y"]))
                vehicle.append(numbers.setdefault(attributes["id"], len(numbers)))
                time_s.append(now)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{path}, line {parser.CurrentLineNumber}: <{tag}> has no {error}") from None
        except ValueError as error:
            value = re.sub(r"^could not.*?: ", "", str(error))[:60]
            raise InputError(f"{path}, line {parser.CurrentLineNumber}: {value} is not a number") from None

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: times.pop()
    parse_xml(path, MAX_BYTES, parser)
    return Samples(
        list(numbers), np.asarray(vehicle), np.asarray(time_s), np.asarray(x), np.asarray(y), stepped=True
    )
