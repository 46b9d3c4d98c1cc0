import numpy as np

from kernels.catalogue import scenario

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


@scenario("TensorListStack", "TensorListLength", "TensorListElementShape", "TensorListFromTensor")
def from_tensor(draw, raw):
    lists = Lists(draw, raw)
    shape = np.array([9], np.int32) if draw.rarely() else lists.told()
    handle = raw.TensorListFromTensor(tensor=lists.tensor(draw.size()), element_shape=shape)
    counted = lists.read("TensorListStack", handle, num_elements=draw.choice(-1, -1, -1, 2))
    return [*lists.contents(handle), counted]


@scenario("EmptyTensorList", "TensorListPushBack", "TensorListPopBack")
def push_and_pop(draw, raw):
    lists = Lists(draw, raw)
    handle = raw.EmptyTensorList(
        element_shape=lists.told(), max_num_elements=draw.choice(-1, 3), element_dtype=lists.dtype
    )
    for _ in range(draw.size()):
        handle = raw.TensorListPushBack(input_handle=handle, tensor=lists.tensor())
    rest, last = lists.read("TensorListPopBack", handle)
    return [last, *lists.contents(rest), *lists.contents(handle)]


@scenario("TensorListReserve", "TensorListSetItem", "TensorListGetItem")
def set_and_get(draw, raw):
    lists = Lists(draw, raw)
    blank = raw.TensorListReserve(
        element_shape=lists.told(), num_elements=draw.size(3, 4), element_dtype=lists.dtype
    )
    handle = raw.TensorListSetItem(
        input_handle=blank,
        index=draw.integer(0, 3),
        item=lists.tensor(2) if draw.rarely() else lists.tensor(),
        resize_if_index_out_of_bounds=draw.flag(),
    )
    item = lists.read("TensorListGetItem", handle, index=draw.integer(0, 3))
    return [item, *lists.contents(handle)]


@scenario("TensorListGather")
def gather(draw, raw):
    lists = Lists(draw, raw)
    indices = draw.tensor([draw.size()], np.int32, 0, 2 + draw.rarely())
    return [lists.read("TensorListGather", lists.some(), indices=indices)]


@scenario("TensorListScatter", "TensorListScatterV2", "TensorListScatterIntoExistingList")
def scatter(draw, raw):
    lists = Lists(draw, raw)
    # Where an existing list grows past a gap, TensorFlow leaves garbage in it.
    indices = draw.tensor([draw.size()], np.int32, 0, 3 if "Existing" in draw.op else 4)
    arguments = {"indices": indices, "tensor": lists.tensor(len(indices) + draw.rarely())}
    if draw.op == "TensorListScatterIntoExistingList":
        arguments["input_handle"] = lists.some()
    else:
        arguments["element_shape"] = lists.told()
    if draw.op == "TensorListScatterV2":
        arguments["num_elements"] = draw.choice(-1, 4, 6)
    return lists.contents(getattr(raw, draw.op)(**arguments))


@scenario("TensorListResize")
def resize(draw, raw):
    lists = Lists(draw, raw)
    handle = raw.TensorListResize(input_handle=lists.some(), size=draw.integer(-1, 4))
    return lists.contents(raw.TensorListResize(input_handle=handle, size=draw.integer(1, 4)))


@scenario("TensorListSplit", "TensorListConcat")
def split_and_concat(draw, raw):
    lists = Lists(draw, raw)
    lengths = draw.tensor([draw.size()], np.int64, 0, 3)
    handle = raw.TensorListSplit(
        tensor=lists.tensor(lengths.sum() + draw.rarely()),
        element_shape=np.array(draw.choice(-1, [-1, *lists.shape]), np.int32),
        lengths=lengths,
    )
    shape = draw.choice(None, [None, *lists.shape])
    return raw.TensorListConcat(input_handle=handle, element_dtype=lists.dtype, element_shape=shape)


@scenario("TensorListConcatV2")
def concat(draw, raw):
    lists = Lists(draw, raw, min_rank=1)
    leading_dims = draw.tensor([draw.choice(0, 3)], np.int64, 0, 3)
    return lists.read("TensorListConcatV2", lists.some(), leading_dims=leading_dims)


@scenario("TensorListPushBackBatch", "TensorListConcatLists")
def batches_of_lists(draw, raw):
    lists = Lists(draw, raw)
    shape = lists.told()
    pair = raw.Pack(
        values=[
            raw.TensorListFromTensor(tensor=lists.tensor(size), element_shape=shape)
            for size in (1, 2)
        ]
    )
    longer = raw.TensorListPushBackBatch(input_handles=pair, tensor=lists.tensor(2 + draw.rarely()))
    both = raw.TensorListConcatLists(input_a=pair, input_b=longer, element_dtype=lists.dtype)
    return [lists.contents(handle) for handle in raw.Unpack(value=both, num=2)]
