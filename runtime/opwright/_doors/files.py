"""Reading and replacing files, so that ops and commands do it as the loaders do."""

from opwright._wire.cursor import Cursor, varints
from opwright._wire.files import append_bytes, is_draft, read_bytes, reading, replacing
