"""The op behind each of Python's operators."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opwright._ops.registry import call_op

Binary = Callable[[Any, Any], Any]


def transposed(x: Any) -> Any:
    if x.ndim is not None:
        return call_op("Transpose", x, list(reversed(range(x.ndim))))
    return call_op("Transpose", x, call_op("Range", call_op("Rank", x) - 1, -1, -1))


def _absolute(x: Any) -> Any:
    if x.dtype.kind == "complex":
        return call_op("ComplexAbs", x, Tout="float32" if x.dtype == "complex64" else "float64")
    is_unsigned = x.dtype.kind in ("int", "bool") and not x.dtype.name.startswith("int")
    return call_op("Identity" if is_unsigned else "Abs", x)


def _matrix_product(x: Any, y: Any) -> Any:
    """Returns `x @ y`. As in NumPy, a vector is a row on the left and a column on the right."""
    x, y = _as_tensor(x, like=y), _as_tensor(y, like=x)
    if y.ndim == 1:
        return _matrix_product(x, y[:, None])[..., 0]
    if x.ndim == 1:
        return _matrix_product(x[None], y)[..., 0, :]
    return call_op("MatMul" if x.ndim == y.ndim == 2 else "BatchMatMulV2", x, y)


def _as_tensor(value: Any, like: Any) -> Any:
    """Gives a Python list the other operand's dtype, by adding a zero of that dtype."""
    return value if hasattr(value, "ndim") else call_op("AddV2", value, np.zeros((), like.dtype))


def _methods(name: str, choose: Callable[[Any], Binary]) -> dict[str, Binary]:
    """Returns an operator's method and its reflection. `choose` picks the function by dtype."""
    return {
        f"__{name}__": lambda self, other: choose(self.dtype)(self, other),
        f"__r{name}__": lambda self, other: choose(self.dtype)(other, self),
    }


def _op(name: str, **by_kind: str) -> Callable[[Any], Binary]:
    return lambda dtype: partial(call_op, by_kind.get(dtype.kind, name))


def _true_division(dtype: Any) -> Binary:
    if dtype.kind != "int":
        return partial(call_op, "RealDiv")

    def widened(value: Any) -> Any:
        if hasattr(value, "astype"):
            return value.astype(np.float64)
        return call_op("Cast", value, DstT=np.float64) if hasattr(value, "dtype") else value

    return lambda x, y: call_op("RealDiv", widened(x), widened(y))


def _equality(op_name: str) -> Binary:
    def compare(self: Any, other: Any) -> Any:
        is_value = isinstance(other, complex | float | int | str | bytes | list | tuple)
        if is_value or hasattr(other, "__array__"):
            return call_op(op_name, self, other)
        return NotImplemented

    return compare


METHODS: dict[str, Callable[..., Any]] = {
    "__pos__": lambda self: self,
    "__neg__": lambda self: call_op("Neg", self),
    "__abs__": _absolute,
    "__invert__": lambda self: call_op("LogicalNot" if self.dtype == "bool" else "Invert", self),
    "__eq__": _equality("Equal"),
    "__ne__": _equality("NotEqual"),
    "__lt__": lambda self, other: call_op("Less", self, other),
    "__le__": lambda self, other: call_op("LessEqual", self, other),
    "__gt__": lambda self, other: call_op("Greater", self, other),
    "__ge__": lambda self, other: call_op("GreaterEqual", self, other),
    **_methods("add", _op("AddV2", string="Add")),
    **_methods("sub", _op("Sub")),
    **_methods("mul", _op("Mul")),
    **_methods("truediv", _true_division),
    **_methods("floordiv", _op("FloorDiv")),
    **_methods("mod", _op("FloorMod")),
    **_methods("pow", _op("Pow")),
    **_methods("matmul", lambda dtype: _matrix_product),
    **_methods("and", _op("BitwiseAnd", bool="LogicalAnd")),
    **_methods("or", _op("BitwiseOr", bool="LogicalOr")),
    **_methods("xor", _op("BitwiseXor", bool="NotEqual")),
    **_methods("lshift", _op("LeftShift")),
    **_methods("rshift", _op("RightShift")),
}
