"""Writes all that a release can store into a new folder: `python make.py release_0_3`.

Run it once, with that release installed. Its folder is never written again.
"""

import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np

import opwright as ow
import opwright_ops as ops
from opwright_ops import raw_ops

FIXTURES = Path(__file__).resolve().parents[1] / "models/fixtures"
CAN_SAVE_MODELS = hasattr(ow, "save_model")  # Release 0.1 could only serve them.


def values():
    table = ow.Variable(np.ones((4, 2), np.float32), name="table")
    with ow.GradientTape() as tape:
        row = ops.gather(table, [2], axis=0)
    return {
        "tensors": [ow.constant([1, 0], dtype) for dtype in ("int64", "bfloat16", "complex64")],
        "strings": ow.constant(["a", "\u00e9"]),
        "variable": ow.Variable([1, 2], trainable=False, name="steps"),
        "gradient": tape.gradient(row, table),
        "parts": raw_ops.Split(axis=0, value=[1, 2], num_split=2),
        "result": raw_ops.TopKV2(input=[3.0, 4.0], k=1),
        "list": raw_ops.TensorListFromTensor(tensor=[5, 6], element_shape=-1),
        "optional": raw_ops.OptionalFromValue(components=[7]),
        "spec": ow.TensorSpec("int32", [None]),
        "error": ow.NotFoundError("gone"),
    }


def function():
    scale = ow.Variable(3.0)
    return ow.function(lambda x: {"y": x * scale}).trace(ow.TensorSpec("float32", []))


def session():
    """Its graph has a branch and a loop, and each kind of state that outlives a run."""
    with ow.Graph().as_default() as graph:
        x, total = ow.placeholder("float32", [], "x"), ow.Variable(1.0, name="total")
        doubled, *_ = ow.while_loop(lambda y: y < 10, lambda y: (y * 2,), (x,))
        ops.identity(ow.cond(x > 0, lambda: doubled + total, lambda: x), name="y")
        steps = [total.initializer]
        queues = {
            "first": raw_ops.FIFOQueueV2(component_types=["int32"]),
            "any": raw_ops.RandomShuffleQueueV2(component_types=["int32"], seed=1),
        }
        for name, queue in queues.items():
            steps.append(raw_ops.QueueEnqueueV2(handle=queue, components=[7]))
            ops.identity(raw_ops.QueueDequeueV2(queue, ["int32"])[0], name=name)
        dtypes = {"key_dtype": "string", "value_dtype": "int32"}
        tables = {
            "fixed": raw_ops.HashTableV2(**dtypes),
            "mutable": raw_ops.MutableHashTableV2(**dtypes),
            "dense": raw_ops.MutableDenseHashTableV2("", "-", value_dtype="int32"),
            "old": raw_ops.HashTable(**dtypes),
        }
        for name, table in tables.items():
            version = "" if name == "old" else "V2"
            fill = "InitializeTable" if name in ("fixed", "old") else "LookupTableInsert"
            steps.append(raw_ops.lookup(fill + version)(table, ["fig"], [5]))
            raw_ops.lookup(f"LookupTableFind{version}")(table, ["fig"], 0, name=name)
        steps.append(raw_ops.RandomUniformInt([2], 0, 1000, seed=1, seed2=2, name="draw"))
    running = ow.Session(graph)
    running.run(steps)
    return running


def models():
    """Pickles name the folder of their model, so they are loaded from a neutral one."""
    served = ow.load_saved_model(shutil.copytree(FIXTURES / "module", "/tmp/stored/module"))
    served.signatures["count"](step=4)
    stored = {"served": served, "signature": served.signatures["count"]}
    if CAN_SAVE_MODELS:
        model = ow.load_saved_model(shutil.copytree(FIXTURES / "objects", "/tmp/stored/objects"))
        model.layers[0].weights.assign(np.zeros((2, 2), np.float32))
        _, extremes = model.count({"word": ["lime"], "by": ([[1.0, 2.0]],)})
        stored |= {"tuned": model, "layer": model.layers[0], "method": model.count}
        stored["extremes"] = extremes
    return stored


def new_model():
    scale = ow.Variable([2.0, 3.0], name="scale")
    seen = raw_ops.MutableHashTableV2(key_dtype="string", value_dtype="float32")
    raw_ops.LookupTableInsertV2(seen, ["fig"], [10.0])

    @ow.function(input_signature=[ow.TensorSpec("string", [])])
    def serve(word):
        return {"y": scale * raw_ops.LookupTableFindV2(seen, word, 1.0)}

    return {"serving_default": serve}


if __name__ == "__main__":
    os.mkdir(sys.argv[1])
    os.chdir(sys.argv[1])
    running, loaded = session(), models()
    stored = values() | {"function": function(), "session": running}
    Path("values.pickle").write_bytes(pickle.dumps(stored))
    Path("models.pickle").write_bytes(pickle.dumps(loaded))
    for name in "graph.pb", "graph.pbtxt":
        ow.save_graph(running.graph, name)
    for _ in range(2):  # A second save adds an empty shard.
        ow.save_variables("step", running)
    if CAN_SAVE_MODELS:
        ow.save_model(new_model(), "new_model")
        ow.save_model(loaded["tuned"], "tuned_model")
    shutil.rmtree("/tmp/stored")
