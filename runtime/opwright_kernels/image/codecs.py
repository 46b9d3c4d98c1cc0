"""Ops that decode and encode image files."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.image._codecs import animations, bmp, jpeg, png
from opwright_kernels.strings._arrays import as_bytes, strings
from opwright_kernels.support.checks import Shaped, require, require_min_rank, require_rank, scalar
from opwright_kernels.support.shapes import merge, part

ow.not_differentiable("DecodeImage", "DecodeJpeg", "DecodeAndCropJpeg", "DecodePng", "DecodeGif")
ow.not_differentiable("DecodeBmp", "DecodeWebP", "ExtractJpegShape", "EncodePng", "EncodeJpeg")
ow.not_differentiable("EncodeJpegVariableQuality")

_FORMAT = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)|(?P<PNG>\x89PNG)|(?P<GIF>GIF8)|(?P<BMP>BM)|(?P<WebP>RIFF....WEBP)",
    re.DOTALL,
)
# The ops that are named after one of these take them all, since files are often misnamed.
_COMMON = "JPEG", "PNG", "GIF"
_DCT_METHODS = "", "INTEGER_FAST", "INTEGER_ACCURATE"
_MAX_JPEG_SIDE = 65500


def _file(contents: Array, *formats: str) -> tuple[bytes, str]:
    """Returns a file's bytes and its format, which must be one of those given."""
    data = scalar(contents, "contents")
    found = (match := _FORMAT.match(data)) and match.lastgroup
    wanted = " or ".join(formats)
    require(found in formats, f"contents must be a {wanted} file, but is {found or 'no image'}")
    return data, str(found)


def _channels(channels: int) -> int | None:
    require(channels in (0, 1, 3, 4), f"channels must be 0, 1, 3 or 4, not {channels}")
    return channels or None


def _as_dtype(pixels: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "f":
        return pixels * np.float32(1 / np.iinfo(pixels.dtype).max)
    return pixels if pixels.dtype == dtype else pixels.astype(dtype) << 8


def _decoded(
    data: bytes, format: str, channels: int, dtype: np.dtype[Any], only_first: bool = False
) -> Array:
    """Returns one image, or for the formats that can be animated a stack of them."""
    _channels(channels)
    if format == "JPEG":
        pixels = jpeg.decode(data, channels)
    elif format == "PNG":
        pixels = png.decode(data, channels, is_wide=dtype != np.uint8)
    elif format == "BMP":
        pixels = bmp.decode(data, channels)
    elif format == "GIF":
        pixels = animations.decode_gif(data, channels, only_first)
    else:
        require(dtype == np.uint8, f"dtype must be uint8 for a WebP, not {dtype}")
        pixels = animations.decode_webp(data, channels, only_first)
    return _as_dtype(pixels, dtype)


def _still(pixels: Array) -> Array:
    if pixels.ndim == 4 and len(pixels) > 1:
        raise ValueError(f"contents has {len(pixels)} frames; use DecodeGif or DecodeImage")
    return pixels.reshape(pixels.shape[-3:])


@ow.kernel("DecodeImage")
def decode_image(
    contents: Array, *, channels: int, dtype: ow.DType[Any], expand_animations: bool
) -> Array:
    file = _file(contents, *_COMMON, "BMP", "WebP")
    pixels = _decoded(*file, channels, dtype.numpy, only_first=not expand_animations)
    return pixels if expand_animations else _still(pixels)


@ow.kernel("DecodePng")
def decode_png(contents: Array, *, channels: int, dtype: ow.DType[Any]) -> Array:
    return _still(_decoded(*_file(contents, *_COMMON), channels, dtype.numpy))


@ow.kernel("DecodeGif")
def decode_gif(contents: Array) -> Array:
    pixels = _decoded(*_file(contents, *_COMMON), 3, np.dtype(np.uint8))
    return pixels.reshape(-1, *pixels.shape[-3:])


@ow.kernel("DecodeBmp")
def decode_bmp(contents: Array, *, channels: int) -> Array:
    return _decoded(*_file(contents, "BMP"), channels, np.dtype(np.uint8))


@ow.kernel("DecodeWebP")
def decode_webp(contents: Array, *, channels: int) -> Array:
    return _decoded(*_file(contents, "WebP"), channels, np.dtype(np.uint8))


@ow.kernel("DecodeJpeg", "DecodeAndCropJpeg")
def decode_jpeg(
    contents: Array,
    crop_window: Array | None = None,
    *,
    channels: int,
    ratio: int,
    fancy_upscaling: bool,
    try_recover_truncated: bool,
    dct_method: str,
) -> Array:
    require(ratio in (1, 2, 4, 8), f"ratio must be 1, 2, 4 or 8, not {ratio}")
    require(dct_method in _DCT_METHODS, f'dct_method is "{dct_method}", not one of {_DCT_METHODS}')
    data, format = _file(contents, *_COMMON if crop_window is None else ["JPEG"])
    if format != "JPEG":
        return _still(_decoded(data, format, channels, np.dtype(np.uint8)))
    data += jpeg.END * try_recover_truncated
    pixels = jpeg.decode(data, channels, ratio, dct_method != "INTEGER_ACCURATE", fancy_upscaling)
    return pixels if crop_window is None else _cropped(pixels, crop_window)


def _cropped(pixels: Array, window: Array) -> Array:
    require(window.shape == (4,), f"crop_window must have shape (4,), but has {window.shape}")
    top, left, height, width = window.tolist()
    require(
        0 <= top < top + height <= pixels.shape[0] and 0 <= left < left + width <= pixels.shape[1],
        f"crop_window {window.tolist()} is empty or not within an image of {pixels.shape[:2]}",
    )
    return pixels[top : top + height, left : left + width].copy()


@ow.shape_function("DecodeJpeg", "DecodePng", "DecodeBmp")
def still_shape(contents: Output, *, channels: int) -> Shape:
    require_rank(contents, "contents", 0)
    return None, None, _channels(channels)


@ow.shape_function("DecodeGif", "DecodeWebP")
def frames_shape(contents: Output, *, channels: int = 3) -> Shape:
    require_rank(contents, "contents", 0)
    return None, None, None, _channels(channels)


@ow.shape_function("DecodeImage")
def image_shape(contents: Output, *, channels: int, expand_animations: bool) -> Shape:
    shape = still_shape(contents, channels=channels)
    return None if expand_animations else shape


@ow.shape_function("DecodeAndCropJpeg")
def cropped_shape(contents: Output, crop_window: Output, *, channels: int) -> Shape:
    require_rank(contents, "contents", 0)
    merge(crop_window.shape, (4,), what="the shape of crop_window and (4,)")
    window = ow.static_value(crop_window)
    height, width = (None, None) if window is None else window[2:].clip(0).tolist()
    return height, width, _channels(channels)


@ow.kernel("ExtractJpegShape")
def extract_jpeg_shape(contents: Array, *, output_type: ow.DType[Any]) -> Array:
    data, _ = _file(contents, "JPEG")
    return np.array(jpeg.shape(data), output_type.numpy)


@ow.shape_function("ExtractJpegShape")
def extracted_shape(contents: Output) -> Shape:
    require_rank(contents, "contents", 0)
    return (3,)


@ow.kernel("EncodePng")
def encode_png(image: Array, *, compression: int) -> Array:
    encode_png_shape(image)
    require(-1 <= compression <= 9, f"compression must be in [-1, 9], but is {compression}")
    require(image.size, f"image must not be empty, but its shape is {image.shape}")
    require(image.shape[-1] <= 4, f"image must have 1 to 4 channels, but has {image.shape[-1]}")
    images = image.reshape(-1, *image.shape[-3:])
    return strings(png.encode(one, compression) for one in images).reshape(image.shape[:-3])


@ow.shape_function("EncodePng")
def encode_png_shape(image: Shaped) -> Shape:
    require_min_rank(image, "image", 3)
    return part(image.shape, 0, -3)


@ow.kernel("EncodeJpeg")
def encode_jpeg(
    image: Array,
    *,
    format: str,
    quality: int,
    progressive: bool,
    optimize_size: bool,
    chroma_downsampling: bool,
    density_unit: str,
    x_density: int,
    y_density: int,
    xmp_metadata: str,
) -> bytes:
    encode_jpeg_shape(image)
    *sides, channels = image.shape
    allowed = {"": (1, 3), "grayscale": (1,), "rgb": (3,)}[format]
    require(
        channels in allowed, f'image has {channels} channels; format "{format}" takes {allowed}'
    )
    require(
        0 < min(sides) <= max(sides) <= _MAX_JPEG_SIDE,
        f"the sides of image must be in [1, {_MAX_JPEG_SIDE}], but are {sides}",
    )
    require(0 <= quality <= 100, f"quality must be in [0, 100], but is {quality}")
    require(
        0 <= min(x_density, y_density) <= max(x_density, y_density) < 2**16,
        "x_density and y_density must be in [0, 65535]",
    )
    return jpeg.encode(
        image,
        (1 if density_unit == "in" else 2, x_density, y_density),
        quality=quality,
        progressive=progressive,
        optimize=optimize_size,
        subsampling="4:2:0" if chroma_downsampling and channels == 3 else "4:4:4",
        xmp=as_bytes(xmp_metadata),
    )


@ow.shape_function("EncodeJpeg")
def encode_jpeg_shape(image: Shaped) -> Shape:
    require_rank(image, "image", 3)
    return ()


@ow.kernel("EncodeJpegVariableQuality")
def encode_jpeg_variable_quality(image: Array, quality: Array) -> bytes:
    variable_quality_shape(image, quality)
    return encode_jpeg(
        image,
        format="",
        quality=quality.item(),
        progressive=False,
        optimize_size=False,
        chroma_downsampling=True,
        density_unit="in",
        x_density=300,
        y_density=300,
        xmp_metadata="",
    )


@ow.shape_function("EncodeJpegVariableQuality")
def variable_quality_shape(image: Shaped, quality: Shaped) -> Shape:
    require_rank(quality, "quality", 0)
    return encode_jpeg_shape(image)
