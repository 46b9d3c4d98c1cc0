"""Recognizes what may register an op in a statement that is no block, with its macros expanded."""

import re
from collections.abc import Set

from opwright_codegen._definitions.cpp.expansion import UNSURE, Expansion, Token
from opwright_codegen._definitions.cpp.macros import Macros
from opwright_codegen._definitions.cpp.prelude import BLOCK
from opwright_codegen._definitions.cpp.signs import BUILDERS, METHOD, has_builder_code
from opwright_codegen._diagnostics import Location

FIND_IT = 'if a header defines it, give its folder with -I (or "include-dirs")'

_SPEC = re.compile(r'(?:u8)?R?"[\s(]*\w+\s*:\s*[1A-Za-z{]')
_BY_HAND = (
    "an op that is built by hand cannot be read; use REGISTER_OP, or extract it from the compiled"
    " library"
)


def leftover(tokens: list[Token], macros: Macros, leading: Set[str]) -> tuple[int, str] | None:
    """Returns the index of the first token that shows an op, and why that cannot be read."""
    texts = [*(token.text for token in tokens), "", ""]
    for index, token in enumerate(tokens):
        text, after = token.text, texts[index + 1 : index + 8]
        if text in BUILDERS and after[0] not in (";", "&", "*"):
            return index, _BY_HAND
        if text == "OpRegistry" and "Register" in after:
            return index, _BY_HAND
        if text.endswith(UNSURE) and any(name.startswith(text[:-1]) for name in leading):
            return index, "the name of a macro is in doubt"
        if text in leading and would_register(token, macros):
            return index, f"{text} makes an op, and is handed to an unknown macro; {FIND_IT}"
        if text == "." and METHOD.fullmatch(after[0]) and after[1] == "(":
            start = _call_start(texts, index)
            head = texts[start]
            is_macro = head.isupper() and len(head) > 2
            is_bare_call = not start and index > 1 and not head.endswith("Builder")
            if is_macro or is_bare_call or _SPEC.match("".join(after[2:])):
                return index, f"{head} is not known, and seems to make an op; {FIND_IT}"
    return None


def would_register(name: Token, macros: Macros) -> bool:
    """Says whether a name that was left unexpanded would make an op if it were called."""
    if not macros.meaning(name.text, name.position).macros:
        return name.text in ("REGISTER_OP", "REGISTER_SYSTEM_OP") and not name.expanded
    call = [Token(text, name.position) for text in (name.text, "(", "x", ")")]
    texts = [token.text for token in Expansion(call, macros, lambda _: Location(""))]
    return BLOCK in texts or has_builder_code(" ".join(texts))


def _call_start(texts: list[str], dot: int) -> int:
    """Returns the index of the name before a dot, looking past the arguments that it may have."""
    depth = 0
    for index in range(dot - 1, -1, -1):
        depth += (texts[index] == ")") - (texts[index] == "(")
        if depth <= 0 and texts[index] != "(":
            return index
    return 0
