"""Einstein summation, with one matrix product for the contraction."""

from __future__ import annotations

import functools
import math
import string
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright import Array, Output, Shape
from opwright_kernels.support.checks import require
from opwright_kernels.support.gradients import Gradients, conjugate, unbroadcast
from opwright_kernels.support.numbers import widened
from opwright_kernels.support.shapes import Size, broadcast, merge_sizes

DOTS = "..."
Label = str | int  # An axis under the dots is labelled by its place from their end: -1, -2, ...


def _parse(equation: str, count: int) -> tuple[list[str], str]:
    left, arrow, output = equation.partition("->")
    inputs = left.split(",")
    require(arrow and "->" not in output, f'equation "{equation}" must have one "->"')
    require(count <= 2, f"inputs must hold 1 or 2 tensors, not {count}")
    require(len(inputs) == count, f'equation "{equation}" is not for {count} inputs')
    for term in (*inputs, output):
        require(
            "." not in term.replace(DOTS, "", 1), f'"{term}" may have one "..." and no other dot'
        )
    unknown = set(output) - set("".join(inputs)) - {"."}
    require(not unknown, f'the output of "{equation}" has labels that no input has')
    return inputs, output


def _dotted_rank(term: str, rank: int) -> int:
    """Returns how many axes the dots of a term stand for."""
    spare = rank - len(term.replace(DOTS, ""))
    require(spare == 0 or (spare > 0 and DOTS in term), f'"{term}" does not fit rank {rank}')
    return spare


def _labels(term: str, dotted_rank: int) -> list[Label]:
    before, dots, after = term.partition(DOTS)
    require(
        dots or not dotted_rank, 'the output needs "..." for the axes that the inputs broadcast'
    )
    return [*before, *range(-dotted_rank, 0), *after]


def _resolve(
    equation: str, shapes: Sequence[tuple[Size, ...]]
) -> tuple[list[list[Label]], list[Label], dict[Label, Size]]:
    """Returns the labels of each input's axes and of the output's, and the size of each label."""
    terms, output = _parse(equation, len(shapes))
    ranks = [_dotted_rank(term, len(shape)) for term, shape in zip(terms, shapes, strict=True)]
    inputs = list(map(_labels, terms, ranks))
    found: dict[Label, list[Size]] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, size in zip(labels, shape, strict=True):
            found.setdefault(label, []).append(size)
    sizes = {label: _common_size(label, given) for label, given in found.items()}
    return inputs, _labels(output, max(ranks)), sizes


def _common_size(label: Label, sizes: list[Size]) -> Size:
    if isinstance(label, str):
        return merge_sizes(*sizes, what=f'the sizes of label "{label}"')
    return (broadcast(*((size,) for size in sizes)) or (None,))[0]


def _distinct(labels: Iterable[Label]) -> list[Label]:
    return list(dict.fromkeys(labels))


def _rearranging(labels: list[Label], wanted: list[Label]) -> Callable[[Array], Any]:
    """Takes diagonals, sums what is not wanted and orders the rest: a view if nothing is summed."""
    given, kept = ([labels.index(label) for label in each] for each in (labels, wanted))
    if len(given) == len(kept):
        return lambda x: x.transpose(kept)
    return lambda x: np.einsum(x, given, kept)


def _as_matrices(
    labels: list[Label], shape: tuple[int, ...], batch: list[Label], *groups: list[Label]
) -> Callable[[Array], Array]:
    """Lays an input out as the batch axes, the rows and the columns."""
    sizes = dict(zip(labels, shape, strict=True))
    order = [label for group in (batch, *groups) for label in group]
    rearrange = _rearranging(labels, order)
    layout = [sizes[label] for label in batch]
    layout += [math.prod(sizes[label] for label in group) for group in groups]

    def convert(x: Array) -> Array:
        matrices: Array = rearrange(x).reshape(layout)
        # BLAS takes any layout in which either the rows or the columns are dense.
        is_dense = x.itemsize in matrices.strides[-2:]
        return matrices if is_dense else np.ascontiguousarray(matrices)

    return convert


def _contraction(
    inputs: list[list[Label]], shapes: Sequence[tuple[int, ...]], output: list[Label]
) -> tuple[Callable[..., Array], list[Label]]:
    """Returns a function that multiplies two inputs, and the labels of its product."""
    left, right = inputs
    batch = [label for label in output if label in left and label in right]
    rows = _distinct(label for label in left if label in output and label not in batch)
    columns = _distinct(label for label in right if label in output and label not in batch)
    # In the order of the larger input, which then needs no copy.
    larger = left if math.prod(shapes[0]) > math.prod(shapes[1]) else right
    inner = _distinct(x for x in larger if x in left and x in right and x not in output)
    first = _as_matrices(left, shapes[0], batch, rows, inner)
    second = _as_matrices(right, shapes[1], batch, inner, columns)
    multiply = np.matmul if inner else np.multiply
    return lambda x, y: multiply(first(x), second(y)), batch + rows + columns


@functools.lru_cache(maxsize=1024)
def _plan(equation: str, *shapes: tuple[int, ...]) -> Callable[..., Any]:
    inputs, output, found = _resolve(equation, shapes)
    sizes = {label: size or 0 for label, size in found.items()}
    distinct = _distinct(output)
    if len(inputs) == 1:
        compute: Callable[..., Any] = _rearranging(inputs[0], distinct)
    else:
        multiply, labels = _contraction(inputs, shapes, distinct)
        layout, reorder = [sizes[label] for label in labels], _rearranging(labels, distinct)

        def compute(x: Array, y: Array) -> Any:
            return reorder(multiply(x, y).reshape(layout))

    if distinct == output:
        return compute

    def compute_diagonal(*arrays: Array) -> Array:
        result = np.zeros([sizes[label] for label in output], arrays[0].dtype)
        _rearranging(output, distinct)(result)[...] = compute(*arrays)
        return result

    return compute_diagonal


@ow.kernel("Einsum")
def einsum(inputs: list[Array], *, equation: str) -> Any:
    result = _plan(equation, *[x.shape for x in inputs])(*map(widened, inputs))
    return result.astype(inputs[0].dtype, copy=False)


@ow.shape_function("Einsum")
def einsum_shape(inputs: list[Output], *, equation: str) -> Shape:
    terms, output = _parse(equation, len(inputs))
    shapes = []
    for x, term in zip(inputs, terms, strict=True):
        if x.shape is None and DOTS in term and DOTS in output:
            return None
        shapes.append((None,) * len(term.replace(DOTS, "")) if x.shape is None else x.shape)
    _, labels, sizes = _resolve(equation, shapes)
    return tuple(sizes[label] for label in labels)


def _without_dots(equation: str, inputs: Sequence[Output]) -> str:
    """Spells out dots that only one input has, so that the gradient can contract their axes."""
    terms, _ = _parse(equation, len(inputs))
    dotted = [(term, x.ndim) for term, x in zip(terms, inputs, strict=True) if DOTS in term]
    if len(dotted) != 1 or (rank := dotted[0][1]) is None:
        return equation
    unused = [letter for letter in string.ascii_letters if letter not in equation]
    return equation.replace(DOTS, "".join(unused[: _dotted_rank(dotted[0][0], rank)]))


def _input_gradient(x: Output, term: str, factors: list[Output], given: str) -> Output:
    """Returns the gradient of the input `x` with labels `term`, from factors with the labels
    `given`.
    """
    dots = DOTS if DOTS in term + given else ""
    letters = dict.fromkeys(term.replace(DOTS, ""))
    summed = "".join(letter for letter in letters if letter not in given)
    if not dots and not summed:
        return ops.einsum(f"{given}->{term}", *factors)
    kept = dots + "".join(letter for letter in letters if letter in given)
    gradient, zeros = ops.einsum(f"{given}->{kept}", *factors), ops.zeros_like(x)
    if dots:
        gradient = unbroadcast(gradient, ops.einsum(f"{term}->{kept}", zeros))
    ones = ops.ones_like(ops.einsum(f"{term}->{dots}{summed}", zeros))
    return ops.einsum(f"{kept},{dots}{summed}->{term}", gradient, ones)


@ow.gradient("Einsum")
def einsum_gradient(op: ow.OpCall, dy: Output) -> Gradients:
    terms, output = _parse(_without_dots(op.attrs["equation"], op.inputs), len(op.inputs))

    def gradient(i: int) -> Output:
        others = [j for j in range(len(terms)) if j != i]
        factors = [dy, *(conjugate(op.inputs[j]) for j in others)]
        given = ",".join([output, *(terms[j] for j in others)])
        return _input_gradient(op.inputs[i], terms[i], factors, given)

    return [gradient(i) if is_needed else None for i, is_needed in enumerate(op.needs)]
