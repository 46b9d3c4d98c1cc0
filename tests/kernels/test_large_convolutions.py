"""Each way of computing a convolution agrees with the definition, and bounds its memory."""

import random
import tracemalloc

import numpy as np
import pytest

from opwright_ops import raw_ops

# The input's shape, and the filter's.
LAYERS = {
    "columns": ((2, 70, 30, 8), (3, 3, 8, 2)),
    "columns in 3-D": ((2, 4, 28, 27, 12), (2, 3, 2, 12, 5)),
    "patches in pieces": ((2, 1, 90, 32), (1, 21, 32, 40)),
    "patches of one channel": ((2, 9, 8, 7, 1), (3, 2, 3, 1, 4)),
    "wide": ((2, 9, 10, 12), (3, 2, 12, 70)),
    "pointwise": ((2, 9, 8, 7, 90), (1, 1, 1, 90, 60)),
    "channels": ((3, 7, 23, 900), (2, 3, 1, 900)),
    "few channels": ((3, 17, 23, 5), (3, 3, 1, 5)),
    "multiplied channels": ((2, 9, 10, 3), (3, 3, 1, 12)),
    "thin groups": ((2, 7, 6, 9, 6), (2, 2, 3, 2, 9)),
    "wide groups": ((2, 19, 18, 20), (3, 3, 10, 6)),
}


def by_cells(x, weights, strides, dilations, pads):
    """Sums, over the cells of the filter, what each adds to the output."""
    x = np.pad(x, [(0, 0), *pads, (0, 0)])
    cells, groups = weights.shape[:-2], x.shape[-1] // weights.shape[-2]
    spans = x.shape[1:-1] - (np.array(cells) - 1) * dilations
    total = 0
    for cell in np.ndindex(cells):
        starts = np.multiply(cell, dilations)
        part = x[:, *map(slice, starts, starts + spans, strides)]
        grouped = part.reshape(*part.shape[:-1], groups, -1)
        matrices = weights[cell].reshape(weights.shape[-2], groups, -1)
        total += np.einsum("...gc,cgo->...go", grouped, matrices)
    return total.reshape(*total.shape[:-2], -1)


def same_pads(shape, cells, strides, dilations):
    for length, size, stride, dilation in zip(shape[1:-1], cells, strides, dilations, strict=True):
        missing = max((length - 1) // stride * stride + (size - 1) * dilation + 1 - length, 0)
        yield missing // 2, missing - missing // 2


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("layer", LAYERS)
def test_a_convolution_and_its_transposes(layer, seed, monkeypatch):
    choices, numbers = random.Random(seed), np.random.default_rng(seed)
    x, weights = (numbers.normal(size=shape) for shape in LAYERS[layer])
    rank = x.ndim - 2
    strides, dilations = (
        [choices.choice([1, 1, 2]) if seed > 1 else 1 for _ in range(rank)] for _ in range(2)
    )
    padding = ("SAME", "VALID")[seed % 2]
    pads = same_pads(x.shape, weights.shape[:-2], strides, dilations)
    expected = by_cells(x, weights, strides, dilations, [(0, 0)] * rank if seed % 2 else pads)
    if seed % 3:
        monkeypatch.setattr("opwright_kernels.nn._patches._MAX_BYTES", 20_000)
    attrs = {"strides": [1, *strides, 1], "dilations": [1, *dilations, 1], "padding": padding}
    name, version = f"Conv{rank}D", "V2" * (rank == 3)
    y = raw_ops.lookup(name)(x, weights, **attrs)
    np.testing.assert_allclose(y, expected, atol=1e-10, strict=True)

    # The sum of `y * dy` is linear in `x` and in `weights`, so each gradient gives it back.
    dy = numbers.normal(size=y.shape)
    dx = raw_ops.lookup(f"{name}BackpropInput{version}")(x.shape, weights, dy, **attrs)
    dw = raw_ops.lookup(f"{name}BackpropFilter{version}")(x, weights.shape, dy, **attrs)
    np.testing.assert_allclose([np.vdot(dx, x), np.vdot(dw, weights)], np.vdot(expected, dy))


def test_a_transposed_convolution_keeps_an_infinite_weight_from_the_margin():
    weights = np.ones((3, 3, 9, 1))
    weights[0, 0] = np.inf
    dy = np.ones((1, 12, 12, 1))
    dx = raw_ops.Conv2DBackpropInput([1, 12, 12, 9], weights, dy, [1] * 4, "SAME").numpy()
    assert np.isposinf(dx[:, :-1, :-1]).all()
    assert np.isfinite(dx[:, -1]).all()


@pytest.mark.parametrize(
    ("shape", "filter_shape"),
    [
        ((1, 24, 24, 24, 4), (7, 7, 7, 4, 4)),
        ((1, 1, 20_000, 16), (1, 101, 16, 4)),
        ((1, 1, 20_000, 16), (1, 101, 1, 16)),
        ((1, 1, 20_000, 16), (1, 101, 2, 16)),
    ],
)
def test_patches_take_little_memory(shape, filter_shape):
    x, weights = np.ones(shape, np.float32), np.ones(filter_shape, np.float32)
    convolve = raw_ops.lookup(f"Conv{x.ndim - 2}D")
    convolve(x[..., :1, :], weights, [1] * x.ndim, "SAME")  # It loads the kernel.
    tracemalloc.start()
    try:
        convolve(x, weights, [1] * x.ndim, "SAME")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 12e6  # All patches together would take 75 MB or more.
