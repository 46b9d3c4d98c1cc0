"""Parses each distinct argument and attr of a library's ops only once.

protobuf's text parser is the slowest step of a run, and most ops repeat what others say, such as a
long list of dtypes. This only cuts the text; protobuf still reads every piece.
"""

import functools
import re

from google.protobuf import text_format

from opwright import _proto
from opwright_codegen._definitions.places import OPAQUE
from opwright_codegen._definitions.text import braces

_MAX_DEPTH = 5
_SCALAR = rf"""\w++\s*+:\s*+(?:[\w.+-]++|(?=["'])(?:{OPAQUE}))"""
_START = re.compile(r"(?:\s++|#.*+)*+op\s*+\{")
_SHARED = rf"(?:input_arg|output_arg|attr)\s*+{braces(_MAX_DEPTH)}"
_OWN = rf"{_SCALAR}|deprecation\s*+{braces(0)}"
_FIELD = re.compile(rf"\s*+(?:({_SHARED})|({_OWN})|\S(?s:.*))")


def parse_by_parts(text: str) -> bytes | None:
    """Returns an entry `op { ... }` as a binary OpList, or None if it must be parsed as a whole.

    That is so for rarer syntax, and for a mistake, whose place is found in the whole text.
    """
    if not ((start := _START.match(text)) and text.endswith("}")):
        return None
    fields = _FIELD.findall(text, start.end(), len(text[:-1].rstrip()))
    if ("", "") in fields:
        return None
    try:
        # Together, so that protobuf notices a field that is given twice.
        own = _parsed("\n".join(field for _, field in fields if field))
        binary = b"".join([own, *(_parsed(part) for part, _ in fields if part)])
    except (text_format.ParseError, ValueError):
        return None
    return _proto.OpList(op=[_proto.OpDef.FromString(binary)]).SerializeToString()


@functools.lru_cache(maxsize=8192)
def _parsed(text: str) -> bytes:
    return text_format.Parse(text, _proto.OpDef()).SerializeToString()
