"""Lists of tensors for scenarios."""

import numpy as np

DTYPES = "float32 int32 float64 complex64 int64 bool float16 string"


class Lists:
    """Lists whose elements have one dtype and one shape, of which they are told more or less."""

    def __init__(self, draw, raw, min_rank=0):
        self.draw, self.raw = draw, raw
        self.dtype = draw.dtype("element_dtype", DTYPES)
        self.shape = [draw.integer(1, 3) for _ in range(draw.integer(min_rank, 2))]

    def told(self):
        shape = self.draw.choice(self.shape, self.shape, -1, [-1] * len(self.shape))
        return np.array(shape, np.int32)

    def tensor(self, *batch):
        return self.draw.tensor([*batch, *self.shape], self.dtype)

    def some(self):
        """A list of three, which may have elements that are not set."""
        if self.draw.flag():
            return self.raw.TensorListFromTensor(tensor=self.tensor(3), element_shape=self.told())
        handle = self.raw.TensorListReserve(
            element_shape=self.told(), num_elements=3, element_dtype=self.dtype
        )
        index = self.draw.integer(0, 2)
        return self.raw.TensorListSetItem(input_handle=handle, index=index, item=self.tensor())

    def read(self, op, handle, **arguments):
        return getattr(self.raw, op)(
            input_handle=handle, element_shape=self.told(), element_dtype=self.dtype, **arguments
        )

    def contents(self, handle):
        return [
            self.raw.TensorListLength(input_handle=handle),
            self.raw.TensorListElementShape(input_handle=handle, shape_type=np.int64),
            self.read("TensorListStack", handle),
        ]
