"""Writes small pieces of Python's syntax. Each is one line, which is broken later if need be."""

from collections.abc import Iterable, Sequence

INDENT = "    "


def call(function: str, arguments: Iterable[str]) -> str:
    return f"{function}({', '.join(arguments)})"


def call_on_lines(function: str, arguments: Iterable[str]) -> str:
    """Writes a call with a line for each argument, for when one is a string of several lines.

    Releases of black disagree about such a call, unless it ends with a comma.
    """
    return "\n".join([f"{function}(", *(f"{INDENT}{each}," for each in arguments), ")"])


def tuple_of(items: Sequence[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def list_of(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def import_statement(module: str, names: Iterable[str]) -> str:
    return f"from {module} import {', '.join(names)}"


def renaming(member: str, name: str) -> str:
    """Writes the part of an import statement that binds `member` to `name`."""
    return name if name == member else f"{member} as {name}"
