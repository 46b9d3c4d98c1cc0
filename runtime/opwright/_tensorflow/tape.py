"""TensorFlow's own gradients, for tensors that live on its device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.ops import gradient_registry

from opwright._tensorflow.device import DEVICE, _our_errors
from opwright._tensorflow.gradients import prefers_tensorflows
from opwright._tensors.device import handle_on
from opwright._tensors.tensor import Tensor


def has_own_gradient(op_name: str) -> bool:
    return op_name in gradient_registry.list()


class TensorFlowTape:
    """Gives a `tf.GradientTape` the interface of ours, and has it use TensorFlow's gradients."""

    def __init__(self) -> None:
        self._tape = tf.GradientTape()

    def __enter__(self) -> None:
        self._tape.__enter__()
        self._token = prefers_tensorflows.set(True)

    def __exit__(self, *error: Any) -> None:
        prefers_tensorflows.reset(self._token)
        self._tape.__exit__(*error)

    def watch(self, tensors: Sequence[Tensor]) -> None:
        self._tape.watch(_handles(tensors))

    def gradient(
        self,
        targets: Sequence[Tensor],
        sources: Sequence[Tensor],
        upstream: Sequence[Tensor],
        *,
        unconnected: str,
    ) -> list[Any]:
        with _our_errors("the gradient"):
            found = self._tape.gradient(*map(_handles, (targets, sources, upstream)), unconnected)
            return [tf.convert_to_tensor(each) for each in found]  # Some come as slices.


def _handles(tensors: Sequence[Tensor]) -> list[Any]:
    return [handle_on(DEVICE, x) for x in tensors]
