"""RE2 patterns that Python's `re` can match in linear time too.

RE2's binding takes microseconds for each match, and `re` goes through a whole string at once.
"""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

import re2

_ESCAPED = rb"\\[\W_dDsSwWtnr]"
_SET = rb"\[\^?+(?:%b|(?<!-)\[:[a-z]+:\]|[^][\\])++\]" % _ESCAPED
_CHARACTER = re.compile(rb"%b|%b|[^][\\(){}|?*+^$]" % (_ESCAPED, _SET))
# Each part matches one character. Only the last may repeat, so no match is tried again.
_PLAIN = re.compile(rb"((?:%b){1,32}+)(\+?)" % _CHARACTER.pattern)


class Plain(NamedTuple):
    regex: re.Pattern[bytes]
    needs_ascii: bool  # Whether a part could match a character of several bytes.

    def suits(self, text: bytes) -> bool:
        return not self.needs_ascii or text.isascii()


@functools.lru_cache(256)
def translated(pattern: bytes) -> Plain | None:
    """Returns the counterpart of a valid RE2 pattern, if the pattern is plain."""
    if not (pattern.isascii() and (plain := _PLAIN.fullmatch(pattern))):
        return None
    parts = _CHARACTER.findall(plain[1])
    # A part that is written in ASCII matches all other characters, or none.
    needs_ascii = any(re2.fullmatch(part, "é".encode()) for part in parts)
    return Plain(re.compile(b"".join(map(_spelled_out, parts)) + plain[2]), needs_ascii)


@functools.lru_cache(1024)
def _spelled_out(part: bytes) -> bytes:
    """Lists the characters of a class as RE2 reads it, since Python's `re` gives some other
    meanings.
    """
    matches = re2.compile(part).fullmatch
    members = bytes(code for code in range(128) if matches(bytes([code])))
    return b"[%b]" % re.escape(members) if members else rb"[\x80]"
