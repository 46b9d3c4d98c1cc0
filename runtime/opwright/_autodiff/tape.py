"""Records ops as they are called, to differentiate them afterwards."""

from __future__ import annotations

import contextlib
import math
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar, overload

import numpy as np

from opwright._autodiff.backward import (
    DIFFERENTIABLE,
    RecordedCall,
    backpropagate,
    gradient_function,
)
from opwright._autodiff.request import Unconnected, answer, identity_of, tensors_in, upstream_for
from opwright._base.errors import ArgumentTypeError, FailedPreconditionError
from opwright._base.locks import new_lock
from opwright._base.public import public
from opwright._graphs.assumptions import adding_gradients
from opwright._graphs.nodes import graph_for
from opwright._ops.bound import BoundOp
from opwright._ops.registry import call_op, no_gradient
from opwright._tensors.context import changed, current
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Output, Tensor

T = TypeVar("T", bound=np.generic)
Tensors = Output[Any] | Sequence[Any] | Mapping[Any, Any]

_FIRST_SWEEP = 64  # The number of steps at which a record is first searched for dead ends.


@public
class GradientTape:
    """Records, within its `with` block, the ops that depend on watched tensors.

    Tapes nest: an outer one records an inner one's `gradient`, which gives higher orders.

    Args:
        persistent: Whether it can be asked more than once. If not, asking frees the record.
        watch_variables: Whether every trainable variable that is read is watched.
    """

    def __init__(self, *, persistent: bool = False, watch_variables: bool = True) -> None:
        self._persistent = persistent
        self._recorder = _Recorder(watch_variables)

    def __enter__(self) -> Self:
        context = current.get()
        if self._recorder in context.recorders:
            raise FailedPreconditionError("the tape is recording already")
        self._require_unused()
        current.set(context._replace(recorders=(*context.recorders, self._recorder)))
        return self

    def __exit__(self, *exception: object) -> None:
        context = current.get()
        others = tuple(other for other in context.recorders if other is not self._recorder)
        current.set(context._replace(recorders=others))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Stops this tape from recording within the block."""
        others = [other for other in current.get().recorders if other is not self._recorder]
        with changed(recorders=tuple(others)):
            yield

    def watch(self, tensors: Tensors) -> None:
        """Starts to record what depends on a tensor or a variable, or on several."""
        for tensor in tensors_in(tensors, "what a tape watches"):
            if tensor.dtype not in DIFFERENTIABLE:
                raise ArgumentTypeError(f"a tensor of {tensor.dtype} has no gradient; use a float")
            self._recorder.watch(tensor)

    @property
    def variables(self) -> list[Output[Any]]:
        """The watched variables, in the order of their first use."""
        return list(self._recorder.variables.values())

    @overload
    def gradient(
        self,
        targets: Tensors,
        sources: Output[T],
        output_gradients: Any = None,
        *,
        unconnected: Unconnected = "none",
    ) -> Output[T] | Any: ...
    @overload
    def gradient(
        self,
        targets: Tensors,
        sources: Tensors,
        output_gradients: Any = None,
        *,
        unconnected: Unconnected = "none",
    ) -> Any: ...
    def gradient(
        self,
        targets: Tensors,
        sources: Tensors,
        output_gradients: Any = None,
        *,
        unconnected: Unconnected = "none",
    ) -> Any:
        """Returns the gradient of the sum of the targets for each source, arranged like `sources`.

        Args:
            targets: A tensor, or lists, tuples and dicts of them.
            sources: Likewise, with variables too.
            output_gradients: What each target is weighted by; ones by default.
            unconnected: Whether a source that no target depends on gets None or zeros.
        """
        ys = list(map(self._target, tensors_in(targets, "targets")))
        upstream = upstream_for(targets, output_gradients)
        xs = [identity_of(x) for x in tensors_in(sources, "sources")]
        known = list(filter(self._recorder.knows, xs))
        found = _backpropagate(self._take_steps(), ys, upstream, known)
        by_id = dict(zip(map(id, known), found, strict=True))
        return answer(sources, [by_id.get(id(x)) for x in xs], unconnected)

    def jacobian(
        self, target: Output[Any], sources: Tensors, *, unconnected: Unconnected = "none"
    ) -> Any:
        """Returns the gradient of every element of the target, one backward pass for each.

        Each result has the shape of the target followed by that of its source.
        """
        y = self._target(target)
        if y.shape is None or None in y.shape:
            raise FailedPreconditionError(
                f"a Jacobian needs a target of known shape, not {y.shape}"
            )
        shape = [int(size or 0) for size in y.shape]
        originals = tensors_in(sources, "sources")
        xs = [identity_of(x) for x in originals]
        known = [self._recorder.knows(x) for x in xs]
        steps, size = self._take_steps(), math.prod(shape)
        units = ((np.arange(size) == i).astype(y.dtype).reshape(shape) for i in range(size))
        rows = [_backpropagate(list(steps), [y], [unit], xs) for unit in units]
        jacobians = []
        for index, x in enumerate(originals):
            whole = call_op("ConcatV2", [np.array(shape, np.int32), call_op("Shape", x)], 0)
            if rows and known[index] and rows[0][index] is not None:
                jacobian = call_op("Reshape", call_op("Pack", [row[index] for row in rows]), whole)
            else:
                zeros = call_op("Fill", whole, np.zeros((), x.dtype))
                jacobian = zeros if unconnected == "zero" or not rows else None
            jacobians.append(jacobian)
        return answer(sources, jacobians, unconnected)

    def _target(self, target: Output[Any]) -> Output[Any]:
        """Reads a variable on the tape, so that it has a gradient with respect to itself."""
        if isinstance(target, Tensor):
            return target
        with changed(recorders=tuple(dict.fromkeys([*current.get().recorders, self._recorder]))):
            return as_tensor(target)

    def _take_steps(self) -> list[RecordedCall]:
        self._require_unused()
        return list(self._recorder.steps) if self._persistent else self._recorder.finish()

    def _require_unused(self) -> None:
        if self._recorder.is_finished:
            raise FailedPreconditionError(
                "the tape has freed its record; use GradientTape(persistent=True) to ask again"
            )


def _backpropagate(
    steps: list[RecordedCall], ys: Sequence[Any], upstream: Sequence[Any], xs: Sequence[Output[Any]]
) -> list[Output[Any] | None]:
    if (graph := graph_for(current.get(), ys)) is None:
        return backpropagate(steps, ys, upstream, xs)
    with adding_gradients(graph):
        return backpropagate(steps, ys, upstream, xs)


class _Recorder:
    """Holds a tape's record. It keeps each tensor that it knows alive, so that ids stay unique."""

    def __init__(self, watches_variables: bool) -> None:
        self.steps: list[RecordedCall] = []
        self.variables: dict[int, Output[Any]] = {}
        self.is_finished = False
        self._watches_variables = watches_variables
        self._known: dict[int, Output[Any]] = {}
        self._next_sweep = _FIRST_SWEEP
        self._lock = new_lock()  # Tasks hand their context, and so the tape, to threads.

    def knows(self, tensor: Output[Any]) -> bool:
        return id(tensor) in self._known

    def watch(self, source: Output[Any]) -> None:
        tensor = identity_of(source)
        self._known[id(tensor)] = tensor
        if tensor is not source:
            self.variables[id(source)] = source

    def watch_variable(self, variable: Any) -> None:
        if self._watches_variables and not self.is_finished and variable.dtype in DIFFERENTIABLE:
            self.watch(variable)

    def record(self, op: BoundOp, inputs: Sequence[Output[Any]], outputs: Sequence[Tensor]) -> None:
        with self._lock:
            known = self._known
            if known.keys().isdisjoint(map(id, inputs)) or gradient_function(op) is no_gradient:
                return
            is_tracked = False
            for y in outputs:
                if y._dtype in DIFFERENTIABLE:
                    known[id(y)], is_tracked = y, True
            if is_tracked:
                self.steps.append(RecordedCall(op, inputs, outputs))
                if len(self.steps) >= self._next_sweep:
                    self._drop_dead_ends()

    def _drop_dead_ends(self) -> None:
        """Forgets each step whose only result is no longer referenced, as nobody can ask for it."""
        kept = []
        while self.steps:
            op, inputs, outputs = self.steps.pop()
            if len(outputs) == 1:
                result = weakref.ref(self._known.pop(id(outputs[0])))
                del outputs
                if (y := result()) is None:
                    continue
                self._known[id(y)], outputs = y, (y,)
            kept.append(RecordedCall(op, inputs, outputs))
        self.steps = kept[::-1]
        self._next_sweep = max(_FIRST_SWEEP, 4 * len(kept))

    def finish(self) -> list[RecordedCall]:
        steps, self.steps, self._known = self.steps, [], {}
        self.is_finished = True
        return steps
