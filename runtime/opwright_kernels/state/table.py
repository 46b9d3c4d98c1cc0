"""Hash tables, such as the vocabularies of text models."""

from __future__ import annotations

import codecs
import itertools
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright._doors.files import read_bytes
from opwright_kernels.state._elements import known
from opwright_kernels.state._resources import Handle, NamedHandle, maker, opened, require_dtype
from opwright_kernels.state._tables import Table, named_table
from opwright_kernels.strings._arrays import as_bytes
from opwright_kernels.strings._text_numbers import parse_number
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.shapes import joined, no_outputs, scalar_output

DType = ow.DType[Any]
_LINE_NUMBER, _WHOLE_LINE = -1, -2


def _both(*ops: str) -> list[str]:
    """Returns the names of ops for TensorFlow 1's handles, and of their twins for resources."""
    return [*ops, *(f"{op}V2" for op in ops)]


ow.shape_function(*_both("LookupTableSize"))(scalar_output)
ow.shape_function(*_both("LookupTableInsert", "LookupTableImport"))(no_outputs)
ow.shape_function(*_both("InitializeTable", "InitializeTableFromTextFile"))(no_outputs)
ow.shape_function("LookupTableRemoveV2")(no_outputs)
ow.not_differentiable(*_both("LookupTableFind", "LookupTableSize", "LookupTableExport"))


def _open(handle: Handle, is_mutable: bool | None = None) -> Table:
    table = opened(handle, Table, "a table")
    if is_mutable is not None and is_mutable != table.is_mutable:
        raise ValueError(f"the table must {'' if is_mutable else 'not '}be a mutable one")
    return table


def filled(handle: Handle) -> Table:
    if not (table := _open(handle)).is_initialized:
        raise ow.FailedPreconditionError("the table is not filled yet; run its initializer first")
    return table


def _register_maker(op: str, is_mutable: bool) -> None:
    @ow.kernel(f"Anonymous{op}")
    def new(**attrs: Any) -> Table:
        shape = known(attrs.get("value_shape", ()), "a value")
        dtypes = attrs["key_dtype"], attrs["value_dtype"]
        return Table(*dtypes, shape, is_mutable, is_initialized=is_mutable)

    @ow.kernel(f"{op}V2")
    def resource(*, node_state: ow.NodeState, **attrs: Any) -> Table:
        return named_table(node_state, attrs, lambda: new(**attrs))

    @ow.kernel(op)
    def reference(*, node_state: ow.NodeState, **attrs: Any) -> NamedHandle:
        name = attrs["shared_name"] or str(node_state.name)
        return NamedHandle(attrs["container"], name, resource(node_state=node_state, **attrs))

    ow.shape_function(f"Anonymous{op}", f"{op}V2")(scalar_output)
    ow.shape_function(op)(lambda: (2,))
    ow.not_differentiable(f"Anonymous{op}", *_both(op))


_register_maker("HashTable", is_mutable=False)
_register_maker("MutableHashTable", is_mutable=True)
_register_maker("MutableHashTableOfTensors", is_mutable=True)


def _static_value_shape(handle: Output) -> Shape:
    if (node := maker(handle)) is not None and "HashTable" in node.type:
        shape: Shape = node.attrs.get("value_shape", ())
        return shape
    return None if (box := ow.static_value(handle)) is None else _open(box).value_shape


@ow.kernel(*_both("LookupTableFind"))
def find(handle: Handle, keys: Array, default: Array) -> Array:
    table = filled(handle)
    shape = (*keys.shape, *table.value_shape)
    defaults: Iterable[Any]
    if default.shape == table.value_shape:
        require_dtype(table.value_dtype, default.dtype, "each value of the table")
        defaults = itertools.repeat(default.tolist())
    else:
        defaults = table.flat_values(default, keys, "a default_value for each key")
    found = list(map(table.entries.get, table.flat_keys(keys), defaults))
    return np.array(found, default.dtype).reshape(shape)


@ow.shape_function(*_both("LookupTableFind"))
def find_shape(handle: Output, keys: Output, default: Output) -> Shape:
    return joined(keys.shape, () if default.shape == () else _static_value_shape(handle))


@ow.kernel(*_both("LookupTableSize"))
def size(handle: Handle) -> np.int64:
    return np.int64(len(_open(handle).entries))


@ow.kernel(*_both("LookupTableInsert"))
def insert(handle: Handle, keys: Array, values: Array) -> None:
    table = _open(handle, is_mutable=True)
    table.entries.update(dict(table.pairs(keys, values)))


@ow.kernel("LookupTableRemoveV2")
def remove(handle: Array, keys: Array) -> None:
    table = _open(handle, is_mutable=True)
    for key in table.flat_keys(keys):
        table.entries.pop(key, None)


@ow.kernel(*_both("LookupTableImport"))
def import_entries(handle: Handle, keys: Array, values: Array) -> None:
    table = _open(handle)
    if table.is_mutable:
        table.entries = dict(table.imported(keys, values))
    else:
        table.fill(table.pairs(keys, values))


@ow.kernel(*_both("LookupTableExport"))
def export_entries(handle: Handle, *, Tkeys: DType, Tvalues: DType) -> tuple[Array, Array]:
    table = filled(handle)
    require_dtype(table.key_dtype, Tkeys, "each key of the table")
    require_dtype(table.value_dtype, Tvalues, "each value of the table")
    return table.exported()


@ow.shape_function(*_both("LookupTableExport"))
def export_shapes(handle: Output) -> tuple[Shape, Shape]:
    if (node := maker(handle)) is not None and "Dense" in node.type:
        return (None, 1), (None, None)
    return (None,), joined([None], _static_value_shape(handle))


@ow.kernel(*_both("InitializeTable"))
def initialize(handle: Handle, keys: Array, values: Array) -> None:
    require_rank(keys, "keys", 1)
    table = _open(handle, is_mutable=False)
    table.fill(table.pairs(keys, values))


def _lines(filename: bytes, count: int) -> list[bytes]:
    path = os.fsdecode(filename)
    text = read_bytes(path)
    lines = text.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"").splitlines()
    require(len(lines) >= count, f'vocab_size is {count}, but "{path}" has {len(lines)} lines')
    return lines if count == -1 else lines[:count]


def _field_reader(
    index: int, dtype: DType, delimiter: bytes, offset: int
) -> Callable[[int, bytes], Any]:
    """Returns a function from a line's number and its text to a key or a value."""
    if index == _LINE_NUMBER:
        require(dtype == "int64", f"a line's number needs a table of int64, not of {dtype}")
        return lambda number, line: number + offset
    require(dtype.kind in ("string", "int", "float"), f"text cannot fill a table of {dtype}")

    def read(number: int, line: bytes) -> Any:
        if index != _WHOLE_LINE:
            columns = line.split(delimiter)
            require(index < len(columns), f"it has no column {index}")
            line = columns[index]
        if dtype.kind == "string":
            return line
        # TensorFlow adds the offset to fields of this one dtype.
        return (parse_number(line, dtype.numpy) + (offset if dtype == "int32" else 0)).item()

    return read


@ow.kernel(*_both("InitializeTableFromTextFile"))
def initialize_from_text_file(
    handle: Handle,
    filename: Array,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int,
    delimiter: str,
    offset: int,
) -> None:
    table, name = _open(handle, is_mutable=False), scalar(filename, "filename")
    separator = as_bytes(delimiter)
    require(len(separator) == 1, f"delimiter must be one byte, but is {delimiter!r}")
    read_key = _field_reader(key_index, table.key_dtype, separator, offset)
    read_value = _field_reader(value_index, table.value_dtype, separator, offset)
    if table.is_initialized:
        return
    pairs = []
    for index, line in enumerate(_lines(name, vocab_size)):
        try:
            require(line, "it is empty")
            pairs.append((read_key(index, line), read_value(index, line)))
        except ValueError as error:
            raise ValueError(f'line {index + 1} of "{os.fsdecode(name)}": {error}') from None
    table.fill(pairs)
