"""Ops that move blocks of space to the batch or the channel axis, and back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output
from opwright_kernels.array._filling import padded
from opwright_kernels.nn._windows import Window, require_still, slides_of
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank
from opwright_kernels.support.gradients import Gradients, shape_of, to_first
from opwright_kernels.support.shapes import Size, product, total, unknown_sizes, with_rank


def _quotient(size: Size, divisor: int, what: str) -> Any:
    require(not size or size % divisor == 0, f"{what} is {size}, not a multiple of {divisor}")
    return size and size // divisor


def _read_blocks(x: Shaped, block_shape: Array, margins: Array, name: str) -> tuple[Any, Any]:
    require_rank(block_shape, "block_shape", 1)
    require_min_rank(x, "input", block_shape.size + 1)
    require((block_shape > 0).all(), f"block_shape must be positive: {block_shape.tolist()}")
    require(
        margins.shape == (block_shape.size, 2) and (margins >= 0).all(),
        f"{name} must be {block_shape.size} pairs with no negative number: {margins.tolist()}",
    )
    return block_shape.tolist(), margins.tolist()


def _batched_shape(x: Shaped, block_shape: Array, paddings: Array) -> Any:
    blocks, pairs = _read_blocks(x, block_shape, paddings, "paddings")
    batch, *rest = x.shape or ()
    grid = [
        _quotient(total([size, *pair]), block, "a padded size of input")
        for size, pair, block in zip(rest, pairs, blocks, strict=False)
    ]
    return (product([batch, *blocks]), *grid, *rest[len(blocks) :])


def _unbatched_shape(x: Shaped, block_shape: Array, crops: Array) -> Any:
    blocks, pairs = _read_blocks(x, block_shape, crops, "crops")
    batch, *rest = x.shape or ()
    spatial = [
        total([product([size, block]), -sum(pair)])
        for size, pair, block in zip(rest, pairs, blocks, strict=False)
    ]
    require(all(size is None or size >= 0 for size in spatial), f"crops {pairs} are too large")
    batch = _quotient(batch, math.prod(blocks), "the batch size of input")
    return (batch, *spatial, *rest[len(blocks) :])


def _blocks_first(count: int) -> list[int]:
    """Reorders [batch, grid 1, block 1, grid 2, ..., rest] as [*blocks, batch, *grid, rest]."""
    return [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2)]


@ow.kernel("SpaceToBatchND")
def space_to_batch(x: Array, block_shape: Array, paddings: Array) -> Array:
    shape, count = _batched_shape(x, block_shape, paddings), block_shape.size
    whole = padded(x, [[0, 0], *paddings.tolist()] + [[0, 0]] * (x.ndim - count - 1))
    cut = [size for pair in zip(shape[1:], block_shape.tolist(), strict=False) for size in pair]
    blocks = whole.reshape(len(x), *cut, math.prod(shape[count + 1 :]))
    return blocks.transpose(_blocks_first(count)).reshape(shape)


@ow.kernel("BatchToSpaceND")
def batch_to_space(x: Array, block_shape: Array, crops: Array) -> Array:
    batch, count = _unbatched_shape(x, block_shape, crops)[0], block_shape.size
    grid, rest = x.shape[1 : count + 1], x.shape[count + 1 :]
    blocks = x.reshape(*block_shape, batch, *grid, math.prod(rest))
    spatial = (block_shape.astype(np.intp) * np.array(grid, np.intp)).tolist()
    whole = blocks.transpose(np.argsort(_blocks_first(count))).reshape(batch, *spatial, *rest)
    kept = [slice(a, size - b) for size, (a, b) in zip(spatial, crops.tolist(), strict=True)]
    return whole[(slice(None), *kept)]


def _register_batch_ops(
    name: str, kernel: Callable[..., Array], shape_of_result: Callable[..., Any]
) -> None:
    """Adds the shape function of `name`ND, and the older op for images and square blocks."""

    def shape(x: Output, blocks: Array | None, margins: Output) -> Any:
        pairs = ow.static_value(margins)
        if x.shape is None or blocks is None:
            return unknown_sizes(x.ndim)
        if pairs is None:
            rest = x.shape[blocks.size + 1 :]
            return (None,) * (len(x.shape) - len(rest)) + rest
        return shape_of_result(x, blocks, pairs)

    @ow.shape_function(f"{name}ND")
    def general_shape(x: Output, block_shape: Output, margins: Output) -> Any:
        return shape(x, ow.static_value(block_shape), margins)

    @ow.kernel(name)
    def square_kernel(x: Array, margins: Array, *, block_size: int) -> Array:
        require_rank(x, "input", 4)
        return kernel(x, np.full(2, block_size), margins)

    @ow.shape_function(name)
    def square_shape(x: Output, margins: Output, *, block_size: int) -> Any:
        require_rank(x, "input", 4)
        return shape(x, np.full(2, block_size), margins) or unknown_sizes(4)


_register_batch_ops("SpaceToBatch", space_to_batch, _batched_shape)
_register_batch_ops("BatchToSpace", batch_to_space, _unbatched_shape)


@ow.gradient("SpaceToBatchND", "BatchToSpaceND", "SpaceToBatch", "BatchToSpace")
def batch_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    blocks = op.inputs[1] if op.type.endswith("ND") else [op.attrs["block_size"]] * 2
    undo = ops.batch_to_space if op.type.startswith("Space") else ops.space_to_batch
    return to_first(op, undo(dy, blocks, op.inputs[-1]))


def _image_sizes(x: Shaped, data_format: str) -> Sequence[Any]:
    """Returns the batch size, height, width and number of channels."""
    if data_format == "NHWC":
        return with_rank(x, "input", 4)
    batch, groups, height, width, *group = with_rank(x, "input", 4 if data_format == "NCHW" else 5)
    require(group in ([], [4], [None]), f"the last size of input must be 4, in {x.shape}")
    return batch, height, width, product([groups, 4 if group else 1])


def _formatted(sizes: Sequence[Any], data_format: str) -> Any:
    batch, height, width, channels = sizes
    if data_format == "NCHW_VECT_C":
        return batch, _quotient(channels, 4, "the new number of channels"), height, width, 4
    return tuple(sizes) if data_format == "NHWC" else (batch, channels, height, width)


def _swap_halves(x: Array, cut: Sequence[int], sizes: Sequence[int], data_format: str) -> Array:
    """Cuts NHWC images into six axes, swaps the middle two and merges them to `sizes`."""
    if data_format != "NHWC":
        x = np.moveaxis(x, 1, 3)
    result = x.reshape(cut).swapaxes(2, 3).reshape(sizes)
    if data_format == "NCHW_VECT_C":
        result = result.reshape(*sizes[:3], _formatted(sizes, data_format)[1], 4)
    return result if data_format == "NHWC" else np.moveaxis(result, 3, 1)


def _deeper(x: Shaped, block: int, data_format: str) -> Sequence[Any]:
    batch, *spatial, channels = _image_sizes(x, data_format)
    grid = [_quotient(size, block, "the height or width of input") for size in spatial]
    return batch, *grid, product([channels, block, block])


def _wider(x: Shaped, block: int, data_format: str) -> Sequence[Any]:
    batch, *grid, channels = _image_sizes(x, data_format)
    spatial = [product([size, block]) for size in grid]
    return batch, *spatial, _quotient(channels, block**2, "the number of channels of input")


@ow.kernel("SpaceToDepth")
def space_to_depth(x: Array, *, block_size: int, data_format: str) -> Array:
    batch, height, width, channels = sizes = _deeper(x, block_size, data_format)
    cut = batch, height, block_size, width, block_size, channels // block_size**2
    return _swap_halves(x, cut, sizes, data_format)


@ow.shape_function("SpaceToDepth")
def space_to_depth_shape(x: Output, *, block_size: int, data_format: str) -> Any:
    return _formatted(_deeper(x, block_size, data_format), data_format)


@ow.kernel("DepthToSpace")
def depth_to_space(x: Array, *, block_size: int, data_format: str) -> Array:
    sizes = _wider(x, block_size, data_format)
    cut = *_image_sizes(x, data_format)[:3], block_size, block_size, sizes[3]
    return _swap_halves(x, cut, sizes, data_format)


@ow.shape_function("DepthToSpace")
def depth_to_space_shape(x: Output, *, block_size: int, data_format: str) -> Any:
    return _formatted(_wider(x, block_size, data_format), data_format)


@ow.gradient("SpaceToDepth", "DepthToSpace")
def depth_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    undo = ops.nn.depth_to_space if op.type == "SpaceToDepth" else ops.nn.space_to_depth
    return [undo(dy, op.attrs["block_size"], data_format=op.attrs["data_format"])]


def _window(attrs: Mapping[str, Any]) -> Window:
    rates = attrs.get("rates")  # Only images have them.
    batch, *spatial, channels = slides_of(
        attrs["ksizes"], attrs["strides"], attrs["padding"], rates, rank=4 if rates else 5
    )
    require_still(batch, "batch")
    require_still(channels, "channels")
    return Window(tuple(spatial))


@ow.kernel("ExtractImagePatches", "ExtractVolumePatches")
def extract_patches(x: Array, **attrs: Any) -> Array:
    shape, window = patches_shape(x, **attrs), _window(attrs)
    if x.ndim == 5 and attrs["padding"] == "SAME":
        # Where strides leave the end of a volume uncovered, TensorFlow centres the windows.
        axes = zip(window.slides, x.shape[1:], shape[1:], strict=False)
        spare = [size - (count - 1) * slide.stride - slide.size for slide, size, count in axes]
        x = x[:, *(slice(max(cells, 0) // 2, None) for cells in spare)]
    return window.patches(x).reshape(shape)


@ow.shape_function("ExtractImagePatches", "ExtractVolumePatches")
def patches_shape(x: Shaped, **attrs: Any) -> Any:
    window = _window(attrs)
    *places, channels = window.output_shape(with_rank(x, "the input", len(window.slides) + 2))
    return (*places, product([channels, *attrs["ksizes"]]))


@ow.gradient("ExtractImagePatches", "ExtractVolumePatches")
def patches_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    # The patches of the pixels' numbers tell where each value came from; the padding becomes -1.
    shape = shape_of(op.inputs[0])
    count = ops.reduce_prod(shape[:-1], 0)
    numbers = ops.reshape(ops.range(1, count + 1, 1), ops.concat([shape[:-1], [1]], 0))
    attrs = {name: value for name, value in op.attrs.items() if name != "T"}
    sources = ops.reshape(ops.raw_ops.lookup(op.type)(numbers, **attrs) - 1, [-1])
    pixels = ops.reshape(dy, [ops.size(sources), shape[-1]])
    return [ops.reshape(ops.math.unsorted_segment_sum(pixels, sources, count), shape)]
