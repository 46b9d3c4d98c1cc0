"""Pieces of the gradients of linear algebra: ops on tensors that are batches of matrices."""

from __future__ import annotations

import opwright as ow
import opwright_ops as ops
from opwright import Output
from opwright_kernels.support.gradients import conjugate


def adjoint_of(x: Output) -> Output:
    return conjugate(ops.einsum("...ij->...ji", x))


def dot(x: Output, y: Output) -> Output:
    return ops.linalg.batch_matmul(x, y)


def inner(x: Output, y: Output) -> Output:
    """Returns xᴴ y."""
    return ops.linalg.batch_matmul(x, y, adj_x=True)


def outer(x: Output, y: Output) -> Output:
    """Returns x yᴴ."""
    return ops.linalg.batch_matmul(x, y, adj_y=True)


def triangle(x: Output, *, lower: bool = True) -> Output:
    return ops.linalg.band_part(x, -1, 0) if lower else ops.linalg.band_part(x, 0, -1)


def diagonal_only(x: Output) -> Output:
    return ops.linalg.band_part(x, 0, 0)


def identity_like(x: Output) -> Output:
    return diagonal_only(ops.ones_like(x))


def matrix_gradient_factors(op: ow.OpCall, d_rhs: Output) -> tuple[Output, Output]:
    """Returns the x and y for which x yᴴ is the gradient of a solver's matrix."""
    solution = op.outputs[0]
    return (solution, -d_rhs) if op.attrs.get("adjoint") else (-d_rhs, solution)


def leading_columns(basis: Output, gradient: Output, count: Output) -> tuple[Output, Output]:
    """Returns a basis's first columns, and the gradient that all its columns give them.

    The other columns only complete the basis, so they move just enough to stay orthogonal.
    """
    first, rest = basis[..., :count], basis[..., count:]
    return first, gradient[..., :count] - dot(rest, inner(gradient[..., count:], first))
