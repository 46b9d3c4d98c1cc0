"""Random windows and images, for the samples of convolutions, pools and image ops."""

import numpy as np


def images(draw, rank=2, channels=None, dtype="T", shortest=3, **options):
    lengths = [draw.integer(shortest, 4 if draw.smooth or rank > 2 else 7) for _ in range(rank)]
    shape = (draw.size(1, 2), *lengths, channels or draw.integer(1, 3))
    return draw.tensor(shape, dtype, **options)


def spatial(draw, rank, highest):
    """A value for each axis, with 1 for the batch and the channels."""
    return [1, *(draw.integer(1, highest) for _ in range(rank)), 1]


def padding(draw, cells, explicit):
    """The attrs of some padding, which is narrower than the window."""
    name = draw.choice("SAME", "VALID", *["EXPLICIT"] * explicit)
    if name != "EXPLICIT":
        return {"padding": name}
    margins = [draw.integer(0, size - 1) for size in cells for _ in range(2)]
    return {"padding": name, "explicit_paddings": [0, 0, *margins, 0, 0]}


def output_lengths(lengths, cells, attrs, dilations=None):
    margins = np.reshape(attrs.get("explicit_paddings", [0] * 2 * (len(cells) + 2)), (-1, 2))
    strides = np.array(attrs["strides"][1:-1])
    reach = (np.array(cells) - 1) * (dilations[1:-1] if dilations else 1) + 1
    starts = lengths if attrs["padding"] == "SAME" else lengths + margins[1:-1].sum(1) - reach + 1
    return np.maximum(-(-np.array(starts) // strides), 0).tolist()


def pool(draw):
    """An input without ties, the attrs of a pool, and the shape of its output."""
    rank = 3 if "3D" in draw.op else 2
    x = images(draw, rank, dtype="TInput" if draw.op == "MaxPool3DGrad" else "T")
    if rank == 3 and "Max" in draw.op:  # There, TensorFlow's own kernels disagree about ties.
        distinct = draw.rng.permutation(x.size).reshape(x.shape) / 8
        x = (distinct - 20 * (x.dtype.kind != "u")).astype(x.dtype)
    ksize = spatial(draw, rank, 3)
    attrs = {"ksize": ksize, "strides": spatial(draw, rank, 3)}
    is_explicit = draw.op in ("MaxPool", "MaxPoolGrad") and not draw.smooth
    attrs |= padding(draw, ksize[1:-1], is_explicit)
    lengths = output_lengths(x.shape[1:-1], ksize[1:-1], attrs)
    return x, attrs, (len(x), *lengths, x.shape[-1])
