"""An entry of the reference, and the pieces that those of ops and of functions share."""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright_codegen._markdown import safe_blocks
from opwright_codegen._python.syntax import INDENT

WIDTH = 88


@dataclass(frozen=True)
class Entry:
    """Describes an op or a handwritten function, in Markdown.

    `op` is its name. `support` is empty for a function, and if there is no package to ask.
    """

    op: str
    anchor: str
    endpoints: str
    names: str
    signature: str
    summary: str
    brief: str
    description: str
    deprecation: str
    parameters: list[str]
    outputs: list[str]
    support: dict[str, str]


def signature(name: str, parameters: Sequence[str], returns: str) -> str:
    """Puts the parameters on the first line, or on the next, or each on its own."""
    head, together, tail = f"{name}(", ", ".join(parameters), f") -> {returns}" if returns else ")"
    if len(head + together + tail) <= WIDTH or not parameters:
        return head + together + tail
    lines = [together] if len(INDENT + together) <= WIDTH else [f"{each}," for each in parameters]
    return "\n".join([head, *(INDENT + line for line in lines), tail])


def list_item(text: str) -> str:
    lines = safe_blocks(text).split("\n")
    return "- " + "\n".join(line and f"  {line}" for line in lines).lstrip()
