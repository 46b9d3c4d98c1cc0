"""Translates convolutions and pools.

ONNX has the channels before the other axes, so each op gets a transpose on either side. ONNX
Runtime cancels those between neighbours.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from opwright._devices.onnx.model import Call, Model, Operand, Sizes, need


def convolution(model: Model, call: Call, x: Operand, filter: Operand) -> str:
    *cells, taken, _ = filter.shape
    geometry = _for_any_size(_geometry(call.attrs, x.shape, call.shape, cells), call, cells)
    weights = _channels_first_filter(model, filter, len(cells))
    inputs = [_first(model, x), weights, *call.bias]
    y = model.node("Conv", *inputs, group=x.shape[-1] // taken, **geometry)
    return _last(model, y, x)


def volume_convolution(model: Model, call: Call, x: Operand, filter: Operand) -> str:
    """Makes a 3-D convolution a sum of 2-D ones, for which ONNX Runtime has much faster kernels."""
    depth, *cells, taken, _ = filter.shape
    geometry = _geometry(call.attrs, x.shape, call.shape, [depth, *cells])
    (stride, *strides), (gap, *gaps), pads = geometry.values()
    planar = {"strides": strides, "dilations": gaps, "pads": pads[1:3] + pads[4:]}
    padded = model.node("Pad", x, model.fed(pads[::3]), 0.0, [1])
    shape = (x.shape[0] * call.shape[1], *x.shape[2:])
    terms: list[str] = []
    for tap in range(depth):
        end = model.fed([tap * gap + (call.shape[1] - 1) * stride + 1])
        planes = model.node("Slice", padded, [tap * gap], end, [1], [stride])
        images = Operand(model.reshaped(planes, shape), shape)
        plane = model.node("Squeeze", model.node("Slice", filter, [tap], [tap + 1]), [0])
        bias = () if terms else call.bias
        inputs = [_first(model, images), _channels_first_filter(model, plane, 2), *bias]
        terms.append(model.node("Conv", *inputs, group=x.shape[-1] // taken, **planar))
    total = functools.reduce(functools.partial(model.node, "Add"), terms)
    return model.reshaped(_last(model, total, images), call.shape)


def depthwise_convolution(model: Model, call: Call, x: Operand, filter: Operand) -> str:
    *cells, channels, copies = filter.shape
    grouped = model.node("Reshape", filter, [*cells, 1, channels * copies])
    return convolution(model, call, x, Operand(grouped, (*cells, 1, channels * copies)))


def transposed_convolution(
    model: Model, call: Call, sizes: Operand, filter: Operand, x: Operand
) -> str:
    *cells, given, _ = filter.shape
    need(given == call.shape[-1])
    geometry = _geometry(call.attrs, call.shape, x.shape, cells)
    before, after = geometry["pads"][: len(cells)], geometry["pads"][len(cells) :]
    spans = _spans(x.shape, cells, geometry["strides"], geometry["dilations"])
    padded = map(sum, zip(before, call.shape[1:-1], after, strict=True))
    unreached = [length - span for length, span in zip(padded, spans, strict=True)]
    weights = _channels_first_filter(model, filter, len(cells))
    inputs = [_first(model, x), weights, *call.bias]
    y = model.node("ConvTranspose", *inputs, output_padding=unreached, **geometry)
    return _last(model, y, x)


def max_pool(model: Model, call: Call, x: Operand) -> str:
    first = _first(model, x)
    model.watched.append(model.node("GlobalAveragePool", first))  # Its MaxPool drops NaN.
    return _last(model, _pool(model, "MaxPool", call, first, x.shape), x)


def average_pool(model: Model, call: Call, x: Operand) -> str:
    return _last(model, _pool(model, "AveragePool", call, _first(model, x), x.shape), x)


def space_to_batch(model: Model, call: Call, x: Operand, block: Operand, margins: Operand) -> str:
    count, rest = len(block.numbers), [0] * (len(x.shape) - len(block.numbers) - 1)
    pads = [0, *margins.numbers[::2], *rest, 0, *margins.numbers[1::2], *rest]
    pairs = [n for pair in zip(call.shape[1:], block.numbers, strict=False) for n in pair]
    y = model.reshaped(model.node("Pad", x, model.fed(pads)), [x.shape[0], *pairs, -1])
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2)]
    return model.reshaped(model.transposed(y, order), call.shape)


def batch_to_space(model: Model, call: Call, x: Operand, block: Operand, crops: Operand) -> str:
    count = len(block.numbers)
    y = model.reshaped(x, [*block.numbers, call.shape[0], *x.shape[1 : count + 1], -1])
    order = [count, *(n for i in range(count) for n in (count + 1 + i, i)), 2 * count + 1]
    lengths = list(map(math.prod, zip(x.shape[1:], block.numbers, strict=False)))
    y = model.reshaped(model.transposed(y, order), [call.shape[0], *lengths, *x.shape[count + 1 :]])
    starts = crops.numbers[::2]
    ends = list(map(sum, zip(starts, call.shape[1:], strict=False)))
    return model.node("Slice", y, model.fed(starts), model.fed(ends), list(range(1, count + 1)))


def _pool(model: Model, op: str, call: Call, x: str, shape: Sizes) -> str:
    batch, *cells, channels = call.attrs["ksize"]
    need(batch == channels == 1)
    geometry = _geometry(call.attrs, shape, call.shape, cells)
    need(all(pad < size for pad, size in zip(geometry["pads"], cells * 2, strict=True)))
    return model.node(op, x, kernel_shape=cells, **_for_any_size(geometry, call, cells))


def _for_any_size(geometry: dict[str, Any], call: Call, cells: Sequence[int]) -> dict[str, Any]:
    """Leaves "SAME" padding to ONNX Runtime where strides make it depend on the input's size."""
    strides, is_dense = geometry["strides"], max(geometry["dilations"]) == 1
    overlaps = all(size >= stride for size, stride in zip(cells, strides, strict=True))
    if call.attrs["padding"] == "SAME" and max(strides) > 1 and is_dense and overlaps:
        return {"strides": strides, "auto_pad": "SAME_UPPER"}
    return geometry


def _geometry(
    attrs: Mapping[str, Any], shape: Sizes, places: Sizes, cells: Sequence[int]
) -> dict[str, Any]:
    """Returns the ONNX attrs of a window that moves over `shape` and stops at `places`."""
    need(attrs["strides"][0] == attrs["strides"][-1] == 1)
    strides, dilations = attrs["strides"][1:-1], attrs.get("dilations", (1,) * len(shape))[1:-1]
    if attrs["padding"] == "EXPLICIT":
        pads = [*attrs["explicit_paddings"][2:-2:2], *attrs["explicit_paddings"][3:-2:2]]
    else:
        spans = _spans(places, cells, strides, dilations)
        missing = [max(span - length, 0) for span, length in zip(spans, shape[1:-1], strict=True)]
        pads = [n // 2 for n in missing] + [n - n // 2 for n in missing]
    return {"strides": strides, "dilations": dilations, "pads": pads}


def _spans(places: Sizes, cells: Sequence[int], strides: Sizes, dilations: Sizes) -> list[int]:
    """Returns, for each axis, how far it is from the first cell of the first window to the last."""
    rows = zip(places[1:-1], cells, strides, dilations, strict=True)
    return [(count - 1) * stride + (size - 1) * gap + 1 for count, size, stride, gap in rows]


def _first(model: Model, x: Operand) -> str:
    return model.transposed(x, [0, x.axes[-1], *x.axes[1:-1]])


def _last(model: Model, y: str, like: Operand) -> str:
    return model.transposed(y, [0, *like.axes[2:], 1])


def _channels_first_filter(model: Model, filter: Operand | str, rank: int) -> str:
    model.watched.append(model.node("ReduceSum", filter))  # It skips the margins' 0 * inf.
    return model.transposed(filter, [rank + 1, rank, *range(rank)])
