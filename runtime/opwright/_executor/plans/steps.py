"""The form of a run that passes work on: a list of steps in the order of their execution."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from opwright._executor.kernels import kernel_function
from opwright._ops.bound import BoundOp
from opwright._ops.kernel_call import Kernel
from opwright._ops.registry import kernels
from opwright._resources.node_state import NodeState
from opwright._resources.ref import Ref
from opwright._tensors.device import Device
from opwright._types.arrays import Array
from opwright._types.shapes import Shape


@dataclass(eq=False, slots=True)
class Value:
    """A tensor, or the token that says that a step has run."""

    shape: Shape = None
    constant: Array | None = None  # If set, no step computes it.
    may_be_dead: bool = False  # Whether it lies behind a Switch.
    is_scratch: bool = False  # Whether its last reader may write to it.


@dataclass(eq=False, slots=True)
class Step:
    """One call of a kernel."""

    name: str  # That of its node.
    bound: BoundOp
    state: NodeState
    inputs: list[Value]
    outputs: list[Value]
    kernel: Kernel | None = None  # Replaces the op's own. What it returns is not checked.
    # A faster form of the op's own kernel, with the attrs bound, for an op with one output.
    tuned: Callable[..., Array] | None = None
    after: list[Value] = field(default_factory=list)  # Control inputs.
    done: Value | None = None  # What other steps have in `after`.
    guards: list[Value] = field(default_factory=list)  # If one is dead, the step is skipped.
    may_wait: bool = False  # Whether it can wait for another step, or end such a wait.
    is_placed: bool = False  # Whether its kernel sees to the device itself.

    @property
    def type(self) -> str:
        return self.bound.spec.name

    @property
    def is_plain(self) -> bool:
        """Whether it runs a standard kernel on every run, so that a pass may reason about it."""
        return self.kernel is None and not self.guards and kernels.is_standard(self.type)

    @property
    def products(self) -> list[Value]:
        return self.outputs if self.done is None else [*self.outputs, self.done]

    def function(self) -> Callable[..., Any]:
        """Returns the op's own kernel with its attrs bound, in its tuned form if it has one."""
        return self.tuned or kernel_function(self.bound, self.state)


@dataclass(eq=False, slots=True)
class Program:
    arguments: list[Value]
    steps: list[Step]
    results: list[Value]
    # Whether steps may overtake one that waits. If not, only the order of the list counts.
    overtakes: bool = False
    may_freeze: bool = False  # Whether no variable changes during a run.
    frozen: list[tuple[Ref, Array]] = field(default_factory=list)  # The values that it assumes.
    device: Device | None = None  # Set for a whole run. A loop's body is quicker on NumPy.


Readers = defaultdict[Value, list[Step | None]]


def readers_of(program: Program) -> Readers:
    """Returns for each value the steps that read it, in order, and then None if it is a result."""
    readers: Readers = defaultdict(list)
    for step in program.steps:
        for value in step.inputs:
            readers[value].append(step)
    for value in program.results:
        readers[value].append(None)
    return readers


def sources_of(steps: list[Step]) -> dict[Step, list[Step]]:
    """Returns for each step the steps that must run before it."""
    makers = {value: step for step in steps for value in step.products}
    return {
        step: [makers[value] for value in (*step.inputs, *step.after) if value in makers]
        for step in steps
    }
