"""Random strings for the samples of ops on text."""

import numpy as np

ASCII = [
    b"a",
    b"b",
    b"ab",
    b"Z",
    b"Hello",
    b"7",
    b",",
    b", ",
    b"-",
    b" ",
    b"  ",
    b"\t",
    b"\n",
    b"\0",
]
UNICODE = [
    piece.encode() for piece in ("é", "ß", "İ", "ΑΣ", "日本", "😀", "\xa0", "\ufffd", "\x1c")
]
MALFORMED = [b"\x80", b"\xff", b"\xe6\x97", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80"]


def strings(make, shape):
    return np.fromiter((make() for _ in np.ndindex(shape)), object).reshape(shape)


def text(draw, longest=6, malformed=True):
    pools = [ASCII, ASCII, ASCII, UNICODE, MALFORMED if malformed else UNICODE]
    return b"".join(draw.choice(*draw.choice(*pools)) for _ in range(draw.integer(0, longest)))


def texts(draw, shape=None, **options):
    return strings(lambda: text(draw, **options), draw.shape() if shape is None else shape)


def one(draw, *options):
    """A scalar string, or rarely a vector by mistake."""
    return strings(lambda: draw.choice(*options), (1,) if draw.rarely() else ())


def splits(draw, size):
    inner = sorted(draw.integer(0, size) for _ in range(draw.integer(0, 3)))
    return np.array([0, *inner, size + draw.rarely()], draw.dtype("Tsplits"))
