"""Reads a spec string from left to right."""

import re

from opwright_codegen._diagnostics import quoted

_SPACE = re.compile(rb"\s*")
_QUOTED = re.compile(rb""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'""", re.DOTALL)
_ESCAPE = re.compile(
    rb"\\(?:(?P<octal>[0-7]{1,3})|[xX](?P<hex>[0-9a-fA-F]+)"
    rb"|(?P<unicode>u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|.?)",
    re.DOTALL,
)
_LETTERS = dict(zip(b"abfnrtv?\\'\"", b"\a\b\f\n\r\t\v?\\'\"", strict=True))
_SHOWN = 40


class BadSpec(ValueError):
    """TensorFlow would refuse the string. The message says why."""


class Scanner:
    def __init__(self, text: bytes) -> None:
        self._text = text
        self._position = 0

    @property
    def rest(self) -> bytes:
        return self._text[self._position :]

    @property
    def at_end(self) -> bool:
        return self._position == len(self._text)

    def take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Moves past the pattern, if it comes next."""
        if match := pattern.match(self._text, self._position):
            self._position = match.end()
        return match

    def take_mark(self, mark: bytes) -> bool:
        """Moves past some punctuation, if it comes next."""
        found = self._text.startswith(mark, self._position)
        self._position += found * len(mark)
        return found

    def skip_space(self) -> None:
        self.take(_SPACE)

    def expect(self, pattern: re.Pattern[bytes], wanted: str) -> re.Match[bytes]:
        if match := self.take(pattern):
            return match
        raise self.error(wanted)

    def expect_string(self) -> bytes:
        return unescape(self.expect(_QUOTED, "a string in quotes")[0][1:-1])

    def error(self, wanted: str) -> BadSpec:
        found = "the end" if self.at_end else excerpt(self.rest)
        return BadSpec(f"expected {wanted}, but found {found}")


def excerpt(text: bytes) -> str:
    return quoted(text[:_SHOWN].decode(errors="replace") + "..." * (len(text) > _SHOWN))


def unescape(text: bytes) -> bytes:
    """Reads C's escapes, as `absl::CUnescape` does."""

    def meaning(escape: re.Match[bytes]) -> bytes:
        try:
            if escape["octal"]:
                return bytes([int(escape["octal"], 8)])
            if escape["hex"]:
                return bytes([int(escape["hex"], 16)])
            if escape["unicode"]:
                return chr(int(escape["unicode"][1:], 16)).encode()
            return bytes([_LETTERS[escape[0][1]]])
        except (ValueError, OverflowError, LookupError):
            raise BadSpec(f"the escape {excerpt(escape[0])} is unknown or too large") from None

    return _ESCAPE.sub(meaning, text)


def as_text(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        bad = excerpt(text[error.start :])
        raise BadSpec(f"{bad} is not UTF-8; save the file as UTF-8") from None


def integer(text: bytes, bits: int = 64, signed: bool = True) -> int:
    """Reads a decimal integer that must fit the given bits. TensorFlow reads 010 as ten."""
    low = -(2 ** (bits - 1)) if signed else 0
    if re.fullmatch(rb"[+-]?[0-9]{1,100}", text) and low <= int(text) < low + 2**bits:
        return int(text)
    raise BadSpec(f"{excerpt(text)} is not an integer of {bits} bits")
