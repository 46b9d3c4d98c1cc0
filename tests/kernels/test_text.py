"""The tokenizers of tensorflow-text."""

import pickle
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
from kernels.text_models import (
    encoder_model,
    flatbuffer,
    normalizer_model,
    sentencepiece_model,
    wordpiece_model,
)
from opwright_ops import raw_ops

VOCABULARY = [b"[UNK]", b"un", b"u", b"##able", b"##a", b"!", "é".encode(), "##é".encode()]


def call(op, *inputs, **attrs):
    """The outputs as lists. They must be the same in a graph, and fit their static shapes."""
    wrapper = raw_ops.lookup(op)
    ow.testing.check_op(wrapper, *inputs, **attrs)
    return listed(wrapper(*inputs, **attrs))


def listed(result):
    return result.numpy().tolist() if isinstance(result, ow.Output) else list(map(listed, result))


def encoded(texts):
    return [text.encode("utf-8", "surrogateescape") for text in texts]


@pytest.mark.parametrize(
    ("form", "wanted"),
    [("NFC", "\xe9\ufb01"), ("nfd", "e\u0301\ufb01"), ("NFKC", "\xe9fi"), ("NFKD", "e\u0301fi")],
)
def test_normal_forms_keep_malformed_bytes(form, wanted):
    given = [encoded(["e\u0301\ufb01", "a\udcff"])]
    assert call("NormalizeUTF8", given, form) == [encoded([wanted, "a\udcff"])]


def test_unknown_normal_form_is_refused():
    with pytest.raises(ow.InvalidArgumentError, match="NFKC"):
        raw_ops.NormalizeUTF8(["a"], "NFX")


def test_case_folding_normalizes_and_drops_what_is_invisible():
    given = ["ABC", "Stra\xdfe", "\u3392", "so\xadft", "E\u200d\u0301", "\u03a3\u03c2", "A\udcff"]
    wanted = ["abc", "strasse", "mhz", "soft", "\xe9", "\u03c3\u03c3", "a\udcff"]
    assert call("CaseFoldUTF8", encoded(given)) == encoded(wanted)


def test_characters_newer_than_pythons_unicode_are_treated_as_in_tensorflow():
    """The values are those of TensorFlow and tensorflow-text 2.22, which have Unicode 16."""
    assert call("CaseFoldUTF8", ["\U00010d50\U0001ccd6!"]) == encoded(["\U00010d70a!"])
    assert call("StringLower", ["A\ua7dc"], encoding="utf-8") == encoded(["a\u019b"])
    assert call("StringUpper", ["\xdf\u019b"], encoding="utf-8") == encoded(["SS\ua7dc"])
    apart, joined = "\U000105d2\u0307e\U00010efd\u0301", "\U000105c9\xe9\U00010efd"
    assert call("NormalizeUTF8", [apart], "NFC") == encoded([joined])
    assert call("NormalizeUTF8", [joined], "NFD") == encoded([apart])
    assert call("UnicodeScript", [0x1C89, 0x1FAE9, 0x378]) == [8, 0, 103]
    assert call("StringUpper", ["\ua7cf"], encoding="utf-8") == encoded(["\ua7cf"])  # Unicode 17.


@given(st.text(st.characters(max_codepoint=0x33F) | st.sampled_from("\u1100\u1161\u11a8\ufb01")))
def test_a_late_character_does_not_disturb_the_normal_form_of_the_rest(text):
    for form in "NFC", "NFD", "NFKC", "NFKD":
        wanted = unicodedata.normalize(form, text) + "\U0001fae9"
        assert raw_ops.NormalizeUTF8(text + "\U0001fae9", form).item() == wanted.encode()


def test_regex_split_keeps_some_separators_and_counts_bytes():
    tokens, *numbers = call("RegexSplitWithOffsets", ["é  b,c", "", " "], r"\s|,", ",")
    assert tokens == encoded("éb,c")
    assert numbers == [[0, 4, 5, 6], [2, 5, 6, 7], [0, 4, 4, 4]]


def test_regex_split_starts_anew_after_each_separator():
    assert call("RegexSplitWithOffsets", ["aaba"], "^a", "")[0] == [b"ba"]


@pytest.mark.parametrize(("pattern", "complaint"), [("x*", "empty string"), ("(", "RE2")])
def test_regex_split_refuses_a_bad_separator(pattern, complaint):
    with pytest.raises(ow.InvalidArgumentError, match=complaint):
        raw_ops.RegexSplitWithOffsets(["abc"], pattern, "")


def test_whitespace_split_goes_by_its_table():
    config = np.packbits(np.isin(np.arange(256), [0x20, 0xA0]), bitorder="little").tobytes()
    result = call("TFText>WhitespaceTokenizeWithOffsetsV2", [" a\tb  c\xa0d", ""], config)
    assert result == [[b"a\tb", b"c\xc2", b"d"], [0, 3, 3], [1, 6, 9], [4, 8, 10]]


def test_code_points_are_split_at_spaces_or_between_scripts():
    codes, splits = list(map(ord, " a日, !b")), [0, 6, 6, 7]
    by_space = call("WhitespaceTokenizeWithOffsets", codes, splits)
    assert by_space == [list(map(ord, "a日,!b")), [0, 3, 4, 5], [1, 5, 0], [4, 6, 1], [0, 2, 2, 3]]
    by_script = call("UnicodeScriptTokenizeWithOffsets", codes, splits)
    assert by_script[1:] == [[0, 1, 2, 4, 5], [1, 2, 3, 0], [2, 3, 6, 1], [0, 3, 3, 4]]
    kept = call("UnicodeScriptTokenizeWithOffsets", codes, splits, keep_whitespace=True)
    assert kept[:2] == [codes, list(range(8))]
    assert call("WhitespaceTokenizeWithOffsets", [32], [0, 1]) == [[], [0], [], [], [0, 0]]


def wordpiece(words, **options):
    table = raw_ops.HashTableV2(key_dtype="string", value_dtype="int64")
    raw_ops.LookupTableImportV2(table, VOCABULARY, np.arange(len(VOCABULARY), dtype=np.int64))
    attrs = {"suffix_indicator": "##", "max_bytes_per_word": 8, "unknown_token": "[UNK]"}
    attrs |= {"use_unknown_token": True, **options}
    return listed(raw_ops.WordpieceTokenizeWithOffsets(words, table, **attrs))


def test_wordpiece_takes_the_longest_pieces_or_gives_up_the_word():
    pieces, *numbers = wordpiece(["unable", "", "éé", "unx", "unableable"])
    assert pieces == encoded(["un", "##able", "é", "##é", "[UNK]", "[UNK]"])
    assert numbers == [[2, 0, 2, 1, 1], [0, 2, 0, 2, 0, 0], [2, 6, 2, 4, 3, 5]]


def test_wordpiece_options():
    assert wordpiece(["unx"], use_unknown_token=False)[0] == [b"unx"]
    assert wordpiece(["uxa"], split_unknown_characters=True)[0] == [b"u", b"##[UNK]", b"##a"]
    assert wordpiece(["una"], max_chars_per_token=1)[0] == [b"[UNK]"]
    assert wordpiece(["una", "u"], output_row_partition_type="row_splits")[1] == [0, 2, 3]


def test_fast_wordpiece_splits_at_spaces_and_marks_if_its_model_says_so():
    op, texts = "FastWordpieceTokenizeWithOffsets", ["unable!\u3000éé 日x", "", "un" + "a" * 11]
    pieces, ids, splits, starts, ends = call(op, texts, wordpiece_model(VOCABULARY, True))
    assert (ids, splits) == ([1, 3, 5, 6, 7, 0, 0, 0], [0, 7, 7, 8])
    assert pieces == [VOCABULARY[number] for number in ids]
    assert (starts, ends) == ([0, 2, 6, 10, 12, 15, 18, 0], [2, 6, 7, 12, 14, 18, 19, 13])
    assert call(op, ["un!", "una"], wordpiece_model(VOCABULARY, False))[1] == [0, 1, 4]


def test_fast_wordpiece_joins_pieces():
    op, model = "TFText>FastWordpieceDetokenize", wordpiece_model(VOCABULARY, True)
    assert call(op, [1, 3, 5, 4, 2], [0, 3, 3, 5], model) == [b"unable !", b"", b"##a u"]
    with pytest.raises(ow.InvalidArgumentError, match="holds 8"):
        raw_ops.lookup(op)([8], [0, 1], model)


@pytest.mark.parametrize("size", [0, 10, 200])
def test_damaged_fast_model_is_refused(size):
    with pytest.raises(ow.InvalidArgumentError, match="wp_model is damaged"):
        raw_ops.FastWordpieceTokenizeWithOffsets(["un"], wordpiece_model(VOCABULARY, True)[:size])


def test_fast_normalizer_replaces_characters_and_tells_where_they_were():
    model = normalizer_model({"É".encode(): b"e", b"X": b"ks", b"-": b"", b"\0": b" "})
    result = call("FastBertNormalize", ["ÉX-é\0", ""], model, get_offsets=True)
    assert result == [encoded(["eksé ", ""]), [0, 2, 2, 4, 5, 6, 7, 0], [0, 7, 8]]
    assert call("FastBertNormalize", "X", model) == [b"ks", [], []]


@pytest.mark.parametrize("limit", range(-1, 12))
def test_segments_take_turns(limit):
    sizes = np.array([[4, 0, 1], [1, 0, 6], [3, 2, 6]])
    turns = [[s for turn in range(6) for s in range(3) if turn < row[s]] for row in sizes.T]
    kept = [[row[: max(limit, 0)].count(segment) for row in turns] for segment in range(3)]
    values = [np.arange(total) for total in sizes.sum(1)]
    splits = [np.cumsum([0, *row]) for row in sizes]
    trimmed, new_splits = call("TFText>RoundRobinTrim", limit, values, splits)
    masks = call("TFText>RoundRobinGenerateMasks", limit, values, splits)
    assert np.diff(new_splits).tolist() == kept
    assert trimmed == [np.flatnonzero(mask).tolist() for mask in masks]
    assert trimmed[2] == [splits[2][row] + i for row in range(3) for i in range(kept[2][row])]


def test_fast_sentencepiece_normalizes_and_finds_the_likeliest_pieces():
    scores = {"?": -1, "▁": -1, "a": -1, "b": -1, "▁ab": -4, "ba": -1.5}
    model = encoder_model(scores, {b"AB": b"ab"})
    op, texts = "TFText>FastSentencepieceTokenize", ["AB \t xybab ", ""]
    assert call(op, model, texts, 0, 0, False, False, False) == [[4, 5, 6, 4, 0, 8, 6], [0, 7, 7]]
    assert call(op, model, ["a"], 0, 0, True, True, True)[0] == [2, 5, 4, 1]


def test_fast_sentencepiece_joins_pieces_without_the_first_space():
    op, model = "TFText>FastSentencepieceDetokenize", flatbuffer(0, 1, [b" a", b"b"], 0, 0, True)
    assert call(op, model, [1, 2, 1, 2], [0, 3, 3, 4]) == [b"ab a", b"", b"b"]
    with pytest.raises(ow.InvalidArgumentError, match="input_values"):
        raw_ops.lookup(op)(model, [3], [0, 1])


@pytest.fixture
def model():
    pytest.importorskip("sentencepiece")
    return raw_ops.SentencepieceOp(model=sentencepiece_model())


def test_sentencepiece_goes_both_ways(model):
    ids, splits = raw_ops.SentencepieceTokenizeOp(model, ["the cats", ""], 0, 1, False, True, False)
    assert listed([ids, splits]) == [[3, 4, 5, 2, 2], [0, 4, 5]]
    texts = raw_ops.SentencepieceDetokenizeOp(model, ids, splits, False, True, False)
    assert listed(texts) == [b"the cats", b""]
    backwards = raw_ops.SentencepieceDetokenizeOp(model, ["s", "▁cat"], [0, 2], False, False, True)
    assert listed(backwards) == [b"cats"]


def test_sentencepiece_reverses_after_adding_markers_and_counts_bytes(model):
    pieces, *numbers = listed(
        raw_ops.SentencepieceTokenizeWithOffsetsOp(
            model, ["the日本"], 0, 1, True, True, True, out_type="string"
        )
    )
    assert pieces == encoded(["</s>", "日本", "▁the", "<s>"])
    assert numbers == [[0, 4], [0, 3, 0, 0], [0, 9, 3, 0]]


def test_sentencepiece_lists_or_draws_other_ways_to_cut(model):
    plain = False, False, False
    best = raw_ops.SentencepieceTokenizeOp(model, ["the"], 2, 1, *plain, return_nbest=True)
    assert listed(best) == [[3, 6, 7, 8, 9], [0, 1, 5]]
    _, splits = raw_ops.SentencepieceTokenizeOp(model, ["the"] * 99, [0] * 9 + [2] * 90, 0, *plain)
    assert [set(part) for part in np.split(np.diff(splits), [9])] == [{1}, {1, 4}]


def test_sentencepiece_looks_pieces_up(model):
    assert listed(raw_ops.SentencepieceVocabSizeOp(model)) == 13
    assert listed(raw_ops.SentencepieceIdToStringOp(model, [[1, 5]])) == [[b"<s>", b"s"]]
    assert listed(raw_ops.SentencepieceStringToIdOp(model, ["s", "dog"])) == [5, 0]
    with pytest.raises(ow.InvalidArgumentError, match="holds 13"):
        raw_ops.SentencepieceIdToStringOp(model, [13])


def test_session_with_a_sentencepiece_model_survives_a_pickle():
    pytest.importorskip("sentencepiece")
    with ow.Graph().as_default() as graph:
        model = raw_ops.SentencepieceOp(model=sentencepiece_model())
        ids, _ = raw_ops.SentencepieceTokenizeOp(model, ["cats"], 0, 1, False, False, False)
    session = ow.Session(graph)
    assert session.run(ids).tolist() == [4, 5]
    assert pickle.loads(pickle.dumps(session)).run(ids.name).tolist() == [4, 5]


@pytest.mark.parametrize("data", [b"", b"not a model"])
def test_bad_sentencepiece_model_is_refused(data):
    pytest.importorskip("sentencepiece")
    with pytest.raises(ow.InvalidArgumentError, match="SentencePiece"):
        raw_ops.SentencepieceOp(model=data)


def test_missing_sentencepiece_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(ow.UnimplementedError, match=r"opwright\[text\]"):
        raw_ops.SentencepieceOp(model=b"any")
