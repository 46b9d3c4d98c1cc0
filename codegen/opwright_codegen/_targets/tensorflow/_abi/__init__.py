"""All that the wrappers need to run on TensorFlow, so that this package needs no opwright."""

from .calls import Op
from .libraries import load_libraries
from .names import find_wrapper, import_on_first_use, publish
from .types import DTypeLike, FunctionLike, Input, Operation, ShapeLike, Tensor, TensorLike

__all__ = [
    "DTypeLike",
    "FunctionLike",
    "Input",
    "Op",
    "Operation",
    "ShapeLike",
    "Tensor",
    "TensorLike",
    "find_wrapper",
    "import_on_first_use",
    "load_libraries",
    "publish",
]
