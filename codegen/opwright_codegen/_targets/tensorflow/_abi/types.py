"""The annotations of the wrappers, as `typing.get_type_hints` sees them: without dtypes.

Type checkers read `types.pyi` in place of this module.
"""

# pyright: reportMissingImports=false, reportMissingModuleSource=false

from collections.abc import Sequence
from typing import Any, Optional, Protocol, Union, runtime_checkable

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto


class _Erased:
    """Stands for a generic type, and gives the same plain type for all arguments."""

    def __init__(self, plain: object) -> None:
        self._plain = plain

    def __getitem__(self, arguments: object) -> object:
        return self._plain


@runtime_checkable
class _Array(Protocol):
    def __array__(self) -> Any: ...


@runtime_checkable
class _Named(Protocol):
    @property
    def name(self) -> Any: ...


BoolLike = Union[bool, np.bool_]
IntLike = Union[int, np.integer]
FloatLike = Union[float, np.floating, IntLike]
ComplexLike = Union[complex, np.complexfloating, FloatLike]
StringLike = Union[str, bytes]
BoolName = IntName = FloatName = ComplexName = StringName = HandleName = DTypeName = str

_Input = Union[tf.Tensor, _Array, ComplexLike, StringLike, list, tuple, range, tf.TensorShape]

Input = _Erased(_Input)
Tensor = _Erased(tf.Tensor)
StringTensor = tf.Tensor
Operation = tf.Operation
DTypeLike = _Erased(Union[tf.DType, np.dtype, type])
ShapeLike = Union[tf.TensorShape, Sequence[Optional[IntLike]], None]
TensorLike = Union[_Input, TensorProto]
FunctionLike = Union[str, _Named]
