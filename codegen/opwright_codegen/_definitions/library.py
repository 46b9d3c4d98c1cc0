"""Reads all the files of a library into `Op`s, and collects every mistake on the way."""

import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from opwright import _proto
from opwright_codegen._cache import Cache
from opwright_codegen._definitions.api_defs import apply_api_def
from opwright_codegen._definitions.cpp.op_defs import registered
from opwright_codegen._definitions.cpp.unit import Headers
from opwright_codegen._definitions.cpp.units import read_units
from opwright_codegen._definitions.files import Sources, portable_name
from opwright_codegen._definitions.handwritten import HandwrittenFunction, read_functions
from opwright_codegen._definitions.model import Op
from opwright_codegen._definitions.op_defs import build_op
from opwright_codegen._definitions.places import Origin, Reporter
from opwright_codegen._definitions.read import Reader
from opwright_codegen._definitions.summary import with_whole_summary
from opwright_codegen._diagnostics import Diagnostic, Error

_UNREAD = (
    *(Error.SYNTAX, Error.UNREADABLE_OP, Error.SPEC),
    *(Error.UNDEFINED_MACRO, Error.MISSING_HEADER),
)


@dataclass(frozen=True)
class Library:
    """The definitions that were read. `ops` are sorted by name, and omit any with a wrong OpDef."""

    ops: tuple[Op, ...]
    diagnostics: tuple[Diagnostic, ...]
    names: frozenset[str] | None = None
    """The names of all ops that the sources mention, or None if some may be unread."""
    headers: Headers = field(default_factory=dict)
    functions: tuple[HandwrittenFunction, ...] = ()
    op_defs: Mapping[str, _proto.OpDef] = field(default_factory=dict)
    """Each op's message, which also has the flags that no wrapper depends on."""


def load(sources: Sources, cache: Cache, group_by_folder: bool = False) -> Library:
    reader = Reader(cache)
    diagnostics = reader.diagnostics
    ops: dict[str, Op] = {}
    op_defs: dict[str, _proto.OpDef] = {}
    units = read_units([file for file in sources.ops if file.is_cpp], sources.flags, cache)
    op_lists = reader.op_defs(file for file in sources.ops if not file.is_cpp)
    for op_def, origin, file in itertools.chain(op_lists, registered(units, diagnostics)):
        op_defs.setdefault(op_def.name, op_def)
        report = Reporter(op_def.name, diagnostics)
        op = with_whole_summary(build_op(op_def, origin, portable_name(file.path.stem), report))
        if group_by_folder:
            op = replace(op, group=portable_name(Path(os.path.abspath(file.path)).parent.name))
        if (first := ops.setdefault(op.name, op)) is not op:
            report_duplicate(origin, first.origin, report)

    faulty = {each.op for each in diagnostics if isinstance(each.code, Error)}
    too_large = {each.op for each in diagnostics if each.code is Error.TOO_LARGE}
    # An op that seems to be missing may just be in the part that could not be read.
    all_read = not any(each.code in _UNREAD for each in diagnostics)
    for api_def, origin in reader.api_defs(sources.api_defs):
        name = api_def.graph_op_name
        report = Reporter(name, diagnostics)
        if name in ops and name not in too_large:
            ops[name] = apply_api_def(ops[name], api_def, origin, report)
            if api_def.summary and api_def.description:
                ops[name] = with_whole_summary(ops[name])
        elif name not in ops and all_read:
            hint = report.suggestion(name, ops) or "; define it, or remove the ApiDef"
            report(origin.at("graph_op_name"), Error.UNKNOWN_OP, f"graph_op_name names no op{hint}")

    sound = tuple(ops[name] for name in sorted(ops.keys() - faulty))
    headers = {path: digest for unit in units.values() for path, digest in unit.headers.items()}
    names = frozenset({*ops, *(each.op for each in diagnostics if each.op)}) if all_read else None
    functions = tuple(f for file in sources.python_files for f in read_functions(file, diagnostics))
    return Library(sound, tuple(sorted(diagnostics)), names, headers, functions, op_defs)


def report_duplicate(origin: Origin, first: Origin, report: Reporter) -> None:
    report(origin, Error.DUPLICATE_OP, f"the op is already defined at {first.location}; keep one")
