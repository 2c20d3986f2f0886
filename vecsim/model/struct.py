"""A struct of arrays and numbers that Python and compiled code share, passed as one pointer.

A task may cost a few microseconds in all. Handing Numba forty arrays costs two for each call, and its
own StructRef counts a reference at every use of a field. This costs 0.1 a call, and nothing for a field.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any, NamedTuple, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox

from vecsim.model.compiled import OPTIONS, cached

WORD_BYTES = 8


class Of(NamedTuple):
    """What an array field holds: `Annotated[np.ndarray, Of(np.float64)]`."""

    dtype: Any
    dimensions: int = 1


FloatField = Annotated[np.ndarray, Of(np.float64)]
IntField = Annotated[np.ndarray, Of(np.int64)]
GridField = Annotated[np.ndarray, Of(np.float64, 2)]


class Struct:
    """Fields are the annotations: arrays, int, float, bool, and named tuples of floats. All start empty."""

    def __init__(self, **values: Any) -> None:
        layout = _layout(cast(type, type(self)))
        words = np.zeros(sum(field.words for field in layout.values()), np.int64)
        vars(self).update(_words=words, _fields=layout)
        for name, field in layout.items():
            if isinstance(field.hint, Of):
                setattr(self, name, np.zeros((0,) * field.hint.dimensions, field.hint.dtype))
        for name, value in values.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        hint, kind, start, count = self._fields[name]
        words = self._words[start : start + count]
        if isinstance(hint, Of):
            array = vars(self)[name] = np.require(value, hint.dtype, ["C", "A", "W"])
            # Numba's array: no owner, no parent, then its size, item size, data, shape and strides.
            words[:] = 0, 0, array.size, array.itemsize, array.ctypes.data, *array.shape, *array.strides
        elif hint in (int, bool):
            words[0] = value
        else:
            words.view(np.float64)[:] = value
            if kind != types.float64:
                vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        """Numbers are read from the shared memory, since compiled code may have changed them."""
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(name)
        hint, _, start, _ = self._fields[name]
        return hint((self._words.view(np.float64) if hint is float else self._words)[start])

    def view(self, name: str) -> memoryview:
        """An int field as `view[0]`, for where an attribute would be too slow."""
        return self._words[self._fields[name].start :].data

    def bind(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function of this struct and some numbers, compiled, with the struct as its first argument."""
        bound = partial(compiled(function), self._words.ctypes.data)
        vars(bound)["struct"] = self  # keeps the memory alive
        return bound


class _Field(NamedTuple):
    hint: Any
    kind: types.Type
    start: int
    words: int


@cache
def _layout(struct: type) -> dict[str, _Field]:
    fields, start = {}, 0
    kind: types.Type
    for name, hint in get_type_hints(struct, include_extras=True).items():
        if get_origin(hint) is Annotated:
            hint = get_args(hint)[1]
            kind = types.Array(numba.from_dtype(np.dtype(hint.dtype)), hint.dimensions, "C")
            words = 5 + 2 * hint.dimensions
        elif issubclass(hint, tuple):
            words = len(hint._fields)
            kind = types.NamedUniTuple(types.float64, words, hint)
        else:
            kind, words = _NUMBERS[hint], 1
        fields[name] = _Field(hint, kind, start, words)
        start += words
    return fields


_NUMBERS = {int: types.int64, bool: types.int64, float: types.float64}


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function for `bind`, or load it from Numba's cache."""
    struct, *numbers = (hint for name, hint in get_type_hints(function).items() if name != "return")
    dispatcher = cached(**OPTIONS)(function)
    entry = dispatcher.compile((_Pointer(struct), *(_NUMBERS[hint] for hint in numbers)))
    _DISPATCHERS.append(dispatcher)
    return entry


_DISPATCHERS: list[Any] = []  # they own the machine code


class _Pointer(types.Type):
    def __init__(self, struct: type) -> None:
        self.struct = struct
        super().__init__(struct.__name__)


register_model(_Pointer)(models.OpaqueModel)


@unbox(_Pointer)
def _unbox(pointer: _Pointer, address: Any, context: Any) -> NativeValue:
    return NativeValue(context.pyapi.long_as_voidptr(address))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _Pointer

    def generic_resolve(self, pointer: _Pointer, name: str) -> types.Type:  # type: ignore[override]
        return _layout(pointer.struct)[name].kind


def _address(context: Any, builder: Any, field: _Field, base: Any) -> Any:
    address = builder.gep(base, [context.get_constant(types.intp, field.start * WORD_BYTES)])
    return builder.bitcast(address, context.get_data_type(field.kind).as_pointer())


@lower_getattr_generic(_Pointer)
def _get(context: Any, builder: Any, pointer: _Pointer, base: Any, name: str) -> Any:
    field = _layout(pointer.struct)[name]
    return context.unpack_value(builder, field.kind, _address(context, builder, field, base))


@lower_setattr_generic(_Pointer)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    field = _layout(signature.args[0].struct)[name]
    value = context.cast(builder, arguments[1], signature.args[1], field.kind)
    context.pack_value(builder, field.kind, value, _address(context, builder, field, arguments[0]))
