"""Sums of products, written in Einstein's notation."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence
from typing import Any

import opwright as ow
from opwright import Input, Output
from opwright_functions._arguments import SHAPED, require, tensors_alike
from opwright_functions._op_calls import or_op
from opwright_functions._types import NumberT
from opwright_ops import raw_ops

_BATCH = "."  # An ellipsis, as one character, so that it can be treated as a label.
_TERM = r"[a-zA-Z]*(?:\.[a-zA-Z]*)?"
_EQUATION = re.compile(rf"(?P<terms>{_TERM}(?:,{_TERM})*)(?:->(?P<result>{_TERM}))?")
_UNKNOWN_SIZE = 64  # Any guess gives the right result.


def _starts_with_inputs(*args: object) -> bool:
    return len(args) > 0 and isinstance(args[0], Sequence) and not isinstance(args[0], str)


@or_op("Einsum", when=_starts_with_inputs)
def einsum(
    equation: str, *inputs: Input[NumberT], optimize: str = "greedy", name: str | None = None
) -> Output[NumberT]:
    """Multiplies tensors whose axes are labelled, and sums over the labels that the result lacks.

    Args:
        equation: The labels of each input and of the result, such as "ij,jk->ik". An ellipsis
            stands for batch axes, which broadcast. Without an arrow, the result has the batch axes
            and then, sorted, the labels that occur once.
        *inputs: The tensors.
        optimize: Has no effect. The pair with the smallest product is always multiplied first.
        name: A name for the node, in a graph.
    """
    terms, result = _parsed(equation)
    require(len(terms) == len(inputs), "einsum", f'"{equation}" is not for {len(inputs)} inputs')
    operands: list[Any] = list(inputs)
    if len(inputs) > 2 or not all(isinstance(x, SHAPED) for x in inputs):
        operands = tensors_alike(*inputs)
    while len(operands) > 2:
        i, j, kept = _cheapest_pair(terms, operands, result)
        operands[i] = _applied([terms[i], terms.pop(j)], kept, [operands[i], operands.pop(j)])
        terms[i] = kept
    return _applied(terms, result, operands, name)


def _parsed(equation: str) -> tuple[list[str], str]:
    compact = "".join(equation.split())
    match = _EQUATION.fullmatch(compact.replace("...", _BATCH))
    if match is None or "." in compact.replace("...", ""):
        raise ow.InvalidArgumentError(f'einsum: "{equation}" is not an equation like "ij,jk->ik"')
    terms, result = match["terms"], match["result"]
    if result is None:
        once = sorted(label for label in terms if label.isalpha() and terms.count(label) == 1)
        result = _BATCH * (_BATCH in terms) + "".join(once)
    return terms.split(","), result


def _applied(
    terms: list[str], result: str, operands: list[Output], name: str | None = None
) -> Output:
    equation = f"{','.join(terms)}->{result}".replace(_BATCH, "...")
    return raw_ops.Einsum(operands, equation, name=name)


def _cheapest_pair(terms: list[str], operands: list[Output], result: str) -> tuple[int, int, str]:
    """Chooses the two operands with the smallest product, and returns that product's labels too."""
    sizes: dict[str, int | None] = {}
    for term, x in zip(terms, operands, strict=True):
        before, _, after = term.partition(_BATCH)
        shape = x.shape or ()
        sizes |= dict(zip(before, shape, strict=False))
        sizes |= dict(zip(reversed(after), reversed(shape), strict=False))

    def labelled(i: int, j: int) -> tuple[int, int, str]:
        needed = _BATCH + result + "".join(t for at, t in enumerate(terms) if at not in (i, j))
        return (
            i,
            j,
            "".join(label for label in dict.fromkeys(terms[i] + terms[j]) if label in needed),
        )

    pairs = itertools.starmap(labelled, itertools.combinations(range(len(terms)), 2))
    return min(pairs, key=lambda pair: math.prod(sizes.get(x) or _UNKNOWN_SIZE for x in pair[2]))


ENDPOINTS = {einsum: ["einsum", "linalg.einsum"]}
