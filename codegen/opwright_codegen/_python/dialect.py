"""Lists the decisions about a wrapper that each target makes for itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.scope import Scope


@dataclass(frozen=True)
class Dialect:
    """Says how a wrapper is annotated, and how it reaches the runtime that runs its op.

    Attributes:
        imports: The names that a wrapper may import, by their module.
        annotator: Writes the annotations and default values.
        spec: Gives the arguments of `Op(...)`.
        arguments: Gives the arguments with which the wrapper calls that `Op`.
        scope: Spells the dtypes and type variables of a module.
    """

    imports: Mapping[str, Sequence[str]]
    annotator: type[Annotator]
    spec: Callable[[Interface, Annotator], list[str]]
    arguments: Callable[[Interface], Sequence[str]]
    scope: type[Scope] = Scope
