"""A call that both TensorFlow's function and ours accept gives the same result."""

import pytest

import opwright_ops as ops
from kernels import outcomes
from names import digests, recordings, sampled_calls, shared
from opwright_ops import raw_ops

RECORDED = recordings.read("sampled")
DISTINCT = [name for name, record in RECORDED.items() if not isinstance(record, str)]
RENAMED_KEYWORDS = {"keep_dims", "dimension", "DstT"}

# Calls in the op's own form gave another answer than TensorFlow's here, so not all of them work.
CHANGED = {
    "gather",
    "image.sample_distorted_bounding_box",
    "linalg.diag",
    "linalg.diag_part",
    "linalg.set_diag",
    "math.bincount",
    "nn.softmax_cross_entropy_with_logits",
    "quantization.quantize_and_dequantize",
    "random.gamma",
    "random.poisson",
}


@pytest.mark.parametrize("name", DISTINCT)
def test_no_call_gives_another_result(name):
    assert sampled_calls.differences(name, recorded_calls(name)) == []


@pytest.mark.parametrize(
    "name", [name for name in DISTINCT if shared.is_handwritten(name) and name not in CHANGED]
)
def test_a_call_of_the_op_that_tensorflow_refuses_gives_the_ops_result(name):
    backend, op = outcomes.Opwright(), shared.op_of(name)
    for call, theirs in recorded_calls(name, seeds=4):
        if theirs is None and not RENAMED_KEYWORDS & call.keywords.keys():
            want = sampled_calls.outcome(backend, raw_ops.lookup(op), call)
            got = want and sampled_calls.outcome(backend, shared.find(ops, name), call)
            assert want is None or digests.agree(got or [], want), str(call)


def recorded_calls(name, seeds=sampled_calls.SEEDS):
    """Yields each call with TensorFlow's outcome."""
    for seed, record in enumerate(RECORDED[name][:seeds]):
        calls = sampled_calls.calls(shared.op_of(name), seed)
        yield from zip(calls, recordings.unpack(record), strict=True)


def test_every_shared_name_is_compared():
    written = "\n".join(recordings.read("written"))
    for name in recordings.read("parameters"):
        is_written = shared.is_handwritten(name) or f"m.{name}(" in written
        assert name in RECORDED or is_written or shared.op_of(name) in sampled_calls.WITHOUT_RESULTS


def test_a_name_that_refers_to_anothers_record_has_the_same_function():
    aliases = {name: first for name, first in RECORDED.items() if isinstance(first, str)}
    assert aliases["math.abs"] == "abs"
    for name, first in aliases.items():
        assert shared.find(ops, name) is shared.find(ops, first)


@pytest.mark.parametrize("name", sorted(sampled_calls.ARRAYS_ARE_CAST))
def test_an_array_keeps_its_dtype_where_tensorflow_casts_it(name):
    """It gives what TensorFlow gives for a tensor, and that is not what it gives for the array."""
    pairs, cast = list(recorded_calls(name)), 0
    for call, theirs in pairs:
        if call.inputs == "tensors" and theirs and not call.keywords:
            got = sampled_calls.outcome(
                outcomes.Opwright(), shared.find(ops, name), call._replace(inputs="arrays")
            )
            assert digests.agree(got, theirs, sampled_calls.SAMPLERS[call.op].tolerance)
    for call, theirs in pairs:
        if call.inputs == "arrays" and theirs:
            got = sampled_calls.outcome(outcomes.Opwright(), shared.find(ops, name), call)
            cast += bool(got) and [x[0] for x in got] != [x[0] for x in theirs]
    assert cast
