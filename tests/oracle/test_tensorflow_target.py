"""A package for `target = "tensorflow"` behaves as TensorFlow's own wrappers do."""

import importlib
import itertools
import pickle
import typing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import opwright as ow
from codegen.definitions import X, Y, api, arg, attr, endpoint, function, op
from kernels import catalogue, outcomes
from opwright._ops.registry import compiled_libraries, libraries
from opwright_codegen.__main__ import main

tf = pytest.importorskip("tensorflow")

ROOT = Path(__file__).parents[2]
SAMPLERS = catalogue.load().values()
RELEASE = ".".join(tf.__version__.split(".")[:2])
# The releases that crash on an op's samples, also through tf.raw_ops.
CRASHES = {
    "QueueSizeV2": ("2.19", "2.20", "2.21"),
    "Transpose": ("2.19",),
    "UnicodeDecodeWithOffsets": ("2.19", "2.20", "2.21"),
}
_numbers = itertools.count()


def imported(folder, *flags):
    name = f"for_tensorflow_{next(_numbers)}"
    arguments = ["generate", "--target=tensorflow", f"--out={folder / name}", *flags]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module(name)


@pytest.fixture(scope="module")
def ops(tmp_path_factory):
    """The standard ops, which have TensorFlow's signatures."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        return imported(tmp_path_factory.mktemp("standard"), "--kernels=math")


@pytest.fixture
def package(tmp_path):
    def package(definitions, layer="", *flags):
        (tmp_path / "ops.pbtxt").write_text(definitions)
        (tmp_path / "api.pbtxt").write_text(layer)
        sources = f"--ops={tmp_path}/ops.pbtxt", f"--api-defs={tmp_path}/api.pbtxt"
        return imported(tmp_path, *sources, *flags)

    yield package
    compiled_libraries.clear()


def registered(definition):
    """Tells TensorFlow of an op without compiling it, which is enough for graphs."""
    from tensorflow.lite.python.convert import register_custom_opdefs

    register_custom_opdefs([definition.strip().removeprefix("op {").removesuffix("}")])
    return definition


def refuse_fast_path(*arguments):
    from tensorflow.python.eager import core

    raise core._FallbackException


@pytest.mark.parametrize("path", ["fast", "slow"])
@pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda sampler: sampler.op)
def test_values_errors_and_gradients_are_those_of_raw_ops(ops, sampler, path, monkeypatch):
    if not hasattr(tf.raw_ops, sampler.op):
        pytest.skip("this release of TensorFlow lacks the op")
    if RELEASE in CRASHES.get(sampler.op, ()):
        pytest.skip("this release of TensorFlow crashes on the samples")
    if path == "slow":
        from tensorflow.python import pywrap_tfe

        monkeypatch.setattr(pywrap_tfe, "TFE_Py_FastPathExecute", refuse_fast_path)
    ours, theirs = outcomes.TensorFlow(tf, ops.raw_ops), outcomes.TensorFlow(tf)
    for seed in range(3):
        want = outcomes.values(theirs, sampler, seed)
        outcomes.assert_matches(outcomes.values(ours, sampler, seed), want, sampler.tolerance)
    if not sampler.is_scenario:
        want = outcomes.gradients(theirs, sampler, 0)
        outcomes.assert_matches(outcomes.gradients(ours, sampler, 0), want, sampler.tolerance)


def test_python_values_take_the_dtypes_that_tensorflow_gives_them(ops):
    assert ops.add(tf.constant(1, tf.float64), 2).dtype == tf.float64
    assert ops.add(2, tf.Variable(1.0)).dtype == tf.float32
    assert ops.concat([[1], tf.constant([2], tf.int64)], 0).numpy().tolist() == [1, 2]
    assert ops.reshape([1, 2], [tf.constant(2), 1]).shape == (2, 1)
    mixed = ops.raw_ops.IdentityN([1, "a", np.float64(2)])
    assert [x.dtype for x in mixed] == [tf.int32, tf.string, tf.float64]


@pytest.mark.parametrize("dtype", ["int64", np.int64, np.dtype("int64"), tf.int64])
def test_dtype_attr_takes_every_spelling(ops, dtype):
    def shape():
        return ops.shape([1.0], out_type=dtype)

    assert shape().dtype == tf.function(shape)().dtype == tf.int64


def test_mistakes_in_arguments_name_the_argument(ops):
    with pytest.raises(TypeError, match='ConcatV2: "values" must be a list'):
        ops.concat(1, 0)
    with pytest.raises(TypeError, match="transpose_a"):
        ops.matmul([[1.0]], [[1.0]], transpose_a="yes")
    with pytest.raises(RuntimeError, match='only in a graph, as "ref" is a ref'):
        ops.raw_ops.VariableV2(shape=[], dtype=tf.float32)


def test_tape_in_a_function_follows_lists_and_named_results(ops):
    @tf.function
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            [whole] = ops.split(0, x, 1)
            y = ops.raw_ops.TopKV2(whole, 1).values
        return tape.gradient(y, x)

    assert gradient(tf.constant([1.0, 3.0, 2.0])).numpy().tolist() == [0, 1, 0]


def test_func_and_tensor_attrs_and_an_op_without_outputs(ops):
    double = tf.function(lambda x: 2 * x).get_concrete_function(tf.TensorSpec([]))

    @tf.function
    def call():
        double.add_to_graph()
        assert isinstance(ops.raw_ops.NoOp(), tf.Operation)
        return ops.raw_ops.PartitionedCall([ops.raw_ops.Const(2.0, "float32")], ["float32"], double)

    assert call()[0].numpy() == 4
    assert ops.raw_ops.NoOp() is None


def test_names_that_tensorflow_cannot_wrap_and_defaults_of_api_defs(package):
    attrs = {
        "name": ("string", 's: "a"', 's: "b"'),
        "lambda": ("float", "f: 1", "f: inf"),
        "size": ("shape", "shape {}", "shape { unknown_rank: true }"),
        "kinds": ("list(type)", "list {}", "list { type: DT_HALF }"),
        "fill": ("tensor", "tensor { dtype: DT_FLOAT }", "tensor { dtype: DT_INT32 int_val: 7 }"),
        "f": ("func", 'func { name: "g" }', 'func { name: "h" }'),
    }
    fields = [attr(name, kind, default) for name, (kind, default, _) in attrs.items()]
    definition = registered(op("Odd>Names", arg("input", "in"), Y, arg("output", "class"), *fields))
    layer = [f'attr {{ name: "{n}" default_value {{ {new} }} }}' for n, (*_, new) in attrs.items()]
    odd = package(definition, api("Odd>Names", *layer)).raw_ops.lookup("Odd>Names")
    with tf.Graph().as_default():
        node = odd(in_=1.0, lambda_=None, name="probe").class_.op
    assert (node.name, node.get_attr("name"), node.get_attr("lambda")) == ("probe", b"b", np.inf)
    assert node.get_attr("size").unknown_rank
    assert (node.get_attr("kinds"), node.get_attr("f").name) == ([tf.half], "h")
    assert tf.make_ndarray(node.get_attr("fill")) == 7


@pytest.mark.parametrize(
    ("definition", "problem"),
    [
        (op("Unheard", X, Y), "neither TensorFlow .* nor a loaded op library defines it"),
        (op("Neg", arg("input", "z"), Y), "other inputs"),
        (op("Neg", X, arg("output", "z")), "other outputs"),
        (op("Neg", X, Y, attr("twice", "bool", "b: true")), "no attr twice"),
    ],
)
def test_op_that_differs_from_the_loaded_one_says_so(package, definition, problem):
    wrapper = package(definition).raw_ops.lookup(definition.split('"')[1])
    with pytest.raises(tf.errors.NotFoundError, match=problem):
        wrapper(1.0)


def test_attr_that_is_newer_than_the_package_keeps_its_default(package):
    shape = package(
        op("Shape", arg("input", "input"), arg("output", "output", "type: DT_INT32"))
    ).shape
    for call in (shape, tf.function(shape)):
        assert call(tf.ones(3)).dtype == call([tf.constant(1.0)]).dtype == tf.int32


def test_missing_or_incompatible_library_stops_the_import(package, tmp_path):
    with pytest.raises(ImportError, match=r"_ops\.so is missing; build it"):
        package(op("Neg", X, Y), "", "--library=_ops.so")
    (tmp_path / "other.so").write_text("No library.")
    with pytest.raises(ImportError, match=r"other\.so does not load into TensorFlow 2\."):
        package(op("Neg", X, Y), "", "--library=../other.so")


def test_failed_load_blames_the_release_only_if_it_differs(package, tmp_path):
    (tmp_path / "other.so").write_text("No library.")
    (tmp_path / "other.so.release").write_text("2.3\n")
    with pytest.raises(
        ImportError, match=rf"built for TensorFlow 2\.3, .*{tf.__version__}; install"
    ):
        package(op("Neg", X, Y), "", "--library=../other.so")
    with pytest.raises(ow.FailedPreconditionError, match=r"built for TensorFlow 2\.3, and"):
        package(op("Aged", X, Y), "", "--target=python", "--library=../other.so").aged(1.0)
    (tmp_path / "other.so.release").write_text(RELEASE)
    with pytest.raises(ImportError, match=rf"built for {RELEASE}, but does not load .* too short"):
        package(op("Neg", X, Y), "", "--library=../other.so")


def test_library_for_other_releases_names_them(package, tmp_path):
    for release in "2.10", "2.9", "old":
        (tmp_path / f"ops.{release}.so").touch()
    library = "--library=../ops.{tensorflow}.so"
    with pytest.raises(ImportError, match=rf"is TensorFlow {RELEASE}, .* 2\.9, 2\.10; install"):
        package(op("Neg", X, Y), "", library)
    with pytest.raises(ow.NotFoundError, match=rf"is TensorFlow {RELEASE}, .* for 2\.10, 2\.9;"):
        package(op("Elsewhere", X, Y), "", "--target=python", library).elsewhere(1.0)


@pytest.mark.parametrize("target", ["tensorflow", "python"])
@pytest.mark.parametrize(
    ("kind", "loaded", "stale", "other"),
    [
        ("int", "i: 3", "i: 4", 5),
        ("int", None, "i: 4", 5),
        ("float", "f: 0.1", "f: 0.2", 0.1),
        ("string", 's: "a"', 's: "b"', "c"),
        ("list(int)", "list {}", "list { i: 1 }", [2]),
        ("type", "type: DT_HALF", "type: DT_INT32", "int64"),
        ("shape", "shape { unknown_rank: true }", "shape { dim { size: -1 } }", [2]),
    ],
)
def test_default_that_the_loaded_op_lacks_is_never_passed(
    package, target, kind, loaded, stale, other
):
    name = f"Drifted{next(_numbers)}"
    registered(op(name, X, Y, attr("knob", kind, loaded)))

    def call(default, layer="", **keywords):
        made = package(op(name, X, Y, attr("knob", kind, default)), layer, f"--target={target}")
        libraries.pop(made.__name__, None)  # One process holds one definition of a name.
        with tf.Graph().as_default():
            made.raw_ops.lookup(name)(tf.constant(1.0), **keywords)

    with pytest.raises(
        (tf.errors.NotFoundError, ow.FailedPreconditionError), match="default of knob"
    ):
        call(stale)
    call(stale, knob=other)
    call(stale, api(name, f'attr {{ name: "knob" default_value {{ {stale} }} }}'))
    if loaded:
        call(loaded)


def test_wrappers_and_results_have_public_names_and_hints(package):
    definition = op("Unique", X, Y, arg("output", "idx", "type: DT_INT32"))
    made = package(definition, api("Unique", endpoint("a.b"), endpoint("old", "deprecated: true")))
    with pytest.warns(DeprecationWarning, match="Use `a.b`"):
        result = made.old([1.0, 1.0])
    assert type(result) is made.UniqueResult is typing.get_type_hints(made.a.b)["return"]
    assert typing.get_type_hints(made.UniqueResult) == {"y": tf.Tensor, "idx": tf.Tensor}
    stored = pickle.dumps((made.a.b, made.old, result))
    assert b"_ops" not in stored
    assert pickle.loads(stored)[:2] == (made.a.b, made.old)
    with pytest.raises(KeyError, match='did you mean "Unique"'):
        made.raw_ops.lookup("Uniqe")


def test_namespace_that_windows_reserves_can_be_imported(package):
    made = package(op("Neg", X, Y), api("Neg", endpoint("aux.inner.neg")))
    assert importlib.import_module(f"{made.__name__}.aux.inner").neg is made.raw_ops.Neg


# A package for opwright's runtime that names a library.

FOR_NUMPY = "--target=python", "--library=../ops.so"
ONLY_IN_TENSORFLOW = op(
    "SdcaFprint",
    arg("input", "input", "type: DT_STRING"),
    arg("output", "output", "type: DT_INT64"),
)


def test_op_without_a_numpy_kernel_runs_on_tensorflow_and_returns_to_numpy(package):
    fingerprint = package(ONLY_IN_TENSORFLOW, "", *FOR_NUMPY).sdca_fprint
    want = tf.raw_ops.SdcaFprint(input=["a"]).numpy().tolist()
    got = fingerprint(["a"])
    assert (got.tolist(), ow.device_of(got)) == (want, ow.device_of(ow.constant(0)))
    assert tf.function(lambda: fingerprint(["a"]).numpy())().numpy().tolist() == want
    with ow.Graph().as_default() as graph:
        fed = ow.placeholder(ow.as_dtype("string"))
        assert ow.Session(graph).run(fingerprint(fed), {fed: ["a"]}).tolist() == want


def test_parity_of_a_compiled_kernel_with_itself_is_refused(package):
    fingerprint = package(ONLY_IN_TENSORFLOW, "", *FOR_NUMPY).sdca_fprint
    with pytest.raises(AssertionError, match="has no NumPy kernel"):
        ow.testing.check_parity(fingerprint, ["a"])


def test_library_that_cannot_serve_an_op_is_named(package, tmp_path):
    unbuilt = package(op("Unbuilt", X, Y), "", *FOR_NUMPY).unbuilt
    with pytest.raises(ow.NotFoundError, match=r"ops\.so is missing; build it"):
        unbuilt(1.0)
    (tmp_path / "ops.so").write_text("No library.")
    with pytest.raises(ow.FailedPreconditionError, match=r"ops\.so does not load"):
        unbuilt(tf.constant(1.0))


def test_numpy_only_op_that_gets_a_tensorflow_tensor_says_so(package):
    numpy_only = package(op("NumPyOnly", X, Y), "", "--target=python").num_py_only
    ow.kernel("NumPyOnly")(np.negative)
    with pytest.raises(ow.UnimplementedError, match=r"only a NumPy kernel, but a tf\.Tensor"):
        numpy_only(tf.constant(1.0))


def test_the_default_of_a_func_attr_keeps_its_attrs(package, monkeypatch):
    from tensorflow.python import pywrap_tfe
    from tensorflow.python.eager import execute

    made = package(registered(op("CallsDefault", X, Y, attr("f", "func", function("f: 0.5")))))
    with tf.Graph().as_default():
        assert made.calls_default(1.0).op.get_attr("f").attr["alpha"].f == 0.5
    monkeypatch.setattr(pywrap_tfe, "TFE_Py_FastPathExecute", refuse_fast_path)
    monkeypatch.setattr(execute, "execute", lambda op, count, inputs, attrs, *_: [attrs])
    made = package(op("CallsDefault", X, Y, attr("f", "func", function("f: 0.5"))))
    assert (made.calls_default(1.0), made.calls_default(1.0, f="G")) == ((), ("f", "G"))


def test_the_device_leaves_the_default_of_a_func_attr_to_tensorflow(package):
    from opwright._ops.bound import bind_by_name
    from opwright._tensorflow.definitions import attrs_for_tensorflow

    definition = registered(op("LeavesDefault", X, Y, attr("f", "func", function("f: 0.5"))))
    package(definition, "", "--target=python")
    assert attrs_for_tensorflow(bind_by_name("LeavesDefault")) == []
    assert attrs_for_tensorflow(bind_by_name("LeavesDefault", f="F"))[0][1] == "F"
