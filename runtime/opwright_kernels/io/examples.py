"""Ops that read features from Example and SequenceExample messages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.io import _features as features
from opwright_kernels.io._features import Batch, SequenceBatch
from opwright_kernels.ragged._splits import positions_of, splits_of
from opwright_kernels.support.checks import Shaped, require, require_rank
from opwright_kernels.support.shapes import joined

DTypes = Sequence[ow.DType[Any]]
Outputs = tuple[list[Array], ...]
Shapes = tuple[list[Shape], ...]

ow.not_differentiable(
    "ParseExample", "ParseExampleV2", "ParseSingleExample", "ParseSequenceExampleV2"
)


@ow.kernel("ParseExampleV2")
def parse_example(
    serialized: Array,
    names: Array | None,
    sparse_keys: Array,
    dense_keys: Array,
    ragged_keys: Array,
    dense_defaults: list[Array],
    *,
    num_sparse: int,
    sparse_types: DTypes,
    dense_shapes: Sequence[Shape],
    ragged_value_types: DTypes = (),
    ragged_split_types: DTypes = (),
) -> Outputs:
    batch, is_batch = Batch(serialized, names), serialized.ndim == 1
    sparse = _described("sparse", sparse_keys, sparse_types, range(num_sparse))
    dense = _described("dense", dense_keys, dense_shapes, dense_defaults)
    ragged = _described("ragged", ragged_keys, ragged_value_types, ragged_split_types)
    return _features(batch, is_batch, sparse, dense, ragged)


@ow.kernel("ParseExample")
def parse_batch(
    serialized: Array,
    names: Array,
    sparse_keys: list[Array],
    dense_keys: list[Array],
    dense_defaults: list[Array],
    *,
    sparse_types: DTypes,
    dense_shapes: Sequence[Shape],
) -> Outputs:
    require_rank(serialized, "serialized", 1)
    sparse = _described("sparse", [key.item() for key in sparse_keys], sparse_types)
    dense = _described("dense", [key.item() for key in dense_keys], dense_shapes, dense_defaults)
    return _features(Batch(serialized, names), True, sparse, dense, [])[:4]


@ow.kernel("ParseSingleExample")
def parse_single(
    serialized: Array,
    dense_defaults: list[Array],
    *,
    num_sparse: int,
    sparse_keys: Sequence[str],
    dense_keys: Sequence[str],
    sparse_types: DTypes,
    dense_shapes: Sequence[Shape],
) -> Outputs:
    require_rank(serialized, "serialized", 0)
    sparse = _described("sparse", sparse_keys, sparse_types, range(num_sparse))
    dense = _described("dense", dense_keys, dense_shapes, dense_defaults)
    return _features(Batch(serialized, None), False, sparse, dense, [])[:4]


def _described(kind: str, keys: Array | Sequence[Any], *settings: Any) -> list[tuple[Any, ...]]:
    """Pairs each key with its item of every setting."""
    texts = [
        key if isinstance(key, str) else features.text(key) for key in np.array(keys, object).flat
    ]
    counts = [len(setting) for setting in settings]
    require(
        set(counts) == {len(texts)},
        f"there are {len(texts)} {kind} keys, but the other {kind} arguments are for {counts}",
    )
    return list(zip(texts, *settings, strict=True))


def _features(
    batch: Batch,
    is_batch: bool,
    sparse: list[tuple[Any, ...]],
    dense: list[tuple[Any, ...]],
    ragged: list[tuple[Any, ...]],
) -> Outputs:
    """Returns the six outputs of ParseExampleV2, which are also those of a sequence's context."""
    first, rows = (0, ...) if is_batch else (1, (0, ...))
    indices, values, shapes, dense_values, ragged_values, ragged_splits = outputs = _lists(6)
    for key, dtype, *_ in sparse:
        column = batch.feature(key, dtype)
        indices.append(positions_of(column.lengths)[:, first:])
        values.append(column.values)
        shapes.append(np.array([column.lengths.size, column.lengths.max(initial=0)])[first:])
    for key, shape, default in dense:
        column = batch.feature(key, ow.as_dtype(default.dtype))
        dense_values.append(features.dense(column, shape, default)[rows])
    for key, dtype, split_dtype in ragged:
        column = batch.feature(key, dtype)
        ragged_values.append(column.values)
        ragged_splits.append(splits_of(column.lengths, split_dtype))
    return outputs


def _lists(count: int) -> Outputs:
    return tuple([] for _ in range(count))


@ow.kernel("ParseSequenceExampleV2")
def parse_sequence_example(
    serialized: Array,
    names: Array,
    sparse_keys: Array,
    dense_keys: Array,
    ragged_keys: Array,
    list_sparse_keys: Array,
    list_dense_keys: Array,
    list_ragged_keys: Array,
    may_be_missing: Array,
    dense_defaults: list[Array],
    **attrs: Any,
) -> Outputs:
    def described(kind: str, keys: Array, names: str, *more: Any) -> list[tuple[Any, ...]]:
        return _described(kind, keys, *(attrs[f"{kind}_{name}"] for name in names.split()), *more)

    batch, is_batch = SequenceBatch(serialized, names), serialized.ndim == 1
    context = _features(
        batch,
        is_batch,
        described("context_sparse", sparse_keys, "types", range(attrs["Ncontext_sparse"])),
        described("context_dense", dense_keys, "shapes", dense_defaults),
        described("context_ragged", ragged_keys, "value_types split_types"),
    )
    sparse_count = range(attrs["Nfeature_list_sparse"])
    return context + _feature_lists(
        batch,
        is_batch,
        described("feature_list_sparse", list_sparse_keys, "types", sparse_count),
        described("feature_list_dense", list_dense_keys, "types shapes", may_be_missing.ravel()),
        described("feature_list_ragged", list_ragged_keys, "value_types split_types"),
    )


def _feature_lists(
    batch: SequenceBatch,
    is_batch: bool,
    sparse: list[tuple[Any, ...]],
    dense: list[tuple[Any, ...]],
    ragged: list[tuple[Any, ...]],
) -> Outputs:
    first, rows = (0, ...) if is_batch else (1, (0, ...))
    outputs = _lists(8)
    indices, values, shapes, dense_values, dense_lengths, ragged_values, outer, inner = outputs
    for key, dtype, _ in sparse:
        column, steps = batch.feature_list(key, dtype, required=False)
        step, place = positions_of(column.lengths).T
        indices.append(np.column_stack([positions_of(steps)[step], place])[:, first:])
        values.append(column.values)
        sizes = [steps.size, steps.max(initial=0), column.lengths.max(initial=0)]
        shapes.append(np.array(sizes[first:]))
    for key, dtype, shape, may_be_missing in dense:
        require(shape is not None and None not in shape, f'the shape of "{key}" must be known')
        column, steps = batch.feature_list(key, dtype, required=not may_be_missing)
        items = features.dense(column, shape, np.empty(0))
        dense_values.append(features.pad(items, steps, b"" if dtype == "string" else 0)[rows])
        dense_lengths.append(steps[rows])
    for key, dtype, split_dtype in ragged:
        column, steps = batch.feature_list(key, dtype, required=False)
        ragged_values.append(column.values)
        outer.append(splits_of(steps, split_dtype))
        inner.append(splits_of(column.lengths, split_dtype))
    return outputs


def _sparse_shapes(serialized: Shaped, count: int, axes: int) -> Shapes:
    rank = None if serialized.ndim is None else serialized.ndim + axes
    return [(None, rank)] * count, [(None,)] * count, [(rank,)] * count


def _feature_shapes(
    serialized: Shaped, sparse_count: int, dense_shapes: Sequence[Shape], ragged_count: int = 0
) -> Shapes:
    require_rank(serialized, "serialized", 0, 1)
    size = serialized.shape[0] if serialized.shape else None
    return (
        *_sparse_shapes(serialized, sparse_count, 1),
        [joined(serialized.shape, shape) for shape in dense_shapes],
        [(None,)] * ragged_count,
        [(None if size is None else size + 1,)] * ragged_count,
    )


@ow.shape_function("ParseExampleV2")
def parse_example_shape(
    serialized: Output,
    *_: Any,
    num_sparse: int,
    dense_shapes: Sequence[Shape],
    ragged_value_types: DTypes,
) -> Shapes:
    return _feature_shapes(serialized, num_sparse, dense_shapes, len(ragged_value_types))


@ow.shape_function("ParseExample", "ParseSingleExample")
def parse_without_ragged_shape(
    serialized: Output, *_: Any, sparse_types: DTypes, dense_shapes: Sequence[Shape]
) -> Shapes:
    return _feature_shapes(serialized, len(sparse_types), dense_shapes)[:4]


@ow.shape_function("ParseSequenceExampleV2")
def parse_sequence_example_shape(serialized: Output, *_: Any, **attrs: Any) -> Shapes:
    ragged_count = len(attrs["context_ragged_value_types"])
    context = _feature_shapes(
        serialized, attrs["Ncontext_sparse"], attrs["context_dense_shapes"], ragged_count
    )
    step_shapes = [joined([None], shape) for shape in attrs["feature_list_dense_shapes"]]
    ragged_count = len(attrs["feature_list_ragged_value_types"])
    dense, values, outer = _feature_shapes(serialized, 0, step_shapes, ragged_count)[3:]
    sparse = _sparse_shapes(serialized, attrs["Nfeature_list_sparse"], 2)
    return *context, *sparse, dense, [serialized.shape] * len(dense), values, outer, values
