"""All that the wrappers need to run on TensorFlow, so that this package needs no opwright."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    raise ImportError(f"{__name__.rpartition('.')[0]} needs Python 3.9 or later")

from typing_extensions import NamedTuple  # That of `typing` is generic only from Python 3.11 on.

from .calls import Op
from .libraries import load_libraries
from .names import find_wrapper, import_on_first_use, publish
from .types import (
    BoolLike,
    BoolName,
    ComplexLike,
    ComplexName,
    DTypeLike,
    DTypeName,
    FloatLike,
    FloatName,
    FunctionLike,
    HandleName,
    Input,
    IntLike,
    IntName,
    Operation,
    ShapeLike,
    StringLike,
    StringName,
    StringTensor,
    Tensor,
    TensorLike,
)

__all__ = [
    "BoolLike",
    "BoolName",
    "ComplexLike",
    "ComplexName",
    "DTypeLike",
    "DTypeName",
    "FloatLike",
    "FloatName",
    "FunctionLike",
    "HandleName",
    "Input",
    "IntLike",
    "IntName",
    "NamedTuple",
    "Op",
    "Operation",
    "ShapeLike",
    "StringLike",
    "StringName",
    "StringTensor",
    "Tensor",
    "TensorLike",
    "find_wrapper",
    "import_on_first_use",
    "load_libraries",
    "publish",
]
