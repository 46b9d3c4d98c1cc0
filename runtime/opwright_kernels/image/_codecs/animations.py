"""Decodes GIF and WebP files as stacks of frames."""

from typing import Any

import numpy as np

from opwright import Array
from opwright_kernels.image._codecs import pillow
from opwright_kernels.support.checks import require


def _blank_frames(image: Any, channels: int, only_first: bool) -> Array:
    count = 1 if only_first else image.n_frames
    pillow.require_small(image.width, image.height, count)
    return np.zeros((count, image.height, image.width, channels), np.uint8)


def decode_gif(data: bytes, channels: int, only_first: bool) -> Array:
    require(channels in (0, 3), f"channels must be 0 or 3 for a GIF, not {channels}")
    with pillow.opened(data, "Gif") as image:
        frames, size = _blank_frames(image, 3, only_first), image.size
        for index, frame in enumerate(frames):
            image.seek(index)
            require(image.size == size, f"frame {index} of the GIF lies outside its canvas")
            left, top, right, bottom = image.dispose_extent
            drawn = np.asarray(image.convert("RGBA"))[top:bottom, left:right]
            # TensorFlow draws each frame over the one before, whatever the file says to dispose of.
            image.dispose = None
            frame[...] = frames[max(index - 1, 0)]
            np.copyto(frame[top:bottom, left:right], drawn[..., :3], where=drawn[..., 3:] > 0)
    return frames


def decode_webp(data: bytes, channels: int, only_first: bool) -> Array:
    with pillow.opened(data, "WebP") as image:
        mode = "RGBA" if image.is_animated else image.mode
        require(
            channels in (0, len(mode)),
            f"channels must be 0 or {len(mode)} for this WebP, not {channels}",
        )
        frames = _blank_frames(image, len(mode), only_first)
        for index, frame in enumerate(frames):
            image.seek(index)
            frame[...] = image.convert(mode)
    return frames
