"""Measures what TensorFlow does with the characters that Python 3.11 does not know.

It writes the tables of opwright_kernels/strings/_unicode.py. Run it on Python 3.11 with
tensorflow-text installed, whenever TensorFlow moves to a newer Unicode.
"""

import itertools
import json
import sys
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf
import tensorflow_text

TABLES = Path(__file__).parent.parent / "runtime/opwright_kernels/strings/_unicode.json"
CHARACTERS = list(map(chr, range(sys.maxunicode + 1)))
LATE = [c for c in CHARACTERS if unicodedata.category(c) == "Cn"]
UNKNOWN_SCRIPT = 103


def results(op: Callable[..., Any], texts: list[str], *attrs: str) -> list[str]:
    return [data.decode() for data in op([text.encode() for text in texts], *attrs).numpy()]


def changes(op: Callable[..., Any], *attrs: str) -> dict[str, str]:
    """Returns the late characters that an op changes, with what it makes of them."""
    return {c: new for c, new in zip(LATE, results(op, LATE, *attrs), strict=True) if new != c}


def combining_classes() -> Iterator[tuple[str, int]]:
    """Finds each late mark's class as the highest of those that it does not move in front of."""
    marks = {unicodedata.combining(c): c for c in CHARACTERS if unicodedata.is_normalized("NFD", c)}
    classes = sorted(marks)[1:]
    last = marks[classes[-1]]
    ordered = results(tensorflow_text.normalize_utf8, [last + c for c in LATE], "NFD")
    for c in (c for c, text in zip(LATE, ordered, strict=True) if text[0] != last):
        pairs = results(tensorflow_text.normalize_utf8, [marks[n] + c for n in classes], "NFD")
        yield c, max(n for n, text in zip(classes, pairs, strict=True) if text[1] == c)


def runs(values: dict[int, int]) -> Iterator[tuple[int, int, int]]:
    """Yields the first and last of each run of code points with one value, and that value."""
    numbered = enumerate(values.items())
    for (_, value), run in itertools.groupby(numbered, lambda x: (x[1][0] - x[0], x[1][1])):
        points = [point for _, (point, _) in run]
        yield points[0], points[-1], value


def main() -> None:
    if unicodedata.unidata_version != "14.0.0":
        sys.exit("run this on Python 3.11")
    parts = changes(tensorflow_text.normalize_utf8, "NFD")
    heads = results(tensorflow_text.normalize_utf8, [text[:-1] for text in parts.values()], "NFC")
    lower, points = changes(tf.strings.lower, "utf-8"), list(map(ord, LATE))
    scripts = dict(zip(points, tf.strings.unicode_script(points).numpy().tolist(), strict=True))
    tables = {
        "tensorflow": tf.__version__,
        "late": [run[:2] for run in runs(dict.fromkeys(points, 0))],
        "NFD": parts,
        "NFKD": changes(tensorflow_text.normalize_utf8, "NFKD"),
        "pairs": {head + parts[c][-1]: c for c, head in zip(parts, heads, strict=True)},
        "classes": dict(combining_classes()),
        "fold": {c: new for c, new in changes(tensorflow_text.case_fold_utf8).items() if new},
        "lower": lower,
        # Some early letters got their capitals late.
        "upper": changes(tf.strings.upper, "utf-8") | {small: c for c, small in lower.items()},
        "scripts": [run for run in runs(scripts) if run[2] != UNKNOWN_SCRIPT],
    }
    rows = (f"{json.dumps(name)}: {json.dumps(table)}" for name, table in tables.items())
    TABLES.write_text("{\n" + ",\n".join(rows) + "\n}\n", "ascii")


if __name__ == "__main__":
    main()
