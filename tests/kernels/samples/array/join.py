import numpy as np

from kernels.catalogue import sample


@sample("Pack")
def pack(draw):
    shape = draw.shape()
    values = [draw.tensor(None if draw.rarely() else shape) for _ in range(draw.integer(1, 3))]
    return {"values": values, "axis": draw.axis(len(shape) + 1)}


@sample("Concat", "ConcatV2", "ConcatOffset")
def concat(draw):
    shapes, axis, _ = draw.joinable()
    if draw.rarely():
        shapes.append(draw.shape())
    if draw.op == "ConcatOffset":
        vectors = [np.array(shape, draw.dtype("shape_type")) for shape in shapes]
        return {"concat_dim": np.int32(axis), "shape": vectors}
    values = [draw.tensor(shape) for shape in shapes]
    if draw.op == "Concat":
        return {"concat_dim": np.int32(axis), "values": values}
    return {"values": values, "axis": np.array(axis, draw.dtype("Tidx"))}


@sample("Tile")
def tile(draw):
    x = draw.tensor()
    multiples = [draw.size(1, 2) - draw.rarely() for _ in range(x.ndim + draw.rarely())]
    return {"input": x, "multiples": np.array(multiples, draw.dtype("Tmultiples"))}


@sample("ParallelConcat")
def parallel_concat(draw):
    row, dtype = draw.shape(), draw.dtype(among="float32 int32 float64 int64 bool complex64")
    values = [draw.tensor((1 + draw.rarely(), *row), dtype) for _ in range(draw.integer(1, 3))]
    return {"values": values, "shape": [len(values), *row]}
