import numpy as np

from kernels.catalogue import sample


@sample("Pack")
def pack(draw):
    shape = draw.shape()
    values = [draw.tensor(None if draw.rarely() else shape) for _ in range(draw.integer(1, 3))]
    return {"values": values, "axis": draw.axis(len(shape) + 1)}


@sample("Unpack")
def unpack(draw):
    x = draw.tensor(draw.shape(min_rank=1))
    axis = draw.axis(x.ndim)
    return {"value": x, "num": x.shape[axis % x.ndim] + draw.rarely(), "axis": axis}


def _joinable(draw, least=2):
    """Shapes that differ along one axis, that axis, and the shape of their concatenation."""
    shape = draw.shape(min_rank=1)
    axis = draw.axis(len(shape))
    at = axis % len(shape)
    sizes = [draw.size() for _ in range(draw.integer(least, 3))]
    *shapes, whole = [(*shape[:at], size, *shape[at + 1 :]) for size in [*sizes, sum(sizes)]]
    return shapes, axis, whole


@sample("Concat", "ConcatV2", "ConcatOffset")
def concat(draw):
    shapes, axis, _ = _joinable(draw)
    if draw.rarely():
        shapes.append(draw.shape())
    if draw.op == "ConcatOffset":
        vectors = [np.array(shape, draw.dtype("shape_type")) for shape in shapes]
        return {"concat_dim": np.int32(axis), "shape": vectors}
    values = [draw.tensor(shape) for shape in shapes]
    if draw.op == "Concat":
        return {"concat_dim": np.int32(axis), "values": values}
    return {"values": values, "axis": np.array(axis, draw.dtype("Tidx"))}


@sample("Split")
def split(draw):
    shape, count = list(draw.shape(min_rank=1)), draw.integer(1, 3)
    axis = draw.axis(len(shape))
    shape[axis % len(shape)] *= 1 if draw.rarely() else count
    return {"axis": np.int32(axis), "value": draw.tensor(shape), "num_split": count}


@sample("SplitV")
def split_sizes(draw):
    shapes, axis, whole = _joinable(draw, least=1)
    value = draw.tensor(whole)
    sizes = np.array([shape[axis % len(whole)] for shape in shapes], draw.dtype("Tlen"))
    if draw.flag() and len(sizes) > 1:  # TensorFlow refuses a lone -1, which we take.
        sizes[draw.integer(0, len(sizes) - 1)] = draw.integer(-2, 5) if draw.rarely() else -1
    return {"value": value, "size_splits": sizes, "axis": np.int32(axis), "num_split": len(sizes)}


@sample("Tile")
def tile(draw):
    x = draw.tensor()
    multiples = [draw.size(1, 2) - draw.rarely() for _ in range(x.ndim + draw.rarely())]
    return {"input": x, "multiples": np.array(multiples, draw.dtype("Tmultiples"))}
