"""Decodes strings into code points."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from opwright import Input
from opwright_functions._arguments import shaped
from opwright_functions._op_calls import or_op
from opwright_ops import raw_ops

Errors: TypeAlias = Literal["strict", "replace", "ignore"]


@or_op("UnicodeDecode")
def unicode_decode(
    input: Input[np.object_],
    input_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """Decodes strings into their code points.

    Args:
        input: The strings.
        input_encoding: The name of their encoding, such as "UTF-8".
        errors: Whether invalid bytes are an error, are replaced, or are left out.
        replacement_char: The code point that replaces them.
        replace_control_characters: Whether the code points below 32 count as invalid.
        name: A name for the node, in a graph.

    Returns:
        For a scalar, the vector of its code points. Otherwise a ragged tensor with a row for each
        string, as the named tuple of `row_splits` and `char_values`.
    """
    x = shaped(input)
    decoded = raw_ops.UnicodeDecode(
        x,
        input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )
    return decoded.char_values if x.ndim == 0 else decoded


@or_op("UnicodeDecodeWithOffsets")
def unicode_decode_with_offsets(
    input: Input[np.object_],
    input_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """Does as `strings.unicode_decode`, and adds at which byte each code point starts."""
    x = shaped(input)
    decoded = raw_ops.UnicodeDecodeWithOffsets(
        x,
        input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )
    return (decoded.char_values, decoded.char_to_byte_starts) if x.ndim == 0 else decoded


ENDPOINTS = {
    unicode_decode: ["strings.unicode_decode"],
    unicode_decode_with_offsets: ["strings.unicode_decode_with_offsets"],
}
