"""Splits the text of `Doc` into an op's summary, its description and those of its parts."""

from opwright import _proto
from opwright_codegen._definitions.builder.scanner import BadSpec, as_text
from opwright_codegen._definitions.builder.specs import NAME_AND_COLON
from opwright_codegen._diagnostics import quoted, suggestion


def apply_doc(text: bytes, op_def: _proto.OpDef) -> None:
    lines = [line.rstrip() for line in text.split(b"\n")]
    summary, *rest = b"\n".join(lines).lstrip(b"\n").split(b"\n")
    description: list[bytes] = []
    entries: list[tuple[str, list[bytes]]] = []
    for line in rest:
        if start := NAME_AND_COLON.match(line):
            entries.append((start[1].decode(), [line[start.end() :]]))
        else:
            (entries[-1][1] if entries else description).append(line)
    op_def.summary = as_text(summary)
    op_def.description = as_text(b"\n".join(description).strip(b"\n"))

    parts: dict[str, _proto.OpDef.ArgDef | _proto.OpDef.AttrDef]
    parts = {attr.name: attr for attr in op_def.attr}
    parts |= {arg.name: arg for arg in (*op_def.output_arg, *op_def.input_arg)}
    for name, (first, *others) in entries:
        if name not in parts:
            hint = suggestion(name, parts) or "; if the line is plain text, indent it"
            raise BadSpec(f"a line begins with {quoted(name + ':')}, which the op lacks{hint}")
        parts[name].description = as_text(b"\n".join([first, *_dedented(others)]).rstrip(b"\n"))


def _dedented(lines: list[bytes]) -> list[bytes]:
    indent = min((len(line) - len(line.lstrip(b" ")) for line in lines if line), default=0)
    return [line[indent:] for line in lines]
