"""Normal forms and cases as in TensorFlow's Unicode 16, on every version of Python.

Each Python has a Unicode of its own, and all agree on the characters of version 14. So Python is
asked about those alone. For the others, which are called late here, tools/measure_unicode.py has
recorded TensorFlow's answers.
"""

import functools
import itertools
import json
import re
import unicodedata
from pathlib import Path
from typing import Any

_TABLES: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())


@functools.cache
def late() -> re.Pattern[str]:
    """Returns a pattern for a character newer than Unicode 14. A negated class is the faster."""
    runs = _TABLES["late"]
    gaps = zip([0] + [last + 1 for _, last in runs], (first - 1 for first, _ in runs), strict=False)
    return re.compile("([^{}])".format("".join(rf"\U{a:08x}-\U{b:08x}" for a, b in gaps)))


def late_script(code_point: int) -> int | None:
    """Returns ICU's number for the script of a late character, if it has one."""
    found = (script for first, last, script in _TABLES["scripts"] if first <= code_point <= last)
    return next(found, None)


def lower(text: str) -> str:
    pieces = late().split(text)  # Early text and late characters take turns.
    pieces[::2] = map(str.lower, pieces[::2])
    pieces[1::2] = (_TABLES["lower"].get(c, c) for c in pieces[1::2])
    return "".join(pieces)


def upper(text: str) -> str:
    return "".join(map(_upper_character, text))


@functools.lru_cache(2**14)
def _upper_character(c: str) -> str:
    return str(_TABLES["upper"].get(c, c if late().search(c + c.upper()) else c.upper()))


def folded_character(c: str) -> str:
    """Returns a character with its case folded, though perhaps not yet in a normal form."""
    return str(_TABLES["fold"].get(c, c)) if late().match(c) else c.casefold()


def normalized(form: Any, text: str) -> str:
    """Does what `unicodedata.normalize` does."""
    if text.isascii() or not late().search(text):
        return unicodedata.normalize(form, text)
    split = form.replace("C", "D")
    parts = "".join(
        _TABLES[split].get(c, c) if late().match(c) else unicodedata.normalize(split, c)
        for c in text
    )
    runs = itertools.groupby(parts, lambda c: _combining_class(c) > 0)
    ordered = "".join(c for _, run in runs for c in sorted(run, key=_combining_class))
    return ordered if form == split else _composed(ordered)


@functools.lru_cache(2**14)
def _combining_class(c: str) -> int:
    return int(_TABLES["classes"].get(c, 0)) if late().match(c) else unicodedata.combining(c)


def _composed(text: str) -> str:
    """Joins each character to the last base before it, unless one in between blocks it."""
    result: list[str] = []
    base = None
    for c in text:
        rank = _combining_class(c)
        if base is not None and (base == len(result) - 1 or _combining_class(result[-1]) < rank):
            pair = result[base] + c
            is_late = late().search(pair)
            joined = _TABLES["pairs"].get(pair, pair) if is_late else normalized("NFC", pair)
            if len(joined) == 1:
                result[base] = joined
                continue
        base = base if rank else len(result)
        result.append(c)
    return "".join(result)
