"""Seeded damage to each kind of file: each gives a result or an OpwrightError, in little memory.

OPWRIGHT_SEEDS=5000 searches longer.
"""

import contextlib
import os
import random
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import opwright as ow
from models.conftest import FIXTURES
from models.graph_text import CALL_WITH_ATTRS, FLOAT, STORED_LIST, const, node
from opwright import _proto
from opwright._checkpoints.sorted_table import read_table, write_table
from opwright._models.inspection import read_entries
from opwright._resources.limits import limited
from opwright._wire.messages import read_message
from opwright_codegen._models import arrays, dot, summary
from opwright_ops import raw_ops

SEEDS = range(int(os.environ.get("OPWRIGHT_SEEDS", 40)))
MEMORY = 2**26
NUMBERS = [0, 1, 2, 3, 7, 9, 20, 21, 101, -1, -2, 2**31 - 1, 2**40, 2**62, -(2**63)]
TEXTS = ["", "x", "^x", "x:1", "a:b:c:d", "\0", "../x", "Merge", "While", "Const", "list(int)"]
TWICE = 'func { name: "Twice" attr { key: "T" value { type: DT_HALF } } }'
GRAPH = CALL_WITH_ATTRS + "".join(
    [
        STORED_LIST,
        const("words", "DT_STRING", [2], r'tensor_content: "\001\002abc"'),
        const("halves", "DT_HALF", [3], "half_val: [15360, 0]"),
        const("pair", "DT_COMPLEX64", [1], "scomplex_val: [1, 2]"),
        const("small", "DT_INT8", [2], "int_val: [1, -2]"),
        node("parts", "Unpack", "y", T=FLOAT, num="i: 2"),
        node("odd", "Frob", "parts:1", sizes="list { i: [1, 2] }", f=TWICE),
    ]
)

pytestmark = pytest.mark.filterwarnings("ignore")


def damaged_bytes(data, rng):
    at, other = rng.randrange(len(data)), rng.randrange(len(data))
    middle = rng.choice([b"", rng.randbytes(1), b"\xff" * 9, data[other : other + 12]])
    return data[:at] + middle + data[at + rng.choice([0, 1, 1, 1, 12, len(data)]) :]


def places(message):
    """Each set field within a message, with the message that holds it."""
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            is_map = field.message_type.GetOptions().map_entry
            items = [value[key] for key in sorted(value)] if is_map else value
            for item in [value] if hasattr(value, "ListFields") else items:
                yield from places(item) if hasattr(item, "ListFields") else ()


def damage_fields(message, rng):
    """Changes that leave the encoding well formed. Rare fields are hit as often as common ones."""
    by_field = {}
    for holder, field in places(message):
        by_field.setdefault(field.full_name, []).append((holder, field))
    holder, field = rng.choice(rng.choice(list(by_field.values())))
    value = getattr(holder, field.name)
    candidates = {str: TEXTS, bytes: [text.encode() for text in TEXTS], int: NUMBERS}
    with contextlib.suppress(ValueError):  # The number does not fit the field.
        if hasattr(value, "extend") and rng.random() < 0.7:
            others = candidates.get(type(value[0]), value)
            value.extend([rng.choice(others)])
            if rng.random() < 0.7:
                del value[rng.randrange(len(value))]
        elif type(value) in candidates:
            setattr(holder, field.name, rng.choice(candidates[type(value)]))
        else:
            holder.ClearField(field.name)
    return message.SerializeToString(deterministic=True)


def survive(path, damage, use):
    use()
    whole, refusals = path.read_bytes(), 0
    try:
        for seed in SEEDS:
            tracemalloc.stop()
            path.write_bytes(damage(whole, random.Random(seed)))
            tracemalloc.start()
            try:
                with limited(deadline=time.monotonic() + 0.5):  # Damage can make a loop endless.
                    use()
            except ow.OpwrightError as error:
                assert not isinstance(error, ow.InternalError), f"seed {seed}: {error}"
                refusals += 1
                continue
            except Exception as error:
                error.add_note(f"seed {seed}")
                raise
            assert tracemalloc.get_traced_memory()[1] < MEMORY, f"seed {seed}"
    finally:
        tracemalloc.stop()
    assert refusals


def describe(path):
    entries = read_entries(path, ())
    return [*summary.summary(entries), *dot.dot(entries)]


def in_fields(kind):
    return lambda data, rng: damage_fields(kind.FromString(data), rng)


@pytest.mark.parametrize("form", ["text", "binary", "fields"])
def test_graph(form):
    def use():
        describe(path)
        ow.Session(ow.load_graph(path)).run(["parts:0", "stacked:0"], {"x:0": [1, 2]})

    binary = text_format.Parse(GRAPH, _proto.GraphDef()).SerializeToString(deterministic=True)
    (path := Path("graph")).write_bytes(GRAPH.encode() if form == "text" else binary)
    survive(path, in_fields(_proto.GraphDef) if form == "fields" else damaged_bytes, use)


@pytest.mark.parametrize("name", ["module", "examples_v1"])
@pytest.mark.parametrize(
    "damage", [damaged_bytes, in_fields(_proto.SavedModel)], ids=["bytes", "fields"]
)
def test_saved_model(name, damage, copy):
    def use():
        describe(folder)
        serve = ow.load_saved_model(folder).signatures["serving_default"]
        serve(**inputs)

    folder, inputs = copy(name), dict(np.load(FIXTURES / f"{name}.npz"))
    del inputs["y"]
    if not (path := folder / "saved_model.pb").exists():
        message = read_message(folder / "saved_model.pbtxt", _proto.SavedModel)
        path.write_bytes(message.SerializeToString(deterministic=True))
    survive(path, damage, use)


def damaged_entry(data, rng):
    """Damage behind a good checksum, as a faulty writer leaves it."""
    table = read_table(data)
    key = rng.choice(sorted(table))
    kind = _proto.BundleEntryProto if key else _proto.BundleHeaderProto
    damage = rng.choice([damaged_bytes, in_fields(kind), in_fields(kind)])
    return write_table(table | {key: damage(table[key], rng)})


@pytest.mark.parametrize("damage", [damaged_bytes, damaged_entry])
def test_checkpoint_index(damage):
    table, words = np.arange(8).reshape(4, 2), np.array([b"fig", b""], object)
    slices = ["4 2 0,1:-", "4 2 1,3:-", ""]
    raw_ops.SaveV2(
        prefix="ckpt",
        tensor_names=["table", "table", "words"],
        shape_and_slices=slices,
        tensors=[table[:1], table[1:], words],
    )

    def use():
        variables = {"table": ow.Variable(table * 0), "words": ow.Variable(["", ""])}
        ow.restore_variables("ckpt", variables)
        assert np.array_equal(variables["table"], table)
        assert np.array_equal(variables["words"], words)

    survive(Path("ckpt.index"), damage, use)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_inputs_of_the_command(save):
    with open("inputs", "wb") as file:
        save(file, np.arange(4.0))
    survive(Path("inputs"), damaged_bytes, lambda: arrays.read_inputs(["inputs"], ["x"]))
