"""An op with all its attrs settled: the one thing that eager calls, nodes and tapes share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opwright._dtypes import DType
from opwright._errors import InvalidArgumentError
from opwright._output_list import OutputList
from opwright._spec import Arg, OpSpec

Layout = tuple[int | slice, ...]
"""Where each argument lies in the flat list of inputs or outputs."""

MAX_LIST_LENGTH = 2**24


class BoundOp:
    """Inputs and outputs are flat here: a list argument counts item by item."""

    def __init__(self, spec: OpSpec, attrs: Mapping[str, Any]) -> None:
        self.spec = spec
        self.attrs = attrs
        self.input_dtypes, self.input_layout = self._flatten(spec.inputs)
        self.output_dtypes, self.output_layout = self._flatten(spec.outputs)
        self.has_one_output = self.output_layout == (0,)
        self.own_gradient: Callable[..., Any] | None = None  # Set for a custom gradient.
        self.eager_kernel: tuple[Any, ...] = (None,) * 5  # A cache that `_kernel_call` fills.
        self.spellings: tuple[tuple[int, Any, str], ...] = ()  # One that `_dispatch` fills.
        self.plain_attrs: Mapping[str, Any] | None = None  # One that `_callbacks` fills.

    def _flatten(self, args: tuple[Arg, ...]) -> tuple[tuple[DType[Any], ...], Layout]:
        dtypes: list[DType[Any]] = []
        layout: list[int | slice] = []
        for arg in args:
            start = len(dtypes)
            if arg.types_attr:
                dtypes += self.attrs[arg.types_attr]
            else:
                length = self.attrs[arg.length_attr] if arg.length_attr else 1
                if not 0 <= length <= MAX_LIST_LENGTH:
                    raise InvalidArgumentError(
                        f'{self.spec.name}: attr "{arg.length_attr}" is {length}, but a list holds '
                        f"0 to {MAX_LIST_LENGTH:,} tensors"
                    )
                dtypes += [arg.dtype or self.attrs[str(arg.type_attr)]] * length
            layout.append(slice(start, len(dtypes)) if arg.is_list else start)
        return tuple(dtypes), tuple(layout)

    def group_inputs(self, inputs: Sequence[Any]) -> list[Any]:
        """Flat inputs as one value for each argument."""
        return [inputs[at] if type(at) is int else list(inputs[at]) for at in self.input_layout]

    def group_outputs(self, outputs: Sequence[Any]) -> Any:
        """Flat outputs as a wrapper returns them."""
        grouped = [
            outputs[at] if isinstance(at, int) else OutputList(outputs[at])
            for at in self.output_layout
        ]
        return grouped[0] if len(grouped) == 1 else tuple(grouped)
