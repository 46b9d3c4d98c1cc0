"""Random image files."""

import io
import struct
import zlib

import numpy as np
from PIL import Image


def pixels(draw, channels, size=None):
    """Slopes with some noise, as a photo has."""
    height, width = size or (draw.integer(1, 20), draw.integer(1, 20))
    y, x = np.mgrid[:height, :width, :1][:2]
    slopes = y * draw.rng.randint(-9, 10, channels) + x * draw.rng.randint(-9, 10, channels)
    return (128 + slopes + draw.rng.randint(-30, 31, slopes.shape)).astype(np.uint8)


def picture(draw, mode, size=None):
    x = pixels(draw, len(mode), size)
    return Image.frombytes(mode, x.shape[1::-1], x.tobytes())


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def jpeg(draw, size=None, may_subsample=True):
    mode = draw.choice("RGB", "RGB", "RGB", "RGB", "L", "CMYK")
    options = {"quality": draw.choice(30, 75, 95), "progressive": draw.flag()}
    subsampling = draw.integer(0, 2) if mode == "RGB" and may_subsample else 0
    return saved(picture(draw, mode, size), "JPEG", subsampling=subsampling, **options)


def png_of(*chunks):
    framed = (
        struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in (*chunks, b"IEND")
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def png(draw):
    """Made by hand, as Pillow writes only some of the depths."""
    color_type, channels = draw.choice((0, 1), (2, 3), (3, 1), (4, 2), (6, 4))
    depth = draw.choice(*{0: (1, 2, 4, 8, 16), 3: (1, 2, 4, 8)}.get(color_type, (8, 16)))
    height, width = draw.integer(1, 5), draw.integer(1, 5)
    samples = draw.rng.randint(2**depth, size=(height, width, channels)).astype(">u2")
    bits = np.unpackbits(samples[..., None].view(np.uint8), -1)[..., -depth:]
    rows = np.insert(np.packbits(bits.reshape(height, -1), -1), 0, 0, 1)
    chunks = [b"IHDR" + struct.pack(">IIBB3x", width, height, depth, color_type)]
    if depth < 16 and draw.flag():
        chunks.append(
            draw.choice(b"sRGB\0", b"gAMA" + struct.pack(">I", draw.choice(45455, 10**5)))
        )
    if color_type == 3:
        chunks.append(b"PLTE" + draw.rng.bytes(3 * 2**depth))
    if color_type < 4 and draw.flag():
        chunks.append(b"tRNS" + (draw.rng.bytes(2) if color_type == 3 else samples[0, 0].tobytes()))
    return png_of(*chunks, b"IDAT" + zlib.compress(rows.tobytes()))


def gif(draw):
    size = draw.integer(2, 6), draw.integer(2, 6)
    indices = draw.rng.randint(4, size=size).astype(np.uint8)
    frames = []
    for _ in range(draw.choice(1, 1, 2, 3)):
        frames.append(Image.frombytes("P", size[::-1], indices.tobytes()))
        frames[-1].putpalette(range(40, 220, 15))
        corner = indices[draw.integer(0, 1) :, draw.integer(0, 1) :]
        corner[...] = (corner + draw.rng.randint(1, 4, corner.shape)) % 4
    options = {"transparency": draw.integer(0, 3)} if draw.flag() else {}
    options |= {"disposal": draw.integer(0, 3), "optimize": False}
    return saved(frames[0], "GIF", save_all=True, append_images=frames[1:], **options)


def bmp(draw):
    data = bytearray(saved(picture(draw, draw.choice("L", "RGB", "RGBA")), "BMP"))
    if draw.flag():  # A negative height puts the top row first.
        struct.pack_into("<i", data, 22, -struct.unpack_from("<i", data, 22)[0])
    return bytes(data)


def webp(draw):
    mode = draw.choice("RGB", "RGBA")
    first, *others = (picture(draw, mode, (4, 6)) for _ in range(draw.choice(1, 1, 3)))
    return saved(first, "WEBP", lossless=True, exact=True, save_all=True, append_images=others)
