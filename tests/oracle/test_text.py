"""Models with tensorflow-text's tokenizers, run there and here on text of many scripts."""

import random

import numpy as np
import pytest

import opwright as ow
from kernels.text_models import sentencepiece_model
from opwright_ops import raw_ops

tf = pytest.importorskip("tensorflow")
text = pytest.importorskip("tensorflow_text")

WORDS = """
    the un believ able cat s Hello WORLD naïve Ǆ ﬁn Straße İstanbul ΟΔΟΣ ᾼ Привет 日本語 한국어 ｶﾞ
    العربية हिन्दी ไทย 😀 👩‍👩‍👧 ① ㎒ ½ [CLS] ## ##s # don't 3.14 a-b $ ¿ … — _ ^
""".split()  # noqa: SIM905
BETWEEN = ["", "", " ", " ", " ", "  ", "\t", "\n", "\xa0", "\u3000", "\u200b", "\xad", "\u0301"]
VOCABULARY = [
    "[UNK]",
    "[CLS]",
    "the",
    "un",
    "##believ",
    "##able",
    "cat",
    "hello",
    "naive",
    "日",
    "#",
]
VOCABULARY += [mark + letter for letter in "abcdefinorstwδπпивтᄒ.'" for mark in ("", "##")]


def sentences():
    rng = random.Random(0)

    def part():
        anything = chr(rng.choice([rng.randrange(0x2000), rng.randrange(0xE000, 0xFDD0)]))
        return (anything if rng.random() < 0.15 else rng.choice(WORDS)) + rng.choice(BETWEEN)

    made = ["".join(part() for _ in range(rng.randrange(9))) for _ in range(400)]
    return [each.encode() for each in [*made, "a" * 150 + " cat"]]


def table():
    ids = tf.range(len(VOCABULARY), dtype=tf.int64)
    entries = tf.lookup.KeyValueTensorInitializer(VOCABULARY, ids)
    return tf.lookup.StaticVocabularyTable(entries, 1)


def both_ways(tokenizer, x):
    tokens = tokenizer.tokenize(x)
    return tokens, tokenizer.tokenize_with_offsets(x), tokenizer.detokenize(tokens)


def with_offsets(tokenizer, x):
    return tokenizer.tokenize_with_offsets(x)


def trimmed(tokenizer, x):
    segments = [tokenizer.tokenize(each) for each in (x, x[::-1], tf.roll(x, 1, 0))]
    trimmer = text.RoundRobinTrimmer(8)
    return trimmer.trim(segments), trimmer.generate_mask(segments)


def lookups(tokenizer, x):
    pieces = tokenizer.id_to_string(tf.range(tokenizer.vocab_size()))
    return pieces, tokenizer.string_to_id(tf.concat([pieces, x], 0))


def pieces(**options):
    return lambda: text.SentencepieceTokenizer(sentencepiece_model(), **options)


def fast_pieces(**options):
    return text.FastSentencepieceTokenizer(sentencepiece_model(), **options)


def split_code_points(_, x):
    from tensorflow_text.python.ops.whitespace_tokenizer import gen_whitespace_tokenizer as ops

    codes = tf.strings.unicode_decode(x, "UTF-8")
    return ops.whitespace_tokenize_with_offsets(codes.values, codes.row_splits)


def fast(**options):
    return lambda: text.FastWordpieceTokenizer(VOCABULARY, support_detokenization=True, **options)


CASES = {
    "forms": (tuple, lambda _, x: [text.normalize_utf8(x, f) for f in ("NFC", "nfd", "NFKD")]),
    "folding": (tuple, lambda _, x: text.case_fold_utf8(x)),
    "regex": (tuple, lambda _, x: text.regex_split_with_offsets(x, r"^t|\bc|\s+|\pP", r"\pP|c")),
    "spaces": (text.WhitespaceTokenizer, with_offsets),
    "trimming": (text.WhitespaceTokenizer, trimmed),
    "uncased": (lambda: text.BertTokenizer(table(), lower_case=True), both_ways),
    "cased": (lambda: text.BertTokenizer(table(), token_out_type=tf.string), with_offsets),
    "characters": (
        lambda: text.WordpieceTokenizer(
            table(), token_out_type=tf.string, max_chars_per_token=3, split_unknown_characters=True
        ),
        with_offsets,
    ),
    "fast": (fast(), both_ways),
    "fast pieces": (fast(token_out_type=tf.string), with_offsets),
    "fast words": (fast(no_pretokenization=True), both_ways),
    "fast bert": (
        lambda: text.FastBertTokenizer(VOCABULARY, lower_case_nfd_strip_accents=True),
        with_offsets,
    ),
    "fast normalizer": (text.FastBertNormalizer, lambda t, x: t.normalize_with_offsets(x)),
    "sentencepiece": (pieces(), both_ways),
    "markers": (pieces(add_bos=True, add_eos=True, reverse=True), both_ways),
    "pieces": (pieces(out_type=tf.string, add_eos=True), both_ways),
    "nbest": (pieces(nbest_size=2, return_nbest=True), lambda t, x: t.tokenize(x)),
    "fast sentencepiece": (fast_pieces, lambda t, x: [y := t.tokenize(x), t.detokenize(y)]),
    "fast markers": (
        lambda: fast_pieces(add_bos=True, add_eos=True, reverse=True),
        lambda t, x: t.tokenize(x),
    ),
    "scripts": (text.UnicodeScriptTokenizer, with_offsets),
    "scripts and spaces": (lambda: text.UnicodeScriptTokenizer(True), with_offsets),
    "code points": (tuple, split_code_points),
    "lookups": (pieces(), lookups),
}


@pytest.mark.parametrize("name", CASES)
def test_tokenizer_gives_the_same_here(name, tmp_path):
    make, use = CASES[name]
    module = tf.Module()
    module.tokenizer = make()

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "x")])
    def serve(x):
        tensors = tf.nest.flatten(use(module.tokenizer, x), expand_composites=True)
        return {str(position): tensor for position, tensor in enumerate(tensors)}

    tf.saved_model.save(module, str(tmp_path), serve)
    x = np.array(sentences(), object)
    ours = ow.load_saved_model(tmp_path).signatures["serving_default"](x=x)
    for key, wanted in serve(x).items():
        assert ours[key].tolist() == wanted.numpy().tolist(), key


RECODERS = {
    **{
        form: (lambda x, f=form: text.normalize_utf8(x, f), "NormalizeUTF8", [form])
        for form in ("NFC", "NFD", "NFKC", "NFKD")
    },
    "fold": (text.case_fold_utf8, "CaseFoldUTF8", []),
    "lower": (lambda x: tf.strings.lower(x, "utf-8"), "StringLower", []),
    "upper": (lambda x: tf.strings.upper(x, "utf-8"), "StringUpper", []),
}


@pytest.mark.parametrize("name", RECODERS)
def test_every_character_is_normalized_and_recased_alike(name):
    theirs, op, inputs = RECODERS[name]
    attrs = {"encoding": "utf-8"} if op.startswith("String") else {}
    rng, ranges = random.Random(0), [(0x300, 0x370), (0x1100, 0x1176), (0x105C0, 0x105F4)]
    ranges += [(0x11380, 0x113D1), (0x1611E, 0x16130), (0x16D63, 0x16D6B), (0x10D65, 0x10D72)]
    pool = [chr(c) for bounds in ranges for c in range(*bounds)] + list("aeoAEO") * 20
    texts = [chr(c) for c in range(1, 0x32000) if not 0xD800 <= c < 0xE000]
    texts += ["".join(rng.choices(pool, k=8)) for _ in range(20_000)]
    texts += [b.decode() for b in text.normalize_utf8(texts, "NFD").numpy()]
    ours = raw_ops.lookup(op)(texts, *inputs, **attrs)
    assert ours.numpy().tolist() == theirs(texts).numpy().tolist()


def test_every_character_has_the_same_script():
    points = np.arange(0x110000, dtype=np.int32)
    np.testing.assert_array_equal(raw_ops.UnicodeScript(points), tf.strings.unicode_script(points))
