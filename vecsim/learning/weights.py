"""Named arrays in a safetensors file, with what they are for. Reading one runs no code."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from vecsim.errors import InputError

FORMAT_VERSION = 1
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Weights:
    path: Path
    arrays: Arrays
    metadata: Mapping[str, Any]

    def array(self, name: str, *shape: int | None) -> NDArray[Any]:
        """The array of this name, which must have this shape. None stands for any length."""
        if name not in self.arrays:
            raise InputError(f"{self.path} has no array '{name}'")
        found = self.arrays[name].shape
        if len(found) != len(shape) or any(n not in (None, m) for n, m in zip(shape, found, strict=True)):
            wanted = str(shape).replace("None", "any")
            raise InputError(f"{self.path}: '{name}' has shape {found}, but {wanted} is needed")
        return self.arrays[name]

    def fact(self, name: str) -> Any:
        """An entry of the metadata that must be there."""
        if name not in self.metadata:
            raise InputError(f"{self.path} does not state its '{name}'")
        return self.metadata[name]


def save(path: Path, purpose: str, arrays: Arrays, metadata: Mapping[str, Any] | None = None) -> None:
    """Write the file whole or not at all. `purpose` is a noun phrase, such as "the dqn controller"."""
    if bad := _not_finite(arrays):
        raise InputError(f"training diverged ('{bad}' is not finite): try a lower learning rate")
    header = {"format_version": FORMAT_VERSION, "purpose": purpose, "metadata": dict(metadata or {})}
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # safetensors writes a view's memory as it lies, whatever its strides.
        dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        partial.touch()
        mode = partial.stat().st_mode  # safetensors would leave the file readable by its owner alone
        try:
            save_file(dense, partial, metadata={"vecsim": json.dumps(header)})
            partial.chmod(mode)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot write {path}: {error}") from None


def load(path: Path, purpose: str) -> Weights:
    """Read a file that `save` wrote for the same purpose."""
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = _checked_header(path, (file.metadata() or {}).get("vecsim", ""), purpose)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path} is not a safetensors file of NumPy arrays: {error}") from None
    if bad := _not_finite(arrays):
        raise InputError(f"{path}: '{bad}' holds numbers that are not finite")
    return Weights(path, arrays, metadata)


def _checked_header(path: Path, text: str, purpose: str) -> dict[str, Any]:
    try:
        header = json.loads(text)
        version, found, metadata = header["format_version"], header["purpose"], dict(header["metadata"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} was not written by vecsim: it does not say what it is for") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, and this vecsim reads {FORMAT_VERSION}")
    if found != purpose:
        raise InputError(f"{path} holds weights for {found}, not for {purpose}")
    return metadata


def _not_finite(arrays: Arrays) -> str | None:
    floats = (name for name, array in arrays.items() if array.dtype.kind == "f")
    return next((name for name in floats if not np.isfinite(arrays[name]).all()), None)
