"""Implements the ops that read and write files and checkpoints."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import Any

import opwright as ow
from opwright import Array, Output, Shape
from opwright._doors.checkpoints import (
    Checkpoint,
    Part,
    index_path,
    merge_checkpoints,
    parse_part,
    write_checkpoint,
)
from opwright._doors.files import read_bytes, replacing
from opwright._doors.ops import TensorValue
from opwright_kernels.support.checks import require, require_rank, scalar
from opwright_kernels.support.shapes import no_outputs

DTypes = Sequence[ow.DType[Any]]

ow.not_differentiable("ReadFile", "WriteFile", "ShardedFilename")
ow.not_differentiable("SaveV2", "RestoreV2", "MergeV2Checkpoints")
ow.shape_function("WriteFile", "SaveV2", "MergeV2Checkpoints")(no_outputs)


@ow.shape_function("ReadFile", "ShardedFilename")
def scalars_to_scalar(*inputs: Output) -> Shape:
    for x in inputs:
        require_rank(x, "every input", 0)
    return ()


def _path(x: Array, name: str) -> str:
    require(x.size == 1, f"{name} must be one path, but its shape is {x.shape}")
    return os.fsdecode(x.item())


@ow.kernel("ReadFile")
def read_file(filename: Array) -> bytes:
    return read_bytes(os.fsdecode(scalar(filename, "filename")))


@ow.kernel("WriteFile")
def write_file(filename: Array, contents: Array) -> None:
    path = ow.writable_path(scalar(filename, "filename"))
    with replacing(os.path.realpath(path)) as file:  # As in TensorFlow, a link stays a link.
        file.write(scalar(contents, "contents"))


@ow.kernel("ShardedFilename")
def sharded_filename(basename: Array, shard: Array, num_shards: Array) -> bytes:
    numbers = scalar(shard, "shard"), scalar(num_shards, "num_shards")
    return b"%b-%05d-of-%05d" % (scalar(basename, "basename"), *numbers)


def _parts(tensor_names: Array, shape_and_slices: Array, count: int) -> list[Part | None]:
    for x, name in (tensor_names, "tensor_names"), (shape_and_slices, "shape_and_slices"):
        require(x.shape == (count,), f"{name} must have shape ({count},), but has {x.shape}")
    return list(map(parse_part, shape_and_slices))


@ow.kernel("SaveV2")
def save(
    prefix: Array, names: Array, shape_and_slices: Array, tensors: list[Array], *, dtypes: DTypes
) -> None:
    parts = _parts(names, shape_and_slices, len(tensors))
    values = map(TensorValue, tensors, dtypes)
    write_checkpoint(_path(prefix, "prefix"), zip(names, values, parts, strict=True))


@ow.kernel("RestoreV2")
def restore(prefix: Array, names: Array, shape_and_slices: Array, *, dtypes: DTypes) -> list[Array]:
    parts = _parts(names, shape_and_slices, len(dtypes))
    with Checkpoint.open(_path(prefix, "prefix")) as checkpoint:
        return list(map(checkpoint.read, names, dtypes, parts))


@ow.shape_function("RestoreV2")
def restore_shape(
    prefix: Output, names: Output, shape_and_slices: Output, *, dtypes: DTypes
) -> list[Shape]:
    texts = ow.static_value(shape_and_slices)
    if texts is None:
        return [None] * len(dtypes)
    return [part and part.shape for part in _parts(texts, texts, len(dtypes))]


@ow.kernel("MergeV2Checkpoints")
def merge(
    prefixes: Array, destination: Array, *, delete_old_dirs: bool, allow_missing_files: bool
) -> None:
    require_rank(prefixes, "checkpoint_prefixes", 1)
    target = _path(destination, "destination_prefix")
    ow.writable_path(target)  # A graph that may not write must not learn which files exist.
    sources = list(map(os.fsdecode, prefixes))
    if allow_missing_files:
        sources = [source for source in sources if index_path(source).exists()]
    require(sources, "none of checkpoint_prefixes names a checkpoint")
    merge_checkpoints(sources, target)
    for source in sources if delete_old_dirs else ():
        with contextlib.suppress(OSError):  # It holds something else.
            index_path(source).parent.rmdir()
