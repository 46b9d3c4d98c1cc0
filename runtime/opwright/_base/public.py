"""Gives public names their public paths."""

from typing import TypeVar

T = TypeVar("T")


def public(definition: T, module: str = "opwright") -> T:
    """Makes reprs, tracebacks and pickles name the public module, so the private one may move."""
    definition.__module__ = module
    return definition
