"""Reads the parameters of a `def`, for the reference and for `breaking`."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

from opwright_codegen._definitions.handwritten import Definition
from opwright_codegen._python.literals import string


@dataclass(frozen=True)
class Parameter:
    """Describes one parameter. `annotation` and `default` are source, or empty if it has none.

    Attributes:
        stars: "*" or "**" if it collects the remaining arguments.
        position: Its index, if a call can give it by position.
    """

    node: ast.arg
    annotation: str
    default: str
    stars: str = ""
    position: int | None = None
    has_keyword: bool = False

    @property
    def name(self) -> str:
        return self.stars + self.node.arg

    def __str__(self) -> str:
        annotated = f"{self.name}: {self.annotation}" if self.annotation else self.name
        equals = " = " if self.annotation else "="
        return annotated + equals + self.default if self.default else annotated


def parameters(definition: Definition) -> Iterator[Parameter]:
    args = definition.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + list(args.defaults)
    for index, (arg, default) in enumerate(zip(positional, defaults, strict=True)):
        has_keyword = index >= len(args.posonlyargs)
        yield Parameter(arg, source(arg.annotation), source(default), "", index, has_keyword)
    if args.vararg:
        yield Parameter(args.vararg, source(args.vararg.annotation), "", "*")
    for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        yield Parameter(arg, source(arg.annotation), source(default), has_keyword=True)
    if args.kwarg:
        yield Parameter(args.kwarg, source(args.kwarg.annotation), "", "**")


def parameter_texts(definition: Definition) -> list[str]:
    """Returns the parameters as they are written, with the separators `/` and `*`."""
    args, texts = definition.args, list(map(str, parameters(definition)))
    if args.kwonlyargs and not args.vararg:
        texts.insert(len(args.posonlyargs) + len(args.args), "*")
    if args.posonlyargs:
        texts.insert(len(args.posonlyargs), "/")
    return texts


def source(node: ast.expr | None) -> str:
    """Writes an expression on one line, with strings spelt as in a wrapper."""
    return ast.unparse(_RespellStrings().visit(copy.deepcopy(node))) if node else ""


class _RespellStrings(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Name(string(node.value)) if isinstance(node.value, str | bytes) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node
