"""Ops on regular expressions, which RE2 matches in linear time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.strings import _plain_patterns as plain_patterns
from opwright_kernels.strings._arrays import as_bytes, each
from opwright_kernels.strings._regexes import compiled
from opwright_kernels.support.checks import require_rank, scalar

_OPS = "RegexFullMatch", "StaticRegexFullMatch", "RegexReplace", "StaticRegexReplace"
ow.not_differentiable(*_OPS)

_ESCAPE = re.compile(rb"\\([0-9\\])")
# The start of a rewrite, up to a backslash that escapes neither a digit nor a backslash.
_SOUND_REWRITE = re.compile(rb"(?:[^\\]|\\[0-9\\])*+")


@ow.shape_function(*_OPS)
def regex_shape(x: Output, *scalars: Output) -> Shape:
    for given, name in zip(scalars, ("pattern", "rewrite"), strict=False):
        require_rank(given, name, 0)
    return x.shape


def _full_match(x: Array, pattern: bytes) -> Array:
    regex = compiled(pattern)
    if not (plain := plain_patterns.translated(pattern)):
        return each(regex.fullmatch, x, bool)
    return each(lambda text: (plain.regex if plain.suits(text) else regex).fullmatch(text), x, bool)


def _character_width(text: bytes, start: int) -> int:
    """Returns how many bytes the character at a position takes, or 1 if it is malformed."""
    for width in 1, 2, 3, 4:
        try:
            text[start : start + width].decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            continue
        return width
    return 1


def _matches(regex: Any, text: bytes) -> Iterator[Any]:
    """Yields the matches.

    Unlike `finditer`, it gives no empty one after a match or within a character.
    """
    position, last_end = 0, -1
    while position <= len(text) and (match := regex.search(text, position)):
        if (end := match.end()) == last_end:
            position += _character_width(text, position)
        else:
            yield match
            position = last_end = end


def _replace(x: Array, pattern: bytes, rewrite: bytes, replace_global: bool) -> Array:
    regex = compiled(pattern)
    sound = _SOUND_REWRITE.findall(rewrite)[0]
    # RE2 reports no bad rewrite. It replaces nothing, or everything with the part that is sound.
    groups = [int(escaped) for escaped in _ESCAPE.findall(rewrite) if escaped.isdigit()]
    if max(groups, default=0) > regex.groups or (sound != rewrite and not replace_global):
        return x
    # Literal pieces and group numbers.
    template = [int(p) if i % 2 and p.isdigit() else p for i, p in enumerate(_ESCAPE.split(sound))]

    def replaced(text: bytes) -> bytes:
        pieces, position = [], 0
        for match in _matches(regex, text):
            pieces.append(text[position : match.start()])
            pieces += [match[p] or b"" if isinstance(p, int) else p for p in template]
            position = match.end()
            if not replace_global:
                break
        return b"".join([*pieces, text[position:]])

    if not (plain := plain_patterns.translated(pattern)):
        return each(replaced, x)
    # A plain pattern has no groups, and no empty matches.
    text_of = (rb"\g<0>" if isinstance(p, int) else p.replace(b"\\", rb"\\") for p in template)
    sub, new, count = plain.regex.sub, b"".join(text_of), int(not replace_global)
    return each(lambda text: sub(new, text, count) if plain.suits(text) else replaced(text), x)


@ow.kernel("RegexFullMatch")
def full_match(x: Array, pattern: Array) -> Array:
    return _full_match(x, scalar(pattern, "pattern"))


@ow.kernel("StaticRegexFullMatch")
def static_full_match(x: Array, *, pattern: str) -> Array:
    return _full_match(x, as_bytes(pattern))


@ow.kernel("RegexReplace")
def replace(x: Array, pattern: Array, rewrite: Array, *, replace_global: bool) -> Array:
    return _replace(x, scalar(pattern, "pattern"), scalar(rewrite, "rewrite"), replace_global)


@ow.kernel("StaticRegexReplace")
def static_replace(x: Array, *, pattern: str, rewrite: str, replace_global: bool) -> Array:
    return _replace(x, as_bytes(pattern), as_bytes(rewrite), replace_global)
