"""An op with a value for every attr. Eager calls, graph nodes and tapes all refer to one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from opwright._base.errors import InvalidArgumentError
from opwright._ops.registry import require_op
from opwright._ops.spec import REQUIRED, Arg, OpSpec
from opwright._types.dtypes import DType

Layout = tuple[int | slice, ...]
"""Where each argument lies in the flat list of inputs or outputs."""

MAX_LIST_LENGTH = 2**24


class Spelling(NamedTuple):
    """An attr of a cached call whose `repr` must match too, as equality cannot tell it apart."""

    position: int
    value: Any
    text: str


class EagerKernel:
    """An op's kernel with its attrs filled in, as eager calls cache it.

    Attributes:
        version: That of the kernel registry. Another one means that a kernel was replaced.
        checked: Returns a list of outputs, which it has checked against the definition.
        bare: For an op with one output, the kernel without that check.
        storage: The NumPy dtype with which an output of `bare` needs no further check.
    """

    __slots__ = ("bare", "checked", "storage", "version")

    def __init__(
        self,
        version: int,
        checked: Callable[..., list[Any]],
        bare: Callable[..., Any] | None = None,
        storage: object = None,
    ) -> None:
        self.version, self.checked, self.bare, self.storage = version, checked, bare, storage


_NOT_LOOKED_UP = EagerKernel(-1, list)


class BoundOp:
    """Pairs an op with a value for every attr. Its list inputs and outputs count item by item."""

    def __init__(self, spec: OpSpec, attrs: Mapping[str, Any]) -> None:
        self.spec = spec
        self.attrs = attrs
        self.input_dtypes, self.input_layout = self._flatten(spec.inputs)
        self.output_dtypes, self.output_layout = self._flatten(spec.outputs)
        self.has_one_output = self.output_layout == (0,)
        self.may_have_state = spec.is_stateful or bool(spec.function_attrs)
        self.own_gradient: Callable[..., Any] | None = None  # Set for a custom gradient.
        self.eager_kernel = _NOT_LOOKED_UP  # A cache that `kernel_call` fills.
        self.spellings: tuple[Spelling, ...] = ()  # One that `dispatch` fills.
        self.plain_attrs: Mapping[str, Any] | None = None  # One that `callbacks` fills.

    def with_gradient(self, gradient: Callable[..., Any]) -> BoundOp:
        """Returns a copy that has a custom gradient. The original is shared by equal calls."""
        other = BoundOp(self.spec, self.attrs)
        other.own_gradient = gradient
        return other

    def _flatten(self, args: tuple[Arg, ...]) -> tuple[tuple[DType[Any], ...], Layout]:
        dtypes: list[DType[Any]] = []
        layout: list[int | slice] = []
        for arg in args:
            start = len(dtypes)
            if arg.type_list_attr:
                dtypes += self.attrs[arg.type_list_attr]
            else:
                length = self.attrs[arg.number_attr] if arg.number_attr else 1
                if not 0 <= length <= MAX_LIST_LENGTH:
                    raise InvalidArgumentError(
                        f'{self.spec.name}: attr "{arg.number_attr}" is {length}, but a list holds '
                        f"0 to {MAX_LIST_LENGTH:,} tensors"
                    )
                dtypes += [arg.dtype or self.attrs[str(arg.type_attr)]] * length
            layout.append(slice(start, len(dtypes)) if arg.is_list else start)
        return tuple(dtypes), tuple(layout)


def bind_by_name(op_name: str, **attrs: Any) -> BoundOp:
    """Binds a registered op. The attrs must be in their converted form; others take defaults."""
    spec = require_op(op_name).spec
    defaults = {name: a.default for name, a in spec.attrs.items() if a.default is not REQUIRED}
    return BoundOp(spec, defaults | attrs)
