import numpy as np

from kernels.catalogue import sample


def features(draw, shape):
    """In float16 TensorFlow rounds each step, which spoils a loss near zero."""
    reach = 0.5 if draw.dtype() == np.float16 else 3
    return draw.tensor(shape, low=-reach, high=reach)


@sample("Softmax", "LogSoftmax")
def softmax(draw):
    high = 3 if draw.smooth else draw.choice(3, 200)
    return {"logits": draw.tensor(draw.shape(min_rank=1), low=-high, high=high)}


@sample("SoftmaxCrossEntropyWithLogits", differentiated=(0,), numeric=False)
def cross_entropy(draw):
    shape = draw.size(), draw.integer(1, 4)
    labels = draw.tensor(shape if draw.smooth else draw.choice(shape, shape[1:]), low=0.1)
    labels **= labels.dtype.type(3)  # With a plain 3, older NumPy would widen bfloat16.
    labels = (labels / labels.sum(-1, keepdims=True)).astype(draw.dtype())
    return {"features": features(draw, shape), "labels": labels}


@sample("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(draw):
    rows, classes = draw.size(), draw.size()
    labels = draw.tensor([rows], "Tlabels", low=-draw.rarely(), high=max(classes - 1, 0))
    return {"features": features(draw, [rows, classes]), "labels": labels}


@sample("L2Loss")
def l2_loss(draw):
    return {"t": draw.tensor()}
