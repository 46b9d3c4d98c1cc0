"""Ops that print, and that tell the time."""

from __future__ import annotations

import logging
import sys
import time
from typing import TextIO

import numpy as np

import opwright as ow
from opwright import Array, Output
from opwright._doors.files import append_bytes
from opwright_kernels.strings import _summaries
from opwright_kernels.strings._arrays import as_bytes
from opwright_kernels.support.checks import Shaped, require_rank, scalar
from opwright_kernels.support.gradients import Gradients, to_first
from opwright_kernels.support.shapes import like_first, scalar_output

ow.not_differentiable("PrintV2", "Timestamp")
ow.shape_function("Print")(like_first)
ow.shape_function("Timestamp")(scalar_output)

_LEVELS = {"log(info)": logging.INFO, "log(warning)": logging.WARNING, "log(error)": logging.ERROR}


def _write(stream: TextIO, data: bytes) -> None:
    """Writes bytes to a text stream, escaping what is not UTF-8 or not in its encoding."""
    text, encoding = data.decode("utf-8", "backslashreplace"), stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


@ow.kernel("PrintV2")
def print_string(x: Array, *, output_stream: str, end: str) -> None:
    text = scalar(x, "input")
    if output_stream in ("stdout", "stderr"):
        _write(getattr(sys, output_stream), text + as_bytes(end))
    elif output_stream in _LEVELS:
        message = text.decode("utf-8", "backslashreplace")
        logging.getLogger("opwright").log(_LEVELS[output_stream], "%s", message)
    elif output_stream.startswith("file://"):
        append_bytes(output_stream.removeprefix("file://"), text + as_bytes(end))
    else:
        known = ", ".join(["stdout", "stderr", *_LEVELS])
        raise ValueError(f'output_stream is "{output_stream}", but must be {known} or file://PATH')


@ow.shape_function("PrintV2")
def print_string_shape(x: Shaped) -> None:
    require_rank(x, "input", 0)


@ow.kernel("Print")
def print_in_passing(
    x: Array,
    data: list[Array],
    *,
    message: str,
    first_n: int,
    summarize: int,
    node_state: ow.NodeState,
) -> Array:
    runs = node_state.own(lambda: [0])  # A list, since Python 3.14 pickles no itertools.count.
    runs[0] += 1
    if first_n < 0 or runs[0] <= first_n:
        shown = b"".join(b"[%b]" % _summaries.start(tensor, summarize) for tensor in data)
        _write(sys.stderr, as_bytes(message) + shown + b"\n")
    return x


@ow.gradient("Print")
def print_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    return to_first(op, dy)


@ow.kernel("Timestamp")
def timestamp() -> np.float64:
    return np.float64(time.time())
