"""Python's codecs under the names and conventions of ICU, which TensorFlow decodes with."""

import codecs
import re

import numpy as np

from opwright import Array
from opwright_kernels.ragged._splits import splits_of

MALFORMED = 0xD800
"""Plus a number of bytes, this marks a malformed sequence: no valid text holds a surrogate."""

_HANDLER = "opwright.mark"
# ICU reads these as the supersets that are in common use.
_SUPERSETS = {"shift_jis": "cp932", "big5": "cp950", "tis-620": "cp874"}
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined"}


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return chr(MALFORMED + min(error.end - error.start, 0x7FF)), error.end


codecs.register_error(_HANDLER, _mark)


def codec_of(encoding: str) -> str:
    name = re.sub(r"^utf[-_]?(16|32)([bl]e)$", r"utf-\1-\2", encoding.lower())
    try:
        codec = codecs.lookup(re.sub(r"^windows-(?=\d+$)", "cp", name)).name
        "".encode(codec)  # Raises for a codec that is not one of text, such as zlib.
        if codec not in _NOT_CHARSETS:
            return _SUPERSETS.get(codec, codec)
    except (LookupError, UnicodeError):
        pass
    raise ValueError(f'input_encoding is "{encoding}", which is not a known encoding')


def _byte_order(data: bytes, codec: str) -> tuple[str, int]:
    """Returns the codec for one string, and the length of the mark that chose it."""
    if codec not in ("utf-16", "utf-32"):
        return codec, 0
    for ordered in f"{codec}-be", f"{codec}-le":
        if data.startswith(mark := "\ufeff".encode(ordered)):
            return ordered, len(mark)
    return f"{codec}-be", 0  # Python would take the machine's order.


def decode(data: bytes, codec: str) -> str:
    codec, skipped = _byte_order(data, codec)
    return data[skipped:].decode(codec, _HANDLER)


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4").astype(np.int32)


def is_surrogate(points: Array) -> Array:
    return (points >= 0xD800) & (points < 0xE000)


def starts(points: Array, splits: Array, encoded: list[bytes], codec: str) -> Array:
    """Returns, for each decoded character of consecutive strings, where it starts in its own."""
    plain, _ = _byte_order(b"", codec)
    distinct, inverse = np.unique(points, return_inverse=True)
    widths = np.array([len(chr(c).encode(plain, "ignore")) for c in distinct.tolist()], np.int64)
    widths = np.where(is_surrogate(distinct), distinct - MALFORMED, widths)[inverse]
    totals = splits_of(widths)
    marks = np.array([_byte_order(data, codec)[1] for data in encoded], np.int64)
    if (marks + np.diff(totals[splits]) != list(map(len, encoded))).any():
        raise NotImplementedError(f"cannot find offsets in {codec}; transcode to UTF-8 first")
    lengths = np.diff(splits)
    within = totals[:-1] - np.repeat(totals[splits[:-1]], lengths)
    # A byte order mark counts as part of the first character.
    return np.where(within, within + np.repeat(marks, lengths), 0)
