"""Joins narrow convolutions of one input, such as the gates of a convolutional LSTM.

One wide convolution pads the input and lays out its patches once, and suits BLAS better.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable

import numpy as np

from opwright import Array
from opwright._doors.calls import kernel_function
from opwright._doors.plans import Program, Step

_MAX_OUTPUTS = 32  # Channels of each. A wider convolution is fast by itself.


def join_convolutions(program: Program) -> None:
    """Joins convolutions with one input and equal attrs, whose filters one `Split` gives."""
    splits = {y: s for s in program.steps if s.type == "Split" and s.is_plain for y in s.outputs}
    groups: dict[Hashable, list[Step]] = defaultdict(list)
    for step in program.steps if splits else ():
        if step.type in ("Conv2D", "Conv3D") and step.is_plain and step.inputs[1] in splits:
            (x, weights), attrs = step.inputs, step.bound.attrs
            if attrs["data_format"].endswith("C"):
                groups[x, splits[weights], *attrs.items()].append(step)
    dropped: set[Step] = set()
    for first, *others in (group for group in groups.values() if len(group) > 1):
        first.kernel = functools.partial(_together, kernel_function(first.bound, first.state))
        first.inputs = first.inputs + [step.inputs[1] for step in others]
        first.outputs = first.outputs + [step.outputs[0] for step in others]
        dropped.update(others)
    program.steps = [step for step in program.steps if step not in dropped]


def _together(convolve: Callable[[Array, Array], Array], x: Array, *filters: Array) -> list[Array]:
    shape = filters[0].shape
    is_one_group = len(shape) == x.ndim > 3 and x.shape[-1] == shape[-2]
    if not is_one_group or shape[-1] > _MAX_OUTPUTS:
        return [convolve(x, weights) for weights in filters]
    y, width = convolve(x, np.concatenate(filters, -1)), shape[-1]
    return [y[..., index * width : (index + 1) * width] for index in range(len(filters))]
