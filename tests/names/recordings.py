"""TensorFlow's outcomes for the calls of the names that it shares with the standard library.

They are kept as digests, so that the tests need no TensorFlow. After adding a name, or changing a
sample or a written call, record them again where TensorFlow is installed:

    cd tests && python -m names.recordings
"""

import functools
import inspect
import json
import string
import sys
from pathlib import Path

import opwright_ops as ops
from kernels import outcomes
from names import digests, sampled_calls, shared, written_calls

FOLDER = Path(__file__).with_name("recorded")
REFUSED = "-"


@functools.cache
def read(kind):
    """Returns the records of "sampled" or "written" calls, or of "parameters", by their subject."""
    lines = (FOLDER / f"{kind}.jsonl").read_bytes().splitlines()
    return dict(map(json.loads, lines[1:]))


def pack(found):
    """Most calls of a sample have one outcome, so each gets a letter that stands for its own."""
    distinct = [
        each for at, each in enumerate(found) if each is not None and each not in found[:at]
    ]
    letters = (REFUSED if x is None else string.ascii_letters[distinct.index(x)] for x in found)
    return ["".join(letters), *distinct]


def unpack(record):
    letters, *distinct = record
    return [None if x == REFUSED else distinct[string.ascii_letters.index(x)] for x in letters]


def parameters(function):
    """Lists each parameter, with its default if that is a plain value or a dtype."""
    found = []
    for each in inspect.signature(function).parameters.values():
        default = getattr(each.default, "name", getattr(each.default, "__name__", each.default))
        found.append(each.name if each.default is each.empty else f"{each.name}={default!r}")
    return found


def _sampled(tf, name):
    backend, function, op = outcomes.TensorFlow(tf), shared.find(tf, name), shared.op_of(name)
    return [
        pack([sampled_calls.outcome(backend, function, x) for x in sampled_calls.calls(op, seed)])
        for seed in range(sampled_calls.SEEDS)
    ]


def has_samples(name):
    op = shared.op_of(name)
    return op in sampled_calls.SAMPLERS and op not in sampled_calls.WITHOUT_RESULTS


def _sampled_records(tf, names):
    """A name with the outcomes of an earlier one, as an alias has, only refers to that."""
    first = {}
    for name in filter(has_samples, names):
        found = _sampled(tf, name)
        earlier = first.setdefault((shared.find(ops, name), json.dumps(found)), name)
        yield name, found if earlier == name else earlier


def _written_records(tf):
    backend = outcomes.TensorFlow(tf)

    def digested(compute, line, dtype):
        try:
            return [digests.digest(x) for x in compute(backend, tf, line, dtype)]
        except Exception:
            return None

    for line, dtypes in written_calls.LINES.items():
        found = {dtype: digested(written_calls.results, line, dtype) for dtype in dtypes}
        found = {dtype: outcome for dtype, outcome in found.items() if outcome is not None}
        if found and not written_calls.is_random(line):
            found["gradients"] = digested(written_calls.gradients, line, next(iter(found)))
        yield line, found


def record(kinds):
    import tensorflow as tf

    names = [name for name in shared.names() if shared.find(tf, name)]
    records = {
        "parameters": ((name, parameters(shared.find(tf, name))) for name in names),
        "sampled": _sampled_records(tf, names),
        "written": _written_records(tf),
    }
    FOLDER.mkdir(exist_ok=True)
    for kind in kinds or records:
        lines = [{"tensorflow": tf.__version__}, *records[kind]]
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        (FOLDER / f"{kind}.jsonl").write_bytes(text.encode())


if __name__ == "__main__":
    record(sys.argv[1:])
