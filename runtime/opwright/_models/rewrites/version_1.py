"""Reads some ops of TensorFlow 1 as a few of today's."""

from __future__ import annotations

from opwright._models.rewrites.parts import FALSE, FLOAT, INT32, Parts, Rewrites


def _indices_below(parts: Parts, size: str) -> str:
    return parts.add("Range", [parts.integers(0, size), size, parts.integers(1, size)])


def _stack(parts: Parts) -> None:
    parts.add("StackV2", [parts.integers(-1)], "elem_type stack_name")


def _pack(parts: Parts, handle: str, flow: str) -> None:
    indices = _indices_below(parts, parts.add("TensorArraySizeV3", [handle, flow]))
    parts.add("TensorArrayGatherV3", [handle, indices, flow], "dtype element_shape")


def _unpack(parts: Parts, handle: str, value: str, flow: str) -> None:
    shape = parts.add("Shape", [value], "T")
    size = parts.add("Gather", [shape, parts.integers(0, shape)], Tparams=INT32, Tindices=INT32)
    parts.add("TensorArrayScatterV3", [handle, _indices_below(parts, size), value, flow], "T")


def _batch_norm(parts: Parts, x: str, mean: str, variance: str, offset: str, scale: str) -> None:
    if not parts.attr("scale_after_normalization").b:
        scale = parts.add("OnesLike", [offset], "T")
    attrs = {"epsilon": parts.attr("variance_epsilon"), "is_training": FALSE}
    result = parts.add("FusedBatchNorm", [x, scale, offset, mean, variance], "T", **attrs)
    parts.add("Identity", [result], "T")


def _padded_convolution(parts: Parts, x: str, paddings: str, filters: str) -> None:
    padded = parts.add("MirrorPad", [x, paddings], "T mode")
    parts.add("Conv2D", [padded, filters], "T strides padding")


def _resized_convolution(parts: Parts, x: str, size: str, paddings: str, filters: str) -> None:
    corners = parts.attr("resize_align_corners")
    x = parts.add("ResizeBilinear", [x, size], "T", align_corners=corners)
    x = parts.add("Cast", [x], SrcT=FLOAT, DstT=parts.attr("T"))
    _padded_convolution(parts, x, paddings, filters)


REWRITES: Rewrites = {
    "BatchNormWithGlobalNormalization": (_batch_norm, 5),
    "FusedPadConv2D": (_padded_convolution, 3),
    "FusedResizeAndPadConv2D": (_resized_convolution, 4),
    "Stack": (_stack, 0),
    "TensorArrayPack": (_pack, 2),
    "TensorArrayUnpack": (_unpack, 3),
}
