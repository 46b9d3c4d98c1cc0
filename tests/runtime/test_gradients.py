import asyncio
import copy
import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
import opwright_ops as ops
from runtime.own_ops import own_op, unary_op


def watching(*tensors, **options):
    tape = ow.GradientTape(**options)
    tape.watch(tensors)
    return tape


def test_gradients_are_arranged_like_the_sources():
    x, unused, w = ow.constant(3.0), ow.constant([1.0]), ow.Variable([2.0, 4.0])
    with watching(x, unused, persistent=True) as tape:
        y = x * x * w
    found = tape.gradient(y, {"x": x, "rest": [unused, w]})
    assert (found["x"].item(), found["rest"][0], found["rest"][1].tolist()) == (36, None, [9, 9])
    assert tape.gradient(y, unused, unconnected="zero").tolist() == [0]
    assert tape.gradient([y], [x], [[1, 0]])[0].item() == 12
    assert [id(variable) for variable in tape.variables] == [id(w)]


def test_only_what_is_watched_and_recorded_has_a_gradient():
    x, other, frozen = ow.constant(3.0), ow.constant(2.0), ow.Variable(1.0, trainable=False)
    with watching(x) as tape:
        with tape.paused():
            unseen = x * x
        y = x * other * frozen + unseen + ops.stop_gradient(x)
    dx, dother, dfrozen = tape.gradient(y, [x, other, frozen])
    assert (dx.item(), dother, dfrozen) == (2, None, None)


def test_intermediate_tensor_can_be_a_source():
    x = ow.constant(3.0)
    with watching(x) as tape:
        hidden = x * 2
        y = hidden * hidden
    assert [float(g) for g in tape.gradient(y, [hidden, x, y])] == [12, 24, 1]


def test_nested_tapes_give_higher_orders():
    x = ow.constant(2.0)
    with watching(x) as third:
        with watching(x) as second:
            with watching(x) as first:
                y = x**4
            slope = first.gradient(y, x)
        curvature = second.gradient(slope, x)
    assert [float(g) for g in (slope, curvature, third.gradient(curvature, x))] == [32, 48, 48]


def test_jacobian_and_hessian():
    x = ow.constant([1.0, 2.0])
    with watching(x) as outer:
        with watching(x) as inner:
            y = x[0] * x[1] ** 2
        slope = inner.jacobian(y, x)
    assert slope.tolist() == [4, 4]
    assert outer.jacobian(slope, x).tolist() == [[0, 4], [4, 2]]


def test_tape_frees_its_record():
    x = ow.constant([1.0])
    with watching(x) as tape:
        hidden = ops.exp(x)
        y = ops.sin(hidden)
        unrelated = weakref.ref(ops.exp(ow.constant(1.0)))
    hidden = weakref.ref(hidden)
    assert (unrelated(), hidden() is None) == (None, False)
    tape.gradient(y, x)
    gc.collect()
    assert hidden() is None
    with pytest.raises(ow.FailedPreconditionError, match="persistent"):
        tape.gradient(y, x)


def test_long_chain_needs_no_recursion():
    x = y = ow.constant(1.0)
    with watching(x) as tape:
        for _ in range(3000):
            y = y + x
    assert tape.gradient(y, x) == 3001


def test_op_without_a_gradient_is_named_unless_declared():
    name, call = unary_op()
    ow.kernel(name)(np.negative)
    x = ow.constant(1.0)
    with watching(x, persistent=True) as tape:
        y = call(x) + x
    with pytest.raises(ow.NotFoundError, match=name):
        tape.gradient(y, x)
    ow.not_differentiable(name)
    assert tape.gradient(y, x) == 1


@pytest.mark.parametrize("zeros", [True, False])
def test_output_without_a_gradient_gets_zeros_only_if_wanted(zeros):
    name, call = own_op("input x: float32", "output a: float32", "output b: float32")
    ow.kernel(name)(lambda x: (x, x))
    seen = []
    ow.gradient(name, zeros=zeros)(lambda op, da, db: seen.append(db) or da)
    x = ow.constant(1.0)
    with watching(x) as tape:
        a, _ = call(x)
    assert tape.gradient(a, x) == 1
    assert (seen[0] == 0) if zeros else (seen[0] is None)


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        (lambda op, dy: (dy, dy), "2 values for 1 inputs"),
        (lambda op, dy: dy[0], r"input 0 has shape \(\)"),
        (lambda op, dy: dy.astype(np.float64), "float64"),
    ],
)
def test_gradient_that_does_not_fit_is_told_so(gradient, message):
    name, call = unary_op()
    ow.kernel(name)(np.negative)
    ow.gradient(name)(gradient)
    x = ow.constant([1.0])
    with watching(x) as tape:
        y = call(x)
    with pytest.raises(ow.InternalError, match=message):
        tape.gradient(y, x)


def test_mistakes_in_a_request():
    x = ow.constant([1.0, 2.0])
    with pytest.raises(ow.ArgumentTypeError, match="int32"):
        watching(ow.constant(1))
    with pytest.raises(ow.ArgumentTypeError, match=r"ow\.constant"):
        watching(np.ones(1))
    with pytest.raises(ow.InvalidArgumentError, match=r"output gradient.*shape"):
        watching(x).gradient([x], [x], [[1.0]])
    with pytest.raises(ow.InvalidArgumentError, match="GradientTape"):
        ow.gradients(x, x)


def test_graph_gradients_take_a_free_prefix():
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32, [None])
        y = ops.reduce_sum(x * x * x, 0)
    slope = ow.gradients(y, x)
    (curvature,) = ow.gradients([slope], [x], [[1, 0]])
    assert (slope.name.split("/")[0], curvature.name.split("/")[0]) == ("gradients", "gradients_1")
    assert_allclose(ow.Session(graph).run([slope, curvature], {x: [1, 2]}), [[3, 12], [6, 0]])
    with pytest.raises(ow.AlreadyExistsError, match="gradients_1"):
        ow.gradients(y, x, prefix="gradients_1")


def test_graph_gradient_of_what_was_made_eagerly():
    w, c = ow.Variable(3.0), ow.constant(2.0)
    with ow.Graph().as_default() as graph:
        found = ow.gradients(w * w * c * c, [w, c])
    assert ow.Session(graph).run(found) == [24, 36]


def test_failed_graph_gradient_adds_nothing():
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32)
        y = ops.debugging.prevent_gradient(x, message="On purpose.") * 2
    size = len(graph.operations)
    with pytest.raises(ow.NotFoundError, match="On purpose"):
        ow.gradients(y, x)
    assert len(graph.operations) == size


@ow.custom_gradient
def softplus(x):
    grown = ops.exp(x)
    return ops.math.log1p(grown), lambda dy: dy * (1 - 1 / (1 + grown))


def test_custom_gradient_serves_tapes_graphs_and_traced_functions():
    x = ow.constant(100.0)
    for function in (softplus, ow.function(softplus)):
        with watching(x) as tape:
            y = function(x)
        assert tape.gradient(y, x) == 1
    with ow.Graph().as_default() as graph:
        fed = ow.placeholder(np.float32)
        slope = ow.gradients(softplus(fed), fed)
    assert ow.Session(graph).run(slope, {fed: 100}) == 1
    ow.testing.check_gradient(softplus, [np.float64([0.5, -1])], order=2)


def test_custom_gradient_does_not_lose_a_variable_silently():
    w = ow.Variable(2.0)
    scaled = ow.custom_gradient(lambda x: (x * w, lambda dy: dy * w))
    with ow.GradientTape() as tape:
        y = scaled(1.0)
    with pytest.raises(ow.InvalidArgumentError, match="reads a variable"):
        tape.gradient(y, w)


def test_a_long_record_drops_the_results_that_nobody_holds():
    y = x = ow.constant(1.0)
    dropped, held = [], []
    with watching(x, persistent=True) as tape:
        for _ in range(40):
            y = y + x
            held.append(y * 3)
            for _ in range(20):
                dropped.append(weakref.ref(side := ops.exp(y)))
                ops.sin(side)
    assert sum(each() is not None for each in dropped) < len(dropped) / 4
    assert (tape.gradient(y, x), tape.gradient(held[0], x)) == (41, 6)


def test_a_variable_has_a_gradient_with_respect_to_itself():
    w = ow.Variable([1.0, 2.0])
    with ow.GradientTape(persistent=True) as tape:
        pass
    assert tape.gradient(w, w).tolist() == [1, 1]
    assert tape.jacobian(w, w).tolist() == [[1, 0], [0, 1]]


def test_each_task_has_its_own_tape_and_hands_it_to_threads():
    async def slope(value):
        x = ow.constant(value)
        with watching(x) as tape:
            work = [asyncio.to_thread(lambda: sum([x * x] * 50)) for _ in range(4)]
            y = sum(await asyncio.gather(*work))
        return tape.gradient(y, x)

    async def slopes():
        return await asyncio.gather(slope(1.0), slope(2.0))

    assert asyncio.run(slopes()) == [400, 800]


@ow.custom_gradient
def steep(x, scale=2.0):
    return x * scale, lambda dy: dy * 10


@pytest.mark.parametrize("keywords", [{}, {"scale": 3.0}, {"scale": np.float32(3)}])
def test_a_custom_gradient_keeps_its_keywords_when_it_is_traced(keywords):
    x = ow.constant(1.0)
    with watching(x) as tape:
        y = ow.function(steep)(x, **keywords)
    assert (y, tape.gradient(y, x)) == (keywords.get("scale", 2), 10)


def test_a_custom_gradient_does_not_silently_skip_a_keyword():
    x = ow.constant(1.0)
    with watching(x) as tape:
        y = steep(1.0, scale=x)
    with pytest.raises(ow.InvalidArgumentError, match="keyword argument that needs a gradient"):
        tape.gradient(y, x)


@pytest.mark.parametrize(("taken", "wanted"), [(True, [3, 3]), (False, [0, 0])])
def test_a_variable_that_one_dataflow_branch_reads_has_a_gradient(taken, wanted):
    with ow.Graph().as_default() as graph:
        weights, pred = ow.Variable([1.0, 2.0]), ow.placeholder("bool", [])
        handle = ops.raw_ops.Switch(data=weights.handle, pred=pred).output_true
        other = ops.raw_ops.Switch(data=[0.0, 0.0], pred=pred).output_false
        read = ops.raw_ops.ReadVariableOp(resource=handle, dtype="float32")
        slope = ow.gradients(ops.raw_ops.Merge(inputs=[read, other]).output * 3, weights)
    session = ow.Session(graph)
    session.run(weights.initializer)
    assert session.run(slope, {pred: taken}).tolist() == wanted


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: copy.deepcopy([x])[0]])
def test_a_gradient_flows_through_a_copy(duplicate):
    x = ow.constant(2.0)
    with ow.GradientTape() as tape:
        tape.watch(x)
        y = duplicate(x) * x
    assert tape.gradient(y, x) == 4


def test_a_deep_copy_of_a_handle_has_state_of_its_own():
    queue = ow.FIFOQueue(["int32"])
    queue.enqueue([1])
    assert copy.deepcopy(queue).dequeue()[0] == 1
    assert queue.size() == 1


def test_a_gradient_finds_an_attr_under_either_name():
    name, call = own_op("input x: float32", "output y: float32", "attr lambda as lambda_: float")
    ow.kernel(name)(lambda x, *, lambda_: x * lambda_)

    @ow.gradient(name)
    def gradient(op, dy):
        assert dict(op.attrs) == {"lambda": 0.5}
        assert "lambda_" in op.attrs and op.attrs.get("lambda_") == 0.5 and "x" not in op.attrs
        return dy * op.attrs["lambda_"]

    x = ow.constant(2.0)
    with ow.GradientTape() as tape:
        tape.watch(x)
        y = call(x, 0.5)
    assert tape.gradient(y, x) == 0.5
