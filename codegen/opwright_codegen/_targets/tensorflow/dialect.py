"""How a wrapper calls TensorFlow, through the `_abi` in its own package."""

from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import string
from opwright_codegen._targets.tensorflow.annotations import TensorFlowAnnotator
from opwright_codegen._targets.tensorflow.scope import TensorFlowScope
from opwright_codegen._targets.tensorflow.spec import tensorflow_spec

_ABI = """
    BoolLike BoolName ComplexLike ComplexName DTypeLike DTypeName FloatLike FloatName FunctionLike
    HandleName Input IntLike IntName NamedTuple Op Operation ShapeLike StringLike StringName
    StringTensor Tensor TensorLike publish
    """


def _flat_arguments(interface: Interface) -> list[str]:
    """Returns the arguments in the order of TensorFlow's fast path, which saves rearranging."""
    names = interface.identifiers
    arguments = ["name", *(names[arg.name] for arg in interface.op.inputs)]
    for attr in interface.op.explicit_attrs:
        arguments += [string(attr.name), names[attr.name]]
    return arguments


DIALECT = Dialect(
    {".._abi": _ABI.split()}, TensorFlowAnnotator, tensorflow_spec, _flat_arguments, TensorFlowScope
)
