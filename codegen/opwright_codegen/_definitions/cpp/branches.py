"""Arranges a file's code and directives as a tree of conditions."""

import functools
import re
from typing import NamedTuple, TypeAlias

from opwright_codegen._definitions.cpp.lexing import Directive, Lexed, words


class Code(NamedTuple):
    start: int
    end: int


class Branch(NamedTuple):
    directive: Directive
    nodes: "list[Node]"


class Condition(NamedTuple):
    """All from an `#if` to its `#endif`. `ends` has the offset at which each branch ends."""

    branches: list[Branch]
    ends: list[int]


Node: TypeAlias = Code | Directive | Condition

_ALTERNATIVES = ("elif", "elifdef", "elifndef", "else")
_GUARD_NAME = re.compile(r"_(H|HH|HPP|INC|INCLUDED)_*$")
_NOT_BLANK = re.compile(r"\S")


@functools.cache
def outline(lexed: Lexed) -> list[Node]:
    """Returns the file's nodes. A directive without its partner is for clang to report."""
    top: list[Node] = []
    nested: list[Condition] = []
    done = 0
    for directive in (*lexed.directives, Directive("", "", len(lexed.code), len(lexed.code))):
        nodes = nested[-1].branches[-1].nodes if nested else top
        if _NOT_BLANK.search(lexed.code, done, directive.start):
            nodes.append(Code(done, directive.start))
        done = directive.end
        if directive.keyword in ("if", "ifdef", "ifndef"):
            nested.append(Condition([Branch(directive, [])], []))
            nodes.append(nested[-1])
        elif nested and directive.keyword in _ALTERNATIVES:
            nested[-1].ends.append(directive.start)
            nested[-1].branches.append(Branch(directive, []))
        elif nested and directive.keyword == "endif":
            nested.pop().ends.append(directive.start)
        elif directive.keyword:
            nodes.append(directive)
    return top


def include_guard(condition: Condition, file: list[Node]) -> str | None:
    """Returns the macro that keeps a file from being read twice, if the condition tests one.

    A default, as in `#ifndef LEVEL` and `#define LEVEL 3`, has the same form, but is no guard.
    """
    (test, nodes), *alternatives = condition.branches
    *form, name = test.keyword, *(word for word in words(test.rest) if word not in "()")
    if alternatives or form not in (["ifndef"], ["if", "!", "defined"]):
        return None
    is_whole_file = all(each is condition or isinstance(each, Directive) for each in file)
    if is_whole_file and _GUARD_NAME.search(name):
        return name if any(_defines(name, each, "1", name) for each in nodes) else None
    values = ["1"] if is_whole_file and any(isinstance(each, Code) for each in nodes) else []
    return name if nodes[1:] and _defines(name, nodes[0], *values) else None


def _defines(name: str, node: Node, *values: str) -> bool:
    """Says whether the node defines the macro as nothing, or as one of the values."""
    if not (isinstance(node, Directive) and node.keyword == "define"):
        return False
    return words(node.rest) in ([name], *([name, value] for value in values))
