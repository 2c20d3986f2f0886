"""Schedulers given from Python as a class or an object.

Each is written out as a scheduler file. From there on it is like any other: workers can load it,
a change to it is noticed, and scenario.yaml can name it.
"""

import base64
import hashlib
import inspect
import io
import pickle
import re
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

from vecsim.errors import InputError

FILE_NAME = re.compile(r"scheduler_[0-9a-f]{12}\.py")
_FILE = '''"""A scheduler that was given to vecsim.run as an object. It loads under Python {python} only."""

from vecsim.experiment.objects import restore

{name} = restore({data!r})
'''


def as_entry(scheduler: Any) -> Any:
    """A scenario's entry for a name, a class, an object, or `{"name": any of these, OPTION: ...}`."""
    entry = scheduler if isinstance(scheduler, dict) else {"name": scheduler}
    given = entry.get("name")
    if given is None or isinstance(given, str):
        return scheduler
    cls = given if isinstance(given, type) else type(given)
    if not callable(getattr(cls, "decide", None)):
        raise InputError(f"a scheduler is a name, or a class or object with a method decide, not {given!r}")
    data = base64.b85encode(_pickled(given, cls)).decode()
    text = _FILE.format(python="{}.{}".format(*sys.version_info), name=cls.__name__, data=data)
    file = Path(_folder().name, f"scheduler_{hashlib.sha256(text.encode()).hexdigest()[:12]}.py")
    if not file.exists():
        file.write_text(text, "utf-8")
    return entry | {"name": f"{file}:{cls.__name__}"}


def is_temporary(file: Path) -> bool:
    return _folder.cache_info().currsize > 0 and file.is_relative_to(Path(_folder().name).resolve())


def restore(text: str) -> type:
    """The class itself or, for an object, a class of which each instance is a fresh copy of it."""
    data = base64.b85decode(text)
    given = pickle.loads(data)
    if isinstance(given, type):
        return given

    class Copy:
        decide = given.decide

        def __init__(self) -> None:
            self._copy = pickle.loads(data)
            if hasattr(self._copy, "__dict__") and vars(self._copy).get("rng") is None:
                vars(self._copy)["rng"] = vars(self).get("rng")
            self.decide = self._copy.decide

        def __getattr__(self, name: str) -> Any:
            """Whatever else a study may ask for, such as `control`."""
            return getattr(self._copy, name)

    return type(type(given).__name__, (Copy,), {})


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        """Drops the random number by which cloudpickle knows a class again.

        With it, equal classes give different bytes, and loading one in this process rewrites the user's
        own class to read a snapshot of its globals.
        """
        recipe = super().reducer_override(item)
        if isinstance(item, type) and recipe is not NotImplemented and len(recipe) > 2:
            make, (*arguments, _, extra), (state, *others), *rest = recipe
            state.pop("__slotnames__", None)  # a cache, there only after the first copy
            return make, (*arguments, None, extra), (state, *others), *rest
        return recipe


def _pickled(given: Any, cls: type) -> bytes:
    """With the code of the user's own modules, which a worker may not be able to import."""
    stream = io.BytesIO()
    with ExitStack() as stack:
        for module in filter(None, {sys.modules.get(base.__module__) for base in cls.__mro__}):
            if _is_users(module) and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Pickler(stream).dump(given)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"scheduler {cls.__name__} cannot be copied for each run: {error}") from error
    return stream.getvalue()


def _is_users(module: Any) -> bool:
    package = module.__name__.partition(".")[0]
    if package == "vecsim" or package in sys.stdlib_module_names or not hasattr(module, "__file__"):
        return False
    return "site-packages" not in inspect.getfile(module)


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="vecsim-")
