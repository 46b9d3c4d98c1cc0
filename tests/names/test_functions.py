"""The handwritten functions against TensorFlow's recorded outcomes, in every kind of context."""

import pickle
import re

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from kernels import outcomes
from names import digests, recordings, shared, written_calls

OURS = outcomes.Opwright()
HANDWRITTEN = [name for name in shared.names() if shared.is_handwritten(name)]
TOLERANCE = 1e-7

# The sizes of these results depend on values that a graph cannot know.
SIZED_BY_VALUES = re.compile(
    r"where\((x|mask)\)|boolean_mask|bincount|ctc_|unicode_|non_max|fractional|m.range\(.*s"
)

# What stands in the place of some of TensorFlow's parameters.
OTHER_PARAMETERS = {
    ("ctc_beam_search_decoder", "top_paths=1"): ["top_paths=1", "name=None"],
    ("ctc_greedy_decoder", "blank_index=None"): ["blank_index=None", "name=None"],
    ("isotonic_regression", "axis=-1"): ["axis=-1", "name=None"],
    ("einsum", "kwargs"): ["optimize='greedy'", "name=None"],
    ("gamma", "dtype='float32'"): ["dtype=None"],  # It takes a float64 alpha too.
    ("l2_normalize", "dim=None"): [],  # A deprecated name of axis.
    ("sigmoid_cross_entropy_with_logits", "labels=None"): ["labels"],
    ("sigmoid_cross_entropy_with_logits", "logits=None"): ["logits"],
}

each_line = pytest.mark.parametrize("line", written_calls.LINES)


def recorded(line):
    """Returns TensorFlow's results for each dtype that it takes."""
    found = recordings.read("written")[line]
    return {dtype: results for dtype, results in found.items() if dtype != "gradients"}


def assert_agree(arrays, want, tolerance=TOLERANCE):
    got = [digests.digest(x) for x in arrays]
    assert digests.agree(got, want, tolerance), f"{got} differs from TensorFlow's {want}"


@each_line
def test_a_call_that_tensorflow_takes_has_its_result(line, noting):
    assert recorded(line), "TensorFlow refuses the line in every dtype"
    for dtype, want in recorded(line).items():
        with noting(dtype):
            assert_agree(written_calls.results(OURS, ops, line, dtype), want)


@each_line
@pytest.mark.parametrize("known", ["values", "shapes", "ranks", "nothing"])
def test_a_graph_has_the_same_result_however_little_it_knows(line, known):
    dtype, want = next(iter(recorded(line).items()))
    arrays = written_calls.values(line, dtype)
    with ow.Graph().as_default() as graph:
        tensors, feeds = {}, {}
        for name, x in arrays.items():
            shape = {"shapes": x.shape, "ranks": (None,) * x.ndim}.get(known)
            tensors[name] = ow.constant(x) if known == "values" else ow.placeholder(x.dtype, shape)
            feeds |= {} if known == "values" else {tensors[name]: x}
        fetches = outcomes.flat(written_calls.evaluate(ops, line, dtype, tensors))
    results = digests.arrays(ow.Session(graph).run(fetches, feeds))
    assert_agree(results, want)
    for tensor, result in zip(fetches, results, strict=True):
        assert ow.shapes.compatible(tensor.shape, result.shape)
        if known == "values" and not SIZED_BY_VALUES.search(line):
            assert tensor.shape == result.shape


@pytest.mark.parametrize(
    "line", [line for line, found in recordings.read("written").items() if found.get("gradients")]
)
def test_gradients_equal_tensorflows(line):
    found = written_calls.gradients(OURS, ops, line, next(iter(recorded(line))))
    assert_agree(found, recordings.read("written")[line]["gradients"], tolerance=1e-4)


def test_every_function_that_tensorflow_has_too_is_called():
    called = re.findall(r"\bm\.([\w.]+)", "\n".join(written_calls.LINES))
    untried = {shared.find(ops, name) for name in HANDWRITTEN if not name.startswith("sparse.")}
    assert untried - {shared.find(ops, name) for name in called} == set()


@pytest.mark.parametrize("name", [name for name in HANDWRITTEN if not name.startswith("sparse.")])
def test_parameters_and_defaults_are_tensorflows(name):
    theirs = recordings.read("parameters")[name]
    wanted = [
        new for old in theirs for new in OTHER_PARAMETERS.get((name.split(".")[-1], old), [old])
    ]
    ours = recordings.parameters(shared.find(ops, name))
    assert ours == [each for each in wanted if each != "layout=None"]  # That is for DTensor.


def test_a_call_may_mix_the_ops_keywords_with_the_renamed_ones():
    assert ops.reduce_sum(input=[[1, 2]], axis=1, keepdims=True).tolist() == [[3]]
    assert ops.cast(np.float32(1.00390626), dtype="bfloat16", Truncate=True).item() == 1


def test_the_third_argument_of_gather_may_be_the_axis_that_it_uses_anyway():
    assert ops.gather([[1, 2], [3, 4]], [1], 0).tolist() == [[3, 4]]
    assert ops.gather([[1, 2], [3, 4]], [1, 0], -1, batch_dims=1).tolist() == [2, 3]


@pytest.mark.parametrize("kind", ["sum", "max"])
def test_sparse_reductions_keep_axes(kind):
    parts = [[0, 1], [0, 2]], [3, 4], [2, 3]
    value = {"sum": 7, "max": 4}[kind]
    dense = getattr(ops.sparse, f"reduce_{kind}")(*parts, 1, keepdims=True)
    sparse = getattr(ops.sparse, f"reduce_{kind}_sparse")(*parts, 1, keepdims=True)
    assert dense.tolist() == [[value], [0]]
    assert [part.tolist() for part in sparse] == [[[0, 0]], [value], [2, 1]]


def test_einsum_never_makes_a_large_product_that_another_order_avoids():
    with ow.Graph().as_default() as graph:
        column, row = ow.placeholder("float32", [999, 2]), ow.placeholder("float32", [2, 999])
        ops.einsum("ij,jk,kl->il", column, row, column)
    assert max(y.size for node in graph.operations for y in node.outputs) == 999 * 2


NAMED = [
    line
    for line in written_calls.LINES
    if re.fullmatch(r"m\.[\w.]+\(.*\)", line) and "name=" not in line
    if not re.search(r'silu|isotonic|"band"|None, one\)|svd|m\.shape', line)
]


@pytest.mark.parametrize("line", {line.partition("(")[0]: line for line in NAMED}.values())
def test_the_name_goes_to_the_node_of_the_result(line):
    dtype = next(iter(recorded(line)))
    with ow.Graph().as_default():
        tensors = {name: ow.constant(x) for name, x in written_calls.values(line, dtype).items()}
        result = written_calls.evaluate(ops, f'{line[:-1]}, name="y")', dtype, tensors)
    assert {tensor.op.name for tensor in outcomes.flat(result)} == {"y"}


@pytest.mark.parametrize("name", ["reduce_sum", "nn.conv2d", "zeros"])
def test_a_function_pickles_by_its_public_name(name):
    function = shared.find(ops, name)
    assert b"opwright_functions" not in pickle.dumps(function)
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("rows", [np.ones((2, 2)), ow.constant(np.ones((2, 2)))])
def test_a_list_of_arrays_or_tensors_keeps_their_dtype(rows):
    assert ops.signal.rfft(list(rows)).dtype == np.complex128
    assert ops.nn.softmax(list(rows), 0).dtype == np.float64
    assert ops.matmul([[1, 2]], list(rows)).dtype == np.float64
    with pytest.raises(ow.ArgumentTypeError):
        ops.matmul(np.ones((2, 2), np.float32), list(rows))


def test_a_variable_is_read_and_gets_its_gradient():
    weights = ow.Variable([[3.0, 4.0]])
    with ow.GradientTape() as tape:
        same, length = ops.math.real(weights), ops.norm(ops.transpose(weights))
    assert tape.gradient(length, weights).numpy() == pytest.approx(np.array([[0.6, 0.8]]))
    weights.assign([[0.0, 0.0]])
    assert same.tolist() == [[3, 4]]


def test_a_number_takes_the_dtype_of_the_tensor_without_a_detour_through_float32():
    assert ops.clip_by_value(np.float64([0, 1e308]), 0.1, 1e300).tolist() == [0.1, 1e300]
