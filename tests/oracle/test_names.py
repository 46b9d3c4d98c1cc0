"""The names that TensorFlow has too, beside its live functions: more samples, and whole results."""

import os

import pytest

import opwright as ow
import opwright_ops as ops
from kernels import outcomes
from names import digests, recordings, sampled_calls, shared, written_calls

tf = pytest.importorskip("tensorflow")

FIRST_SEED = sampled_calls.SEEDS  # Those before it are recorded.
SEEDS = int(os.environ.get("OPWRIGHT_SEEDS", "100")) // 10  # Each makes ten calls or so.
OURS, THEIRS = outcomes.Opwright(), outcomes.TensorFlow(tf)
RECORDED = recordings.read("sampled")


def test_the_recordings_have_every_shared_name():
    assert [name for name in shared.names() if shared.find(tf, name)] == [
        *recordings.read("parameters")
    ]


@pytest.mark.parametrize("name", [name for name in RECORDED if not isinstance(RECORDED[name], str)])
def test_no_call_gives_another_result(name):
    op, theirs = shared.op_of(name), shared.find(tf, name)
    seeds = range(FIRST_SEED, FIRST_SEED + SEEDS)
    calls = [call for seed in seeds for call in sampled_calls.calls(op, seed)]
    found = [(call, sampled_calls.outcome(THEIRS, theirs, call)) for call in calls]
    assert sampled_calls.differences(name, found) == []


@pytest.mark.parametrize("line", written_calls.LINES)
def test_a_written_call_agrees_in_every_element(line):
    dtype = next(iter(recordings.read("written")[line]))
    want = written_calls.results(THEIRS, tf, line, dtype)
    outcomes.assert_matches(written_calls.results(OURS, ops, line, dtype), want)


@pytest.mark.parametrize("line", [x for x in written_calls.LINES if not written_calls.is_random(x)])
def test_a_written_call_takes_tensorflows_tensors(line):
    dtype, want = next(iter(recordings.read("written")[line].items()))
    tensors = {name: tf.constant(x) for name, x in written_calls.values(line, dtype).items()}
    with ow.device("tensorflow"):
        found = digests.arrays(written_calls.evaluate(ops, line, dtype, tensors))
    assert digests.agree([digests.digest(x) for x in found], want)
