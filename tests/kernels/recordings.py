"""TensorFlow's outcomes for the first seeds of every sample, so that tests need no TensorFlow.

After changing a family's samples, record them again where TensorFlow is installed:

    cd tests && python -m kernels.recordings FAMILY...
"""

import base64
import functools
import json
import lzma
import sys
from pathlib import Path

import numpy as np

import opwright as ow
from kernels import catalogue, outcomes

SEEDS = 20
GRADIENT_SEEDS = 4
FOLDER = Path(__file__).with_name("recorded")


def _encode(array):
    if array.dtype == object:
        data = [base64.b64encode(item).decode() for item in array.flat]
    else:
        data = base64.b64encode(array.tobytes()).decode()
    return {"dtype": ow.as_dtype(array.dtype).name, "shape": array.shape, "data": data}


def _decode(fields):
    if "data" not in fields:
        return fields
    if fields["dtype"] == "string":
        array = np.array([base64.b64decode(item) for item in fields["data"]], object)
    else:
        array = np.frombuffer(base64.b64decode(fields["data"]), ow.as_dtype(fields["dtype"]).numpy)
    return array.reshape(fields["shape"])


@functools.cache
def read(family):
    return json.loads(
        lzma.decompress((FOLDER / f"{family}.json.xz").read_bytes()), object_hook=_decode
    )


def _record(backend, sampler):
    values = [outcomes.values(backend, sampler, seed) for seed in range(SEEDS)]
    seeds = range(0 if sampler.is_scenario else GRADIENT_SEEDS)
    gradients = [outcomes.gradients(backend, sampler, seed) for seed in seeds]
    second = [outcomes.gradients(backend, sampler, seed, order=2) for seed in seeds]
    has_second = [found != outcomes.UNSUPPORTED and bool(outcomes.flat(found)) for found in second]
    return {"values": values, "gradients": gradients, "has_second_order": has_second}


def record(families):
    import tensorflow as tf

    backend = outcomes.TensorFlow(tf)
    for family in families:
        samplers = [sampler for sampler in catalogue.load().values() if sampler.family == family]
        text = json.dumps({s.op: _record(backend, s) for s in samplers}, default=_encode)
        (FOLDER / f"{family}.json.xz").write_bytes(lzma.compress(text.encode()))


if __name__ == "__main__":
    record(sys.argv[1:])
