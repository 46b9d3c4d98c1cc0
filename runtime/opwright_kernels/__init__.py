"""The kernels, shape functions and gradients of the standard library. Nothing here is public.

There is a folder for each subject. A module in it implements the file of the same name in opdefs/,
and loads when one of its ops is first used; one that begins with `_` is a helper of that subject.
What every subject needs is in `support`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from opwright._doors.kernels import later_ops, note_moves, pass_loaders


def _passes() -> Sequence[Callable[[Any], None]]:
    from opwright_kernels.passes import PASSES  # Eager calls need none of them.

    return PASSES


pass_loaders.append(_passes)

# The classes of state and of variants, as the pickles of earlier releases name them.
note_moves(
    {
        f"{__name__}.{old}": f"{__name__}.{new}"
        for old, new in {
            "ragged_variant": "ragged.variant",
            "state_dense_table": "state.dense_table",
            "state_optional": "state.optional",
            "state_stack": "state.stack",
            "support.queues": "state._queues",
            "support.random_bits": "random._bits",
            "support.resources": "state._resources",
            "support.rows": "state._rows",
            "support.tables": "state._tables",
            "support.tensor_array": "state._tensor_array",
            "support.tensor_list": "state._tensor_list",
        }.items()
    }
)

_SINCE_RELEASE_0_1 = """
    ApproxTopK CaseFoldUTF8 DecodeProtoV2 FastBertNormalize FastWordpieceTokenizeWithOffsets
    NormalizeUTF8 ParseSequenceExample QuantizeDownAndShrinkRange QuantizedAdd QuantizedAvgPool
    QuantizedBatchNormWithGlobalNormalization QuantizedBiasAdd QuantizedConcat QuantizedConv2D
    QuantizedInstanceNorm QuantizedMatMul QuantizedMaxPool QuantizedMul QuantizedRelu QuantizedRelu6
    QuantizedReshape QuantizedResizeBilinear RegexSplitWithOffsets SampleDistortedBoundingBox
    SampleDistortedBoundingBoxV2 SentencepieceDetokenizeOp SentencepieceIdToStringOp SentencepieceOp
    SentencepieceStringToIdOp SentencepieceTokenizeOp SentencepieceTokenizeWithOffsetsOp
    SentencepieceVocabSizeOp StatelessSampleDistortedBoundingBox TFText>FastSentencepieceDetokenize
    TFText>FastSentencepieceTokenize TFText>FastWordpieceDetokenize TFText>RoundRobinGenerateMasks
    TFText>RoundRobinTrim TFText>WhitespaceTokenizeWithOffsetsV2 UnicodeScriptTokenizeWithOffsets
    WhitespaceTokenizeWithOffsets WordpieceTokenizeWithOffsets XlaDynamicSlice XlaDynamicUpdateSlice
"""
later_ops.update(_SINCE_RELEASE_0_1.split())
