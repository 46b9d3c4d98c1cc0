"""Times the generator on TensorFlow's whole registry, written out as C++."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from benchmarks.generator import EARLIER, ROOT, command_seconds, earlier_tree, generate, registry
from benchmarks.measure import Row
from opwright import _proto

_OPS_PER_FILE = 50
_FLAGS = {
    "is_commutative": "SetIsCommutative",
    "is_aggregate": "SetIsAggregate",
    "is_stateful": "SetIsStateful",
    "allows_uninitialized_input": "SetAllowsUninitializedInput",
    "is_distributed_communication": "SetIsDistributedCommunication",
}
_SHAPE_FUNCTION = """SetShapeFn([](InferenceContext* c) {
      ShapeHandle shape;
      TF_RETURN_IF_ERROR(c->WithRankAtLeast(c->input(0), 1, &shape));
      c->set_output(0, shape);
      return absl::OkStatus();
    })"""


def reading(scratch: Path) -> Iterator[Row]:
    ops = _read(registry(scratch))
    folder = scratch / "cc"
    folder.mkdir(exist_ok=True)
    for start in range(0, len(ops), _OPS_PER_FILE):
        blocks = "".join(map(_block, ops[start : start + _OPS_PER_FILE]))
        header = '#include "tensorflow/core/framework/op.h"\nusing namespace tensorflow;\n'
        (folder / f"ops_{start}.cc").write_text(header + blocks, "utf-8")
    sources, text = folder / "*.cc", scratch / "from_cpp.pbtxt"
    extract = "extract", str(sources), f"--out={text}"
    trees = earlier_tree(scratch), ROOT
    times = [[command_seconds(tree, scratch, *extract) for tree in trees] for _ in range(5)]
    assert _read(text) == ops
    theirs, ours = map(min, zip(*times, strict=True))
    work = f"{len(ops):,} ops in C++"
    yield Row(f"Read {work}", f"commit {EARLIER}", ours, theirs, 1.25, is_detail=True)

    packages = {sources: scratch / "from_cpp", text: scratch / "from_text"}
    turns = [tuple(generate(*each, cold=False) for each in packages.items()) for _ in range(10)]
    from_cpp, from_text = (min(runs).seconds for runs in zip(*turns, strict=True))
    yield Row(f"Generate {work}, nothing changed", "the same from text", from_cpp, from_text, 1.1)


def _read(path: Path) -> list[_proto.OpDef]:
    ops = list(text_format.Parse(path.read_bytes(), _proto.OpList()).op)
    for arg in (arg for op in ops for arg in (*op.input_arg, *op.output_arg)):
        arg.ClearField("experimental_full_type")
    for op in ops:  # Only a few internal ops have these.
        for part in (op, *op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    return ops


def _block(op: _proto.OpDef) -> str:
    calls = [f"Input({json.dumps(_arg(arg))})" for arg in op.input_arg]
    calls += (f"Output({json.dumps(_arg(arg))})" for arg in op.output_arg)
    calls += (f"Attr({json.dumps(_attr(attr))})" for attr in op.attr)
    calls += (f"{method}()" for field, method in _FLAGS.items() if getattr(op, field))
    if op.HasField("deprecation"):
        calls.append(
            f"Deprecated({op.deprecation.version}, {json.dumps(op.deprecation.explanation)})"
        )
    calls += _SHAPE_FUNCTION, f"Doc({json.dumps(op.summary)})"
    return "\n    .".join([f'REGISTER_OP("{op.name}")', *calls]) + ";\n\n"


def _arg(arg: _proto.OpDef.ArgDef) -> str:
    kind = arg.type_attr or arg.type_list_attr or _dtype(arg.type)
    kind = f"{arg.number_attr} * {kind}" if arg.number_attr else kind
    return f"{arg.name}: Ref({kind})" if arg.is_ref else f"{arg.name}: {kind}"


def _attr(attr: _proto.OpDef.AttrDef) -> str:
    is_list, spec = attr.type.startswith("list("), attr.type
    allowed = attr.allowed_values.list
    if choices := list(map(_dtype, allowed.type)) or _values(allowed):
        spec = ("list({%s})" if is_list else "{%s}") % ", ".join(choices)
    if attr.has_minimum:
        spec += f" >= {attr.minimum}"
    if attr.HasField("default_value"):
        values = ", ".join(_values(attr.default_value.list if is_list else attr.default_value))
        spec += f" = [{values}]" if is_list else f" = {values}"
    return f"{attr.name}: {spec}"


def _values(message: Any) -> list[str]:
    """Returns the values of a message's one field, in the text format."""
    texts = []
    for field, value in message.ListFields():
        for item in value if hasattr(value, "append") else [value]:
            written = io.StringIO()
            text_format.PrintFieldValue(field, item, written, as_one_line=True)
            texts.append(written.getvalue().strip())
    return texts


def _dtype(number: "_proto.DataType.ValueType") -> str:
    return _proto.DataType.Name(number).removeprefix("DT_").lower()
