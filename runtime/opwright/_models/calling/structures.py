"""Reads the nested arguments and results of a model's functions, as TensorFlow stores them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from opwright import _proto
from opwright._base.errors import DataLossError, ResourceExhaustedError
from opwright._models.nodes import MAX_OUTPUTS
from opwright._tensors.tensor import EagerTensor
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape
from opwright._wire.tensor_proto import read_constant, read_dtype, read_shape

_Spec = _proto.TypeSpecProto
_MAX_SHOWN_DEPTH = 6


def type_text(dtype: object, shape: Shape) -> str:
    """Returns a text such as "float32[?, 2]"."""
    sizes = ["..."] if shape is None else ["?" if size is None else size for size in shape]
    return f"{dtype}[{', '.join(map(str, sizes))}]"


@dataclass(frozen=True)
class Slot:
    """Stands for a tensor in a structure, or for a tuple of a composite's components.

    Attributes:
        start: The place of its first tensor among the function's flat arguments or results.
        shapes: Those of its tensors.
    """

    text: str
    start: int
    shapes: tuple[Shape, ...]
    is_composite: bool = False

    def take(self, flat: Sequence[Any]) -> Any:
        parts = flat[self.start : self.start + len(self.shapes)]
        return tuple(parts) if self.is_composite else parts[0]


class Record(tuple[Any, ...]):
    """Stands in for a stored named tuple, as `namedtuple` would compile a file's names as code."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def __new__(cls, *items: Any) -> Self:
        return super().__new__(cls, items)

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f'there is no field "{name}", only {list(self._fields)}')
        return self[self._fields.index(name)]

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return record, (self._asdict(),)


def record(items: Mapping[str, Any]) -> Record:
    kind: type[Record] = type("Record", (Record,), {"_fields": tuple(items)})
    return kind(*items.values())


class Structure:
    """Reads a stored nest of arguments or results.

    Attributes:
        nest: Lists, tuples and dicts, whose leaves are slots and Python values.
        shapes: Those of all its tensors, in the order in which TensorFlow flattens them.
    """

    def __init__(self, message: _proto.StructuredValue) -> None:
        self.shapes: list[Shape] = []
        self.nest = self._read(message)

    def _read(self, message: _proto.StructuredValue) -> Any:
        kind = message.WhichOneof("kind")
        if kind is None or kind == "none_value":
            return None
        value = getattr(message, kind)
        match kind:
            case "list_value":
                return list(map(self._read, value.values))
            case "tuple_value":
                return tuple(map(self._read, value.values))
            case "dict_value":
                return {key: self._read(value.fields[key]) for key in sorted(value.fields)}
            case "named_tuple_value":
                return record({pair.key: self._read(pair.value) for pair in value.values})
            case "tensor_spec_value" | "bounded_tensor_spec_value":
                shape = read_shape(value.shape)
                return self._slot(type_text(read_dtype(value.dtype), shape), [shape])
            case "type_spec_value":
                return self._composite(value)
            case "tensor_shape_value":
                return read_shape(value)
            case "tensor_dtype_value":
                return read_dtype(value)
            case "tensor_value" | "numpy_value":
                return EagerTensor(*read_constant(value))
        return value

    def _slot(self, text: str, shapes: Sequence[Shape], is_composite: bool = False) -> Slot:
        slot = Slot(text, len(self.shapes), tuple(shapes), is_composite)
        self.shapes += shapes
        return slot

    def _composite(self, spec: _proto.TypeSpecProto) -> Slot:
        state = spec.type_state.tuple_value.values
        kind = spec.type_spec_class
        if kind not in (_Spec.SPARSE_TENSOR_SPEC, _Spec.RAGGED_TENSOR_SPEC, _Spec.VARIABLE_SPEC):
            unknown = [None] * self._counted(spec.num_flat_components or 1)
            return self._slot(spec.type_spec_class_name or "composite", unknown, True)
        if len(state) < 2 + (kind == _Spec.RAGGED_TENSOR_SPEC):
            raise DataLossError("the description of a sparse or ragged tensor is damaged")
        shape = read_shape(state[0].tensor_shape_value)
        dtype: DType[Any] = read_dtype(state[1].tensor_dtype_value)
        text = type_text(dtype, shape)
        if kind == _Spec.VARIABLE_SPEC:
            return self._slot(f"variable {text}", [()])
        if kind == _Spec.SPARSE_TENSOR_SPEC:
            rank = None if shape is None else len(shape)
            return self._slot(f"sparse {text}", [(None, rank), (None,), (rank,)], True)
        depth = self._counted(state[2].int64_value)
        values = None if shape is None else (None, *shape[depth + 1 :])
        return self._slot(f"ragged {text}", [values, *[(None,)] * depth], True)

    def _counted(self, count: int) -> int:
        if not 0 <= count <= MAX_OUTPUTS - len(self.shapes):
            raise ResourceExhaustedError(f"a function may take or give {MAX_OUTPUTS:,} tensors")
        return count


def nest_text(nest: object, depth: int = 0) -> str:
    """Shows a nest as Python would, but with only the dtypes and shapes of its tensors."""
    if isinstance(nest, Slot):
        return nest.text
    if hasattr(nest, "dtype") and hasattr(nest, "shape"):
        return type_text(getattr(nest.dtype, "name", nest.dtype), nest.shape)
    if not isinstance(nest, Mapping | list | tuple):
        return repr(nest)
    if depth == _MAX_SHOWN_DEPTH:
        return "..."
    if isinstance(nest, Mapping):
        items = [f"{key!r}: {nest_text(item, depth + 1)}" for key, item in nest.items()]
        return f"{{{', '.join(items)}}}"
    text = ", ".join([nest_text(item, depth + 1) for item in nest])
    return f"[{text}]" if isinstance(nest, list) else f"({text}{',' * (len(nest) == 1)})"
