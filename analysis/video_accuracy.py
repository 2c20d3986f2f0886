"""Does content-driven offloading find more pedestrians? Accuracy against deadline, on annotated video.

python analysis/video_accuracy.py VIDEO ANNOTATIONS [--out DIR] [--seeds N] [--jobs N]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import vecsim
from vecsim.report import style
from vecsim.video.workload import ClipTable, clip_table

# The costs were measured once and are fixed here, so that another machine simulates the same servers.
DETR = {"model": "detr", "precision": "bfloat16"}
CLASSES = {
    "tiny": {"model": "hog", "height": 576, "stride": 10, "cycles_per_frame": 3.5e8},
    "small": {"model": "hog", "height": 864, "stride": 10, "cycles_per_frame": 7.9e8},
    "medium": DETR | {"height": 288, "stride": 2, "cycles_per_frame": 3.7e8},
    "large": DETR | {"height": 576, "stride": 2, "cycles_per_frame": 1.17e9},
}
DEADLINES_MS = (400, 700, 1000, 1400, 2000)
PAPERS_DEADLINE_MS = 700
SIGNALS = ("key-frames", "motion", "foreground", "objects")
SPLIT = "40 s"
PARTS = {"first half": {"end": SPLIT}, "second half": {"start": SPLIT}, "whole": {}}
QOC, SHUFFLED = "QoC, key-frames", "QoC, shuffled"


def scenario(video: dict) -> dict:
    """The paper's radio, servers and scheduler. A vehicle sends up to 30 clips at once."""
    return {
        "duration": "120 s",
        "vehicles": {
            "mobility": {"model": "highway", "length": "10 km", "arrival_rate": "0.2/s", "speed": "40 km/h"}
        },
        "tasks": {"clips": {"rate": "0.002/s", "burst": {"uniform": [10, 30]}, "video": video}},
        "rsus": {"spacing": "1 km", "radius": "550 m"},
        "radio": {"bandwidth": "10 MHz", "power": "26 dBm", "path_loss_exponent": 4, "sharing": "none"},
        "servers": {
            "threads": [1, 2, 5, 10],
            "class": list(CLASSES),
            "threads_per_task": "all",
            "frequency": "2.5 GHz",
            "speeds": [0.4, 0.6, 0.8, 1.0],
            "background_load": {"uniform": [0, 0.5]},
        },
        "decisions": {"interval": "50 ms"},
        "schedulers": [{"name": "mcts-paper", "foresight": False}],
    }


def table(video: dict, **keys: object) -> ClipTable:
    return clip_table(vecsim.load(scenario(video | keys)).settings.tasks["clips"].video)


def profiles(video: dict) -> pd.DataFrame:
    clips = table(video)
    return pd.DataFrame(
        {
            "people found": clips.quality,
            "precision": clips.found.sum(axis=0) / clips.reported.sum(axis=0),
            "Gcycles a clip": clips.cycles[0] / 1e9,
        },
        clips.classes,
    )


def correlation(signal: np.ndarray, people: np.ndarray, block: int = 3) -> tuple[float, float, float]:
    """Pearson's r, and a 95% interval from resampling runs of clips, since neighbours are alike."""
    n = len(people)
    starts = np.random.default_rng(0).integers(n, size=(4000, -(-n // block), 1))
    picks = ((starts + np.arange(block)) % n).reshape(len(starts), -1)[:, :n]
    resampled = stats.pearsonr(signal[picks], people[picks], axis=1).statistic
    return stats.pearsonr(signal, people).statistic, *np.nanpercentile(resampled, (2.5, 97.5))


def signals(video: dict) -> dict[str, dict[str, tuple[float, float, float]]]:
    """For each part of the video, how well each cheap signal follows the people in a clip."""
    found = {}
    for part, keys in PARTS.items():
        people = table(video | keys).people
        values = {name: table(video | keys, importance=name, classes={}).importance for name in SIGNALS}
        found[part] = {name: correlation(value, people) for name, value in values.items()}
    return found


def accuracies(
    video: dict, ranked_by: list[str], deadlines_ms: tuple[int, ...], beta: float, out: Path, options
) -> pd.DataFrame:
    """A column for each way of guiding, and a row for each deadline and seed. All meet the same tasks."""
    seeds = list(range(options.seeds))

    def run(name: str, guidance: str, importance: str, utility: dict) -> pd.DataFrame:
        zipped = {"seed": seeds} | ({"tasks.clips.video.shuffle_seed": seeds} if name == SHUFFLED else {})
        results = vecsim.run(
            scenario(video | {"importance": importance}) | {"guidance": guidance, "utility": utility},
            sweep={"tasks.clips.deadline": [f"{ms} ms" for ms in deadlines_ms], "zip": zipped},
            out=out / f"{guidance}-{importance}",
            jobs=options.jobs,
            figures=False,
        )
        runs = results.runs
        deadline_ms = runs["tasks.clips.deadline"].str.removesuffix(" ms").astype(int).rename("deadline_ms")
        return runs.set_index([deadline_ms, "seed"])

    runs = {QOC: run(QOC, "qoc", "key-frames", {"beta": beta})}
    for name in ("QoS", "QoE"):
        runs[name] = run(name, name.lower(), "key-frames", {"beta": beta})
    # A signal with a higher mean would weigh content more against energy. Only its ranking is on trial.
    per_importance = runs[QOC]["content_reference"].iloc[0] / table(video).importance.mean()
    for importance in ranked_by:
        name, reference = (
            f"QoC, {importance}",
            per_importance * table(video, importance=importance).importance.mean(),
        )
        runs[name] = run(name, "qoc", importance, {"beta": beta, "content_reference": float(reference)})
    return pd.DataFrame({name: frame["accuracy"] for name, frame in runs.items()})


def half_width(values: pd.Series) -> float:
    return stats.t.ppf(0.975, len(values) - 1) * values.sem()


def level(values: pd.Series) -> str:
    return f"{100 * values.mean():.1f} ± {100 * half_width(values):.1f}"


def gain(at: pd.DataFrame, name: str, over: str) -> str:
    """Relative, with a paired interval for a ratio of means by the delta method."""
    ratio = at[name].mean() / at[over].mean()
    return f"{ratio - 1:+.1%} ± {half_width(at[name] - ratio * at[over]) / at[over].mean():.1%}"


def show(title: str, accuracy: pd.DataFrame) -> None:
    print(f"\n{title}: pedestrians found (%)\n{accuracy.groupby('deadline_ms').agg(level).T.to_string()}")
    for deadline_ms, at in accuracy.groupby("deadline_ms"):
        gains = {
            over: {name: gain(at, name, over) for name in at if "QoC" in name}
            for over in ("QoS", "QoE", SHUFFLED)
        }
        print(f"\nRelative gain at {deadline_ms} ms over\n{pd.DataFrame(gains).to_string()}")


def draw(curves: dict[str, pd.DataFrame], path: Path) -> None:
    with style.theme():
        figure, axes = style.panels("Pedestrians found against deadline.", 1, len(curves), sharey=True)
        for ax, (title, accuracy) in zip(axes, curves.items(), strict=True):
            looks, by_deadline = style.looks(accuracy), (100 * accuracy).groupby("deadline_ms")
            mean, half = by_deadline.mean(), by_deadline.agg(half_width)
            for name, look in looks.items():
                ax.plot(mean[name], **look.marked)
                ax.fill_between(
                    mean.index, (mean - half)[name], (mean + half)[name], color=look.colour, alpha=0.12, lw=0
                )
            ax.set_title(title)
            ax.set(xlabel="Deadline (ms)", xticks=DEADLINES_MS)
        axes[0].set(ylabel="Pedestrians found (%)", ylim=(0, None))
        style.legend(figure, style.keys(looks))
        figure.savefig(path, dpi=140)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/video-accuracy"))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    video = {"file": str(options.video), "annotations": str(options.annotations), "classes": CLASSES}

    print(profiles(video).round(3).to_string())
    fits = signals(video)
    print("\nCorrelation with the people in a clip")
    print(pd.DataFrame(fits).map(lambda r: f"{r[0]:.2f} ({r[1]:.2f} to {r[2]:.2f})").to_string())
    chosen = max(SIGNALS, key=lambda name: fits["first half"][name][0])
    print(f"Chosen on the first half: {chosen}")

    curves = {}
    for beta, title in (0.5, "Energy weighs half (β = 0.5)"), (1.0, "Energy is free (β = 1)"):
        folder = options.out / f"beta-{beta}"
        curves[title] = accuracies(
            video, ["shuffled", "oracle"], DEADLINES_MS, beta, folder / "whole", options
        )
        show(title, curves[title])
        others = [name for name in ("shuffled", chosen, "oracle") if name != "key-frames"]
        held_out = accuracies(
            video | PARTS["second half"], others, (PAPERS_DEADLINE_MS,), beta, folder / "second-half", options
        )
        show(f"{title}, second half alone", held_out)
    draw(curves, options.out / "video-accuracy.png")


if __name__ == "__main__":
    main()
