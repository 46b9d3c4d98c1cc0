"""Breaks long calls and signatures as black would.

black has the last word. But it goes over text a second time if it changed any, so a right guess
halves the time of a run.
"""

from collections.abc import Sequence
from dataclasses import dataclass

INDENT = "    "


@dataclass(frozen=True)
class Brackets:
    """`head` ends with an opening bracket, and `tail` begins with the closing one."""

    head: str
    items: "Sequence[str | Brackets]"
    tail: str = ")"

    @classmethod
    def tuple_of(cls, items: Sequence[str]) -> "Brackets":
        return cls("(", items, ",)" if len(items) == 1 else ")")

    @property
    def _is_collection(self) -> bool:
        return self.head == "(" or self.head.endswith(("[", " ("))

    def __str__(self) -> str:
        return f"{self.head}{', '.join(map(str, self.items))}{self.tail}"

    def lay_out(self, width: int, margin: str = "", comma: str = "") -> str:
        """The text from `head` on, for a line that is indented by `margin`."""
        if len(margin) + len(line := f"{self}{comma}") <= width or self.tail == ",)":
            return line
        inner = margin + INDENT
        body = ", ".join(map(str, self.items))
        # Unlike arguments, the items of a collection never share a line of their own.
        if len(inner) + len(body) > width or self._is_collection:
            is_lone_argument = len(self.items) == 1 and not self._is_collection
            end = "" if is_lone_argument else ","
            body = f"\n{inner}".join(
                item + end if isinstance(item, str) else item.lay_out(width, inner, end)
                for item in self.items
            )
        return f"{self.head}\n{inner}{body}\n{margin}{self.tail}{comma}"


def import_statement(module: str, names: Sequence[str], width: int, margin: str = "") -> str:
    line = f"from {module} import {', '.join(names)}"
    if len(margin) + len(line) <= width:
        return line
    return Brackets(f"from {module} import (", names).lay_out(width, margin)
