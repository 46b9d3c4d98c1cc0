"""Writes text and values as Python source, so that whatever they hold stays data."""

import math
import re
from collections.abc import Iterable

from opwright_codegen._definitions.model import Function, Shape, TensorConstant, Value

# Control characters, line separators, marks that turn text around, and halves of surrogate pairs.
_UNSAFE = re.compile(r"[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_CLOSING_QUOTES = re.compile(r'"{3,}|"+\Z')


def text_or_bytes(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value


def visible(text: str) -> str:
    """Escapes the characters that would hide or reorder text. Line feeds stay."""
    return _UNSAFE.sub(lambda char: ascii(char[0])[1:-1], text)


def string(text: str | bytes) -> str:
    """Writes a literal on one line. Unlike `repr`, it does not depend on the Unicode version."""
    if isinstance(text, str) and text.isascii() and text.isidentifier():  # Most are names.
        return f'"{text}"'
    if isinstance(text, bytes):
        prefix, escaped = "b", text.decode("latin-1").encode("unicode_escape").decode()
    else:
        prefix, escaped = "", visible(text.replace("\\", r"\\")).replace("\n", r"\n")
    quote = "'" if escaped.count('"') > escaped.count("'") else '"'
    return prefix + quote + escaped.replace(quote, f"\\{quote}") + quote


def plain(value: Value | complex) -> object:
    """Converts a value for an op's spec, which holds only what `ast.literal_eval` reads."""
    match value:
        case tuple():
            return [plain(item) for item in value]
        case bytes():
            return text_or_bytes(value)
        case float() if not math.isfinite(value):
            return str(value)
        case complex():
            return str(value)
        case Shape(dims):
            return None if dims is None else list(dims)
        case TensorConstant(dtype, shape, values):
            return dtype, list(shape), [plain(item) for item in values]
        case Function(name, ()):
            return name
        case Function(name, attrs):
            return name, [(key, kind, plain(item)) for key, kind, item in attrs]
    return value


def triple_quoted(text: str) -> str:
    """Writes a string literal that keeps the lines of `text`, and is raw if that saves escapes.

    A quote at the start gets a space before it, as black gives it in a docstring.
    """
    if not (_UNSAFE.search(text) or '"""' in text or text.endswith(("\\", '"'))):
        prefix, body = "r" if "\\" in text else "", text
    else:
        prefix, body = "", visible(text.replace("\\", r"\\"))
        body = _CLOSING_QUOTES.sub(lambda quotes: r"\"" * len(quotes[0]), body)
    padding = " " if body.startswith('"') else ""
    return f'{prefix}"""{padding}{body}"""'


def indented_block(lines: Iterable[str], margin: str = "    ") -> str:
    """Writes a string literal with one line of source for each line of text."""
    return triple_quoted("\n" + "".join(f"{margin}{line}\n" for line in lines) + margin)
