"""Text ops that work on many strings at once, against the same work done one string at a time."""

import contextlib
import csv
import io

import numpy as np
import pytest
import re2
from hypothesis import example, given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright import _proto
from opwright_kernels.strings import _plain_patterns as plain_patterns
from opwright_kernels.strings._arrays import strings
from opwright_kernels.strings._text_numbers import parse_number
from opwright_ops import raw_ops


def outcome(function):
    with contextlib.suppress(ValueError, ow.InvalidArgumentError), np.errstate(all="ignore"):
        return np.asarray(function()).tobytes()


NUMBERS = st.sampled_from(
    b"0 -0 +7 1_0 2147483648 -1 1.5 1e39 -inf nan nan(1) 0x1p3 16777217 x 1\0".split()
) | st.floats().map(b"%r".__mod__)


@given(st.lists(NUMBERS, max_size=4), st.sampled_from(["f4", "f8", "i4", "i8", "u4", "u8"]))
@example([b" 1 ", b"-0"], "u4")
@example([b"1", b"2147483648"], "i4")
def test_numbers_are_read_together_as_they_are_alone(texts, code):
    dtype = np.dtype(code)
    together = outcome(lambda: raw_ops.StringToNumber(strings(texts), out_type=dtype))
    assert together == outcome(lambda: np.array([parse_number(t, dtype) for t in texts], dtype))


def test_digits_beyond_a_double_break_a_tie_between_float32s():
    texts = [b"16777217", b"16777217.000000000000000001", b"-16777218.999999999999999999"]
    assert raw_ops.StringToNumber(texts).numpy().tolist() == [16777216, 16777218, -16777218]


@given(st.lists(st.tuples(st.text('a,"\n', max_size=3), st.none() | st.integers(-9, 9))))
def test_csv_with_plain_and_quoted_records(rows):
    def written(row):
        csv.writer(file := io.StringIO()).writerow([row[0], "unread", row[1]])
        return file.getvalue().removesuffix("\r\n").encode()

    records = strings(map(written, rows))
    texts, numbers = raw_ops.DecodeCSV(records, [[b"?"], [99]], select_cols=[0, 2], na_value="a")
    assert texts.numpy().tolist() == [b"?" if t in ("", "a") else t.encode() for t, _ in rows]
    assert numbers.numpy().tolist() == [99 if n is None else n for _, n in rows]


def test_csv_names_the_record_of_a_bad_number():
    with pytest.raises(ow.InvalidArgumentError, match="field 1 of record 2: b'x' is not"):
        raw_ops.DecodeCSV([b"a,", b"x,1", b"c,x"], [[b""], [0]])


@pytest.mark.parametrize("unit", ["BYTE", "UTF8_CHAR"])
@given(st.lists(st.text("abé").map(str.encode), max_size=3), st.integers(-4, 4), st.integers(-1, 5))
def test_one_cut_for_all_strings_equals_a_cut_for_each(unit, texts, pos, count):
    def cut(shape):
        with contextlib.suppress(ow.InvalidArgumentError):
            places = np.full(shape, pos), np.full(shape, count)
            return raw_ops.Substr(strings(texts), *places, unit=unit).numpy().tolist()

    assert cut(()) == cut(len(texts))


PARTS = rb"a b . - + ^ [ ] [^ [a-b] [^a] \s \S \w \. \\ \] \b [:alpha:] [+- * ? | {2} (a)".split()


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map(b"".join),
    st.lists(st.text("ab \v\n.\\]-é", max_size=6).map(str.encode), min_size=3, max_size=6),
    st.sampled_from([b"", rb"<\0>", rb"\\g", rb"\\0"]),
    st.booleans(),
)
@example(b"[^a]", ["é".encode()], b"-", True)
@example(rb"\s+", [b"a \v b"], rb"<\0>", True)
@example(rb"[+-[:alpha:]]", [b"a]"], b"", True)
def test_plain_patterns_match_as_in_re2(pattern, texts, rewrite, is_global):
    def results():
        replaced = raw_ops.RegexReplace(texts, pattern, rewrite, replace_global=is_global)
        return replaced.numpy().tolist(), raw_ops.RegexFullMatch(texts, pattern).numpy().tolist()

    with contextlib.suppress(re2.error), pytest.MonkeyPatch.context() as patch:
        re2.compile(pattern)
        fast = results()
        patch.setattr(plain_patterns, "translated", lambda _: None)
        assert fast == results()


def test_only_patterns_that_cannot_backtrack_are_plain():
    assert all(map(plain_patterns.translated, [rb"[!-/\[\]]", rb"\s+", b"<br />", b"[[:punct:]]"]))
    assert not any(map(plain_patterns.translated, [b"a+b", b"(a+)+", b"a*", b"a++", b"a" * 99]))


@given(
    st.lists(st.lists(st.sampled_from([b"a", b"b\0", b""]), max_size=4), max_size=4).filter(any),
    st.lists(st.integers(1, 5), max_size=3),
    st.integers(0, 2),
)
def test_ngrams_of_many_rows(rows, widths, pad):
    def of_row(row):
        grams = []
        for width in widths:
            padded = [b"<"] * min(pad, width - 1) + row + [b">"] * min(pad, width - 1)
            grams += [b"_".join(padded[i : i + width]) for i in range(len(padded) - width + 1)]
        return grams or [b"_".join([b"<"] * pad + row + [b">"] * pad)][: len(row)]

    data, splits = strings(t for row in rows for t in row), np.cumsum([0, *map(len, rows)])
    grams, new_splits = raw_ops.StringNGrams(data, splits, "_", widths, "<", ">", pad, True)
    found = np.split(grams.numpy(), new_splits.numpy()[1:-1])
    assert [row.tolist() for row in found] == list(map(of_row, rows))


def serialized(**feature):
    features = _proto.Features(feature={"x": _proto.Feature(**feature)})
    return _proto.Example(features=features).SerializeToString()


def parsed(records, default):
    attrs = {"ragged_value_types": [], "ragged_split_types": [], "dense_shapes": [[]]}
    none = strings([])
    outputs = raw_ops.ParseExampleV2(records, none, none, ["x"], none, [default], 0, [], **attrs)
    return outputs.dense_values[0].numpy().tolist()


def test_examples_keep_to_their_rows():
    first, second = (serialized(bytes_list={"value": [text]}) for text in (b"a\0", b""))
    records = [first, b"", second, serialized(), second + first] * 200
    assert parsed(records, b"?") == [b"a\0", b"?", b"", b"?", b"a\0"] * 200


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (serialized(float_list={}), "is a float_list in example 1"),
        (serialized(int64_list={}), "has 0 values in example 1"),
        (serialized(int64_list={"value": [1]})[:-1] + b"\x80", "Feature in example 1"),
        (b"\n\x09", "example 1 is not a serialized message"),
    ],
)
def test_a_bad_example_is_named(record, message):
    good = serialized(int64_list={"value": [1]})
    with pytest.raises(ow.InvalidArgumentError, match=message):
        parsed([good, record, good], np.int64(0))


def test_a_context_feature_of_no_kind_is_empty_and_takes_no_default():
    record = _proto.SequenceExample()
    record.context.feature["x"].SetInParent()
    none = strings([])
    with pytest.raises(ow.InvalidArgumentError, match='"x" has 0 values in example 0'):
        raw_ops.ParseSequenceExampleV2(
            [record.SerializeToString()],
            *(none, none, ["x"], none, none, none, none, np.zeros(0, bool), [np.float32([7])]),
            context_dense_shapes=[[1]],
        )
