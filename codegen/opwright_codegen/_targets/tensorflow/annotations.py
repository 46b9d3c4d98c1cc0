"""Writes the annotations of a wrapper that runs on TensorFlow, in the terms of `_abi/types.pyi`."""

import functools
import re

from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._python.annotations import Annotator, Overload
from opwright_codegen._python.scope import dtype_family

_NUMBERS = ("Int", "Float", "Complex")  # Each takes the values of those before it.
_KINDS = (*_NUMBERS, "Bool", "String", "Handle")


class TensorFlowAnnotator(Annotator):
    """Checks tensors and arrays by their dtype, and plain values and names by their kind."""

    def input(self, arg: Arg) -> str:
        attr = self._attrs.get(arg.type_attr or arg.type_list_attr)
        allowed = attr.allowed if attr else (arg.dtype,)
        arguments = [self.element(arg), self._values(allowed)] if allowed else [self.element(arg)]
        return self._one_or_list(self._scope.generic("Input", *arguments), arg)

    def output(self, arg: Arg) -> str:
        if arg.dtype == "string":
            return self._one_or_list(self._scope.name("StringTensor"), arg)
        return self._one_or_list(self._scope.generic("Tensor", self.element(arg)), arg)

    def overload(self, returns: str) -> Overload | None:
        """Gives the dtypes of a call that leaves out every type attr with a default.

        A type variable's own default cannot say this, since it would apply to a call that passes
        a `tf.DType` or a name too.
        """
        of_outputs = {arg.type_attr for arg in self._op.outputs}
        attrs = [
            attr
            for attr in self._op.explicit_attrs
            if attr.name in of_outputs and attr.api_default is not None
        ]
        if not attrs:
            return None
        scope = self._scope
        known = {scope.type_variable(each): scope.scalar(str(each.api_default)) for each in attrs}
        result = re.sub(r"\w+", lambda word: known.get(word[0], word[0]), returns)
        return Overload(attrs, result)

    def _one_or_list(self, one: str, arg: Arg) -> str:
        # Not `list`, which would pass for one tensor that is written as a list of rows.
        return self._scope.generic("Sequence", one) if arg.is_list else one

    def _values(self, dtypes: tuple[object, ...]) -> str:
        """Returns the type of the plain values that at least one of the dtypes can hold."""
        kinds = _kinds(dtypes)
        widest = [kind for kind in kinds if kind in _NUMBERS][-1:]
        others = [kind for kind in kinds if kind in ("Bool", "String")]
        names = [f"{kind}Like" for kind in widest + others] or ["NoReturn"]
        return " | ".join(map(self._scope.name, names))

    def _item(self, attr: Attr) -> str:
        scope = self._scope
        match attr.kind:
            case "type":
                element = scope.name("Any") if attr.is_list else scope.type_variable(attr)
                names = [f"{kind}Name" for kind in _kinds(attr.allowed or ())] or ["DTypeName"]
                return " | ".join([scope.generic("DTypeLike", element), *map(scope.name, names)])
            case "bool" | "int" | "float":
                return scope.name(f"{attr.kind.title()}Like")
            case "string" if attr.allowed:  # A gradient passes on the bytes from `op.get_attr`.
                return f"{super()._item(attr)} | {scope.builtin('bytes')}"
        return super()._item(attr)


@functools.lru_cache(maxsize=1024)
def _kinds(dtypes: tuple[object, ...]) -> list[str]:
    found = {dtype_family(str(dtype)).replace("Quantized", "Int") for dtype in dtypes}
    return [kind for kind in _KINDS if kind in found]
