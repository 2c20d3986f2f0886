"""The `video` key of a task type: footage, how it is cut and ranked, and the detectors that servers run."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from vecsim.errors import SettingError
from vecsim.readers.video import SUFFIXES
from vecsim.scenario.settings import Count, InputFile, Section, Whole, as_list
from vecsim.scenario.units import Hertz, Number, Period, Positive, Seconds

CLIP_S = 2.0
DETR_ON_HUB = "facebook/detr-resnet-50"
DETR_LOWEST_SCORE = 0.1


class Detector(Section):
    """A people detector at one setting: `hog`, `detr`, or the keys below."""

    model: Literal["hog", "detr"]
    """OpenCV's small people detector, or the pretrained DETR."""
    height: Annotated[Count, Field(ge=128, le=2160)] | None = None
    """Frames are scaled to this many rows. They keep their own size if it is left out."""
    stride: Count = 1
    """The detector looks at one frame in so many. Its boxes stand for the frames up to the next."""
    threshold: Number | None = None
    """The lowest score that counts: a margin for `hog` (0 if left out), a probability for `detr` (0.9)."""
    cycles_per_frame: Positive | None = None
    """The cost of one frame that is looked at. It is measured on this machine if left out."""
    weights: InputFile | None = None
    """For `detr`: a folder with config.json and model.safetensors, used in place of the model hub."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """For `detr`: bfloat16 is faster on processors that have it, and much slower on others."""

    @model_validator(mode="wrap")
    @classmethod
    def _model_alone(cls, data: Any, read: Callable[[Any], Self]) -> Self:
        return read({"model": data} if isinstance(data, str) else data)

    @model_validator(mode="after")
    def _suits_the_model(self) -> Self:
        if self.model == "hog" and (keys := {"weights", "precision"} & self.model_fields_set):
            raise SettingError((min(keys),), "only the model 'detr' takes this key")
        if self.model == "detr" and not DETR_LOWEST_SCORE <= self.lowest_score < 1:
            raise SettingError(("threshold",), f"must be at least {DETR_LOWEST_SCORE} and below 1 for 'detr'")
        for name in ("config.json", "model.safetensors"):
            if self.weights and not (self.weights / name).is_file():
                raise SettingError(("weights",), f"expected a folder with {name}, not {self.weights}")
        return self

    @property
    def lowest_score(self) -> float:
        return {"hog": 0.0, "detr": 0.9}[self.model] if self.threshold is None else self.threshold

    def __str__(self) -> str:
        size = f"{self.height} rows" if self.height else "full size"
        frames = f"one frame in {self.stride}" if self.stride > 1 else "every frame"
        return f"{self.model.upper()} at {size} on {frames}"


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))


def _videos(paths: tuple[Path, ...]) -> tuple[Path, ...]:
    files = []
    for path in paths:
        inside = [f for f in _visible(path) if f.suffix.lower() in SUFFIXES] if path.is_dir() else [path]
        if not inside:
            raise ValueError(f"there is no video in {path}; looked for {', '.join(SUFFIXES)}")
        files += inside
    return tuple(files)


def _annotation_of(video: Path, folder: Path) -> Path:
    names = [f"{video.stem}{suffix}".casefold() for suffix in (".xml", ".txt", ".csv")]
    found = [path for path in _visible(folder) if path.name.casefold() in names]
    found += folder.joinpath(video.stem).glob("gt/gt.txt")
    if len(found) != 1:
        raise ValueError(
            f"{folder} needs exactly one of {video.stem}.xml, .txt, .csv and {video.stem}/gt/gt.txt "
            f"for {video.name}, and has {len(found)}"
        )
    return found[0]


Files = Annotated[tuple[InputFile, ...], BeforeValidator(as_list)]
Signal = Literal["key-frames", "motion", "foreground", "objects", "equal", "shuffled", "oracle"]


class Video(Section):
    """Tasks that are clips of real footage: `video: street.mp4`, or the keys below."""

    paths: Annotated[Files, Field(min_length=1, alias="file"), AfterValidator(_videos)]
    """A video or a folder of videos, or a list of these."""
    clip: Period = CLIP_S
    """The length of a clip."""
    start: Seconds = 0.0
    """Only the clips of each video that begin from `start` and before `end` are used."""
    end: Period | None = None
    """The end of each video, if left out."""
    importance: Signal = "key-frames"
    """What ranks the clips. `shuffled` (a control) and `oracle` (it knows the counts) are for experiments."""
    shuffle_seed: Whole = 0
    """The order of the `shuffled` control."""
    annotations: Files = ()
    """CVML or MOT files, one for each video in order, or a folder where they have the videos' names."""
    classes: dict[str, Detector] = Field(default_factory=dict)
    """The detector that each class of computer runs."""
    reference: Detector = Field(default_factory=lambda: Detector(model="detr"))
    """Without annotations, the people that this detector finds are taken as the truth."""
    clock: Hertz = 2.5e9
    """Turns measured CPU time into cycles: what one thread of this machine stands for."""

    @model_validator(mode="wrap")
    @classmethod
    def _files_alone(cls, data: Any, read: Callable[[Any], Self]) -> Self:
        return read({"file": data} if isinstance(data, str | Path | list) else data)

    @field_validator("annotations")
    @classmethod
    def _one_for_each_video(cls, paths: tuple[Path, ...], info: ValidationInfo) -> tuple[Path, ...]:
        videos = info.data.get("paths", ())
        if len(paths) == 1 and paths[0].is_dir():
            return tuple(_annotation_of(video, paths[0]) for video in videos)
        if paths and videos and len(paths) != len(videos):
            raise ValueError(f"give one file for each of the {len(videos)} videos, not {len(paths)}")
        return paths

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise SettingError(("end",), "must be later than start")
        if self.annotations and "reference" in self.model_fields_set:
            raise SettingError(("reference",), "the annotations are the truth: remove one of the two keys")
        return self
