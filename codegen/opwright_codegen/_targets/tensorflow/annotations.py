"""The annotations of a wrapper that runs on TensorFlow."""

from collections.abc import Iterable

from opwright_codegen._definitions.model import Arg, Attr
from opwright_codegen._python.annotations import Annotator


class TensorFlowAnnotator(Annotator):
    """Annotates for `tf.Tensor`, whose type says nothing of its dtype."""

    def variables(self, args: Iterable[Arg]) -> list[str]:
        return []

    def input(self, arg: Arg) -> str:
        return self._one_or_list("Input", arg)

    def output(self, arg: Arg) -> str:
        return self._one_or_list("Tensor", arg)

    def _one_or_list(self, name: str, arg: Arg) -> str:
        one = self._scope.name(name)
        return self._scope.generic("Sequence", one) if arg.is_list else one

    def _item(self, attr: Attr) -> str:
        return self._scope.name("DTypeLike") if attr.kind == "type" else super()._item(attr)
