"""Lets one thread or process at a time swap a checkpoint's files, and none while others read."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def locked(prefix: str, *, shared: bool) -> Iterator[None]:
    """Locks a checkpoint. The lock leaves no file behind, and is freed if its process dies."""
    with contextlib.ExitStack() as stack:
        # A folder that is missing, read-only or without locks must not stop the work itself.
        with contextlib.suppress(OSError):
            stack.enter_context(_lock(Path(f"{prefix}.lock"), shared))
        yield


if sys.platform == "win32":
    import errno
    import msvcrt

    @contextlib.contextmanager
    def _lock(path: Path, shared: bool) -> Iterator[None]:
        """Locks a file that is deleted with its last user, since Windows cannot lock a folder."""
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_TEMPORARY)
        try:
            while not _try_for_ten_seconds(descriptor):
                pass
            try:
                yield
            finally:
                msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        finally:
            os.close(descriptor)

    def _try_for_ten_seconds(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
        except OSError as error:
            if error.errno != errno.EDEADLOCK:
                raise
            return False
        return True

else:
    import fcntl

    @contextlib.contextmanager
    def _lock(path: Path, shared: bool) -> Iterator[None]:
        descriptor = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child has the descriptor too.
        finally:
            os.close(descriptor)
