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
from collections.abc import Iterable, Iterator
from pathlib import Path

import platformdirs

from opwright_codegen._paths import files_below

_TOOLS = ("black", "jinja2", "google.protobuf")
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
    files = (path for path in files_below(folder) if path.suffix != ".pyc")
    return digest(
        part for file in files for part in (bytes(file.relative_to(folder)), file.read_bytes())
    )


def _code() -> Iterator[bytes]:
    """Hashing it is quicker than asking for versions, and two commits may have one version."""
    yield sys.version.encode()
    yield folder_digest(Path(__file__).parent)
    yield from (file.read_bytes() for tool in _TOOLS for file in sorted(_home(tool).glob("*.py")))
    yield from ((_home("opwright") / name).read_bytes() for name in _RUNTIME_FILES)


def _home(package: str) -> Path:
    """Finds a package's folder without importing it."""
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


class Cache:
    """With no file, it remembers nothing beyond its own life."""

    def __init__(self, file: Path | None = None, salt: bytes = b"") -> None:
        self._file = file
        self._salt = salt
        self._earlier: dict[bytes, bytes] = {}
        self._used: dict[bytes, bytes] = {}
        if file:
            with contextlib.suppress(OSError):
                stored = file.read_bytes()
                checksum, payload = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
                if checksum == digest([salt, payload]):
                    self._earlier = marshal.loads(payload)

    @classmethod
    def of_package(cls, out: Path) -> "Cache":
        """The cache for the package at `out`. Another release of any tool finds it empty."""
        folder = os.environ.get("OPWRIGHT_CACHE_DIR") or platformdirs.user_cache_dir("opwright")
        salt = digest(_code())
        return cls(Path(folder, f"{digest([bytes(out.resolve())]).hex()}.cache"), salt)

    def get(self, key: str) -> bytes | None:
        hashed = hashlib.sha256(key.encode()).digest()
        if hashed in self._earlier:
            self._used[hashed] = self._earlier[hashed]
        return self._used.get(hashed)

    def put(self, key: str, value: bytes) -> bytes:
        self._used[hashlib.sha256(key.encode()).digest()] = value
        return value

    def save(self) -> None:
        """Stores what this run used. A failed or torn write only makes the next run slower."""
        if self._file is None:
            return
        payload = marshal.dumps(self._used)
        with contextlib.suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_bytes(digest([self._salt, payload]) + payload)
            for other in self._file.parent.glob("[0-9a-f]" * 2 * _DIGEST_SIZE + ".cache"):
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()
