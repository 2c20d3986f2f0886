"""The crowd model's calibration, its convergence in the time step, and checks against known results.

    python analysis/crowd_checks.py OUT [calibration convergence faster-is-slower bottleneck shuttle]

Each part prints a table. With all of the first four, it also draws OUT/crowd-checks.png.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import vecsim
from vecsim.report import style

HELBINGS_PEOPLE = {"radius": {"uniform": ["0.25 m", "0.35 m"]}}
MEASURED_FLOW = (1.85, 2.36)  # people per metre per second, in experiments at walking pace


def exits(width_m: float, x_m: float = 11) -> list[dict[str, object]]:
    return [{"at": [f"{x_m} m", f"{x_m / 2} m"], "width": f"{width_m} m"}]


def sweep(
    out: Path, key: str, values: dict[float, object], measure: str = "evacuated", **changes
) -> pd.DataFrame:
    """The mean and its 95% interval at each value, with no robot."""
    rows = {}
    for x, value in values.items():
        results = vecsim.run(
            "evacuation", changes | {key: value}, schedulers=["none"], out=out / str(x), figures=False
        )
        samples = results.runs["evacuated"] if measure == "evacuated" else steady_flow(results)
        rows[x] = (samples.mean(), samples.sem() * stats.t.ppf(0.975, len(samples) - 1), len(samples))
    return pd.DataFrame(rows, index=[measure, "ci95", "runs"]).T


def steady_flow(results) -> pd.Series:
    """People a second between the first tenth out and the last fifth, or the end of the run."""

    def flow(run: pd.DataFrame) -> float:
        share = run["evacuated"] / results.runs["people"].iloc[0]
        steady = run[share.between(0.1, 0.8)]
        return np.ptp(steady["evacuated"]) / np.ptp(steady["time_s"])

    return results.table("timeline").groupby("replication")[["time_s", "evacuated"]].apply(flow)


def calibration(out: Path) -> pd.DataFrame:
    widths = (1.4, 1.5, 1.52, 1.55, 1.6, 1.8, 3)
    return sweep(out, "room.exits", {width: exits(width) for width in widths}, seed=100, replications=30)


def convergence(out: Path) -> pd.DataFrame:
    return sweep(out, "time_step", {ms: f"{ms} ms" for ms in (10, 5, 2.5)}, seed=101, replications=240)


def faster_is_slower(out: Path) -> pd.DataFrame:
    """Helbing's room: 200 people in 15 x 15 m, and a door of 1 m."""
    outline = [[f"{x} m", f"{y} m"] for x, y in ((0, 0), (15, 0), (15, 15), (0, 15))]
    room = {"outline": outline, "exits": exits(1, 15), "inlets": []}
    speeds = (0.8, 1, 1.5, 2, 3, 5, 8)
    crowds = {speed: HELBINGS_PEOPLE | {"count": 200, "speed": f"{speed} m/s"} for speed in speeds}
    return sweep(out, "people", crowds, "flow", room=room, duration="200 s", replications=6)


def bottleneck(out: Path) -> pd.DataFrame:
    """People per metre of exit per second at walking pace, for Helbing's wide discs and for slimmer ones."""
    tables = {}
    for name, radius in (("0.25 to 0.35 m", HELBINGS_PEOPLE["radius"]), ("0.2 m", "0.2 m")):
        people = {"count": 150, "speed": "1.34 m/s", "radius": radius}
        changes = {"people": people, "room.inlets": [], "duration": "200 s", "replications": 6}
        table = sweep(
            out / name, "room.exits", {w: exits(w) for w in (1, 1.2, 1.6, 2, 2.5)}, "flow", **changes
        )
        tables[name] = table.assign(flow=table["flow"] / table.index, ci95=table["ci95"] / table.index)
    return pd.concat(tables)


def shuttle(out: Path) -> pd.DataFrame:
    """The tuning of the `shuttle` rule: how far from the wall, and how far to each side, it goes."""
    rules = [
        {"name": "shuttle", "label": f"{inward} m in, {side} m aside"}
        | {"between": [[f"{11 - inward} m", f"{5.5 + sign * side} m"] for sign in (-1, 1)]}
        for inward, side in itertools.product((1.1, 1.4, 1.7, 2.0), (0.15, 0.45, 0.75, 1.35))
    ]
    results = vecsim.run(
        "evacuation", {"seed": 102, "replications": 9}, schedulers=rules, out=out, figures=False
    )
    return results.summary.set_index("controller")[["evacuated", "evacuated_ci95", "time_inside_s"]]


def draw(tables: dict[str, pd.DataFrame], path: Path) -> None:
    def curve(axes, table: pd.DataFrame, label: str | None = None) -> None:
        axes.errorbar(table.index, table.iloc[:, 0], table["ci95"], marker="o", markersize=3.5, label=label)

    with style.theme():
        figure, (widths, steps, speeds, doors) = style.panels("", 2, 2, height_in=4.6)
        curve(widths, tables["calibration"])
        widths.axhline(262, color=style.MUTED, linestyle=":", label="the paper")
        widths.set(title="Calibration", xlabel="Exit width (m)", ylabel="Evacuated (people)")
        widths.legend()
        curve(steps, tables["convergence"])
        steps.set(
            title="Convergence", xlabel="Time step (ms)", ylabel="Evacuated (people)", xlim=0, ylim=(230, 300)
        )
        curve(speeds, tables["faster-is-slower"])
        speeds.set(title="Faster is slower", xlabel="Wanted speed (m/s)", ylabel="Flow (people/s)", ylim=0)
        doors.axhspan(*MEASURED_FLOW, color=style.FAINT, label="measured")
        for name, table in tables["bottleneck"].groupby(level=0):
            curve(doors, table.droplevel(0), f"radius {name}")
        doors.set(title="Walking pace", xlabel="Exit width (m)", ylabel="Flow (people/m/s)", ylim=0)
        doors.legend()
        figure.savefig(path, dpi=130)


def main() -> None:
    drawn = (calibration, convergence, faster_is_slower, bottleneck)
    parts = {part.__name__.replace("_", "-"): part for part in (*drawn, shuttle)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts)[: len(drawn)])
    arguments = parser.parse_args()
    tables = {}
    for name in arguments.parts:
        tables[name] = parts[name](arguments.out / name)
        print(f"{name}\n{tables[name].round(2)}\n", flush=True)
    if set(tables) >= set(list(parts)[: len(drawn)]):
        draw(tables, arguments.out / "crowd-checks.png")


if __name__ == "__main__":
    main()
