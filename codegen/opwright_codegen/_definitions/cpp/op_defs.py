"""Builds the OpDefs that C++ sources register."""

from collections.abc import Iterator, Mapping

from opwright import _proto
from opwright_codegen._definitions.builder.op_def import OpDefBuilder
from opwright_codegen._definitions.cpp.unit import Unit
from opwright_codegen._definitions.files import File
from opwright_codegen._definitions.places import Origin
from opwright_codegen._diagnostics import Diagnostic


def registered(
    units: Mapping[File, Unit], diagnostics: list[Diagnostic]
) -> Iterator[tuple[_proto.OpDef, Origin, File]]:
    """Yields the OpDef of each sound block. One in a header counts once for all its sources."""
    diagnostics += dict.fromkeys(each for unit in units.values() for each in unit.diagnostics)
    earlier: set[object] = set()
    for file, unit in units.items():
        for block in unit.blocks:
            if block not in earlier:
                builder = OpDefBuilder(block)
                diagnostics += builder.mistakes
                if not builder.mistakes:
                    yield builder.op_def, builder.origin, file
        earlier.update(unit.blocks)
