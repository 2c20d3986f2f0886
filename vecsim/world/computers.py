"""The computers of one replication: edge servers, then clouds, then the vehicles' own."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vecsim.errors import Key, SettingError
from vecsim.model.arrays import Floats
from vecsim.model.problem import Place
from vecsim.model.streams import Streams
from vecsim.model.utility import content_per_bit
from vecsim.scenario.computers import Computer
from vecsim.scenario.distributions import Distribution
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.world.content import Clips
from vecsim.world.state import BOOKED, COMPUTER, EDF, FIFO, PLANNED, PRIORITY, SHARED

MAX_LANES = 20_000_000
ORDERS = {"planned": BOOKED, "fifo": FIFO, "edf": EDF, "priority": PRIORITY, "sharing": SHARED}
ILLUSTRATIVE_HARDWARE = Path(__file__).with_name("illustrative-hardware.csv")


class Group(NamedTuple):
    """The computers that one section of a scenario describes."""

    key: Key
    section: Computer
    place: Place
    size: int


def groups(settings: OffloadingSettings, rsus: int, vehicles: int) -> Iterator[Group]:
    yield Group(("servers",), settings.servers, Place.EDGE, rsus)
    for index, cloud in enumerate(settings.cloud):
        yield Group(("cloud", index) if len(settings.cloud) > 1 else ("cloud",), cloud, Place.CLOUD, 1)
    if settings.vehicles.computer:
        yield Group(("vehicles", "computer"), settings.vehicles.computer, Place.LOCAL, vehicles)


def build(
    all_groups: Sequence[Group], clips: Clips, streams: Streams | None, arrivals_wait: bool = False
) -> tuple[np.ndarray, Floats]:
    """The computers, and the speeds that they index. Without streams, each is the best that it could be."""
    parts, speeds = [], list[float]()
    for group in all_groups:
        rows = _rows(group, clips, streams)
        rows["first_speed"], rows["speeds"] = len(speeds), len(group.section.speeds)
        speeds += sorted(group.section.speeds, reverse=True)
        if arrivals_wait and group.section.discipline == "planned" and group.place != Place.LOCAL:
            rows["order"] = PLANNED
        parts.append(rows)
    computers = np.concatenate(parts, dtype=COMPUTER)
    stretches = computers["lanes"].astype(np.int64) + computers["rooms"]
    if stretches.sum() > MAX_LANES:
        raise SettingError(
            "servers", f"all computers together may have {MAX_LANES:,} lanes and places to queue"
        )
    computers["first_lane"] = stretches.cumsum() - stretches
    return computers, np.array(speeds)


def _rows(group: Group, clips: Clips, streams: Streams | None) -> np.ndarray:
    section, count = group.section, group.size

    def dealt(values: Sequence[float]) -> np.ndarray:
        return np.resize(values, count)

    def drawn(name: str, choices: Sequence[Distribution], best: float = 1.0) -> Floats:
        if streams is None:
            return dealt([choice.largest if best else choice.quantile(np.zeros(1))[0] for choice in choices])
        shares = streams(*map(str, group.key), name).random(count)
        for turn, choice in enumerate(choices):
            shares[turn :: len(choices)] = choice.quantile(shares[turn :: len(choices)])
        return shares

    threads, per_task = dealt(section.threads), dealt([given or 0 for given in section.threads_per_task])
    per_task = np.where(per_task == 0, threads, per_task)
    if (per_task > threads).any():
        problem = f"is more than the {threads[per_task > threads][0]} threads that a computer has"
        raise SettingError((*group.key, "threads_per_task"), problem)
    rows = np.zeros(count, COMPUTER)
    rows["detector"] = dealt(clips.detectors(section.detector_class, group.key))
    if clips.classes:
        rows["quality"] = clips.quality[rows["detector"]]
    elif hardware := section.hardware:
        table = hardware.table or ILLUSTRATIVE_HARDWARE
        figures = [
            drawn(name, getattr(hardware, name))
            for name in ("off_chip_bandwidth", "area_efficiency", "throughput")
        ]
        rows["quality"] = _fitted(table, table.stat().st_mtime_ns)(np.column_stack(figures))
    else:
        rows["quality"] = drawn("quality", section.quality)
    rows["frequency"], rows["capacitance"] = dealt(section.frequency), dealt(section.capacitance)
    rows["lane_hz"] = (
        per_task * rows["frequency"] * (1 - drawn("background_load", section.background_load, 0))
    )
    rows["content_per_bit"] = content_per_bit(per_task, rows["quality"])
    rows["idle_power"], rows["lanes"] = dealt(section.idle_power), threads // per_task
    if section.queue_limit is not None:
        rows["rooms"] = rows["lanes"] + section.queue_limit
    rows["place"], rows["order"], rows["drop_expired"] = (
        group.place,
        ORDERS[section.discipline],
        section.drop_expired,
    )
    rows["fails_at"], rows["seen_up"], rows["node"] = np.inf, True, -1
    return rows


@lru_cache(maxsize=8)
def _fitted(table: Path, _modified_ns: int) -> Callable[[Floats], Floats]:
    from vecsim.model.hardware import fit_quality
    from vecsim.readers.hardware import read_hardware

    return fit_quality(*read_hardware(table))
