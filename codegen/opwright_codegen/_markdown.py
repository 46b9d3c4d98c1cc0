"""Makes Markdown from definitions safe to publish: it shows no HTML or images, and runs no script.

Renderers disagree on where code ends and on whether a backslash escapes. So outside code, the
characters that begin markup are never left side by side, and only two kinds of code may hold them:
a fenced block, and a span whose backticks nothing else in its paragraph can claim.
"""

import itertools
import re
from collections.abc import Iterator

from opwright_codegen._python.literals import visible

_FENCE = re.compile(r" {0,3}(`{3,}+(?=[^`]*$)|~{3,}) *([\w+#-]*)")
_ESCAPE_OR_SPAN = re.compile(r"\\[\\`]|(?<!`)(`{1,3}+)([^`\n]++)\1(?!`)|`")
_MARKUP = re.compile(
    r"<[A-Za-z/!?]"
    r"|!\["
    r"|\](?!. ?https?://|\([\w./#-]*+\)|: *+[\w./#-]++(?: |$))[(:]",  # A link that may run code.
    re.MULTILINE,
)
_OPENING_ANGLE = re.compile(r"\\\\|\\?<(?!\s)")
# A link's address, title or label may take a backtick for itself, and so may a bare address.
_CLAIMS_BACKTICKS = re.compile(r"\[|://|www\.", re.IGNORECASE)


def safe_blocks(text: str) -> str:
    """Escapes text that will begin a line. Blocks of code stay as they are, and are closed."""
    runs = itertools.groupby(_lines(text), key=lambda line: line[1])
    parts = (("\n".join(line for line, _ in run), is_prose) for is_prose, run in runs)
    return "\n".join(_paragraph(part) if is_prose else part for part, is_prose in parts)


def safe_line(text: str) -> str:
    """Joins text into one line and escapes it, for a place where no block of code can begin."""
    return _paragraph(visible(" ".join(text.split())))


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each line and whether it is prose, as opposed to blank or part of a fenced block."""
    fence = ""
    # A tab's width would change when the text is indented, and with it where a block ends.
    for line in visible(text.expandtabs(4)).split("\n"):
        found = _FENCE.match(line)
        if fence:
            closes = found and found[1].startswith(fence) and found[1] == line.strip()
            yield fence if closes else line, False
            fence = "" if closes else fence
        elif found:
            fence = found[1]
            yield fence + found[2], False  # More than the language could make it a table's header.
        else:
            yield line, bool(line.strip(" "))
    if fence:
        yield fence, False


def _paragraph(text: str) -> str:
    spans = [match for match in _ESCAPE_OR_SPAN.finditer(text) if match[2]]
    starts = [0, *(span.end() for span in spans)]
    ends = [*(span.start() for span in spans), len(text)]
    prose = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    may_be_cut = any("|" in span[2] for span in spans)  # A table is cut into cells first.
    is_doubtful = may_be_cut or any(map(_CLAIMS_BACKTICKS.search, prose))
    code = [_literal(s[2]) if is_doubtful and _MARKUP.search(s[2]) else s[0] for s in spans]
    return "".join(_escaped(before) + span for before, span in zip(prose, [*code, ""], strict=True))


def _escaped(prose: str) -> str:
    prose = re.sub(r"\\[\\`]|`", lambda match: r"\`" if match[0] == "`" else match[0], prose)
    prose = _OPENING_ANGLE.sub(lambda match: "&lt;" if "<" in match[0] else match[0], prose)
    return _MARKUP.sub(lambda match: "\\".join(match[0]), prose)


def _literal(code: str) -> str:
    """Writes the content of a code span as plain text that shows the same characters."""
    return re.sub(r"[^\w\s,.]|_", lambda match: f"&#{ord(match[0])};", code)
