"""Seconds until a small job is done, with nothing compiled yet and then again.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile
import time

RUN = "-m vecsim run --no-figures --set replications=1"
JOBS = {
    "`vecsim list`": "-m vecsim list",
    "`vecsim check highway`": "-m vecsim check highway",
    "`vecsim run highway`, one run of a rule": f"{RUN} highway --scheduler nearest",
    "The same with `mcts`": f"{RUN} highway --scheduler mcts",
    "`vecsim run evacuation`, one run of `dqn`": f"{RUN} evacuation --scheduler dqn",
    "Python: import, load and check `highway`": ["-c", "import vecsim; vecsim.check('highway')"],
    "Gymnasium: make, reset and step": [
        "-c",
        "import gymnasium, vecsim.envs; e = gymnasium.make('vecsim/Offloading-v0'); e.reset(); e.step(0)",
    ],
}


def seconds(job: str | list[str], cache: str) -> float:
    words = [sys.executable, *(job.split() if isinstance(job, str) else job)]
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run(
            words, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True
        )
        return time.perf_counter() - began


if __name__ == "__main__":
    print("| job | cold, s | warm, s |\n|---|---|---|")
    for name, job in JOBS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold_s, *warm_s = (seconds(job, cache) for _ in range(4))
        print(f"| {name} | {cold_s:.1f} | {sorted(warm_s)[1]:.1f} |", flush=True)
