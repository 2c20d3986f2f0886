"""The whole state of a world, as arrays of records. Times are seconds from the start of the run."""

from typing import Annotated, Any

import numpy as np

from vecsim.model.radio import Radio
from vecsim.model.struct import FloatField, GridField, IntField, Of, Struct
from vecsim.model.utility import Scale

Row = Any
"""One record of an array below. In compiled code its fields are attributes."""


def _record(floats: str, ints: str = "", bytes: str = "") -> np.dtype:
    kinds = ((floats, np.float64), (ints, np.int64), (bytes, np.int8))
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


STAMPS = ("created", "decided", "uploaded", "arrived", "started", "finished", "ended")
"""The ends of a task's stages. One that it never reached is inf."""

TASK = _record(
    floats=" ".join(STAMPS)
    + " number size cycles result importance priority deadline"
    + " due"  # the deadline that schedulers see, which for a step leaves time for those after it
    + " share"  # of its task's work, for a step; otherwise 1
    + " content"  # importance x size of the whole task
    + " x y rate loss silent_until"  # its vehicle's place and link when it is decided
    + " airtime speed quality duration watts back server_fails inputs_ready"
    + " energy_vehicle energy_infrastructure utility",
    ints="trip clip service rsu channel computer lane room"
    + " job step"  # for a step, the slot of its task and its own number; otherwise -1
    + " sibling"  # the slot of a task's first step, or of a step's next
    + " cause"  # the slot of the step that released this one, or that ended this task
    + " awaits"  # how many steps it waits for
    + " peer"  # the trip of the neighbour that runs it, or the RSU that returns its result
    + " next",  # the slot of the next task that waits at its RSU
    bytes="kind place lost attempt outcome status"
    + " inputs"  # whether some of a step's inputs lie on servers
    + " uploads"  # whether it has anything to send from the vehicle
    + " held",  # whether it counts in its computer's backlog
)
FREE, LIVE, WHOLE, IDLE, CLOSED = range(5)
"""A slot's status. A WHOLE task has steps, each IDLE but in its turn. A CLOSED one waits to be recorded."""

COMPUTER = _record(
    floats="frequency lane_hz capacitance quality content_per_bit idle_power fails_at backlog"
    + " cache_free busy_s",
    ints="place node lanes first_lane rooms first_speed speeds order drop_expired detector seen_up told"
    + " held used"  # how many tasks its backlog is of, and the end of the lanes that it has ever needed
    + " listed offered_as first_option options",  # in the problem being posed
)
BOOKED, PLANNED, FIFO, EDF, PRIORITY, SHARED, BAND = range(7)
"""How a computer orders its work. BOOKED is PLANNED where a task's arrival is known when it is placed."""

STATION = _record(
    floats="speed lanes admits watts"
    + " clock gained"  # the service that a task would have had by `clock`, had it been there all along
    + " leaves alarm",
    ints="order drops serving",
)
COMING, WAITING, SERVING, EXPIRING, HEAPS = range(5)
"""The heaps of a station: by arrival, by rank, by the service gained when done, and by expiry."""
NODE = _record("key", "ticket branch")

WAYPOINT = _record("time x y")
TRIP = _record("start end", "first last vehicle first_handover handovers")
POINT = _record("x y", "index")
RSU = _record("x y fails_at", "first_waiting last_waiting")
HANDOVER = _record("time silent_until", "rsu")
LINK = _record("delay per_bit free fails_at", "source target")
CHANNEL = _record("free planned share tasks offered_s utility requests misses cache_priority")
SERVICE = _record("bits fetch_s", "kind")
HOLDING = _record("ready last_use uses")
STEP = _record(
    floats="share input_share input_bits"
    + " ahead"  # the most work on a path from here on, as `depth` is the most steps
    + " result",  # its share of the task's
    ints="awaits uploads depth",
)
EDGE = _record("share bits", "exists")
PERIOD = _record("busy_s waiting_s energy_j tasks")
PRICE = _record("price gain supply_s")  # of a second, how fast that moves, and its seconds a task
POST = _record("time", "stage slot")


class State(Struct):
    now: float
    warmup_s: float
    duration_s: float
    salt: int  # of the random numbers that are drawn by hashing

    # Tasks, each in a slot that is used again once the task is recorded
    tasks: Annotated[np.ndarray, Of(TASK)]
    agenda: IntField  # the slots of the latest block, in order of creation
    clip_cycles: GridField  # [clip, detector]; -1 for the task's own
    steps: Annotated[np.ndarray, Of(STEP)]
    edges: Annotated[np.ndarray, Of(EDGE, 2)]  # [step, an earlier step's place in their graph]

    # Vehicles and coverage
    waypoints: Annotated[np.ndarray, Of(WAYPOINT)]
    trips: Annotated[np.ndarray, Of(TRIP)]
    rsus: Annotated[np.ndarray, Of(RSU)]  # and a last one that stands for "no RSU"
    rsus_by_x: Annotated[np.ndarray, Of(POINT)]
    radius_m: float
    handovers: Annotated[np.ndarray, Of(HANDOVER)]
    hysteresis: float  # as a ratio of distances
    interruption_s: float
    located: Annotated[np.ndarray, Of(POINT)]  # trips that were asked for, and where they are
    trips_by_x: Annotated[np.ndarray, Of(POINT)]  # a moment ago, for finding neighbours
    drift_m: float  # how far a vehicle can have moved since
    top_speed: float  # of any vehicle, where that is needed
    v2v_range_m: float
    neighbours: Annotated[np.ndarray, Of(POINT)]  # of one task: x is the distance, index the trip

    # Radio
    radio: Radio
    max_loss: float
    retransmissions: int
    shares_band: bool
    band_waits: bool  # whether an upload's end depends on what comes after it
    channels: Annotated[np.ndarray, Of(CHANNEL)]  # [RSU x slices]
    slices: int

    # Backhaul. RSU i is node i
    links: Annotated[np.ndarray, Of(LINK)]
    last_link: Annotated[np.ndarray, Of(np.int32, 2)]  # [from, to] on the shortest path, or -1
    reach: Annotated[np.ndarray, Of(np.int64, 2)]  # [RSU, choice] edge servers, nearest first, then clouds
    links_queue: bool
    links_fail: bool
    returns_wait: bool  # whether the way back can change between placing a task and finishing it
    retries: int

    # Computers: edge servers, then clouds, then one for each vehicle
    computers: Annotated[np.ndarray, Of(COMPUTER)]
    first_vehicle: int  # -1 where vehicles have none
    speeds: FloatField  # fastest first
    # Each computer has a stretch of the next four: its lanes and then, under a queue limit, its rooms.
    booked: FloatField  # until when it is really taken
    pending: FloatField  # seconds of work that are placed on it but not yet booked
    expected: FloatField  # when it should be free, with that work
    seen: FloatField  # what schedulers know of `expected`: the same array, or an older copy
    stale: bool  # whether it is a copy
    periods: Annotated[np.ndarray, Of(PERIOD, 2)]  # [server, period of the timeline]
    period_s: float

    # Stations: one for each computer and then each channel, if any of them needs one
    stations: Annotated[np.ndarray, Of(STATION)]
    alarms: bool  # whether a station's changes must be made at their time
    nodes: Annotated[np.ndarray, Of(NODE)]  # two for each slot, the second for EXPIRING
    branches: IntField
    heaps: int
    tickets: int

    # Services
    services: Annotated[np.ndarray, Of(SERVICE)]
    holdings: Annotated[np.ndarray, Of(HOLDING, 2)]  # [edge server, service]; empty without caches
    cache_policy: int
    cache_bits: float
    cache_clock: float
    requests: int
    hits: int

    # Decisions
    scale: Scale
    guidance: int
    decision_s: float
    interval_s: float
    top_hz: float  # of any lane
    max_energy_j: float
    regional: bool
    due: IntField  # RSUs with waiting tasks, in the order of their first
    due_first: int
    due_count: int
    earned: float  # the utility of all tasks whose outcome is known

    # The problem being posed, flat; `Batches` gives it its shape
    batch: IntField  # slots
    order: IntField  # of the batch by deadline
    plan: IntField
    listed: IntField  # computers
    lanes: IntField  # indices into `seen`
    batch_tasks: int
    batch_lanes: int
    batch_options: int
    task_floats: GridField
    task_ints: Annotated[np.ndarray, Of(np.int64, 2)]
    option_floats: GridField
    option_ints: Annotated[np.ndarray, Of(np.int64, 2)]
    cells: GridField

    # Tasks that wait for an event, for SimPy to schedule
    posts: Annotated[np.ndarray, Of(POST)]
    posted: int

    # The bound on utility
    prices: Annotated[np.ndarray, Of(PRICE)]  # [server]
    best_rate_bps: float
    best_vehicles: Annotated[np.ndarray, Of(COMPUTER)]  # no vehicle's computer is better than all of these
    least_j_per_cycle: float
    most_content_per_bit: float
    rsu_varies: bool  # whether a task may come to be decided by another RSU than its first
