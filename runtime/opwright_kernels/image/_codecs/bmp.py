"""Decodes BMP files to their stored bytes, as TensorFlow does.

Pillow would apply palettes and drop alpha.
"""

import struct

import numpy as np

from opwright import Array
from opwright_kernels.support.checks import require

# Where the pixels start, then width, height, bits per pixel and compression.
_HEADER = struct.Struct("<10xI4xii2xHI")
_UNCOMPRESSED = 0, 3


def decode(data: bytes, channels: int) -> Array:
    require(channels != 1, "channels must be 0, 3 or 4 for a BMP, not 1")
    require(len(data) >= _HEADER.size, "contents is a BMP file that ends within its header")
    start, width, height, bits, compression = _HEADER.unpack_from(data)
    require(
        bits in (8, 24, 32) and compression in _UNCOMPRESSED and width > 0 and height,
        "contents must be an uncompressed BMP file with pixels of 8, 24 or 32 bits",
    )
    stored = bits // 8
    stride = (width * stored + 3) // 4 * 4
    require(start + abs(height) * stride <= len(data), "contents is a BMP file that is cut short")
    rows = np.frombuffer(data, np.uint8, abs(height) * stride, start).reshape(-1, stride)
    pixels = rows[:: -1 if height > 0 else 1, : width * stored].reshape(-1, width, stored)
    if stored == 1 and not channels:
        return pixels.copy()
    result = np.full((*pixels.shape[:2], channels or stored), 255, np.uint8)
    result[..., :3] = pixels[..., 2::-1]
    if stored == 4:
        result[..., 3:] = pixels[..., 3:]
    return result
