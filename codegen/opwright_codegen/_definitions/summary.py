"""Completes an op's summary, which TensorFlow ends with the first line, even mid-sentence."""

import re
import textwrap
from dataclasses import replace

from opwright_codegen._definitions.model import Op

_ABBREVIATION = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\bw\.r\.t)"
_FINISHED = re.compile(rf"(?:{_ABBREVIATION}[.!?]|[:。])[)\"'`*]*\Z")
_LINKING_WORDS = """
    a all an and any are as at be between by each for from given if in into is its of on or over
    than that the their to using via when where whether which whose with without
    """
_DANGLING = re.compile(rf"(?:[,;(]|\be\.g\.|\bi\.e\.|\s(?:{'|'.join(_LINKING_WORDS.split())}))\Z")
# Small letters go on with a sentence, unless they begin a formula or a list.
_GOING_ON = re.compile(r"(?![^\n]* = |\w\) )[`'\"(]?[a-z]")
_BLOCK_START = r"[ \t]*(?:```|\$\$|>>>|[-*+#|][ #]|\d+\. )"
_SENTENCE_END = re.compile(
    rf"{_ABBREVIATION}[.!?][)\"'`]*(?=\s|\Z)|:$|(?=\n[ \t]*\n|\n{_BLOCK_START})|\Z", re.MULTILINE
)


def with_whole_summary(op: Op) -> Op:
    """Moves the rest of the summary's sentence from the description back to the summary."""
    if op.description:  # C++ often indents it.
        op = replace(op, description=textwrap.dedent(op.description))
    summary, description = op.summary.strip(), op.description.strip()
    if not summary or _FINISHED.search(summary) or re.match(_BLOCK_START, description):
        return op
    end = _SENTENCE_END.search(description)
    if not (end and (_DANGLING.search(summary) or _GOING_ON.match(description))):
        return op
    whole = " ".join([summary, *description[: end.end()].split()])
    return replace(op, summary=whole, description=description[end.end() :].lstrip(" ").lstrip("\n"))
