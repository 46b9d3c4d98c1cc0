"""Regular expressions in RE2's syntax, which it matches in linear time."""

import functools
from typing import Any

import re2


@functools.lru_cache(256)
def compiled(pattern: bytes) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode("utf-8", "replace")
        raise ValueError(f"pattern is not a regular expression in RE2's syntax: {reason}") from None
