"""Reads the weights of classes, and draws classes in proportion to them."""

from __future__ import annotations

import numpy as np

from opwright import Array
from opwright._doors.files import read_bytes
from opwright_kernels.random._bits import Stream, words
from opwright_kernels.random._distributions import fractions
from opwright_kernels.support.checks import require


def read_weights(path: str) -> list[float]:
    """Returns the last comma-separated field of each line that is not empty."""
    weights = []
    for number, line in enumerate(read_bytes(path).decode("utf-8-sig", "replace").split("\n"), 1):
        if line.strip():
            try:
                weights.append(float(line.rpartition(",")[2]))
            except ValueError:
                raise ValueError(f"{path}:{number}: the line must end in a weight") from None
    return weights


class AliasTable:
    """Draws by the alias method (Vose, 1991): it picks a class, and keeps it or takes its alias.

    Classes are paired from the last to the first, so that a seed gives TensorFlow's draws.
    """

    def __init__(self, weights: Array) -> None:
        total = weights.sum(dtype=np.float64)
        require(
            weights.min() >= 0 and 0 < total < np.inf,
            "the weights must be finite and not negative, and at least one must be positive",
        )
        self.probabilities = weights / total
        shares = (weights * np.float32(len(weights)) / total).tolist()
        aliases = list(range(len(shares)))
        light = [at for at, share in enumerate(shares) if share < 1]
        heavy = [at for at, share in enumerate(shares) if share >= 1]
        while light and heavy:
            small, large = light.pop(), heavy.pop()
            aliases[small] = large
            shares[large] = shares[large] + shares[small] - 1
            (light if shares[large] < 1 else heavy).append(large)
        self._shares, self._aliases = np.array(shares, np.float32), np.array(aliases, np.int64)
        self.possible_classes = np.count_nonzero(weights)

    def draw(self, stream: Stream, count: int) -> Array:
        bits = words(stream, 2 * count)
        picked = bits[1::2].astype(np.int64) % len(self._shares)
        is_kept = fractions(bits[::2], np.dtype(np.float32)) < self._shares[picked]
        return np.where(is_kept, picked, self._aliases[picked])
