"""Settings of the load forecasting study."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from vecsim.errors import SettingError
from vecsim.readers.spelling import DateOrder
from vecsim.scenario.settings import InputFile, Methods, Section, Settings, Whole, as_list
from vecsim.scenario.units import Period, Quantity, Share

MAX_EXTRAS = 32

Column = str | int


class MeterFile(Section):
    """A file of readings. A path alone will do."""

    file: InputFile
    """Its readings need not have the step of the series."""
    time: Column | None = None
    """The column of times, by name or number. It is found if left out."""
    value: Column | None = None
    """The column of readings. It must be named where several could be it."""
    dates: DateOrder = "auto"
    """Whether day or month comes first, where the file leaves it open."""

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Section) else {"file": data}


class Source(Section):
    """What is forecast: a column of a meter file, or a site in the results of an offloading experiment."""

    file: InputFile | None = None
    """A meter file."""
    time: Column | None = None
    """The column of times, by name or number. It is found if left out."""
    value: Column | None = None
    """The column of readings. It must be named where several could be it."""
    dates: DateOrder = "auto"
    """Whether day or month comes first, where the file leaves it open."""
    columns: Annotated[tuple[str, ...], BeforeValidator(as_list)] | None = None
    """The file's other columns that become features. All that hold numbers, if left out."""

    results: InputFile | None = None
    """A results folder. Its scenario's `timeline_step` is the step of the series."""
    quantity: Literal["energy", "utilisation", "tasks", "queue"] = "energy"
    """What is forecast of the site."""
    rsu: Whole | None = None
    """All RSUs together if left out."""
    scheduler: str | None = None
    """A label, needed if the results have several."""
    point: Whole | None = None
    """Of a sweep, counted from 0."""

    extras: Annotated[tuple[MeterFile, ...], BeforeValidator(as_list), Field(max_length=MAX_EXTRAS)] = ()
    """More files, such as temperatures, whose readings become features."""
    simulated: bool = False
    """Makes every report say that the file's readings were not measured."""

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Section) else {"file": data}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if not self.file and not self.results:
            raise ValueError("give 'file' for a meter file, or 'results' for a results folder")
        if self.file and self.results:
            raise SettingError(
                "results", "cannot go with 'file'; remove that, with 'file: null' if inherited"
            )
        keys = {
            "file": ("time", "value", "dates", "columns"),
            "results": ("quantity", "rsu", "scheduler", "point"),
        }
        other = "results" if self.file else "file"
        for key in keys[other]:
            if key in self.model_fields_set:
                raise SettingError(key, f"goes with '{other}' only")
        return self


class Split(Section):
    """The last shares of the time span. Training has what comes before them."""

    validation: Annotated[float, Quantity("number", 0, 1, positive=True)] = 0.1
    """Chooses settings and calibrates intervals."""
    test: Share = 0.2
    """Is scored. It may be 0 for `vecsim train`."""

    @model_validator(mode="after")
    def _leaves_training(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test together must be less than 1, to leave a part for training")
        return self


class ForecastSettings(Settings):
    METHODS_KEY: ClassVar[str] = "forecasters"

    series: Source
    """The readings to forecast."""
    horizon: Period | None = None
    """How far ahead to forecast. One step of the series if left out."""
    split: Split = Split()
    """How the series is divided by time."""
    interval: Annotated[float, Quantity("number", 0.5, 0.99)] = 0.9
    """The share of readings that the prediction intervals are to hold."""
    forecasters: Methods = Field(
        default=["dgql", "persistence", "seasonal", "ridge", "boosting"], validate_default=True
    )
    """Those to compare. The first is the baseline."""
