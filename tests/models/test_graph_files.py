import pickle
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops
from models.graph_text import CALL_WITH_ATTRS, FLOAT, NEGATION, STORED_LIST, X, const, load, node
from opwright import _proto


def y_of(graph, x=(1, 2)):
    return ow.Session(graph).run("y:0", {"x:0": x}).tolist()


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt"])
def test_saved_graph_loads_again(name):
    with ow.Graph().as_default() as graph:
        x = ow.placeholder("float32", [None], "x")
        ops.identity(ow.cond(x[0] > 0, lambda: x * [2, np.inf], lambda: -x), name="y")
    ow.save_graph(graph, name)
    loaded = ow.load_graph(name)
    assert (y_of(loaded), y_of(loaded, [-1])) == ([2, np.inf], [1])
    assert loaded.to_graph_def() == graph.to_graph_def()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + NEGATION.replace("\n", "\r\n"),
        NEGATION.replace("\n", " # A comment.\r"),
        f"# r\u00e9seau \u7f51\u7edc\n{NEGATION}# no line end",
        NEGATION.replace(" {", ": <").replace("}", ">;").replace('"', "'"),
        NEGATION.replace('"Neg"', '"\\116" \'\\x65\'\t"g",').replace("DT_FLOAT", "1"),
        NEGATION.replace('input: "x"', 'input: ["x:0", "^x"]'),
        "".join(reversed(NEGATION.splitlines())),
    ],
    ids=["windows", "lone CR", "comments", "brackets", "escapes", "lists", "backwards"],
)
@pytest.mark.parametrize("name", ["graph.pbtxt", "graph.pb"])
def test_text_is_read_in_all_its_spellings_under_any_suffix(text, name):
    Path(name).write_bytes(text.encode())
    assert y_of(ow.load_graph(name)) == [-1, -2]


def test_mistake_in_text_has_its_line():
    with pytest.raises(ow.DataLossError, match=r"graph\.pbtxt.* 3:8 .*nmae"):
        load(NEGATION, 'node { nmae: "z" }')


def test_meta_graph_and_message_give_their_graph():
    message = load(NEGATION).to_graph_def()
    Path("model.ckpt.meta").write_bytes(_proto.MetaGraphDef(graph_def=message).SerializeToString())
    assert y_of(ow.load_graph("model.ckpt.meta")) == y_of(ow.load_graph(message)) == [-1, -2]


def test_missing_attr_takes_its_default_and_an_unknown_one_warns_and_is_kept():
    with pytest.warns(UserWarning, match='MatMul has no attr "novel"'):
        graph = load(X, node("y", "MatMul", "x", "x", T=FLOAT, novel="b: true"))
    assert y_of(graph, [[1, 1], [0, 1]]) == [[1, 2], [0, 1]]
    assert graph.to_graph_def().node[1].attr["novel"].b


def test_empty_placeholder_shape_meant_any_shape_in_early_graphs():
    text = node("x", "Placeholder", dtype=FLOAT, shape="shape {}")
    assert load(text, "versions { producer: 21 }").tensor("x:0").shape is None
    assert load(text, "versions { producer: 22 }").tensor("x:0").shape == ()


def test_tensor_array_of_2016_runs():
    graph = load(
        X,
        const("two", "DT_INT32", [], "int_val: 2"),
        const("zero", "DT_FLOAT", [], ""),
        node("array", "TensorArray", "two", dtype=FLOAT),
        node("filled", "TensorArrayUnpack", "array", "x", "zero", T=FLOAT),
        node("y", "TensorArrayPack", "array", "filled", dtype=FLOAT),
    )
    assert y_of(graph) == y_of(pickle.loads(pickle.dumps(graph))) == [1, 2]


def test_stack_with_a_string_handle_runs():
    graph = load(
        X,
        node("stack", "Stack", elem_type=FLOAT),
        node("push", "StackPush", "stack", "x", T=FLOAT),
        node("y", "StackPop", "stack", "^push", elem_type=FLOAT),
    )
    assert y_of(graph) == [1, 2]


@pytest.mark.parametrize(("scales", "wanted"), [("true", 31), ("false", 11)])
def test_batch_norm_of_2015_runs(scales, wanted):
    values = {"mean": 2, "variance": 3.5, "beta": 1, "gamma": 3}
    parts = [const(name, "DT_FLOAT", [1], f"float_val: {value}") for name, value in values.items()]
    attrs = {"variance_epsilon": "f: 0.5", "scale_after_normalization": f"b: {scales}"}
    norm = node("y", "BatchNormWithGlobalNormalization", "x", *values, T=FLOAT, **attrs)
    assert y_of(load(X, *parts, norm), [[[[22]]]]) == [[[[wanted]]]]


def test_convolution_with_a_fused_resize_and_padding_runs():
    inputs = {
        "size": const("size", "DT_INT32", [2], "int_val: [1, 3]"),
        "pads": const("pads", "DT_INT32", [4, 2], "int_val: [0, 0, 0, 0, 1, 0]"),
        "taps": const("taps", "DT_FLOAT", [1, 2, 1, 1], "float_val: [10, 1]"),
    }
    attrs = {"mode": 's: "REFLECT"', "strides": "list { i: [1, 1, 1, 1] }", "padding": 's: "VALID"'}
    attrs |= {"T": FLOAT, "resize_align_corners": "b: true"}
    graph = load(X, *inputs.values(), node("y", "FusedResizeAndPadConv2D", "x", *inputs, **attrs))
    assert y_of(graph, [[[[1], [3]]]]) == [[[[21], [12], [23]]]]


def test_constant_list_is_read():
    for graph in load(STORED_LIST), pickle.loads(pickle.dumps(load(STORED_LIST))):
        assert ow.Session(graph).run("stacked:0").tolist() == [0, 7]


def test_floats_at_the_ends_of_their_range_are_read_as_tensorflow_prints_them():
    graph = load(const("y", "DT_FLOAT", [4], "float_val: [3.40282347e+38, -inf, 1.4013e-45, 2f]"))
    largest, smallest = np.finfo(np.float32).max, np.finfo(np.float32).smallest_subnormal
    assert ow.Session(graph).run("y:0").tolist() == [largest, -np.inf, smallest, 2]


def test_function_with_attrs_runs_and_survives_a_pickle():
    graph = load(CALL_WITH_ATTRS)
    assert y_of(graph) == y_of(pickle.loads(pickle.dumps(graph))) == [2, 4]


def test_unknown_ops_stop_only_the_runs_that_need_them():
    graph = load(NEGATION, node("a", "Frob", "x"), node("b", "Addons>Twiddle", "a:1"))
    assert y_of(graph) == [-1, -2]
    with pytest.raises(ow.UnimplementedError, match=r"Addons>Twiddle.*Frob"):
        ow.Session(graph).run("b:0", {"x:0": 1})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (node("z", "Neg", "z", T=FLOAT), "depends on itself"),
        (node("z", "Neg", "xx", T=FLOAT), 'no node "xx" .*did you mean "x"'),
        (node("z", "Neg", "x:1", T=FLOAT), "only 1 outputs"),
        (node("z", "Neg", "x", T="type: DT_INT32"), "is float32, not int32"),
        (node("z", "Neg", "x", T="i: 1"), "must be of type type"),
        (node("z", "Neg", "x"), '"T": is missing'),
        (node("z", "NoOp") * 2, "another node"),
        (const("z", "DT_FLOAT", [2**40], 'tensor_content: "1234"'), "4 bytes cannot hold"),
        (const("z", "DT_FLOAT", [1] * 65, ""), "cannot have the shape"),
        (const("z", "DT_INT8", [2**22 + 3], "int_val: [1, 2]"), "repeat only 4,194,304 times"),
        (node("z", "AddN", "x", T=FLOAT, N=f"i: {2**22}"), "4,194,304 inputs and outputs"),
        (const("z", "DT_INT8", [], "").replace("INT8", "BOOL", 1), "bool, but its value is int8"),
        (node("z", "Unpack", "x", T=FLOAT, num="i: 65537"), "65,536 outputs"),
        (node("z", "AddN", "x", T=FLOAT, N=f"i: {2**40}"), '"N" is'),
    ],
)
def test_malformed_node_is_named(text, complaint):
    with pytest.raises(ow.OpwrightError, match=rf'graph\.pbtxt": node "z".*{complaint}'):
        load(X, text)


@pytest.mark.parametrize("depth", [40, 5000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(ow.ResourceExhaustedError, match="100 deep"):
        load(node("n", "NoOp", _f='func { attr { key: "f" value { ' * depth + "} } }" * depth))


def test_file_over_the_limit_is_refused_unread():
    with open("graph.pb", "wb") as file:
        file.truncate(2**31)
    with pytest.raises(ow.ResourceExhaustedError, match="2 GiB"):
        ow.load_graph("graph.pb")


@pytest.mark.parametrize("copies", [1, 2])
def test_function_that_calls_itself_with_growing_attrs_is_refused(copies):
    uses = " ".join(f'attr {{ key: "k{i}" value {{ placeholder: "f" }} }}' for i in range(copies))
    again = node("again", "Grow", field="node_def", f=f'func {{ name: "g" {uses} }}')
    signature = 'signature { name: "Grow" attr { name: "f" type: "func" } }'
    body = f'{signature} {again} control_ret {{ key: "again" value: "again" }}'
    graph = load(node("y", "Grow", f='func { name: "g" }'), f"library {{ function {{ {body} }} }}")
    with pytest.raises(ow.ResourceExhaustedError, match="Grow"):
        ow.Session(graph).run([], targets=["y"])
