"""The default of a func attr keeps the attrs that it gives to its function."""

import numpy as np
import pytest
from google.protobuf import text_format

import opwright as ow
from codegen.definitions import X, Y, api, attr, function, node_of, op
from opwright import _proto

VALUES = [
    *("f: 0.5", "f: inf", "i: -3", "b: true", r's: "\377\'"', "type: DT_HALF", "list {}"),
    *("shape { dim { size: -1 } }", "shape { unknown_rank: true }", 'list { s: ["a", "b"] }'),
    *('func { name: "G" }', function("i: 1"), f"list {{ {function('b: false')} }}"),
]
STORED = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "CallDefault" input: "x" }
versions { producer: 1000 }
library { function {
  signature {
    name: "F"
    input_arg { name: "x" type: DT_FLOAT }
    output_arg { name: "y" type: DT_FLOAT }
    attr { name: "alpha" type: "float" default_value { f: 1 } }
  }
  node_def {
    name: "leaky" op: "LeakyRelu" input: "x"
    attr { key: "alpha" value { placeholder: "alpha" } }
  }
  ret { key: "y" value: "leaky:activations:0" }
} }
"""


def test_a_node_has_the_whole_default(project):
    defaults = {f"f{number}": function(value) for number, value in enumerate(VALUES)}
    attrs = [attr(name, "func", default) for name, default in defaults.items()]
    defaults["many"] = f"list {{ {' '.join(defaults.values())} }}"
    package = project.package(op("A", X, Y, *attrs, attr("many", "list(func)", defaults["many"])))
    expected = {key: text_format.Parse(text, _proto.AttrValue()) for key, text in defaults.items()}
    assert dict(node_of(package.a).attr) == expected
    assert not node_of(package.a, f0="H").attr["f0"].func.attr


def test_a_stored_node_calls_the_function_with_the_attrs_of_the_default(project):
    package = project.package(op("CallDefault", X, Y, attr("f", "func", function("f: 0.25"))))
    ow.kernel("CallDefault", replace=True)(lambda x, *, f: f(x)[0])
    project.write({"graph.pbtxt": STORED})
    graph = ow.load_graph("graph.pbtxt")
    assert ow.Session(graph).run(["y:0"], {"x:0": np.float32(-8)}) == [-2]
    with pytest.raises(ow.NotFoundError, match=r"F\[alpha=0.25\]"):
        package.call_default(1.0)
    with graph.as_default():
        added = package.call_default(1.0)
    with pytest.raises(ow.NotFoundError, match=r"F\[alpha=0.25\]"):
        ow.Session(graph).run([added])


@pytest.mark.parametrize(
    ("default", "layer", "words"),
    [
        (function('placeholder: "T"'), "", 'attr "alpha" is a placeholder'),
        (function("list { i: 1 f: 1 }"), "", 'attr "alpha" must be a list'),
        (None, f'attr {{ name: "f" default_value {{ {function("i: 1")} }} }}', "OpDef's default"),
    ],
)
def test_a_default_that_a_call_could_not_pass_is_refused(project, default, layer, words):
    project.define(op("A", attr("f", "func", default)), api("A", layer))
    assert words in project.run("generate", status=1).stderr
