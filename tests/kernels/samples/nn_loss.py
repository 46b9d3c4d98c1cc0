from kernels.catalogue import sample


@sample("Softmax", "LogSoftmax")
def softmax(draw):
    high = 3 if draw.smooth else draw.choice(3, 200)
    return {"logits": draw.tensor(draw.shape(min_rank=1), low=-high, high=high)}


@sample("SoftmaxCrossEntropyWithLogits", differentiated=1, numeric=False)
def cross_entropy(draw):
    shape = draw.size(), draw.integer(1, 4)
    labels = draw.tensor(shape if draw.smooth else draw.choice(shape, shape[1:]), low=0.1)
    return {"features": draw.tensor(shape), "labels": labels / labels.sum(-1, keepdims=True)}


@sample("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(draw):
    rows, classes = draw.size(), draw.size()
    labels = draw.tensor([rows], "Tlabels", low=-draw.rarely(), high=max(classes - 1, 0))
    return {"features": draw.tensor([rows, classes]), "labels": labels}


@sample("L2Loss")
def l2_loss(draw):
    return {"t": draw.tensor()}
