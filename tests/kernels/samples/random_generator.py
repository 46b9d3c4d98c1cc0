import numpy as np

from kernels.catalogue import scenario


@scenario("RngReadAndSkip")
def skip_twice(draw, raw):
    # A state of any other size crashes TensorFlow.
    state = np.array([draw.choice(0, 5, -1, -300, 2**63 - 1) for _ in range(3)], np.int64)
    handle = raw.VarHandleOp(dtype=np.int64, shape=[3], shared_name="generator")
    raw.AssignVariableOp(resource=handle, value=state)
    deltas = [np.uint64(draw.choice(0, 1, 7, 2**55, 2**60 + 1)) for _ in range(2)]
    read = [raw.RngReadAndSkip(resource=handle, alg=np.int32(1), delta=delta) for delta in deltas]
    return [*read, raw.ReadVariableOp(resource=handle, dtype=np.int64)]
