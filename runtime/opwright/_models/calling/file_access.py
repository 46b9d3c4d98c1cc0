"""Keeps a model's file ops out of the places where its folder's rule would not hold."""

from __future__ import annotations

from opwright._base.errors import FailedPreconditionError
from opwright._graphs.function import Function, with_callees
from opwright._graphs.nodes import Operation

_FILE_OPS = {
    *("InitializeTableFromTextFile", "InitializeTableFromTextFileV2", "MergeV2Checkpoints"),
    *("ReadFile", "RestoreV2", "SaveV2", "WriteFile"),
}


def require_no_files(function: Function, what: str) -> None:
    for node in filter(_opens_file, with_callees(function._nodes)):
        raise FailedPreconditionError(
            f'{what} opens a file in node "{node.name}" ({node.type}), which only a direct call '
            "keeps within the model's folder; call it outside ow.function and pass the result in"
        )


def _opens_file(node: Operation) -> bool:
    attrs = node._bound.attrs
    if node.type == "PrintV2":
        return bool(attrs["output_stream"].startswith("file://"))
    if "descriptor_source" in attrs:
        return not attrs["descriptor_source"].startswith(("bytes://", "local://"))
    return node.type in _FILE_OPS
