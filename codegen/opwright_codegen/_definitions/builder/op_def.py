"""Makes an OpDef of a block, and reports each call that TensorFlow would refuse."""

import contextlib
from collections.abc import Iterator

from opwright import _proto
from opwright_codegen._definitions.builder.block import Block, Call
from opwright_codegen._definitions.builder.doc import apply_doc
from opwright_codegen._definitions.builder.scanner import BadSpec, as_text, excerpt
from opwright_codegen._definitions.builder.specs import read_arg, read_attr
from opwright_codegen._definitions.places import FieldPath, Origin, PlacedEntry
from opwright_codegen._diagnostics import Diagnostic, Error, Location

_FLAGS = {
    "SetIsCommutative": "is_commutative",
    "SetIsAggregate": "is_aggregate",
    "SetIsStateful": "is_stateful",
    "SetDoNotOptimize": "is_stateful",
    "SetAllowsUninitializedInput": "allows_uninitialized_input",
    "SetIsDistributedCommunication": "is_distributed_communication",
}
_ARG_FIELDS = {"Input": "input_arg", "Output": "output_arg"}


class OpDefBuilder:
    """Builds the OpDef of a block. `op_def` is complete only if there are no `mistakes`."""

    def __init__(self, block: Block) -> None:
        self.op_def = _proto.OpDef(name=block.name.decode(errors="replace"))
        self.mistakes: list[Diagnostic] = []
        self._places: dict[FieldPath, Location] = {(): block.location}
        self.origin = Origin(PlacedEntry(block.location, known=self._places))
        self._attrs: dict[str, _proto.OpDef.AttrDef] = {}
        self._is_documented = self._has_shape_function = False
        # Arguments name attrs, and the doc names both, wherever they are in the block.
        # A mistake in one step would only echo in the next.
        for methods, apply in [
            ({"Attr"}, self._add_attr),
            (_ARG_FIELDS.keys(), self._add_arg),
            ({"Doc"}, self._document),
            ({"Deprecated"}, self._deprecate),
            (_FLAGS.keys(), self._set_flag),
            ({"SetShapeFn"}, self._set_shape_function),
        ]:
            for call in block.calls:
                if call.method in methods:
                    with self._reporting(call):
                        apply(call)
            if self.mistakes:
                break

    @contextlib.contextmanager
    def _reporting(self, call: Call) -> Iterator[None]:
        try:
            yield
        except BadSpec as error:
            argument = "..." if call.method == "SetShapeFn" else excerpt(call.text.strip())
            message = f"{call.method}({argument}): {error}"
            self.mistakes.append(Diagnostic(call.location, Error.SPEC, self.op_def.name, message))

    def _add_attr(self, call: Call) -> None:
        self._places[(("attr", len(self.op_def.attr)),)] = call.location
        self.op_def.attr.append(read_attr(call.text))
        self._attrs.setdefault(self.op_def.attr[-1].name, self.op_def.attr[-1])

    def _add_arg(self, call: Call) -> None:
        field = _ARG_FIELDS[call.method]
        args = getattr(self.op_def, field)
        self._places[((field, len(args)),)] = call.location
        args.append(arg := read_arg(call.text, self._attrs))
        length = self._attrs.get(arg.number_attr or arg.type_list_attr)
        if length and not length.has_minimum:
            length.has_minimum, length.minimum = True, 1
        if arg.type == _proto.DT_RESOURCE:
            self.op_def.is_stateful = True

    def _document(self, call: Call) -> None:
        if self._is_documented:
            raise BadSpec("the op has a Doc already; join the two")
        self._is_documented = bool(call.text)
        apply_doc(call.text, self.op_def)

    def _deprecate(self, call: Call) -> None:
        if self.op_def.HasField("deprecation"):
            raise BadSpec("the op is deprecated already; keep one")
        self._places[(("deprecation", 0),)] = call.location
        deprecation = self.op_def.deprecation
        deprecation.SetInParent()
        deprecation.version, deprecation.explanation = call.version, as_text(call.text)

    def _set_shape_function(self, call: Call) -> None:
        if self._has_shape_function:
            raise BadSpec("the op has a shape function already; keep one")
        self._has_shape_function = True

    def _set_flag(self, call: Call) -> None:
        setattr(self.op_def, _FLAGS[call.method], True)
