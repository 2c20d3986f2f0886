"""YAML as plain data that remembers the file and line of every key."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from vecsim.errors import InputError, Key

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_VALUES = 100_000  # with aliases expanded


class Text(str):
    """A string that knows the folder of its file, in case it turns out to be a path."""

    folder: Path
    resolved: str | None

    def __new__(cls, text: str, folder: Path = Path()) -> "Text":
        self = super().__new__(cls, text)
        self.folder, self.resolved = folder, None
        return self


class Keys(dict[str, Any]):
    """A mapping, with where each key was written."""

    def __init__(self, other: dict[str, Any] | None = None) -> None:
        super().__init__(other or {})
        self.places: dict[str, str] = dict(getattr(other, "places", {}))
        self.idle: dict[str, str] = dict(getattr(other, "idle", {}))  # places of nulls that removed nothing

    def put(self, key: str, value: Any, place: str) -> None:
        self[key], self.places[key] = value, place


def read(path: Path) -> Keys:
    """The keys of a scenario file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: a scenario may have at most {MAX_BYTES:,} bytes")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from None
    data = _Reader(lambda line: f"{path}:{line + 1}", path.resolve().parent).parse(text)
    if not isinstance(data, Keys):
        found = "nothing" if data is None else "a list" if isinstance(data, list) else "plain text"
        raise InputError(f"{path}:1: expected keys and values such as 'duration: 60 s', but found {found}")
    return data


def parse_value(text: str, place: str) -> Any:
    """A value typed on the command line."""
    return _Reader(lambda line: place, Path.cwd()).parse(text)


def adopt(value: Any, place: str, depth: int = 0) -> Any:
    """Data from Python, in the form that a file gives."""
    if depth > MAX_DEPTH:
        raise InputError(f"{place}: nested more than {MAX_DEPTH} deep")
    if hasattr(value, "adjacency"):  # a NetworkX graph, kept as data so that scenario.yaml can hold it
        value = {
            "nodes": [{**facts, "id": str(node)} for node, facts in value.nodes(data=True)],
            "edges": [
                {**facts, "source": str(a), "target": str(b)} for a, b, facts in value.edges(data=True)
            ],
        }
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        keys = Keys()
        for key, item in value.items():
            keys.put(str(key), adopt(item, place, depth + 1), place)
        return keys
    if isinstance(value, list | tuple | range):
        return [adopt(item, place, depth + 1) for item in value]
    return Text(str(value), Path.cwd()) if isinstance(value, str | Path) else value


def plain(value: Any) -> Any:
    """Built-in types only, with paths made absolute."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return (value.resolved or str(value)) if isinstance(value, Text) else value


def dump(data: dict[str, Any]) -> str:
    """Plain data as the text of a scenario file."""
    yaml, text = YAML(), io.StringIO()
    yaml.width, yaml.default_flow_style = 1000, None
    yaml.dump(data, text)
    return text.getvalue()


def find(items: list[Any], step: str | int) -> int | None:
    """The index in a list of a position, or of a method's label."""
    for index, item in enumerate(items if isinstance(step, str) else ()):
        written = item.get("label", item.get("name")) if isinstance(item, dict) else item
        if isinstance(written, str) and written.rpartition(".py:")[2].casefold() == str(step).casefold():
            return index
    return int(step) if str(step).isdecimal() and int(step) < len(items) else None


def place_of(data: Any, key: Key) -> str | None:
    """Where a key was written or, if it was not, the nearest section above it."""
    place = None
    for step in key:
        if isinstance(data, Keys) and step in data:
            place, data = data.places.get(str(step), place), data[str(step)]
        elif isinstance(data, list) and (index := find(data, step)) is not None:
            data = data[index]
            if isinstance(data, Keys):
                place = next(iter(data.places.values()), place)
        else:
            break
    return place


class _TooMany(Exception):
    pass


class _Counting(Composer):
    """Gives up on a file of too many values before it has parsed them all, which takes long."""

    values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise _TooMany
        return super().compose_node(parent, index)


class _Reader:
    """Builds data from YAML's nodes itself, so that no tag can make an object."""

    def __init__(self, at: Callable[[int], str], folder: Path) -> None:
        self.at, self.folder = at, folder
        self.yaml = YAML(typ="safe", pure=True)
        self.yaml.Composer = _Counting
        self.values = self.letters = 0

    def parse(self, text: str) -> Any:
        try:
            # Text copied from a web page has these for spaces, and YAML would take them for letters.
            root = self.yaml.compose(text.replace("\N{NO-BREAK SPACE}", " "))
        except MarkedYAMLError as error:
            problem = str(error.problem)
            if "'\\t'" in problem:
                problem = "indent with spaces, not tabs"
            elif error.context and error.context_mark:
                problem += f", {error.context} from line {error.context_mark.line + 1}"
            raise InputError(f"{self.at(error.problem_mark.line)}: not valid YAML: {problem}") from None
        except (YAMLError, LookupError, ValueError, OverflowError, AssertionError) as error:  # ruamel has all
            raise InputError(f"{self.at(0)}: not valid YAML: {' '.join(str(error).split())}") from None
        except RecursionError:
            raise InputError(f"{self.at(0)}: nested more than {MAX_DEPTH} deep") from None
        except _TooMany:
            raise InputError(f"{self.at(0)}: more than {MAX_VALUES:,} values") from None
        return None if root is None else self.build(root, 0)

    def build(self, node: Node, depth: int) -> Any:
        at = self.at(node.start_mark.line)
        self.values += 1
        if depth > MAX_DEPTH:
            raise InputError(f"{at}: nested more than {MAX_DEPTH} deep")
        if self.values > MAX_VALUES:
            raise InputError(f"{at}: more than {MAX_VALUES:,} values, with aliases expanded")
        tag = str(node.tag).removeprefix("tag:yaml.org,2002:")
        if tag not in ("map", "seq", "str", "timestamp", "value", "int", "float", "bool", "null"):
            raise InputError(f"{at}: a scenario holds plain values, not the tag {node.tag}")
        if isinstance(node, MappingNode):
            return self.mapping(node, depth)
        if not isinstance(node, ScalarNode):
            return [self.build(item, depth + 1) for item in node.value]
        self.letters += len(node.value)
        if self.letters > MAX_BYTES:
            raise InputError(f"{at}: more than {MAX_BYTES:,} characters, with aliases expanded")
        if tag in ("str", "timestamp", "value"):
            return Text(node.value, self.folder)
        try:
            return self.yaml.constructor.construct_object(node)
        except (ValueError, KeyError, IndexError, YAMLError):
            raise InputError(f"{at}: cannot read {node.value[:40]!r} as {tag}") from None

    def mapping(self, node: MappingNode, depth: int) -> Keys:
        keys, inherited = Keys(), list[Node]()
        for name, value in node.value:
            at = self.at(name.start_mark.line)
            if not isinstance(name, ScalarNode):
                raise InputError(f"{at}: a key must be a plain word")
            if name.value in keys:
                raise InputError(f"{at}: {name.value}: given twice, first at {keys.places[name.value]}")
            if name.value == "<<":
                inherited += value.value if value.id == "sequence" else [value]
            else:
                keys.put(name.value, self.build(value, depth + 1), at)
        for other in inherited:
            if not isinstance(other, MappingNode):
                raise InputError(f"{self.at(other.start_mark.line)}: '<<' takes keys and values")
            merged = self.build(other, depth + 1)
            for key in merged:
                if key not in keys:
                    keys.put(key, merged[key], merged.places[key])
        return keys
