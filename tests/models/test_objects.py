"""A loaded model's methods, variables and other attributes."""

import contextlib
import copy as copying
import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from models.conftest import FIXTURES, assert_close, edit, recorded
from opwright import _proto

ARRAYS = recorded("objects")
X, Y = ARRAYS["x"], ARRAYS["__call__"]


@pytest.fixture
def model():
    return ow.load_saved_model(FIXTURES / "objects")


def test_a_call_takes_the_trace_for_its_python_arguments(model):
    assert_close(model(X), Y)
    assert_close(model(x=X.tolist(), shifted=False), Y)
    assert_close(model(np.float64(X), True), Y + np.float32([1, -1]))
    assert_close(model(ow.constant(X), mode="negated"), -Y)
    assert_close(model.shifted(X), model(X, True))
    assert str(inspect.signature(model.describe)) == "(value)"


@pytest.mark.parametrize(
    ("value", "kind", "dtype"),
    [
        (3, b"number", "int32"),
        (np.int32(4), b"tensor", "int32"),
        (ow.constant(3), b"tensor", "int32"),
        (1.5, b"tensor", "float32"),
    ],
)
def test_a_value_is_converted_only_if_no_trace_takes_it_as_it_is(model, value, kind, dtype):
    result = model.describe(value)
    assert (result["kind"].item(), result["twice"].dtype) == (kind, dtype)
    assert result["twice"].item() == 2 * float(value)


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        ([X[0]], {}),
        ([ow.constant(X, "float64")], {}),
        ([X, True], {"mode": "negated"}),
        ([X], {"shift": True}),
        ([X, X], {}),
        ([None], {}),
        ([], {}),
    ],
)
def test_a_call_that_fits_no_trace_lists_them(model, args, kwargs):
    trace = r"__call__\(x=float32\[\?, 2\], shifted=True, mode='plain'\) -> float32\[\?, 2\]"
    with pytest.raises(ow.ArgumentTypeError, match=f"(?s)fits none.*{trace}"):
        model(*args, **kwargs)


def test_arguments_and_results_are_nested(model):
    for seen in 1, 2:
        (ids, nothing, named), extremes = model.count({"word": ["lime", "kiwi"], "by": [X]})
        assert (ids.tolist(), nothing, named["seen"].tolist()) == ([1, -1], None, [seen] * 2)
    assert (extremes.low, extremes[1]) == (-1, 3)
    assert pickle.loads(pickle.dumps(extremes)).high == 3


def test_sparse_and_ragged_tensors_are_tuples(model):
    sparse, ragged = model.composites(([[0, 1]], [3], [2, 2]), ([1, 2, 3], [0, 1, 3]))
    assert [part.tolist() for part in sparse] == [[[0, 1]], [6], [2, 2]]
    assert [part.tolist() for part in ragged] == [[4, 5, 6], [0, 1, 3]]
    with pytest.raises(ow.ArgumentTypeError, match=r"sparse=sparse float32\[\?, 2\]"):
        model.composites(X, X)


def test_a_variable_can_be_an_argument(model):
    assert model.increase(total := ow.Variable(2.0)) is None
    assert total.item() == 3


def test_attributes_are_reached_by_their_paths(model):
    first, gap, second = model.layers
    assert (gap, second.weights.tolist()) == (None, [[1, 0.5], [0, 2]])
    assert model.named["a.b/c"].item() == 7
    assert Path(model.words.asset_path.item().decode()).read_bytes() == b"fig\nlime\n"
    assert model.trainable_variables == [first.weights, second.weights]
    assert sorted(x.trainable for x in model.variables) == [False, True, True]
    assert first.variables == [first.weights]
    assert {"layers", "count", "signatures"} <= set(dir(model))
    first.weights.assign(np.zeros((2, 2), np.float32))
    assert not model(X).numpy().any()


def test_a_missing_attribute_or_call_says_what_there_is(model):
    assert not hasattr(model, "layer")
    with pytest.raises(AttributeError, match='did you mean "layers"'):
        _ = model.layer
    with pytest.raises(ow.ArgumentTypeError, match="call the model's serve"):
        ow.load_saved_model(FIXTURES / "keras_words")(X)


def test_methods_and_signatures_share_their_state_from_the_start():
    model = ow.load_saved_model(FIXTURES / "module")
    model.signatures["count"](step=5)
    assert model.count()["calls"].item() == 6
    model.calls.assign_add(10)
    assert model.signatures["count"](step=0) == {"calls": 16}


@pytest.mark.parametrize("twin", [copying.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_has_objects_of_its_own(model, twin):
    model.layers[0].weights.assign(2 * model.layers[0].weights)
    wanted = model(X)
    other, layer, method = twin((model, model.layers[0], model.shifted))
    assert_close(other(X), wanted)
    layer.weights.assign(0 * layer.weights)
    assert not other(X).numpy().any()
    assert method(X).tolist() == [[1, -1]] * 2
    assert_close(model(X), wanted)


def test_a_model_of_tensorflow_1_lists_its_variables():
    model = ow.load_saved_model(FIXTURES / "branches_v1")
    assert [x.name for x in model.variables] == ["weights", "calls"]
    assert [x.name for x in model.trainable_variables] == ["weights"]
    model.variables[1].assign(4.0)
    assert model.signatures["count"](x=[[1, 2]])["y"].tolist() == [[5, 10]]


def test_a_method_reads_only_the_models_files(model):
    Path("secret").write_bytes(b"secret")
    assert model.read(model.words.asset_path).item() == b"fig\nlime\n"
    with pytest.raises(ow.FailedPreconditionError, match="outside the model's folder"):
        model.read("secret")
    with ow.GradientTape(), pytest.raises(ow.FailedPreconditionError, match="outside the model's"):
        model.read("secret")
    with pytest.raises(ow.FailedPreconditionError, match="outside the model's folder"):
        ow.function(lambda: model.read("secret"))()


def child(objects, name):
    return next(each for each in objects.nodes[0].children if each.local_name == name)


def traces(objects):
    return objects.concrete_functions.values()


@pytest.mark.parametrize(
    "damage",
    [
        lambda objects: setattr(child(objects, "__call__"), "node_id", 10**6),
        lambda objects: objects.concrete_functions.clear(),
        lambda objects: [each.bound_inputs.append(0) for each in traces(objects)],
        lambda objects: [each.ClearField("bound_inputs") for each in traces(objects)],
        lambda objects: [each.canonicalized_input_signature.Clear() for each in traces(objects)],
    ],
)
def test_damaged_objects_stop_only_their_own_use(copy, damage):
    edit(copy("objects"), lambda graph: damage(graph.object_graph_def))
    model = ow.load_saved_model("model")
    with pytest.raises(ow.OpwrightError):
        model(X)
    assert model.named["a.b/c"].item() == 7


def test_lists_may_hold_themselves_but_not_huge_gaps(copy):
    def add_to_layers(graph, name):
        number = child(graph.object_graph_def, "layers").node_id
        graph.object_graph_def.nodes[number].children.add(local_name=name, node_id=number)

    edit(copy("objects"), lambda graph: add_to_layers(graph, "3"))
    layers = ow.load_saved_model("model").layers
    assert layers[3] is layers
    edit(Path("model"), lambda graph: add_to_layers(graph, "9" * 12))
    with pytest.raises(ow.ResourceExhaustedError):
        _ = ow.load_saved_model("model").layers


def use_everything(model):
    uses = [
        lambda: (repr(model.layers), model.trainable_variables, model.words.asset_path),
        lambda: model(X, True),
        lambda: model.count({"word": ["fig"], "by": [X]}),
        lambda: model.composites(([[0, 1]], [3], [2, 2]), ([1], [0, 1])),
        lambda: [repr(getattr(model, name)) for name in dir(model) if not name.startswith("_")],
    ]
    for use in uses:
        with contextlib.suppress(ow.OpwrightError, AttributeError):
            use()


def test_any_damage_to_the_objects_gets_an_error_of_ours(copy):
    path, random, loaded = copy("objects") / "saved_model.pb", np.random.default_rng(0), 0
    original = path.read_bytes()
    size = _proto.SavedModel.FromString(original).meta_graphs[0].object_graph_def.ByteSize()
    for _ in range(60):
        data = np.frombuffer(original, np.uint8).copy()
        data[-random.integers(1, size, 2)] ^= 1 << random.integers(4, dtype=np.uint8)
        path.write_bytes(data)
        with contextlib.suppress(ow.DataLossError):
            use_everything(ow.load_saved_model("model"))
            loaded += 1
    assert loaded > 5
