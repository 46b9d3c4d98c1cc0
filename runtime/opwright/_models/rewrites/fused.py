"""Takes apart the ops that TensorFlow's optimizer fuses on a CPU, with oneDNN or without."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from opwright._models.rewrites.parts import FALSE, FLOAT, Parts, Rewrites, UnknownFormError
from opwright._ops.registry import find_op
from opwright._proto import AttrValue

_EPSILON = AttrValue(f=1e-4)
_WINDOW = "T strides padding explicit_paddings data_format dilations"
_BATCH_NORM_OUTPUTS = "batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"


def _names(parts: Parts, attr: str) -> list[str]:
    return [name.decode("latin-1") for name in parts.attr(attr).list.s]


def _times(parts: Parts, x: str, factor: float) -> str:
    return parts.add("Mul", [x, parts.real(factor, x)], "T")


def _plus(parts: Parts, x: str, term: float) -> str:
    return parts.add("AddV2", [x, parts.real(term, x)], "T")


def _gelu(parts: Parts, x: str, curve: str) -> str:
    return parts.add("Mul", [_times(parts, x, 0.5), _plus(parts, curve, 1)], "T")


def _exact_gelu(parts: Parts, x: str) -> str:
    return _gelu(parts, x, parts.add("Erf", [_times(parts, x, math.sqrt(0.5))], "T"))


def _approximate_gelu(parts: Parts, x: str) -> str:
    factor = _plus(parts, _times(parts, parts.add("Square", [x], "T"), 0.044715), 1)
    cubic = _times(parts, parts.add("Mul", [x, factor], "T"), math.sqrt(2 / math.pi))
    return _gelu(parts, x, parts.add("Tanh", [cubic], "T"))


def _swish(parts: Parts, x: str) -> str:
    return parts.add("Mul", [x, parts.add("Sigmoid", [x], "T")], "T")


def _mish(parts: Parts, x: str) -> str:
    return parts.add("Mul", [x, parts.add("Tanh", [parts.add("Softplus", [x], "T")], "T")], "T")


def _leaky_relu(parts: Parts, x: str) -> str:
    return parts.add("LeakyRelu", [x], "T", alpha=parts.attr("leakyrelu_alpha", AttrValue(f=0.2)))


def _bias_add(parts: Parts, x: str, bias: str) -> str:
    if parts.attr("data_format").s.startswith(b"NC"):
        return parts.add("BiasAdd", [x, bias], "T", data_format=AttrValue(s=b"NCHW"))
    return parts.add("AddV2", [x, bias], "T")  # The optimizer also takes a bias of shape [1, n].


def _batch_norm(parts: Parts, x: str, *statistics: str) -> str:
    floats = [parts.add("Cast", [each], SrcT=parts.attr("T"), DstT=FLOAT) for each in statistics]
    attrs = {"U": FLOAT, "epsilon": parts.attr("epsilon", _EPSILON), "is_training": FALSE}
    return parts.add("FusedBatchNormV3", [x, *floats], "T data_format", **attrs)


_STEPS: Rewrites = {  # The names in `fused_ops` that are more than one op, or take arguments.
    "Add": (lambda parts, x, y: parts.add("AddV2", [x, y], "T"), 1),
    "Mul": (lambda parts, x, y: parts.add("Mul", [x, y], "T"), 1),
    "BiasAdd": (_bias_add, 1),
    "FusedBatchNorm": (_batch_norm, 4),
    "GeluApproximate": (_approximate_gelu, 0),
    "GeluExact": (_exact_gelu, 0),
    "LeakyRelu": (_leaky_relu, 0),
    "Mish": (_mish, 0),
    "_MklSwish": (_swish, 0),
}


def _unary(parts: Parts, x: str, name: str) -> str:
    op = find_op(name)
    if op is None or (len(op.spec.inputs), len(op.spec.outputs), [*op.spec.attrs]) != (1, 1, ["T"]):
        raise UnknownFormError
    return parts.add(name, [x], "T")


def _then(parts: Parts, x: str, names: Sequence[str], arguments: Sequence[str] = ()) -> str:
    """Applies steps, each of which takes its arguments from the front of those that are left."""
    for name in names:
        step, count = _STEPS.get(name, (functools.partial(_unary, name=name), 0))
        if len(arguments) < count:
            raise UnknownFormError
        x, arguments = step(parts, x, *arguments[:count]), arguments[count:]
    if arguments or not parts.nodes:
        raise UnknownFormError
    return x


def _product(op: str, kept: str, parts: Parts, x: str, weights: str, *arguments: str) -> None:
    if margins := parts.attr("padding_list").list.i:
        pairs = list(zip(margins[::2], margins[1::2], strict=False))
        x = parts.add("Pad", [x, parts.integers(pairs, x)], "T")
    _then(parts, parts.add(op, [x, weights], kept), _names(parts, "fused_ops"), arguments)


def _batch_norm_with_activation(parts: Parts, *inputs: str) -> None:
    kept = "T U epsilon exponential_avg_factor data_format is_training"
    y = parts.add("FusedBatchNormV3", inputs[:5], kept)
    others = {name: parts.output(at) for at, name in enumerate(_BATCH_NORM_OUTPUTS.split(), 1)}
    activation = parts.attr("activation_mode").s.decode("latin-1") or "Identity"
    y = _then(parts, y, ["Add"] * len(inputs[5:]) + [activation], inputs[5:])
    parts.give({"y": y, **others}, [parts.attr("T"), *[parts.attr("U")] * len(others)])


def _standardized(parts: Parts, x: str, axes: Sequence[int], epsilon: float) -> str:
    def mean(values: str) -> str:
        return parts.add(
            "Mean", [values, parts.integers(axes, x)], "T", keep_dims=AttrValue(b=True)
        )

    centered = parts.add("Sub", [x, mean(x)], "T")
    variance = _plus(parts, mean(parts.add("Square", [centered], "T")), epsilon)
    return parts.add("Mul", [centered, parts.add("Rsqrt", [variance], "T")], "T")


def _layer_norm(parts: Parts, x: str, scale: str, offset: str) -> None:
    y = _standardized(parts, x, [-1], parts.attr("epsilon", AttrValue(f=1e-3)).f)
    _then(parts, y, ["Mul", "Add"], [scale, offset])


def _instance_norm(parts: Parts, x: str, *scale_and_offset: str) -> None:
    axes = list(parts.attr("reduction_axes").list.i)
    shape = parts.integers([-1] + [1] * (0 if 1 in axes else len(axes)), x)
    arguments = [parts.add("Reshape", [each, shape], "T") for each in scale_and_offset]
    y = _standardized(parts, x, axes, parts.attr("epsilon", _EPSILON).f)
    _then(parts, y, ["Mul", "Add", *_names(parts, "fused_ops")], arguments)


def _hash_bucket(parts: Parts, x: str) -> None:
    parts.add("StringToHashBucketFast", [parts.add("AsString", [x], "T")], "num_buckets")


WITH_ARGUMENTS: Rewrites = {  # They take further inputs, for their steps.
    **{
        name: (functools.partial(_product, op, kept), 2)
        for name, op, kept in [
            ("_FusedConv2D", "Conv2D", _WINDOW),
            ("_FusedConv3D", "Conv3D", _WINDOW),
            ("_FusedDepthwiseConv2dNative", "DepthwiseConv2dNative", _WINDOW),
            ("_FusedMatMul", "MatMul", "T transpose_a transpose_b"),
            ("_MklFusedBatchMatMulV2", "BatchMatMulV2", "T adj_x adj_y"),
        ]
    },
    "_FusedBatchNormEx": (_batch_norm_with_activation, 5),
}
REWRITES: Rewrites = {
    **WITH_ARGUMENTS,
    "_MklFusedInstanceNorm": (_instance_norm, 3),
    "_MklFusedMish": (_mish, 1),
    "_MklLayerNorm": (_layer_norm, 3),
    "_MklSwish": (_swish, 1),
    "_TensorToHashBucketFast": (_hash_bucket, 1),
    "_UnaryOpsComposition": (lambda parts, x: _then(parts, x, _names(parts, "op_names")), 1),
}
