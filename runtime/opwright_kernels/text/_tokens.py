"""What the tokenizers share: finding tokens, and laying their rows out as tensors."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright import Array, Shape
from opwright_kernels.ragged._splits import lengths_of, splits_of
from opwright_kernels.strings._arrays import lengths
from opwright_kernels.strings._regexes import compiled

Token: TypeAlias = tuple[bytes, int, int]
"""Its text, and the bytes of its string at which it starts and ends."""


def as_text(data: bytes) -> str:
    """Decodes UTF-8. Any other byte becomes a character of its own, which `as_bytes` turns back."""
    return data.decode("utf-8", "surrogateescape")


def columns(rows: Sequence[Sequence[tuple[Any, ...]]], *dtypes: Any) -> list[Array]:
    """Returns the row splits, and then each field of all tokens."""
    tokens = list(itertools.chain.from_iterable(rows))
    fields = zip(*tokens, strict=True) if tokens else [()] * len(dtypes)
    return [splits_of(lengths(rows)), *map(np.fromiter, fields, dtypes)]


def cut_into_rows(values: Array, splits: Array, name: str) -> list[list[Any]]:
    lengths_of(splits, values.size, name)
    items = values.ravel().tolist()
    return [items[start:end] for start, end in itertools.pairwise(splits.tolist())]


def vectors(count: int) -> Callable[..., tuple[Shape, ...]]:
    """Makes the shape function of an op whose outputs are vectors of any length."""
    return lambda *_: ((None,),) * count


def splitter(separator: bytes, kept: bytes) -> Callable[[bytes], Iterator[Token]]:
    """Returns a function that splits text at separators, keeping those that match `kept`."""
    search = compiled(separator).search
    is_kept = functools.cache(compiled(kept).fullmatch)

    def split(text: bytes) -> Iterator[Token]:
        view, position = memoryview(text), 0
        # Each search sees only the rest, so `^` and `\b` match where the last separator ended.
        while position < len(text) and (match := search(view[position:])):
            start, end = match.span()
            if not end:
                raise ValueError(f"the separator {separator!r} matches an empty string in {text!r}")
            start, end = position + start, position + end
            if position < start:
                yield text[position:start], position, start
            if start < end and is_kept(text[start:end]):
                yield text[start:end], start, end
            position = end
        if position < len(text):
            yield text[position:], position, len(text)

    return split
