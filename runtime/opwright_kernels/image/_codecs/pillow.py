"""Opens images with Pillow, which is optional, and keeps them to a size."""

import contextlib
import importlib
import io
import struct
from collections.abc import Iterator
from typing import Any

import opwright as ow
from opwright import new_lock

MAX_PIXELS = 2**27
_BUFFER_LOCK = new_lock()


def module(name: str) -> Any:
    try:
        return importlib.import_module(f"PIL.{name}")
    except ImportError:
        raise ow.UnimplementedError('the op needs Pillow; install "opwright[images]"') from None


def require_small(width: int, height: int, frames: int = 1) -> None:
    if width * height * frames > MAX_PIXELS:
        raise ow.ResourceExhaustedError(
            f"the image has {width * height * frames} pixels, and the limit is {MAX_PIXELS}"
        )


@contextlib.contextmanager
def buffer_of(size: int) -> Iterator[None]:
    """Enlarges Pillow's buffer for a while. A progressive JPEG must fit in it, even a noisy one."""
    settings = module("ImageFile")
    with _BUFFER_LOCK:
        usual, settings.MAXBLOCK = settings.MAXBLOCK, max(settings.MAXBLOCK, size)
        try:
            yield
        finally:
            settings.MAXBLOCK = usual


@contextlib.contextmanager
def opened(data: bytes, kind: str) -> Iterator[Any]:
    """Opens an image and reads its header.

    `Image.open` would try other formats and its own limit.
    """
    image_type = getattr(module(f"{kind}ImagePlugin"), f"{kind}ImageFile")
    try:
        yield image_type(io.BytesIO(data))
    except module("Image").DecompressionBombError as error:
        raise ow.ResourceExhaustedError(str(error)) from None
    except (OSError, SyntaxError, EOFError, IndexError, struct.error) as error:
        raise ValueError(f"contents is not a valid {kind.upper()} file: {error}") from None
