"""`opwright kernels` finds the mistakes in a library that is really compiled and loaded."""

import ctypes
import json
import shutil
import sys

import pytest

from processes import opwright, python, run

tf = pytest.importorskip("tensorflow")
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("c++"), reason="needs Linux and a C++ compiler"
)

OPS = """
#include "tensorflow/core/framework/op_kernel.h"
using namespace tensorflow;

REGISTER_OP("Sound").Input("x: N * T").Input("rest: L").Input("state: Ref(float)")
    .Attr("N: int >= 2").Attr("T: {int64}").Attr("L: list(type)").Attr("window: list(int)")
    .Attr("size: shape").Attr("fill: tensor").Attr("rate: float = 0.1").Deprecated(1, "Old.");
REGISTER_OP("Bare").Input("x: float");
REGISTER_OP("Uneven").Input("x: T").Attr("T: {float, double}");
REGISTER_OP("Nosy").Attr("window: list(int)").Attr("deep: bool = false");
REGISTER_OP("Misread").Attr("rate: int = 1");
REGISTER_OP("Fatal");
REGISTER_OP("Twice");

struct Plain : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext*) override { abort(); }
};
struct Windowed : Plain {
  explicit Windowed(OpKernelConstruction* c) : Plain(c) {
    std::vector<int> window;
    OP_REQUIRES_OK(c, c->GetAttr("window", &window));
    OP_REQUIRES(c, window.size() == 4, absl::InvalidArgumentError("It needs four sizes."));
    bool deep = false;
    int depth;
    if (c->HasAttr("deep")) OP_REQUIRES_OK(c, c->GetAttr("deep", &deep));
    if (deep) OP_REQUIRES_OK(c, c->GetAttr("depth", &depth));
  }
};
struct Misread : Plain {
  float rate;
  explicit Misread(OpKernelConstruction* c) : Plain(c) {
    OP_REQUIRES_OK(c, c->GetAttr("rate", &rate));
  }
};
struct Fatal : Plain {
  explicit Fatal(OpKernelConstruction* c) : Plain(c) { LOG(FATAL) << "Not today."; }
};
REGISTER_KERNEL_BUILDER(Name("Sound").Device(DEVICE_CPU), Windowed);
REGISTER_KERNEL_BUILDER(Name("Baer").Device(DEVICE_CPU), Plain);
REGISTER_KERNEL_BUILDER(Name("Uneven").Device(DEVICE_CPU).TypeConstraint<float>("T"), Plain);
REGISTER_KERNEL_BUILDER(Name("Uneven").Device(DEVICE_CPU).TypeConstraint<bool>("T"), Plain);
REGISTER_KERNEL_BUILDER(Name("Nosy").Device(DEVICE_CPU), Windowed);
REGISTER_KERNEL_BUILDER(Name("Misread").Device(DEVICE_CPU), Misread);
REGISTER_KERNEL_BUILDER(Name("Fatal").Device(DEVICE_CPU), Fatal);
REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_CPU), Plain);
REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_CPU), Plain);
"""
GRADIENTS = """import tensorflow as tf
tf.no_gradient("Sound")
tf.no_gradient("Unevne")
"""
CONFIG = """
[tool.opwright]
ops = "ops.pbtxt"
out = "made"
target = "tensorflow"
library = "_ops.so"
"""


def compile_library(folder, source, *more):
    (folder / "made").mkdir(exist_ok=True)
    (folder / "ops.cc").write_text(source)
    flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags(), *more]
    run("c++", "-shared", "-fPIC", "-DNDEBUG", "ops.cc", "-o", "made/_ops.so", *flags, cwd=folder)


def test_each_mistake_is_found(tmp_path):
    compile_library(tmp_path, OPS)
    config = CONFIG.replace("ops.pbtxt", "ops.cc") + 'kernels = "._gradients"'
    (tmp_path / "pyproject.toml").write_text(config)
    (tmp_path / "made/_gradients.py").write_text(GRADIENTS)
    opwright("generate", cwd=tmp_path)
    done = opwright("kernels", "--format=json", cwd=tmp_path, status=1)
    found = {(each["op"], each["code"]): each for each in json.loads(done.stdout)}
    words = {
        ("Bare", "missing-kernel"): "_ops.so",
        ("Baer", "missing-op"): '"Bare"',
        ("Uneven", "missing-dtype"): "float64",
        ("Uneven", "unreachable-kernel"): "bool",
        ("Nosy", "kernel-parameters"): '"depth"',
        ("Misread", "kernel-parameters"): '"rate" as float',
        ("Fatal", "kernel-crash"): "Not today.",
        ("Twice", "kernel-parameters"): "two kernels",
        ("Unevne", "missing-op"): '"Uneven"',
    }
    assert found.keys() == words.keys() and not done.stderr
    assert all(words[key] in found[key]["message"] for key in words), found
    stray = found["Unevne", "missing-op"]
    assert (stray["file"], stray["line"]) == ("made/_gradients.py", 3)


@pytest.mark.parametrize(
    ("symbol", "advice"),
    [("TF_NewSessionOptions", "-l:libtensorflow_cc.so.2"), ("my_helper", "link the source")],
)
def test_missing_symbol_is_named_with_its_remedy(tmp_path, symbol, advice):
    if hasattr(ctypes.CDLL(None), symbol):
        pytest.skip("this release of TensorFlow offers the symbol to every library")
    source = f'extern "C" void {symbol}(); void use() {{ {symbol}(); }}'
    compile_library(tmp_path, source)
    (tmp_path / "pyproject.toml").write_text(CONFIG)
    (tmp_path / "ops.pbtxt").write_text('op { name: "NoOp" }')
    opwright("generate", cwd=tmp_path)
    on_import = python("-c", "import made", cwd=tmp_path, status=1).stderr.splitlines()[-1]
    for message in on_import, opwright("kernels", cwd=tmp_path, status=1).stdout:
        assert f"needs the symbol {symbol}" in message and advice in message
    if advice.startswith("-l"):
        compile_library(tmp_path, source, advice)
        opwright("kernels", cwd=tmp_path)
