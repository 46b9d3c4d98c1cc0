"""Eigenvalues, singular values and least squares."""

from __future__ import annotations

from typing import Any, Literal, overload

import numpy as np

from opwright import Input, Output
from opwright_functions._arguments import is_complex
from opwright_functions._op_calls import or_op
from opwright_functions._types import MatrixT, WideFloatT
from opwright_functions.math.convert import real
from opwright_ops import SelfAdjointEigV2Result, SvdResult, raw_ops


@or_op("SelfAdjointEigV2")
def eigh(tensor: Input[MatrixT], name: str | None = None) -> SelfAdjointEigV2Result[MatrixT]:
    """Finds the eigenvalues and eigenvectors of Hermitian matrices, from their lower triangles.

    The eigenvalues rise, and each column of the second result is the vector of one.
    """
    return raw_ops.SelfAdjointEigV2(tensor, name=name)


@overload
def svd(
    tensor: Input[WideFloatT],
    full_matrices: bool = False,
    compute_uv: Literal[True] = True,
    name: str | None = None,
) -> SvdResult[WideFloatT]: ...
@overload
def svd(
    tensor: Input[WideFloatT],
    full_matrices: bool = False,
    *,
    compute_uv: Literal[False],
    name: str | None = None,
) -> Output[WideFloatT]: ...
@overload
def svd(
    tensor: Input[MatrixT],
    full_matrices: bool = False,
    compute_uv: Literal[True] = True,
    name: str | None = None,
) -> SvdResult[Any]: ...
@overload
def svd(
    tensor: Input[MatrixT],
    full_matrices: bool = False,
    *,
    compute_uv: Literal[False],
    name: str | None = None,
) -> Output[Any]: ...
@overload
def svd(
    tensor: Input[MatrixT],
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> SvdResult[Any] | Output[Any]: ...
@or_op("Svd")
def svd(
    tensor: Input[Any],
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> SvdResult[Any] | Output[Any]:
    """Factors matrices into `u @ diag(s) @ adjoint(v)`.

    Args:
        tensor: Matrices along the last two axes.
        full_matrices: Whether `u` and `v` are square, and not just as wide as `s` is long.
        compute_uv: Whether to find `u` and `v`.
        name: A name for the node, in a graph.

    Returns:
        `s`, `u` and `v`, or `s` alone. The singular values `s` are real, and fall.
    """
    s, u, v = raw_ops.Svd(tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name)
    values: Output = real(s) if is_complex(s) else s
    return SvdResult(values, u, v) if compute_uv else values


def lstsq(
    matrix: Input[MatrixT],
    rhs: Input[MatrixT],
    l2_regularizer: Input[np.float64] = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Output[MatrixT]:
    """Finds the `x` that brings `matrix @ x` closest to `rhs`, or the smallest of several.

    Args:
        matrix: Matrices along the last two axes.
        rhs: The right sides, as the columns of a matrix for each.
        l2_regularizer: How much the squared norm of `x` adds to what is minimized, if `fast`.
        fast: Whether to solve the normal equations, which needs matrices of full rank.
        name: A name for the node, in a graph.
    """
    return raw_ops.MatrixSolveLs(matrix, rhs, l2_regularizer, fast=fast, name=name)


ENDPOINTS = {eigh: ["linalg.eigh"], svd: ["linalg.svd"], lstsq: ["linalg.lstsq"]}
