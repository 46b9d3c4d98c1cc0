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
    match condition.branches:
        case [Branch(test, [Directive("define", definition), *content])]:
            name, *body = words(definition) or [""]
            tested = [test.keyword, *(word for word in words(test.rest) if word not in "()")]
            if tested not in (["ifndef", name], ["if", "!", "defined", name]):
                return None
            is_whole_file = all(it is condition or isinstance(it, Directive) for it in file)
            looks_like_one = is_whole_file and re.search(r"_(H|HPP|INCLUDED)_*$", name)
            is_flag = body in (["1"], [name])
            if (content and not body) or (looks_like_one and (is_flag or not body)):
                return name
    return None
