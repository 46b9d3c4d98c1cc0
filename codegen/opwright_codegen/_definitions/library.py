"""Reads all the files of a library into `Op`s, and collects every mistake on the way."""

from dataclasses import dataclass

from opwright_codegen._cache import Cache
from opwright_codegen._definitions.api_defs import apply_api_def
from opwright_codegen._definitions.files import Sources
from opwright_codegen._definitions.model import Op
from opwright_codegen._definitions.op_defs import build_op
from opwright_codegen._definitions.read import Reader
from opwright_codegen._definitions.text import Reporter
from opwright_codegen._diagnostics import Diagnostic, Error, suggestion


@dataclass(frozen=True)
class Library:
    """`ops` are in the order of their names, and leave out those whose OpDef is wrong."""

    ops: tuple[Op, ...]
    diagnostics: tuple[Diagnostic, ...]


def load(sources: Sources, cache: Cache) -> Library:
    reader = Reader(cache)
    diagnostics = reader.diagnostics
    ops: dict[str, Op] = {}
    for file in sources.ops:
        for op_def, origin in reader.op_defs(file):
            report = Reporter(op_def.name, diagnostics)
            op = build_op(op_def, origin, file.path.stem, report)
            if (first := ops.setdefault(op.name, op)) is not op:
                message = f"the op is already defined at {first.origin.location}; keep one"
                report(origin, Error.DUPLICATE_OP, message)

    faulty = {diagnostic.op for diagnostic in diagnostics}
    # An op that seems to be missing may just be in the part that could not be read.
    all_read = not any(diagnostic.code is Error.SYNTAX for diagnostic in diagnostics)
    for file in sources.api_defs:
        for api_def, origin in reader.api_defs(file):
            name = api_def.graph_op_name
            report = Reporter(name, diagnostics)
            if name in ops:
                ops[name] = apply_api_def(ops[name], api_def, origin, report)
            elif all_read:
                hint = suggestion(name, ops) or "; define it, or remove the ApiDef"
                message = f"graph_op_name names no op{hint}"
                report(origin.at("graph_op_name"), Error.UNKNOWN_OP, message)

    sound = tuple(ops[name] for name in sorted(ops.keys() - faulty))
    return Library(sound, tuple(sorted(diagnostics)))
