"""Arguments that the samples of several random families share."""

import numpy as np

FLOATS = "float32 float64 float16 bfloat16"


def integers(draw, count, dtype):
    """Small ones, or any that the dtype can hold, or its very highest."""
    info = np.iinfo(dtype)
    low, high = draw.choice((0, 9), (info.min, info.max), (info.max - 1, info.max))
    return draw.rng.randint(low, high + 1, count, dtype)


def shape(draw, attr):
    sizes = draw.choice(draw.shape(), draw.shape(), (37,))
    return np.array([-1] if draw.rarely() else sizes, draw.dtype(attr))


def seed(draw):
    return {"seed": integers(draw, 3 if draw.rarely() else 2, draw.dtype("Tseed"))}


def seed_attrs(draw):
    first, second = integers(draw, 2, np.int64).tolist()
    return {"seed": first or 1, "seed2": second}


def key(draw):
    return {
        "key": integers(draw, 1, np.uint64),
        "counter": integers(draw, 1 if draw.rarely() else 2, np.uint64),
        "alg": np.int32(7 if draw.rarely() else draw.choice(1, 3)),
    }


def bounds(draw, dtype):
    low, high = np.sort(integers(draw, 2, dtype))
    return {"minval": low, "maxval": high}


def logits(draw):
    return {
        "logits": draw.tensor(draw.shape(2), draw.dtype(among=FLOATS), special=True),
        "num_samples": np.int32(draw.size(1, 7)),
        "output_dtype": draw.dtype("output_dtype"),
    }


def two_runs(draw, raw, run, **arguments):
    """The second run shows that the stream has moved on as far as TensorFlow's."""
    result = getattr(raw, draw.op)(**arguments, **seed_attrs(draw))
    return [*run([result]), *run([result])]
