"""Finds the stretches of a program, which are runs of steps that ONNX Runtime can take."""

from __future__ import annotations

from collections.abc import Callable

from opwright._devices.onnx.translations import MOVES, TRANSLATIONS
from opwright._executor.plans.steps import Program, Readers, Step, Value, readers_of
from opwright._ops.folding import SHAPE_READERS, may_be_folded

_MAX_CONSTANT_BYTES = 2**30  # Of one stretch. An ONNX model is a protobuf, which holds 2 GiB.
_READS = ("ReadVariableOp", "VarHandleOp")
_SIZE_ARITHMETIC = {
    *("Add", "AddV2", "Cast", "FloorDiv", "FloorMod", "Maximum", "Minimum", "Mul", "Prod", "Sub"),
    *("ConcatV2", "GatherV2", "Pack", "Reshape", "Slice", "SplitV", "StridedSlice", "Unpack"),
}
_INTEGERS = ("int32", "int64")


def merge_stretches(program: Program, merged: Callable[[Program], Step]) -> None:
    """Replaces each stretch with the one step that `merged` makes of its program."""
    readers, steps = readers_of(program), []
    for group, is_stretch in _groups(program.steps, readers):
        if is_stretch and any(map(_computes, group)):
            steps.append(merged(_as_program(group, readers)))
        else:
            steps += group
    program.steps = steps


def _computes(step: Step) -> bool:
    return step.bound.output_dtypes[0].kind == "float" and step.type not in MOVES


def _groups(steps: list[Step], readers: Readers) -> list[tuple[list[Step], bool]]:
    """Splits steps into stretches and single steps, in an order in which they can run.

    A step without effects that needs nothing of the open stretch goes before it, and does not end
    it. Arithmetic on shapes is part of a stretch, though it is worked out ahead.
    """
    groups: list[tuple[list[Step], bool]] = []
    stretch: list[Step] = []
    made: set[Value] = set()
    sizes: set[Value] = set()  # The integers that follow from shapes.
    room = _MAX_CONSTANT_BYTES
    for step in steps:
        is_pure = step.is_plain and may_be_folded(step.bound)
        follows = not made.isdisjoint(step.inputs)
        if is_sizing := is_pure and _gives_sizes(step, sizes):
            sizes.update(step.outputs)
        joins = follows if is_sizing else _is_translated(step, sizes, readers)
        weight = sum(x.constant.nbytes for x in step.inputs if x.constant is not None)
        may_go_first = is_pure or (step.is_plain and step.type in _READS)
        if weight > room if joins else follows or not may_go_first:
            groups.append((stretch, True))
            stretch, made, room = [], set(), _MAX_CONSTANT_BYTES
        if joins and weight <= room:
            stretch.append(step)
            made.update(step.outputs)
            room -= weight
        else:
            groups.append(([step], False))
    return [*groups, (stretch, True)]


def _gives_sizes(step: Step, sizes: set[Value]) -> bool:
    are_known = all(x in sizes or x.constant is not None for x in step.inputs)
    are_integers = all(dtype.name in _INTEGERS for dtype in step.bound.output_dtypes)
    return step.type in SHAPE_READERS or (
        step.type in _SIZE_ARITHMETIC and are_known and are_integers
    )


def _is_translated(step: Step, sizes: set[Value], readers: Readers) -> bool:
    """Tells whether a step has a translation, works on float32, and gets only known integers."""
    bound = step.bound
    if step.type not in TRANSLATIONS or not step.is_plain:
        return False
    if not bound.attrs.get("data_format", "NHWC").endswith("C") or bound.attrs.get("is_training"):
        return False
    if step.type.startswith("FusedBatchNorm") and any(map(readers.get, step.outputs[1:])):
        return False
    floats = ("float32", "float16") if step.type == "Cast" else ("float32",)
    return all(dtype.name in floats for dtype in bound.output_dtypes) and all(
        dtype.name in floats or (dtype.name in _INTEGERS and (x in sizes or x.constant is not None))
        for x, dtype in zip(step.inputs, bound.input_dtypes, strict=True)
    )


def _as_program(steps: list[Step], readers: Readers) -> Program:
    inside, made = set(steps), dict.fromkeys(y for step in steps for y in step.outputs)
    read = dict.fromkeys(x for step in steps for x in step.inputs)
    arguments = [x for x in read if x not in made and x.constant is None]
    return Program(arguments, steps, [y for y in made if not inside.issuperset(readers[y])])
