"""Ops of exported models whose effects cannot be recorded."""

from pathlib import Path

import pytest

import opwright as ow
from models.graph_text import CALL_WITH_ATTRS, FLOAT, load, node
from opwright._resources.limits import limited
from opwright_ops import raw_ops


def test_loaded_model_cannot_print_to_a_file():
    with limited(folder=Path()), pytest.raises(ow.OpwrightError, match="may not write"):
        raw_ops.PrintV2(input="text", output_stream="file://log")
    assert not Path("log").exists()


def test_batch_function_calls_its_function():
    attrs = dict.fromkeys(["num_batch_threads", "max_batch_size", "batch_timeout_micros"], "i: 9")
    attrs |= dict.fromkeys(["Tin", "Tout"], f"list {{ {FLOAT} }}") | {"Tcaptured": "list {}"}
    twice = f'func {{ name: "Twice" attr {{ key: "T" value {{ {FLOAT} }} }} }}'
    graph = load(CALL_WITH_ATTRS, node("z", "BatchFunction", "y", f=twice, **attrs))
    assert ow.Session(graph).run("z:0", {"x:0": [1, 2]}).tolist() == [4, 8]
