"""Describes a handwritten function in the reference, from its signatures and its docstring."""

import re
import textwrap

from opwright_codegen._definitions.handwritten import Definition, HandwrittenFunction
from opwright_codegen._markdown import safe_blocks, safe_line
from opwright_codegen._python.signatures import parameter_texts, source
from opwright_codegen._reference.entry import Entry, list_item, signature

# In Google's style, a section is a heading with indented lines below it.
_SECTION = re.compile(r"^(Args|Returns):\n((?:(?: .*)?(?:\n|\Z))+)", re.MULTILINE)
_ARGUMENT = re.compile(r"^(\*{0,2}\w+)(?: \(.*?\))?: *", re.MULTILINE)


def function_entry(function: HandwrittenFunction) -> Entry:
    name = function.endpoints[0].name
    names = ", ".join(f"`{endpoint.name}`" for endpoint in function.endpoints)
    sections = {
        title: textwrap.dedent(text) for title, text in _SECTION.findall(function.docstring)
    }
    summary, _, description = _SECTION.sub("", function.docstring).strip().partition("\n\n")
    preamble, *arguments = _ARGUMENT.split(sections.get("Args", ""))
    returns = sections.get("Returns", "").strip()
    definitions = function.overloads or (function.definition,)
    return Entry(
        op=name,
        anchor=name.lower().replace(".", ""),
        endpoints=names,
        names=names,
        signature="\n".join(_signature(name, each) for each in definitions),
        summary=safe_blocks(summary),
        brief=safe_line(summary).replace("|", r"\|"),
        description=safe_blocks(f"{description.strip()}\n\n{preamble}".strip()),
        deprecation=safe_line(function.deprecation),
        parameters=[
            list_item(f"`{parameter}`: {_unindented(text)}")
            for parameter, text in zip(arguments[::2], arguments[1::2], strict=True)
        ],
        outputs=[list_item(returns)] if returns else [],
        support={},
    )


def _signature(name: str, definition: Definition) -> str:
    return signature(name, parameter_texts(definition), source(definition.returns))


def _unindented(text: str) -> str:
    first, _, rest = text.partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".strip()
