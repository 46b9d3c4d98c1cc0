"""Lets the direct form of an op write NumPy calls for one step into a compiled loop's source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, LiteralString, NamedTuple

from opwright._executor.loops.turn import Sizes
from opwright._executor.plans.steps import Step
from opwright._ops.kernel_call import Kernel
from opwright._types.arrays import Array


class Name(NamedTuple):
    """Stands for a variable or an object in the generated source."""

    prefix: LiteralString
    number: int

    def __format__(self, spec: str) -> str:
        return f"{self.prefix}{self.number:d}"


class Scope:
    """Gives each object that the source uses a numbered name.

    The source is made of literal templates and such names alone, so no text of a model reaches it.
    """

    def __init__(self) -> None:
        self.objects: dict[str, Any] = {}

    def name_of(self, item: object) -> Name:
        if isinstance(item, Name):
            return item
        name = Name("k", len(self.objects))
        self.objects[f"{name}"] = item
        return name

    def line(self, template: LiteralString, *listed: object, **items: object) -> str:
        """Fills in a template. `{listed}` stands for the positional items, each with a comma."""
        names = {key: self.name_of(item) for key, item in items.items()}
        return template.format(listed=commas(map(self.name_of, listed)), **names)


def commas(names: Iterable[Name]) -> str:
    return " ".join(f"{name}," for name in names)


@dataclass
class Site:
    """Describes one step, with the shapes that it was seen to have, and collects its lines.

    A value of rank 0 may be a NumPy scalar, and any value may be writable.
    """

    step: Step
    kernel: Kernel  # It makes all checks, and takes read-only arrays.
    inputs: list[Name]
    outputs: list[Name]
    shapes: list[Sizes]
    output_shapes: list[Sizes]
    fixed: list[Array | None]  # The inputs' values, where they follow from shapes and constants.
    steady: list[bool]  # Whether each input is the same in every turn.
    spare: Name | None  # An input like the one output, which that may be written over.
    scope: Scope
    lines: list[str] = field(default_factory=list)
    preparations: list[str] = field(default_factory=list)
    may_vary: bool = False  # A form sets it if its outputs' shapes do not follow from the above.

    def write(self, template: LiteralString, *listed: object, **items: object) -> None:
        """Adds a line, in which `{y}` is the first output unless it is given."""
        self.lines.append(self.scope.line(template, *listed, **{"y": self.outputs[0], **items}))

    def prepared(self, prepare: Callable[..., object], indices: Sequence[int]) -> Name:
        """Calls `prepare` on some steady inputs once, before the loop, and names its result."""
        name = Name("p", self.scope.name_of(prepare).number)
        inputs = [self.inputs[index] for index in indices]
        line = self.scope.line("{p} = {f}({listed})", *inputs, p=name, f=prepare)
        self.preparations.append(line)
        return name


Form = Callable[[Site], None]
"""Writes lines that give a step's outputs without the checks that depend on shapes alone.

If it writes none, the kernel is called.
"""
