"""The parts from which every study's settings are made."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from vecsim.errors import Key, SettingError, suggest
from vecsim.scenario.document import Text
from vecsim.scenario.units import Positive

MAX_REPLICATIONS = 100_000


def _input_file(name: object) -> Path:
    if not isinstance(name, str | Path) or not str(name):
        raise ValueError(f"expected the path of a file, not {name!r}")
    folder = name.folder if isinstance(name, Text) else Path()
    path = (folder / os.path.expanduser(name)).resolve()
    if not os.path.exists(path):  # unlike pathlib, it never raises
        raise ValueError(f"there is no file {path}")
    if isinstance(name, Text):
        name.resolved = str(path)
    return path


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a whole number, not {str(value).lower()}")
    return value


def as_list(value: object) -> object:
    """Lets one item stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


InputFile = Annotated[Path, PlainValidator(_input_file), WithJsonSchema({"type": "string"})]
"""A file or folder that exists, relative to the scenario file that names it."""
Whole = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=0)]
Count = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=1)]


class Section(BaseModel):
    """A frozen part of a scenario. A validator raises `SettingError` with a key relative to the section."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        data = dict(data)
        for key, value in data.items():
            if key not in fields:
                raise SettingError((key,), f"unknown key; {suggest(key, fields)}")
            if isinstance(value, str) and get_origin(fields[key].annotation) is Literal:
                data[key] = _one_of(key, value, get_args(fields[key].annotation))
        return data

    def _at_most_one(self, *names: str) -> None:
        """For a validator: refuse keys that say the same thing in two ways."""
        fields = type(self).model_fields
        given = [fields[name].alias or name for name in names if name in self.model_fields_set]
        if len(given) > 1:
            raise SettingError(
                given[0], f"cannot go with {given[1]}; remove one (null removes an inherited key)"
            )

    def files(self) -> list[Path]:
        """Every input file that these settings name."""
        return sorted(set(_paths(self)))

    def with_files(self, moved: Mapping[Path, Path]) -> Self:
        """The same settings with their input files in other places."""
        return _map_paths(self, lambda path: moved.get(path, path))


def _one_of(key: str, word: str, choices: tuple[Any, ...]) -> str:
    names = [str(choice) for choice in choices]
    for name in names:
        if name.casefold() == word.casefold():
            return name
    raise SettingError((key,), f"unknown value '{word}'; {suggest(word, names)}")


def by_model(default: str | None = None) -> BeforeValidator:
    """For a union of sections told apart by `model`, which may be left out if there is a default."""

    def name_model(data: Any) -> Any:
        if isinstance(data, dict) and (model := data.get("model", default)) is not None:
            return data | {"model": str(model).casefold()}
        return data

    return BeforeValidator(name_model)


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Section | dict | tuple):
        for item in value if isinstance(value, tuple) else dict(value).values():
            yield from _paths(item)


def _map_paths(value: Any, move: Callable[[Path], Path]) -> Any:
    if isinstance(value, Path):
        return move(value)
    if isinstance(value, Section):
        return value.model_copy(update=_map_paths(dict(value), move))
    if isinstance(value, dict):
        return {key: _map_paths(item, move) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_map_paths(item, move) for item in value)
    return value


S = TypeVar("S", bound=Section)


def validate(section: type[S], data: Any, at: Key = ()) -> S:
    """Read a section, or raise a `SettingError` in plain words for the first thing wrong with it."""
    try:
        return section.model_validate(data)
    except ValidationError as errors:
        error = errors.errors()[0]
    context = error.get("ctx", {})
    key, cause = _written_key(data, error["loc"], error["type"] == "missing"), context.get("error")
    if isinstance(cause, SettingError):
        key, problem = key + cause.key, cause.problem
    elif cause is not None:
        problem = str(cause)
    elif error["type"] == "missing":
        problem = "this key is required"
    elif error["type"] == "union_tag_invalid":
        known = context["expected_tags"].replace("'", "").split(", ")
        key, problem = (*key, "model"), f"unknown model '{context['tag']}'; {suggest(context['tag'], known)}"
    elif error["type"] == "union_tag_not_found":
        key, problem = (*key, "model"), "this key is required"
    elif error["type"] in ("model_type", "dict_type", "model_attributes_type"):
        problem = f"expected keys and values, not {error['input']!r}"
    elif error["type"] == "too_short":
        problem = f"needs at least {context['min_length']}, and has {context['actual_length']}"
    else:
        wanted = error["msg"].replace("Input should", "must").replace("a valid tuple", "a list")
        problem = f"{wanted.split(', unable')[0]}, not {error['input']!r}"
    raise SettingError(at + key, problem)


def _written_key(data: Any, location: Key, missing: bool) -> Key:
    """Pydantic's location without the steps that are not in the file, such as a union's tags."""
    key = []
    for step in location[:-1] if missing else location:
        if step in (data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()):
            key.append(step)
            data = data[step]
    return (*key, location[-1]) if missing else tuple(key)


class Method(Section):
    """A scheduler, forecaster or controller: `mcts`, `my.py:Mine`, or `{name: mcts, label: A, budget: 9}`."""

    name: str
    """A built-in or installed name, or the class in `file`."""
    label: str
    file: Path | None = None
    options: dict[str, Any] = Field(default_factory=dict)

    def parse_options(self, section: type[S], at: str) -> S:
        """The options as a section. `at` is the key of the list that this method is in."""
        return validate(section, self.options, (at, self.label))


def _method(entry: object) -> Method:
    options = dict(entry) if isinstance(entry, dict) else {"name": entry}
    written = options.pop("name", None)
    if not isinstance(written, str) or not written:
        raise ValueError("expected a name, or a name with options: {name: NAME, label: LABEL, OPTION: VALUE}")
    path, _, name = written.rpartition(":")
    file = None
    if path:
        file = _input_file(Text(path, written.folder) if isinstance(written, Text) else path)
        if isinstance(written, Text):
            written.resolved = f"{file}:{name}"
    elif name.endswith(".py"):
        raise ValueError(f"name the class as well: {name}:MyClass")
    else:
        name = name.casefold()
    if "weights" in options:
        options["weights"] = _input_file(options["weights"])
    return Method(name=name, label=str(options.pop("label", name)), file=file, options=options)


def _labelled_apart(entries: object) -> tuple[Method, ...]:
    methods: dict[str, Method] = {}
    for index, entry in enumerate(entries if isinstance(entries, list) else [entries]):
        try:
            method = _method(entry)
        except ValueError as error:
            raise SettingError((index,), str(error)) from None
        if methods.setdefault(method.label, method) is not method:
            raise SettingError((index,), f"'{method.label}' is listed twice; give one another label")
    if not methods:
        raise ValueError("name at least one")
    return tuple(methods.values())


Methods = Annotated[
    tuple[Method, ...],
    PlainValidator(_labelled_apart),
    WithJsonSchema({"type": ["array", "string"], "items": {"type": ["string", "object"]}}),
]


class Precision(Section):
    """Add replications until every method's 95% interval of a metric is narrow enough."""

    within: Positive
    """The interval's half-width as a share of the mean, such as 2%."""
    metric: str | None = None
    """The study's main metric if left out."""
    max_replications: Annotated[Count, Field(le=MAX_REPLICATIONS)] = 100
    """A point that has this many stops, with a warning."""


class Settings(Section):
    """What all studies' settings share. One object is one point of a sweep."""

    METHODS_KEY: ClassVar[str]

    description: str = ""
    """One line, shown by `vecsim list`."""
    seed: Whole = 0
    """With the replication's number, it fixes every random draw."""
    replications: Annotated[Count, Field(le=MAX_REPLICATIONS)] = 1
    """Runs of each method at each point of the sweep."""
    precision: Precision | None = None
    baseline: str | None = None
    """The label that the others are compared with. The first, if left out."""

    @property
    def methods(self) -> tuple[Method, ...]:
        return getattr(self, self.METHODS_KEY)

    @property
    def most_replications(self) -> int:
        return max(self.replications, self.precision.max_replications if self.precision else 0)
