"""Has TensorFlow construct an op's kernels, to find those that fail whatever the caller passes."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

import click

from opwright import _proto
from opwright_codegen._checks.compiled.dtypes import CPU_DEVICES
from opwright_codegen._checks.compiled.trials import (
    NODE,
    Attrs,
    made_up_attrs,
    other_modes,
    trial_graph,
)
from opwright_codegen._diagnostics import Error, printable, quoted, suggestion
from opwright_codegen._probe.child import Crash
from opwright_codegen._probe.questions import Kernel, TensorFlow

_LACKING_ATTR = re.compile(r"No attr named '([^']*)' in NodeDef")
_MISREAD_ATTR = re.compile(r"value with type '([^']*)' when '([^']*)' expected")
_AMBIGUOUS = "Multiple OpKernel registrations match"


def construction_problems(
    tensorflow: TensorFlow, op: _proto.OpDef, kernels: Sequence[Kernel]
) -> Iterator[tuple[StrEnum, str]]:
    """Yields the code and the message of each mistake in the constructors of the CPU kernels."""
    names = {attr.name for attr in op.attr}
    doubt = None
    for kernel in kernels:
        if kernel.device not in CPU_DEVICES or not names.issuperset(kernel.constraints):
            continue
        try:
            error = _first_error(tensorflow, op, made_up_attrs(op, kernel))
        except Crash as crash:
            yield Error.KERNEL_CRASH, f"constructing the kernel crashes TensorFlow: {crash}"
            return  # Each further crash would cost a start of TensorFlow.
        if error and (mistake := _mistake(op, error)):
            yield Error.KERNEL_PARAMETERS, mistake
        else:
            doubt = doubt or error
    if doubt:
        reason = printable(doubt.strip().partition("\n")[0][:200])
        note = f"{op.name}: note: its kernel refuses made-up attrs, so what it reads is unchecked"
        click.echo(f"{note}: {reason}", err=True)


def _first_error(tensorflow: TensorFlow, op: _proto.OpDef, trials: list[Attrs]) -> str | None:
    """Returns an error that shows a mistake, or else the last refusal, unless some attrs work.

    A crash counts only if no attrs work, since a constructor may assert what it needs.
    """
    outcome: str | Crash | None = None
    for attrs in trials:
        outcome = _outcome(tensorflow, op, attrs)
        if outcome is None:
            errors = (_outcome(tensorflow, op, each) for each in other_modes(op, attrs))
            return next((e for e in errors if isinstance(e, str) and _mistake(op, e)), None)
        if isinstance(outcome, str) and _mistake(op, outcome):
            break
    if isinstance(outcome, Crash):
        raise outcome
    return outcome


def _outcome(tensorflow: TensorFlow, op: _proto.OpDef, attrs: Attrs) -> str | Crash | None:
    try:
        return tensorflow.construct(trial_graph(op, attrs), NODE)
    except Crash as crash:
        return crash


def _mistake(op: _proto.OpDef, error: str) -> str | None:
    """Words an error of TensorFlow as a finding, unless the made-up attrs may be to blame."""
    if lacking := _LACKING_ATTR.search(error):
        hint = suggestion(lacking[1], (attr.name for attr in op.attr))
        return (
            f"the kernel or shape function reads the attr {quoted(lacking[1])}, which the op lacks"
            + (hint or "; define it, or do not read it")
        )
    if misread := _MISREAD_ATTR.search(error):
        defined, read = misread.groups()
        names = " or ".join(quoted(attr.name) for attr in op.attr if attr.type == defined)
        return f"the kernel reads the attr {names} as {read}, but its type is {defined}; change one"
    if _AMBIGUOUS in error:
        return "two kernels are registered for the same dtypes, so neither is used; remove one"
    return None
