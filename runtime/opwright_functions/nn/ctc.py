"""Decodes the outputs of a network that was trained with the CTC loss."""

from __future__ import annotations

import numpy as np

from opwright import Input
from opwright_functions._op_calls import or_op
from opwright_functions._types import WideFloatT
from opwright_ops import CTCBeamSearchDecoderResult, CTCGreedyDecoderResult, raw_ops


def ctc_greedy_decoder(
    inputs: Input[WideFloatT],
    sequence_length: Input[np.int32],
    merge_repeated: bool = True,
    blank_index: int | None = None,
    name: str | None = None,
) -> CTCGreedyDecoderResult[WideFloatT]:
    """Takes the best class at each step, and drops the blanks.

    Args:
        inputs: Logits by step, sequence and class.
        sequence_length: How many steps each sequence has.
        merge_repeated: Whether a class that is best at several steps in a row counts once.
        blank_index: The class that is the blank, by default the last.
        name: A name for the node, in a graph.

    Returns:
        The three parts of a sparse matrix of labels, and minus the sum of each sequence's logits.
    """
    blank = -1 if blank_index is None else blank_index
    return raw_ops.CTCGreedyDecoder(
        inputs, sequence_length, merge_repeated=merge_repeated, blank_index=blank, name=name
    )


@or_op("CTCBeamSearchDecoder")
def ctc_beam_search_decoder(
    inputs: Input[WideFloatT],
    sequence_length: Input[np.int32],
    beam_width: int = 100,
    top_paths: int = 1,
    name: str | None = None,
) -> CTCBeamSearchDecoderResult[WideFloatT]:
    """Searches for the likeliest sequences of labels. The last class is the blank.

    Args:
        inputs: Logits by step, sequence and class.
        sequence_length: How many steps each sequence has.
        beam_width: How many candidates to keep at each step.
        top_paths: How many of them to return.
        name: A name for the node, in a graph.

    Returns:
        Lists of the indices, values and shapes of a sparse matrix of labels for each path, and the
        logarithms of the paths' probabilities.
    """
    return raw_ops.CTCBeamSearchDecoder(
        inputs, sequence_length, beam_width, top_paths, merge_repeated=False, name=name
    )


ENDPOINTS = {
    ctc_greedy_decoder: ["nn.ctc_greedy_decoder"],
    ctc_beam_search_decoder: ["nn.ctc_beam_search_decoder"],
}
