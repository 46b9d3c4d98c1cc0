import numpy as np

import opwright as ow


@ow.kernel("KeptArguments")
def arguments(fixed, first, alike, mixed, *, count):
    return sum(alike, first), [fixed] * count, mixed


@ow.kernel("KeptRange")
def numbers(*, limit, dtype):
    return [np.array(number, dtype) for number in range(limit)]


@ow.kernel("KeptRetired")
def retired():
    pass
