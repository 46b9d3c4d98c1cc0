"""What a save writes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from opwright import _proto
from opwright._checkpoints.slices import Part
from opwright._ops.spec import TensorValue

Stored = tuple[bytes, TensorValue, Part | None]
"""An entry of a checkpoint: its key, its value, and which part of a larger tensor that is."""


class Contents(NamedTuple):
    """A SavedModel. `copies` has the source of each further file, by its path within the model."""

    message: _proto.MetaGraphDef
    tensors: Sequence[Stored]
    copies: Mapping[Path, Path]
