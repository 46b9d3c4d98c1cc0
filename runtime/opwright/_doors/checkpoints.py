"""The checkpoint format, for the ops that save and restore."""

from opwright._checkpoints.reader import Checkpoint, index_path
from opwright._checkpoints.slices import Part, parse_part
from opwright._checkpoints.writer import merge_checkpoints, write_checkpoint
