"""Decides how a wrapper calls opwright's runtime."""

from opwright import abi
from opwright_codegen._python.annotations import Annotator
from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.syntax import tuple_of
from opwright_codegen._targets.python.spec import runtime_spec


def _grouped_arguments(interface: Interface) -> list[str]:
    inputs, attrs = (
        tuple_of([interface.identifiers[part.name] for part in parts])
        for parts in (interface.op.inputs, interface.op.explicit_attrs)
    )
    return [inputs, attrs, "name"]


DIALECT = Dialect(
    {"opwright": ["dtypes"], "opwright.abi": abi.__all__},
    Annotator,
    runtime_spec,
    _grouped_arguments,
)
