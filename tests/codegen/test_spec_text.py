"""The text of a spec carries an op from the generator to the runtime without loss."""

from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.definitions import allowed, attr, op, quoted
from opwright._ops.spec import REQUIRED, TensorValue, parse_spec
from opwright_codegen._cache import Cache
from opwright_codegen._config import read_config
from opwright_codegen._definitions.files import File, Sources
from opwright_codegen._definitions.library import load
from opwright_codegen._definitions.model import Function, Shape, TensorConstant
from opwright_codegen._pipeline import find_sources, sound_library
from opwright_codegen._python.interface import interfaces
from opwright_codegen._targets.python.spec import _lines

ROOT = Path(__file__).parents[2]


def comparable(value):
    """One form for the generator's values and the runtime's."""
    match value:
        case TensorValue(array, dtype):
            return dtype.name, array.shape
        case TensorConstant(dtype, shape, _):
            return dtype, shape
        case Shape(dims):
            return dims
        case Function(name):
            return name
        case tuple():
            return tuple(map(comparable, value))
        case bytes():
            return value.decode("utf-8", "surrogateescape")
        case float():
            return repr(np.float32(value))
    return None if value is REQUIRED or value == "" else getattr(value, "name", value)


def assert_round_trips(interface):
    """Both sides have the same word for each field, which is the proto's."""

    def assert_same(ours, theirs, fields):
        for field in fields.split():
            first, second = (comparable(comparable(getattr(x, field))) for x in (ours, theirs))
            assert first == second, (interface.op.name, ours.name, field)

    written, read = interface.op, parse_spec("\n".join(_lines(interface)))
    assert_same(written, read, "name is_stateful removed_in")
    for pair in zip(written.inputs + written.outputs, read.inputs + read.outputs, strict=True):
        assert_same(*pair, "name dtype type_attr type_list_attr number_attr is_ref is_list")
    for pair in zip(written.attrs, read.attrs.values(), strict=True):
        assert_same(*pair, "name kind is_list minimum allowed default api_default")
    assert [a.name for a in written.explicit_attrs] == [a.name for a in read.explicit_attrs]


def test_every_standard_op_round_trips():
    [settings] = read_config(ROOT / "pyproject.toml")
    wrapped = interfaces(sound_library(settings, find_sources(settings)).ops)
    assert len(wrapped) > 750
    for interface in wrapped:
        assert_round_trips(interface)


TEXTS = st.binary(max_size=6) | st.text("'\"\\[]{}=, \nin", max_size=6)


@settings(max_examples=60)
@given(st.lists(TEXTS, min_size=1, max_size=3), st.floats(width=32), st.integers(-9, 9))
def test_any_values_round_trip(texts, number, least):
    choices = allowed(" ".join(f"s: {quoted(text)}" for text in texts))
    text = op(
        "Any",
        attr("mode", "string", f"s: {quoted(texts[0])}", choices),
        attr("gains", "list(float)", f"list {{ f: {number} }}"),
        attr("count", "int", f"i: {least}", f"has_minimum: true minimum: {least}"),
    )
    library = load(Sources((File(Path("ops.pbtxt"), text.encode()),), ()), Cache())
    [interface] = interfaces(library.ops)
    assert_round_trips(interface)
