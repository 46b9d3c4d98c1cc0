"""Writes the annotations and default values of one wrapper."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from opwright_codegen._definitions.model import (
    Arg,
    Attr,
    Function,
    Op,
    Shape,
    TensorConstant,
    Value,
)
from opwright_codegen._python.literals import string, text_or_bytes
from opwright_codegen._python.scope import Scope
from opwright_codegen._python.syntax import tuple_of

_ALIASES = {"shape": "ShapeLike", "tensor": "TensorLike", "func": "FunctionLike"}


class Overload(NamedTuple):
    """Says what a call returns if it leaves some attrs out."""

    left_out: list[Attr]
    returns: str


class Annotator:
    """Annotates for opwright's tensors, whose types carry their dtypes."""

    def __init__(self, op: Op, scope: Scope) -> None:
        self._op = op
        self._attrs = {attr.name: attr for attr in op.attrs}
        self._scope = scope

    def element(self, arg: Arg) -> str:
        """Returns the scalar type of an argument's tensors."""
        if arg.dtype:
            return self._scope.scalar(arg.dtype)
        if arg.type_attr:
            return self._scope.type_variable(self._attrs[arg.type_attr])
        return self._scope.name("Any")

    def variables(self, args: Iterable[Arg]) -> list[str]:
        """Returns the type variables in the annotations of some arguments."""
        return list(dict.fromkeys(self.element(arg) for arg in args if arg.type_attr))

    def input(self, arg: Arg) -> str:
        one = self._scope.generic("Input", self.element(arg))
        return self._scope.generic("Sequence", one) if arg.is_list else one

    def output(self, arg: Arg) -> str:
        return self._scope.generic("OutputList" if arg.is_list else "Output", self.element(arg))

    def attr(self, attr: Attr) -> str:
        one = self._item(attr)
        annotation = self._scope.generic("Sequence", one) if attr.is_list else one
        return f"{annotation} | None" if self.default(attr) == "None" else annotation

    def overload(self, returns: str) -> Overload | None:
        """Returns a more exact result than `returns` for some calls, if the types need one."""
        return None

    def default(self, attr: Attr) -> str | None:
        return None if attr.api_default is None else self.literal(attr.api_default)

    def _item(self, attr: Attr) -> str:
        scope = self._scope
        if attr.kind == "type" and attr.is_list:
            # A list may mix dtypes, which one variable cannot stand for.
            return f"{scope.generic('DTypeLike', scope.name('Any'))} | {scope.builtin('str')}"
        if attr.kind == "type":
            # The default is a name, which says nothing of the variable. So type checkers take
            # the variable's own default, where a dtype would be an error for mypy.
            dtype = scope.generic("DTypeLike", scope.type_variable(attr))
            default = self.default(attr)
            return f"{dtype} | {scope.generic('Literal', default)}" if default else dtype
        if attr.kind == "string" and attr.allowed:
            return scope.generic("Literal", *dict.fromkeys(map(self.literal, attr.allowed)))
        if attr.kind == "string":
            return f"{scope.builtin('str')} | {scope.builtin('bytes')}"
        if attr.kind in _ALIASES:
            return scope.name(_ALIASES[attr.kind])
        return scope.builtin(attr.kind)

    def literal(self, value: Value | complex) -> str:
        """Writes a default. A tensor or a function is None here, and its value is in the spec."""
        match value:
            case TensorConstant() | Function() | Shape(None) | (TensorConstant() | Function(), *_):
                return "None"
            case Shape(tuple(dims)):
                return tuple_of([repr(size) for size in dims])
            case tuple():
                return tuple_of([self.literal(item) for item in value])
            case bytes():
                return string(text_or_bytes(value))
            case str():
                return string(value)
            case float() if not math.isfinite(value):
                return f"{'-' if value < 0 else ''}{self._scope.name('math')}.{abs(value)}"
            case complex():
                return f"{self._scope.builtin('complex')}({string(str(value))})"
        return repr(value).replace("e+", "e")
