"""TensorFlow 1's ops for SequenceExample messages, in terms of today's."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

import opwright as ow
from opwright import Array, Output
from opwright_kernels.io import examples as io_examples
from opwright_kernels.strings._arrays import as_bytes, strings
from opwright_kernels.support.checks import require_rank, scalar

T = TypeVar("T")

_NOTHING_RAGGED: dict[str, Any] = {
    f"{part}_ragged_{kind}_types": ()
    for part in ("context", "feature_list")
    for kind in ("value", "split")
}

ow.not_differentiable("ParseSingleSequenceExample", "ParseSequenceExample")


@ow.kernel("ParseSingleSequenceExample")
def parse(
    serialized: Array,
    may_be_missing: Array,
    sparse_keys: list[Array],
    dense_keys: list[Array],
    list_sparse_keys: list[Array],
    list_dense_keys: list[Array],
    dense_defaults: list[Array],
    name: Array,
    **attrs: Any,
) -> io_examples.Outputs:
    require_rank(serialized, "serialized", 0)
    none: list[Array] = []
    lists = sparse_keys, dense_keys, none, list_sparse_keys, list_dense_keys, none
    keys = [np.array([scalar(key, "a key") for key in each], object) for each in lists]
    optional = np.array([key in may_be_missing.tolist() for key in keys[4]], bool)
    inputs: tuple[Any, ...] = serialized, name, *keys, optional, dense_defaults
    return _not_ragged(io_examples.parse_sequence_example(*inputs, **attrs | _NOTHING_RAGGED))[:-1]


@ow.shape_function("ParseSingleSequenceExample")
def parse_shape(serialized: Output, *_: Any, **attrs: Any) -> io_examples.Shapes:
    require_rank(serialized, "serialized", 0)
    shapes = io_examples.parse_sequence_example_shape(serialized, **attrs, **_NOTHING_RAGGED)
    return _not_ragged(shapes)[:-1]


@ow.kernel("ParseSequenceExample")
def parse_batch(
    serialized: Array, names: Array, dense_defaults: list[Array], **attrs: Any
) -> io_examples.Outputs:
    require_rank(serialized, "serialized", 1)
    keys = [
        strings(map(as_bytes, attrs.get(f"{part}_{kind}_keys", ())))
        for part in ("context", "feature_list")
        for kind in ("sparse", "dense", "ragged")
    ]
    may_be_missing = attrs["feature_list_dense_missing_assumed_empty"]
    optional = np.array([key in may_be_missing for key in attrs["feature_list_dense_keys"]], bool)
    inputs: tuple[Any, ...] = serialized, names, *keys, optional, dense_defaults
    return _not_ragged(io_examples.parse_sequence_example(*inputs, **attrs | _NOTHING_RAGGED))


@ow.shape_function("ParseSequenceExample")
def parse_batch_shape(serialized: Output, *_: Any, **attrs: Any) -> io_examples.Shapes:
    require_rank(serialized, "serialized", 1)
    shapes = io_examples.parse_sequence_example_shape(serialized, **attrs, **_NOTHING_RAGGED)
    return _not_ragged(shapes)


def _not_ragged(outputs: tuple[T, ...]) -> tuple[T, ...]:
    """Drops the ragged outputs of ParseSequenceExampleV2, which the older ops do not have."""
    return outputs[:4] + outputs[6:11]
