"""Remembers the results of slow steps from one run to the next.

A result is filed under a hash of all that it was made from, never under a time or a file name, so
it cannot be stale. A package's cache is one file outside the project, and holds its last run.
"""

import contextlib
import hashlib
import importlib.util
import marshal
import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from opwright_codegen._paths import files_below

T = TypeVar("T")

# The modules in which the libraries that shape the output state their versions.
_TOOL_VERSIONS = ("_black_version", "jinja2", "google.protobuf")
# What the output depends on in the runtime.
_RUNTIME_FILES = (
    "abi.py",
    "dtypes.py",
    "_types/dtypes.py",
    "_wire/tensor_proto.py",
    "_proto/schema.binpb",
)
_KEPT_SECONDS = 14 * 24 * 3600
_DIGEST_SIZE = hashlib.sha256().digest_size


def digest(parts: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()


def folder_digest(folder: Path) -> bytes:
    """Hashes the names and contents of all files below a folder, except bytecode."""
    files = (path for path in files_below(folder) if path.suffix != ".pyc")
    named = ((bytes(file).removeprefix(bytes(folder)), file.read_bytes()) for file in files)
    return digest(part for pair in named for part in pair)


def _code() -> Iterator[bytes]:
    """Yields the code that makes the results. Two commits of opwright may have one version."""
    yield sys.version.encode()
    yield folder_digest(Path(__file__).parent)
    yield from (_source(module).read_bytes() for module in _TOOL_VERSIONS)
    runtime = _source("opwright").parent
    yield from ((runtime / name).read_bytes() for name in _RUNTIME_FILES)


def _source(module: str) -> Path:
    """Finds a module's file without importing it."""
    spec = importlib.util.find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)


def _checksum(payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload).to_bytes(4)


class Cache:
    """Holds values that `marshal` can store. With no file, they last only as long as it does."""

    def __init__(self, file: Path | None = None, salt: bytes = b"") -> None:
        self._file = file
        self._salt = salt
        self._earlier: dict[bytes, Any] = {}
        self._used: dict[bytes, Any] = {}
        if file:
            with contextlib.suppress(OSError):
                stored = file.read_bytes()
                payload = memoryview(stored)[len(salt) + 4 :]
                if stored.startswith(salt + _checksum(payload)):
                    self._earlier = marshal.loads(payload)

    @classmethod
    def of_package(cls, out: Path) -> "Cache":
        """Opens the cache of the package at `out`. Another release of any tool finds it empty."""
        folder = os.environ.get("OPWRIGHT_CACHE_DIR") or platformdirs.user_cache_dir("opwright")
        salt = digest(_code())
        return cls(Path(folder, f"{digest([bytes(out.resolve())]).hex()}.cache"), salt)

    def get(self, key: str) -> Any:
        """Returns the value that is filed under `key`, or None."""
        hashed = hashlib.sha256(key.encode()).digest()
        if hashed in self._earlier:
            self._used[hashed] = self._earlier[hashed]
        return self._used.get(hashed)

    def put(self, key: str, value: T) -> T:
        self._used[hashlib.sha256(key.encode()).digest()] = value
        return value

    def save(self) -> None:
        """Stores what this run used. A failed or torn write only makes the next run slower."""
        if self._file is None:
            return
        payload = marshal.dumps(self._used)
        with contextlib.suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_bytes(self._salt + _checksum(payload) + payload)
            for other in self._file.parent.glob("[0-9a-f]" * 2 * _DIGEST_SIZE + ".cache"):
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()
