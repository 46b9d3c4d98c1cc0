"""Ops of exported models whose effects cannot be recorded."""

import opwright as ow
from models.graph_text import CALL_WITH_ATTRS, FLOAT, load, node


def test_batch_function_calls_its_function():
    attrs = dict.fromkeys(["num_batch_threads", "max_batch_size", "batch_timeout_micros"], "i: 9")
    attrs |= dict.fromkeys(["Tin", "Tout"], f"list {{ {FLOAT} }}") | {"Tcaptured": "list {}"}
    twice = f'func {{ name: "Twice" attr {{ key: "T" value {{ {FLOAT} }} }} }}'
    graph = load(CALL_WITH_ATTRS, node("z", "BatchFunction", "y", f=twice, **attrs))
    assert ow.Session(graph).run("z:0", {"x:0": [1, 2]}).tolist() == [4, 8]
