"""Calls of the handwritten functions, with each of their arguments, as lines of Python.

In a line, `m` is the standard library or TensorFlow. The heading above it names the dtypes to try:
each in turn is `dtype`, and that of the tensors in `VALUES` that are not indices or masks.
"""

import ast
import functools

import numpy as np

import opwright as ow
from kernels import outcomes
from kernels.draw import Draw
from names import digests

FLOATS = "float32 float64 float16 bfloat16"
WIDE = "float32 float64"
MATRICES = "float32 float64 complex64 complex128"
REALS = f"{FLOATS} int32 int64 int16 int8 uint8 uint16 uint32 uint64"
NUMBERS = f"{REALS} complex64 complex128"
ANY = "float32 float64 bfloat16 int64 uint8 complex64 bool string"

_LINES = [
    (
        NUMBERS,
        """
        m.reduce_sum(x)
        m.reduce_sum(input_tensor=x, axis=[0, -1], keepdims=True)
        m.reduce_sum(s)
        m.reduce_sum(x, [], None)
        m.reduce_prod(a, 1, True)
        m.reduce_mean(x)
        m.reduce_mean(x, one)
        m.reduce_max(x, keepdims=True)
        m.reduce_min(x, (1, 2))
        m.math.reduce_euclidean_norm(a)
        m.math.count_nonzero(x)
        m.math.count_nonzero(x, 1, True, "int32")
        m.argmax(x)
        m.argmin(input=x, axis=-1, output_type="int32")
        m.cumsum(a)
        m.cumsum(x, -1, True, True)
        m.math.cumprod(a, exclusive=True)
        m.cast(x * x, dtype="int32")
        m.cast(x, "complex128")
        m.math.real(x)
        m.math.imag(x)
        m.math.angle(x)
        m.math.conj(x=x)
        m.abs(x)
        m.divide(x, 2)
        m.divide(7, v * v + 1)
        m.divide(x=x, y=v * v + 1, name="quotient")
        m.matmul(a, b)
        m.matmul(a, b, True, False, False, True)
        m.matmul(x, x, transpose_b=True)
        m.matmul(x, x, adjoint_a=True)
        m.matmul(a, x, transpose_a=True), m.matmul(a, b, a_is_sparse=True)
        m.matmul(x, [[1], [2], [3], [4]])
        m.tensordot(a, b, 1)
        m.tensordot(v, a, 0)
        m.tensordot(a, b, 2)
        m.tensordot(a, x, [1, 1])
        m.tensordot(x, x, [[0, -1], [0, 2]])
        m.tensordot(a, x, ([], []))
        m.tensordot(a, x, axes=pairs)
        m.linalg.trace(x)
        m.range(s * s + 4)
        m.range(9, dtype=dtype)
        m.range(1, 9, s * s + 1, name="steps")
        m.linspace(s, 9, 4)
        m.linspace(v, x, 3, axis=-2)
        m.linspace(v, 5, one + 2, None, one)
        m.one_hot(j, 3, dtype=dtype)
        m.one_hot(pairs, 2, s, axis=0)
        m.one_hot(j, one + 1, off_value=5, dtype=dtype)
        """,
    ),
    (
        REALS,
        """
        m.clip_by_value(x, 1, 2), m.clip_by_value(x, v, s)
        m.sort(x)
        m.sort(x, 0, "DESCENDING")
        m.sort(values=x, axis=-2)
        m.argsort(x)
        m.argsort(x, 1, "DESCENDING", True)
        m.argsort(x, axis=0)
        m.math.top_k(x)
        m.nn.top_k(x, 2, True, "int64")
        m.image.resize(images, [3, 9])
        m.image.resize(images[0], (9, 4), "nearest")
        m.image.resize(images, [4, 4], method="bicubic", antialias=True)
        m.nn.max_pool2d(images, 2, 2, "VALID")
        m.nn.isotonic_regression(a)
        m.nn.isotonic_regression(x, False, 0)
        m.math.bincount(j, dtype=dtype)
        m.math.bincount(j, a[0], minlength=5)
        m.math.bincount(pairs, a[:2, :1], axis=-1)
        """,
    ),
    (
        ANY,
        """
        m.zeros([2, 3], dtype)
        m.zeros(j, dtype=dtype)
        m.zeros([one, 2], dtype)
        m.zeros(3, dtype), m.zeros((), dtype), m.zeros([0], dtype)
        m.ones(shape=(2, 1), dtype=dtype)
        m.zeros_like(x), m.zeros_like(input=j, dtype=dtype)
        m.ones_like(x), m.ones_like(j, dtype)
        m.eye(2, 3, [2], dtype)
        m.eye(one + 2, 2, batch_shape=j, dtype=dtype)
        m.transpose(x)
        m.transpose(s)
        m.transpose(a=x, perm=[0, 2, 1], conjugate=True)
        m.gather(v, j)
        m.gather(x, 1, axis=-1)
        m.gather(x, pairs, batch_dims=1)
        m.gather(x, pairs, None, 2, 1)
        m.gather(x, j, axis=one)
        m.where(mask[..., None], x, s)
        m.where(condition=mask, x=a[0], y=b[0])
        m.where(x)
        m.boolean_mask(x, mask)
        m.boolean_mask(x, mask[0], 1)
        m.boolean_mask(tensor=x, mask=[True, False, True], axis=-2)
        m.repeat(x, 2)
        m.repeat(x, j, 1)
        m.repeat(x, [2], axis=-1)
        m.repeat(a, one + 1, axis=0)
        m.repeat(x, 0, 0)
        m.repeat(s, 3)
        m.unstack(x, 3, 1)
        m.pad(a, [[1, 0], [0, 2]])
        m.pad(tensor=a, paddings=[[1, 0], [0, 2]], constant_values=s)
        m.pad(a, [[1, 0], [0, 2]], "reflect"), m.pad(a, [[1, 0], [0, 2]], mode="SYMMETRIC")
        m.linalg.diag(x)
        m.linalg.diag(v, k=1, num_rows=4, num_cols=6, padding_value=s)
        m.linalg.diag(a, "band", (-1, 1), align="LEFT_RIGHT")
        m.linalg.diag_part(x)
        m.linalg.diag_part(a, k=(-1, 2), padding_value=s, align="LEFT_LEFT")
        m.linalg.set_diag(a, b[0])
        m.linalg.set_diag(a, b[0, :2], k=-1)
        m.signal.frame(x, 2, 1)
        m.signal.frame(x, 2, 2, True, s, 1)
        m.signal.frame(v, 5, 1)
        """,
    ),
    (
        f"{FLOATS} complex64 complex128",
        """
        m.math.reduce_variance(x)
        m.math.reduce_std(x, [0, 2], True)
        m.reduce_logsumexp(x * 30)
        m.math.reduce_logsumexp(x, axis=1, keepdims=True)
        m.math.cumulative_logsumexp(x)
        m.norm(x)
        m.norm(x, 1, -1), m.norm(x, 2, 0, True), m.norm(x, np.inf, 1), m.norm(x, 3), m.norm(x, 0.5)
        m.norm(x, "fro", (0, 2)), m.norm(x, axis=[-2, -1], keepdims=True)
        m.norm(x, 1, (1, 2)), m.norm(x, np.inf, (2, 0), True)
        m.math.l2_normalize(x)
        m.nn.l2_normalize(x, [0, 1], epsilon=20.0)
        m.einsum("ij,jk->ik", a, b)
        m.einsum("kj, ji", a, b)
        m.einsum("ii", a), m.einsum("ii->i", a), m.einsum("Ba", a)
        m.einsum("...ij,ki", x, a)
        m.einsum("bij,ki,j,kl->lb", x, a, v, b, optimize="optimal")
        m.linalg.einsum("...j,j,...k->k...", x, v, x[..., :2])
        m.einsum(",i->i", s, v)
        m.nn.softmax(x), m.nn.softmax(x, 0), m.math.softmax(logits=x, axis=-2)
        m.nn.log_softmax(x), m.nn.log_softmax(x, axis=1)
        m.nn.softmax(x, one)
        m.nn.gelu(x), m.nn.gelu(features=x, approximate=True)
        m.nn.silu(x), m.nn.silu(x, 2.0)
        m.nn.softmax_cross_entropy_with_logits(m.nn.softmax(b), a)
        m.nn.softmax_cross_entropy_with_logits(logits=x, labels=m.nn.softmax(-x, 0), axis=0)
        m.nn.softmax_cross_entropy_with_logits([0, 0, 1, 0], v)
        m.nn.sparse_softmax_cross_entropy_with_logits(j, a)
        m.nn.sparse_softmax_cross_entropy_with_logits(logits=x, labels=[[0, 1, 2], [3, 2, 1]])
        m.nn.sparse_softmax_cross_entropy_with_logits(2, v)
        m.nn.sigmoid_cross_entropy_with_logits(m.sigmoid(b), a * 20)
        m.nn.sigmoid_cross_entropy_with_logits(logits=v - v[0], labels=m.sigmoid(v))
        m.nn.conv2d(images, weights, 1, "SAME")
        m.nn.avg_pool2d(images, 3, [2, 1], "SAME")
        m.signal.hann_window(6, dtype=dtype), m.signal.hann_window(5, True, dtype)
        m.signal.hamming_window(4, False, dtype), m.signal.hamming_window(one, dtype=dtype)
        m.complex(x, v), m.complex(1.0, v)
        m.quantization.quantize_and_dequantize(x, -1, 1, True, 3, True)
        """,
    ),
    (
        MATRICES,
        """
        m.norm(x, 2, (0, 2)), m.linalg.norm(x, ord=2, axis=(-1, 1), keepdims=True)
        m.linalg.svd(x, compute_uv=False)
        m.linalg.svd(x, True)[0], m.shape(m.linalg.svd(x, True)[2]), m.abs(m.linalg.svd(x)[1])
        m.linalg.eigh(tensor=m.matmul(a, a, adjoint_b=True))[0]
        m.linalg.lstsq(m.transpose(x[0]), v[:, None]), m.linalg.lstsq(a, b, 0.5)
        m.linalg.lstsq(a, b, fast=False)
        m.signal.rfft(x), m.signal.rfft(x, [3]), m.signal.rfft(input_tensor=x, fft_length=[7])
        m.signal.rfft2d(x), m.signal.rfft2d(x, [2, 6]), m.signal.rfft3d(x, [3, 3, 3])
        m.signal.irfft(x), m.signal.irfft(x, [3]), m.signal.irfft(x, [11])
        m.signal.irfft2d(x), m.signal.irfft2d(x, [4, 4]), m.signal.irfft3d(x)
        m.signal.fft(x), m.signal.ifft(x), m.signal.fft2d(x), m.signal.ifft2d(x)
        m.signal.fft3d(x), m.signal.ifft3d(x)
        m.signal.stft(x, 2, 1)
        m.signal.stft(wave, 6, 4)
        m.signal.stft(wave, 5, 3, 5, m.signal.hamming_window, True)
        m.signal.stft(wave, frame_length=one + 4, frame_step=one + 1, window_fn=None)
        m.signal.stft(wave, 8, 2, fft_length=4)
        m.signal.stft(v, 8, 2)
        """,
    ),
    (
        WIDE,
        """
        m.nn.conv2d(input=images, filters=weights, strides=[2, 1], padding="VALID")
        m.nn.conv2d(images, weights, [1, 1, 2, 1], [[0, 0], [1, 2], [0, 1], [0, 0]])
        m.nn.conv2d(images, weights, [1], "SAME", "NHWC", 2)
        m.nn.conv2d(m.stack([images, -images]), weights, 2, "SAME")
        m.nn.conv2d(m.transpose(images, [0, 3, 1, 2]), weights, [1, 2], "SAME", "NCHW")
        m.nn.conv1d(images[0], weights[0], 2, "SAME")
        m.nn.conv1d(images, weights[0], 1, "VALID", dilations=2)
        m.nn.conv1d(m.transpose(images[0], [0, 2, 1]), weights[0], 2, "SAME", "NCW")
        m.nn.conv3d(images[None], weights[None], [1, 1, 2, 1, 1], "SAME")
        m.nn.max_pool2d(images, [3, 2], [1], "SAME")
        m.nn.max_pool2d(images, 2, 1, [[0, 0], [1, 0], [1, 1], [0, 0]])
        m.nn.max_pool2d(images, [1, 2], 2, "VALID", "NCHW")
        m.nn.avg_pool2d(input=images, ksize=2, strides=None, padding="VALID")
        m.nn.max_pool3d(images[None], 2, [1, 2, 2], "SAME")
        m.nn.avg_pool3d(images[None], [1, 2, 2], 2, "VALID")
        m.image.resize(images, [3, 4], antialias=True)
        m.image.resize(images, [9, 4], "bicubic"), m.image.resize(images, [9, 4], "area")
        m.image.resize(images, [9, 4], "lanczos3")
        m.image.resize(images, [2, 4], "lanczos5", False, True)
        m.image.resize(images, [9, 4], "gaussian"), m.image.resize(images, [9, 4], "mitchellcubic")
        m.image.resize(images[0], [4, 9], preserve_aspect_ratio=True)
        m.image.resize(images, size=j[:2] + 3)
        m.quantization.quantize_and_dequantize(a, b[0], b[1], num_bits=3, axis=0)
        m.nn.ctc_greedy_decoder(m.abs(images[0]), [6, 5, 4, 3, 2])
        m.nn.ctc_beam_search_decoder(images[0], [6, 5, 4, 3, 2])
        m.random.normal([2, 3], v[:3], 2, dtype, 1)
        m.random.truncated_normal([5], stddev=s, dtype=dtype, seed=2**31)
        m.random.uniform([2, 4], v, 9, dtype, seed=-3)
        m.random.gamma([3], v * v, 2, dtype, seed=4)
        m.random.poisson([3], v * v, dtype, 5)
        m.random.categorical(a, 5, seed=6), m.random.categorical(a, 5, "int32", 7)
        m.random.shuffle(v, 8)
        m.nn.fractional_max_pool(images, 1.4, seed=9)
        m.nn.fractional_avg_pool(images, [1, 1.2, 1.7, 1], True, True, 10)
        """,
    ),
    (
        "float32",
        """
        m.reduce_any(mask), m.reduce_all(mask, 1, True), m.argmax(mask, 1)
        m.reduce_sum([[1, 2], [3, 4]]), m.reduce_mean([1.5, 2]), m.reduce_sum([v, v])
        m.reduce_logsumexp([[-np.inf, -np.inf], [np.inf, 1.0], [1000.0, 1000.0]], 1)
        m.reduce_logsumexp(x[:0]), m.reduce_logsumexp(x[:0], 0), m.math.reduce_std(x[:, :0], 1)
        m.divide(7, 2), m.divide(7.0, 2), m.divide([1, -1], 0), m.divide(j, np.int32(2))
        m.math.real(1 + 2j), m.math.angle([1j]), m.math.conj(1j), m.abs(3 + 4j), m.complex(1.0, 2.0)
        m.signal.fft([1j, 2]), m.signal.fft([1.0, 2]), m.signal.rfft([1, 2])
        m.signal.irfft([1j, 2])
        m.zeros([2]), m.ones([]), m.eye(3), m.eye(0), m.one_hot([0, -1, 3], 3)
        m.one_hot(1, 2, 5, 7)
        m.one_hot(j, 3, True, False), m.one_hot(j, 3, "yes", "no")
        m.range(5), m.range(2, 9, 3), m.range(5, 0, -2), m.range(0, 1, 0.3)
        m.range(2**31, 2**31 + 2)
        m.range(np.float64(0), 1, 0.1), m.range(3, delta=2), m.range(one, limit=3.5)
        m.linspace(0.0, 1.0, 5), m.linspace(0, 1, 3), m.linspace(2.0, 3.0, 1)
        m.linspace(2.0, 3.0, 0)
        m.clip_by_value([1.0, 2.0, np.nan], [np.nan, 0, 0], [3, np.nan, 3])
        m.where(v > 0, 1, 0), m.where(v > 0, v, 0.0), m.where(mask)
        m.sort([3, -(2**31), 2**31 - 1, 0]), m.argsort([1, 0, 1, 0]), m.sort(x[:0])
        m.repeat([1, 2], [3, 0]), m.repeat("ab", 2), m.repeat(x[:0], 2, 0)
        m.matmul(np.int8([[100, 100]]), np.int8([[100], [100]]), output_type="int32")
        m.math.l2_normalize([0.0, 0.0]), m.nn.gelu([-np.inf, 0.0, 10.0]), m.norm(x[:0])
        m.math.bincount(j), m.math.bincount(pairs, axis=0), m.math.bincount(j[:0])
        m.math.bincount(j, None, 1, 2), m.math.bincount(arr=j, binary_output=True)
        m.math.in_top_k(j, a, 1), m.nn.in_top_k(targets=j, predictions=a, k=2)
        m.strings.reduce_join([["a", "b"], ["c", "d"]])
        m.strings.reduce_join([["a", "b"]], 1, True, "-")
        m.strings.unicode_decode("né", "UTF-8")
        m.strings.unicode_decode_with_offsets("né", "UTF-8")
        m.image.non_max_suppression_with_scores(m.abs(x[0]), b[0], 2)
        m.image.sample_distorted_bounding_box([9, 9, 3], [[[0.1, 0.1, 0.9, 0.9]]], 11, 0.5)
        m.random.normal([2, 3], seed=0), m.random.uniform([3], seed=12)
        m.random.uniform([9], -5, 5, "int32", 13)
        m.random.uniform([], maxval=2**40, dtype="int64", seed=14)
        m.random.gamma([9], 0.001, seed=15) > 0, m.random.poisson([3], 2, seed=16)
        m.random.stateless_binomial([3], [1, 2], 9.0, 0.5)
        m.random.stateless_parameterized_truncated_normal([3], [1, 2], 0.0, 1.0, 0.5, 0.6) > 0.5
        m.random.uniform_candidate_sampler([[1]], 1, 3, True, 9, 17)
        m.random.log_uniform_candidate_sampler([[1]], 1, 3, False, 9, seed=18)
        m.random.fixed_unigram_candidate_sampler([[1]], 1, 2, False, 3, unigrams=[1, 2, 3], seed=19)
        """,
    ),
]


def _calls(text):
    """Splits a text into its calls, of which a line may hold several."""
    for line in map(str.strip, text.strip().splitlines()):
        node = ast.parse(line, mode="eval").body
        for call in node.elts if isinstance(node, ast.Tuple) else [node]:
            yield ast.get_source_segment(line, call)


LINES = {}
for _dtypes, _text in _LINES:
    for _call in _calls(_text):
        LINES[_call] = list(dict.fromkeys(LINES.get(_call, []) + _dtypes.split()))

_SHAPES = {"s": (), "v": (4,), "a": (3, 3), "b": (3, 3), "x": (2, 3, 4), "wave": (2, 17)}
_SHAPES |= {"images": (2, 6, 5, 2), "weights": (3, 2, 2, 3)}
_FIXED = {
    "one": np.array(1, np.int32),
    "j": np.int32([2, 2, 0]),
    "pairs": np.int32([[0], [1]]),
    "mask": np.array([[True, False, True], [False, False, True]]),
}


@functools.cache
def values(line, dtype):
    """Returns the arrays that a line names."""
    used = {node.id for node in ast.walk(ast.parse(line)) if isinstance(node, ast.Name)}
    drawn = {
        name: Draw(name, 0).tensor(shape, ow.as_dtype(dtype).numpy)
        for name, shape in _SHAPES.items()
        if name in used
    }
    return drawn | {name: array for name, array in _FIXED.items() if name in used}


def evaluate(module, line, dtype, tensors):
    return eval(line, {"m": module, "np": np, "dtype": dtype, **tensors})


def is_random(line):
    return any(word in line for word in ("random.", "fractional", "distorted"))


def results(backend, module, line, dtype):
    """Runs a line eagerly or, if it draws numbers, in a new graph, whose streams are unused."""
    library = backend.library

    def run():
        tensors = {name: library.constant(x) for name, x in values(line, dtype).items()}
        return evaluate(module, line, dtype if library is ow else library.as_dtype(dtype), tensors)

    if not is_random(line):
        return digests.arrays(run())
    with library.Graph().as_default() as graph:
        fetches = outcomes.flat(run())
    return digests.arrays(backend.session(graph).run(fetches))


def gradients(backend, module, line, dtype):
    """Pulls fixed gradients of the results back to the tensors, with zeros where none flows."""
    library, arrays = backend.library, values(line, dtype)
    tensors = {name: library.constant(x) for name, x in arrays.items()}
    sources = [tensors[name] for name in arrays if name in _SHAPES]
    with library.GradientTape() as tape:
        for source in sources:
            tape.watch(source)
        found = outcomes.flat(evaluate(module, line, dtype, tensors))
    found = [y for y in found if not hasattr(y, "dense_shape") and outcomes.is_inexact(y)]
    draw = Draw("Identity", 0, smooth=True)
    upstream = [library.constant(draw.tensor(y.shape, y.numpy().dtype)) for y in found]
    flows = tape.gradient(found, sources, output_gradients=upstream) if found and sources else []
    dense = getattr(library, "convert_to_tensor", lambda x: x)
    return [
        np.zeros_like(x.numpy()) if flow is None else np.asarray(dense(flow))
        for x, flow in zip(sources, flows, strict=False)
    ]
