"""Writes the stub of the module `implement`: the signatures that each op's functions must have.

Types cannot say "any of these keywords". So a function takes all the attrs that the wrapper takes,
or it ends with `**_`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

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


@dataclass(frozen=True)
class OpStub:
    """Declares one op, in the part of the stub that is named after `module`."""

    interface: Interface
    module: str

    @property
    def name(self) -> str:
        return self.interface.raw_name

    @property
    def declaration(self) -> str:
        *kernels, shape_function = self.protocols
        signatures = [" | ".join(kernels), shape_function, *_gradients(self.interface.op)]
        return f"{self.name}: abi.Implementation[{', '.join(signatures)}]"

    @cached_property
    def protocols(self) -> dict[str, str]:
        """The `__call__` of each class that `declaration` refers to, by the name of the class."""
        op, inputs = self.interface.op, input_names(self.interface)
        arrays = {name: one_or_list("list", _array(arg), arg) for name, arg in inputs.items()}
        tensors = {name: one_or_list("list", _tensor(arg), arg) for name, arg in inputs.items()}
        values = as_result([one_or_list("abc.Sequence", _value(arg), arg) for arg in op.outputs])
        shapes = as_result([one_or_list("abc.Sequence", "ow.ShapeLike", arg) for arg in op.outputs])
        keywords = attr_keywords(self.interface, op.attrs)
        every = {name: _attr(attr) for name, attr in keywords.items()}
        given = {attr.name for attr in op.explicit_attrs}
        explicit = {name: every[name] for name, attr in keywords.items() if attr.name in given}
        if op.is_stateful and "node_state" not in inputs:
            every.setdefault("node_state", "ow.NodeState")
        # No ending is the end of another, so the classes of two ops never have one name.
        methods = {"Kernel": _call_method(arrays, explicit, values)}
        if every != explicit:
            methods["KernelInFull"] = _call_method(arrays, every, values)
        methods["Shape"] = _call_method(tensors, explicit, shapes)
        return {f"_{self.name}{ending}": method for ending, method in methods.items()}


def implement_name(interfaces: Iterable[Interface]) -> str:
    """Returns the module's name, which gives way to an endpoint called `implement`."""
    taken = (name.path[0] for interface in interfaces for name in interface.public_names)
    return Namer(taken).claim("implement")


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
