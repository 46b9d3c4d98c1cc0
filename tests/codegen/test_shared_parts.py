"""Parsing an op by its parts gives what protobuf gives for the whole, or gives way to that."""

import random
import re

import pytest
from google.protobuf import text_format

from codegen.definitions import X, Y, attr, op
from codegen.odd_ops import OddLibrary
from opwright import _proto
from opwright_codegen._definitions.shared_parts import parse_by_parts

NOISE = [*"{}<>[]:,;'\"\\#\n", "attr", "attr {}", 'name: "B"', "is_stateful: true", "# }\n", ""]


def whole(text):
    try:
        return text_format.Parse(text, _proto.OpList())
    except (text_format.ParseError, ValueError):
        return None


def test_a_changed_op_is_read_as_protobuf_reads_it(noting):
    outcomes = set()
    for seed in range(400):
        rng = random.Random(seed)
        library = OddLibrary(rng, longest=8)
        library.add_op()
        tokens = re.findall(r'"[^"]*"|\w+|\s+|.', re.sub(r"(\\\d+)+", "text", library.ops.strip()))
        for _ in range(rng.randint(0, 2)):
            place = rng.randrange(len(tokens))
            tokens[place : place + rng.randint(0, 1)] = [rng.choice(NOISE)]
        binary = parse_by_parts(text := "".join(tokens))
        with noting(text):
            assert binary is None or _proto.OpList.FromString(binary) == whole(text)
        outcomes.add(binary is None)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "text",
    [
        op("Twice", "is_stateful: true", X, "is_stateful: false"),
        op("Unclosed", 'summary: "a\n', X, """description: '" #'"""),
        op("Listed", attr("a", "int"), 'attr: [{ name: "b" }]', attr("c", "int")),
        op("Angles", 'input_arg < name: "a" >', X, Y),
    ],
)
def test_a_mistake_or_rarer_syntax_is_left_to_protobuf(text):
    assert parse_by_parts(text.strip()) is None
