"""ow.function and Graph.to_function, with PartitionedCall and StatefulPartitionedCall."""

import collections
import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

Pair = collections.namedtuple("Pair", "first second")
SCALAR = ow.TensorSpec(np.float32, ())


def test_traced_once_for_each_signature():
    traces = []

    @ow.function
    def scale(x, factor=2):
        traces.append((x.shape, factor))
        return x * factor

    assert scale(np.float32([1, 2])).tolist() == [2, 4]
    assert scale(ow.constant([3.0, 4.0]), factor=2).tolist() == [6, 8]
    assert scale(factor=3, x=np.float32([1, 2])).tolist() == [3, 6]
    assert scale(np.float32(1)) == 2
    assert scale(np.int32(1)).dtype == np.int32
    assert traces == [((2,), 2), ((2,), 3), ((), 2), ((), 2)]


def test_python_values_that_compare_equal_have_their_own_traces():
    echo = ow.function(ow.constant)
    assert [str(echo(x)) for x in (0, False, 0.0, -0.0)] == ["0", "False", "0.0", "-0.0"]
    assert echo.trace(float("nan")) is echo.trace(float("nan"))


def test_input_signature_serves_all_arguments_that_fit():
    traces = []

    @ow.function(input_signature=[ow.TensorSpec(np.float32, [None]), {"by": SCALAR}])
    def shift(x, options):
        traces.append(x.shape)
        return x + options["by"]

    assert shift([1], {"by": 1}).tolist() == [2]
    assert shift(options={"by": 2}, x=[1, 2]).tolist() == [3, 4]
    assert traces == [(None,)]
    with pytest.raises(ow.InvalidArgumentError, match=r'"x": has shape \(1, 1\)'):
        shift([[1]], {"by": 1})
    with pytest.raises(ow.ArgumentTypeError, match="a dict of"):
        shift([1], 1)
    with pytest.raises(ow.ArgumentTypeError, match="options"):
        shift([1])


def test_arguments_and_results_are_nested():
    @ow.function
    def rearrange(pair, *rest, **named):
        return {"pair": Pair(pair.second, None), "list": [rest[0] + named["y"], 7]}

    one, two = np.int32(1), np.int32(2)
    assert rearrange(Pair(one, two), two, y=two) == {"pair": Pair(2, None), "list": [4, 7]}


def test_variables_are_captured_and_updated_in_order():
    total = ow.Variable(1)

    @ow.function
    def update(other):
        before = total.read()
        total.assign(total * 10)
        other.assign_add(total)
        total.assign_add(1)
        return before

    first, second = ow.Variable(0), ow.Variable(0)
    assert [update(first), update(second), update(first)] == [1, 11, 111]
    assert [total, first, second] == [1111, 1120, 110]


def test_variable_cannot_be_made_while_tracing():
    with pytest.raises(ow.FailedPreconditionError, match="make it outside"):
        ow.function(lambda: ow.Variable(1).read())()


def test_captured_tensors_and_variables_have_gradients():
    c, w = ow.constant(2.0), ow.Variable(3.0)
    function = ow.function(lambda x: x * c * w * w)
    function(np.float32(1))
    with ow.GradientTape() as tape:
        tape.watch(c)
        y = function(np.float32(5))
    assert tape.gradient(y, [c, w]) == [45, 60]


def test_gradients_within_a_function_follow_captures_outwards():
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32)
        squared = x * x
        slope = ow.function(lambda: ow.gradients(squared * x, x))()
    assert ow.Session(graph).run(slope, {x: 2}) == 12


def test_call_in_a_graph_is_one_node_with_static_shapes():
    with ow.Graph().as_default() as graph:
        x, w = ow.placeholder(np.float32, [None, 2]), ow.Variable([1.0, 2.0])
        sizes = ow.constant([-1, 2, 1])
        y = ow.function(lambda: ops.reshape(x, sizes))()
        z = ow.function(lambda x: x * w)(x)
    assert (y.op.type, y.shape) == ("PartitionedCall", (None, 2, 1))
    assert (z.op.type, z.shape) == ("StatefulPartitionedCall", (None, 2))
    assert ow.Session(graph).run(y, {x: [[1, 2]]}).tolist() == [[[1], [2]]]


def test_function_that_captured_a_graph_tensor_is_traced_again_for_another_graph():
    function = ow.function(lambda: outer + 1)
    for value in (1, 2):
        with ow.Graph().as_default() as graph:
            outer = ow.constant(value)
            y = function()
        assert ow.Session(graph).run(y) == value + 1
    with pytest.raises(ow.InvalidArgumentError, match="another graph"):
        function()


def test_tensor_cannot_leak_out_of_a_trace():
    leaked = []
    ow.function(lambda x: leaked.append(x + 1))(np.float32(1))
    with pytest.raises(ow.InvalidArgumentError, match="another graph"):
        ow.function(lambda: leaked[0] * 2)()
    with pytest.raises(ow.FailedPreconditionError, match="traced"):
        leaked[0] * 2


class Counter:
    def __init__(self):
        self.count = ow.Variable(0)

    @ow.function
    def step(self):
        return self.count.assign_add(1)


def test_method_has_traces_for_each_object_and_lets_it_go():
    first, second = Counter(), Counter()
    assert [first.step(), first.step(), second.step()] == [1, 2, 1]
    for duplicate in (copy.deepcopy(first), pickle.loads(pickle.dumps(first))):
        assert (duplicate.step(), first.count) == (3, 2)
    reference = weakref.ref(first)
    del first
    gc.collect()
    assert reference() is None


def test_threads_share_one_trace():
    traces = []
    double = ow.function(lambda x: traces.append(x) or x * 2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(double, np.arange(40))) == list(range(0, 80, 2))
    assert len(traces) == 1


def test_recursion_must_end_while_tracing():
    power = ow.function(lambda x, n: x * power(x, n - 1) if n else x)
    assert power(np.float32(2), 3) == 16
    endless = ow.function(lambda x: endless(x))
    with pytest.raises(ow.FailedPreconditionError, match="while_loop"):
        endless(np.float32(1))


def test_mistakes_say_what_to_do():
    with pytest.raises(ow.ArgumentTypeError, match=r"ow\.cond"):
        ow.function(lambda x: x if x > 0 else -x)(np.float32(1))
    with pytest.raises(ow.ArgumentTypeError, match="returned"):
        ow.function(lambda: object())()
    with pytest.raises(ow.ArgumentTypeError, match="trace"):
        ow.function(lambda x: x)(SCALAR)
    with pytest.raises(ow.ArgumentTypeError, match="TensorSpec"):
        ow.function(lambda x: x, input_signature=[np.float32])


def test_part_of_a_graph_becomes_a_function():
    with ow.Graph().as_default() as graph:
        first = ops.identity(ow.placeholder(np.int32), name="9-Lives/X")
        second = ow.placeholder(np.int32, name="Lives.x")
        total = ops.add(first, second, name="lives_x")
    function = graph.to_function("f", [first, "Lives.x:0"], [total, None, {"y": total}, first])
    assert [x.op.name for x in function.arguments] == ["lives_x", "lives_x_1"]
    assert function.result_names == ("lives_x_2", "lives_x_3", "lives_x_4")
    assert function(1, 2) == [3, None, {"y": 3}, 1]
    with pytest.raises(ow.ArgumentTypeError, match=r'needs "Lives\.x"'):
        graph.to_function("f", [first], total)
    with pytest.raises(ow.InvalidArgumentError, match="twice"):
        graph.to_function("f", [first, first], first)
    with pytest.raises(ow.ArgumentTypeError, match="takes 2 tensors"):
        function(1)


def test_function_of_a_graph_runs_its_targets_and_keeps_what_was_made_eagerly():
    count, w = ow.Variable(0), ow.Variable(3.0)
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32)
        counted, y = count.assign_add(1), x * w
    assert graph.to_function("f", [x], y)(2) == 6
    with ow.GradientTape() as tape:
        tape.watch(w)
        result = graph.to_function("f", [x], y, targets=[counted.op])(2)
    assert (count, tape.gradient(result, w)) == (1, 2)


def test_functions_of_one_name_keep_apart_in_sessions_files_and_pickles():
    def draw(seed):
        return ow.function(lambda: ops.random.uniform([], np.float32, seed=seed, seed2=1))()

    with ow.Graph().as_default() as graph:
        names = [draw(1).name, draw(1).name, draw(2).name]
    assert len({f.signature.name for f in graph.to_graph_def().library.function}) == 3
    session = ow.Session(graph)
    first = session.run(names)
    assert first[0] == first[1] != first[2]
    assert ow.Session(ow.load_graph(graph.to_graph_def())).run(names) == first
    assert pickle.loads(pickle.dumps(session)).run(names) == session.run(names) != first


def test_eager_variable_cannot_be_exported():
    w = ow.Variable(1.0)
    with ow.Graph().as_default() as graph:
        ow.function(lambda: w + 1)()
    with pytest.raises(ow.UnimplementedError, match="made eagerly"):
        graph.to_graph_def()


def test_loaded_graph_is_written_again_with_old_and_new_functions():
    with ow.Graph().as_default() as graph:
        y = ow.function(lambda x: x * x)(ow.placeholder(np.float32, name="x"))
    loaded = ow.load_graph(graph.to_graph_def())
    assert loaded.to_graph_def() == graph.to_graph_def()
    z = ow.function(lambda x: x + 1)(loaded.tensor(y.name))
    slope = ow.gradients(z, loaded.tensor("x"))
    session = ow.Session(ow.load_graph(loaded.to_graph_def()))
    assert session.run([z.name, slope.name], {"x": 3}) == [10, 6]


def test_symbolic_gradient_of_a_function():
    """SymbolicGradient gives zeros for an argument that has no path."""
    function = ow.function(lambda x, y, z: (x * y, x)).trace(SCALAR, SCALAR, SCALAR)
    found = ops.control.symbolic_gradient([2.0, 3.0, 4.0, 10.0, 1.0], [np.float32] * 3, function)
    assert list(found) == [31, 20, 0]


def test_deeply_nested_calls_are_run_and_exported():
    function = ow.function(lambda x: x).trace(SCALAR)
    for _ in range(400):
        function = ow.function(lambda x, inner=function: inner(x) + 1).trace(SCALAR)
    with ow.Graph().as_default() as graph:
        y = function(0)
    assert ow.Session(ow.load_graph(graph.to_graph_def())).run(y.name) == function(0) == 400
    with ow.GradientTape(), pytest.raises(ow.ResourceExhaustedError, match="recursion limit"):
        function(0)


def test_trace_pickles_after_it_has_run():
    w = ow.Variable(2.0)
    function = ow.function(lambda x: {"y": ow.cond(x > 0, lambda: x * w, lambda: x)}).trace(SCALAR)
    assert function(3) == pickle.loads(pickle.dumps(function))(3) == {"y": 6}


def exported_call(python):
    """A GraphDef in which "y" calls a function on "x", and which also holds `weighted`."""

    @ow.function
    def weighted(x, dy):
        return dy * 7

    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32, (), name="x")
        traced(python)(x, name="y")
        weighted(x, x)
    return graph.to_graph_def()


def traced(python):
    return ow.function(python).trace(SCALAR)


def test_gradient_function_of_a_graph_def_is_used_and_written_again():
    message = exported_call(ops.square)
    message.library.gradient.add(function_name="square", gradient_func="weighted")
    graph = ow.load_graph(ow.load_graph(message).to_graph_def())
    x = graph.tensor("x")
    slopes = [
        ow.gradients(graph.tensor("y"), x),
        *ops.control.symbolic_gradient([x, x], [np.float32], "square"),
    ]
    assert ow.Session(graph).run(slopes, {x: 2}) == [7, 14]


def test_recursive_function_has_no_gradient():
    def outer(x):
        return traced(ops.square)(x)

    message = exported_call(outer)
    (function,) = [f for f in message.library.function if f.signature.name == "outer"]
    function.node_def[0].attr["f"].func.name = "outer"
    graph = ow.load_graph(message)
    with pytest.raises(ow.UnimplementedError, match="recursive"):
        ow.gradients(graph.tensor("y"), graph.tensor("x"))


def test_tape_watches_the_variables_of_a_part_of_a_graph():
    weight = ow.Variable(3.0)
    with ow.Graph().as_default() as graph:
        x = ow.placeholder(np.float32, [])
        y = weight * x
    scale = graph.to_function("scale", [x], y)
    with ow.GradientTape() as tape:
        result = scale(2.0)
    assert tape.gradient(result, weight).item() == 2


def test_results_keep_their_containers():
    result = ow.function(lambda x: collections.OrderedDict(parts=ops.split(0, x, 2)))(np.ones(2))
    assert (type(result), type(result["parts"])) == (collections.OrderedDict, ow.OutputList)


def test_a_class_method_can_be_traced():
    class Doubler:
        factor = 2

        @classmethod
        @ow.function
        def scale(cls, x):
            return x * cls.factor

    class Tripler(Doubler):
        factor = 3

    assert (Doubler.scale(np.int32(1)), Tripler().scale(np.int32(1))) == (2, 3)


def test_an_input_signature_is_a_list():
    with pytest.raises(ow.ArgumentTypeError, match="must list"):
        ow.function(lambda x: x, input_signature=ow.TensorSpec(np.float32))


def test_a_failed_run_names_the_function_and_the_node():
    @ow.function
    def lookup(i):
        return ops.gather([1], i, axis=0, name="pick")

    with pytest.raises(ow.InvalidArgumentError, match='of lookup: node "pick"'):
        lookup(np.int32(5))


def test_every_kind_of_parameter_gets_its_argument():
    @ow.function
    def digits(a, b=2, /, c=3, d=np.int32(4), *rest, e=5, **more):  # noqa: B008
        return ops.stack([a, b, c, d, *rest, e, *more.values()])

    assert digits(1).tolist() == [1, 2, 3, 4, 5]
    assert digits(1, d=np.int32(9)).tolist() == [1, 2, 3, 9, 5]
    assert digits(1, c=7, f=6).tolist() == [1, 2, 7, 4, 5, 6]
    assert digits(1, 0, 0, 0, 8, e=np.int32(7)).tolist() == [1, 0, 0, 0, 8, 7]
