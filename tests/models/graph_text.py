"""GraphDefs as text, from parts."""

from pathlib import Path

import opwright as ow

FLOAT = "type: DT_FLOAT"


def node(name, op, *inputs, field="node", **attrs):
    parts = [f'name: "{name}" op: "{op}"', *(f'input: "{source}"' for source in inputs)]
    parts += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f"{field} {{ {' '.join(parts)} }}\n"


def const(name, dtype, sizes, values):
    dims = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    tensor = f"tensor {{ dtype: {dtype} tensor_shape {{ {dims} }} {values} }}"
    return node(name, "Const", dtype=f"type: {dtype}", value=tensor)


def load(*parts):
    Path("graph.pbtxt").write_text("".join(parts), "utf-8")
    return ow.load_graph("graph.pbtxt")


X = node("x", "Placeholder", dtype=FLOAT)
# A list of [unset, 7] as TensorFlow stores it, and its elements stacked.
_LIST = r"""variant_val { type_name: "tensorflow::TensorList"
  metadata: "\001\000\001\377\377\377\377\377\377\377\377\377\001"
  tensors { dtype: DT_FLOAT tensor_shape {} float_val: 7 } }"""
STORED_LIST = (
    const("list", "DT_VARIANT", [], _LIST)
    + const("any_shape", "DT_INT32", [], "int_val: -1")
    + node("stacked", "TensorListStack", "list", "any_shape", element_dtype=FLOAT)
)
NEGATION = X + node("y", "Neg", "x", T=FLOAT)
CALL_WITH_ATTRS = f"""{X} {node("y", "Twice", "x", T=FLOAT)}
library {{ function {{
  signature {{
    name: "Twice"
    input_arg {{ name: "a" type_attr: "T" }}
    output_arg {{ name: "b" type_attr: "T" }}
    attr {{ name: "T" type: "type" }}
  }}
  {node("sum", "AddN", "a", "a", field="node_def", T='placeholder: "T"', N="i: 2")}
  ret {{ key: "b" value: "sum:sum:0" }}
}} }}
"""
