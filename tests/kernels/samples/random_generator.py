import numpy as np

from kernels.catalogue import scenario


@scenario("RngReadAndSkip")
def skip_twice(draw, raw):
    size = draw.choice(2, 4) if draw.rarely() else 3
    state = np.array([draw.choice(0, 5, -1, -300, 2**63 - 1) for _ in range(size)], np.int64)
    handle = raw.VarHandleOp(dtype=np.int64, shape=[size], shared_name=f"generator {id(draw)}")
    raw.AssignVariableOp(resource=handle, value=state)
    deltas = [np.uint64(draw.choice(0, 1, 7, 2**55, 2**60 + 1)) for _ in range(2)]
    read = [raw.RngReadAndSkip(resource=handle, alg=np.int32(1), delta=delta) for delta in deltas]
    return [*read, raw.ReadVariableOp(resource=handle, dtype=np.int64)]
