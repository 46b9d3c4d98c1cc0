"""Random sparse and ragged tensors, as the inputs that make them up."""

import math

import numpy as np


def int64(values):
    return np.array(values, np.int64)


def indices_in(draw, shape, ordered=True):
    """About half of a shape's indices."""
    is_stored = draw.rng.rand(math.prod(shape)) < (0 if draw.rarely() else 0.55)
    is_stored[:1] |= draw.smooth
    indices = int64(np.argwhere(is_stored.reshape(shape)))
    return indices if ordered else draw.rng.permutation(indices)


def sparse(draw, names, shape=None, ordered=True, dtype="T", **values):
    """Arguments for a sparse tensor. `names` is their prefix, or all three with spaces between."""
    shape = draw.shape(min_rank=1) if shape is None else shape
    indices = indices_in(draw, shape, ordered)
    parts = indices, draw.tensor([len(indices)], dtype, **values), int64(shape)
    names = names.split() if " " in names else [names + n for n in ("indices", "values", "shape")]
    return dict(zip(names, parts, strict=True))


def splits(draw, rows, dtype=np.int64):
    lengths = [draw.integer(int(draw.smooth and row == 0), 3) for row in range(rows)]
    return np.cumsum([0, *lengths]).astype(dtype)


def ragged(draw, ragged_rank, dtype="T", splits_dtype=np.int64):
    """Nested splits and the values that they divide."""
    nested, rows = [], draw.size()
    for _ in range(ragged_rank):
        nested.append(splits(draw, rows, splits_dtype))
        rows = int(nested[-1][-1])
    return nested, draw.tensor((rows, *draw.shape(draw.choice(0, 0, 1, 2))), dtype)


def row_ids(splits):
    return np.repeat(np.arange(len(splits) - 1), np.diff(splits)).astype(splits.dtype)
