"""The checks of a compiled library, with a stand-in for TensorFlow and for the library."""

import json
import sys
import zipfile
from pathlib import Path

import pytest
from google.protobuf import text_format

from codegen.definitions import X, Y, allowed, arg, attr, minimum, op
from opwright import _proto
from processes import python

# A "library" is the start of an ELF file, and then JSON that says what loading it does.
TENSORFLOW = """
import contextlib, json, os, sys, types

__version__ = "2.40.1"
ops, kernels, behaviour = [], [], {}
Space = types.SimpleNamespace

def load(path):
    library = json.loads(open(path, "rb").read()[4:])
    print("A library may print.", flush=True)
    if library.get("crashes"):
        print("F0000 check.cc:1] Check failed: ready", "a frame", sep="\\n", flush=True)
        os._exit(134)
    ops.append(bytes.fromhex(library["ops"]))
    behaviour.update(library["errors"])
    for op, device, dtypes in library["kernels"]:
        lists = [Space(name=k, allowed_values=Space(list=Space(type=[v]))) for k, v in dtypes]
        kernels.append(Space(op=op, device_type=device, label="", constraint=lists))
    return ops[-1]

def import_graph_def(graph, name):
    for text, error in behaviour.items():
        if text.encode() in graph:
            if error == "crash":
                os._exit(139)
            raise ValueError(error)

class Anything(contextlib.nullcontext):
    def __init__(self, *args, **kwargs):
        self.enter_result = self
    __getattr__ = __call__ = lambda self, *args, **kwargs: self

Graph, errors = Anything, Space(OpError=OSError)
compat = Space(v1=Space(Session=Anything, GraphDef=Space(FromString=bytes)))
sys.modules["tensorflow.core.protobuf.config_pb2"] = Space(
    ConfigProto=Anything, OptimizerOptions=Anything(), CallableOptions=Anything
)
sys.modules["tensorflow.python.framework.kernels"] = Space(
    get_all_registered_kernels=lambda: Space(kernel=kernels)
)
sys.modules["tensorflow.python.client.pywrap_tf_session"] = Space(
    TF_LoadLibrary=load, TF_GetOpList=bytes, TF_GetBuffer=bytes,
    TF_GetAllOpList=lambda: b"".join(ops),
)
"""
FLOAT, DOUBLE, INT32, INT64 = _proto.DT_FLOAT, _proto.DT_DOUBLE, _proto.DT_INT32, _proto.DT_INT64
CONFIG = 'target = "tensorflow"\nlibrary = "_ops.so"\n'
REALS = attr("T", "type", more=allowed("type: [DT_FLOAT, DT_DOUBLE]"))
INDEX = attr("I", "type", more=allowed("type: [DT_INT32, DT_INT64]"))


@pytest.fixture
def check(project, monkeypatch):
    """Returns a function that runs `kernels`, and gives each message by its op and code."""
    project.write({"stand_in/tensorflow/__init__.py": TENSORFLOW})
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "stand_in"))

    def check(defined, compiled=None, kernels=(), errors=None, config="", **more):
        project.define(defined, config=CONFIG + config)
        ops = text_format.Parse(compiled or defined, _proto.OpList()).SerializeToString().hex()
        rows = [(name, device, list(dtypes.items())) for name, device, dtypes in kernels]
        library = {"ops": ops, "kernels": rows, "errors": errors or {}, **more}
        project.write({f"{project.name}/_ops.so": "\x7fELF" + json.dumps(library)})
        found = {}
        for each in project.findings("kernels", "--python", sys.executable):
            found.setdefault((each["op"], each["code"]), []).append(each["message"])
        return {key: "\n".join(messages) for key, messages in found.items()}

    return check


def on_cpu(*names):
    return [(name, "CPU", {}) for name in names]


def test_each_field_that_differs_is_named(check):
    def both(ours, theirs):
        return [X, Y, *ours], [X, Y, *theirs]

    cases = {
        'default of attr "n" is 4 here, but 3 in _ops.so': both(
            [attr("n", "int", "i: 4")], [attr("n", "int", "i: 3")]
        ),
        "is 0.0 here, but -0.0": both(
            [attr("f", "float", "f: 0")], [attr("f", "float", "f: -0.0")]
        ),
        "is 4 here, but not set": both([attr("n", "int", "i: 4")], [attr("n", "int")]),
        'minimum of attr "n" is 1': both([attr("n", "int", more=minimum(1))], [attr("n", "int")]),
        'type of attr "n" is int here, but float': both([attr("n", "int")], [attr("n", "float")]),
        "is [float32, float64] here, but [float32] in": both(
            [REALS], [attr("T", "type", more=allowed("type: DT_FLOAT"))]
        ),
        "attrs is [] here, but [n]": both([], [attr("n", "int")]),
        "inputs is [x, z] here, but [z, x]": ([X, arg("input", "z")], [arg("input", "z"), X]),
        'output "y" is float32 here, but int32': ([Y], [arg("output", "y", "type: DT_INT32")]),
        "is_stateful is true here": both(["is_stateful: true"], []),
        "is_commutative is false here": both([], ["is_commutative: true"]),
        "deprecation is from version 3": both(["deprecation { version: 3 }"], []),
    }
    names = [f"Op{number}" for number in range(len(cases))]
    ours, theirs = (
        "".join(op(name, *case[side]) for name, case in zip(names, cases.values(), strict=True))
        for side in (0, 1)
    )
    found = check(ours, theirs, on_cpu(*names))
    assert len(found) == len(cases)
    for name, words in zip(names, cases, strict=True):
        assert words in found[name, "library-differs"]


def test_docs_and_the_order_of_attrs_and_dtypes_do_not_count(check):
    nan, swapped = attr("f", "float", "f: nan"), allowed("type: [DT_DOUBLE, DT_FLOAT]")
    ours = op("A", X, REALS, nan, 'summary: "New."')
    assert not check(ours, op("A", X, nan, attr("T", "type", more=swapped)), on_cpu("A"))


def test_ops_and_kernels_that_only_one_side_has(check):
    ours = op("Fresh", X) + op("Idle", X) + op("LeftOut", X)
    theirs = op("Old", X) + op("Idle", X) + op("LeftOutToo", X)
    found = check(ours, theirs, on_cpu("Old", "Idel"), config='exclude = "LeftOut*"')
    assert found.keys() == {
        ("Fresh", "library-differs"),
        ("Old", "library-differs"),
        ("Idle", "missing-kernel"),
        ("Idel", "missing-op"),
    }
    assert 'did you mean "Idle"' in found["Idel", "missing-op"]


def test_dtypes_are_compared_with_those_of_the_kernels(check):
    kernels = {
        "Whole": [("CPU", {"T": FLOAT}), ("DEFAULT", {"T": DOUBLE})],
        "ForGpus": [("GPU", {"T": FLOAT}), ("GPU", {"T": DOUBLE})],
        "Narrow": [("CPU", {"T": FLOAT}), ("GPU", {"T": DOUBLE})],
        "Wide": [("CPU", {"T": each}) for each in (FLOAT, DOUBLE, INT64)],
        "Diagonal": [("CPU", {"T": FLOAT, "I": INT32}), ("CPU", {"T": DOUBLE, "I": INT64})],
        "Misspelt": [("CPU", {"Tt": FLOAT})],
    }
    ops = "".join(op(name, X, REALS, INDEX) for name in kernels)
    found = check(ops, kernels=[(name, *each) for name in kernels for each in kernels[name]])
    assert "no CPU kernel for T = float64," in found.pop(("Narrow", "missing-dtype"))
    assert "T = int64" in found.pop(("Wide", "unreachable-kernel"))
    assert "T = float32 together with I = int64" in found.pop(("Diagonal", "missing-dtype"))
    assert 'on "Tt"' in found.pop(("Misspelt", "kernel-parameters"))
    assert not found


def test_constructor_is_blamed_only_for_what_no_caller_can_mend(check):
    errors = {
        "Curious": "No attr named 'ordered' in NodeDef:",
        "Careless": "AttrValue had value with type 'int' when 'float' expected",
        "Choosy": "n must be a prime above 100",
        "Doomed": "crash",
        "seldom": "No attr named 'rate' in NodeDef:",
    }
    names = ["Careless", "Choosy", "Curious", "Doomed", "Sound"]
    modes = attr("mode", "string", more=allowed('s: ["often", "seldom"]'))
    ops = "".join(op(name, X, attr("n", "int", "i: 1")) for name in names) + op("Modal", X, modes)
    found = check(ops, kernels=on_cpu(*names, "Modal"), errors=errors)
    assert '"ordered"' in found.pop(("Curious", "kernel-parameters"))
    assert '"n" as float, but its type is int' in found.pop(("Careless", "kernel-parameters"))
    assert '"rate"' in found.pop(("Modal", "kernel-parameters"))
    assert "139" in found.pop(("Doomed", "kernel-crash"))
    assert not found


def test_crash_while_loading_is_a_finding(check):
    [message] = check(op("A", X), crashes=True).values()
    assert "crashes TensorFlow 2.40 as it loads: F0000 check.cc:1] Check failed: ready" in message


@pytest.mark.parametrize(
    ("content", "words"), [(None, "is missing"), ("", "is empty"), ("Text.", "no compiled library")]
)
def test_file_that_is_no_library_is_found_without_tensorflow(project, content, words):
    project.define(op("A", X), config=CONFIG)
    project.write({} if content is None else {f"{project.name}/_ops.so": content})
    [finding] = project.findings("kernels")
    assert (finding["code"], Path(finding["file"]).name) == ("load-failed", "_ops.so")
    assert words in finding["message"]


def test_library_for_the_release_of_the_given_python_is_checked(project, check):
    check(op("A", X), kernels=on_cpu("A"))
    project.define(op("A", X), config=CONFIG.replace("_ops", "_ops.{tensorflow}"))
    library = (project.out / "_ops.so").rename(project.out / "_ops.2.39.so")
    [finding] = project.findings("kernels", "--python", sys.executable)
    assert finding["file"].endswith("_ops.2.40.so")
    library.rename(project.out / "_ops.2.40.so")
    assert not project.findings("kernels", "--python", sys.executable)


def test_check_that_cannot_load_the_library_does_not_pass(project, check, monkeypatch):
    check(op("A", X), kernels=on_cpu("A"))
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    assert "--python" in project.run("kernels", status=2).stderr
    assert "no such program" in project.run("kernels", "--python=absent", status=2).stderr
    project.write({"stand_in/tensorflow/__init__.py": "raise ImportError('no AVX here')"})
    assert "no AVX here" in project.run("kernels", "--python", sys.executable, status=2).stderr


def test_extract_loads_a_library_in_the_given_python(project, check):
    check(op("A", X))
    project.write({"stand_in/tensorflow/__init__.py": TENSORFLOW + "raw_ops = None"})
    project.run("extract", project.out / "_ops.so", "--python", sys.executable, "--out=got.pbtxt")
    assert 'name: "A"' in Path("got.pbtxt").read_text("utf-8")


BUILD = """
[tool.hatch.build.hooks.opwright]
[tool.hatch.build.targets.wheel]
packages = ["{0}"]
[project]
name = "{0}"
version = "1"
"""


def test_wheel_is_built_only_if_its_library_fits_and_records_the_release(project, check):
    config = BUILD.format(project.name)
    check(op("A", X), op("A", X, Y), config=config)
    refusal = python("-m", "hatchling", "build", "-t", "wheel", status=1).stderr
    assert "the list of outputs is [] here, but [y] in _ops.so" in refusal
    assert "Traceback" not in refusal and not list(Path("dist").iterdir())

    check(op("A", X), config=config)
    python("-m", "hatchling", "build", "-t", "wheel")
    with zipfile.ZipFile(next(Path("dist").iterdir())) as wheel:
        assert wheel.read(f"{project.name}/_ops.so.release") == b"2.40\n"
