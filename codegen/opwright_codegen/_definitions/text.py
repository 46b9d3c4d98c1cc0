"""Prepares the protobuf text format, with TensorFlow's `<<END` blocks, for protobuf's parser.

The parser stops at the first mistake, so a file is cut into top-level entries, each parsed alone.
"""

import re
from collections.abc import Iterator

from opwright_codegen._definitions.places import OPAQUE, Entry, advance
from opwright_codegen._diagnostics import Diagnostic, Error, Location

MAX_DEPTH = 50


def braces(depth: int) -> str:
    """Returns a pattern for `{...}` with up to `depth` more levels within, and flat lists."""
    inner = f"|{braces(depth - 1)}" if depth else ""
    flat_list = rf"""\[(?:[^][{{}}<>"'#]++|{OPAQUE})*+\]"""
    return rf"""\{{(?:[^][{{}}<>"'#]++|{OPAQUE}{inner}|{flat_list})*+\}}"""


_OPAQUE = re.compile(OPAQUE)
_BLOCK = re.compile(OPAQUE + r"|<<(?P<tag>\w+)[ \t]*$(?s:(?P<body>\n.*?)^(?P=tag)\b)?", re.M)
# All up to the next bracket or the end, and the separator after a closing one.
_BRACKET = re.compile(
    rf"""(?:[^][{{}}<>"'#]++|{OPAQUE})*+"""
    r"(?:(?P<open>[{<\[])|(?P<close>[}>\]](?:(?:\s|\#.*)*+[,;])?))?"
)
# The fields of an entry, as far as they are shallow. Skipping them in one step saves time.
_SHALLOW = re.compile(rf"""(?:[^][{{}}<>"'#]++|{OPAQUE}|{braces(4)})*+""")
_GOOD_ESCAPES = re.compile(r"""(?:[^\\]++|\\[abfnrtv?\\'"xuU]|\\(?![4-7][0-7]{2})[0-7])*+""")

# protobuf's Python parser misreads the first three, and takes quadratic time over a long run of
# backslashes. The last is here so that its second backslash does not begin another escape.
_RESPELT = {
    r"\?": r"\077",
    r"\u005c": r"\134",
    r"\U0000005c": r"\134",
    r"\\" * 16: r"\134" * 16,
    r"\\": r"\\",
}
_RESPELT |= {escape.replace("c", "C"): octal for escape, octal in _RESPELT.items()}
_TO_RESPELL = re.compile("|".join(map(re.escape, _RESPELT)))


class TextError(Exception):
    """A mistake that ends the reading of an entry, or of a file."""

    def __init__(self, location: Location, message: str) -> None:
        self.diagnostic = Diagnostic(location, Error.SYNTAX, "", message)


def entries(file: str, text: str) -> Iterator[Entry]:
    """Cuts a file into its top-level entries, in plain text format."""
    start = Location(file, 1, 1)
    text = _quote_blocks(text, start)
    depth = cut = position = 0
    while (token := _BRACKET.match(text, position)) and token.lastgroup:
        position = token.end()
        if token.lastgroup == "open":
            depth += 1
            if depth == 1 and (fields := _SHALLOW.match(text, position)):
                position = fields.end()
            if depth > MAX_DEPTH:
                raise TextError(
                    advance(start, text[cut : token.start("open")]),
                    f"brackets nest more than {MAX_DEPTH} deep; close some, or simplify the value",
                )
        else:
            depth = max(depth - 1, 0)
            if depth == 0:
                entry = text[cut : token.end()]
                yield Entry(start, entry)
                start, cut = advance(start, entry), token.end()
    if rest := text[cut:].rstrip():
        yield Entry(start, rest)


def with_sound_escapes(entry: Entry) -> str:
    """Returns an entry's text, or refuses an unknown escape, which protobuf would let through."""
    if "\\" not in entry.text:
        return entry.text
    for token in _OPAQUE.finditer(entry.text):
        good = _GOOD_ESCAPES.match(entry.text, *token.span())
        if good and good.end() < token.end() and not token[0].startswith("#"):
            raise TextError(
                advance(entry.start, entry.text[: good.end()]),
                "this escape is unknown; write a backslash as \\\\, or use a <<END block",
            )
    return _TO_RESPELL.sub(lambda escape: _RESPELT[escape[0]], entry.text)


def _quote_blocks(text: str, start: Location) -> str:
    """Turns `<<END` blocks into strings, and leaves all that follows at its line and column."""

    def quote(match: re.Match[str]) -> str:
        tag, body = match["tag"], match["body"]
        if tag is None:
            return match[0]
        if body is None:
            raise TextError(
                advance(start, text[: match.start()]),
                f"this <<{tag} block never ends; add a line that holds only {tag}, not indented",
            )
        escaped = body[1:-1].replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
        return f'"{escaped}"' + "\n" * body.count("\n") + " " * len(tag)

    return _BLOCK.sub(quote, text) if "<<" in text else text
