"""Describes what a save is to write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from opwright import _proto
from opwright._checkpoints.writer import Stored


class Contents(NamedTuple):
    """Holds all that makes up a SavedModel.

    Attributes:
        graphs: One for each set of tags.
        tensors: Those of its checkpoint.
        files: The contents of each further file, by its path within the model.
    """

    graphs: Sequence[_proto.MetaGraphDef]
    tensors: Sequence[Stored]
    files: Mapping[Path, bytes]
