"""Ops of a test's own, made without the generator."""

import itertools

from opwright.abi import Op

_numbers = itertools.count()


def own_op(*lines):
    """Returns a new op's name and a function that calls it with inputs and then attrs."""
    op = Op("\n".join([f"Own{next(_numbers)}", *lines]))
    count = len(op.spec.inputs)
    return op.name, lambda *arguments: op.call(arguments[:count], arguments[count:], None)


def unary_op():
    return own_op("input x: T", "output y: T", "attr T: type")
