"""Converts tensors to and from single records: serialized tensors and lines of CSV."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright._doors.ops import TensorValue
from opwright_kernels.strings._arrays import strings
from opwright_kernels.strings._text_numbers import NotANumberError, parse_numbers
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.shapes import scalar_output

ow.not_differentiable("SerializeTensor", "ParseTensor", "DecodeCSV")
ow.shape_function("SerializeTensor")(scalar_output)

_QUOTE, _RETURN, _NEWLINE = b'"\r\n'


@ow.kernel("SerializeTensor")
def serialize_tensor(tensor: Array, *, T: ow.DType[Any]) -> bytes:
    from opwright._doors.messages import serialize_tensor

    return serialize_tensor(TensorValue(tensor, T))


@ow.kernel("ParseTensor")
def parse_tensor(serialized: Array, *, out_type: ow.DType[Any]) -> Array:
    from opwright._doors.messages import parse_tensor

    array, dtype = parse_tensor(scalar(serialized, "serialized"))
    require(dtype is out_type, f"serialized holds {dtype}, but out_type is {out_type}")
    return array


@ow.shape_function("ParseTensor")
def parse_tensor_shape(serialized: Output) -> None:
    require_rank(serialized, "serialized", 0)


@ow.kernel("DecodeCSV")
def decode_csv(
    records: Array,
    record_defaults: list[Array],
    *,
    field_delim: str,
    use_quote_delim: bool,
    na_value: str,
    select_cols: Sequence[int],
) -> list[Array]:
    delimiter, missing = (s.encode("utf-8", "surrogateescape") for s in (field_delim, na_value))
    require(len(delimiter) == 1, f"field_delim must be one byte, but is {field_delim!r}")
    width = len(record_defaults)
    require(
        len(select_cols) in (0, width) and list(select_cols) == sorted(set(select_cols)),
        f"select_cols must be {width} ascending positions, but is {list(select_cols)}",
    )
    require(min(select_cols, default=0) >= 0, "select_cols must not be negative")
    table = _table(records.ravel().tolist(), delimiter, use_quote_delim, select_cols, width)
    return [
        _column(table[position::width], position, default, missing).reshape(records.shape)
        for position, default in enumerate(record_defaults)
    ]


def _table(
    records: list[bytes], delimiter: bytes, has_quotes: bool, chosen: Sequence[int], width: int
) -> list[bytes]:
    """Returns the chosen fields, or all of them, record after record."""
    table: list[bytes] = []
    needed = chosen[-1] + 1 if chosen else None
    for number, record in enumerate(records):
        if record and _QUOTE not in record and _RETURN not in record and _NEWLINE not in record:
            fields = record.split(delimiter)
        else:
            fields = list(itertools.islice(_fields(record, number, delimiter, has_quotes), needed))
        if chosen:
            fields = [fields[position] for position in chosen if position < len(fields)]
        if len(fields) != width:
            raise ValueError(f"record {number} has {len(fields)} of {width} fields")
        table += fields
    return table


@functools.cache
def _field_pattern(delimiter: bytes, has_quotes: bool) -> re.Pattern[bytes]:
    separator = re.escape(delimiter)
    quoted, quote = (rb'"((?:[^"]|"")*+)"', b'"') if has_quotes else (rb"(?!)()", b"")
    return re.compile(rb"(?:%b|([^%b%b\r\n]*+))(%b|\Z)" % (quoted, separator, quote, separator))


def _fields(record: bytes, number: int, delimiter: bytes, has_quotes: bool) -> Iterator[bytes]:
    pattern, position = _field_pattern(delimiter, has_quotes), 0
    while position < len(record):
        if record[position] in b"\r\n":  # As in TensorFlow, a break before a field is skipped.
            position += 1
        elif match := pattern.match(record, position):
            yield match[2] if match[1] is None else match[1].replace(b'""', b'"')
            position = match.end()
        else:
            raise ValueError(
                f"record {number} has a stray quote or line break in {record[position:][:40]!r}; "
                "enclose such a field in quotes, and double the quotes within it"
            )
    if record.endswith(delimiter):
        yield b""


def _column(fields: list[bytes], position: int, default: Array, missing: bytes) -> Array:
    require(
        default.ndim <= 1 >= default.size, f"record_defaults[{position}] must be one value or none"
    )
    column, texts = np.empty(len(fields), default.dtype), strings(fields)
    is_given = texts.astype(bool)
    if missing:
        is_given &= texts != np.array(missing, object)
    if not is_given.all():
        where = f"field {position} of record {is_given.argmin()}"
        require(default.size, f"{where}: it is empty, and has no default")
        column[:], texts = default, texts[is_given]
    try:
        column[is_given] = texts if column.dtype == object else parse_numbers(texts, column.dtype)
    except NotANumberError as error:
        raise ValueError(
            f"field {position} of record {fields.index(error.text)}: {error}"
        ) from None
    return column


@ow.shape_function("DecodeCSV")
def decode_csv_shape(records: Output, record_defaults: list[Output]) -> list[Shape]:
    for default in record_defaults:
        require_rank(default, "each of record_defaults", 0, 1)
    return [records.shape] * len(record_defaults)
