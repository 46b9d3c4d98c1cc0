"""Spells the samples of an op as calls of its public name, in each way that a user might."""

import inspect
import warnings
from typing import NamedTuple

import numpy as np

import opwright as ow
import opwright_ops as ops
from kernels import catalogue, outcomes
from kernels.draw import Draw
from names import digests, shared
from opwright._ops.registry import require_op
from opwright_ops import raw_ops

SAMPLERS = catalogue.load()
SEEDS = 16  # Seeds take turns through the dtypes, of which an op has at most this many.

# What these do is no result. Their kernels are tested elsewhere.
WITHOUT_RESULTS = {"PrintV2", "ReadFile", "Timestamp", "WriteFile"}

# TensorFlow's functions of these names cast a NumPy array to a default dtype, such as complex128 to
# complex64. Ours never cast an array, and give what TensorFlow's give for a tensor.
ARRAYS_ARE_CAST = {
    *("broadcast_dynamic_shape", "math.invert_permutation", "stack", "unravel_index"),
    *("image.hsv_to_rgb", "image.rgb_to_hsv", "math.nextafter", "nn.max_pool2d"),
    *(
        "nn.ctc_beam_search_decoder",
        "nn.ctc_greedy_decoder",
        "random.gamma",
        "random.stateless_gamma",
    ),
    *(f"signal.{kind}fft{axes}" for kind in ("", "i", "r", "ir") for axes in ("", "2d", "3d")),
}

# The option without which an op's result is random.
_REPEATABLE_BY = {
    "ExtractGlimpseV2": "noise",
    "FractionalAvgPool": "seed",
    "FractionalMaxPool": "seed",
}


class Call(NamedTuple):
    op: str
    inputs: str  # How inputs are passed: as "tensors", "arrays" or "lists".
    positional: dict
    keywords: dict

    def __str__(self):
        given = [*self.positional, *(f"{keyword}=" for keyword in self.keywords)]
        return f"({', '.join(given)}) with {self.inputs}"

    @property
    def is_repeatable(self):
        spec = require_op(self.op).spec
        option = (
            "seed" if spec.is_stateful and "seed" in spec.attrs else _REPEATABLE_BY.get(self.op)
        )
        return option is None or option in self.keywords


class _Caught(Exception):
    pass


class _Catcher:
    """A raw_ops that stops a scenario at the first call of one op, and hands over its arguments."""

    def __init__(self, op):
        self._op = op

    def __getattr__(self, name):
        def catch(**arguments):
            raise _Caught(
                {k: np.array(v) if isinstance(v, ow.Output) else v for k, v in arguments.items()}
            )

        return catch if name == self._op else getattr(raw_ops, name)


def _arguments(op, seed):
    sampler, draw = SAMPLERS[op], Draw(op, seed)
    if not sampler.is_scenario:
        return sampler.function(draw)
    try:
        sampler.function(draw, _Catcher(op), *[None] * sampler.graph)
    except _Caught as caught:
        return caught.args[0]
    except ow.OpwrightError:  # A mistake that was drawn for an earlier op.
        return None


def calls(op, seed):
    """Lists a sample's calls: by position and by keyword, with options left out and given."""
    if (arguments := _arguments(op, seed)) is None:
        return []
    parameters = inspect.signature(raw_ops.lookup(op)).parameters.values()
    required = [each.name for each in parameters if each.default is each.empty]
    options = tuple(name for name in arguments if name not in required)
    inputs = []
    outcomes.map_inputs(op, arguments, inputs.append)
    forms = [("tensors", len(required), (option,)) for option in options]
    for given in ((), options):
        forms += [("tensors", count, given) for count in (len(required), 0, min(1, len(required)))]
        forms += [("arrays", len(required), given)]
        if all(x.size for x in inputs):  # An empty list has neither a shape nor a dtype.
            forms += [("lists", len(required), given)]
    return [
        Call(
            op,
            kind,
            {name: arguments[name] for name in required[:count]},
            {name: arguments[name] for name in (*required[count:], *given)},
        )
        for kind, count, given in dict.fromkeys(forms)
    ]


def _called(library, function, call):
    convert = {"tensors": library.constant, "arrays": lambda x: x, "lists": lambda x: x.tolist()}
    given = outcomes.map_inputs(call.op, call.positional | call.keywords, convert[call.inputs])
    with warnings.catch_warnings(action="ignore"):
        return function(*map(given.get, call.positional), **{k: given[k] for k in call.keywords})


def outcome(backend, function, call):
    """Returns the digests of a call's results, or None if it is refused."""
    library = backend.library
    try:
        result = _called(library, function, call)
        if "seed" in call.keywords:  # Eager calls would go on in each other's streams.
            with library.Graph().as_default() as graph:
                fetches = outcomes.flat(_called(library, function, call))
            result = backend.session(graph).run(fetches)
    except Exception as error:
        is_refusal = isinstance(error, ow.OpwrightError | TypeError)
        if library is ow and (not is_refusal or isinstance(error, ow.InternalError)):
            raise
        return None
    return [digests.digest(np.asarray(x), call.is_repeatable) for x in _comparable(call.op, result)]


def differences(name, calls_and_outcomes):
    """Describes each call that both functions take, and for which they have different results."""
    found = []
    for call, want in calls_and_outcomes:
        if want is None or (call.inputs == "arrays" and name in ARRAYS_ARE_CAST):
            continue
        got = outcome(outcomes.Opwright(), shared.find(ops, name), call)
        if got is not None and not digests.agree(got, want, SAMPLERS[call.op].tolerance):
            found.append(f"{name}{call} gives {got}, not {want}")
    return found


def _comparable(op, result):
    """Turns what may rightly differ, such as the signs of eigenvectors, into what may not."""
    found = digests.arrays(result)
    if op == "EncodePng":  # Releases of zlib compress differently.
        return [np.array(found[0].shape), *(raw_ops.DecodePng(x).numpy() for x in found[0].flat)]
    if op == "CTCBeamSearchDecoder" and hasattr(result, "_fields"):  # Lists of parts, not of paths.
        return digests.arrays([*zip(*result[:3], strict=True), result[3]])
    if op == "StringSplitV2" and hasattr(result, "_fields"):  # Sparse parts, not ragged ones.
        indices, pieces, shape = found
        return [np.searchsorted(indices[:, 0], np.arange(shape[0] + 1)).astype(np.int64), pieces]
    if op.startswith("UnicodeDecode"):
        return _by_string(result)
    if op == "Svd" and len(found) == 3:  # Vectors beyond the values are arbitrary.
        found = [x[..., : found[0].shape[-1]] if x.ndim else x for x in found]
    return SAMPLERS[op].canonical(*found) if SAMPLERS[op].canonical else found


def _by_string(result):
    """TensorFlow gives a ragged tensor for each output, with row splits for every axis."""
    first, *rest = outcomes.flat(result)
    if not hasattr(first, "flat_values"):
        return digests.arrays(result)
    return digests.arrays([first.nested_row_splits[-1], *(x.flat_values for x in (first, *rest))])
