"""Tells what kind a file is, so that an error can name the command that reads it."""

import re
from enum import Enum
from pathlib import Path

from opwright_codegen._definitions.files import CPP_SUFFIXES

HEAD_SIZE = 4096


class Kind(Enum):
    """A kind of file. Its value says what such a file is, and what to do with it."""

    DEFINITIONS = "op definitions; `opwright generate --ops {}` reads them"
    CPP = (
        "C++; with an ending such as .cc, it goes under ops, and `opwright generate --ops {}`"
        " reads it"
    )
    LIBRARY = "a compiled library; `opwright extract {} --out ops.pbtxt` writes its definitions"
    MODEL = (
        "a model; `opwright inspect {0}` shows it, and `opwright extract {0} --out ops.pbtxt`"
        " writes the definitions of its ops"
    )
    ARCHIVE = "an archive; unpack it, and `opwright extract` reads a library or a model from it"
    OTHER_MODEL = "a model in a format that has no op definitions; export it as a SavedModel"
    CONFIG = "a config; run opwright in its folder, without --ops"

    def explain(self, path: Path) -> str:
        return f"this is {self.value.format(path.as_posix())}"


_TEXT_START = rb"(?:\xef\xbb\xbf)?(?:\s++|#.*+)*+"
_BY_CONTENT = {
    # ELF, Mach-O (thin and fat) and PE.
    Kind.LIBRARY: rb"\x7fELF|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|MZ[\x90x]\0",
    Kind.ARCHIVE: rb"PK\x03\x04|\x1f\x8b",
    Kind.DEFINITIONS: _TEXT_START + rb"op\s*[:{<]",
    # A SavedModel begins with its version. A node has its op where an OpDef has an input.
    Kind.MODEL: rb"\x08\x01\x12|\n[\x80-\xff]*[\0-\x7f]\n[\x01-\x7f][\w./>-]+\x12[\x01-\x7f][A-Z_]|"
    + _TEXT_START
    + rb"(?:node|versions|library|meta_graphs|meta_info_def|saved_model_schema_version)\s*[:{]",
    Kind.CPP: rb"(?s:.*)^[ \t]*(?:REGISTER_OP\(|#include [<\"]tensorflow/)",
}
_BY_SUFFIX = {
    **dict.fromkeys(CPP_SUFFIXES, Kind.CPP),
    **dict.fromkeys((".so", ".dylib", ".dll", ".pyd"), Kind.LIBRARY),
    **dict.fromkeys((".keras", ".h5", ".tflite", ".onnx"), Kind.OTHER_MODEL),
    ".meta": Kind.MODEL,
    ".toml": Kind.CONFIG,
}


def kind_of(path: Path, content: bytes) -> Kind | None:
    """Returns a file's kind, if it shows. The first `HEAD_SIZE` bytes of content are enough."""
    head = content[:HEAD_SIZE]
    found = (kind for kind, start in _BY_CONTENT.items() if re.match(start, head, re.MULTILINE))
    by_content = next(found, None)
    if by_content is Kind.DEFINITIONS:
        return by_content
    return _BY_SUFFIX.get(path.suffix.lower(), by_content)


def kind_at(path: Path) -> Kind | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return kind_of(path, file.read(HEAD_SIZE))


def is_compiled_library(path: Path) -> bool:
    """Says whether a file begins as compiled code does, whatever its name is."""
    with path.open("rb") as file:
        return bool(re.match(_BY_CONTENT[Kind.LIBRARY], file.read(HEAD_SIZE)))
