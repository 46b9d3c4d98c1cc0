"""Works out whether a function returns one value, several or none, without running it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from opwright import Output, Shape
from opwright_codegen._checks.kernels.annotations import alternatives, class_of
from opwright_codegen._checks.kernels.callback import Callback, Definition

# Functions of NumPy and methods of arrays that give one array. So do most ufuncs.
_ARRAY_MAKERS = """
    all any arange argmax argmin argsort array asarray astype broadcast_to clip concatenate copy
    cumprod cumsum dot einsum empty empty_like expand_dims flatten flip full full_like max mean
    median min moveaxis ones ones_like pad percentile prod quantile ravel repeat reshape roll round
    sort squeeze stack std sum take tile transpose var zeros zeros_like
    """
_NUMPY_NAMES = frozenset(_ARRAY_MAKERS.split())


class Form(NamedTuple):
    """Describes a result. `length` is that of a tuple or a list, if it is known."""

    kind: Literal["none", "one", "tuple", "list"]
    length: int | None = None

    def __str__(self) -> str:
        if self.kind in ("tuple", "list"):
            return f"a {self.kind}" + ("" if self.length is None else f" of {self.length}")
        return "None" if self.kind == "none" else "one value"


def annotated_forms(annotation: Any) -> list[Form | None]:
    """Returns the form of each member of a union, or None where it is not known."""
    if annotation == Shape:
        return [Form("one")]
    return [_annotated_form(each) for each in alternatives(annotation)]


def _annotated_form(annotation: Any) -> Form | None:
    cls, items = class_of(annotation), get_args(annotation)
    if cls is tuple:
        is_open = not items or ... in items or "*" in str(annotation) or "Unpack" in str(annotation)
        return Form("tuple", None if is_open else len(items))
    if cls in (list, Sequence):
        return Form("list")
    if cls is type(None):
        return Form("none")
    return Form("one") if cls and issubclass(cls, np.ndarray | np.generic | Output) else None


def returned_forms(
    callback: Callback, tensors: Collection[str], *, of_shapes: bool
) -> list[tuple[ast.expr, Form | None]]:
    """Pairs each returned expression with its form.

    `tensors` names the parameters that get one tensor.
    """
    if (definition := callback.definition) is None:
        return []
    reader = _Reader(definition, tensors, callback.globals, of_shapes)
    if isinstance(definition, ast.Lambda):
        results = [definition.body]
    else:
        returns = (node for node in _own_nodes(definition) if isinstance(node, ast.Return))
        results = [node.value for node in returns if node.value]
    return [(each, reader.form(each)) for result in results for each in _branches(result)]


def _own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield node
            yield from _own_nodes(node)


def _branches(node: ast.expr) -> list[ast.expr]:
    return _branches(node.body) + _branches(node.orelse) if isinstance(node, ast.IfExp) else [node]


class _Reader:
    def __init__(
        self,
        definition: Definition,
        tensors: Collection[str],
        namespace: dict[str, Any],
        of_shapes: bool,
    ) -> None:
        self._namespace = namespace
        self._attributes = ("T", "real", "imag", "shape") if of_shapes else ("T", "real", "imag")
        values = _assigned_values(definition)
        parameters = {node.arg for node in ast.walk(definition.args) if isinstance(node, ast.arg)}
        self._locals = parameters | values.keys()
        # Start from all names that may be tensors, and drop those that are given something else.
        self._tensors = {*tensors, *(values.keys() - parameters)}
        while others := {n for n in self._tensors if not all(map(self._is_one, values[n]))}:
            self._tensors -= others

    def form(self, node: ast.expr) -> Form | None:
        match node:
            case ast.Tuple(items) | ast.List(items):
                is_open = any(isinstance(item, ast.Starred) for item in items)
                length = None if is_open else len(items)
                return Form("tuple" if isinstance(node, ast.Tuple) else "list", length)
            case ast.ListComp():
                return Form("list")
            case ast.Constant(value):
                return Form("none" if value is None else "one")
        return Form("one") if self._is_one(node) else None

    def _is_one(self, node: ast.expr | None) -> bool:
        match node:
            case ast.Name(name):
                return name in self._tensors
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
                # `[y] * n` repeats a list, even if `n` is a tensor.
                repeats = any(isinstance(each, ast.List | ast.Tuple) for each in (left, right))
                return not repeats and (self._is_one(left) or self._is_one(right))
            case ast.UnaryOp(_, inner) | ast.Subscript(inner):
                return self._is_one(inner)
            case ast.Attribute(inner, name):
                return name in self._attributes and self._is_one(inner)
            case ast.Call(ast.Attribute(ast.Name(module), name)) if self._is_numpy(module):
                return name in _NUMPY_NAMES or getattr(vars(np).get(name), "nout", None) == 1
            case ast.Call(ast.Attribute(inner, name)):
                return name in _NUMPY_NAMES and self._is_one(inner)
        return False

    def _is_numpy(self, name: str) -> bool:
        return name not in self._locals and self._namespace.get(name) is np


def _assigned_values(definition: Definition) -> defaultdict[str, list[ast.expr | None]]:
    """Lists the values assigned to each local name, with None for any other kind of binding."""
    plain: dict[ast.AST, ast.expr | None] = {}
    values = defaultdict(list)
    for node in ast.walk(definition):  # A statement comes before the names in it.
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
                plain[target] = value
            case ast.AugAssign(target):
                plain[target] = target
            case ast.Name(name, ast.Store()):
                values[name].append(plain.get(node))
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                values[name].append(None)
            case ast.Global(names) | ast.Nonlocal(names):
                for name in names:
                    values[name].append(None)
    return values
