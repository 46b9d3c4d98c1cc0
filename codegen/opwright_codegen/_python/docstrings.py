"""Writes a wrapper's docstring, from what its definitions say and imply about each argument."""

import functools
import re
import textwrap
from collections.abc import Iterator, Sequence

from opwright_codegen._definitions.model import Arg, Attr, Op
from opwright_codegen._definitions.values import show
from opwright_codegen._python.interface import Interface
from opwright_codegen._python.literals import triple_quoted
from opwright_codegen._python.syntax import INDENT

_QUOTED_NAME = re.compile(r"`(\w+)`")


class Prose:
    """Gives an op's documentation, with quoted names changed to those that a Python caller sees."""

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
        if not text:
            return text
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
    inner = 2 * INDENT
    # The first line also holds the opening quotes.
    lines = [*_wrap(prose.summary, width - len('r"""'), INDENT), ""]
    if prose.description:
        lines += [*_wrap(prose.description, width, INDENT), ""]
    if deprecation:
        lines += [f"{INDENT}Deprecated:", *_wrap(deprecation, width, inner), ""]
    parameters = [*prose.parameters, ("name", "A name for the node, in a graph.")]
    lines += [f"{INDENT}Args:", *_entries(parameters, width, inner), "", f"{INDENT}Returns:"]
    match prose.outputs:
        case []:
            lines.append(_item("In a graph, the operation. Eagerly, None.", width, inner))
        case [(_, text)]:
            lines.append(_item(text, width, inner))
        case outputs:
            lines += _entries(outputs, width, inner)
    return triple_quoted("\n".join([*lines, INDENT]).lstrip())


def _one_of(attr: Attr) -> str:
    *others, last = list(map(show, attr.allowed or ())) or [""]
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


def _entries(entries: Sequence[tuple[str, str]], width: int, margin: str) -> list[str]:
    return [_item(f"{name}: {text}", width, margin) for name, text in entries]


@functools.lru_cache(maxsize=4096)  # Many ops say the same of their arguments.
def _item(text: str, width: int, margin: str) -> str:
    """Wraps one item of a list. Later lines are indented, so that doc tools keep them with it."""
    first, _, rest = text.partition("\n")
    lines = [*_wrap(first, width, margin, hang=INDENT)]
    return "\n".join([*lines, *_wrap(rest, width, margin + INDENT)] if rest else lines)


def _wrap(text: str, width: int, margin: str, hang: str = "") -> Iterator[str]:
    """Breaks long lines at spaces. Lines are never joined: they may be code, lists or tables."""
    for line in text.split("\n"):
        line = (margin + line).rstrip()
        indent = " " * (len(line) - len(line.lstrip(" ")))
        if len(line) <= width or len(indent) > width // 2:
            yield line
            continue
        wrapped = textwrap.wrap(
            line.lstrip(" "),
            width,
            initial_indent=indent,
            subsequent_indent=indent + hang,
            replace_whitespace=False,
            break_long_words=False,
            break_on_hyphens=False,
        )
        yield from map(str.rstrip, wrapped)
