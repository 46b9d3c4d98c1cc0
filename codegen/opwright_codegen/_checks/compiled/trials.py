"""Makes up small graphs, in which TensorFlow can be asked to construct an op's kernel."""

from collections.abc import Iterator, Mapping
from typing import Any

from opwright import _proto
from opwright_codegen._definitions.values import KINDS
from opwright_codegen._probe.questions import Kernel

NODE = "trial"
_SIZES = (1, 2, 4, 3, 5)

Attrs = dict[str, _proto.AttrValue]


def made_up_attrs(op: _proto.OpDef, kernel: Kernel) -> list[Attrs]:
    """Returns some sets of valid attrs that select a kernel.

    A constructor may ask more of a number or a list than the definition says, so the sets differ
    in their sizes. There are none if the op allows no dtype that the kernel takes.
    """
    dtypes = {}
    for attr in op.attr:
        if attr.type in ("type", "list(type)"):
            allowed = list(attr.allowed_values.list.type)
            taken = kernel.constraints.get(attr.name, allowed)
            usable = [dtype for dtype in taken if not allowed or dtype in allowed]
            if taken and not usable:
                return []
            liked = (attr.default_value.type, _proto.DT_FLOAT)
            fitting = (dtype for dtype in liked if dtype and (dtype in usable or not usable))
            dtypes[attr.name] = next(fitting, None) or usable[0]
    label = {"_kernel": _proto.AttrValue(s=kernel.label.encode())} if kernel.label else {}
    sets: list[Attrs] = []
    for size in _SIZES:
        attrs = {attr.name: _value(attr, size, dtypes.get(attr.name)) for attr in op.attr} | label
        if attrs not in sets:
            sets.append(attrs)
    return sets


def other_modes(op: _proto.OpDef, attrs: Attrs) -> Iterator[Attrs]:
    """Yields `attrs` with one flag or choice changed, as a kernel may read more in some mode."""
    for attr in op.attr:
        current = attrs[attr.name]
        if attr.type == "bool":
            yield attrs | {attr.name: _proto.AttrValue(b=not current.b)}
        elif attr.type == "string":
            others = (choice for choice in attr.allowed_values.list.s if choice != current.s)
            yield from (attrs | {attr.name: _proto.AttrValue(s=choice)} for choice in others)


def trial_graph(op: _proto.OpDef, attrs: Attrs) -> _proto.GraphDef:
    """Returns a graph in which the node `NODE` uses the op, on inputs of unknown shapes."""
    graph = _proto.GraphDef()
    inputs: list[str] = []
    for arg in op.input_arg:
        for dtype in _dtypes(arg, attrs):
            source = graph.node.add(name=f"input_{len(inputs)}")
            source.op = "VariableV2" if arg.is_ref else "Placeholder"
            source.attr["dtype"].CopyFrom(_proto.AttrValue(type=dtype))
            source.attr["shape"].shape.unknown_rank = True
            inputs.append(source.name)
    graph.node.add(name=NODE, op=op.name, input=inputs, device="/device:CPU:0", attr=attrs)
    return graph


def _dtypes(arg: _proto.OpDef.ArgDef, attrs: Mapping[str, _proto.AttrValue]) -> list[Any]:
    if arg.type_list_attr:
        return list(attrs[arg.type_list_attr].list.type)
    dtype = attrs[arg.type_attr].type if arg.type_attr else arg.type
    return [dtype] * (attrs[arg.number_attr].i if arg.number_attr else 1)


def _value(attr: _proto.OpDef.AttrDef, size: int, dtype: int | None) -> _proto.AttrValue:
    kind = attr.type.removeprefix("list(").removesuffix(")")
    is_list = kind != attr.type
    # An empty list is often a default that the constructor does not accept.
    is_empty = is_list and not attr.default_value.list.ListFields()
    if attr.HasField("default_value") and dtype is None and not (is_empty and size > 1):
        return attr.default_value
    size = max(size, attr.minimum)
    items: dict[str, Any] = {
        "string": next(iter(attr.allowed_values.list.s), b""),
        "int": 1 if is_list else size,
        "float": 1 / size,
        "bool": False,
        "type": dtype,
        "shape": {"dim": [{"size": 1}] * size},
        "tensor": {"dtype": _proto.DT_FLOAT, "tensor_shape": {}},
        "func": {"name": "made_up"},
    }
    field, _ = KINDS[kind]
    fields = {"list": {field: [items[kind]] * size}} if is_list else {field: items[kind]}
    return _proto.AttrValue(**fields)
