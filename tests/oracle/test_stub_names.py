"""What the generator assumes of TensorFlow's own wrappers holds for the installed release."""

import ast
import builtins
import inspect
import keyword
import random

import pytest
from click.testing import CliRunner
from google.protobuf import text_format

from codegen.definitions import X, Y, arg, attr, op
from opwright_codegen.__main__ import main
from opwright_codegen._definitions.model import Attr
from opwright_codegen._targets import TARGETS

tf = pytest.importorskip("tensorflow")

WORDS = sorted({*keyword.kwlist, *dir(builtins), "StandardError", "name"} - {"bool", "float"})


def run(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def stubs(folder, out, file):
    run(
        "generate",
        f"--ops={folder}/ops.pbtxt",
        "--target=tensorflow-stubs",
        f"--out={folder}/{out}",
    )
    body = ast.parse((folder / out / file).read_text()).body
    functions = (node for node in body if isinstance(node, ast.FunctionDef))
    return {f.name: [x.arg for x in f.args.args + f.args.kwonlyargs] for f in functions}


def signatures(members):
    return {name: list(inspect.signature(member).parameters) for name, member in members.items()}


def loaded_wrappers(definition):
    """Takes the steps of `tf.load_op_library`, which fails if they raise."""
    from tensorflow.core.framework.op_def_pb2 import OpList
    from tensorflow.python.framework._pywrap_python_op_gen import GetPythonWrappers

    def run_source(ops):
        exec(GetPythonWrappers(text_format.Parse(ops, OpList()).SerializeToString()), module := {})
        return module

    try:
        module = run_source(definition)
    except (SyntaxError, ValueError):
        return {}
    own = module.keys() - run_source("").keys()
    return {n: module[n] for n in own if inspect.isfunction(module[n]) and "_fallback" not in n}


def test_stubs_of_a_library_have_the_functions_and_parameters_of_its_module(tmp_path):
    draw = random.Random(0)
    words = [word for word in WORDS if word[0].isalpha()]
    names = {word.lower(): word[0].upper() + word[1:] for word in words}
    names |= {
        n: f"Op{n}x" + "".join(draw.choices(["A", "b", "2", "_", ">C"], k=5)) for n in range(99)
    }
    # The module imports Any and List, so those names say nothing of its wrappers.
    ops = [op(name, X) for name in names.values() if name not in ("Any", "List")]
    for n, word in enumerate(words):
        ops.append(op(f"Takes{n}", attr("k", "int", "i: 1"), attr("r", "int"), arg("input", word)))
        ops.append(op(f"Gives{n}", Y, arg("output", word)))
    (tmp_path / "ops.pbtxt").write_text("".join(ops))
    expected = {name: member for each in ops for name, member in loaded_wrappers(each).items()}
    assert stubs(tmp_path, "lib", "__init__.pyi") == signatures(expected)


def test_stubs_of_the_registry_have_the_functions_and_parameters_of_raw_ops(tmp_path):
    run("extract", f"--out={tmp_path}/ops.pbtxt")
    expected = {name: member for name, member in vars(tf.raw_ops).items() if name[0].isupper()}
    assert stubs(tmp_path, "tensorflow", "raw_ops.pyi") == signatures(expected)


@pytest.mark.parametrize("in_graph", [False, True])
@pytest.mark.parametrize(
    ("name", "value"), [("Conj", 1j), ("Conj", 1), ("LeakyRelu", 1), ("Relu", 1), ("Relu", 2**40)]
)
def test_a_python_value_gets_the_dtype_that_breaking_expects(name, value, in_graph):
    from tensorflow.python.framework import op_def_registry

    [defined] = (each for each in op_def_registry.get(name).attr if each.name == "T")
    allowed = tuple(tf.as_dtype(number).name for number in defined.allowed_values.list.type)
    default = tf.as_dtype(number).name if (number := defined.default_value.type) else None
    ours = Attr("T", "T", "", "type", False, None, allowed, default, origin=None)

    def call():
        return getattr(tf.raw_ops, name)(**{"input" if name == "Conj" else "features": value})

    found = (tf.function(call, autograph=False) if in_graph else call)().dtype.name
    assert TARGETS["tensorflow"].dtype_of_constant(value, ours, 0) == found
