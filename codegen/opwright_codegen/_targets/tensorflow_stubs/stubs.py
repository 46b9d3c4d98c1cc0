"""Writes types for the wrappers that TensorFlow makes, in tf.raw_ops and in tf.load_op_library."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.docstrings import deprecation_message, function_docstring
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import string
from opwright_codegen._python.names import KEYWORDS, snake_case
from opwright_codegen._targets.tensorflow.annotations import TensorFlowAnnotator
from opwright_codegen._targets.tensorflow.scope import TensorFlowScope
from opwright_codegen._targets.tensorflow_stubs.names import (
    RESERVED,
    tensorflow_interface,
    without_api_defs,
)

_TYPING = ("Any", "Generic", "Literal", "NamedTuple", "NoReturn", "Sequence", "Union")
_MODULES = {"np": "_np", "TypeVar": "_TypeVar"} | {name: f"_typing.{name}" for name in _TYPING}


class StubScope(TensorFlowScope):
    """Spells each name with an underscore first, so that none passes for a part of the module."""

    def __init__(self) -> None:
        super().__init__((), {})

    def name(self, name: str) -> str:
        return _MODULES.get(name, f"_types.{name}")

    def builtin(self, name: str) -> str:
        return f"_builtins.{name}"

    def _claim_variable(self, name: str) -> str:
        return self.namer.claim_numbered(f"_T_{name}")


@dataclass(frozen=True)
class Signature:
    parameters: list[str]
    returns: str


@dataclass(frozen=True)
class Stub:
    """Describes the wrappers of one op.

    Attributes:
        raw_name: The name of the wrapper that takes only keywords.
        function: The name of the other wrapper, which only a custom op library has.
        result: The head of the class of several outputs, which has `fields`.
        overload: A more exact signature, for calls that leave some parameters out.
    """

    raw_name: str
    function: str | None
    parameters: list[str]
    returns: str
    result: str
    fields: list[str]
    overload: Signature | None
    deprecation: str | None
    docstring: str


def raw_ops_stubs(ops: Iterable[Op], scope: StubScope, width: int) -> list[Stub]:
    wrapped = _interfaces(op for op in ops if not op.lacks_raw_op)
    return [_stub(each, None, scope, width) for each in wrapped]


def library_stubs(ops: Iterable[Op], scope: StubScope, width: int) -> list[Stub]:
    """Leaves out an op whose function would have a reserved name, as TensorFlow does."""
    taken = RESERVED | KEYWORDS
    wrapped = _interfaces(without_api_defs(op) for op in ops if snake_case(op.name) not in taken)
    names = [snake_case(each.op.name) for each in wrapped]
    unique = _unique(names)
    return [
        _stub(each, name if name in unique else None, scope, width)
        for each, name in zip(wrapped, names, strict=True)
    ]


def _interfaces(ops: Iterable[Op]) -> list[Interface]:
    found = [each for op in ops if (each := tensorflow_interface(op))]
    unique = _unique([each.raw_name for each in found])
    return [each for each in found if each.raw_name in unique]


def _unique(names: Sequence[str]) -> set[str]:
    """Drops names that two ops want, as the order in which they were linked decides who wins."""
    return {name for name, count in Counter(names).items() if count == 1}


def _stub(interface: Interface, function: str | None, scope: StubScope, width: int) -> Stub:
    op = interface.op
    annotator = TensorFlowAnnotator(op, scope)
    result, fields = "", []
    match op.outputs:
        case []:
            returns = f"{scope.name('Operation')} | None"
        case [only]:
            returns = annotator.output(only)
        case _:
            returns = scope.namer.claim(f"_{interface.raw_name}Result")
            bases = [scope.name("NamedTuple")]
            variables = annotator.variables(op.outputs)
            bases += [scope.generic("Generic", *variables)] if variables else []
            result = f"{returns}({', '.join(bases)})"
            returns += f"[{', '.join(variables)}]" if variables else ""
            fields = [f"{interface.identifiers[y.name]}: {annotator.output(y)}" for y in op.outputs]

    def parameters(left_out: Collection[Attr] = ()) -> list[str]:
        written = [
            f"{interface.identifiers[part.name]}: "
            + ("None = ..." if part in left_out else _annotation(part, annotator))
            for part in interface.parameters
        ]
        return [*written, f"name: {scope.builtin('str')} | None = None"]

    exact = annotator.overload(returns)
    deprecation = deprecation_message(op)
    return Stub(
        interface.raw_name,
        function,
        parameters(),
        returns,
        result,
        fields,
        Signature(parameters(exact.left_out), exact.returns) if exact else None,
        deprecation and string(deprecation),
        function_docstring(interface, deprecation, width),
    )


def _annotation(part: Arg | Attr, annotator: Annotator) -> str:
    if isinstance(part, Arg):
        return annotator.input(part)
    annotation = annotator.attr(part)
    if part.api_default is None:
        return annotation
    return f"{annotation.removesuffix(' | None')} | None = ..."
