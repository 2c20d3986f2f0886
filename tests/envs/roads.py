"""Small scenarios that the agents' tests share."""

BUSY = {
    "duration": "6 s",
    "warmup": "1 s",
    "seed": 4,
    "vehicles": {"mobility": {"model": "ring", "length": "4 km", "count": 60, "speed": "50 km/h"}},
    "tasks": {
        "frames": {
            "rate": "0.3/s",
            "size": {"uniform": ["1 Mbit", "5 Mbit"]},
            "cycles_per_bit": 1000,
            "result_size": "10 kbit",
            "deadline": {"uniform": ["100 ms", "2 s"]},
            "importance": {"uniform": [0.1, 1]},
        }
    },
    "rsus": {"count": 4, "radius": "600 m"},
    "servers": {
        "threads": [2, 5, 10],
        "threads_per_task": "all",
        "frequency": "2.5 GHz",
        "speeds": [0.5, 1.0],
        "quality": {"uniform": [0.6, 1]},
    },
    "decisions": {"interval": "200 ms"},
    "schedulers": ["greedy"],
}

SLICED = BUSY | {
    "tasks": {
        "small": {"rate": "0.2/s", "size": "0.1 Mbit", "cycles_per_bit": 10, "deadline": "1 s"},
        "large": {"rate": "1/s", "size": "1 Mbit", "cycles_per_bit": 10, "deadline": "1 s"},
    },
    "radio": {"model": "fixed", "rate": "15 Mbit/s", "slices": {"period": "0.5 s"}},
    "decisions": {"interval": "50 ms"},
}
"""Half of a band is too little for the large tasks, and far more than the small ones need."""
