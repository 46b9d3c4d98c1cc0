"""Long short-term memory: one step, and whole sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.nn._recurrent import named_sizes, sigmoid, weight_gradients
from opwright_kernels.support.checks import Shaped, require, scalar
from opwright_kernels.support.gradients import Gradients, shape_of
from opwright_kernels.support.numbers import in_float32
from opwright_ops import raw_ops

Arrays = tuple[Array, ...]

_RESULTS = ("i", "cs", "f", "o", "ci", "co", "h")
_CELL = {
    "x": "batch inputs",
    "cs_prev": "batch cells",
    "h_prev": "batch cells",
    "w": "rows gates",
    **dict.fromkeys(["wci", "wcf", "wco"], "cells"),
    "b": "gates",
}
_CELL_GRAD = _CELL | dict.fromkeys([*_RESULTS[:-1], "cs_grad", "h_grad"], "batch cells")
_BLOCK = {"seq_len_max": "", **_CELL, "x": "time batch inputs"}
_BLOCK_GRAD = _BLOCK | dict.fromkeys([*_RESULTS, "cs_grad", "h_grad"], "time batch cells")


def _step(
    gates: Array, cs_prev: Array, peepholes: Sequence[Array], order: str, attrs: dict[str, Any]
) -> Arrays:
    """Computes one step. `order` says which quarter of the columns is i, f, o and candidate c."""
    cells = cs_prev.shape[1]
    i, c, f, o = (gates[:, at * cells : (at + 1) * cells] for at in map(order.index, "icfo"))
    wci, wcf, wco = peepholes
    if attrs["use_peephole"]:
        i, f = i + cs_prev * wci, f + cs_prev * wcf
    i, ci, f = sigmoid(i), np.tanh(c), sigmoid(f + attrs.get("forget_bias", 0))
    cs = i * ci + f * cs_prev
    if (limit := attrs["cell_clip"]) > 0:
        cs = cs.clip(-limit, limit)
    o, co = sigmoid(o + cs * wco if attrs["use_peephole"] else o), np.tanh(cs)
    return i, cs, f, o, ci, co, o * co


def _step_back(
    cs_prev: Array, peepholes: Sequence[Array], saved: Sequence[Array], order: str, peeps: bool
) -> Arrays:
    """Returns the gradients of the earlier cell state, the gates' inputs and the peepholes."""
    (wci, wcf, wco), (i, cs, f, o, ci, co, dcs, dh) = peepholes, saved
    do = o * (1 - o) * dh * co
    dcs = (1 - co * co) * dh * o + dcs
    if peeps:
        dcs = dcs + do * wco
    di, df = i * (1 - i) * dcs * ci, f * (1 - f) * dcs * cs_prev
    by_gate = {"i": di, "c": (1 - ci * ci) * dcs * i, "f": df, "o": do}
    d_gates = np.concatenate([by_gate[gate] for gate in order], 1)
    if not peeps:
        return dcs * f, d_gates, *map(np.zeros_like, peepholes)
    d_peepholes = (di * cs_prev).sum(0), (df * cs_prev).sum(0), (do * cs).sum(0)
    return dcs * f + di * wci + df * wcf, d_gates, *d_peepholes


@ow.kernel("LSTMBlockCell")
@in_float32
def cell(*inputs: Array, **attrs: Any) -> Arrays:
    cell_shapes(*inputs)
    x, cs, h, w, *peepholes, b = inputs
    return _step(np.hstack([x, h]) @ w + b, cs, peepholes, "icfo", attrs)


@ow.shape_function("LSTMBlockCell")
def cell_shapes(*inputs: Shaped) -> tuple[Shape, ...]:
    sizes = named_sizes(_CELL, inputs, gates=4)
    return ((sizes["batch"], sizes["cells"]),) * len(_RESULTS)


@ow.gradient("LSTMBlockCell")
def cell_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
    x, _, h, w = op.inputs[:4]
    arguments = *op.inputs, *op.outputs[:-1], dys[1], dys[-1]
    backward = raw_ops.lookup("LSTMBlockCellGrad")
    dcs, d_gates, *d_peepholes = backward(*arguments, use_peephole=op.attrs["use_peephole"])
    both = ops.matmul(d_gates, w, transpose_b=True)
    dx, dh = ops.split_sizes(both, [shape_of(x)[1], -1], 1, 2)
    dw, db = weight_gradients(x, h, d_gates)
    return dx, dcs, dh, dw, *d_peepholes, db


@ow.kernel("LSTMBlockCellGrad")
@in_float32
def cell_grad(*inputs: Array, use_peephole: bool) -> Arrays:
    cell_grad_shapes(*inputs)
    _, cs_prev, _, _, *peepholes, _ = inputs[: len(_CELL)]
    return _step_back(cs_prev, peepholes, inputs[len(_CELL) :], "icfo", use_peephole)


@ow.shape_function("LSTMBlockCellGrad")
def cell_grad_shapes(*inputs: Shaped) -> tuple[Shape, ...]:
    sizes = named_sizes(_CELL_GRAD, inputs, gates=4)
    batch, cells = sizes["batch"], sizes["cells"]
    return (batch, cells), (batch, sizes["gates"]), *[(cells,)] * 3


@ow.shape_function("BlockLSTM", "BlockLSTMV2")
def block_shapes(*inputs: Shaped) -> tuple[Shape, ...]:
    sizes = named_sizes(_BLOCK, inputs, gates=4)
    return ((sizes["time"], sizes["batch"], sizes["cells"]),) * len(_RESULTS)


@ow.shape_function("BlockLSTMGrad", "BlockLSTMGradV2")
def block_grad_shapes(*inputs: Shaped) -> tuple[Shape, ...]:
    named_sizes(_BLOCK_GRAD, inputs, gates=4)
    return tuple(x.shape for x in inputs[1 : len(_BLOCK)])


def _step_count(seq_len_max: Array, x: Array) -> int:
    steps: int = scalar(seq_len_max, "seq_len_max")
    require(0 <= steps <= len(x), f"seq_len_max is {steps}, but must be in [0, {len(x)}]")
    return steps


def _register_block(version: str, order: str) -> None:
    @ow.kernel(f"BlockLSTM{version}")
    @in_float32
    def block(*inputs: Array, **attrs: Any) -> Arrays:
        block_shapes(*inputs)
        seq_len_max, x, cs, h, w, *peepholes, b = inputs
        w_x, w_h = np.vsplit(w, [x.shape[2]])
        results = np.zeros((len(_RESULTS), len(x), *cs.shape), x.dtype)
        # What the inputs add to the gates depends on no step, so it is one large product.
        for t, from_x in enumerate(np.tensordot(x[: _step_count(seq_len_max, x)], w_x, 1) + b):
            results[:, t] = _, cs, *_, h = _step(from_x + h @ w_h, cs, peepholes, order, attrs)
        return tuple(results)

    @ow.gradient(f"BlockLSTM{version}")
    def block_gradient(op: ow.OpCall, *dys: Output) -> Gradients:
        # TensorFlow takes the first version's op for both, and so mixes up the second's gates.
        backward = raw_ops.lookup(f"BlockLSTMGrad{version}")
        arguments = *op.inputs, *op.outputs, dys[1], dys[-1]
        return None, *backward(*arguments, use_peephole=op.attrs["use_peephole"])

    @ow.kernel(f"BlockLSTMGrad{version}")
    @in_float32
    def block_grad(*inputs: Array, use_peephole: bool) -> Arrays:
        block_grad_shapes(*inputs)
        seq_len_max, x, cs_first, h_first, w, *peepholes, b = inputs[: len(_BLOCK)]
        i, cs, f, o, ci, co, h, cs_grad, h_grad = inputs[len(_BLOCK) :]
        steps, (w_x, w_h) = _step_count(seq_len_max, x), np.vsplit(w, [x.shape[2]])
        dcs, dh = np.zeros_like(cs_first), np.zeros_like(h_first)
        d_gates, d_peepholes = np.zeros((steps, len(dh), len(b)), x.dtype), np.zeros_like(peepholes)
        for t in reversed(range(steps)):
            saved = i[t], cs[t], f[t], o[t], ci[t], co[t], cs_grad[t] + dcs, h_grad[t] + dh
            before = cs[t - 1] if t else cs_first
            dcs, d_gates[t], *terms = _step_back(before, peepholes, saved, order, use_peephole)
            d_peepholes += terms
            dh = d_gates[t] @ w_h.T
        dx = np.zeros_like(x)
        dx[:steps] = np.tensordot(d_gates, w_x.T, 1)
        seen = np.concatenate([x[:steps], np.concatenate([h_first[None], h])[:steps]], 2)
        dw = np.tensordot(seen, d_gates, ((0, 1), (0, 1)))
        return dx, dcs, dh, dw, *d_peepholes, d_gates.sum((0, 1))


_register_block("", order="icfo")
_register_block("V2", order="ifco")
