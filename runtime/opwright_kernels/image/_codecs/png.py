"""Decodes and encodes PNG files."""

import struct
import zlib
from typing import Any

import numpy as np

from opwright import Array
from opwright_kernels.image._codecs import pillow

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_DEPTH_AT = 24  # In the header, which comes first.
_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # By the number of channels.
_LUMA_WEIGHTS = np.array([9797, 19234, 3737], np.uint32)  # They add up to 2**15.
_SRGB_GAMMA = 0.45455
_PAETH = 4


def decode(data: bytes, channels: int, is_wide: bool) -> Array:
    """Returns the pixels as uint16 if `is_wide`, else as uint8."""
    with pillow.opened(data, "Png") as image:
        pillow.require_small(*image.size)
        depth, key = data[_DEPTH_AT], image.info.get("transparency")
        pixels: Array = _wide_samples(image, data) if depth == 16 else _samples(image)
    channels = channels or pixels.shape[2]
    color, alpha = np.split(pixels, [1 if pixels.shape[2] < 3 else 3], 2)
    if channels % 2 == 0 and not alpha.size:
        alpha = _alpha(color, depth, key)
    if channels == 1 and color.shape[2] == 3:
        color = _gray(color, _SRGB_GAMMA if "srgb" in image.info else image.info.get("gamma", 1))
    color = np.broadcast_to(color, (*color.shape[:2], 1 if channels < 3 else 3))
    pixels = np.dstack([color, alpha][: 2 - channels % 2])
    if is_wide == (depth == 16):
        return pixels
    return np.asarray(pixels * np.uint16(257)) if is_wide else (pixels >> 8).astype(np.uint8)


def _samples(image: Any) -> Array:
    if image.mode == "P":
        image = image.convert("RGBA" if "transparency" in image.info else "RGB")
    return np.atleast_3d(image.convert("L") if image.mode == "1" else image)


def _wide_samples(image: Any, data: bytes) -> Array:
    """Reads 16-bit samples.

    Pillow keeps only the high bytes, so it is asked for the low ones too.
    """
    stored = image.tile[0][3]
    if stored == "LA;16B":
        return _unpacked(data, "RGBA").view(">u2").astype(np.uint16)
    image.load()
    pixels: Array = np.atleast_3d(image).astype(np.uint16)
    if pixels.shape[2] == 1:
        return pixels
    return np.asarray(pixels << 8 | _unpacked(data, stored.replace("16B", "16L")))


def _unpacked(data: bytes, raw_mode: str) -> Array:
    with pillow.opened(data, "Png") as image:
        image.tile = [image.tile[0]._replace(args=raw_mode)]
        image.load()
        return np.asarray(image)


def _alpha(color: Array, depth: int, key: Any) -> Array:
    if key is None:  # Below 8 bits TensorFlow does not scale this up, so it is far from opaque.
        return np.full((*color.shape[:2], 1), 2**depth - 1, color.dtype)
    full = np.iinfo(color.dtype).max
    # Pillow scales gray samples up to 8 bits, but of the keys only that of one bit.
    key = key * (full // (2**depth - 1)) if depth in (2, 4) else key
    return np.where((color == key).all(2, keepdims=True), 0, full).astype(color.dtype)


def _gray(color: Array, gamma: float) -> Array:
    """Converts colours to gray as libpng does, in linear light if the file states a gamma."""
    full = np.iinfo(color.dtype).max
    if gamma <= 0 or abs(gamma - 1) <= 0.05:
        gray = color @ _LUMA_WEIGHTS + (2**14 if full > 255 else 0) >> 15
    else:
        levels = np.arange(full + 1) / full
        linear, encoded = ((levels**g * full + 0.5).astype(np.uint16) for g in (1 / gamma, gamma))
        gray = encoded[linear[color] @ _LUMA_WEIGHTS + 2**14 >> 15]
        gray = np.where((color == color[..., :1]).all(2), color[..., 0], gray)
    return np.atleast_3d(gray.astype(color.dtype))


def encode(pixels: Array, compression: int) -> bytes:
    """Writes a PNG file without Pillow, which cannot write 16 bits in several channels."""
    height, width, channels = pixels.shape
    big_endian = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">"))
    rows = np.insert(_residuals(big_endian.view(np.uint8)).reshape(height, -1), 0, _PAETH, 1)
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, _COLOR_TYPES[channels])
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), compression), b"IEND"
    return SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _residuals(samples: Array) -> Array:
    """Subtracts from each byte the neighbour that is nearest to left + above - corner."""
    edged = np.pad(samples.astype(np.int16), [(1, 0), (1, 0), (0, 0)])
    left, above, corner = edged[1:, :-1], edged[:-1, 1:], edged[:-1, :-1]
    to_left, to_above, to_corner = (abs(left + above - corner - x) for x in (left, above, corner))
    other = np.where(to_above <= to_corner, above, corner)
    nearest = np.where(to_left <= np.minimum(to_above, to_corner), left, other)
    return samples - nearest.astype(np.uint8)
