"""Make the trace of the shipped `city` scenario again: a random town, driven in SUMO (the `sumo` extra).

python analysis/city_trace.py scenarios/city-fcd.xml.gz
"""

import gzip
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import sumo

HOME = Path(sumo.SUMO_HOME)
STEPS = [
    (HOME / "bin/netgenerate", "--rand --rand.iterations 110 --rand.grid --seed 7 -o town.net.xml"),
    (HOME / "tools/randomTrips.py", "-n town.net.xml -e 400 -p 1.5 --min-distance 500 --seed 7 -o trips.xml"),
    (
        HOME / "bin/sumo",
        "-n town.net.xml -r trips.xml --end 381 --seed 7 --precision 1 --fcd-output fcd.xml --no-warnings "
        "--fcd-output.attributes x,y --device.fcd.begin 200 --device.fcd.period 2",
    ),
]


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for program, options in STEPS:
            command = [sys.executable, program] if program.suffix == ".py" else [program]
            subprocess.run([*command, *options.split()], cwd=folder, check=True)
        text = Path(folder, "fcd.xml").read_text()
    # SUMO's header holds the date, and its first steps are empty while the streets fill.
    text = re.sub(r"<!--.*?-->\s*|\s*<timestep [^>]*/>", "", text, flags=re.DOTALL)
    out.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
