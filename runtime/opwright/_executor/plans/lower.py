"""Turns nodes into steps. A frame of a dataflow loop becomes one step with a program of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from opwright._base.errors import InvalidArgumentError, ResourceExhaustedError
from opwright._executor.kernels import make_kernel
from opwright._executor.plans import dead_values
from opwright._executor.plans.frames import Frame
from opwright._executor.plans.plan import Plan
from opwright._executor.plans.steps import Program, Step, Value, sources_of
from opwright._graphs.nodes import GraphTensor, Operation
from opwright._graphs.order import BACK_EDGES, in_order
from opwright._ops.kernel_call import Kernel

_ENTERS = ("Enter", "RefEnter")
_EXITS = ("Exit", "RefExit")
_MERGES = ("Merge", "RefMerge")
_SWITCHES = ("Switch", "RefSwitch", "_SwitchN")
_CROSSINGS = frozenset((*_ENTERS, *_EXITS, *BACK_EDGES))
BUILT_IN = _CROSSINGS | {*_MERGES, *_SWITCHES, "_Retval"}
"""The ops that need no registered kernel."""

MAX_LOOP_DEPTH = 100
_Edge = GraphTensor | Operation


@dataclass(eq=False)
class _Frame:
    parent: _Frame | None = None
    depth: int = 0
    children: dict[str, _Frame] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    # Each pairs the step that hands a value over with that value on the other side.
    enters: list[tuple[Step, Value]] = field(default_factory=list)
    nexts: list[tuple[Step, Value]] = field(default_factory=list)
    exits: list[tuple[Step, Value]] = field(default_factory=list)


class Lowering:
    """Builds a program from nodes, which must come in the order that `needed_nodes` gives."""

    def __init__(
        self,
        arguments: Sequence[GraphTensor],
        new_step: Callable[[Operation], Step],
        compile_program: Callable[[Program], Plan],
    ) -> None:
        self._new_step = new_step
        self._compile = compile_program
        self._root = _Frame()
        self._arguments = [Value(x._shape) for x in arguments]
        self._values: dict[_Edge, Value] = dict(zip(arguments, self._arguments, strict=True))
        self._frames = dict.fromkeys(self._arguments, self._root)
        self._steps: dict[Operation, Step] = {}
        self._refs: set[Value] = set()

    def add(self, node: Operation) -> None:
        step = self._steps[node] = self._new_step(node)
        step.inputs = [self._value(x) for x in node._inputs]
        step.after = [self._token(other) for other in node._control_inputs if other in self._steps]
        sources = step.inputs + step.after
        frame = self._frame_of(node, sources)
        frame.steps.append(step)
        kind = step.type
        if kind not in _MERGES and kind != "ControlTrigger":
            step.guards = [value for value in sources if value.may_be_dead]
        may_be_dead = bool(step.guards) or kind in _SWITCHES or kind in _MERGES
        step.outputs = [Value(y._shape, None, may_be_dead) for y in node._outputs]
        step.kernel = _built_in_kernel(step)
        visible = step.outputs
        if kind in _CROSSINGS:
            frame, visible = self._cross(node, step, frame)
        for tensor, value in zip(node._outputs, visible, strict=True):
            self._values.setdefault(tensor, value)
            self._frames[value] = frame
        self._frames[self._token_value(node, visible, step)] = frame
        self._handle_refs(node, step, visible)

    def finish(self, results: Sequence[GraphTensor], overtakes: bool) -> Program:
        values = [self._result(tensor) for tensor in results]
        return self._program(self._root, self._arguments, values, overtakes)

    def _value(self, tensor: GraphTensor) -> Value:
        if tensor not in self._values:  # A back edge: its node comes later.
            self._values[tensor] = Value(tensor._shape, None, True)
            if tensor._op.type == "RefNextIteration":
                self._refs.add(self._values[tensor])
        return self._values[tensor]

    def _token_value(self, node: Operation, visible: list[Value], step: Step) -> Value:
        is_merge = step.type in _MERGES
        token = visible[0] if step.type in _CROSSINGS or is_merge else None
        self._values[node] = token or Value(None, None, bool(step.guards))
        return self._values[node]

    def _token(self, node: Operation) -> Value:
        """Returns the value that stands for a control edge from a node.

        It is dead if the node is.
        """
        step = self._steps[node]
        if step.type not in _CROSSINGS and step.type not in _MERGES:
            step.done = self._values[node]
        return self._values[node]

    def _frame_of(self, node: Operation, sources: list[Value]) -> _Frame:
        frames = {self._frames[value] for value in sources if value in self._frames}
        if len(frames) > 1:
            raise InvalidArgumentError(
                f'node "{node.name}" has inputs from different loop frames; a value goes into a '
                "loop through Enter and out through Exit, and cannot be fed inside"
            )
        return frames.pop() if frames else self._root

    def _cross(self, node: Operation, step: Step, frame: _Frame) -> tuple[_Frame, list[Value]]:
        """Returns the frame into which a node hands its value, and the value there."""
        if node.type in _ENTERS:
            if frame.depth == MAX_LOOP_DEPTH:
                raise ResourceExhaustedError(
                    f'node "{node.name}" nests loops more than {MAX_LOOP_DEPTH} deep'
                )
            name = step.bound.attrs["frame_name"]
            target = frame.children.setdefault(name, _Frame(frame, frame.depth + 1))
            crossings = target.enters
        elif frame.parent is None:
            raise InvalidArgumentError(f'node "{node.name}" is {node.type} outside any loop')
        elif node.type in _EXITS:
            target, crossings = frame.parent, frame.exits
        else:
            target, crossings = frame, frame.nexts
        may_be_dead = bool(step.guards) or not step.bound.attrs.get("is_constant")
        value = Value(step.outputs[0].shape, None, may_be_dead)
        if node.type in BACK_EDGES:
            value = self._value(node._outputs[0])
        crossings.append((step, value))
        return target, [value]

    def _handle_refs(self, node: Operation, step: Step, outputs: list[Value]) -> None:
        """Notes which outputs are cells, and has the step read those that it takes as values."""
        spec, bound = step.bound.spec, step.bound
        for arg, at in zip(spec.outputs, bound.output_layout, strict=True):
            if arg.is_ref:
                self._refs.update(outputs[at] if isinstance(at, slice) else [outputs[at]])
        if _is_snapshot(node) and step.inputs[0] in self._refs:
            step.kernel = forward
            self._refs.add(outputs[0])
            return
        to_read = []
        for arg, at in zip(spec.inputs, bound.input_layout, strict=True):
            for position in range(at.start, at.stop) if isinstance(at, slice) else (at,):
                is_cell = step.inputs[position] in self._refs
                if arg.is_ref and not is_cell:
                    raise InvalidArgumentError(
                        f'node "{node.name}": input "{arg.name}" must be a reference, but '
                        f'"{node._inputs[position].name}" is a plain or a fed value'
                    )
                if is_cell and not arg.is_ref:
                    to_read.append(position)
        if to_read:
            step.kernel = _reading(step.kernel or make_kernel(bound, step.state), to_read)

    def _result(self, tensor: GraphTensor) -> Value:
        value = self._values[tensor]
        if self._frames[value] is not self._root:
            raise InvalidArgumentError(f'"{tensor.name}" lies inside a loop; fetch an Exit instead')
        if value not in self._refs:
            return value
        step = self._new_step(tensor._op)
        step.inputs, step.outputs = [value], [Value(value.shape, None, value.may_be_dead)]
        step.kernel = _reading(forward, [0])
        self._root.steps.append(step)
        return step.outputs[0]

    def _program(
        self, frame: _Frame, arguments: list[Value], results: list[Value], overtakes: bool
    ) -> Program:
        steps = frame.steps
        if frame.children:
            loops = {c.enters[-1][0]: self._loop(c, overtakes) for c in frame.children.values()}
            steps = [each for step in steps for each in (step, loops.get(step)) if each]
            steps = in_order(steps, sources_of(steps).__getitem__)
        overtakes = overtakes and len(steps) > 1 and sum(step.may_wait for step in steps) > 1
        return Program(arguments, steps, results, overtakes)

    def _loop(self, frame: _Frame, overtakes: bool) -> Step:
        arguments = [value for _, value in frame.enters + frame.nexts]
        results = [step.outputs[0] for step, _ in frame.nexts + frame.exits]
        for step in frame.steps:
            if step.type in _MERGES and any(self._frames[x] is not frame for x in step.inputs):
                raise InvalidArgumentError(f'node "{step.name}" merges different loop frames')
        program = self._program(frame, arguments, results, overtakes)
        constant = [step.bound.attrs["is_constant"] for step, _ in frame.enters]
        first = frame.enters[0][0]
        return Step(
            first.name,
            first.bound,
            first.state,
            inputs=[step.outputs[0] for step, _ in frame.enters],
            outputs=[value for _, value in frame.exits],
            kernel=Frame(program, constant, self._compile),
            may_wait=any(step.may_wait for step in program.steps),
        )


def _built_in_kernel(step: Step) -> Kernel | None:
    if step.type not in BUILT_IN:
        return None
    if step.type in _MERGES:
        return dead_values.merge(len(step.inputs))
    if step.type == "_Retval":
        return lambda value: []
    if step.type == "_SwitchN":
        return dead_values.switch_n(len(step.outputs))
    return dead_values.switch if step.type in _SWITCHES else forward


def _is_snapshot(node: Operation) -> bool:
    """Tells whether a node is the "read" of a ref variable.

    In TensorFlow that shares the variable's memory, so a reader that comes after an update sees it.
    """
    if node.type != "Identity" or node._control_inputs:
        return False
    return node._inputs[0]._op.type in ("Variable", "VariableV2")


def forward(value: Any) -> list[Any]:
    return [value]


def _reading(kernel: Kernel, positions: list[int]) -> Kernel:
    def run(*inputs: Any) -> list[Any]:
        values = list(inputs)
        for position in positions:
            if values[position] is not dead_values.DEAD:
                values[position] = values[position].read()
        return kernel(*values)

    return run
