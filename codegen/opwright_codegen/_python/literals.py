"""Writes text and values as Python source, so that whatever they hold stays data."""

import math
from collections.abc import Iterable

from opwright_codegen._definitions.model import Function, Shape, Tensor, Value
from opwright_codegen._diagnostics import printable


def text_or_bytes(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value


def tuple_of(items: Iterable[str]) -> str:
    match list(items):
        case [only]:
            return f"({only},)"
        case several:
            return f"({', '.join(several)})"


def plain(value: Value | complex) -> object:
    """A value in the terms of an op's spec, made only of what `ast.literal_eval` reads."""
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
        case Tensor(dtype, shape, values):
            return dtype, list(shape), [plain(item) for item in values]
        case Function(name):
            return name
    return value


def triple_quoted(text: str) -> str:
    """A string literal that keeps the lines of `text`, and is raw if that saves escapes."""
    lines = text.split("\n")
    can_be_raw = '"""' not in text and not text.endswith(("\\", '"'))
    if can_be_raw and all(map(str.isprintable, lines)):
        return f'r"""{text}"""' if "\\" in text else f'"""{text}"""'
    body = "\n".join(printable(line.replace("\\", r"\\")) for line in lines)
    if body.endswith('"'):
        body = body[:-1].replace('"""', r"\"\"\"") + r"\""
    return '"""' + body.replace('"""', r"\"\"\"") + '"""'


def indented_block(lines: Iterable[str]) -> str:
    """A string literal with one line of source for each line of text."""
    return triple_quoted("\n" + "".join(f"    {line}\n" for line in lines) + "    ")
