"""Arguments that the samples of several random families share."""

import numpy as np

from kernels.outcomes import flat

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
    return [*run(flat(result)), *run(flat(result))]


def parameters(draw, dtype, *typical):
    """A distribution's parameters, taken from values that reach each of its methods."""
    return np.asarray(draw.rng.choice(typical, draw.shape(draw.integer(0, 2)))).astype(dtype)


def shape_ending_in(draw, attr, parameter):
    ending = (9,) if parameter.size and draw.rarely() else parameter.shape
    return np.array([*draw.choice((), (3,), (9, 2)), *ending], draw.dtype(attr))


def binomial(draw):
    dtype = draw.dtype("T", "float32 float64 float16")
    counts = parameters(draw, dtype, 0, 1, 7, 25, 60, 900)
    probs = draw.rng.choice([0, 0.01, 0.3, 0.5, 0.8, 1], counts.shape[draw.integer(0, 1) :])
    return {
        "shape": shape_ending_in(draw, "S", counts),
        "counts": counts,
        "probs": np.asarray(probs, dtype),
        "dtype": draw.dtype("dtype"),
    }
