"""The prose of a wrapper: what its definitions say, and what they imply about each argument."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._definitions.values import show
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.layout import INDENT
from opwright_codegen._python.literals import triple_quoted

_QUOTED_NAME = re.compile(r"`(\w+)`")


class Prose:
    """An op's documentation, in which quoted names are those that a Python caller sees."""

    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        op = self._op = interface.op
        self._attrs = {attr.name: attr for attr in op.attrs}
        parts = (*interface.parameters, *op.outputs)
        self._renames = {part.api_name: interface.identifiers[part.name] for part in parts}
        self._renames |= interface.identifiers
        self.summary = self._clean(op.summary) or f"Runs the `{op.name}` op."
        self.description = self._clean(op.description)

    @property
    def parameters(self) -> list[tuple[str, str]]:
        return [self._entry(part) for part in self._interface.parameters]

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return [self._entry(arg) for arg in self._op.outputs]

    def _clean(self, text: str) -> str:
        renamed = _QUOTED_NAME.sub(lambda name: f"`{self._renames.get(name[1], name[1])}`", text)
        return renamed.expandtabs(4).strip()

    def _entry(self, part: Arg | Attr) -> tuple[str, str]:
        facts = self._arg_facts(part) if isinstance(part, Arg) else _attr_facts(part)
        said = self._clean(part.description)
        if not said and not facts and isinstance(part, Attr):
            facts = f"An attr of type `{part.type}`."
        return self._interface.identifiers[part.name], "\n".join(filter(None, [said, facts]))

    def _arg_facts(self, arg: Arg) -> str:
        identifiers = self._interface.identifiers
        if arg.number_attr in identifiers:
            tensors = f"A list of `{identifiers[arg.number_attr]}` tensors"
        else:
            tensors = "A list of tensors" if arg.is_list else "A tensor"
        if arg.dtype:
            return f"{tensors} of {arg.dtype}."
        attr = self._attrs[arg.type_attr or arg.type_list_attr]
        dtypes = "dtypes" if attr.is_list else "dtype"
        if attr.name in identifiers:
            return f"{tensors} of the {dtypes} `{identifiers[attr.name]}`."
        leader = next(
            other
            for other in self._interface.positional
            if isinstance(other, Arg) and attr.name in (other.type_attr, other.type_list_attr)
        )
        if leader is not arg:
            return f"{tensors} with the {dtypes} of `{identifiers[leader.name]}`."
        return f"{tensors} of {_one_of(attr) or 'any ' + dtypes}."


def deprecation_message(op: Op) -> str | None:
    if op.deprecation is None:
        return None
    return f"The op {op.name} is deprecated. {op.deprecation}".strip()


def function_docstring(interface: Interface, deprecation: str | None, width: int) -> str:
    prose = Prose(interface)
    name = ("name", "A name for the node, in a graph.")
    match prose.outputs:
        case []:
            returns = ["In a graph, the operation. Eagerly, None."]
        case [(_, text)]:
            returns = [text]
        case outputs:
            returns = ["A named tuple.", "", *_entries(outputs, width - 2 * len(INDENT))]
    sections = [
        prose.description,
        _section("Deprecated", [deprecation], width) if deprecation else "",
        _section("Args", _entries([*prose.parameters, name], width - 2 * len(INDENT)), width),
        _section("Returns", returns, width),
    ]
    # The first line also holds the opening quotes.
    summary = _wrap(prose.summary, width - len(INDENT) - len('r"""'))
    body = _wrap("\n\n".join(filter(None, sections)), width - len(INDENT))
    text = textwrap.indent("\n".join([*summary, "", *body]), INDENT).lstrip()
    return triple_quoted(f"{text}\n{INDENT}")


def _one_of(attr: Attr) -> str:
    *others, last = [show(item) for item in attr.allowed or ()] or [""]
    return f"{', '.join(others)} or {last}" if others else last


def _attr_facts(attr: Attr) -> str:
    facts = []
    if attr.allowed:
        facts.append(f"{'Each is' if attr.is_list else 'It is'} {_one_of(attr)}.")
    if attr.minimum and attr.is_list:
        facts.append(f"Its length is at least {attr.minimum}.")
    elif attr.minimum is not None and not attr.is_list:
        facts.append(f"At least {attr.minimum}.")
    if attr.kind in ("tensor", "func") and attr.api_default:
        facts.append(f"None means the default: {show(attr.api_default)}.")
    return " ".join(facts)


def _section(title: str, lines: Iterable[str], width: int) -> str:
    body = _wrap("\n".join(lines), width - 2 * len(INDENT))
    return f"{title}:\n" + textwrap.indent("\n".join(body), INDENT)


def _entries(entries: Sequence[tuple[str, str]], width: int) -> Iterator[str]:
    for name, text in entries:
        first, *rest = text.split("\n")
        yield from _wrap(f"{name}: {first}", width, hang=INDENT)
        yield from _wrap("\n".join(INDENT + line for line in rest), width) if rest else ()


def _wrap(text: str, width: int, hang: str = "") -> list[str]:
    """Breaks long lines at spaces. Lines are never joined: they may be code, lists or tables."""
    wrapped = []
    for line in text.split("\n"):
        rest = line.rstrip(" ")
        margin = " " * (len(rest) - len(rest.lstrip(" "))) + hang
        if len(rest) <= width or len(margin) > width // 2:
            wrapped.append(rest)
            continue
        wrapped += textwrap.wrap(
            rest,
            width,
            subsequent_indent=margin,
            replace_whitespace=False,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return wrapped
