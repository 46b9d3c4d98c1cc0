"""The public names of the standard library, and the op that stands behind each."""

import functools
import inspect
import operator
import types

import opwright_ops as ops
from opwright_ops import raw_ops

# The handwritten functions that stand in one op's place, by the last parts of their names.
_REPLACED = """
    abs=Abs angle=Angle argmax=ArgMax argmin=ArgMin avg_pool2d=AvgPool avg_pool3d=AvgPool3D
    bincount=DenseBincount cast=Cast categorical=Multinomial clip_by_value=ClipByValue
    complex=Complex conj=Conj conv2d=Conv2D conv3d=Conv3D
    ctc_beam_search_decoder=CTCBeamSearchDecoder ctc_greedy_decoder=CTCGreedyDecoder cumprod=Cumprod
    cumsum=Cumsum cumulative_logsumexp=CumulativeLogsumexp diag=MatrixDiagV3
    diag_part=MatrixDiagPartV3 divide=RealDiv eigh=SelfAdjointEigV2 einsum=Einsum fft2d=FFT2D
    fft3d=FFT3D fft=FFT fractional_avg_pool=FractionalAvgPool fractional_max_pool=FractionalMaxPool
    gamma=RandomGamma gather=GatherV2 ifft2d=IFFT2D ifft3d=IFFT3D ifft=IFFT imag=Imag
    in_top_k=InTopKV2 irfft2d=IRFFT2D irfft3d=IRFFT3D irfft=IRFFT
    isotonic_regression=IsotonicRegression linspace=LinSpace log_softmax=LogSoftmax
    log_uniform_candidate_sampler=LogUniformCandidateSampler lstsq=MatrixSolveLs matmul=MatMul
    max_pool2d=MaxPool max_pool3d=MaxPool3D non_max_suppression_with_scores=NonMaxSuppressionV5
    normal=RandomStandardNormal one_hot=OneHot ones_like=OnesLike pad=Pad poisson=RandomPoissonV2
    quantize_and_dequantize=QuantizeAndDequantizeV4 range=Range real=Real reduce_all=All
    reduce_any=Any reduce_euclidean_norm=EuclideanNorm reduce_join=ReduceJoin reduce_max=Max
    reduce_mean=Mean reduce_min=Min reduce_prod=Prod reduce_sum=Sum rfft2d=RFFT2D rfft3d=RFFT3D
    rfft=RFFT sample_distorted_bounding_box=SampleDistortedBoundingBoxV2 set_diag=MatrixSetDiagV3
    shuffle=RandomShuffle softmax=Softmax
    softmax_cross_entropy_with_logits=SoftmaxCrossEntropyWithLogits
    sparse.reduce_max=SparseReduceMax sparse.reduce_sum=SparseReduceSum
    sparse_softmax_cross_entropy_with_logits=SparseSoftmaxCrossEntropyWithLogits
    stateless_binomial=StatelessRandomBinomial svd=Svd top_k=TopKV2 transpose=Transpose
    truncated_normal=TruncatedNormal unicode_decode=UnicodeDecode
    unicode_decode_with_offsets=UnicodeDecodeWithOffsets uniform=RandomUniform
    uniform_candidate_sampler=UniformCandidateSampler unstack=Unpack where=SelectV2
    zeros_like=ZerosLike
"""
REPLACED = dict(pair.split("=") for pair in _REPLACED.split())


def find(module, name):
    """Returns what a dotted name stands for in a module, or None."""
    try:
        return operator.attrgetter(name)(module)
    except AttributeError:
        return None


@functools.cache
def names(module=ops, prefix=""):
    """Lists the dotted name of every function outside raw_ops."""
    found = []
    for name in module.__all__:
        member = getattr(module, name)
        if isinstance(member, types.ModuleType) and member is not raw_ops:
            found += names(member, f"{prefix}{name}.")
        elif inspect.isfunction(member):
            found.append(prefix + name)
    return found


@functools.cache
def _wrappers():
    return {raw_ops.lookup(op): op for op in raw_ops.__all__ if op[0].isupper()}


def is_handwritten(name):
    return "opwright_functions" in inspect.unwrap(find(ops, name)).__code__.co_filename


def op_of(name):
    """Returns the name of the op, or None for a function that stands in no op's place."""
    if not is_handwritten(name):
        return _wrappers()[find(ops, name)]
    return REPLACED.get(name) or REPLACED.get(name.rpartition(".")[2])
