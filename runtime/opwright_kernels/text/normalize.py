"""Unicode's normal forms and case folding."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

import opwright as ow
from opwright import Array
from opwright_kernels.strings._arrays import as_bytes, each
from opwright_kernels.strings._unicode import folded_character, normalized
from opwright_kernels.support.checks import require
from opwright_kernels.support.shapes import like_first
from opwright_kernels.text._tokens import as_text

_FORMS = "NFC", "NFD", "NFKC", "NFKD"
# Unicode's property Default_Ignorable_Code_Point, which `unicodedata` lacks.
_IGNORABLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)

ow.not_differentiable("CaseFoldUTF8", "NormalizeUTF8")
ow.shape_function("CaseFoldUTF8", "NormalizeUTF8")(like_first)


def _changed(change: Callable[[str], str], x: Array) -> Array:
    return each(lambda data: as_bytes(change(as_text(data))), x)


@ow.kernel("NormalizeUTF8")
def normalize(x: Array, *, normalization_form: str) -> Array:
    form = normalization_form.upper()
    require(form in _FORMS, f'normalization_form must be one of {_FORMS}, not "{form}"')
    return _changed(functools.partial(normalized, form), x)


@functools.lru_cache(2**14)
def _folded_character(text: str) -> str:
    """Folds and normalizes a character until nothing changes, as each can undo the other."""
    folded = normalized("NFKC", _IGNORABLE.sub("", "".join(map(folded_character, text))))
    return text if folded == text else _folded_character(folded)


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return normalized("NFC", "".join(map(_folded_character, text)))


@ow.kernel("CaseFoldUTF8")
def case_fold(x: Array) -> Array:
    return _changed(_folded, x)
