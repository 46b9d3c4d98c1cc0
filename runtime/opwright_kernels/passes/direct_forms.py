"""The NumPy calls that a compiled loop makes in the place of the standard kernels.

Each form gives what its op's kernel gives, for inputs of shapes that the kernel has accepted.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, LiteralString

import numpy as np

from opwright import Array, DType
from opwright._doors.loops import Form, Name, Site, read_only
from opwright._doors.ops import kernels
from opwright._doors.plans import Step
from opwright.shapes import compatible
from opwright_kernels.array._strided import key_of
from opwright_kernels.math._panels import by_panels, suits_panels
from opwright_kernels.passes.in_place import InPlace
from opwright_kernels.passes.sequences import ELEMENT_MATMUL
from opwright_kernels.state._tensor_list import TensorList

_FLOATS = {"float32", "float64"}
_NUMBERS = {*_FLOATS, "int32", "int64", "bool"}
_SMALL = 2**14  # Elements. With more, a kernel's own checks cost next to nothing.

# On NumPy's scalars, an operator takes a tenth of the time of a ufunc.
_OPERATORS: dict[np.ufunc, LiteralString] = {
    np.add: "{y} = {a} + {b}",
    np.subtract: "{y} = {a} - {b}",
    np.multiply: "{y} = {a} * {b}",
    np.less: "{y} = {a} < {b}",
    np.less_equal: "{y} = {a} <= {b}",
    np.greater: "{y} = {a} > {b}",
    np.greater_equal: "{y} = {a} >= {b}",
    np.logical_and: "{y} = {a} & {b}",
    np.logical_or: "{y} = {a} | {b}",
}


def form_of(step: Step) -> Form | None:
    """Returns the direct form of a step, if it has one."""
    if step.type == ELEMENT_MATMUL and step.kernel is None:
        return _element_product
    if not step.is_plain:
        return None
    if step.type in _OF_LISTS:
        return _OF_LISTS[step.type] if step.bound.attrs["element_dtype"].name in _NUMBERS else None
    # Other passes tune a step to something that the op's definition does not say.
    is_as_defined = isinstance(step.tuned, InPlace | None) or step.type == "StridedSlice"
    dtypes = {dtype.name for dtype in step.bound.input_dtypes + step.bound.output_dtypes}
    if not is_as_defined or not dtypes <= _NUMBERS:
        return None
    if isinstance(ufunc := kernels.find(step.type), np.ufunc):
        return functools.partial(_ufunc, ufunc)
    return _OF_ANY_NUMBERS.get(step.type) or (
        _OF_FLOATS.get(step.type) if dtypes <= _FLOATS else None
    )


def _size(site: Site) -> int:
    return math.prod(site.output_shapes[0])


def _operand(site: Site, index: int) -> Name:
    """Names an elementwise op's input. A steady one is broadcast once, as that takes long."""
    shape = site.output_shapes[0]
    if not site.steady[index] or site.shapes[index] in (shape, ()) or _size(site) > _SMALL:
        return site.inputs[index]
    return site.prepared(lambda x: np.full(shape, x), [index])


def _scalar(site: Site, index: int) -> Name:
    return site.prepared(lambda x: x[()], [index]) if site.steady[index] else site.inputs[index]


def _ufunc(ufunc: np.ufunc, site: Site) -> None:
    inputs, (output,) = site.step.bound.input_dtypes, site.step.bound.output_dtypes
    if ufunc.resolve_dtypes((*(dtype.numpy for dtype in inputs), None))[-1] != output.numpy:
        return
    if ufunc in _OPERATORS and site.output_shapes == [()]:
        site.write(_OPERATORS[ufunc], a=_scalar(site, 0), b=_scalar(site, 1))
    elif _size(site) <= _SMALL or site.step.tuned is None:
        operands = [_operand(site, index) for index in range(len(inputs))]
        if site.spare and ufunc not in (np.maximum, np.minimum):  # These take it by keyword only.
            operands.append(site.spare)
        site.write("{y} = {f}({listed})", *operands, f=ufunc)


def _bias_add(site: Site) -> None:
    if site.step.bound.attrs["data_format"] == "NHWC":
        _ufunc(np.add, site)


def _sigmoid(site: Site) -> None:
    if site.shapes[0]:
        one = np.ones((), site.step.bound.output_dtypes[0].numpy)
        _ufunc(np.negative, site)
        site.write("{f}({y}, {y})", f=np.exp)
        site.write("{f}({y}, {one}, {y})", f=np.add, one=one)
        site.write("{f}({y}, {y})", f=np.reciprocal)


def _clipping(high: float, site: Site) -> None:
    dtype = site.step.bound.output_dtypes[0].numpy
    limits = np.zeros((), dtype), np.array(high, dtype)
    site.write("{y} = {x}.clip({listed})", *limits, site.spare, x=site.inputs[0])


def _matmul(site: Site) -> None:
    (a, b), attrs = site.inputs, site.step.bound.attrs
    is_plain = not attrs["transpose_a"] and not attrs["transpose_b"]
    if is_plain and suits_panels(site.shapes[0][0], *site.shapes[1]):
        if site.steady[1]:
            multiply = site.prepared(lambda weights: by_panels(weights, packs=True), [1])
            site.write("{y} = {f}({a})", f=multiply, a=a)
    # `dot` takes 0 * NaN for 0 if a matrix has one element, and first clears a large result.
    elif min(map(math.prod, site.shapes)) > 1 and _size(site) <= _SMALL:
        templates: list[list[LiteralString]] = [
            ["{y} = {a}.dot({b})", "{y} = {a}.dot({b}.T)"],
            ["{y} = {a}.T.dot({b})", "{y} = {a}.T.dot({b}.T)"],
        ]
        site.write(templates[attrs["transpose_a"]][attrs["transpose_b"]], a=a, b=b)


def _element_product(site: Site) -> None:
    site.write("{y} = {f}({listed})", *site.inputs, f=site.step.tuned)


def _where(site: Site) -> None:
    """Writes a selection. Where a mask is all true, as it mostly is, there is nothing to select."""
    condition, x, other = site.inputs
    fits = site.step.type == "SelectV2" or site.shapes[0] in (site.shapes[1], ())
    if fits and _size(site) <= _SMALL:
        if site.shapes[1] == site.output_shapes[0]:
            full = np.ones(site.shapes[0], bool).tobytes()
            template: LiteralString = "{y} = {x} if {c}.tobytes() == {full} else {f}({c}, {x}, {z})"
            site.write(template, f=np.where, c=condition, x=x, z=other, full=full)
        else:
            site.write("{y} = {f}({listed})", *site.inputs, f=np.where)


def _has_fixed_settings(site: Site) -> bool:
    return all(value is not None for value in site.fixed[1:])


def _reshape(site: Site) -> None:
    if _has_fixed_settings(site):
        site.write("{y} = {x}.reshape({shape})", x=site.inputs[0], shape=site.output_shapes[0])


def _tile(site: Site) -> None:
    if _has_fixed_settings(site) and site.shapes[0] == site.output_shapes[0]:
        site.write("{y} = {x}", x=site.inputs[0])


def _transpose(site: Site) -> None:
    if (order := site.fixed[1]) is not None and order.ndim == 1:
        site.write("{y} = {x}.transpose({order})", x=site.inputs[0], order=order.tolist())


def _strided_slice(site: Site) -> None:
    _, begin, end, strides = site.fixed
    is_small = math.prod(site.shapes[0]) <= _SMALL  # The kernel may copy a part of a larger one.
    if is_small and begin is not None and end is not None and strides is not None:
        key = key_of(begin, end, strides, site.step.bound.attrs)
        site.write("{y} = {x}[{key}]", x=site.inputs[0], key=key)


def _parts(site: Site, x: Name, axis: Array | None) -> None:
    if axis is None:
        return
    along, start = axis.item() % len(site.output_shapes[0]), 0
    for y, shape in zip(site.outputs, site.output_shapes, strict=True):
        key = (*[slice(None)] * along, slice(start, start + shape[along]))
        site.write("{y} = {x}[{key}]", y=y, x=x, key=key)
        start += shape[along]


def _split_sizes(site: Site) -> None:
    if _has_fixed_settings(site):
        _parts(site, site.inputs[0], site.fixed[2])


def _concat(site: Site) -> None:
    *shapes, _ = site.shapes
    if (axis := site.fixed[-1]) is not None and all(0 not in s and s for s in shapes):
        site.write(
            "{y} = {f}(({listed}), {axis})", *site.inputs[:-1], f=np.concatenate, axis=axis.item()
        )


def _usual_list(handle: Array, dtype: DType[Any], index: int) -> TensorList | None:
    """Returns the list in a handle, or None if it has another dtype or lacks the index."""
    items = handle.item()
    fits = type(items) is TensorList and items.dtype is dtype and 0 <= index < items.length
    return items if fits else None


def _or_kernel(site: Site) -> Callable[..., Any]:
    return lambda *inputs: site.kernel(*map(read_only, inputs))[0]


def _get_item(site: Site) -> None:
    dtype, kernel = site.step.bound.attrs["element_dtype"], _or_kernel(site)

    def get_item(handle: Array, index: Array, element_shape: Array) -> Any:
        items = _usual_list(handle, dtype, at := int(index))
        element = items.get(at) if items else None
        return kernel(handle, index, element_shape) if element is None else element

    if site.shapes[:2] == [(), ()]:
        site.write("{y} = {f}({listed})", *site.inputs, f=get_item)
        site.may_vary = True


def _set_item(site: Site) -> None:
    dtype, kernel = site.step.bound.attrs["element_dtype"], _or_kernel(site)
    takes = functools.lru_cache(4)(functools.partial(compatible, site.shapes[2]))

    def set_item(handle: Array, index: Array, item: Array) -> Any:
        items = _usual_list(handle, dtype, at := int(index))
        if not (items and takes(items.element_shape)):
            return kernel(handle, index, item)
        box = np.empty((), object)
        box[()] = items.with_element(at, read_only(item))
        return box

    if site.shapes[:2] == [(), ()]:
        site.write("{y} = {f}({listed})", *site.inputs, f=set_item)


_OF_LISTS: dict[str, Form] = {"TensorListGetItem": _get_item, "TensorListSetItem": _set_item}
_OF_FLOATS: dict[str, Form] = {
    "BiasAdd": _bias_add,
    "MatMul": _matmul,
    "RealDiv": functools.partial(_ufunc, np.divide),
    "Relu": functools.partial(_clipping, np.inf),
    "Relu6": functools.partial(_clipping, 6),
    "Sigmoid": _sigmoid,
}
_OF_ANY_NUMBERS: dict[str, Form] = {
    "ConcatV2": _concat,
    "ExpandDims": _reshape,
    "Reshape": _reshape,
    "Select": _where,
    "SelectV2": _where,
    "Split": lambda site: _parts(site, site.inputs[1], site.fixed[0]),
    "SplitV": _split_sizes,
    "Squeeze": _reshape,
    "StridedSlice": _strided_slice,
    "Tile": _tile,
    "Transpose": _transpose,
}
