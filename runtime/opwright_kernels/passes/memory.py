"""Keeps the memory of one step's arrays for the next step.

In a young process, glibc gives each large array back to the system when it is freed. The page
faults of the next one then take up to half of a model's time.
"""

from __future__ import annotations

import ctypes
import functools
import sys

from opwright._doors.plans import Program

_LARGEST_KEPT = 31 * 2**20  # glibc adapts to blocks of up to 32 MiB.


def keep_freed_memory(program: Program) -> None:
    """Has glibc reuse blocks of up to 31 MiB, and keep up to twice that much free memory."""
    if sys.platform == "linux":
        _free_a_large_block()


@functools.cache
def _free_a_large_block() -> None:
    """Raises glibc's thresholds as freeing any such array would, unless the user has set them.

    The block is never written to, so it takes no memory. See M_MMAP_THRESHOLD in mallopt(3).
    """
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    libc.free(ctypes.c_void_p(libc.malloc(ctypes.c_size_t(_LARGEST_KEPT))))
