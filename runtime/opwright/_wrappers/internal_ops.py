"""Ops that TensorFlow's own rewrites leave in graphs. They have no wrappers; sessions run them."""

from opwright._ops.registry import define
from opwright._wrappers.dispatch import Op

_OPS = (
    Op("""
        _Retval
        input input: T
        attr T: type
        attr index: int >= 0
        stateful
        """),
    Op("""
        _SwitchN
        input data: T
        input output_index: int32
        output outputs: num_outs * T
        attr num_outs: int >= 1
        attr T: type
        """),
)


def define_all() -> None:
    for op in _OPS:
        define(op)
