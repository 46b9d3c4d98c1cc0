"""Compares two implementations of an op, in every dtype."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright._autodiff.backward import gradient_function
from opwright._autodiff.tape import GradientTape
from opwright._base.errors import (
    ArgumentTypeError,
    InternalError,
    NotFoundError,
    OpwrightError,
    UnimplementedError,
    located,
)
from opwright._devices.placement import DeviceLike, as_device, device, handle_of
from opwright._executor.execute import execute
from opwright._ops.bound import Layout
from opwright._ops.registry import compiled_libraries_of, kernels
from opwright._ops.spec import Arg
from opwright._tensors.device import NUMPY, Device
from opwright._tensors.tensor import EagerTensor, Tensor
from opwright._types.arrays import Array
from opwright._types.dtypes import DType, as_dtype
from opwright.testing._differences import difference, precision
from opwright.testing._samples import Sample, in_every_dtype, intercept

Outcome = dict[str, Array] | OpwrightError
"""Arrays by the names that a failure gives them."""

_NO_KERNEL = (NotFoundError, UnimplementedError)


def check_parity(
    wrapper: Callable[..., Any],
    /,
    *args: Any,
    devices: tuple[DeviceLike, DeviceLike] = ("numpy", "tensorflow"),
    skip_dtypes: Iterable[object] = (),
    tolerance: float | None = None,
    **kwargs: Any,
) -> list[str]:
    """Checks that two devices give the same values, errors and gradients, in every dtype.

    Args:
        wrapper: The op's wrapper. The other arguments are a sample call of it, which is cast to
            each dtype that a type attr allows, one attr at a time.
        devices: The two to compare. TensorFlow uses its own gradient of the op, if it has one.
        skip_dtypes: Dtypes to leave out.
        tolerance: The relative error allowed. The default follows the precision of the dtypes.

    Returns:
        What was compared, such as `["T=float32", "T=float64"]`.
    """
    if isinstance(devices, str) or len(devices) != 2:
        raise ArgumentTypeError('devices must be a pair, such as ("numpy", "tensorflow")')
    pair = _Pair(as_device(devices[0]), as_device(devices[1]), tolerance)
    if pair.first is pair.second:
        raise ArgumentTypeError("a device always agrees with itself; give two different ones")
    given = intercept(lambda: wrapper(*args, **kwargs))
    name = given.bound.spec.name
    if any(dtype.kind == "opaque" for dtype in given.bound.input_dtypes):
        raise ArgumentTypeError(f"{name}: a resource or a variant cannot be given to two devices")
    uses_numpy = NUMPY in (pair.first._home, pair.second._home)
    if uses_numpy and compiled_libraries_of(name) and not kernels.find(name):
        raise AssertionError(
            f"{name}: nothing was compared: the op has no NumPy kernel, so its compiled library "
            "would stand in for one; register a kernel"
        )
    skipped = set(map(as_dtype, skip_dtypes))
    compared: list[str] = []
    failures: list[str] = []
    lack = "all its dtypes are skipped"
    for sample in in_every_dtype(given):
        if any(skipped.intersection(dtypes) for dtypes in sample.types.values()):
            continue
        values = pair.run(_values, sample)
        lacking = [each for each in values if isinstance(each, _NO_KERNEL)]
        if len(lacking) == 2 or (lacking and not sample.is_promised):
            lack = str(lacking[0])
            continue
        problems = list(pair.disagreements(sample, values))
        if not problems and isinstance(values[0], dict) and _has_gradient(sample):
            gradients = pair.run(_gradients, sample)
            problems += pair.disagreements(sample, gradients, where="in the gradient, ")
        compared.append(sample.label)
        failures += (f"{sample.label or name}: {problem}" for problem in problems)
    if not compared:
        raise AssertionError(f"{name}: nothing was compared: {lack}")
    if failures:
        title = f"{name} differs between {pair.first!r} and {pair.second!r}:"
        raise AssertionError("\n  ".join([title, *failures]))
    return compared


class _Pair(NamedTuple):
    first: Device
    second: Device
    tolerance: float | None

    def run(
        self, compute: Callable[[Sample, list[Tensor]], dict[str, Array]], sample: Sample
    ) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for each in (self.first, self.second):
            try:
                with device(each):
                    outcomes.append(compute(sample, _inputs_on(each._home, sample)))
            except OpwrightError as error:
                outcomes.append(error)
            except Exception as error:  # A copy or TensorFlow's own gradient can raise anything.
                outcomes.append(located(error, sample.bound.spec.name))
        return outcomes

    def disagreements(
        self, sample: Sample, outcomes: Sequence[Outcome], where: str = ""
    ) -> Iterator[str]:
        first, second = outcomes
        if isinstance(first, dict) and isinstance(second, dict):
            dtypes = sample.bound.input_dtypes + sample.bound.output_dtypes
            tolerance = precision(dtypes) if self.tolerance is None else self.tolerance
            for name in first:
                if found := difference(first[name], second[name], sample.inputs, tolerance):
                    yield f"{name} {found}"
        elif not _is_same_error(first, second):
            yield f"{where}{self.first!r} {_ending(first)}, but {self.second!r} {_ending(second)}"


def _is_same_error(first: Outcome, second: Outcome) -> bool:
    """Tells whether both raised the same class of error. An InternalError is never an answer."""
    is_alike = isinstance(first, type(second)) or isinstance(second, type(first))
    return is_alike and not isinstance(first, InternalError)


def _ending(outcome: Outcome) -> str:
    if isinstance(outcome, dict):
        return "gives a result"
    first_line = str(outcome).partition("\n")[0]
    return f"raises {type(outcome).__name__} ({first_line})"


def _inputs_on(home: Device, sample: Sample) -> list[Tensor]:
    pairs = zip(sample.inputs, sample.bound.input_dtypes, strict=True)
    return [home._wrap(home.to_device(array, dtype), dtype) for array, dtype in pairs]


def _names(noun: str, args: Sequence[Arg], layout: Layout) -> Iterator[str]:
    for arg, at in zip(args, layout, strict=True):
        items = [""] if isinstance(at, int) else [f"[{i}]" for i in range(at.stop - at.start)]
        yield from (f'{noun} "{arg.name}"{item}' for item in items)


def _values(sample: Sample, inputs: list[Tensor]) -> dict[str, Array]:
    bound = sample.bound
    names = _names("output", bound.spec.outputs, bound.output_layout)
    pairs = zip(names, execute(bound, inputs, None)[0], strict=True)
    return {name: y.numpy() for name, y in pairs if y.dtype.kind != "opaque"}


def _is_differentiable(dtype: DType[Any]) -> bool:
    """Tells whether both devices have gradients for a dtype. TensorFlow has none for 8 bits."""
    return dtype.kind in ("float", "complex") and dtype.numpy.itemsize > 1


def _has_gradient(sample: Sample) -> bool:
    bound = sample.bound
    sides = bound.input_dtypes, bound.output_dtypes
    has_floats = all(any(map(_is_differentiable, each)) for each in sides)
    return has_floats and gradient_function(bound) is not None


def _gradients(sample: Sample, inputs: list[Tensor]) -> dict[str, Array]:
    bound = sample.bound
    names = _names("the gradient for input", bound.spec.inputs, bound.input_layout)
    sources = {
        name: x for name, x in zip(names, inputs, strict=True) if _is_differentiable(x.dtype)
    }
    xs = list(sources.values())
    tape = _tape_for(sample, xs)
    with tape:
        tape.watch(xs)
        ys = [y for y in execute(bound, inputs, None)[0] if _is_differentiable(y.dtype)]
    found = tape.gradient(ys, xs, _upstream(ys), unconnected="zero")
    return {name: np.asarray(dx.numpy()) for name, dx in zip(sources, found, strict=True)}


def _tape_for(sample: Sample, sources: Sequence[Tensor]) -> Any:
    tensorflow = sys.modules.get("tensorflow")
    if tensorflow and tensorflow.is_tensor(handle_of(sources[0])):
        from opwright._tensorflow.tape import TensorFlowTape, has_own_gradient

        if has_own_gradient(sample.bound.spec.name):
            return TensorFlowTape()
    return GradientTape()


def _upstream(outputs: Sequence[Tensor]) -> list[Tensor]:
    """Returns random output gradients. Equal ones would hide a gradient that mixes elements up."""
    random = np.random.default_rng(0)
    weights: list[Tensor] = []
    for y in outputs:
        real, imaginary = random.uniform(0.5, 1.5, (2, *y.numpy().shape))
        array = np.asarray(real + 1j * imaginary if y.dtype.kind == "complex" else real)
        weights.append(EagerTensor(array.astype(y.dtype.numpy), y.dtype))
    return weights
