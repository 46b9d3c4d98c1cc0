"""The stub of a package's module `implement`: the signatures that each op's functions must have.

Types cannot say "any of these keywords". So a function takes all the attrs that the wrapper takes,
or it ends with `**_`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opwright import dtypes
from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._python.callbacks import (
    as_result,
    attr_annotation,
    attr_keywords,
    input_names,
    is_any_object,
    leading_singles,
    may_have_gradient,
    one_or_list,
    parameter_list,
)
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import string
from opwright_codegen._python.names import Namer
from opwright_codegen._python.scope import NUMPY_SCALARS
from opwright_codegen._python.syntax import call
from opwright_codegen._python.wrappers import Module


@dataclass(frozen=True)
class OpStub:
    """`protocols` has the `__call__` of each class that `declaration` refers to."""

    name: str
    module: str
    protocols: dict[str, str]
    declaration: str


def implement_name(interfaces: Iterable[Interface]) -> str:
    """The module gives way to an endpoint of its name."""
    taken = (name.path[0] for interface in interfaces for name in interface.public_names)
    return Namer(taken).claim("implement")


def op_stubs(modules: Iterable[Module]) -> dict[str, list[OpStub]]:
    """Returns the stubs of each module's ops. Their names are unique in the whole package."""
    namer = Namer()
    return {
        module.name: [_op_stub(each.interface, module.name, namer) for each in module.wrappers]
        for module in modules
    }


def _op_stub(interface: Interface, module: str, namer: Namer) -> OpStub:
    op, inputs = interface.op, input_names(interface)
    protocols = {}

    def protocol(role: str, positional: dict[str, str], keywords: dict[str, str], of: str) -> str:
        name = namer.claim(f"_{interface.raw_name}{role}")
        protocols[name] = _call_method(positional, keywords, of)
        return name

    arrays = {name: one_or_list("list", _array(arg), arg) for name, arg in inputs.items()}
    tensors = {name: one_or_list("list", _tensor(arg), arg) for name, arg in inputs.items()}
    values = as_result([one_or_list("abc.Sequence", _value(arg), arg) for arg in op.outputs])
    shapes = as_result([one_or_list("abc.Sequence", "ow.ShapeLike", arg) for arg in op.outputs])
    keywords, given = attr_keywords(interface, op.attrs), {attr.name for attr in op.explicit_attrs}
    every = {name: _attr(attr) for name, attr in keywords.items()}
    explicit = {name: every[name] for name, attr in keywords.items() if attr.name in given}
    if op.is_stateful and "node_state" not in inputs:
        every.setdefault("node_state", "ow.NodeState")

    kernel = protocol("Kernel", arrays, explicit, values)
    if every != explicit:
        kernel += f" | {protocol('FullKernel', arrays, every, values)}"
    shape_function = protocol("Shape", tensors, explicit, shapes)
    signatures = [kernel, shape_function, *_gradients(op)]
    declaration = f"{interface.raw_name}: abi.Implementation[{', '.join(signatures)}]"
    return OpStub(interface.raw_name, module, protocols, declaration)


def _call_method(positional: dict[str, str], keywords: dict[str, str], result: str) -> str:
    names = [*positional, *keywords]
    own = Namer(names).claim("_self" if "self" in names else "self")
    parameters = [own, *parameter_list(positional, keywords)]
    return f"def {call('__call__', parameters)} -> {result}: ..."


def _array(arg: Arg) -> str:
    if arg.is_ref:
        return "t.Any"
    if not arg.dtype or arg.dtype in dtypes.__all__:  # Those are stored as other types.
        return "ow.Array"
    return f"_Array[np.{NUMPY_SCALARS.get(arg.dtype, arg.dtype)}]"


def _tensor(arg: Arg) -> str:
    if arg.dtype in dtypes.__all__:
        return f"ow.Output[ow.dtypes.{arg.dtype}]"
    return f"ow.Output[np.{NUMPY_SCALARS.get(arg.dtype, arg.dtype)}]" if arg.dtype else "ow.Output"


def _value(arg: Arg) -> str:
    return "object" if is_any_object(arg) else "_Value"


def _attr(attr: Attr) -> str:
    text = "str"
    if attr.kind == "string" and attr.allowed:
        texts = (each for each in attr.allowed if isinstance(each, bytes))
        allowed = dict.fromkeys(string(each.decode("utf-8", "surrogateescape")) for each in texts)
        text = f"t.Literal[{', '.join(allowed)}]"
    return attr_annotation(attr, ow="ow", text=text, function="t.Any")


def _gradients(op: Op) -> Iterator[str]:
    """Yields the signature of a gradient function and, if it differs, that for `zeros=False`."""
    singles = leading_singles(op.outputs)
    flowing = [may_have_gradient(arg, op) for arg in singles]
    has_list = len(singles) < len(op.outputs)
    if any(arg.is_list for arg in op.inputs) or not op.inputs:
        result = "abc.Sequence[_Gradient]"
    elif len(op.inputs) == 1:
        result = "_Gradient | tuple[_Gradient]"
    else:
        result = as_result(["_Gradient"] * len(op.inputs))
    # The gradient of a lone output always comes, or the function would not be called.
    may_be_absent = has_list or (len(singles) > 1 and any(flowing))
    for given in ("ow.Output", "_Gradient") if may_be_absent else ("ow.Output",):
        parameters = ["ow.OpCall", *(given if flows else "t.Any" for flows in flowing)]
        if has_list:
            parameters.append(f"*tuple[{given}, ...]")
        yield f"abc.Callable[[{', '.join(parameters)}], {result}]"
