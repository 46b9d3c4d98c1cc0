"""A sample call of an op, and the same call in the other dtypes that its definition allows."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright._base.errors import ArgumentTypeError
from opwright._ops.bound import BoundOp
from opwright._tensors.context import changed
from opwright._tensors.device import NUMPY, Device, DeviceOp, NumPyDevice
from opwright._types.arrays import Array
from opwright._types.dtypes import BY_NAME, DType

# What a wrapper may run to turn its arguments into tensors.
_CONVERSIONS = ("Pack", "ReadVariableOp")


class Sample(NamedTuple):
    """Holds a call of an op on arrays.

    `is_promised` is false if it tries a dtype for an attr that lists none and so allows any.
    """

    bound: BoundOp
    inputs: Sequence[Array]
    is_promised: bool = True

    @property
    def types(self) -> dict[str, tuple[DType[Any], ...]]:
        """The dtypes in each type attr."""
        attrs = (attr for attr in self.bound.spec.attrs.values() if attr.kind == "type")
        values = ((attr, self.bound.attrs[attr.name]) for attr in attrs)
        return {attr.name: value if attr.is_list else (value,) for attr, value in values}

    @property
    def label(self) -> str:
        """The dtypes as text, such as "T=float32, Tidx=int32"."""
        return ", ".join(f"{name}={'/'.join(map(str, each))}" for name, each in self.types.items())


class _Reached(BaseException):
    """Ends a call before its op runs. Dispatch would restate an Exception as the op's error."""


class _Interceptor(NumPyDevice):
    sample: Sample | None = None

    @property
    def _home(self) -> Device:
        return NUMPY

    def execute(self, op: DeviceOp, inputs: Sequence[Array]) -> Sequence[Array]:
        self.sample = Sample(op._bound, inputs)
        if op.type not in _CONVERSIONS:
            raise _Reached
        return op.run_on_numpy(inputs)


def intercept(call: Callable[[], object]) -> Sample:
    """Returns the op that a call of a wrapper asks for, without running it, as it may fail."""
    interceptor = _Interceptor()
    with contextlib.suppress(_Reached), changed(device=interceptor):
        call()
    if interceptor.sample is None:
        raise ArgumentTypeError(
            'the call ran no op eagerly; give a wrapper from a package with target = "python", '
            "outside any graph"
        )
    return interceptor.sample


def in_every_dtype(sample: Sample) -> Iterator[Sample]:
    """Yields the sample, and then its casts to each other dtype, one type attr at a time."""
    yield sample
    bound = sample.bound
    for name, own in sample.types.items():
        attr = bound.spec.attrs[name]
        for dtype in attr.allowed or BY_NAME.values():
            if all(each is dtype for each in own) or dtype.kind == "opaque":
                continue
            value = (dtype,) * len(own) if attr.is_list else dtype
            other = BoundOp(bound.spec, {**bound.attrs, name: value})
            pairs = list(zip(bound.input_dtypes, other.input_dtypes, strict=True))
            if all(old is new or old.kind not in ("string", "opaque") for old, new in pairs):
                inputs = [_cast(x, *pair) for x, pair in zip(sample.inputs, pairs, strict=True)]
                yield Sample(other, inputs, attr.allowed is not None)


def _cast(array: Array, old: DType[Any], new: DType[Any]) -> Array:
    if old is new:
        return array
    wide = array.astype(np.complex128 if old.kind == "complex" else np.float64)
    with np.errstate(all="ignore"):
        if new.kind == "string":
            texts = [str(each).encode() for each in array.flat]
            result = np.array(texts, object).reshape(array.shape)
        elif new.kind == "complex":
            result = wide.astype(new.numpy)
            if old.kind != "complex":  # Real numbers would hide a missing conjugate.
                result.imag = np.flip(wide) / 2
        elif new.kind in ("int", "quantized"):  # Through int64, so that negative numbers wrap.
            result = (array if old.kind == "int" else wide.real).astype(np.int64).astype(new.numpy)
        else:
            result = wide.real.astype(new.numpy)
    result.setflags(write=False)
    return result
