"""Decodes and encodes JPEG files."""

import io
import struct
from typing import Any

import numpy as np

from opwright import Array
from opwright_kernels.image._codecs import pillow
from opwright_kernels.support.checks import require

END = b"\xff\xd9"
_DENSITY = slice(13, 18)  # In the JFIF header, which comes first: unit, x and y.


def decode(
    data: bytes, channels: int, ratio: int = 1, is_fast: bool = True, is_smooth: bool = True
) -> Array:
    require(channels in (0, 1, 3), f"channels must be 0, 1 or 3 for a JPEG, not {channels}")
    with pillow.opened(data, "Jpeg") as image:
        pillow.require_small(*image.size)
        require(channels != 1 or image.mode != "CMYK", "channels must not be 1 for a CMYK JPEG")
        # Pillow has the fast transform only with blocky chroma, so that is smoothed here.
        steps = _chroma_steps(image, ratio) if is_fast and is_smooth and channels != 1 else None
        mode = "L" if channels == 1 else "YCbCr" if steps else None
        image.draft(mode, (image.width / ratio, image.height / ratio))
        image.decoderconfig = ratio, is_fast
        image.load()
        pixels = np.atleast_3d(image)
    if steps:
        return _to_rgb(pixels[..., 0], *(_smoothed(pixels[..., i], *steps) for i in (1, 2)))
    if image.mode == "CMYK":
        # Adobe stores what is left of white, not the ink; Pillow assumes so of every file.
        light = (255 - pixels if "adobe" in image.info else pixels).astype(np.uint16)
        return (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)
    return pixels.repeat(3, 2) if channels > pixels.shape[2] else pixels


def _chroma_steps(image: Any, ratio: int) -> tuple[int, int] | None:
    """Returns how many rows and columns share a chroma sample, if libjpeg interpolates them."""
    if image.mode != "RGB" or image.info.get("adobe_transform") == 0 or ratio == 8:
        return None
    (columns, rows), blue, red = (layer[1:3] for layer in image.layer)
    if blue != red or columns % blue[0] or rows % blue[1]:
        return None
    rows, columns, scale = rows // blue[1], columns // blue[0], ratio
    while scale > 1 and rows % 2 == columns % 2 == 0:  # Chroma is scaled down less instead.
        rows, columns, scale = rows // 2, columns // 2, scale // 2
    is_too_narrow = columns == 2 and image.width <= 4 * ratio
    return (rows, columns) if max(rows, columns) == 2 and not is_too_narrow else None


def _doubled(x: Array, biases: tuple[int, int]) -> Array:
    """Doubles the rows. Each is the sum of three times the nearest, the next nearest and a bias."""
    edged, near = np.concatenate([x[:1], x, x[-1:]]), 3 * x
    pairs = np.stack([near + edged[:-2] + biases[0], near + edged[2:] + biases[1]], 1)
    return pairs.reshape(-1, x.shape[1])


def _smoothed(blocky: Array, rows: int, columns: int) -> Array:
    samples = blocky[::rows, ::columns].astype(np.int16)
    if columns == 1:
        smooth = _doubled(samples, (1, 2)) >> 2
    elif rows == 1:
        smooth = _doubled(samples.T, (1, 2)).T >> 2
    else:
        smooth = _doubled(_doubled(samples, (0, 0)).T, (8, 7)).T >> 4
    return smooth[: blocky.shape[0], : blocky.shape[1]]


def _to_rgb(luma: Array, blue: Array, red: Array) -> Array:
    """Converts YCbCr to RGB as JFIF does, with factors in 16 fractional bits."""
    blue, red = (np.subtract(x, 128, dtype=np.int32, order="C") for x in (blue, red))
    offsets = 91881 * red, -22554 * blue - 46802 * red, 116130 * blue
    return np.dstack([(luma + (x + 2**15 >> 16)).clip(0, 255).astype(np.uint8) for x in offsets])


def shape(data: bytes) -> tuple[int, int, int]:
    with pillow.opened(data, "Jpeg") as image:
        return image.height, image.width, image.layers


def encode(pixels: Array, density: tuple[int, int, int], **options: Any) -> bytes:
    file = io.BytesIO()
    image = pillow.module("Image").fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    with pillow.buffer_of(4 * pixels.size + 2**17):
        image.save(file, "JPEG", **options)
    file.getbuffer()[_DENSITY] = struct.pack(">BHH", *density)  # Pillow knows only inches.
    return file.getvalue()
