"""Ties the ops of a loaded graph to the files that they may reach.

The tie is kept among a bound op's attrs, so every copy of the op has it too: in a session, in a
trace, under a tape and on a device. Any op that takes text counts as one that could open a file,
so a new kernel is under the rule without being listed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from opwright._base.errors import FailedPreconditionError
from opwright._ops.bound import BoundOp
from opwright._ops.registry import STANDARD_LIBRARY, compiled_libraries_of, kernels, libraries
from opwright._resources.limits import HOW_TO_TRUST
from opwright._types.dtypes import STRING

if TYPE_CHECKING:
    from opwright._resources.paths import FileAccess

ACCESS = "<file access>"  # No definition can give an attr this name.

_FILE_OPS = {
    *("InitializeTableFromTextFile", "InitializeTableFromTextFileV2", "MergeV2Checkpoints"),
    *("ReadFile", "RestoreV2", "SaveV2", "WriteFile"),
}
_NEVER_FILE_NAMES = {
    *("bad_indices_policy", "container", "data_format", "debug_name", "dst_format", "equation"),
    *("fill_mode", "frame_name", "interpolation", "kernel_type", "message", "noise", "padding"),
    *("row_partition_types", "shared_name", "src_format"),
}


def access_of(bound: BoundOp) -> FileAccess | None:
    """Returns what an op may read, or None if it is the program's own and so is free."""
    return bound.attrs.get(ACCESS)


def with_access(bound: BoundOp, access: FileAccess | None) -> BoundOp:
    attrs = {name: value for name, value in bound.attrs.items() if name != ACCESS}
    other = BoundOp(bound.spec, attrs if access is None else attrs | {ACCESS: access})
    return other.with_gradient(bound.own_gradient) if bound.own_gradient else other


def needs_access(bound: BoundOp) -> bool:
    """Tells whether any kernel that the op has, or may yet get, could be led to a file."""
    if bound.spec.name not in libraries.get(STANDARD_LIBRARY, ()):
        return True
    takes_text = STRING in bound.input_dtypes or _has_free_text(bound)
    return takes_text and not bound.spec.function_attrs  # A function's ops have their own access.


def opens_files(bound: BoundOp) -> bool:
    """Tells whether a standard op is known to open a file. The rule itself does not rely on it."""
    if bound.spec.name == "PrintV2":
        return bool(bound.attrs["output_stream"].startswith("file://"))
    if source := bound.attrs.get("descriptor_source"):
        return not source.startswith(("bytes://", "local://"))
    return bound.spec.name in _FILE_OPS or bool(bound.attrs.get("vocab_file"))


def must_stay_on_host(bound: BoundOp) -> bool:
    """Tells whether an op of a loaded graph needs its NumPy kernel, as devices open any file.

    Raises:
        FailedPreconditionError: It has no such kernel, and its text could name a file.
    """
    access, name = access_of(bound), bound.spec.name
    if access is None:
        return False
    if access.is_trusted:
        return kernels.is_standard(name) and opens_files(bound)  # Its assets are held here.
    if not _could_name_a_file(bound):
        return False
    if kernels.find(name):
        return True
    if compiled_libraries_of(name):  # The program has chosen that library, as it would a kernel.
        return False
    raise FailedPreconditionError(
        f"{name} is from a loaded graph and takes text, which could name any file on a device; "
        f"{HOW_TO_TRUST}"
    )


def _could_name_a_file(bound: BoundOp) -> bool:
    """Tells whether an op takes text, other than one like Reshape that moves any dtype."""
    is_standard = kernels.is_standard(bound.spec.name)
    dtypes = [arg.dtype for arg in bound.spec.inputs] if is_standard else bound.input_dtypes
    return STRING in dtypes or _has_free_text(bound)


def _has_free_text(bound: BoundOp) -> bool:
    return any(
        bound.attrs[name] and not attr.allowed and name not in _NEVER_FILE_NAMES
        for name, attr in bound.spec.attrs.items()
        if attr.kind == "string"
    )
