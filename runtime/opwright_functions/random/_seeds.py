"""Turns the one seed of a function into the two of its op."""

from __future__ import annotations

from typing import Any

_FIRST_SEED = 87654321  # What TensorFlow's functions use while no global seed is set.
_SECOND_SEEDS = 2**31 - 1


def seed_attrs(seed: int | None) -> dict[str, Any]:
    return {} if seed is None else {"seed": _FIRST_SEED, "seed2": seed % _SECOND_SEEDS}
